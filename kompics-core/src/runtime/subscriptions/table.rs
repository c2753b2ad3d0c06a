//! One component's subscriptions, by channel and by attribute.

use smallvec::SmallVec;

use super::Entry;
use crate::runtime::Map;
use crate::runtime::arena::Id;
use crate::runtime::batch::Batch;
use crate::runtime::routing::Index;

/// Subscriptions in the order in which they were made. Many are indexed.
#[derive(Default)]
pub(crate) enum Subscriptions {
    #[default]
    None,
    One(Entry),
    Few(Vec<Entry>),
    Many(Box<Map<Id, OnChannel>>),
}

#[derive(Default)]
pub(crate) struct OnChannel {
    entries: SmallVec<[Entry; 1]>,
    /// From the first subscription by attribute on.
    keys: Option<Box<Keys>>,
}

/// The indexes that a channel has of components, with numbers of subscriptions in their place.
struct Keys {
    indexes: Vec<Box<dyn Index>>,
    unkeyed: Vec<u32>,
}

/// The numbers of the subscriptions that an event is for, each with whether it has a guard.
pub(crate) type Selection = SmallVec<[(u32, bool); 4]>;

impl Subscriptions {
    /// A list that has all the subscriptions to `channel`, and perhaps others.
    #[inline]
    pub(crate) fn near(&mut self, channel: Id) -> &mut [Entry] {
        match self {
            Self::None => &mut [],
            Self::One(entry) => std::slice::from_mut(entry),
            Self::Few(list) => list,
            Self::Many(map) => Self::look_up(map, channel),
        }
    }

    #[inline(never)]
    fn look_up(map: &mut Map<Id, OnChannel>, channel: Id) -> &mut [Entry] {
        map.get_mut(&channel).map_or(&mut [], |own| &mut own.entries)
    }

    #[inline]
    pub(crate) fn find(&mut self, channel: Id, number: u32) -> Option<&mut Entry> {
        let entries = self.near(channel);
        Some(&mut entries[position(entries, number)?])
    }

    pub(super) fn newest(&mut self, channel: Id) -> Option<u32> {
        self.near(channel).iter().rfind(|entry| entry.channel == channel).map(|entry| entry.number)
    }

    /// For the first event of `batch`. It runs the event's `key`, which may panic.
    pub(crate) fn select(&mut self, batch: &Batch) -> Selection {
        let describe = |entry: &Entry| (entry.number, entry.guard().is_some());
        if let Self::Many(map) = self
            && let Some(OnChannel { entries, keys: Some(keys) }) = map.get(&batch.channel())
        {
            let indexes = keys.indexes.iter().filter(|index| batch.kind().is(index.kind()));
            let keyed = indexes.flat_map(|index| index.receivers(batch, 0)).map(|id| id.0 as u32);
            let numbers = keyed.chain(keys.unkeyed.iter().copied());
            let mut places: SmallVec<[_; 4]> = numbers.flat_map(|n| position(entries, n)).collect();
            places.sort_unstable();
            let found = places.iter().map(|place| &entries[*place]);
            return found.filter(|entry| entry.matches(batch)).map(describe).collect();
        }
        let matching = self.near(batch.channel()).iter().filter(|entry| entry.matches(batch));
        matching
            .filter(|e| e.key().is_none_or(|key| key.selects_first(batch)))
            .map(describe)
            .collect()
    }

    pub(super) fn add(&mut self, entry: Entry) {
        const FEW: usize = 8;
        match self {
            Self::None => *self = Self::One(entry),
            Self::One(_) => {
                let mut list = Vec::with_capacity(FEW / 2);
                list.extend(self.take_one().into_iter().chain([entry]));
                *self = Self::Few(list);
            }
            Self::Few(list) if list.len() < FEW => list.push(entry),
            Self::Few(list) => {
                let entries = std::mem::take(list);
                *self = Self::Many(Box::default());
                entries.into_iter().chain([entry]).for_each(|entry| self.add(entry));
            }
            Self::Many(map) => map.entry(entry.channel).or_default().add(entry),
        }
    }

    fn take_one(&mut self) -> Option<Entry> {
        if let Self::One(entry) = std::mem::take(self) { Some(entry) } else { None }
    }

    pub(super) fn remove(&mut self, channel: Id, number: u32) -> Option<Entry> {
        let position = position(self.near(channel), number)?;
        match self {
            Self::None | Self::One(_) => self.take_one(),
            Self::Few(list) => Some(list.remove(position)),
            Self::Many(map) if map[&channel].entries.len() == 1 => {
                map.swap_remove(&channel)?.entries.pop()
            }
            Self::Many(map) => Some(map[&channel].remove(position)),
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Entry> {
        let (few, many) = match self {
            Self::None => (&[][..], None),
            Self::One(entry) => (std::slice::from_ref(entry), None),
            Self::Few(list) => (&list[..], None),
            Self::Many(map) => (&[][..], Some(map.values())),
        };
        few.iter().chain(many.into_iter().flatten().flat_map(|own| &own.entries))
    }
}

impl OnChannel {
    fn add(&mut self, entry: Entry) {
        match (entry.key(), &mut self.keys) {
            (Some(key), keys) => {
                let unkeyed = || self.entries.iter().map(|entry| entry.number).collect();
                let keys = keys.get_or_insert_with(|| {
                    Box::new(Keys { indexes: Vec::new(), unkeyed: unkeyed() })
                });
                key.enter(&mut keys.indexes, Id(entry.number.into()));
            }
            (None, Some(keys)) => keys.unkeyed.push(entry.number),
            (None, None) => {}
        }
        self.entries.push(entry);
    }

    fn remove(&mut self, position: usize) -> Entry {
        let entry = self.entries.remove(position);
        match (entry.key(), &mut self.keys) {
            (Some(key), Some(keys)) => key.leave(&mut keys.indexes, Id(entry.number.into())),
            (None, Some(keys)) => keys.unkeyed.retain(|number| *number != entry.number),
            (_, None) => {}
        }
        entry
    }
}

/// The numbers ascend, unless they have wrapped round.
#[inline]
fn position(entries: &[Entry], number: u32) -> Option<usize> {
    let found = entries.binary_search_by_key(&number, |entry| entry.number).ok();
    found.or_else(|| entries.iter().position(|entry| entry.number == number))
}
