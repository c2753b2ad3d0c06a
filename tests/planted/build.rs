//! Copies the replicated log's source, with each bug behind a switch, and the store that is on it.
//! Likewise for the message switcher's multicast.

#[allow(dead_code)]
mod bugs;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const SOURCE: &str = "../../kompics-protocols/src/replication";
const STORE: &str = "../../kompics-services/src/kv/store";
const MULTICAST: &str = "../../kompics-services/src/switch/multicast";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={SOURCE}");
    let output = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let copy = output.join("replication");
    copy_folder(Path::new(SOURCE), &copy)?;

    let mut module = format!("#[path = {:?}]\nmod replication;\n", copy.join("mod.rs"));
    module += &plant(&copy.join("multi_paxos"), bugs::ALL)?;

    println!("cargo::rerun-if-changed={MULTICAST}");
    let copy = output.join("multicast");
    copy_folder(Path::new(MULTICAST), &copy)?;
    let multicast = format!("#[path = {:?}]\nmod multicast;\n", copy.join("mod.rs"));
    fs::write(output.join("multicast.rs"), multicast + &plant(&copy, bugs::MULTICAST)?)?;

    println!("cargo::rerun-if-changed={STORE}");
    let store = output.join("store");
    copy_folder(Path::new(STORE), &store)?;
    for entry in fs::read_dir(&store)? {
        let file = entry?.path();
        fs::write(&file, fs::read_to_string(&file)?.replace("kompics_protocols::", "crate::"))?;
    }
    module += &format!("#[path = {:?}]\nmod store;\n", store.join("mod.rs"));
    fs::write(output.join("module.rs"), module)
}

/// Returns a compile error for each bug that has no place. That fails the test, and not the build of
/// everything else.
fn plant(folder: &Path, bugs: &[bugs::Bug]) -> io::Result<String> {
    let mut errors = String::new();
    for (number, bug) in bugs.iter().enumerate() {
        let file = folder.join(bug.file);
        let (text, right, wrong) = (fs::read_to_string(&file)?, bug.right, bug.wrong);
        if text.matches(right).count() != 1 {
            let complaint = format!("{} must have `{right}` exactly once", bug.file);
            errors += &format!("compile_error!({complaint:?});\n");
        }
        let switch = format!("(if crate::is_planted({number}) {{ {wrong} }} else {{ {right} }})");
        fs::write(file, text.replace(right, &switch))?;
    }
    Ok(errors)
}

fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        match entry.file_type()?.is_dir() {
            true => copy_folder(&entry.path(), &to.join(entry.file_name()))?,
            false => _ = fs::copy(entry.path(), to.join(entry.file_name()))?,
        }
    }
    Ok(())
}
