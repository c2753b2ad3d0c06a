//! What the cases are made of.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use kompics::prelude::*;

type Create = Box<dyn FnOnce(&mut Context<Script>) + Send>;

/// A component that is one closure, with a number for its state.
pub struct Script {
    create: Option<Create>,
    pub state: u64,
    pub sum: Sum,
}

impl Component for Script {
    fn create(&mut self, cx: &mut Context<Self>) {
        self.create.take().expect("it is never restarted")(cx);
    }
}

/// Adds up the numbers that have arrived. Each clone adds its part when it is dropped.
#[derive(Clone, Default)]
pub struct Sum {
    pub part: u64,
    total: Arc<AtomicU64>,
}

impl Drop for Sum {
    fn drop(&mut self) {
        self.total.fetch_add(self.part, Relaxed);
    }
}

/// The components of one case, which have to see each number below `size` once.
pub struct Trial<'a> {
    system: &'a System,
    size: u64,
    sum: Sum,
    children: Vec<Child>,
}

impl<'a> Trial<'a> {
    pub fn new(system: &'a System, size: u64) -> Self {
        Self { system, size, sum: Sum::default(), children: Vec::new() }
    }

    pub fn sum(&self) -> Sum {
        self.sum.clone()
    }

    pub fn script(&mut self, create: impl FnOnce(&mut Context<Script>) + Send + 'static) {
        let script = Script { create: Some(Box::new(create)), state: 0, sum: self.sum() };
        self.children.push(self.system.create(script));
    }

    /// Makes a component that triggers an event for each number, in runs of 100.
    pub fn produce(&mut self, trigger: impl Fn(&mut Scope, u64) + Send + 'static) {
        let size = self.size;
        self.script(move |cx| {
            cx.upon(
                move |this| this.state < size,
                move |this, cx| {
                    let first = this.state;
                    this.state = size.min(first + 100);
                    (first..this.state).for_each(|number| trigger(cx, number));
                },
            );
        });
    }

    /// Times `work` and all that follows from it, and checks the sum.
    pub fn time(mut self, work: impl FnOnce(&mut Self)) -> Duration {
        self.system.settle();
        let began = Instant::now();
        work(&mut self);
        self.system.settle();
        let took = began.elapsed();
        self.system.setup(|cx| self.children.iter().for_each(|child| cx.destroy(child)));
        self.system.settle();
        assert_eq!(self.sum.total.load(Relaxed), (0..self.size).sum::<u64>());
        took
    }
}
