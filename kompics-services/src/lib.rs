//! Programs that are built from components, on the public interface of the other crates. Use them
//! through the `kompics` crate.

// The `Event` derive names the core as users do.
extern crate kompics_core as kompics;

pub mod gateway;
pub mod kv;
pub mod switch;

/// Every stack that can be run and checked.
pub fn stacks() -> Vec<kompics_check::Stack> {
    vec![kv::stack(), switch::multicast::stack()]
}
