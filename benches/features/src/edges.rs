//! Requests, threads and futures.

use std::sync::mpsc;
use std::time::Duration;

use futures_lite::future::block_on;
use kompics::{Inbox, Thread, ThreadContext, Threaded, prelude::*};

use crate::parts::{Script, Sum, Trial};

const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Event)]
struct Echo(u64, Reply<u64>);

fn echoing(system: &System, size: u64) -> (Trial<'_>, Channel<Echo>) {
    let (requests, mut trial) = (system.setup(|cx| cx.channel()), Trial::new(system, size));
    trial.script(move |cx| {
        cx.subscribe(&requests, |_, cx, Echo(number, reply)| cx.reply(reply, number));
    });
    (trial, requests)
}

/// Asks for `number`, and then for those below it in steps of `stride`.
fn ask_down(cx: &mut Context<Script>, requests: Channel<Echo>, number: u64, stride: u64) {
    let request = |reply| Echo(number, reply);
    cx.ask(&requests, request, PATIENCE, move |this, cx, answer| {
        this.sum.part += answer.expect("it is answered");
        if let Some(next) = number.checked_sub(stride) {
            ask_down(cx, requests, next, stride);
        }
    });
}

pub fn ask(system: &System, size: u64) -> Duration {
    let (trial, requests) = echoing(system, size);
    trial.time(|trial| trial.script(move |cx| ask_down(cx, requests, size - 1, 1)))
}

pub fn ask_all(system: &System, size: u64) -> Duration {
    let (trial, requests) = echoing(system, size);
    let ask = move |cx: &mut Context<_>| (0..size).for_each(|n| ask_down(cx, requests, n, size));
    trial.time(|trial| trial.script(ask))
}

pub fn ask_from_outside(system: &System, size: u64) -> Duration {
    let (trial, requests) = echoing(system, size);
    let ask = |number| system.ask(&requests, |reply| Echo(number, reply), PATIENCE);
    trial.time(|trial| trial.sum().part = (0..size).flat_map(ask).sum())
}

struct Body<F>(Option<Channel<u64>>, Option<F>);

impl<F: FnOnce(&mut ThreadContext) + Send + 'static> Threaded for Body<F> {
    fn create(&mut self, inbox: &mut Inbox) {
        self.0.iter().for_each(|channel| inbox.listen(channel));
    }

    fn run(&mut self, cx: &mut ThreadContext) -> anyhow::Result<()> {
        self.1.take().expect("it is never restarted")(cx);
        Ok(())
    }
}

fn summing(system: &System, size: u64) -> (Trial<'_>, Channel<u64>) {
    let (numbers, mut trial) = (system.setup(|cx| cx.channel()), Trial::new(system, size));
    trial.script(move |cx| _ = cx.subscribe(&numbers, |this, _, n: u64| this.sum.part += n));
    (trial, numbers)
}

pub fn to_thread(system: &System, size: u64) -> Duration {
    let (numbers, (report, sum)) = (system.setup(|cx| cx.channel()), mpsc::channel());
    let receive = move |cx: &mut ThreadContext| {
        report.send((0..size).map(|_| cx.receive::<u64>()).sum()).expect("it is awaited");
    };
    system.create(Thread::new(Body(Some(numbers), Some(receive))));
    Trial::new(system, size).time(|trial| {
        trial.produce(move |cx, number| cx.trigger(&numbers, number));
        trial.sum().part = sum.recv().expect("the thread reports");
    })
}

pub fn from_thread(system: &System, size: u64) -> Duration {
    let ((trial, numbers), (report, done)) = (summing(system, size), mpsc::channel());
    let send = move |cx: &mut ThreadContext| {
        (0..size).for_each(|number| cx.trigger(&numbers, number));
        cx.scope(move |_| report.send(()).expect("it is awaited"));
    };
    trial.time(|_| {
        system.create(Thread::new(Body(None, Some(send))));
        done.recv().expect("the thread reports");
    })
}

pub fn publish(system: &System, size: u64) -> Duration {
    let (trial, numbers) = summing(system, size);
    trial.time(|_| (0..size).for_each(|n| system.publish(&numbers, n).expect("the system runs")))
}

pub fn publish_async(system: &System, size: u64) -> Duration {
    let (trial, numbers) = summing(system, size);
    trial.time(|_| {
        block_on(async {
            for number in 0..size {
                system.publish_async(&numbers, number).await.expect("the system runs");
            }
        });
    })
}

pub fn receive_async(system: &System, size: u64) -> Duration {
    let numbers = system.setup(|cx| cx.channel::<u64>());
    let mut receiver = system.receiver::<u64, _>(&numbers);
    Trial::new(system, size).time(|trial| {
        trial.produce(move |cx, number| cx.trigger(&numbers, number));
        let mut sum: Sum = trial.sum();
        block_on(async {
            for _ in 0..size {
                sum.part += receiver.recv_async().await.expect("the system runs");
            }
        });
    })
}

pub fn futures(system: &System, size: u64) -> Duration {
    Trial::new(system, size).time(|trial| {
        trial.script(move |cx| {
            for number in 0..size {
                cx.spawn(async move { number }, |this, _, number| this.sum.part += number);
            }
        });
    })
}
