//! The message switcher's multicast, and bugs in a copy of it. `--nocapture` shows how many runs each
//! took.

// The copy has the whole interface, and the switches need parentheses in some places.
#![allow(dead_code, unused_imports, unused_parens, clippy::all)]

extern crate kompics_core as kompics;

mod bugs;

include!(concat!(env!("OUT_DIR"), "/multicast.rs"));

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use kompics_sim::{Report, Search};

static PLANTED: AtomicUsize = AtomicUsize::new(usize::MAX);

fn is_planted(number: usize) -> bool {
    PLANTED.load(Relaxed) == number
}

fn search(bug: Option<usize>, seeds: u64) -> Report {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    PLANTED.store(bug.unwrap_or(usize::MAX), Relaxed);
    Search::new(multicast::stack()).seeds(0..seeds).run()
}

#[test]
fn the_copy_holds_with_no_bug() {
    search(None, 500).assert_holds();
}

#[test]
#[ignore = "it takes 100,000 runs"]
fn large_search_finds_nothing() {
    search(None, 100_000).assert_holds();
}

#[test]
fn the_search_finds_every_bug() {
    let mut missed = Vec::new();
    for (number, bug) in bugs::MULTICAST.iter().enumerate() {
        let report = search(Some(number), 10_000);
        match report.failure() {
            Some(failure) => println!("{}: {}, {} runs", bug.name, failure.property(), report.runs),
            None => missed.push(bug.name),
        }
    }
    assert!(missed.is_empty(), "the search has missed {missed:#?}");
}
