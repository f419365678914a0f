//! From checked descriptions to code, one file for each macro.
//!
//! Generated code holds no pointer logic, and names everything by an absolute path.

pub mod bundle;
pub mod closure;
mod deref;
pub mod described;
mod freeze;
pub mod group;
pub mod phase;
pub mod remap;
mod saving;
pub mod set;
pub mod states;
pub mod system;
mod twin;
