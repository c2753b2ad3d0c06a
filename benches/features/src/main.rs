//! Times each feature of the model at two sizes, so that a cost that grows with the size shows.
//! An argument selects the cases whose names contain it.

mod edges;
mod parts;
mod routing;

use std::time::Duration;

use kompics::System;

/// Does so many operations, checks their sum, and returns how long they took.
type Case = fn(&System, u64) -> Duration;

const CASES: &[(&str, u64, Case)] = &[
    ("plain events", 1_000_000, routing::plain),
    ("subtypes, two deep", 1_000_000, routing::subtypes),
    ("through a revocable reference", 1_000_000, routing::revocable),
    ("by attribute, to 10,000 components", 100_000, routing::attributes::<10_000, 1>),
    ("by attribute, to 100,000 components", 100_000, routing::attributes::<100_000, 1>),
    ("by attribute, to 10,000 subscriptions of one", 100_000, routing::attributes::<1, 10_000>),
    ("kept by a guard, then all released", 100_000, routing::released),
    ("past 1,000 kept events", 10_000, routing::passing::<1_000>),
    ("past 10,000 kept events", 1_000, routing::passing::<10_000>),
    ("1 KiB inline", 100_000, routing::inline),
    ("1 MiB in a Vec", 100, routing::large),
    ("request and reply", 100_000, edges::ask),
    ("request and reply, all outstanding", 100_000, edges::ask_all),
    ("request and reply from a thread", 10_000, edges::ask_from_outside),
    ("to a threaded component", 10_000, edges::to_thread),
    ("from a threaded component", 100_000, edges::from_thread),
    ("publish from a thread", 100_000, edges::publish),
    ("publish from a future", 100_000, edges::publish_async),
    ("receive in a future", 100_000, edges::receive_async),
    ("futures in a component", 100_000, edges::futures),
];

fn main() {
    let wanted = std::env::args().nth(1).unwrap_or_default();
    println!("{:<46} {:>10} {:>10} {:>12}", "", "operations", "ns each", "with 10 times");
    for (name, size, case) in CASES.iter().filter(|(name, ..)| name.contains(&wanted)) {
        let [usual, tenfold] = [*size, 10 * size].map(|size| {
            let mut times = [(); 3].map(|()| case(&System::new(), size));
            times.sort();
            times[1].as_nanos() / u128::from(size)
        });
        println!("{name:<46} {size:>10} {usual:>10} {tenfold:>12}");
    }
}
