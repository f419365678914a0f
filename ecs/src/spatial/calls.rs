//! The manager's calls that find and sort entities by place.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::layout::Layout;
use super::shared::{Shared, source};
use super::{NearData, Spatial, SpatialIndex};
use crate::access::{Role, Site, blame};
use crate::error::Result;
use crate::manager::{CommandTarget, Commands, EntityManager, assert_sortable};
use crate::query::QueryFilter;

/// Entities by place.
impl EntityManager {
    /// What a [`Near<P, D, F>`](super::Near) would hold now, for code outside systems.
    ///
    /// It does not borrow the manager, and does not follow later changes. While it is held, a rebuild
    /// cannot reuse its memory.
    ///
    /// ```
    /// # use ecs::app::prelude::*;
    /// # #[derive(Component, Clone, Copy)] struct Position([f32; 2]);
    /// # impl Spatial for Position { type Point = [f32; 2]; fn point(&self) -> [f32; 2] { self.0 } }
    /// let mut world = EntityManager::new();
    /// world.spawn_batch([[0.0, 1.0], [9.0, 9.0]].map(Position))?;
    /// for victim in world.near::<Position, (), ()>().within([0.0, 0.0], 2.0) {
    ///     world.kill_entity(victim.entity)?;
    /// }
    /// assert_eq!(world.len(), 1);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    #[must_use]
    pub fn near<P: Spatial, D: NearData, F: QueryFilter + 'static>(&self) -> Arc<SpatialIndex<P::Point, D>> {
        const { blame(&Site::unnamed(Role::Query, const { &[source::<P, D, F>()] }).check(), 0) };
        Shared::<P, D>::share::<F>(self)
    }

    /// Sorts the rows of each table that has `P` by cell, so that entities that are close in space are close in
    /// memory. In all else it is like [`sort_by_key`](Self::sort_by_key).
    ///
    /// # Errors
    /// As for [`sort_by_key`](Self::sort_by_key).
    pub fn sort_by_space<P: Spatial>(&mut self) -> Result<()> {
        const { assert_sortable::<P>() };
        self.sort_rows_by_cell::<P>()
    }

    fn sort_rows_by_cell<P: Spatial>(&mut self) -> Result<()> {
        self.check_unfrozen()?;
        let space = self.space::<P>();
        let wrapped = |place: &P| space.periods().wrap(place.point());
        let points: Vec<_> = self.query::<&P>().iter().map(wrapped).collect();
        let layout = Layout::new(&points, space, &mut Vec::new());
        drop(points);
        self.sort_rows(|place: &P| layout.cell_of(wrapped(place)))
    }
}

impl Commands<'_> {
    /// As [`EntityManager::sort_by_space`]. The points are taken when the command applies.
    pub fn sort_by_space<P: Spatial>(&mut self) {
        const { assert_sortable::<P>() };
        self.push(CommandTarget::None, EntityManager::sort_rows_by_cell::<P>);
    }
}
