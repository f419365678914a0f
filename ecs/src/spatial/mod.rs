//! Finding entities by place, in two or three dimensions.
//!
//! A component that implements [`Spatial`] gives its entity a point. A system then takes a [`Near`], and
//! other code calls [`EntityManager::near`](crate::EntityManager::near). Both give a [`SpatialIndex`].
//!
//! ```
//! use ecs::app::prelude::*;
//!
//! #[derive(Component, Clone, Copy)]
//! struct Position([f32; 2]);
//!
//! impl Spatial for Position {
//!     type Point = [f32; 2];
//!
//!     fn point(&self) -> [f32; 2] {
//!         self.0
//!     }
//! }
//!
//! #[derive(Component)]
//! struct Crowding(usize);
//!
//! system!(
//!     #[parallel]
//!     fn count(at: &Position, crowding: &mut Crowding, near: Near<Position>) {
//!         crowding.0 = near.within(at.point(), 1.0).count();
//!     }
//! );
//!
//! let mut world = EntityManager::new();
//! world.spawn_batch([0.0, 1.0, 5.0].map(|x| (Position([x, 0.0]), Crowding(0))))?;
//! world.run(count)?;
//! assert!(world.query::<&Crowding>().iter().map(|crowding| crowding.0).eq([2, 2, 1]));
//! # Ok::<(), ecs::Error>(())
//! ```

#[allow(unsafe_code)]
mod block;
mod calls;
mod data;
mod geometry;
#[allow(unsafe_code)]
mod grid;
#[allow(unsafe_code)]
mod index;
#[allow(unsafe_code)]
mod layout;
mod nearest;
#[allow(unsafe_code)]
mod param;
#[allow(unsafe_code)]
mod search;
mod shared;
mod space;
mod tree;

pub use data::{NearData, Point, Spatial};
pub use index::{Neighbour, SpatialIndex};
pub use param::Near;
pub use space::Space;
