//! Events from one component to others.

use std::time::Duration;

use kompics::prelude::*;

use crate::parts::Trial;

#[derive(Clone, Event)]
struct Numbered(u64);

#[derive(Clone, Event)]
struct Middle(#[parent] Numbered);

#[derive(Clone, Event)]
struct Leaf(#[parent] Middle);

#[derive(Clone, Event)]
struct Addressed {
    key: u64,
    number: u64,
}

impl Keyed for Addressed {
    type Key = u64;

    fn key(&self) -> u64 {
        self.key
    }
}

#[derive(Clone, Event)]
struct Kibibyte([u64; 128]);

fn stream<E: Event>(
    system: &System,
    size: u64,
    wrap: impl Fn(u64) -> E + Send + 'static,
    unwrap: impl Fn(E) -> u64 + Send + 'static,
) -> Duration {
    let (channel, mut trial) = (system.setup(|cx| cx.channel::<E>()), Trial::new(system, size));
    trial.script(move |cx| {
        cx.subscribe(&channel, move |this, _, event: E| this.sum.part += unwrap(event));
    });
    trial.time(|trial| trial.produce(move |cx, number| cx.trigger(&channel, wrap(number))))
}

pub fn plain(system: &System, size: u64) -> Duration {
    stream(system, size, Numbered, |Numbered(number)| number)
}

pub fn inline(system: &System, size: u64) -> Duration {
    stream(system, size, |number| Kibibyte([number; 128]), |Kibibyte(words)| words[127])
}

pub fn large(system: &System, size: u64) -> Duration {
    stream(system, size, |number| vec![number; 1 << 17], |words| words[1 << 16])
}

fn summed(trial: &mut Trial, channel: Channel<Numbered>) {
    trial.script(move |cx| {
        cx.subscribe(&channel, |this, _, Numbered(number)| this.sum.part += number);
    });
}

pub fn subtypes(system: &System, size: u64) -> Duration {
    let (channel, mut trial) = (system.setup(|cx| cx.channel()), Trial::new(system, size));
    summed(&mut trial, channel);
    trial.time(|trial| trial.produce(move |cx, n| cx.trigger(&channel, Leaf(Middle(Numbered(n))))))
}

pub fn revocable(system: &System, size: u64) -> Duration {
    let (channel, mut trial) = (system.setup(|cx| cx.channel()), Trial::new(system, size));
    let [input, output] = [(); 2].map(|()| system.setup(|cx| cx.revocable(&channel).0));
    summed(&mut trial, output);
    trial.time(|trial| trial.produce(move |cx, number| cx.trigger(&input, Numbered(number))))
}

pub fn attributes<const COMPONENTS: u64, const EACH: u64>(system: &System, size: u64) -> Duration {
    let channel = system.setup(|cx| cx.channel::<Addressed>());
    let mut trial = Trial::new(system, size);
    for component in 0..COMPONENTS {
        trial.script(move |cx| {
            for key in component * EACH..(component + 1) * EACH {
                cx.subscribe_by(&channel, key, |this, _, it: Addressed| this.sum.part += it.number);
            }
        });
    }
    // A prime step, so that neighbouring events have no subscriber or cache line in common.
    let address = |number| Addressed { key: number * 7919 % (COMPONENTS * EACH), number };
    trial.time(|trial| trial.produce(move |cx, number| cx.trigger(&channel, address(number))))
}

/// Keeps the numbers from its state on, which `gate` sets.
fn gated(system: &System, trial: &mut Trial, state: u64) -> (Channel<Numbered>, Channel<u64>) {
    let (channel, gate) = system.setup(|cx| (cx.channel(), cx.channel()));
    trial.script(move |cx| {
        cx.subscribe(&gate, |this, _, state: u64| this.state = state);
        cx.subscribe_when(
            &channel,
            |this, Numbered(number)| *number < this.state,
            |this, _, Numbered(number)| this.sum.part += number,
        );
    });
    system.publish(&gate, state).expect("the system runs");
    (channel, gate)
}

pub fn released(system: &System, size: u64) -> Duration {
    let mut trial = Trial::new(system, size);
    let (channel, gate) = gated(system, &mut trial, 0);
    trial.time(|trial| {
        trial.produce(move |cx, number| cx.trigger(&channel, Numbered(number)));
        system.settle();
        system.publish(&gate, size).expect("the system runs");
    })
}

pub fn passing<const KEPT: usize>(system: &System, size: u64) -> Duration {
    let mut trial = Trial::new(system, size);
    let (channel, _) = gated(system, &mut trial, size);
    system.publish_all(&channel, vec![Numbered(size); KEPT]).expect("the system runs");
    trial.time(|trial| trial.produce(move |cx, number| cx.trigger(&channel, Numbered(number))))
}
