//! What IP multicast gives, and a stand-in for it on a network that has only links.

use std::marker::PhantomData;

use kompics::prelude::*;
use kompics_check::{Abstraction, Algorithm, Layer, Layers, Model, Property, Specification};
use kompics_net::{Deliver, Group, Message, Transmit};
use kompics_protocols::broadcast::Broadcast;
use kompics_protocols::links::FairLossLinks;
use kompics_protocols::no_creation;

/// A message goes to every other process. On the way to each, it may be lost, doubled or overtaken.
pub struct FairLossMulticast<M>(PhantomData<M>);

impl<M: Message> Port for FairLossMulticast<M> {
    type Requests = Broadcast<M>;
    type Indications = Deliver<M>;
}

impl<M: Message> Abstraction for FairLossMulticast<M> {
    const SPECIFICATION: &'static Specification = &Specification::new(
        "flm",
        "fair-loss multicast",
        &[Property::always("FLM1", "no creation", no_creation)],
    )
    .as_plumbing();
}

impl<M: Message> Layer for FairLossMulticast<M> {
    fn standard(layers: &mut Layers) -> Uses<Self> {
        layers.build::<Copier<M>>()
    }
}

/// Does what a network's switches do.
struct Copier<M> {
    group: Group,
    flm: Provides<FairLossMulticast<M>>,
    fll: Uses<FairLossLinks<M>>,
}

impl<M: Message> Component for Copier<M> {
    fn create(&mut self, cx: &mut Context<Self>) {
        cx.subscribe(&self.flm, |this, cx, Broadcast(message): Broadcast<M>| {
            for to in this.group.others() {
                cx.trigger(&this.fll, Transmit { to, message: message.clone() });
            }
        });
        cx.subscribe(&self.fll, |this, cx, event: Deliver<M>| cx.trigger(&this.flm, event));
    }
}

impl<M: Message> Algorithm for Copier<M> {
    type Port = FairLossMulticast<M>;
    const NAME: &str = "copier";
    const MODEL: Model = Model::FAIL_SILENT;

    fn assemble(flm: Provides<Self::Port>, layers: &mut Layers) -> Self {
        Self { group: layers.group(), flm, fll: layers.uses() }
    }
}
