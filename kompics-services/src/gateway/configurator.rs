//! The Component Configurator: the parent of all the others. It creates and ends the handlers of the
//! peers, and puts each component on the threads that the strategy gives it.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use kompics::Pool;
use kompics::prelude::*;
use kompics_net::sockets::Limits;
use kompics_net::streams::{SocketStreams, Streams};

use super::connector::Connector;
use super::consumer::ConsumerHandler;
use super::counts::Census;
use super::events::{Done, Inbox, Notice, Plan, Retired, Underway};
use super::router::{self, Router};
use super::supplier::SupplierHandler;
use super::{Config, Counts, Strategy};

pub(super) type Control = Channel<(Configure, Count, Stop)>;

#[derive(Clone, Event)]
pub(super) struct Configure(pub(super) Arc<Config>, pub(super) Reply<Done>);

#[derive(Clone, Event)]
pub(super) struct Count(pub(super) Reply<Counts>);

#[derive(Clone, Event)]
pub(super) struct Stop(pub(super) Reply<Counts>);

pub(super) struct Configurator {
    pub(super) control: Control,
    streams: Uses<Streams>,
    router: router::Input,
    /// From the handlers to the connector, and from there to here.
    retirements: [Channel<Retired>; 2],
    /// The children that serve all peers.
    staff: [Child; 3],
    /// Also those that have been dismissed, until they retire.
    handlers: HashMap<Inbox, (Child, Role)>,
    plan: Plan,
    /// For all that have no thread of their own.
    pool: Option<Pool>,
    /// Those of the handlers that have retired.
    past: Counts,
    /// Who waits for the end.
    stopper: Option<Reply<Counts>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Supplier,
    Consumer,
}

impl Component for Configurator {
    fn create(&mut self, cx: &mut Context<Self>) {
        cx.subscribe(&self.control, |this, cx, Configure(config, reply)| {
            this.configure(cx, config, Some(reply));
        });
        cx.subscribe(&self.control, |this, cx, Count(reply)| this.count(cx, reply));
        cx.subscribe(&self.control, Self::dismiss_suppliers);
        cx.subscribe(&self.retirements[1], |this, cx, Retired(inbox, counts)| {
            let (child, _) = this.handlers.remove(&inbox).expect("a handler retires once");
            this.past.add(counts);
            cx.stop(&child);
            cx.destroy_channel(&inbox);
        });
        cx.upon(Self::has_only_consumers_left, |this, cx| {
            let (consumers, routes) = Default::default();
            let config = Config { consumers, routes, ..Config::clone(&this.plan.config) };
            this.configure(cx, config.into(), None);
        });
        cx.upon(
            |this| this.handlers.is_empty() && this.stopper.is_some(),
            |this, cx| this.stopper.take().into_iter().for_each(|reply| this.count(cx, reply)),
        );
    }
}

impl Configurator {
    /// With no peers.
    pub(super) fn new(cx: &mut Scope) -> Self {
        cx.set_name("gateway");
        // The connector limits the connections. After a restart, all peers shake hands at once.
        let limits = Limits { connections: usize::MAX, handshakes: 4096, ..Limits::default() };
        let (sockets, streams) =
            cx.instantiate(|port| SocketStreams::new(port).with_limits(limits));
        let (control, router, plans) = (cx.channel(), cx.channel(), cx.channel());
        let (retirements, underway) = ([cx.channel(), cx.channel()], Underway::default());
        let staff = [
            sockets,
            cx.create(Connector::new(streams, plans, retirements, underway.clone())),
            cx.create(Router::new(router, plans, underway)),
        ];
        let (handlers, plan, pool, past, stopper) = Default::default();
        Self { control, streams, router, retirements, staff, handlers, plan, pool, past, stopper }
    }

    fn configure(&mut self, cx: &mut Scope, config: Arc<Config>, reply: Option<Reply<Done>>) {
        let old = std::mem::replace(&mut self.plan, Plan { config, ..Plan::default() });
        if self.pool.is_none() || old.config.strategy != self.plan.config.strategy {
            self.change_strategy(cx);
        }
        let config = self.plan.config.clone();
        self.plan.suppliers =
            self.enlist(cx, Role::Supplier, config.suppliers.keys(), &old.suppliers);
        self.plan.consumers =
            self.enlist(cx, Role::Consumer, config.consumers.keys(), &old.consumers);
        cx.trigger(&self.router, Plan { reply, ..self.plan.clone() });
    }

    /// Finds or creates the handler for each name, and tells it the configuration.
    fn enlist<'a>(
        &mut self,
        cx: &mut Scope,
        role: Role,
        names: impl Iterator<Item = &'a String>,
        known: &BTreeMap<String, Inbox>,
    ) -> BTreeMap<String, Inbox> {
        let handler = |name: &String| {
            let inbox =
                known.get(name).copied().unwrap_or_else(|| self.hire(cx, role, name.clone()));
            cx.trigger(&inbox, Notice::Configure(self.plan.config.clone()));
            (name.clone(), inbox)
        };
        names.map(handler).collect()
    }

    fn hire(&mut self, cx: &mut Scope, role: Role, name: String) -> Inbox {
        let (inbox, streams, retirements) = (cx.channel(), self.streams, self.retirements[0]);
        let child = match role {
            Role::Supplier => {
                cx.create(SupplierHandler::new(name, inbox, streams, self.router, retirements))
            }
            Role::Consumer => cx.create(ConsumerHandler::new(name, inbox, streams, retirements)),
        };
        self.handlers.insert(inbox, (child, role));
        self.seat(cx, child, Some(role));
        inbox
    }

    /// Components move between two handlers, with their queues, so frames notice nothing.
    fn change_strategy(&mut self, cx: &mut Scope) {
        self.pool = Some(cx.pool(match self.plan.config.strategy {
            Strategy::Pool(workers) => workers,
            Strategy::Reactive | Strategy::ThreadPerConsumer => 1,
        }));
        self.staff.into_iter().chain([cx.this()]).for_each(|child| self.seat(cx, child, None));
        self.handlers.values().for_each(|(child, role)| self.seat(cx, *child, Some(*role)));
    }

    fn seat(&self, cx: &mut Scope, child: Child, role: Option<Role>) {
        let pool = match (self.plan.config.strategy, role) {
            (Strategy::ThreadPerConsumer, Some(Role::Consumer)) => cx.pool(1),
            _ => self.pool.clone().expect("the strategy comes before the peers"),
        };
        cx.move_to(&child, &pool);
    }

    fn count(&self, cx: &mut Scope, reply: Reply<Counts>) {
        let census = Census::new(reply);
        self.handlers.keys().for_each(|inbox| cx.trigger(inbox, Notice::Count(census.clone())));
        cx.trigger(&self.router, census.clone());
        census.add(cx, self.past.clone());
    }

    /// The first half of stopping. Whatever is suspended goes on, or its frames would be lost.
    fn dismiss_suppliers(&mut self, cx: &mut Context<Self>, Stop(reply): Stop) {
        let mut config = Config::clone(&self.plan.config);
        config.suppliers.clear();
        config.routes.values_mut().for_each(|route| route.is_suspended = false);
        config.consumers.values_mut().for_each(|consumer| consumer.is_suspended = false);
        self.configure(cx, config.into(), None);
        self.stopper = Some(reply);
    }

    fn has_only_consumers_left(&self) -> bool {
        self.stopper.is_some()
            && !self.plan.consumers.is_empty()
            && self.handlers.values().all(|(_, role)| *role == Role::Consumer)
    }
}
