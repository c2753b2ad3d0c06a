//! Values of any types, stored by type, so that none needs an allocation of its own.

use std::any::Any;

use slab::Slab;
use smallvec::SmallVec;

#[derive(Default)]
pub(crate) struct Shelves(SmallVec<[Box<dyn Shelf>; 1]>);

/// Where a value lies until it is taken or discarded.
pub(crate) struct Place {
    shelf: u32,
    index: u32,
}

trait Shelf: Any + Send {
    fn discard(&mut self, index: usize);
}

impl<T: Send + 'static> Shelf for Slab<T> {
    fn discard(&mut self, index: usize) {
        self.remove(index);
    }
}

impl Shelves {
    #[inline]
    pub(crate) fn put<T: Send + 'static>(&mut self, value: T) -> Place {
        let mut shelf = 0;
        loop {
            if shelf == self.0.len() {
                self.add(Box::new(Slab::<T>::with_capacity(1)));
            }
            if let Some(slab) = self.typed(shelf) {
                return Place { shelf: shelf as u32, index: slab.insert(value) as u32 };
            }
            shelf += 1;
        }
    }

    #[inline]
    pub(crate) fn take<T: 'static>(&mut self, Place { shelf, index }: Place) -> T {
        self.typed(shelf as usize).expect("it was put as a T").remove(index as usize)
    }

    #[inline]
    pub(crate) fn discard(&mut self, Place { shelf, index }: Place) {
        self.0[shelf as usize].discard(index as usize);
    }

    #[cold]
    fn add(&mut self, shelf: Box<dyn Shelf>) {
        self.0.push(shelf);
    }

    #[inline]
    fn typed<T: 'static>(&mut self, shelf: usize) -> Option<&mut Slab<T>> {
        (&mut *self.0[shelf] as &mut dyn Any).downcast_mut()
    }
}
