//! Three replicas under concurrent clients, through rounds of SIGKILL and SIGSTOP.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::sync::mpsc;
use std::time::Duration;
use std::{fs, io, thread};

use kompics::check::linearizability::{History, Verdict};
use kompics::services::kv::{Bytes, Command, Condition, Entry, Operation, Outcome};
use parking_lot::Mutex;
use rustix::process::Signal;

use crate::client::{Client, PATIENCE, encode};
use crate::cluster::Cluster;

const ALL: [usize; 3] = [0, 1, 2];
const CLIENTS_EACH: usize = 2;

/// What clients and the test share.
#[derive(Default)]
struct Ledger {
    history: History<Entry>,
    keys: BTreeSet<Bytes>,
    /// Each round has keys of its own, so nothing overwrites a lost write before the final reads.
    round: usize,
    in_doubt: usize,
    is_over: bool,
}

/// Records an operation. `Ok(None)` means that the replica did not know the outcome.
fn perform(
    ledger: &Mutex<Ledger>,
    client: &mut Client,
    operation: Operation,
) -> io::Result<Option<Outcome>> {
    let words: Vec<&[u8]> = match &operation {
        Operation::Get(key) => vec![b"GET", key],
        Operation::Write(Command::Increment(key)) => vec![b"INCR", key],
        Operation::Write(Command::Delete(keys)) => vec![b"DEL", &keys[0]],
        Operation::Write(Command::Set { key, value, condition }) => match condition {
            Condition::Always => vec![b"SET", key, value],
            Condition::Absent => vec![b"SET", key, value, b"NX"],
            Condition::Equal(old) => vec![b"SET", key, value, b"IFEQ", old],
        },
    };
    let call = {
        let mut ledger = ledger.lock();
        ledger.keys.insert(words[1].to_vec().into());
        ledger.in_doubt += 1;
        ledger.history.invoke(operation.clone())
    };
    client.send(&encode(&words))?;
    let reply = String::from_utf8(client.receive()?).unwrap();
    let outcome = match reply.split_at(1) {
        ("+", "OK") => Outcome::Stored,
        ("$", "-1") if words[0] == b"SET" => Outcome::Unmet,
        ("$", "-1") => Outcome::Value(None),
        ("=", value) => Outcome::Value(Some(value.to_string().into())),
        (":", number) => Outcome::Number(number.parse().unwrap()),
        ("-", error) if error.starts_with("UNKNOWN") => return Ok(None),
        ("-", error) if error.starts_with("TRYAGAIN") => {
            ledger.lock().history.cancel(call);
            return Ok(None);
        }
        _ => panic!("{operation:?} got {reply}"),
    };
    let mut ledger = ledger.lock();
    ledger.history.complete(call, outcome.clone());
    ledger.in_doubt -= 1;
    Ok(Some(outcome))
}

/// Works on the keys of the round and of the one before, and reports each outcome.
fn work(ledger: &Mutex<Ledger>, address: SocketAddr, seed: u64, report: impl Fn()) {
    let (mut random, mut client) = (fastrand::Rng::with_seed(seed), None);
    let mut last_seen = Bytes::new();
    while !ledger.lock().is_over {
        let Some(mut connected) = client.take().or_else(|| Client::connect(address, PATIENCE).ok())
        else {
            // No event tells a client that a replica is back.
            thread::park_timeout(Duration::from_millis(5));
            continue;
        };
        let round = ledger.lock().round.saturating_sub(random.usize(..4) / 3);
        let (key, counter) = (Bytes::from(format!("key{round}")), format!("count{round}").into());
        let value = Bytes::from(random.u32(..).to_string());
        let set = |key, condition| Operation::Write(Command::Set { key, value, condition });
        let operation = match random.u8(..10) {
            0 | 1 => Operation::Get(key),
            2 => Operation::Get(counter),
            3 => Operation::Write(Command::Increment(counter)),
            4 => Operation::Write(Command::Delete(vec![key])),
            5 => set(key, Condition::Absent),
            6 => set(key, Condition::Equal(last_seen.clone())),
            7 => set(key, Condition::Always),
            _ => set(format!("once{}", random.u64(..)).into(), Condition::Always),
        };
        let Ok(outcome) = perform(ledger, &mut connected, operation) else { continue };
        outcome.iter().for_each(|_| report());
        if let Some(Outcome::Value(Some(value))) = outcome {
            last_seen = value;
        }
        client = Some(connected);
    }
}

struct Trial<'a> {
    cluster: &'a mut Cluster,
    ledger: &'a Mutex<Ledger>,
    /// For each outcome, the replica that gave it.
    outcomes: mpsc::Receiver<usize>,
}

impl Trial<'_> {
    /// Waits until each of these replicas has served some more operations.
    fn await_service(&self, ranks: &[usize]) {
        self.outcomes.try_iter().for_each(drop);
        let (mut served, began) = ([0; 3], std::time::Instant::now());
        while ranks.iter().any(|rank| served[*rank] < 5 * CLIENTS_EACH) {
            let left = PATIENCE.saturating_sub(began.elapsed());
            served[self.outcomes.recv_timeout(left).expect("the replicas serve")] += 1;
            assert!(!left.is_zero(), "of {ranks:?}, some serve nobody: {served:?}");
        }
    }

    fn round(&mut self, round: usize, ballast: &str, random: &mut fastrand::Rng) {
        self.ledger.lock().round = round;
        self.await_service(&ALL);
        let info = self.cluster.client(0).ask("INFO");
        let leader = ALL.into_iter().find(|rank| info.contains(&format!("leader:p{}", rank + 1)));
        let victim = leader.filter(|_| round.is_multiple_of(2)).unwrap_or(random.usize(..3));
        let others = [(victim + 1) % 3, (victim + 2) % 3];
        match round % 3 {
            0 => {
                self.cluster.kill(&[victim]);
                self.await_service(&others);
                self.cluster.start(victim);
            }
            1 => {
                // Any majority must have all that was acknowledged.
                self.cluster.kill(&ALL);
                others.into_iter().for_each(|rank| self.cluster.start(rank));
                self.await_service(&others);
                self.cluster.start(victim);
            }
            _ => {
                self.cluster.signal(victim, Signal::STOP);
                self.await_service(&others);
                self.cluster.signal(victim, Signal::CONT);
            }
        }
        assert_eq!(self.cluster.client(others[0]).insist(ballast), "+OK");
    }
}

impl Drop for Trial<'_> {
    /// After a panic too, or the clients would never end.
    fn drop(&mut self) {
        self.ledger.lock().is_over = true;
    }
}

/// Runs `faults` while clients work, then reads every key that they have used.
fn judge(faults: impl FnOnce(&mut Trial)) -> Verdict<Entry> {
    let (mut cluster, ledger) = (Cluster::running(3, &[]), &Mutex::default());
    thread::scope(|scope| {
        let (sender, outcomes) = mpsc::channel();
        for number in 0..3 * CLIENTS_EACH {
            let (rank, sender) = (number % 3, sender.clone());
            let address = cluster.client_addresses[rank];
            scope.spawn(move || work(ledger, address, number as u64, || _ = sender.send(rank)));
        }
        let mut trial = Trial { cluster: &mut cluster, ledger, outcomes };
        faults(&mut trial);
        trial.await_service(&ALL);
    });

    let keys = Vec::from_iter(ledger.lock().keys.clone());
    thread::scope(|scope| {
        for (number, keys) in keys.chunks(keys.len().div_ceil(60)).enumerate() {
            let mut client = cluster.client(number % 3);
            let mut read =
                move |key: &Bytes| perform(ledger, &mut client, Operation::Get(key.clone()));
            scope.spawn(move || {
                keys.iter().for_each(|key| assert!((0..10).any(|_| read(key).unwrap().is_some())));
            });
        }
    });
    let Ledger { history, in_doubt, .. } = &*ledger.lock();
    println!("{} operations on {} keys, {in_doubt} with no outcome", history.len(), keys.len());
    history.check(Entry::default())
}

/// Each round ends with a write of `ballast` bytes. A snapshot is made after every 16 MiB.
fn assert_survives(rounds: usize, ballast: usize) {
    let mut random = fastrand::Rng::with_seed(1);
    let ballast = format!("SET ballast {}", "x".repeat(ballast));
    let verdict = judge(|trial| (0..rounds).for_each(|n| trial.round(n, &ballast, &mut random)));
    assert!(verdict.is_linearizable(), "{verdict}");
}

#[test]
fn no_acknowledged_write_is_lost() {
    assert_survives(6, 1);
}

#[test]
#[ignore = "it takes most of a minute"]
fn large_runs_of_a_hundred_rounds_lose_nothing() {
    assert_survives(100, 1 << 20);
}

/// The fault is planted under the replicas: their disks forget what they had called durable.
#[test]
fn a_lost_write_is_caught() {
    let verdict = judge(|trial| {
        const SEGMENT: &str = "000000000001.segment";
        for (from, to) in [(SEGMENT, "old"), ("old", SEGMENT)] {
            trial.await_service(&ALL);
            trial.cluster.kill(&ALL);
            for data in ALL.map(|rank| trial.cluster.data(rank)) {
                fs::copy(data.join(from), data.join(to)).unwrap();
            }
            ALL.into_iter().for_each(|rank| trial.cluster.start(rank));
        }
    });
    assert!(matches!(verdict, Verdict::Violated(_)), "{verdict}");
    println!("{verdict}");
}
