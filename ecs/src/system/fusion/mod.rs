//! Fusion: per-entity systems that take turns on each block of rows, while it is in the cache.
//!
//! The members stay ordinary steps, and `fused()` has no effect on their order. Once that is known, members
//! that follow each other become a [`Group`], which takes their place in it as one *node*. Each member still has its
//! own tick, state, commands and errors, so the result is that of running them in turn.

mod blocks;
mod run;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::cell::Cell;
use core::slice;

use super::Step;
use super::step::Action;
use crate::access::{Facts, MemberUses, Role};
use crate::error::{Error, FusionProblem, FusionRefusal, Result};
use blocks::SharedTable;
pub use run::Timed;

/// How many members a group has at most. All are prepared at once, on the stack.
const MAX_MEMBERS: usize = 16;

/// Which call of `fused()` a step was part of. The number is unique, and has no effect on the order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FusionId(pub(super) u64);

/// Two or more steps that run block by block.
pub struct Group {
    /// In the order in which they take their turns.
    members: Vec<usize>,
    /// Whether they are `#[parallel]`: either all are, or none.
    is_parallel: bool,
    /// Whether two of them mark one change log.
    shares_logs: bool,
    /// Whether [`Groups::check`] has accepted it.
    verified: bool,
    /// It is kept so that a run allocates nothing.
    tables: Cell<Vec<SharedTable>>,
}

impl Group {
    pub fn members(&self) -> &[usize] {
        &self.members
    }
}

/// The groups of one schedule.
pub struct Groups {
    /// The node of the first group. The others follow.
    first_node: usize,
    groups: Vec<Group>,
}

fn is_parallel(step: &Step) -> bool {
    matches!(&step.action, Action::Function(function) if matches!(function.role, Role::Parallel))
}

/// Why a step can be in no group.
fn problem_with(step: &Step) -> Option<FusionProblem> {
    match () {
        () if step.is_barrier() => Some(FusionProblem::WholeManager),
        () if !step.facts.has(Facts::PER_ENTITY) => Some(FusionProblem::RunsOnce),
        () if step.facts.has(Facts::TOP_DOWN) => Some(FusionProblem::TopDown),
        () => None,
    }
}

/// A sparse set has its own order of entities, so a member that names one runs by itself.
fn runs_in_blocks(step: &Step) -> bool {
    step.fusion.is_some() && problem_with(step).is_none() && !step.facts.has(Facts::SPARSE)
}

impl Groups {
    /// Finds the groups in a serial order. Returns them, and the order with a node in place of the members of each.
    /// Their nodes start at `first_node`, which is above all that the order has.
    ///
    /// A condition between two members moves before the group, if it reads nothing that the earlier ones write.
    /// Anything else between them ends the group, and the remaining members start another.
    pub fn arrange(steps: &[Step], order: &[usize], first_node: usize) -> (Self, Vec<usize>) {
        let (mut groups, mut nodes) =
            (Self { first_node, groups: Vec::new() }, Vec::with_capacity(order.len()));
        // The group so far, and the conditions since its last member.
        let (mut members, mut conditions) = (Vec::<usize>::new(), Vec::new());
        for &node in order {
            let step = steps.get(node);
            if let (Some(step), Some(&first)) = (step, members.first()) {
                let conflicts = |&member: &usize| {
                    MemberUses::of(steps[member].access()).conflicts_with(&MemberUses::of(step.access()))
                };
                if step.is_condition && !step.is_barrier() && !members.iter().any(conflicts) {
                    conditions.push(node);
                    continue;
                }
                let is_alike =
                    step.fusion == steps[first].fusion && is_parallel(step) == is_parallel(&steps[first]);
                if is_alike && runs_in_blocks(step) && members.len() < MAX_MEMBERS {
                    nodes.append(&mut conditions);
                    members.push(node);
                    continue;
                }
            }
            nodes.extend(groups.close(steps, &mut members));
            nodes.append(&mut conditions);
            if step.is_some_and(runs_in_blocks) { members.push(node) } else { nodes.push(node) }
        }
        nodes.extend(groups.close(steps, &mut members));
        nodes.append(&mut conditions);
        (groups, nodes)
    }

    /// Empties `members`, and returns the node that stands for them.
    fn close(&mut self, steps: &[Step], members: &mut Vec<usize>) -> Option<usize> {
        if members.len() < 2 {
            return members.pop();
        }
        self.groups.push(Group {
            is_parallel: is_parallel(&steps[members[0]]),
            members: core::mem::take(members),
            shares_logs: false,
            verified: false,
            tables: Cell::default(),
        });
        Some(self.first_node + self.groups.len() - 1)
    }

    /// Refuses what would not give the result of the serial order. A group does not run before it has passed.
    pub fn check(&mut self, steps: &[Step]) -> Result<()> {
        let name = |step: &Step| Box::from(&*step.label.name);
        let refuse = |problem, step, clash| {
            Err(Error::CannotFuse { refusal: Box::new(FusionRefusal { problem, system: name(step), clash }) })
        };
        for step in steps.iter().filter(|step| step.fusion.is_some()) {
            if let Some(problem) = problem_with(step) {
                return refuse(problem, step, None);
            }
        }
        for group in &mut self.groups {
            let members: Vec<_> = group
                .members
                .iter()
                .map(|&member| (&steps[member], MemberUses::of(steps[member].access())))
                .collect();
            for (count, (later, later_uses)) in members.iter().enumerate() {
                for (earlier, earlier_uses) in &members[..count] {
                    if let Some(clash) = earlier_uses.clash_with(later_uses) {
                        let (blamed, other) =
                            if clash.blames_later { (later, earlier) } else { (earlier, later) };
                        return refuse(clash.problem, blamed, Some((name(other), clash.type_name)));
                    }
                    group.shares_logs |= earlier_uses.shares_a_log_with(later_uses);
                }
            }
            group.verified = true;
        }
        Ok(())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Group> {
        self.groups.iter()
    }

    /// The group that a node stands for, if it is one.
    #[inline]
    pub fn get(&self, node: usize) -> Option<&Group> {
        self.groups.get(node.checked_sub(self.first_node)?)
    }

    /// The members of a group, or else the node itself.
    #[inline]
    pub fn steps_of<'a>(&'a self, node: &'a usize) -> &'a [usize] {
        self.get(*node).map_or(slice::from_ref(node), Group::members)
    }
}
