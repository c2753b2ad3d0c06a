//! What has been acknowledged is there.

use std::collections::BTreeMap;
use std::env::current_exe;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use kompics_store::StorageError;
use tempfile::tempdir;

use crate::support::{file, log, open, read_log, try_write, with_store, write};

#[test]
fn thousands_of_batches_apply_in_order_and_are_there_after_reopening() {
    let directory = tempdir().unwrap();
    let nested = directory.path().join("not/made/yet");
    with_store(open(&nested), |system, store| {
        let (log, last) = (log(store), store.variable::<u64>("last"));
        let step = |n: u64| log.put(&(n + 2), &n.to_string()).and(log.delete(&n)).and(last.put(&n));
        write(system, (0..3000).map(step).chain([store.batch()]).collect());
        assert_eq!(last.retrieve(), Some(2999));
    });
    let left = [(3000, "2998".to_string()), (3001, "2999".to_string())];
    assert_eq!(read_log(open(&nested)), BTreeMap::from(left));
}

#[test]
fn names_that_begin_alike_stay_apart() {
    let directory = tempdir().unwrap();
    with_store(open(directory.path()), |system, store| {
        let parts = [store.clone(), store.part(&"a"), store.part(&"ab"), store.part(&1_u64)];
        let names = || parts.iter().flat_map(|part| ["", "a", "ab"].map(|name| (part, name)));
        let puts = names().zip(0_u64..).map(|((part, name), n)| {
            part.variable(name).put(&n).and(part.table(name).put(&"b".to_string(), &(100 + n)))
        });
        write(system, puts.collect());
        for ((part, name), n) in names().zip(0_u64..) {
            let table = part.table::<String, u64>(name);
            assert_eq!(part.variable(name).retrieve(), Some(n));
            assert_eq!(table.retrieve_all(), BTreeMap::from([("b".into(), 100 + n)]));
            assert_eq!(table.retrieve(&"b".into()), Some(100 + n));
            assert_eq!(table.retrieve(&String::new()), None);
        }
    });
}

#[test]
fn a_value_of_another_type_is_an_error_that_names_it() {
    let directory = tempdir().unwrap();
    let error = with_store(open(directory.path()), |system, store| {
        write(system, vec![store.variable("epoch").put(&(7_u64, 8_u64))]);
        store.variable::<u64>("epoch").try_retrieve().unwrap_err()
    });
    assert!(matches!(error, StorageError::WrongType { name: "epoch", wanted: "u64", .. }));
}

const DIRECTORY: &str = "KOMPICS_TEST_STORE";

/// In a child process of a test, appends for as long as it can, and prints what has been acknowledged.
fn append_if_child() {
    let Some(directory) = std::env::var_os(DIRECTORY) else { return };
    with_store(open(directory.as_ref()), |system, store| {
        let (log, length) = (log(store), store.variable::<u64>("length"));
        for start in (length.retrieve().unwrap_or(0)..).step_by(5) {
            let append = |n| log.put(&n, &"x".repeat(50_000)).and(length.put(&(n + 1)));
            if try_write(system, (start..start + 5).map(append).collect()).is_err() {
                return;
            }
            println!("\nacknowledged {}", start + 5);
        }
    });
}

/// Runs a test of this binary as a child. Returns it with the lengths that it prints.
fn spawn(mut command: Command, test: &str, directory: &Path) -> (Child, impl Iterator<Item = u64>) {
    command.args([test, "--nocapture"]).env(DIRECTORY, directory);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
    (child, lines.filter_map(|line| line.strip_prefix("acknowledged ")?.parse().ok()))
}

fn assert_whole_batches(directory: &Path, acknowledged: u64) {
    with_store(open(directory), |_, store| {
        let length = store.variable::<u64>("length").retrieve().unwrap();
        assert!(length >= acknowledged);
        assert!(log(store).retrieve_all().into_keys().eq(0..length));
    });
}

#[test]
fn a_killed_process_keeps_what_was_acknowledged_and_no_part_of_a_batch() {
    append_if_child();
    let directory = tempdir().unwrap();
    for round in 0..4 {
        let command = Command::new(current_exe().unwrap());
        let (mut child, mut lengths) = spawn(command, "a_killed_process", directory.path());
        let seen = lengths.nth(round % 2);
        child.kill().unwrap();
        child.wait().unwrap();
        assert_whole_batches(directory.path(), lengths.last().or(seen).unwrap());
    }
}

#[test]
#[cfg(unix)]
fn a_write_that_fails_stops_the_system_and_loses_nothing_acknowledged() {
    append_if_child();
    let (directory, mut limited) = (tempdir().unwrap(), Command::new("sh"));
    let script = r#"trap "" XFSZ; ulimit -f 6000; exec "$0" "$@""#;
    limited.args(["-c", script]).arg(current_exe().unwrap());
    let (child, lengths) = spawn(limited, "a_write_that_fails", directory.path());
    let acknowledged = lengths.last().unwrap();
    let errors = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    let expected = format!("stable storage has failed: {}", directory.path().display());
    assert!(errors.contains(&expected), "{errors}");
    assert_whole_batches(directory.path(), acknowledged);
}

/// The fixture was written by the first release, and is never made again.
#[test]
fn a_store_of_format_1_opens() {
    let directory = tempdir().unwrap();
    std::fs::write(file(directory.path()), include_bytes!("../fixtures/format-1.segment")).unwrap();
    with_store(open(directory.path()), |_, store| {
        assert_eq!(store.variable::<u64>("epoch").retrieve(), Some(300));
        let entries = [(1, "één".to_string()), (200, "two".to_string())];
        assert_eq!(log(store).retrieve_all(), BTreeMap::from(entries));
        let accepted = store.part(&7_u64).variable::<(u32, Option<String>)>("accepted");
        assert_eq!(accepted.retrieve(), Some((3, Some("red".into()))));
    });
}
