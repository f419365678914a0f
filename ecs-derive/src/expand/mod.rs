//! From checked descriptions to code, one file for each macro.
//!
//! Generated code holds no pointer logic, and names everything by an absolute path.

pub mod bundle;
mod deref;
pub mod described;
pub mod group;
mod saving;
pub mod set;
pub mod system;
