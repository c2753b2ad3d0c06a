//! The replicated log in situations that a search does not set up, or cannot judge.

extern crate kompics_core as kompics;

mod connectivity;
mod in_memory;
mod membership;
mod requests;
mod snapshots;
mod support;
