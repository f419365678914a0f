//! From tokens to checked descriptions of what the user wrote.

pub mod app;
pub mod attributes;
pub mod closure;
pub mod described;
mod observer;
pub mod options;
pub mod structure;
pub mod system;
