//! RM1 to RM4, and what the searched stack adds to them.

use std::collections::BTreeMap;

use kompics_check::{
    Checked, History, Property, Record, Specification, Violation, require, violation,
};
use kompics_net::ProcessId;
use kompics_protocols::{no_creation, no_duplication};

pub(super) const SPECIFICATION: Specification = Specification::new(
    "multicast",
    "reliable FIFO multicast",
    &[
        Property::eventually("RM1", "validity", validity),
        Property::always("RM2", "no duplication", no_duplication),
        Property::always("RM3", "no creation", no_creation),
        Property::always("RM4", "FIFO delivery, with every gap reported", |history| {
            Accounts::of(history).map(drop)
        }),
    ],
);

/// How many messages the stack keeps for repairs.
pub(super) const HISTORY: u64 = 4;

pub(super) const OF_THE_STACK: [Property; 3] = [
    Property::always("RM5", "no needless gap", no_needless_gap),
    Property::sometimes("RM6", "a sender forgets what is missing", |history| {
        history.all("gap").any(|gap| history.incarnation(gap.process, gap) == 0)
    }),
    Property::sometimes("RM7", "a restart is noticed", |h| h.all("restarted").count() > 0),
];

#[derive(Default)]
struct Accounts<'a> {
    /// By sender and life.
    broadcasts: BTreeMap<(ProcessId, usize), Vec<&'a Record>>,
    /// By receiver, its life, and sender.
    cursors: BTreeMap<(ProcessId, usize, ProcessId), Cursor>,
}

#[derive(Clone, Copy, Default)]
struct Cursor {
    /// How many messages have been delivered or reported missing, since the sender last restarted.
    position: u64,
    /// The sender's life, once a delivery has shown it.
    life: Option<usize>,
    /// The earliest that it can be.
    earliest: usize,
}

impl<'a> Accounts<'a> {
    /// Follows each receiver through each sender's messages, which must come in their places.
    fn of(history: &History<'a>) -> Result<Self, Violation> {
        let (mut accounts, mut places) = (Self::default(), BTreeMap::new());
        for record @ Record { process, peer, value, .. } in history.records() {
            let own_life = history.incarnation(*process, record);
            if record.verb == "broadcast" {
                let earlier = accounts.broadcasts.entry((*process, own_life)).or_default();
                let place = (own_life, earlier.len() as u64, record);
                places.insert((*process, value.fingerprint()), place);
                earlier.push(record);
                continue;
            }
            let cursor = accounts.cursors.entry((*process, own_life, *peer)).or_default();
            match (record.verb, places.get(&(*peer, value.fingerprint()))) {
                ("gap", _) => cursor.position += record.number,
                ("restarted", _) => {
                    let earliest = cursor.life.unwrap_or(cursor.earliest) + 1;
                    *cursor = Cursor { earliest, ..Cursor::default() };
                }
                ("deliver", Some(&(life, place, broadcast))) => {
                    require!(
                        life >= cursor.earliest && *cursor.life.get_or_insert(life) == life,
                        [broadcast, record],
                        "{process} delivered {value}, which is from another life of {peer} than it \
                         was told of"
                    );
                    require!(
                        place == cursor.position,
                        [broadcast, record],
                        "{process} delivered {value} after {} messages of {peer}, not after {place}",
                        cursor.position
                    );
                    cursor.position += 1;
                }
                _ => {}
            }
        }
        Ok(accounts)
    }
}

/// Each correct process delivers what a correct sender has broadcast in its last life, or is told
/// that it will not. If it has delivered from an earlier life, it is told of the restart.
fn validity(history: &History) -> Checked {
    // A history that is out of order is RM4's to report.
    let Ok(Accounts { broadcasts, cursors }) = Accounts::of(history) else { return Ok(()) };
    let last_life = |process| history.lives(process).len() / 2;
    for sender in history.correct() {
        let sent = broadcasts.get(&(sender, last_life(sender))).map_or(&[][..], Vec::as_slice);
        for receiver in history.correct().filter(|receiver| *receiver != sender) {
            let cursor = cursors.get(&(receiver, last_life(receiver), sender));
            let Cursor { position, life, .. } = cursor.copied().unwrap_or_default();
            require!(
                life.is_none_or(|life| life == last_life(sender)),
                [],
                "correct {receiver} was never told that {sender} has restarted"
            );
            if let Some(missed @ Record { value, .. }) = sent.get(position as usize) {
                violation!(
                    [missed],
                    "correct {sender} broadcast {value}, and correct {receiver} neither delivered it \
                     nor reported a gap"
                );
            }
        }
    }
    Ok(())
}

/// Between processes that have never crashed, a message is given up only after its sender has
/// broadcast a whole history more.
fn no_needless_gap(history: &History) -> Checked {
    for gap @ Record { process, peer, .. } in history.all("gap") {
        if [process, peer].iter().all(|process| history.incarnation(**process, gap) == 0) {
            let so_far = || history.records().take_while(|record| record.index <= gap.index);
            let sent = so_far().filter(|it| it.process == *peer && it.verb == "broadcast").count();
            let passed: u64 = (so_far().filter(|it| (it.process, it.peer) == (*process, *peer)))
                .map(|it| if it.verb == "gap" { it.number } else { (it.verb == "deliver").into() })
                .sum();
            require!(
                passed + HISTORY <= sent as u64,
                [gap],
                "{process} gave up a message that {peer} could have repaired"
            );
        }
    }
    Ok(())
}
