//! How long an idle thread goes on looking for work before it sleeps.

use std::time::{Duration, Instant};

/// About the cost of waking a thread.
const SEARCH: Duration = Duration::from_micros(50);

/// A yield this long has given a whole time slice to a thread that had no work for us.
const SLOW_YIELD: Duration = Duration::from_millis(1);

const SHORTEST_REST: Duration = Duration::from_millis(5);
const LONGEST_REST: Duration = Duration::from_secs(5);

/// Lets an idle thread look for work between yields, unless the host is crowded. There, a sleeper is
/// run as soon as it is woken, and a thread that has yielded waits for its turn.
#[doc(hidden)]
#[derive(Debug)]
pub struct Lookout {
    search_until: Instant,
    /// There is no search before then.
    rest_until: Instant,
    /// The next rest. It doubles while the host stays crowded.
    rest: Duration,
}

impl Default for Lookout {
    fn default() -> Self {
        let now = Instant::now();
        Self { search_until: now, rest_until: now, rest: SHORTEST_REST }
    }
}

impl Lookout {
    /// There has just been work, so more is likely.
    pub fn begin(&mut self, now: Instant) {
        if now >= self.rest_until {
            self.search_until = now + SEARCH;
        }
    }

    /// Yields, since the thread with work for this one may be waiting for its core. Returns false
    /// instead when it is time to sleep.
    pub fn wait(&mut self, now: Instant) -> bool {
        if now >= self.search_until {
            return false;
        }
        std::thread::yield_now();
        self.note_yield(now, Instant::now());
        true
    }

    fn note_yield(&mut self, began: Instant, ended: Instant) {
        if ended - began > SLOW_YIELD {
            let was_calm = began > self.rest_until + self.rest.max(10 * SHORTEST_REST);
            self.rest = if was_calm { SHORTEST_REST } else { LONGEST_REST.min(2 * self.rest) };
            self.rest_until = ended + self.rest;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of the wake-ups in a minute, one each 10 ms, are followed by a search.
    fn searches(yield_time: impl Fn(u32) -> Duration) -> usize {
        let (mut lookout, start) = (Lookout::default(), Instant::now());
        let searches = (0..6000).filter(|step| {
            let now = start + Duration::from_millis(10) * *step;
            lookout.begin(now);
            let is_searching = now < lookout.search_until;
            if is_searching {
                lookout.note_yield(now, now + yield_time(*step));
            }
            is_searching
        });
        searches.count()
    }

    #[test]
    fn a_crowded_host_ends_the_searches_and_a_hiccup_does_not() {
        assert!(searches(|_| 3 * SLOW_YIELD) < 30);
        assert!(searches(|step| 3 * SLOW_YIELD * u32::from(step % 50 == 0)) > 5900);
    }
}
