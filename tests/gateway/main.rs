//! `kompics gateway`, as a real process with real peers. `KOMPICS` names another build to test.

mod files;
mod frames;
mod library;
mod peer;
mod plugins;
mod pressure;
mod process;
mod reloads;
mod speed;
