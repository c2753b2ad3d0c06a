//! The figures of the manual. They assert what has arrived, and print how fast.

#![cfg(target_os = "linux")]

use std::fs;
use std::io::Read;
use std::thread;
use std::time::{Duration, Instant};

use crate::peer::{Peer, frame};
use crate::process::{Gateway, simple};

const STRATEGIES: [&str; 3] = ["reactive", "pool", "thread-per-consumer"];

/// What each supplier writes at once, at least.
const BLOCK: usize = 64 << 10;

#[derive(Clone, Copy)]
struct Load {
    name: &'static str,
    suppliers: usize,
    consumers: usize,
    payload: usize,
    /// Whether every frame goes to every consumer. Otherwise each goes to the next in turn.
    is_broadcast: bool,
    /// What the consumers get in all.
    bytes: usize,
}

const SMALL: Load = Load {
    name: "small",
    suppliers: 1,
    consumers: 1,
    payload: 64,
    is_broadcast: false,
    bytes: 1 << 28,
};
const LOADS: [Load; 6] = [
    SMALL,
    Load { name: "large", payload: 64 << 10, ..SMALL },
    Load { name: "huge", payload: 4 << 20, ..SMALL },
    Load { name: "routed", consumers: 4, ..SMALL },
    Load { name: "broadcast", consumers: 499, is_broadcast: true, ..SMALL },
    Load { name: "crowd", suppliers: 250, consumers: 250, ..SMALL },
];

impl Load {
    fn file(self, strategy: &str) -> String {
        let mut file = format!("strategy = '{strategy}'\n");
        let all = String::from_iter((0..self.consumers).map(|it| format!("'c{it}',")));
        for it in 0..self.suppliers {
            file += &format!("suppliers.s{it}.listen = '@s{it}'\n");
        }
        for it in 0..self.consumers {
            file += &format!("consumers.c{it} = {{ listen = '@c{it}', lossless = true }}\n");
            file += &format!("routes.{} = ['c{it}']\n", it + 1);
        }
        file + &format!("routes.0 = [{all}]")
    }

    /// One thread writes to all suppliers in turn, and one reads all consumers in turn. Returns the
    /// frames that they have got, and the time.
    fn run(self, suppliers: &[Peer], consumers: &[Peer]) -> (usize, Duration) {
        let (routes, size) =
            (if self.is_broadcast { 0..1 } else { 1..self.consumers + 1 }, 8 + self.payload);
        let turn = Vec::from_iter(routes.map(|route| frame(route as u32, &vec![0; self.payload])));
        let turns = BLOCK.div_ceil(turn.len() * size);
        let (block, share) = (turn.concat().repeat(turns), self.suppliers * turns * size);
        let rounds = self.bytes.div_ceil(share * self.consumers);
        let (began, mut buffer) = (Instant::now(), vec![0; 1 << 20]);
        thread::scope(|scope| {
            scope.spawn(|| {
                (0..rounds).for_each(|_| suppliers.iter().for_each(|it| it.write(&block)))
            });
            let mut left = vec![rounds * share; self.consumers];
            while left.iter().any(|left| *left > 0) {
                for (consumer, left) in consumers.iter().zip(&mut left).filter(|it| *it.1 > 0) {
                    let count = consumer.socket().read(&mut buffer).unwrap();
                    *left = left.checked_sub(count).filter(|_| count > 0).unwrap();
                }
            }
        });
        (rounds * share * self.consumers / size, began.elapsed())
    }
}

/// That of its threads, in user and kernel mode.
fn cpu_time(gateway: &Gateway) -> Duration {
    let threads = fs::read_dir(format!("/proc/{}/task", gateway.id())).unwrap();
    let times = threads.filter_map(|it| fs::read_to_string(it.ok()?.path().join("schedstat")).ok());
    Duration::from_nanos(
        times.map(|it| it.split(' ').next().unwrap().parse::<u64>().unwrap()).sum(),
    )
}

/// `LOADS` may name some, such as `small,crowd`.
#[test]
#[ignore = "it is meant for an optimised build"]
fn large_loads_under_each_strategy() {
    let is_wanted =
        |load: &&Load| std::env::var("LOADS").ok().is_none_or(|it| it.contains(load.name));
    for (load, strategy) in
        LOADS.iter().filter(is_wanted).flat_map(|it| STRATEGIES.map(|s| (it, s)))
    {
        let gateway = Gateway::running(&load.file(strategy));
        let suppliers =
            Vec::from_iter((0..load.suppliers).map(|it| gateway.connect(&format!("s{it}"))));
        let consumers =
            Vec::from_iter((0..load.consumers).map(|it| gateway.consumer(&format!("c{it}"))));
        let before = cpu_time(&gateway);
        let mut runs = [(); 3].map(|()| load.run(&suppliers, &consumers));
        runs.sort();
        let (frames, seconds) = (runs[1].0 as f64, runs[1].1.as_secs_f64());
        println!(
            "{:9} {strategy:19} {:10.0} frames/s {:5.0} MB/s {:8.1} ns of CPU a frame {:4} MiB",
            load.name,
            frames / seconds,
            frames * (8 + load.payload) as f64 / seconds / 1e6,
            (cpu_time(&gateway) - before).as_nanos() as f64 / 3.0 / frames,
            gateway.status("VmHWM") >> 10,
        );
        let totals = format!(" {} delivered, 0 dropped", 3 * runs[0].0);
        drop(consumers);
        assert!(gateway.stop().contains(&totals));
    }
}

#[test]
#[ignore = "it is meant for an optimised build"]
fn large_number_of_lone_frames() {
    for strategy in STRATEGIES {
        let gateway = Gateway::running(&format!("strategy = '{strategy}'\n{}", simple("")));
        let (supplier, mut out) = (gateway.connect("in"), gateway.consumer("out"));
        let mut times = Vec::from_iter((0..10_000).map(|_| {
            let began = Instant::now();
            supplier.send(1, &[0; 64]);
            out.expect(1, &[0; 64]);
            began.elapsed()
        }));
        times.sort();
        println!("{strategy:19} p50 {:.0?}, p99 {:.0?}", times[5000], times[9900]);
    }
}

#[test]
#[ignore = "it is meant for an optimised build"]
fn large_flood_beside_a_stalled_consumer() {
    let file = SMALL.file("reactive").replace("routes.1 = ['c0']", "routes.1 = ['c0', 'stalled']");
    let gateway = Gateway::running(&(file + "\nconsumers.stalled.connect = '@stalled'"));
    // It is dialled again after each overflow, and the kernel answers for it.
    let _stalled = gateway.listen("stalled");
    let (suppliers, consumers) = ([gateway.connect("s0")], [gateway.consumer("c0")]);
    let peaks = [(); 8].map(|()| {
        let (frames, time) = SMALL.run(&suppliers, &consumers);
        let peak = gateway.status("VmHWM") >> 10;
        println!("{:10.0} frames/s, at most {peak} MiB", frames as f64 / time.as_secs_f64());
        peak
    });
    assert!(peaks[7] < peaks[0] + 16);
}
