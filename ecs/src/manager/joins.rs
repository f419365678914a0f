//! What joins need of the manager, where their types are not known.

use super::ManagerState;
use crate::access::{Access, Join};
use crate::entity::Entity;
use crate::error::Mismatch;
use crate::relation::store::Direction;
use crate::storage::ChangeTick;
use crate::types::Subject;

impl ManagerState {
    /// Brings up to date what the joins in `access` look up: the rows of targets, and the top-down order.
    #[inline(never)]
    pub fn prepare_joins(&mut self, access: &Access) {
        if self.storage.entities().moves().is_none_or(|moves| !moves.is_empty()) {
            self.follow_moves();
        }
        access.for_each_join(&mut |join, relation| {
            let Some(graph) = self.links.get_mut(relation.index()).map(|links| links.graph_mut()) else {
                return;
            };
            match join {
                Join::Via => graph.resolve(self.storage.entities()),
                Join::Linked if relation.link_rules.single => graph.resolve(self.storage.entities()),
                Join::TopDown => graph.order_top_down(&self.storage),
                Join::Above
                | Join::Targets
                | Join::Sources
                | Join::Linked
                | Join::Unlinked
                | Join::Relinked => {}
            }
        });
    }

    /// There is one log of moves, so every relation reads it before it is emptied.
    fn follow_moves(&mut self) {
        let (mut forwarding, mut is_built) = (self.storage.take_forwarding(), false);
        let entities = self.storage.entities();
        // Working out where each row went clears a byte for every entity.
        let many_moves = entities.moves().filter(|moves| moves.len() > entities.len() / 1024);
        self.links.for_each_mut(|_, links| {
            let moves = many_moves.filter(|moves| links.graph().prefers_forwarding(moves.len()));
            if let Some(moves) = moves
                && !core::mem::replace(&mut is_built, true)
            {
                forwarding.rebuild(moves, &self.storage);
            }
            links.graph_mut().follow_moves(entities, moves.map(|_| &*forwarding));
        });
        self.storage.restart_moves(forwarding);
    }

    /// Why a live entity does not match `access`, for a system that last ran at `last_run`.
    pub fn mismatch(
        &self,
        entity: Entity,
        access: &'static Access,
        last_run: ChangeTick,
    ) -> Option<Mismatch> {
        if self.storage.is_disabled(entity) && !access.names_disabled() {
            return Some(Mismatch::DISABLED);
        }
        let failed = access.first_failed(&|part| match *part {
            Access::Term(term, subject) => self.storage.passes(entity, term, subject, last_run),
            Access::Join(join, relation, inner) => self.passes_join(entity, join, relation, inner, last_run),
            _ => unreachable!("only terms and joins are tested"),
        });
        failed.map(|term| Mismatch(term))
    }

    fn passes_join(
        &self,
        entity: Entity,
        join: Join,
        relation: &Subject,
        inner: &'static Access,
        last_run: ChangeTick,
    ) -> bool {
        let graph = self.links.get(relation.index()).map(|links| links.graph());
        let matches = |other| self.mismatch(other, inner, last_run).is_none();
        let mut targets = graph.into_iter().flat_map(|graph| graph.neighbours(entity, Direction::ToTargets));
        match join {
            Join::Via | Join::Linked => targets.any(|(_, target)| matches(target)),
            Join::Above => graph.is_some_and(|graph| graph.walk(entity, Direction::ToTargets).any(matches)),
            Join::Unlinked => targets.next().is_none(),
            Join::Relinked => graph.is_some_and(|graph| graph.relinked_at(entity) > last_run),
            Join::Targets | Join::Sources | Join::TopDown => true,
        }
    }
}
