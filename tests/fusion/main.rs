//! `fused()`: the result is that of running the systems in turn, or the group is refused.

#[path = "../common/mod.rs"]
mod common;
mod generated;
mod refusals;
mod running;
