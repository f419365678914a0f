//! The order of a schedule's steps, and whose state each one uses.
//!
//! The order is made in stages: sort by the [`Constraints`], hold back what would miss commands that a
//! flush promises ([`Sections`]), put each condition before its first system, and insert the flushes that
//! are then needed.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

use super::constraints::{Constraints, Sort};
use super::flushes::{Sections, insert_automatic};
use crate::error::Result;
use crate::manager::StateKey;
use crate::support::hash_of;
use crate::system::{Groups, SetId, Step};

/// What a schedule says about its order, apart from its steps.
#[derive(Default)]
pub struct OrderRules {
    /// In each pair, the first set runs before the second.
    pub set_pairs: Vec<[SetId; 2]>,
    pub auto_flush: bool,
}

/// Its nodes are those of the [`Constraints`], and then the flushes that were inserted.
pub struct Order {
    /// Indices into the list of steps, in the order in which they run. One that is past the end of the
    /// list is an inserted flush.
    pub steps: Vec<usize>,
    /// For each node, the steps and junctions that `before` and `after` put ahead of it. Those of a
    /// junction are all steps.
    pub predecessors: Vec<Vec<usize>>,
}

impl Order {
    pub fn of(steps: &[Step], rules: &OrderRules) -> Result<Self> {
        let graph = Constraints::of(steps, &rules.set_pairs)?;
        let mut nodes = preferred_order(steps, &graph)?;
        let sections = Sections::of(steps);
        if let Some(sections) = &sections {
            nodes = sections.reorder(steps, &graph, &nodes)?;
        }
        let (mut order, mut predecessors) = (with_conditions(steps, &nodes), graph.predecessors);
        flatten_junctions(steps.len(), &nodes, &mut predecessors);
        if let Some(sections) = &sections {
            order = sections.insert_flushes(steps, &order, || {
                predecessors.push(Vec::new());
                predecessors.len() - 1
            });
        }
        if rules.auto_flush {
            order = insert_automatic(steps, &order, &mut predecessors);
        }
        Ok(Self { steps: order, predecessors })
    }

    /// The fused groups, and this order with a new node in place of the members of each.
    pub fn fuse(&self, steps: &[Step]) -> (Groups, Vec<usize>) {
        Groups::arrange(steps, &self.steps, self.predecessors.len())
    }
}

/// Where a junction follows another, makes it follow that one's steps. `sorted` obeys the constraints.
fn flatten_junctions(steps: usize, sorted: &[usize], predecessors: &mut [Vec<usize>]) {
    for &junction in sorted.iter().filter(|&&node| node >= steps) {
        if predecessors[junction].iter().all(|&earlier| earlier < steps) {
            continue;
        }
        let members = predecessors[junction].iter().flat_map(|earlier| {
            if *earlier < steps { core::slice::from_ref(earlier) } else { &predecessors[*earlier] }
        });
        predecessors[junction] = members.copied().collect::<BTreeSet<_>>().into_iter().collect();
    }
}

/// The order in which the steps were added, except that one with `before` moves up, and one with
/// `after` moves down.
fn preferred_order(steps: &[Step], graph: &Constraints) -> Result<Vec<usize>> {
    let (rank, mut ready) = (ranks(steps, graph), BTreeSet::new());
    let mut sort = Sort::new(graph, steps, |step| _ = ready.insert((rank[step], step)));
    while let Some((_, step)) = ready.pop_first() {
        sort.place(step, &mut |later| _ = ready.insert((rank[later], later)));
    }
    sort.finish(steps)
}

/// The preferred position of each step: where it was added, or if it is to go `before` an earlier
/// one, there, along with whatever it has to follow. Rather than move a step down past a flush, what it
/// has to follow moves up.
///
/// Both loops go through the places in ascending order, so each moves a node at most once.
fn ranks(steps: &[Step], graph: &Constraints) -> Vec<usize> {
    let mut moving = Vec::new();
    let mut move_up = |rank: &mut [usize], nodes: &[usize], place: usize| {
        moving.extend_from_slice(nodes);
        while let Some(node) = moving.pop() {
            if rank[node] > place {
                rank[node] = place;
                moving.extend(&graph.predecessors[node]);
            }
        }
    };
    // A junction starts behind every step, so a move passes through it.
    let mut rank: Vec<usize> = (0..graph.predecessors.len()).collect();
    for (target, ahead) in graph.put_before.iter().enumerate() {
        let place = rank[target];
        move_up(&mut rank, ahead, place);
    }
    let constrained = (0..steps.len()).filter(|&step| !graph.predecessors[step].is_empty());
    let mut by_rank: BTreeSet<_> = constrained.map(|step| (rank[step], step)).collect();
    for flush in (1..steps.len()).filter(|&index| steps[index].is_flush()) {
        while let Some(&(_, step)) = by_rank.first().filter(|&&(place, _)| place < flush) {
            by_rank.pop_first();
            move_up(&mut rank, &graph.predecessors[step], flush - 1);
        }
    }
    rank
}

/// The steps among `nodes`, with each condition just before the first system that it guards.
fn with_conditions(steps: &[Step], nodes: &[usize]) -> Vec<usize> {
    let (mut order, mut placed) = (Vec::with_capacity(steps.len()), alloc::vec![false; steps.len()]);
    for &index in nodes.iter().filter(|&&node| node < steps.len()) {
        let start = order.len();
        let chain = core::iter::successors(Some(index), |&step| steps[step].condition);
        order.extend(chain.take_while(|&step| !core::mem::replace(&mut placed[step], true)));
        order[start..].reverse();
    }
    order
}

/// A system's state goes by the scope, by its type and by which use of that type it is. Uses are counted
/// as they were added, so a later one changes no key. A condition's belongs to the systems that it guards.
pub fn state_keys(steps: &[Step], scope: u64) -> Vec<StateKey> {
    let mut uses = BTreeMap::new();
    let mut keys: Vec<_> = (steps.iter())
        .map(|step| {
            let count: &mut u32 = uses.entry(step.label.id).or_default();
            *count += 1;
            StateKey {
                scope,
                system: step.label.id,
                instance: step.instance(),
                occurrence: *count,
                condition: None,
            }
        })
        .collect();
    for (index, step) in steps.iter().enumerate().filter(|(_, step)| !step.is_condition) {
        for (condition, depth) in
            core::iter::successors(step.condition, |&condition| steps[condition].condition).zip(0..)
        {
            let member = keys[index];
            match &mut keys[condition].condition {
                Some((_, _, others)) => *others = hash_of(&(others.rotate_left(32), member)),
                None => {
                    keys[condition] = StateKey {
                        condition: Some((steps[condition].label.id, depth, 0)),
                        instance: steps[condition].instance().max(member.instance),
                        ..member
                    }
                }
            }
        }
    }
    keys
}
