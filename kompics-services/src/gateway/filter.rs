//! Filter stages, which change or drop frames before they are routed.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use kompics_plugin::{Outcome, Plugin};
use parking_lot::Mutex;

use super::StageCounts;
use super::events::Parcel;
use super::frame::{self, HEADER};

/// A frame as a filter sees it. Both fields may be changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame<'a> {
    /// Where it goes.
    pub route: u32,
    /// What it carries.
    pub payload: Cow<'a, [u8]>,
}

/// What becomes of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// It goes on, as the filter has left it.
    Pass,
    /// It is dropped and counted.
    Drop,
    /// Likewise, but as a failure, and the first is logged. A panic counts as this.
    Fail,
}

/// The code of a [`Stage`]: a closure, a [`Plugin`], or a type of your own. It sees one frame at a
/// time, in order, and no frame is routed while it runs.
pub trait Filter: Send + 'static {
    /// Decides on a frame.
    fn apply(&mut self, frame: &mut Frame) -> Decision;
}

/// A filter in its place. Clones share the filter, so it keeps its state from one configuration to
/// the next.
///
/// ```
/// # use kompics_services::gateway::{Decision, Frame, Stage};
/// let mut shout = Stage::new("shout", |frame: &mut Frame| {
///     frame.payload.to_mut().make_ascii_uppercase();
///     Decision::Pass
/// });
/// shout.routes = Some([1, 2].into());
/// ```
#[derive(Clone)]
pub struct Stage {
    /// What the counts and the log call it.
    pub name: String,
    /// The routes whose frames it sees, or `None` for all.
    pub routes: Option<BTreeSet<u32>>,
    /// Frames pass it by.
    pub is_suspended: bool,
    filter: Arc<Mutex<dyn Filter>>,
}

impl Stage {
    /// One for all routes, which is not suspended.
    pub fn new(name: &str, filter: impl Filter) -> Self {
        let filter = Arc::new(Mutex::new(filter));
        Self { name: name.into(), routes: None, is_suspended: false, filter }
    }

    /// Leaves in the parcel what has passed, which may be nothing.
    pub(super) fn apply(&self, parcel: &mut Parcel, limit: u32, counts: &mut StageCounts) {
        let (mut filter, mut passed) = (self.filter.lock(), Vec::with_capacity(parcel.bytes.len()));
        for (route, bytes) in frame::split(&parcel.bytes) {
            if self.routes.as_ref().is_some_and(|routes| !routes.contains(&route)) {
                passed.extend_from_slice(bytes);
                continue;
            }
            let mut frame = Frame { route, payload: bytes[HEADER..].into() };
            let failure = match catch_unwind(AssertUnwindSafe(|| filter.apply(&mut frame))) {
                // The limit may have been lowered since the frame came.
                Ok(Decision::Pass)
                    if frame.payload.len() > (limit as usize).max(bytes.len() - HEADER) =>
                {
                    Some("has made a payload longer than the limit")
                }
                Ok(Decision::Pass) => {
                    frame::append(&mut passed, frame.route, &frame.payload);
                    continue;
                }
                Ok(Decision::Drop) => None,
                Ok(Decision::Fail) => Some("has failed"),
                Err(_) => Some("has panicked"),
            };
            if let Some(failure) = failure.filter(|_| counts.failed == 0) {
                let name = &self.name;
                tracing::warn!(
                    "filter {name} {failure}, on route {route}; such frames are dropped"
                );
            }
            *if failure.is_some() { &mut counts.failed } else { &mut counts.dropped } += 1;
            parcel.frames -= 1;
        }
        parcel.bytes = passed.into_boxed_slice().into();
    }
}

impl<F: FnMut(&mut Frame) -> Decision + Send + 'static> Filter for F {
    fn apply(&mut self, frame: &mut Frame) -> Decision {
        self(frame)
    }
}

impl Filter for Plugin {
    fn apply(&mut self, frame: &mut Frame) -> Decision {
        match Plugin::apply(self, frame.route, &frame.payload) {
            Outcome::Pass { route, payload } => {
                frame.route = route;
                payload.into_iter().for_each(|payload| frame.payload = payload.into());
                Decision::Pass
            }
            Outcome::Drop => Decision::Drop,
            Outcome::Fail => Decision::Fail,
        }
    }
}
