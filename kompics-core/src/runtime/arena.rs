//! Slots that never move, so that references are plain numbers with no count to update.

use std::fmt;
use std::hint::black_box;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crossbeam_utils::CachePadded;

use crate::sync::BriefLock;

/// A slot, and the generation of its tenant. Odd generations mark revocable references.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(pub(crate) u64);

impl Id {
    pub(crate) const NONE: Id = Id(u64::MAX);

    pub(crate) fn new(index: u32, generation: u32) -> Self {
        Self(u64::from(index) << 32 | u64::from(generation))
    }

    #[inline]
    pub(crate) fn index(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline]
    pub(crate) fn generation(self) -> u32 {
        self.0 as u32
    }

    pub(crate) fn is_grant(self) -> bool {
        self.0 & 1 == 1 && self != Id::NONE
    }

    pub(crate) fn next_generation(self) -> u32 {
        (self.generation() | 1).wrapping_add(1)
    }
}

impl fmt::Debug for Id {
    // Generations differ between systems, and so between two runs of one seed.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.index().fmt(f)
    }
}

/// The vacant slots that one worker has set aside.
#[derive(Default)]
pub(crate) struct Stock(Vec<u32>);

const REFILL: usize = 32;

/// A set in which each member keeps its position, at half the size of a `Slab`.
#[derive(Default)]
pub(crate) struct Roster {
    members: Vec<Id>,
    vacant: Vec<u32>,
}

impl Roster {
    pub(crate) fn insert(&mut self, id: Id) -> u32 {
        let position = self.vacant.pop().unwrap_or_else(|| {
            self.members.push(Id::NONE);
            self.members.len() as u32 - 1
        });
        self.members[position as usize] = id;
        position
    }

    pub(crate) fn remove(&mut self, position: u32, id: Id) {
        if let Some(member) = self.members.get_mut(position as usize).filter(|m| **m == id) {
            *member = Id::NONE;
            self.vacant.push(position);
        }
        // Positions are part of paths, which must be the same after a restart.
        if self.is_empty() {
            self.members.clear();
            self.vacant.clear();
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.members.len() == self.vacant.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Id> {
        self.members.iter().copied().filter(|member| *member != Id::NONE)
    }
}

pub(crate) struct Arena<T> {
    /// Small pages, which make a small system cheap, and are one load away.
    near: [OnceLock<Box<[T; NEAR_PAGE]>>; NEAR_PAGES],
    /// Large pages, since the allocator may call the kernel for each.
    far: boxcar::Vec<Box<[T; FAR_PAGE]>>,
    pages: AtomicUsize,
    /// The vacant slots that are in no worker's stock.
    spare: CachePadded<BriefLock<Vec<u32>>>,
}

const NEAR_PAGE: usize = 16;
const NEAR_PAGES: usize = 128;
const NEAR_SLOTS: usize = NEAR_PAGES * NEAR_PAGE;
const FAR_PAGE: usize = 512;

impl<T> Default for Arena<T> {
    fn default() -> Self {
        let near = [const { OnceLock::new() }; NEAR_PAGES];
        Self {
            near,
            far: boxcar::Vec::new(),
            pages: AtomicUsize::new(0),
            spare: CachePadded::default(),
        }
    }
}

impl<T> Arena<T> {
    /// The slot of `id`. The caller checks the generation.
    #[inline]
    pub(crate) fn get(&self, id: Id) -> Option<&T> {
        let index = id.index() as usize;
        match self.near.get(index / NEAR_PAGE) {
            Some(page) => Some(&page.get()?[index % NEAR_PAGE]),
            None => self.get_far(index - NEAR_SLOTS),
        }
    }

    #[inline(never)]
    fn get_far(&self, index: usize) -> Option<&T> {
        Some(&self.far.get(index / FAR_PAGE)?[index % FAR_PAGE])
    }

    /// Takes a vacant slot. A worker draws on its own stock, which it refills in one go: that
    /// spares it the lock, and keeps its slots off other workers' cache lines.
    #[inline]
    pub(crate) fn occupy(&self, stock: Option<&mut Stock>, new_slot: impl Fn() -> T) -> (u32, &T) {
        let index = match stock {
            Some(Stock(stock)) => stock.pop().unwrap_or_else(|| self.refill(stock, new_slot)),
            None => self.take_one(new_slot),
        };
        (index, self.get(Id::new(index, 0)).expect("its page has been added"))
    }

    #[inline(never)]
    fn refill(&self, stock: &mut Vec<u32>, new_slot: impl Fn() -> T) -> u32 {
        let mut spare = self.spare.lock();
        let left = spare.len().saturating_sub(REFILL);
        stock.extend(spare.drain(left..));
        drop(spare);
        if stock.is_empty() {
            stock.extend(self.add_page(new_slot).rev());
        }
        stock.pop().expect("it has been refilled")
    }

    fn take_one(&self, new_slot: impl Fn() -> T) -> u32 {
        let vacant = self.spare.lock().pop();
        vacant.unwrap_or_else(|| {
            let mut slots = self.add_page(new_slot);
            let first = slots.next().expect("no page is empty");
            self.spare.lock().extend(slots.rev());
            first
        })
    }

    /// Holds no lock, since touching fresh memory takes too long for others to wait.
    fn add_page(&self, new_slot: impl Fn() -> T) -> Range<u32> {
        let number = self.pages.fetch_add(1, Relaxed);
        match self.near.get(number) {
            Some(near) => {
                near.get_or_init(|| page(new_slot));
                near_slots(number)
            }
            None => {
                let slots = far_slots(self.far.push(page(new_slot)));
                // The GNU allocator grows a thread's heap by one system call for every 4 KiB, unless
                // it is asked for more. This makes room for what the page's tenants will allocate.
                black_box(Vec::<u8>::with_capacity(FAR_PAGE * 200));
                slots
            }
        }
    }

    #[inline]
    pub(crate) fn vacate(&self, stock: Option<&mut Stock>, id: Id) {
        let Some(Stock(stock)) = stock else { return self.spare.lock().push(id.index()) };
        stock.push(id.index());
        if stock.len() > 2 * REFILL {
            self.spare.lock().extend(stock.drain(REFILL..));
        }
    }

    pub(crate) fn give_back(&self, Stock(stock): Stock) {
        self.spare.lock().extend(stock);
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        let near = self.near.iter().take(self.pages.load(Relaxed)).enumerate();
        let near = near.filter_map(|(number, page)| Some((number, page.get()?)));
        let near = near.flat_map(|(number, page)| near_slots(number).zip(page.iter()));
        near.chain(self.far.iter().flat_map(|(number, page)| far_slots(number).zip(page.iter())))
    }
}

/// Made on the heap, and not copied there from the stack.
fn page<T, const SLOTS: usize>(new_slot: impl Fn() -> T) -> Box<[T; SLOTS]> {
    let slots: Box<[T]> = (0..SLOTS).map(|_| new_slot()).collect();
    slots.try_into().ok().expect("it has that length")
}

fn near_slots(page: usize) -> Range<u32> {
    slots(page * NEAR_PAGE, NEAR_PAGE)
}

fn far_slots(page: usize) -> Range<u32> {
    slots(NEAR_SLOTS + page * FAR_PAGE, FAR_PAGE)
}

fn slots(first: usize, count: usize) -> Range<u32> {
    first as u32..(first + count) as u32
}
