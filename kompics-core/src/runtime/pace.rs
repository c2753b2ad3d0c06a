//! How long a component's triggers may be gathered.

use std::time::Duration;

use super::batch::LONGEST;

/// How many handlers may run before their triggers are published. It starts at one, and grows only
/// while they are measured to be short, so that no consumer waits for a slow producer's batch.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pace {
    doublings: u8,
    /// A clock tick fell in the last stride, so its handlers may have become slow.
    pub(super) doubted: bool,
}

impl Pace {
    const SHORT: Duration = Duration::from_micros(20);

    #[inline]
    pub(super) fn stride(self) -> usize {
        1 << self.doublings
    }

    #[inline]
    pub(super) fn wants_measuring(self, waiting: usize) -> bool {
        waiting > 1 && (self.doubted || (waiting > self.stride() && self.stride() < LONGEST))
    }

    pub(super) fn measured(&mut self, handlers: usize, took: Duration) {
        self.doubted = false;
        if took > 4 * Self::SHORT {
            let fitting = handlers as u128 * Self::SHORT.as_nanos() / took.as_nanos();
            self.doublings = fitting.max(1).ilog2() as u8;
        } else if took < Self::SHORT && handlers >= self.stride() && self.stride() < LONGEST {
            self.doublings += 1;
        }
    }
}
