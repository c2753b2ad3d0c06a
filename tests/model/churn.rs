//! Random reconfigurations, faults and moves under traffic, with every event accounted for.
//!
//! Each lane is a producer, a channel and at most one subscribed worker at a time. An event is thus
//! either handled once, in order, or a dead letter; and on a lane that is only ever changed in ways
//! that promise no loss, it is handled.

use std::time::{Duration, Instant};

use kompics::{Config, Error, Restart, Revoker, Subscription, prelude::*};

use crate::backend::{Backend, CRAMPED, on_both_with};
use crate::support::*;

const PLANS: u64 = 24;
const CHANGES: usize = 150;

/// Lanes below this one see only lossless changes.
const FIRST_LOSSY: usize = 2;
const LANES: usize = 5;

#[derive(Clone, Event)]
struct Job {
    number: u64,
    poisoned: bool,
}

struct Worker {
    jobs: Channel<Job>,
    /// Asks it to unsubscribe, or to subscribe again.
    switch: Channel<bool>,
    subscription: Option<Subscription>,
    log: Log<u64>,
}

impl Component for Worker {
    fn create(&mut self, cx: &mut Context<Self>) {
        self.subscription = None;
        self.flip(cx, true);
        cx.subscribe(&self.switch, Self::flip);
    }
}

impl Worker {
    fn flip(&mut self, cx: &mut Context<Self>, _: bool) {
        match self.subscription.take() {
            Some(subscription) => cx.unsubscribe(subscription),
            None => self.subscription = cx.try_subscribe(&self.jobs, Self::work).ok(),
        }
    }

    fn work(&mut self, _: &mut Context<Self>, job: Job) -> anyhow::Result<()> {
        self.log.push(job.number);
        anyhow::ensure!(!job.poisoned, "poisoned");
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Post {
    jobs: Channel<Job>,
    switch: Channel<bool>,
    log: Log<u64>,
}

impl Post {
    fn worker(self) -> Worker {
        Worker { jobs: self.jobs, switch: self.switch, subscription: None, log: self.log }
    }
}

struct Lane {
    orders: Channel<u64>,
    jobs: Channel<Job>,
    ordered: u64,
    log: Log<u64>,
    worker: Hired,
}

#[derive(Clone, Copy)]
struct Hired {
    child: Child,
    post: Post,
    revoker: Revoker,
    /// The component that decides on its faults, if no policy does.
    judge: Option<Child>,
}

fn hire(cx: &mut Scope, jobs: Channel<Job>, log: Log<u64>, kind: u8) -> Hired {
    let (jobs, revoker) = cx.revocable(&jobs);
    let post = Post { jobs, switch: cx.channel(), log };
    let restart = Restart { limit: u32::MAX, first_delay: Duration::ZERO, ..Restart::default() };
    let mut judge = None;
    let child = match kind {
        0 => cx.supervise(Policy::Resume, move || post.worker()),
        1 => cx.supervise(Policy::Restart(restart), move || post.worker()),
        _ => {
            let child = cx.create(post.worker());
            let faults = cx.faults(&child);
            judge = Some(cx.create(handling(faults, move |cx, _: Fault| match cx.random(2) {
                0 => cx.resume(&child),
                _ => cx.restart(&child, post.worker()),
            })));
            child
        }
    };
    Hired { child, post, revoker, judge }
}

impl Lane {
    fn new(cx: &mut Scope, plan: &mut fastrand::Rng) -> Self {
        let (orders, jobs, log) = (cx.channel::<u64>(), cx.channel(), Log::new());
        cx.create(handling(orders, move |cx, number: u64| {
            let poisoned = cx.random(40) == 0;
            cx.trigger(&jobs, Job { number, poisoned });
        }));
        Self { orders, jobs, ordered: 0, log, worker: hire(cx, jobs, log, plan.u8(..3)) }
    }

    fn change(&mut self, system: &mut Backend, plan: &mut fastrand::Rng, lossy: bool) {
        let Hired { child, post, revoker, judge } = self.worker;
        let change = plan.u8(..if lossy { 11 } else { 7 });
        system.setup(|cx| match change {
            0 => cx.replace(&child, |old: Worker| old).unwrap(),
            1 => cx.restart(&child, post.worker()),
            2 => cx.hold_channel(&self.jobs),
            3 | 4 => cx.resume_channel(&self.jobs),
            5 => {
                let pool = cx.pool(plan.usize(1..3));
                cx.move_to(&child, &pool);
            }
            6 => cx.move_to_default_pool(&child),
            7 => cx.trigger(&post.switch, true),
            8 => cx.revoke(revoker),
            9 => cx.stop(&child),
            _ => cx.destroy(&child),
        });
        if change >= 9 {
            // Two workers at once would each get a copy, so the next waits for this one to go.
            let handle = system.handle();
            let probe = |cx: &mut Scope| cx.replace(&child, |wrong_type: Script| wrong_type);
            system.run_until(|| handle.setup(probe) == Err(Error::Destroyed));
            self.worker = system.setup(|cx| {
                cx.revoke(revoker);
                cx.destroy_channel(&post.switch);
                judge.iter().for_each(|judge| cx.destroy(judge));
                hire(cx, self.jobs, self.log, plan.u8(..3))
            });
        }
    }
}

struct Churn {
    lanes: Vec<Lane>,
    plan: fastrand::Rng,
    unhandled: u64,
}

impl Churn {
    fn new(system: &mut Backend, seed: u64) -> Self {
        let mut plan = fastrand::Rng::with_seed(seed);
        let lanes = (0..LANES).map(|_| system.setup(|cx| Lane::new(cx, &mut plan))).collect();
        Self { lanes, plan, unhandled: 0 }
    }

    /// Makes some changes under traffic, and then accounts for the events.
    fn round(&mut self, system: &mut Backend) {
        let Self { lanes, plan, unhandled } = self;
        let earlier: Vec<_> = lanes.iter().map(|lane| lane.ordered).collect();
        for _ in 0..CHANGES {
            let (index, burst) = (plan.usize(..LANES), plan.u64(..30).pow(2) / 8);
            let lane = &mut lanes[index];
            system.publish(&lane.orders, lane.ordered..lane.ordered + burst);
            lane.ordered += burst;
            system.run_briefly();
            lane.change(system, plan, index >= FIRST_LOSSY);
        }
        system.setup(|cx| lanes.iter().for_each(|lane| cx.resume_channel(&lane.jobs)));
        system.settle();

        for (index, lane) in lanes.iter().enumerate() {
            let handled = lane.log.take();
            let is_new = handled.first().is_none_or(|first| *first >= earlier[index]);
            let is_in_order = is_new && handled.is_sorted_by(|a, b| a < b);
            assert!(is_in_order, "lane {index} doubled or reordered an event");
            let missing = lane.ordered - earlier[index] - handled.len() as u64;
            assert!(index >= FIRST_LOSSY || missing == 0, "lane {index} lost {missing} events");
            *unhandled += missing;
        }
        let dead_letters = system.handle().dead_letters();
        let dead_jobs = dead_letters.iter().filter(|row| row.event == "Job").map(|row| row.count);
        assert_eq!(dead_jobs.sum::<u64>(), *unhandled);
    }
}

#[test]
fn every_event_is_handled_once_in_order_or_counted() {
    for plan in 0..PLANS {
        println!("plan {plan}");
        let config = if plan % 2 == 0 { CRAMPED } else { Config::default() };
        on_both_with(config, 1, move |system| Churn::new(system, plan).round(system));
    }
}

fn resident_kibibytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    line.trim().trim_end_matches(" kB").parse().unwrap()
}

#[test]
#[ignore = "takes ten minutes, and must have the process to itself"]
fn soak() {
    const PART: Duration = Duration::from_secs(60);
    let workers = 4 * std::thread::available_parallelism().unwrap().get();
    let mut system = Backend::on_pool(Config { workers, ..CRAMPED });
    let mut churn = Churn::new(&mut system, 1);
    let resident = [(); 10].map(|()| {
        let began = Instant::now();
        while began.elapsed() < PART {
            churn.round(&mut system);
        }
        let events: u64 = churn.lanes.iter().map(|lane| lane.ordered).sum();
        let resident = resident_kibibytes();
        println!("{events} events, {} of them dead letters; {resident} KiB", churn.unhandled);
        resident
    });
    system.shutdown().expect("no fault reaches the root");
    assert!(resident[9] <= resident[1] + resident[1] / 10, "memory has grown");
}
