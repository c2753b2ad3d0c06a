//! The routing table, and the filter stages before it. Every frame passes here, so each meets one
//! configuration or the next, and never half of both.

use std::collections::btree_map::Entry;
use std::ops::Range;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use kompics::prelude::*;
use kompics_net::streams::StreamId;

use super::counts::Census;
use super::events::{Arrival, Inbox, Parcel, Plan, Underway};
use super::shares::Shares;
use super::{Counts, Stage, frame};

pub(super) type Input = Channel<(Arrival, Plan, Census)>;

/// While more reads are on their way, frames wait for them for at most this long.
const GATHERING: Duration = Duration::from_millis(2);

pub(super) struct Router {
    input: Input,
    /// Where a plan goes next.
    connector: Channel<Plan>,
    table: Table,
    /// In order of arrival, each with whether it has passed the stages.
    held: Vec<(Arrival, bool)>,
    /// The streams that have something held, which nothing may overtake.
    blocked: HashSet<StreamId>,
    underway: Underway,
    /// It ends the gathering.
    timer: Option<Timer>,
    counts: Counts,
}

/// What the router needs of a plan.
#[derive(Default)]
struct Table {
    /// Indices of shares, or `None` while the route is suspended.
    routes: HashMap<u32, Option<Vec<usize>>>,
    shares: Shares,
    stages: Vec<Stage>,
    suspended: HashSet<Inbox>,
    payload_bytes: u32,
}

impl Component for Router {
    fn create(&mut self, cx: &mut Context<Self>) {
        cx.subscribe(&self.input, Self::receive);
        cx.subscribe(&self.input, Self::configure);
        cx.subscribe(&self.input, |this, cx, census: Census| {
            let held = this.held.iter().map(|(arrival, _)| arrival.parcel.frames).sum();
            census.add(cx, Counts { held, ..this.counts.clone() });
        });
    }
}

impl Router {
    pub(super) fn new(input: Input, connector: Channel<Plan>, underway: Underway) -> Self {
        let (table, held, blocked, timer, counts) = Default::default();
        Self { input, connector, table, held, blocked, underway, timer, counts }
    }

    fn configure(&mut self, cx: &mut Context<Self>, plan: Plan) {
        self.deliver(cx);
        self.table = Table::new(&plan);
        for stage in &plan.config.stages {
            self.counts.filters.entry(stage.name.clone()).or_default();
        }
        self.blocked.clear();
        for (arrival, is_filtered) in std::mem::take(&mut self.held) {
            self.admit(cx, arrival, is_filtered);
        }
        self.deliver(cx);
        cx.trigger(&self.connector, plan);
    }

    fn receive(&mut self, cx: &mut Context<Self>, mut arrival: Arrival) {
        arrival.underway = None;
        self.admit(cx, arrival, false);
        if !self.underway.has_more() {
            self.deliver(cx);
        } else if self.table.shares.are_pending() {
            self.timer.get_or_insert_with(|| cx.after(GATHERING, Self::deliver));
        }
    }

    fn deliver(&mut self, cx: &mut Context<Self>) {
        self.timer.take().into_iter().for_each(|timer| cx.cancel(timer));
        self.table.shares.deliver(cx);
    }

    fn admit(&mut self, cx: &mut Scope, mut arrival: Arrival, mut is_filtered: bool) {
        let Arrival { supplier, stream, parcel, .. } = &mut arrival;
        if !self.blocked.contains(stream) && !self.table.suspended.contains(supplier) {
            for stage in self.table.stages.iter().filter(|_| !is_filtered) {
                let counts = self.counts.filters.get_mut(&stage.name).expect("each has its entry");
                stage.apply(parcel, self.table.payload_bytes, counts);
            }
            is_filtered = true;
            self.route(cx, parcel);
        }
        if parcel.frames > 0 {
            self.blocked.insert(*stream);
            self.held.push((arrival, is_filtered));
        }
    }

    /// Leaves in the parcel what follows from the first frame of a suspended route.
    fn route(&mut self, cx: &mut Scope, parcel: &mut Parcel) {
        let (bytes, mut end, mut routed) = (&parcel.bytes, 0, 0);
        for (route, run, frames) in runs(bytes) {
            match self.table.routes.get(&route) {
                Some(None) => break,
                Some(Some(shares)) if shares.is_empty() => self.counts.discarded += frames,
                Some(Some(shares)) => {
                    for &index in shares {
                        self.table.shares.add(index, bytes, run.clone(), frames);
                    }
                }
                None => count_unknown(&mut self.counts, route, frames),
            }
            (end, routed) = (run.end, routed + frames);
        }
        self.table.shares.finish(cx, parcel);
        parcel.bytes = bytes.slice(end..);
        parcel.frames -= routed;
    }
}

impl Table {
    fn new(Plan { config, suppliers, consumers, .. }: &Plan) -> Self {
        let indices: HashMap<&String, usize> = consumers.keys().zip(0..).collect();
        let routes = config.routes.iter().map(|(number, route)| {
            let shares = route.consumers.iter().map(|name| indices[name]);
            (*number, (!route.is_suspended).then(|| shares.collect()))
        });
        let suspended = config.suppliers.iter().filter(|(_, supplier)| supplier.is_suspended);
        Self {
            routes: routes.collect(),
            shares: Shares::new(consumers.values().copied()),
            stages: config.stages.iter().filter(|stage| !stage.is_suspended).cloned().collect(),
            suspended: suspended.map(|(name, _)| suppliers[name]).collect(),
            payload_bytes: config.payload_bytes,
        }
    }
}

/// Neighbouring frames with the same route: that, where they are, and how many.
fn runs(bytes: &[u8]) -> impl Iterator<Item = (u32, Range<usize>, u64)> {
    let (mut frames, mut end) = (frame::split(bytes).peekable(), 0);
    std::iter::from_fn(move || {
        let ((route, first), start, mut count) = (frames.next()?, end, 1);
        end += first.len();
        while let Some((_, next)) = frames.next_if(|(next, _)| *next == route) {
            (end, count) = (end + next.len(), count + 1);
        }
        Some((route, start..end, count))
    })
}

fn count_unknown(counts: &mut Counts, route: u32, frames: u64) {
    /// A supplier that sends garbage has a new route in every frame.
    const LOGGED: usize = 16;
    let known = counts.unknown_routes.len();
    counts.unknown += frames;
    match counts.unknown_routes.entry(route) {
        Entry::Occupied(count) => *count.into_mut() += frames,
        Entry::Vacant(count) if known < Counts::UNKNOWN_ROUTES => {
            count.insert(frames);
            if known < LOGGED {
                tracing::warn!("route {route} is unknown; its frames are counted and dropped");
            }
        }
        Entry::Vacant(_) => {}
    }
}
