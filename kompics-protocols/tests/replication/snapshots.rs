//! Compaction, and catching up from a snapshot.

use std::cell::Cell;
use std::rc::Rc;

use kompics_check::Detail;
use kompics_protocols::replication::{MultiPaxos, Settings, Submit, SubmitReturn};
use kompics_sim::Simulation;

use crate::support::{Client, Cluster, SECOND, cluster, put};

#[test]
fn a_snapshot_travels_in_pieces_while_newer_ones_are_made() {
    const CHUNK: usize = 256;
    let settings = Settings { snapshot_bytes: 0, chunk_bytes: CHUNK, ..Settings::default() };
    let mut cluster = cluster(3, settings);
    let (all, leader) = (cluster.processes::<3>(), cluster.leader());
    let late = all[(leader.rank() + 1) % 3];
    cluster.crash(late);
    (0..200).for_each(|key| _ = cluster.submit(leader, put(key, 100)).unwrap());
    cluster.run_for(SECOND);

    let longest = Rc::new(Cell::new(0));
    let seen = longest.clone();
    cluster.hold(move |datagram| {
        seen.set(seen.get().max(datagram.envelope.payload.encode(Vec::new()).unwrap().len()));
        false
    });
    cluster.recover(late);
    let before = cluster.count(leader, "compact");
    for _ in 0..1000 {
        if cluster.count(late, "install") == 0 {
            cluster.submit(leader, put(255, 1)).unwrap();
        }
    }
    assert!(cluster.count(late, "install") > 0 && cluster.count(leader, "compact") > before + 1);
    assert!(longest.get() < 2 * CHUNK, "a message had {} bytes", longest.get());

    cluster.run_for(10 * SECOND);
    cluster.crash(leader);
    cluster.crash(late);
    cluster.recover(late);
    assert_eq!(cluster.read(late, 0), Ok(Some(100)));
}

#[test]
fn a_state_that_only_grows_gets_no_snapshot_until_half_of_the_log_is_waste() {
    let mut cluster = cluster(3, Settings { snapshot_bytes: 0, ..Settings::default() });
    let leader = cluster.leader();
    let mut compactions_after = |keys: u8| {
        (0..keys).for_each(|key| _ = cluster.submit(leader, put(key, 20_000)).unwrap());
        cluster.run_for(SECOND);
        cluster.count(leader, "compact")
    };
    assert_eq!([20, 15, 5].map(&mut compactions_after), [0, 0, 1]);
}

/// The simulated disks are on the heap too.
#[test]
fn memory_and_disk_stay_bounded_under_endless_commands_even_if_a_member_is_down() {
    let peak = |commands: u64| {
        let run = || {
            let settings = Settings { snapshot_bytes: 32 << 10, ..Settings::default() };
            let mut cluster: Cluster = Simulation::builder(5)
                .detail(Detail::Nothing)
                .build(move |layers| MultiPaxos::layer(layers, settings.clone()));
            let [p1, p2] = cluster.processes();
            let mut responses = cluster.receiver::<SubmitReturn<u64>, _>(p1);
            cluster.crash(p2);
            for id in 1..=commands {
                cluster.trigger(p1, Submit { id, command: put(id as u8 % 8, 500) });
                assert_eq!(cluster.expect(&mut responses).result, Ok(id));
            }
        };
        allocation_counter::measure(run).bytes_max
    };
    // The first run fills the runtime's stock of buffers.
    let [_, short, long] = [300, 300, 3000].map(peak);
    assert!(long < short + short / 20, "it has grown from {short} to {long} bytes");
}
