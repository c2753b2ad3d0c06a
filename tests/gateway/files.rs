//! What the command makes of its file.

use crate::process::{Gateway, simple};

fn dry_run(file: &str) -> String {
    let gateway = Gateway::new();
    gateway.write(file);
    let output = gateway.command("gateway").arg("--dry-run").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_file_is_read_as_people_save_it() {
    let file = "strategy = 'thread-per-consumer'\nlongest_payload = '1MiB'\n\
        [suppliers.in]\nlisten = '127.0.0.1:1'\n\
        [consumers.out]\nconnect = 'unix://out'\nqueue = 2048\nlossless = true\n\
        [routes]\n16 = { to = ['out'], suspended = true }\n";
    let expected = "a thread for each consumer, payloads up to 1048576 bytes, \
        16384 connections, 2s to drain\n\
        supplier in connects to 127.0.0.1:1\n\
        consumer out is dialled at unix://out, queues 2048 bytes, lossless\n\
        route 16 goes to {\"out\"}, suspended\n";
    assert_eq!(dry_run(file), expected);
    let loose = [("\n", " \r\n\r\n"), ("thread-per-", "Thread per "), ("1MiB", " 1 mib ")];
    let more = [("['out']", "[' OUT ']"), ("16 =", "0x10 ="), ("2048", "'2KiB'")];
    let file =
        loose.iter().chain(&more).fold(file.to_string(), |file, it| file.replace(it.0, it.1));
    assert_eq!(dry_run(&format!("\u{feff}{file}")), expected);
}

#[test]
fn each_mistake_is_refused_with_its_line_and_its_cause() {
    let gateway = Gateway::new();
    // The port is taken, so even a broken rule opens nothing.
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let open = format!("0.0.0.0:{}", taken.local_addr().unwrap().port());
    let circular = simple("").replace("listen = '@out'", "connect = 'localhost:20000'");
    let top = |line: &str| format!("{line}\n{}", simple(""));
    let routes = |routes: &str| simple("").replace("routes.1 = ['out']", routes);
    let address = |address: &str| simple("").replace("@out", address);
    for (file, line, cause) in [
        (simple("losless = true"), 5, "did you mean `lossless`?"),
        (simple("queue = 'big'"), 5, "`big` is not a size"),
        (simple("queue = 0"), 5, "from 1 byte to 1 TiB"),
        (simple("queue = '-1MiB'"), 5, "is not a size"),
        (simple("connect = '@other'"), 5, "both `listen` and `connect`"),
        (simple("[consumers.other]"), 5, "`other` has no address"),
        (simple("[filters.f]"), 5, "`library` is missing"),
        (simple("[filters.f]\nlibrary = '.'"), 6, "it is not a file"),
        (simple("[tls]\ndirectory = 'certs'"), 6, "ca.crt"),
        (top("suppliers.in.lossless = true"), 1, "unknown key `lossless`"),
        (top("strategy = 'pol'"), 1, "did you mean `pool`?"),
        (top("workers = 2"), 1, "only a pool has `workers`"),
        (top("workers = 0\nstrategy = 'pool'"), 1, "from 1 to 2048"),
        (top("longest_payload = '2GiB'"), 1, "from 1 byte to 1 GiB"),
        (routes("routes.1 = ['otu']"), 2, "did you mean `out`?"),
        (routes("routes.1 = ['out', 'out']"), 2, "route 1 has `out` twice"),
        (routes("routes.1 = 'out'"), 2, "needs a list"),
        (routes("routes.1 = []\nroutes.01 = []"), 3, "route 1 is there twice"),
        (routes("routes.4294967296 = []"), 2, "is not a route"),
        (address("@in"), 4, "`out` has the same address as `in`"),
        (circular.replace("@in", "127.0.0.1:20000"), 4, "the same address as `in`"),
        (address(&open), 4, "will not listen on 0.0.0.0"),
        (address("localhost"), 4, "it needs a port"),
        (address("udp://127.0.0.1:1"), 4, "cannot use UDP"),
    ] {
        gateway.write(&file);
        let output = gateway.command("gateway").output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        let place = format!("gateway.toml:{line}:");
        assert!(message.contains(cause) && message.contains(&place), "{cause}: {message}");
        assert_eq!(output.status.code(), Some(2));
    }
}
