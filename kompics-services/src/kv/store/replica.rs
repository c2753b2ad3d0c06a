//! The component that provides the store.

use bytes::Bytes;
use kompics::prelude::*;
use kompics_check::{Algorithm, Layers, Model};
use kompics_protocols::replication::{
    Lead, MultiPaxos, Notice, Read, ReadReturn, Reconfigure, ReconfigureReturn, ReplicatedLog,
    Settings, Submit, SubmitReturn,
};
use kompics_store::Variable;

use super::map::Map;
use super::{Invoke, KeyValueStore, Operation, Outcome, Return};

/// One copy of a [`KeyValueStore`], as a state machine on Multi-Paxos.
pub struct Replica {
    store: Provides<KeyValueStore>,
    log: Uses<ReplicatedLog<Map>>,
    format: Variable<u32>,
}

impl Algorithm for Replica {
    type Port = KeyValueStore;
    const NAME: &str = "kv";
    const MODEL: Model = MultiPaxos::<Map>::MODEL;

    fn assemble(store: Provides<KeyValueStore>, layers: &mut Layers) -> Self {
        let settings = Settings::from(layers.timing());
        Self::with_settings(store, layers, settings)
    }
}

impl Replica {
    /// The version of the stored commands and snapshots. A replica faults on any other.
    pub const FORMAT: u32 = 1;

    /// A layer like `layers.uses::<KeyValueStore>()`, with other settings for its log.
    pub fn layer(layers: &mut Layers, settings: Settings) -> Uses<KeyValueStore> {
        layers.layer(Self::NAME, Self::MODEL, |store, layers| {
            layers.composite(|layers| Self::with_settings(store, layers, settings));
        })
    }

    pub(super) fn with_settings(
        store: Provides<KeyValueStore>,
        layers: &mut Layers,
        settings: Settings,
    ) -> Self {
        // Before the log exists, which would replay commands that it cannot understand.
        let (format, ours) = (layers.store().variable("format"), Self::FORMAT);
        let stored = format.retrieve().unwrap_or(ours);
        assert!(stored == ours, "the stored keys have format {stored}; this build reads {ours}");
        let log = MultiPaxos::layer(layers, Settings { announces_changes: true, ..settings });
        Self { store, log, format }
    }

    fn invoke(&mut self, cx: &mut Context<Self>, Invoke { id, operation }: Invoke) {
        match operation {
            Operation::Get(query) => cx.trigger(&self.log, Read { id, query }),
            Operation::Write(command) => cx.trigger(&self.log, Submit { id, command }),
        }
    }
}

impl Component for Replica {
    fn create(&mut self, cx: &mut Context<Self>) {
        let Self { store, log, .. } = *self;
        self.format.store(cx, &Self::FORMAT, |_, _| {});
        cx.subscribe(&store, Self::invoke);
        cx.subscribe(&log, move |_, cx, SubmitReturn::<Outcome> { id, result }| {
            cx.trigger(&store, Return { id, result });
        });
        cx.subscribe(&log, move |_, cx, ReadReturn::<Option<Bytes>> { id, result }| {
            cx.trigger(&store, Return { id, result: result.map(Outcome::Value) });
        });
        cx.subscribe(&store, move |_, cx, request: Reconfigure| cx.trigger(&log, request));
        cx.subscribe(&store, move |_, cx, Lead| cx.trigger(&log, Lead));
        cx.subscribe(&log, move |_, cx, answer: ReconfigureReturn| cx.trigger(&store, answer));
        cx.subscribe(&log, move |_, cx, notice: Notice| cx.trigger(&store, notice));
    }
}
