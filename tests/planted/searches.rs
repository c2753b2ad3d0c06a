//! Bugs planted in a copy of Multi-Paxos, each of which the default search must find.
//!
//! `--nocapture` shows the seeds that find each, and `KOMPICS_BUG` picks those whose names have it.

// The copy has the whole interface, and the switches need parentheses in some places.
#![allow(dead_code, unused_imports, unused_parens, clippy::all)]

extern crate kompics_core as kompics;

mod bugs;

include!(concat!(env!("OUT_DIR"), "/module.rs"));

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use kompics_check::Stack;
use kompics_protocols::links;
use kompics_sim::Search;

/// What the copy expects of its crate.
mod prelude {
    pub use kompics::prelude::*;
    pub use kompics_check::*;
    pub use kompics_net::{Deliver, Group, Message, ProcessId, Transmit};
    pub use serde::{Deserialize, Serialize};
}

static PLANTED: AtomicUsize = AtomicUsize::new(usize::MAX);

fn is_planted(number: usize) -> bool {
    PLANTED.load(Relaxed) == number
}

fn log() -> Stack {
    replication::stacks().remove(0)
}

/// Has `search` use the default seeds, with one bug or none. `KOMPICS_SEEDS=A..B` overrides them.
fn with_bug<T>(stack: Stack, bug: Option<usize>, search: impl FnOnce(Search) -> T) -> T {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    PLANTED.store(bug.unwrap_or(usize::MAX), Relaxed);
    search(std::env::var("KOMPICS_SEEDS").iter().fold(Search::new(stack), |search, text| {
        let (start, end) = text.split_once("..").expect("it is A..B");
        search.seeds(start.parse().unwrap()..end.parse().unwrap())
    }))
}

/// Each chosen bug must fail on so many seeds. Several show that it is not found by luck.
fn assert_caught(stack: Stack, times: usize, is_chosen: impl Fn(&bugs::Bug) -> bool) {
    let wanted = std::env::var("KOMPICS_BUG").unwrap_or_default();
    let mut missed = Vec::new();
    for (number, bug) in bugs::ALL.iter().enumerate() {
        if is_chosen(bug) && bug.name.contains(&wanted) {
            let seeds: Vec<_> = with_bug(stack.clone(), Some(number), |search| {
                search.failures().take(times).map(|(seed, _)| seed).collect()
            });
            println!("{}, {}: seeds {seeds:?}", stack.name(), bug.name);
            missed.extend((seeds.len() < times).then_some(bug.name));
        }
    }
    assert!(missed.is_empty(), "the search has missed {missed:#?}");
}

#[test]
fn the_copy_holds_with_no_bug() {
    for stack in [log(), store::stack()] {
        with_bug(stack, None, |search| search.seeds(0..150).assert_holds());
    }
}

#[test]
fn both_checks_find_a_bug_of_each_kind() {
    for stack in [log(), store::stack()] {
        assert_caught(stack, 1, |bug| bug.is_quick);
    }
}

#[test]
#[ignore = "it takes thousands of runs"]
fn large_searches_of_the_log_find_each_bug_three_times() {
    assert_caught(log(), 3, |_| true);
}

#[test]
#[ignore = "it takes thousands of runs"]
fn large_searches_of_the_store_find_each_bug_three_times() {
    // The store has no use for `SubmitOnce`.
    assert_caught(store::stack(), 3, |bug| !bug.name.ends_with("lacks the clients"));
}
