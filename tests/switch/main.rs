//! The message switcher on one host, with the agent as a process of its own. `tests/switch/run` tries
//! several hosts.

mod commands;
mod faults;
mod files;
mod links;
mod notifications;
mod on_demand;
mod replay;
mod requests;
mod support;
