//! Filter stages from shared libraries, in Rust and in C.

use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::json;

use crate::process::{Gateway, simple};

/// Runs a compiler in the root of the project, and returns the library.
fn compile(program: &str, arguments: &str) -> Vec<u8> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (mut command, library) = (Command::new(program), folder.path().join("library.so"));
    command.current_dir(env!("CARGO_MANIFEST_DIR")).args(arguments.split_whitespace());
    assert!(command.arg("-o").arg(&library).status().unwrap().success());
    fs::read(library).unwrap()
}

fn counter(definition: &str) -> Vec<u8> {
    let options =
        "-std=c99 -Wall -Wextra -Wpedantic -Werror -shared -fPIC -I kompics-plugin/include";
    compile("cc", &format!("{options} -D{definition} tests/gateway/counter.c"))
}

/// It overwrites the file in place, which would crash a process that had loaded that.
fn install(gateway: &Gateway, name: &str, library: &[u8]) {
    fs::write(gateway.folder.path().join(name), library).unwrap();
}

pub fn install_example(gateway: &Gateway, name: &str) {
    static EXAMPLE: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let options = "-O -C strip=debuginfo --edition 2024 --crate-type cdylib";
        compile("rustc", &format!("{options} kompics-plugin/examples/redact.rs"))
    });
    install(gateway, name, &EXAMPLE);
}

fn with_filter(settings: &str) -> String {
    let file = simple("").replace("routes.1", "routes.2 = ['out']\nroutes.1");
    format!("{file}[filters.f]\nlibrary = 'f.so'\n{settings}")
}

#[test]
fn the_example_is_added_replaced_suspended_resumed_and_removed() {
    let gateway = Gateway::running(&simple(""));
    install_example(&gateway, "f.so");
    let (supplier, mut out) = (gateway.connect("in"), gateway.connect("out"));
    let second = "argument = 'a '\n[filters.g]\nlibrary = 'f.so'\nargument = '*s'";
    for (file, expected) in [
        (with_filter("argument = 'secret'"), "a ******"),
        (with_filter("argument = 'a '"), "**secret"),
        (with_filter("argument = 'a '\nsuspended = true"), "a secret"),
        (with_filter("argument = 'a '\nroutes = [2]"), "a secret"),
        (with_filter(second), "***ecret"),
        (simple(""), "a secret"),
    ] {
        gateway.reload(&file);
        supplier.send(1, b"");
        supplier.send(1, b"a secret");
        if expected == "a secret" {
            out.expect(1, b"");
        }
        out.expect(1, expected.as_bytes());
    }
    assert_eq!(gateway.counts()["filters"]["f"], json!({"dropped": 3, "failed": 0}));
}

#[test]
fn a_filter_keeps_its_state_until_its_library_changes() {
    let gateway = Gateway::new();
    install(&gateway, "f.so", &counter("STEP=0"));
    let gateway = gateway.start(&with_filter(""));
    let (supplier, mut out) = (gateway.connect("in"), gateway.connect("out"));
    let mut expect = |route, payload: &[u8]| {
        supplier.send(1, b"sent");
        out.expect(route, payload);
    };
    expect(1, &[1]);
    gateway.reload(&with_filter("suspended = true"));
    expect(1, b"sent");
    gateway.reload(&with_filter(""));
    expect(1, &[2]);
    install(&gateway, "f.so", &counter("STEP=1"));
    expect(1, &[3]);
    gateway.reload(&with_filter(""));
    supplier.send(0, b"too much for it");
    expect(2, &[1]);
    gateway.await_log("filter f has failed, on route 0");
    assert_eq!(gateway.counts()["filters"]["f"], json!({"dropped": 0, "failed": 1}));
}

#[test]
fn a_library_that_will_not_do_is_refused_with_the_cause() {
    let gateway = Gateway::running(&simple(""));
    let whole = counter("STEP=0");
    for (library, cause) in [
        (counter("VERSION=2"), "it has version 2 of the interface, and not 1"),
        (
            counter("kompics_filter_apply=other"),
            "it is no filter, since it lacks `kompics_filter_apply`",
        ),
        (whole[..whole.len() / 3].into(), "it is cut short"),
        (b"text".into(), ""),
    ] {
        install(&gateway, "f.so", &library);
        gateway.reload_in_vain(&with_filter(""), &format!("cannot load f.so: {cause}"));
    }
    install_example(&gateway, "f.so");
    gateway.reload_in_vain(&with_filter(""), "it refuses: the argument has to be the word to hide");
    gateway.stop();
}
