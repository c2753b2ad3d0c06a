//! How components tell the measuring thread that they are done.

use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// A run that has lost a message would otherwise hang the whole comparison.
const PATIENCE: Duration = Duration::from_secs(120);

/// A sum with a known number of terms, for which the thread that made it waits.
#[derive(Debug)]
#[repr(align(128))]
pub(crate) struct Tally {
    sum: AtomicU64,
    missing: AtomicU64,
    waiter: Thread,
}

impl Tally {
    pub(crate) fn new(terms: u64) -> Self {
        Self { sum: AtomicU64::new(0), missing: AtomicU64::new(terms), waiter: thread::current() }
    }

    /// Shares the tally without a reference count, whose traffic would be measured too.
    pub(crate) fn leak(self) -> &'static Self {
        Box::leak(Box::new(self))
    }

    pub(crate) fn add(&self, term: u64) {
        self.sum.fetch_add(term, Ordering::Relaxed);
        // Publishes the term to the acquiring load in `wait`.
        if self.missing.fetch_sub(1, Ordering::Release) == 1 {
            self.waiter.unpark();
        }
    }

    /// Sleeps until every term is in, and returns their sum.
    pub(crate) fn wait(&self) -> u64 {
        let deadline = Instant::now() + PATIENCE;
        while let missing @ 1.. = self.missing.load(Ordering::Acquire) {
            let left = deadline.saturating_duration_since(Instant::now());
            assert!(!left.is_zero(), "{missing} components have not reported in {PATIENCE:?}");
            thread::park_timeout(left);
        }
        self.sum.load(Ordering::Relaxed)
    }
}
