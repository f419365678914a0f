//! Whether a new link would close a loop in an `acyclic` relation.
//!
//! In a shallow graph a plain search ends within a few steps, and needs no memory. Once searches
//! have cost as much as a pass over the whole graph, each entity gets a *rank* that is higher than
//! those of its targets. A link from a higher rank to a lower one is then allowed at once. For any
//! other, either the source moves up or the target moves down, whichever takes fewer entities along.
//!
//! Ranks only speed the check up. They show in no result, so a snapshot leaves them out.

use alloc::collections::BinaryHeap;
use alloc::vec::Vec;
use core::cmp::Reverse;

use hashbrown::HashSet;

use super::{Direction, Graph};
use crate::entity::Entity;
use crate::storage::set_growing;

/// A search of up to so many steps is no reason for ranks.
const SHORT_SEARCH: usize = 16;
/// The distance between ranks where there is room, so that many entities fit between two.
const GAP: i64 = 1 << 30;
/// Past this, ranks are made anew before a sum could overflow.
const MAX_RANK: i64 = 1 << 61;

#[derive(Default)]
pub struct LoopCheck {
    /// The steps that plain searches have taken beyond [`SHORT_SEARCH`].
    steps: usize,
    ranks: Option<Ranks>,
}

impl LoopCheck {
    /// Whether `source` may be linked to `target`. It must be asked before each new link of `graph`.
    #[inline]
    pub fn allows(&mut self, graph: &Graph, source: Entity, target: Entity) -> bool {
        let is_at_an_end =
            || is_last(graph, source, Direction::ToSources) || is_last(graph, target, Direction::ToTargets);
        source != target && (self.ranks.is_none() && is_at_an_end() || self.search(graph, source, target))
    }

    fn search(&mut self, graph: &Graph, source: Entity, target: Entity) -> bool {
        if self.steps > graph.size()
            || self.ranks.as_ref().is_some_and(|ranks| ranks.are_large([source, target]))
        {
            (self.steps, self.ranks) = (0, Some(Ranks::new(graph)));
        }
        if let Some(ranks) = &mut self.ranks {
            return ranks.put_above(graph, source, target);
        }
        // From both ends in turn, so that the cost is that of the smaller side.
        let mut steps = 0_usize;
        let both_ways =
            graph.walk(source, Direction::ToSources).zip(graph.walk(target, Direction::ToTargets));
        let loops =
            both_ways.inspect(|_| steps += 1).any(|(below, above)| below == target || above == source);
        self.steps += steps.saturating_sub(SHORT_SEARCH);
        !loops
    }
}

#[inline]
fn is_last(graph: &Graph, entity: Entity, direction: Direction) -> bool {
    graph.neighbours(entity, direction).next().is_none()
}

/// By entity index. That of an entity with no link means nothing.
struct Ranks(Vec<i64>);

impl Ranks {
    /// Ranks each entity by the longest path from it.
    fn new(graph: &Graph) -> Self {
        let (mut ranks, mut open_targets) = (Self(Vec::new()), Vec::<u32>::new());
        for (_, [source, _]) in graph.edges() {
            open_targets.resize(open_targets.len().max(source.index() as usize + 1), 0);
            open_targets[source.index() as usize] += 1;
        }
        let to_a_root =
            |&(_, [_, target]): &(usize, [Entity; 2])| is_last(graph, target, Direction::ToTargets);
        let mut ready = Vec::from_iter(graph.edges().filter(to_a_root).map(|(_, ends)| ends));
        while let Some([source, target]) = ready.pop() {
            ranks.set(source, ranks.get(source).max(ranks.get(target) + GAP));
            let open = &mut open_targets[source.index() as usize];
            *open -= 1;
            if *open == 0 {
                ready.extend(graph.neighbours(source, Direction::ToSources).map(|(_, next)| [next, source]));
            }
        }
        ranks
    }

    fn get(&self, entity: Entity) -> i64 {
        self.0.get(entity.index() as usize).copied().unwrap_or(0)
    }

    fn set(&mut self, entity: Entity, rank: i64) {
        set_growing(&mut self.0, entity.index() as usize, rank, 0);
    }

    fn are_large(&self, entities: [Entity; 2]) -> bool {
        entities.iter().any(|&entity| self.get(entity).abs() > MAX_RANK)
    }

    /// Gives `source` a higher rank than `target`. Returns `false` if a path rules that out.
    fn put_above(&mut self, graph: &Graph, source: Entity, target: Entity) -> bool {
        if self.get(source) > self.get(target) {
            return true;
        }
        let mut shifts = [
            Shift::new(graph, source, target, Direction::ToSources),
            Shift::new(graph, target, source, Direction::ToTargets),
        ];
        loop {
            for shift in &mut shifts {
                match shift.step(graph, self) {
                    Progress::Searching => {}
                    Progress::Loop => return false,
                    Progress::Done { spacing } => {
                        shift.apply(self, spacing);
                        return true;
                    }
                }
            }
        }
    }
}

/// The search for the entities that must move, if one end of a link moves past the other.
///
/// It takes them nearest first. It goes on past those that must move until `n` of them have `n²`
/// ranks to spread over, which keeps the cost of many moves in one place logarithmic for each.
struct Shift {
    direction: Direction,
    /// The end of the link that stays.
    fixed: Entity,
    /// In the order of their ranks.
    moving: Vec<Entity>,
    /// The next edge of the last of `moving`.
    edge: u32,
    /// Neighbours of `moving`, by how far past `fixed` they are.
    frontier: BinaryHeap<Reverse<(i64, Entity)>>,
    seen: HashSet<Entity>,
}

enum Progress {
    Searching,
    Loop,
    Done { spacing: i64 },
}

impl Shift {
    fn new(graph: &Graph, start: Entity, fixed: Entity, direction: Direction) -> Self {
        let edge = graph.first(start, direction);
        Self {
            direction,
            fixed,
            moving: alloc::vec![start],
            edge,
            frontier: BinaryHeap::new(),
            seen: HashSet::new(),
        }
    }

    /// Whether ranks rise or fall in its direction.
    fn sign(&self) -> i64 {
        match self.direction {
            Direction::ToSources => 1,
            Direction::ToTargets => -1,
        }
    }

    /// Follows one edge, or takes one more entity along.
    fn step(&mut self, graph: &Graph, ranks: &Ranks) -> Progress {
        if let Some((_, next)) = graph.step(&mut self.edge, self.direction) {
            if next == self.fixed {
                return Progress::Loop;
            }
            if self.seen.insert(next) {
                self.frontier.push(Reverse((self.sign() * (ranks.get(next) - ranks.get(self.fixed)), next)));
            }
            return Progress::Searching;
        }
        let count = self.moving.len() as i64;
        match self.frontier.pop() {
            None => Progress::Done { spacing: GAP },
            Some(Reverse((room, _))) if room > count * count => {
                Progress::Done { spacing: GAP.min(room / (count + 1)) }
            }
            Some(Reverse((_, next))) => {
                self.moving.push(next);
                self.edge = graph.first(next, self.direction);
                Progress::Searching
            }
        }
    }

    /// None moves back, so each stays past the neighbours that it has on its other side.
    fn apply(&self, ranks: &mut Ranks, spacing: i64) {
        let (base, sign) = (ranks.get(self.fixed), self.sign());
        for (&entity, position) in self.moving.iter().zip(1..) {
            let distance = (position * spacing).max(sign * (ranks.get(entity) - base));
            ranks.set(entity, base + sign * distance);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::storage::ChangeTick;
    use crate::types::{Kind, Subject};

    fn entity(index: u64) -> Entity {
        Entity::first(index as u32, 0)
    }

    fn ranked_graph() -> (Graph, LoopCheck) {
        let acyclic = Subject::new(Kind::Relation, "Acyclic", 0, "", || 0).link_rules(false, true, false);
        let graph = Graph::new(&acyclic);
        let check = LoopCheck { steps: 0, ranks: Some(Ranks::new(&graph)) };
        (graph, check)
    }

    fn assert_ordered(graph: &Graph, ranks: &Ranks) {
        assert!(graph.edges().all(|(_, [source, target])| ranks.get(source) > ranks.get(target)));
    }

    #[test]
    fn ranks_allow_exactly_the_links_that_close_no_loop() {
        let mut state = 1_u64;
        let mut below = |limit: u64| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 33) % limit
        };
        for size in [3, 10, 40] {
            let (mut graph, mut check) = ranked_graph();
            for _ in 0..3000 {
                let (source, target) = (entity(below(size)), entity(below(size)));
                if let Some(edge) = graph.find(source, target) {
                    graph.unlink(edge, ChangeTick::NEVER);
                    continue;
                }
                let loops =
                    source == target || graph.walk(target, Direction::ToTargets).any(|above| above == source);
                assert_eq!(check.allows(&graph, source, target), !loops);
                if !loops {
                    graph.link([source, target], ChangeTick::NEVER);
                }
                assert_ordered(&graph, check.ranks.as_ref().unwrap());
                if below(100) == 0 {
                    check.ranks = Some(Ranks::new(&graph));
                    // With no gaps left, moves have to spread their neighbours out.
                    check.ranks.iter_mut().flat_map(|ranks| &mut ranks.0).for_each(|rank| *rank /= GAP);
                }
            }
        }
    }

    #[test]
    fn inserting_again_and_again_at_one_place_moves_few_entities() {
        const INSERTED: u64 = 1000;
        let (mut graph, mut check) = ranked_graph();
        let mut moves = 0;
        let mut link = |graph: &mut Graph, source, target| {
            let before = check.ranks.as_ref().unwrap().0.clone();
            assert!(check.allows(graph, entity(source), entity(target)));
            moves +=
                before.iter().zip(&check.ranks.as_ref().unwrap().0).filter(|(old, new)| old != new).count();
            graph.link([entity(source), entity(target)], ChangeTick::NEVER);
        };
        (1..1000).for_each(|index| link(&mut graph, index, index - 1));
        let (mut below, mut above) = (500, 499);
        for new in 1000..1000 + INSERTED {
            link(&mut graph, new, above);
            link(&mut graph, below, new);
            *(if new % 2 == 0 { &mut below } else { &mut above }) = new;
        }
        assert_ordered(&graph, check.ranks.as_ref().unwrap());
        assert!(moves < 20 * INSERTED as usize, "{moves} moves");
    }

    #[test]
    fn only_long_searches_lead_to_ranks() {
        let (mut graph, mut check) = (ranked_graph().0, LoopCheck::default());
        for index in 1..1000 {
            assert!(check.allows(&graph, entity(index), entity(index - 1)));
            graph.link([entity(index), entity(index - 1)], ChangeTick::NEVER);
        }
        assert!((0..1000).all(|_| check.allows(&graph, entity(5), entity(3))) && check.ranks.is_none());
        assert!((0..10).all(|_| check.allows(&graph, entity(500), entity(498))) && check.ranks.is_some());
    }
}
