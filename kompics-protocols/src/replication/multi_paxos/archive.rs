//! The component that encodes, decodes and stores snapshots, so that the replica need not wait.

use std::any::type_name;
use std::marker::PhantomData;

use anyhow::{Context as _, Result, ensure};
use bytes::Bytes;
use xxhash_rust::xxh3::xxh3_64;

use super::stable::Chunks;
use super::state::State;
use super::wire::{Label, encoded_length};
use crate::prelude::*;
use crate::replication::StateMachine;

/// An encoded [`State`].
#[derive(Clone, Default)]
pub(super) struct Image {
    pub(super) label: Label,
    pub(super) bytes: Bytes,
}

impl Image {
    fn new(end: u64, bytes: Bytes) -> Self {
        let label = Label { end, length: bytes.len() as u64, checksum: xxh3_64(&bytes) };
        Self { label, bytes }
    }

    pub(super) fn is_intact(&self) -> bool {
        Self::new(self.label.end, self.bytes.clone()).label == self.label
    }

    pub(super) fn decode<S: StateMachine>(&self) -> Result<State<S>> {
        let misfit = || format!("a snapshot does not hold a `{}`", type_name::<S>());
        let (state, rest) = postcard::take_from_bytes(&self.bytes).with_context(misfit)?;
        ensure!(rest.is_empty(), "{}: {} bytes are left over", misfit(), rest.len());
        Ok(state)
    }

    /// At most `most` bytes from `offset` on.
    pub(super) fn chunk(&self, offset: u64, most: usize) -> Bytes {
        let start = offset.min(self.label.length) as usize;
        self.bytes.slice(start..self.bytes.len().min(start + most))
    }
}

/// Takes one [`Job`] at a time.
pub(super) struct Archive<S>(PhantomData<S>);

impl<S: StateMachine> Port for Archive<S> {
    type Requests = Job<S>;
    type Indications = Archived<S>;
}

#[derive(Clone, Event)]
pub(super) enum Job<S: StateMachine> {
    /// The replica's own state after this many slots.
    Encode(u64, Box<State<S>>),
    /// A peer's snapshot.
    Decode(Image),
}

/// All chunks of an image are durable. A peer's comes with its state.
#[derive(Clone, Event)]
pub(super) struct Archived<S: StateMachine> {
    pub(super) image: Image,
    pub(super) state: Option<Box<State<S>>>,
}

pub(super) struct Archivist<S: StateMachine> {
    pub(super) port: Provides<Archive<S>>,
    pub(super) chunks: Option<Chunks>,
    pub(super) chunk_bytes: usize,
}

impl<S: StateMachine> Component for Archivist<S> {
    fn create(&mut self, cx: &mut Context<Self>) {
        cx.subscribe(&self.port, Self::begin);
    }
}

impl<S: StateMachine> Archivist<S> {
    fn begin(&mut self, cx: &mut Context<Self>, job: Job<S>) -> Result<()> {
        let archived = match job {
            Job::Encode(end, state) => {
                let misfit = || format!("cannot encode a `{}` for a snapshot", type_name::<S>());
                let length = encoded_length(&state).with_context(misfit)?;
                let bytes = postcard::to_extend(&state, Vec::with_capacity(length));
                Archived { image: Image::new(end, bytes.with_context(misfit)?.into()), state: None }
            }
            Job::Decode(image) => {
                ensure!(image.is_intact(), "a peer's snapshot does not match its checksum");
                Archived { state: Some(Box::new(image.decode()?)), image }
            }
        };
        self.store_from(cx, archived, 0);
        Ok(())
    }

    /// One chunk in each commit, so that the log's own writes never queue behind a whole snapshot.
    fn store_from(&mut self, cx: &mut Context<Self>, archived: Archived<S>, offset: u64) {
        let chunk = archived.image.chunk(offset, self.chunk_bytes);
        let Some(chunks) = self.chunks.as_ref().filter(|_| !chunk.is_empty()) else {
            return cx.trigger(&self.port, archived);
        };
        let (key, next) = ((archived.image.label.end, offset), offset + chunk.len() as u64);
        chunks.store(cx, &key, &chunk, move |this, cx| this.store_from(cx, archived, next));
    }
}
