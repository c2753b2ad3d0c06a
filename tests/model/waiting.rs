//! Timers, replies and futures.

use std::time::Duration;

use futures_lite::future;
use kompics::{Error, Undelivered, prelude::*};

use crate::backend::on_both;
use crate::support::*;

#[test]
fn timers_fire_in_the_order_of_their_deadlines_and_never_early() {
    on_both(|system| {
        let log = Log::new();
        system.create(script(move |cx| {
            for (name, delay) in [('a', 0), ('b', 2), ('c', 2), ('d', 5)] {
                let (delay, set) = (delay * MILLISECOND, cx.now());
                cx.after(delay, move |_, cx| log.push((name, cx.now() >= set + delay)));
            }
            cx.after(Duration::MAX, move |_, _| log.push(('z', false)));
        }));
        system.run_until(|| log.len() == 4);
        assert_eq!(log.take(), [('a', true), ('b', true), ('c', true), ('d', true)]);
    });
}

#[test]
fn each_of_many_timers_runs_its_own_handler_or_drops_it() {
    on_both(|system| {
        let (log, token) = (Log::new(), std::sync::Arc::new(()));
        let held = token.clone();
        system.create(script(move |cx| {
            for number in 0..300_i32 {
                let held = held.clone();
                let held = move |value| {
                    drop(held);
                    value
                };
                let timer = match number % 2 {
                    0 => cx.after(MILLISECOND, move |_, _| log.push(held(number))),
                    _ => cx.after(MILLISECOND, move |_, _| log.push(held(-number))),
                };
                if number % 3 == 0 {
                    cx.cancel(timer);
                }
            }
        }));
        system.run_until(|| log.len() == 200);
        let kept = (0..300).filter(|number| number % 3 > 0);
        let expected: Vec<_> = kept.map(|n| if n % 2 == 0 { n } else { -n }).collect();
        assert_eq!(log.take(), expected);
        assert_eq!(std::sync::Arc::strong_count(&token), 1);
    });
}

#[test]
fn an_earlier_timer_overtakes_one_that_is_already_set() {
    on_both(|system| {
        let (input, log) = (system.channel::<u64>(), Log::new());
        let set_soon = move |cx: &mut Context<Script>, _: u64| {
            cx.after(MILLISECOND, move |_, _| log.push("soon"));
        };
        let set_late =
            move |cx: &mut Context<Script>| _ = cx.after(HOUR, move |_, _| log.push("late"));
        system.create(handling(input, set_soon).on_start(set_late));
        system.settle();
        system.publish(&input, [0]);
        system.run_until(|| log.len() > 0);
        assert_eq!(log.take(), ["soon"]);
    });
}

#[test]
fn a_cancelled_timer_never_fires_even_when_it_is_due() {
    on_both(|system| {
        let (timers, log) = (Log::new(), Log::new());
        system.create(script(move |cx| {
            cx.after(Duration::ZERO, move |_, cx| cx.cancel(timers.last()));
            timers.push(cx.after(Duration::ZERO, move |_, _| log.push("cancelled")));
            cx.after(MILLISECOND, move |_, _| log.push("last"));
        }));
        system.run_until(|| log.len() > 0);
        assert_eq!(log.take(), ["last"]);
    });
}

#[test]
fn a_periodic_timer_repeats_until_it_is_cancelled() {
    on_both(|system| {
        let (timer, log) = (Log::new(), Log::new());
        system.create(script(move |cx| {
            timer.push(cx.every(MILLISECOND, move |this, cx| {
                this.state += 1;
                log.push(this.state);
                if this.state == 3 {
                    cx.cancel(timer.last());
                    cx.after(3 * MILLISECOND, |_, cx| cx.shutdown());
                }
            }));
        }));
        system.wait().unwrap();
        assert_eq!(log.take(), [1, 2, 3]);
    });
}

#[test]
fn a_heartbeat_that_arrived_before_a_timeout_is_handled_first() {
    on_both(|system| {
        let (heartbeats, log) = (system.channel::<u64>(), Log::new());
        system.setup(|cx| {
            cx.create(recorder(heartbeats, log).on_start(move |cx| {
                cx.after(Duration::ZERO, move |_, _| log.push(500));
            }));
            trigger_all(cx, heartbeats, 0..500);
        });
        system.run_until(|| log.len() == 501);
        assert_eq!(log.take(), numbers(0..=500));
    });
}

#[derive(Clone, Event)]
struct Question(u64, Reply<u64>);

type Answers = Log<Result<u64, Error>>;

fn asker(questions: Channel<Question>, number: u64, timeout: Duration, log: Answers) -> Script {
    script(move |cx| {
        let question = |reply| Question(number, reply);
        cx.ask(&questions, question, timeout, move |_, _, answer| log.push(answer));
    })
}

#[test]
fn only_the_first_reply_counts_and_it_reaches_only_the_asker() {
    on_both(|system| {
        let (questions, logs) = (system.channel::<Question>(), [Log::new(), Log::new()]);
        system.create(handling(questions, |cx, Question(number, reply)| {
            cx.reply(reply, 2 * number);
            cx.reply(reply, 0);
        }));
        system.create(asker(questions, 1, HOUR, logs[0]));
        system.create(asker(questions, 2, HOUR, logs[1]));
        system.settle();
        assert_eq!(logs.map(Log::take), [[Ok(2)], [Ok(4)]]);
        assert_eq!(system.dead_letters(), [(Undelivered::LateReply, 2)]);
    });
}

#[test]
fn an_unanswered_request_times_out_and_its_late_reply_is_counted() {
    on_both(|system| {
        let (questions, log) = (system.channel::<Question>(), Log::new());
        let unanswered = system.setup(|cx| record::<Question, _>(cx, questions));
        system.create(asker(questions, 1, MILLISECOND, log));
        system.run_until(|| log.len() == 1 && unanswered.len() == 1);
        system.setup(|cx| cx.reply(unanswered.last().1, 2));
        system.settle();
        assert_eq!(log.take(), [Err(Error::Timeout)]);
        assert_eq!(system.dead_letters(), [(Undelivered::LateReply, 1)]);
    });
}

#[test]
fn an_abandoned_outside_request_leaves_nothing_behind() {
    on_both(|system| {
        let (questions, handle) = (system.channel::<Question>(), system.handle());
        let request = handle.ask_async(&questions, |reply| Question(1, reply), HOUR);
        assert_eq!(future::block_on(future::poll_once(request)), None);
        system.settle();
        assert_eq!(system.paths(), [""; 0]);
    });
}

#[test]
fn the_output_of_a_future_comes_back_to_a_handler() {
    on_both(|system| {
        let (input, log) = (system.channel::<u64>(), Log::new());
        system.create(handling(input, move |cx, number: u64| {
            let slow = async move {
                future::yield_now().await;
                number
            };
            cx.spawn(slow, move |_, _, number| log.push(number));
            let cancelled = cx.spawn(async { 99 }, move |_, _, number| log.push(number));
            cx.cancel(cancelled);
        }));
        system.publish(&input, 0..20);
        system.settle();
        assert_eq!(log.take(), numbers(0..20));
    });
}

#[test]
fn a_future_that_waits_for_the_outside_is_refused_only_when_stepped() {
    on_both(|system| {
        let ((sender, receiver), log) = (tokio::sync::oneshot::channel(), Log::new());
        system.create(script(move |cx| _ = cx.spawn(receiver, move |_, _, got| log.push(got))));
        system.settle();
        if system.is_stepped() {
            assert!(system.wait().unwrap_err().to_string().contains("the outside world"));
        } else {
            system.create(Script::default().on_start(|_| sender.send(7).unwrap()));
            system.settle();
            assert_eq!(log.take(), [Ok(7)]);
        }
    });
}
