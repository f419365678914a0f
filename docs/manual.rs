//! The manual as doctests: `cargo test` compiles every Rust block of these pages.
//!
//! `ecs-ggrs` and `ecs-inspect` compile their own pages, so that the tests of `ecs` need not build GGRS or SQLite.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}

#[cfg(doctest)]
#[doc = include_str!("app.md")]
mod app {}

#[cfg(doctest)]
#[doc = include_str!("architecture.md")]
mod architecture {}

#[cfg(doctest)]
#[doc = include_str!("coming-from.md")]
mod coming_from {}

#[cfg(doctest)]
#[doc = include_str!("compile-errors.md")]
mod compile_errors {}

#[cfg(doctest)]
#[doc = include_str!("components.md")]
mod components {}

#[cfg(doctest)]
#[doc = include_str!("delta-format.md")]
mod delta_format {}

#[cfg(doctest)]
#[doc = include_str!("deltas.md")]
mod deltas {}

#[cfg(doctest)]
#[doc = include_str!("determinism.md")]
mod determinism {}

#[cfg(doctest)]
#[doc = include_str!("entities.md")]
mod entities {}

#[cfg(doctest)]
#[doc = include_str!("guarantees.md")]
mod guarantees {}

#[cfg(doctest)]
#[doc = include_str!("guide.md")]
mod guide {}

#[cfg(doctest)]
#[doc = include_str!("joins.md")]
mod joins {}

#[cfg(doctest)]
#[doc = include_str!("neighbours.md")]
mod neighbours {}

#[cfg(doctest)]
#[doc = include_str!("observers.md")]
mod observers {}

#[cfg(doctest)]
#[doc = include_str!("performance.md")]
mod performance {}

#[cfg(doctest)]
#[doc = include_str!("prefabs.md")]
mod prefabs {}

#[cfg(doctest)]
#[doc = include_str!("queries.md")]
mod queries {}

#[cfg(doctest)]
#[doc = include_str!("reacting.md")]
mod reacting {}

#[cfg(doctest)]
#[doc = include_str!("relations.md")]
mod relations {}

#[cfg(doctest)]
#[doc = include_str!("save-format.md")]
mod save_format {}

#[cfg(doctest)]
#[doc = include_str!("saves.md")]
mod saves {}

#[cfg(doctest)]
#[doc = include_str!("schedules.md")]
mod schedules {}

#[cfg(doctest)]
#[doc = include_str!("snapshots.md")]
mod snapshots {}

#[cfg(doctest)]
#[doc = include_str!("systems.md")]
mod systems {}
