//! Order, batching, retries and refusals.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use kompics_check::Link;
use kompics_protocols::replication::{
    Failure, MultiPaxos, Read, ReadReturn, Settings, Submit, SubmitOnce, SubmitReturn,
};
use kompics_sim::Simulation;

use crate::support::{Client, Cluster, SECOND, cluster, put};

#[test]
fn commands_and_reads_take_effect_in_order_on_links_that_lose_and_reorder() {
    let link = Link { latency: Duration::from_millis(1), jitter: SECOND / 50, loss: 0.2 };
    let settings = Settings { timeout: 60 * SECOND, ..Settings::default() };
    let mut cluster: Cluster = Simulation::builder(3)
        .links(link)
        .build(move |layers| MultiPaxos::layer(layers, settings.clone()));
    let [p1] = cluster.processes();
    let mut responses = cluster.receiver::<SubmitReturn<u64>, _>(p1);
    let mut answers = cluster.receiver::<ReadReturn<Option<usize>>, _>(p1);
    for id in 1..=300 {
        cluster.trigger(p1, Submit { id, command: put(0, id as usize) });
        cluster.trigger(p1, Read { id, query: 0_u8 });
        cluster.run_for(Duration::from_millis(5));
    }
    for id in 1..=300 {
        assert_eq!(cluster.expect(&mut responses), SubmitReturn { id, result: Ok(id) });
        assert_eq!(cluster.expect(&mut answers), ReadReturn { id, result: Ok(Some(id as usize)) });
    }
}

#[test]
fn a_thousand_commands_take_two_writes_and_one_round_trip() {
    let mut cluster = cluster(3, Settings::default());
    let leader = cluster.leader();
    let mut responses = cluster.receiver::<SubmitReturn<u64>, _>(leader);
    let (began, calls) = (cluster.now(), cluster.storage_calls(leader));
    (1..=1000).for_each(|id| cluster.trigger(leader, Submit { id, command: put(0, 50) }));
    (1..=1000).for_each(|id| assert_eq!(cluster.expect(&mut responses).result, Ok(id)));
    assert_eq!(cluster.storage_calls(leader) - calls, 2);
    assert!(cluster.now() - began < Duration::from_millis(30));
}

#[test]
fn what_gets_no_answer_is_sent_again_ever_more_seldom() {
    for is_at_leader in [true, false] {
        let mut cluster = cluster(2, Settings::default());
        let (all, leader) = (cluster.processes::<2>(), cluster.leader());
        let origin = all[(leader.rank() + usize::from(!is_at_leader)) % 2];
        let copies = Rc::new(Cell::new(0));
        let counter = copies.clone();
        // Heartbeats still pass, so the leader stays.
        cluster.hold(move |datagram| {
            let is_long = datagram.envelope.payload.encode(Vec::new()).unwrap().len() > 1000;
            counter.set(counter.get() + u32::from(is_long));
            is_long
        });
        let mut responses = cluster.receiver::<SubmitReturn<u64>, _>(origin);
        cluster.trigger(origin, Submit { id: 1, command: put(0, 1000) });
        // The first, and then those after 2, 6, 14, 22, 30 and 38 heartbeats.
        cluster.run_for(42 * Settings::default().heartbeat);
        assert_eq!(copies.get(), 7);
        cluster.hold(|_| false);
        assert_eq!(cluster.expect(&mut responses).result, Ok(1));
    }
}

#[test]
fn a_client_that_tries_again_after_a_restart_of_all_gets_the_first_response() {
    let mut cluster = cluster(3, Settings { snapshot_bytes: 0, ..Settings::default() });
    let all @ [p1, p2, p3] = cluster.processes();
    let once = |cluster: &mut Cluster, at, sequence| {
        let mut responses = cluster.receiver::<SubmitReturn<u64>, _>(at);
        cluster.trigger(at, SubmitOnce { id: 0, client: 9, sequence, command: put(0, 1) });
        cluster.expect(&mut responses).result
    };
    assert_eq!(once(&mut cluster, p1, 1), Ok(1));
    assert_eq!(cluster.submit(p1, put(0, 2)), Ok(2));
    cluster.run_for(SECOND);
    all.into_iter().for_each(|process| cluster.crash(process));
    all.into_iter().for_each(|process| cluster.recover(process));

    assert_eq!(once(&mut cluster, p2, 1), Ok(1));
    assert_eq!(cluster.read(p2, 0), Ok(Some(2)));
    assert_eq!(once(&mut cluster, p3, 2), Ok(3));
    assert_eq!(once(&mut cluster, p1, 1), Err(Failure::Superseded));
}

#[test]
fn what_has_returned_survives_a_crash_or_a_failure_at_each_storage_call() {
    for (call, fails) in (1..=25).flat_map(|call| [(call, false), (call, true)]) {
        let settings = Settings { snapshot_bytes: 2048, chunk_bytes: 16, ..Settings::default() };
        let mut cluster = cluster(3, settings);
        let (all, victim) = (cluster.processes::<3>(), cluster.leader());
        let client = all[(victim.rank() + 1) % 3];
        let call = cluster.storage_calls(victim) + call;
        match fails {
            true => cluster.fail_storage_call(victim, call),
            false => cluster.crash_at_storage_call(victim, call),
        }
        (1..=16).for_each(|count| assert_eq!(cluster.submit(client, put(0, 1)), Ok(count)));
        assert!(cluster.snapshot(victim).is_none(), "call {call} was never made");
        all.into_iter().for_each(|process| cluster.crash(process));
        all.into_iter().filter(|p| *p != client).for_each(|process| cluster.recover(process));
        cluster.run_for(2 * SECOND);
        assert_eq!(cluster.submit(victim, put(0, 1)), Ok(17));
    }
}

#[test]
fn requests_past_the_limits_are_refused_at_once_and_have_no_effect() {
    let mut cluster = cluster(3, Settings { backlog_bytes: 1000, ..Settings::default() });
    let ([p1], began) = (cluster.processes(), cluster.now());
    assert_eq!(cluster.submit(p1, put(0, Settings::COMMAND_BYTES)), Err(Failure::TooLarge));
    cluster.trigger(p1, Submit { id: 1, command: put(0, 2000) });
    assert_eq!(cluster.submit(p1, put(0, 1)), Err(Failure::Overloaded));
    assert_eq!(cluster.read(p1, 0), Err(Failure::Overloaded));
    assert_eq!(cluster.now(), began);
    cluster.run_for(SECOND);
    assert_eq!(cluster.submit(p1, put(0, Settings::COMMAND_BYTES - 4)), Ok(2));
}
