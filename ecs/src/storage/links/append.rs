//! Adding links whose rules were checked all at once, which a load does in linear time.

use super::{Links, slot_for};
use crate::entity::Entity;

impl<R> Links<R> {
    /// Adds a new link between live entities that is known to keep the relation's rules.
    pub fn append(&mut self, ends: [Entity; 2], value: R) {
        *slot_for(&mut self.values, self.graph.link(ends)) = Some(value);
    }
}
