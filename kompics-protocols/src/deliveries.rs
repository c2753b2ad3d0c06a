//! The properties that links and broadcasts share.

use std::collections::BTreeSet;

use kompics_check::Record;

use crate::prelude::*;

/// No process delivers a message twice.
pub fn no_duplication(history: &History) -> Checked {
    let traffic = history.traffic();
    if let Some(arrival) = traffic.arrivals.iter().find(|arrival| arrival.is_repeat) {
        let again @ Record { process, value, peer, .. } = arrival.delivery;
        let first = arrival.message.and_then(|message| traffic.sent[message].delivery_at(*process));
        violation!(
            [first.unwrap_or(again), again],
            "{process} delivered {value} from {peer} twice"
        );
    }
    Ok(())
}

/// A process delivers only what its sender has sent to it, or broadcast.
pub fn no_creation(history: &History) -> Checked {
    for arrival in &history.traffic().arrivals {
        let delivery @ Record { process, value, peer, .. } = arrival.delivery;
        require!(
            arrival.message.is_some(),
            [delivery],
            "{process} delivered {value} from {peer}, which never sent it"
        );
    }
    Ok(())
}

/// What a process sends or broadcasts, if it stays up, each correct receiver delivers infinitely
/// often. In a finite run, it still does so in the last stretch, unless the message is that new.
pub(crate) fn endless_delivery(history: &History) -> Checked {
    let late = history.all("deliver").rev().take_while(|delivery| history.is_late(delivery));
    let recurring: BTreeSet<_> = late.map(|d| (d.peer, d.process, d.value.fingerprint())).collect();
    let requests = history.records().filter(|record| record.is_request && !history.is_late(record));
    for request @ Record { process, value, .. } in requests.filter(|r| history.stays_up_after(r)) {
        for to in history.correct().filter(|to| request.role.is_none() || request.peer == *to) {
            require!(
                recurring.contains(&(*process, to, value.fingerprint())),
                [request],
                "{process} sent {value} and stayed up, but correct {to} does not keep delivering it"
            );
        }
    }
    Ok(())
}
