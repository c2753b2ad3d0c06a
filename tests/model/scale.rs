//! Sizes at which a quadratic cost would outlast the watchdog.

use kompics::{Error, prelude::*};

use crate::backend::{Backend, on_both_with};
use crate::guards::gated;
use crate::sharing::Packet;
use crate::support::*;

fn once_on_both(test: impl Fn(&mut Backend) + Send + 'static) {
    on_both_with(Default::default(), 1, test);
}

#[test]
fn ten_thousand_attribute_subscribers_each_get_their_own_events() {
    once_on_both(|system| {
        let (link, log) = (system.channel::<Packet>(), Log::new());
        for key in 0..10_000 {
            system.create(script(move |cx| {
                cx.subscribe_by(&link, key, move |_, _, Packet(got)| log.push(got == key));
            }));
        }
        system.publish(&link, (0..20_000).map(|number| Packet(number % 10_000)));
        system.settle();
        assert!(log.take() == [true; 20_000]);
    });
}

#[test]
fn one_component_tells_a_hundred_thousand_attributes_apart() {
    once_on_both(|system| {
        let (link, log) = (system.channel::<Packet>(), Log::new());
        system.create(script(move |cx| {
            cx.subscribe(&link, move |_, _, Packet(got)| log.push((got, "before")));
            for key in 0..100_000 {
                let own =
                    cx.subscribe_by(&link, key, move |_, _, _: Packet| log.push((key, "own")));
                if key % 2 == 1 {
                    cx.unsubscribe(own);
                }
            }
            cx.subscribe(&link, move |_, _, Packet(got)| log.push((got, "after")));
        }));
        system.publish(&link, (70_000..100_000).map(Packet));
        system.settle();
        let handlers = |key| ["before", "own", "after"].map(|handler| (key, handler));
        let expected = (70_000..100_000).flat_map(handlers);
        assert!(
            log.take().into_iter().eq(expected.filter(|(key, it)| key % 2 == 0 || *it != "own"))
        );
    });
}

#[test]
fn a_composite_with_a_hundred_thousand_children_ends() {
    once_on_both(|system| {
        let (input, log) = (system.channel::<u64>(), Log::new());
        let create = move |cx: &mut Context<Script>| {
            (0..100_000).for_each(|_| _ = cx.create(recorder::<u64, _>(input, log)));
        };
        let parent = system.create(script(create));
        system.publish(&input, [1]);
        system.setup(|cx| cx.stop(&parent));
        system.settle();
        assert_eq!((log.len(), system.paths().len()), (100_000, 0));
    });
}

#[test]
fn a_hundred_thousand_kept_events_are_released_in_order() {
    once_on_both(|system| {
        let (input, gate, log) = (system.channel(), system.channel(), Log::new());
        system.create(gated(input, gate, log));
        system.setup(|cx| trigger_all(cx, input, 1..=100_000));
        system.publish(&gate, [u64::MAX]);
        system.settle();
        assert!(log.take() == numbers(1..=100_000));
    });
}

#[test]
fn a_long_chain_of_references_is_revoked_at_its_root() {
    once_on_both(|system| {
        let channel = system.channel::<u64>();
        let (first, revoker) = system.setup(|cx| cx.revocable(&channel));
        let last = system.setup(|cx| (0..50_000).fold(first, |link, _| cx.revocable(&link).0));
        let log = system.setup(|cx| record::<u64, _>(cx, last));
        system.publish(&last, [1]);
        system.settle();
        system.setup(|cx| cx.revoke(revoker));
        assert_eq!(system.try_publish(&last, [2]), Err(Error::Revoked));
        system.publish(&channel, [3]);
        system.settle();
        assert_eq!(log.take(), [1]);
    });
}

#[test]
fn revoking_one_of_many_references_disturbs_only_its_holder() {
    once_on_both(|system| {
        let (channel, log) = (system.channel::<u64>(), Log::new());
        let guest = |cx: &mut Scope| {
            let (guest, revoker) = cx.revocable(&channel);
            cx.create(recorder::<u64, _>(guest, log));
            revoker
        };
        let revokers: Vec<_> = (0..20_000).map(|_| system.setup(guest)).collect();
        system.setup(|cx| revokers[1..].iter().for_each(|revoker| cx.revoke(*revoker)));
        system.publish(&channel, [1]);
        system.settle();
        assert_eq!(log.take(), [1]);
    });
}
