//! The traps of a fast scheduler. Most of these tests hang if it falls into one.

use std::sync::{Arc, Barrier};
use std::thread;
use std::time::{Duration, Instant};

use kompics::prelude::*;

use crate::on_pool;
use crate::support::*;

/// Keeps a worker busy.
fn compute_for(time: Duration) {
    let began = Instant::now();
    while began.elapsed() < time {
        thread::yield_now();
    }
}

/// Two components that wake each other until the system stops, calling `hop` each time.
fn rally(system: &System, hop: impl Fn(u64) + Copy + Send + 'static) {
    system.setup(|cx| {
        let (ping, pong) = (cx.channel::<u64>(), cx.channel::<u64>());
        for (input, output) in [(ping, pong), (pong, ping)] {
            cx.create(handling(input, move |cx, number: u64| {
                hop(number);
                cx.trigger(&output, number + 1);
            }));
        }
        cx.trigger(&ping, 0);
    });
}

fn recorded_channel(system: &System) -> (Channel<u64>, Log<u64>) {
    let channel = system.setup(|cx| cx.channel());
    (channel, system.setup(|cx| record(cx, channel)))
}

#[test]
fn slow_handlers_publish_after_each() {
    on_pool(2, |system| {
        let (input, (output, seen)) =
            (system.setup(|cx| cx.channel::<u64>()), recorded_channel(system));
        system.create(handling(input, move |cx, number: u64| {
            wait_until(|| seen.len() as u64 == number);
            compute_for(MILLISECOND / 5);
            cx.trigger(&output, number);
        }));
        system.publish_all(&input, 0..50).unwrap();
        system.settle();
        assert_eq!(seen.len(), 50);
    });
}

#[test]
fn handlers_that_turn_slow_stop_coalescing() {
    const SHORT: u64 = 20_000;
    on_pool(1, |system| {
        let (input, output) = system.setup(|cx| (cx.channel::<u64>(), cx.channel::<u64>()));
        let published = Log::new();
        system.setup(|cx| cx.observe(&output, move |_, _: &u64| published.push(())));
        let child = script(move |cx| {
            // The state counts the slow handlers in a row that found nothing left unpublished.
            cx.subscribe(&input, move |this, cx, number: u64| {
                if number >= SHORT && this.state < 20 {
                    let is_prompt = published.len() as u64 == number;
                    this.state = if is_prompt { this.state + 1 } else { 0 };
                    assert!(number < SHORT + 900, "slow handlers still coalesce");
                    compute_for(MILLISECOND / 2);
                }
                cx.trigger(&output, number);
            });
        });
        system.create(child);
        system.publish_all(&input, 0..SHORT + 1000).unwrap();
        system.settle();
        assert_eq!(published.len() as u64, SHORT + 1000);
    });
}

/// Starts a handler that flushes an event, and then runs until that has been handled.
fn flush_and_wait(system: &System) {
    let ((output, seen), done) = (recorded_channel(system), Log::new());
    system.create(Script::default().on_start(move |cx| {
        for number in 0..10 {
            cx.trigger(&output, number);
            cx.flush();
            wait_until(|| seen.len() as u64 > number);
        }
        done.push(());
    }));
    wait_until(|| done.len() > 0);
    assert_eq!(seen.take(), numbers(0..10));
}

#[test]
fn what_a_long_handler_flushes_reaches_an_idle_worker() {
    on_pool(2, flush_and_wait);
}

#[test]
fn what_a_long_handler_flushes_reaches_a_worker_that_is_never_idle() {
    on_pool(2, |system| {
        rally(system, |_| ());
        flush_and_wait(system);
    });
}

#[test]
fn a_rally_starves_neither_a_third_component_nor_timers() {
    for handler_time in [Duration::ZERO, 5 * MILLISECOND] {
        on_pool(1, move |system| {
            let hops = Log::new();
            rally(system, move |_| {
                compute_for(handler_time);
                hops.push(());
            });
            wait_until(|| hops.len() > 2);
            let (channel, seen) = recorded_channel(system);
            system.publish(&channel, 1).unwrap();
            system.create(script(move |cx| _ = cx.after(MILLISECOND, move |_, _| seen.push(1))));
            let before = hops.len();
            wait_until(|| seen.len() == 2);
            assert!(handler_time.is_zero() || hops.len() < before + 1000, "a turn ignores time");
        });
    }
}

#[test]
fn a_component_that_feeds_itself_starves_nobody() {
    on_pool(1, |system| {
        let again = system.setup(|cx| cx.channel::<u64>());
        system.create(handling(again, move |cx, number: u64| cx.trigger(&again, number)));
        system.publish(&again, 0).unwrap();
        let (channel, seen) = recorded_channel(system);
        system.create(producer(channel, 10_000));
        wait_until(|| seen.len() == 10_000);
        assert!(seen.take() == numbers(0..10_000));
    });
}

#[test]
fn a_lone_woken_component_runs_on_the_same_worker() {
    on_pool(2, |system| {
        let workers = Log::new();
        rally(system, move |_| workers.push(thread::current().id()));
        wait_until(|| workers.len() > 20_000);
        let workers = workers.take();
        let moves = workers.windows(2).filter(|pair| pair[0] != pair[1]).count();
        assert!(moves < workers.len() / 10, "{moves} of {} hops changed worker", workers.len());
    });
}

#[test]
fn a_burst_wakes_every_sleeping_worker() {
    on_pool(4, |system| {
        let (input, met) = (system.setup(|cx| cx.channel::<u64>()), Log::new());
        let all_four = Arc::new(Barrier::new(4));
        for all_four in [(); 4].map(|()| all_four.clone()) {
            system.create(handling(input, move |_, _: u64| met.push(all_four.wait())));
        }
        for round in 1..=100 {
            system.publish(&input, 0).unwrap();
            system.settle();
            assert_eq!(met.len(), 4 * round);
        }
    });
}

#[test]
fn timers_are_served_while_every_worker_is_stuck() {
    on_pool(2, |system| {
        let (stuck, log) = (Log::new(), Log::new());
        let go = system.setup(|cx| cx.channel::<u64>());
        let elsewhere = system.create(handling(go, move |cx, _: u64| {
            cx.after(MILLISECOND, move |_, _| log.push(stuck.len()));
        }));
        system.setup(|cx| {
            let pool = cx.pool(1);
            cx.move_to(&elsewhere, &pool);
        });
        system.settle();
        for _ in 0..2 {
            system.create(Script::default().on_start(move |_| {
                stuck.push(());
                wait_until(|| log.len() > 0);
            }));
        }
        wait_until(|| stuck.len() == 2);
        system.publish(&go, 0).unwrap();
        system.settle();
        assert_eq!(log.take(), [2]);
    });
}

#[test]
fn a_delay_begins_when_its_handler_returns_or_flushes() {
    on_pool(1, |system| {
        let log = Log::new();
        system.create(Script::default().on_start(move |cx| {
            cx.after(2 * MILLISECOND, move |_, _| log.push("flushed"));
            cx.flush();
            cx.after(MILLISECOND, move |_, _| log.push("long"));
            compute_for(3 * MILLISECOND);
            cx.after(Duration::ZERO, move |_, _| log.push("short"));
        }));
        wait_until(|| log.len() == 3);
        assert_eq!(log.take(), ["flushed", "short", "long"]);
    });
}

#[test]
fn the_trigger_of_one_timer_does_not_wait_for_the_next() {
    on_pool(2, |system| {
        let (output, seen) = recorded_channel(system);
        system.create(script(move |cx| {
            for number in 0..20 {
                cx.after(Duration::ZERO, move |_, cx| {
                    wait_until(|| seen.len() as u64 == number);
                    cx.trigger(&output, number);
                });
            }
        }));
        wait_until(|| seen.len() == 20);
    });
}

#[test]
fn a_pool_runs_its_members_and_their_children_on_its_own_threads() {
    on_pool(1, |system| {
        let workers = Log::new();
        let noting =
            move || Script::default().on_start(move |_| workers.push(thread::current().id()));
        system.create(noting());
        system.settle();
        system.setup(|cx| {
            let parent = cx.create(Script::default().on_start(move |cx| {
                workers.push(thread::current().id());
                cx.create(noting());
            }));
            let pool = cx.pool(1);
            cx.move_to(&parent, &pool);
        });
        system.settle();
        let workers = workers.take();
        assert!(workers[0] != workers[1] && workers[1] == workers[2]);
    });
}
