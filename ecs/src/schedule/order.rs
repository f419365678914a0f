//! The order of a schedule's steps, and whose state each one uses.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;

use crate::error::{Error, Result};
use crate::manager::StateKey;
use crate::support::hash_of;
use crate::system::Step;

pub struct Order {
    /// Indices into the list of steps, in the order in which they run.
    pub steps: Vec<usize>,
    /// For each step, those that `before` and `after` put ahead of it.
    pub predecessors: Vec<Vec<usize>>,
}

impl Order {
    /// The order in which the steps were added, except that one with `before` moves up, one with
    /// `after` moves down, and a condition comes just before the first system that it guards.
    pub fn of(steps: &[Step]) -> Result<Self> {
        let predecessors = constraints(steps)?;
        let mut waiting: Vec<usize> = predecessors.iter().map(Vec::len).collect();
        let mut successors = alloc::vec![Vec::new(); steps.len()];
        for (later, earlier) in predecessors.iter().enumerate() {
            earlier.iter().for_each(|&earlier| successors[earlier].push(later));
        }
        let rank = ranks(steps, &predecessors);
        let is_ready = |&index: &usize| waiting[index] == 0 && !steps[index].is_condition;
        let mut ready: BTreeSet<_> =
            (0..steps.len()).filter(is_ready).map(|index| (rank[index], index)).collect();
        let (mut order, mut placed) = (Vec::with_capacity(steps.len()), alloc::vec![false; steps.len()]);
        while let Some((_, index)) = ready.pop_first() {
            let start = order.len();
            let chain = core::iter::successors(Some(index), |&step| steps[step].condition);
            order.extend(chain.take_while(|&step| !core::mem::replace(&mut placed[step], true)));
            order[start..].reverse();
            for &later in &successors[index] {
                waiting[later] -= 1;
                if waiting[later] == 0 {
                    ready.insert((rank[later], later));
                }
            }
        }
        match waiting.iter().position(|&count| count > 0) {
            Some(stuck) => {
                Err(Error::ScheduleCycle { systems: cycle(steps, &predecessors, &waiting, stuck) })
            }
            None => Ok(Self { steps: order, predecessors }),
        }
    }
}

fn named<'a>(steps: &'a [Step], id: core::any::TypeId) -> impl Iterator<Item = usize> + 'a {
    (0..steps.len()).filter(move |&index| steps[index].label.id == id && !steps[index].is_condition)
}

fn constraints(steps: &[Step]) -> Result<Vec<Vec<usize>>> {
    let mut predecessors = alloc::vec![Vec::new(); steps.len()];
    for (index, step) in steps.iter().enumerate() {
        let before = step.before.iter().map(|label| (label, true));
        for (label, goes_first) in before.chain(step.after.iter().map(|label| (label, false))) {
            let mut others: Vec<_> = named(steps, label.id).collect();
            if others.is_empty() {
                return Err(Error::UnknownSystem {
                    system: (*step.label.name).into(),
                    other: (*label.name).into(),
                });
            }
            if others.len() > 1 {
                others.retain(|&other| other != index);
            }
            for other in others {
                if goes_first { predecessors[other].push(index) } else { predecessors[index].push(other) }
            }
        }
    }
    Ok(predecessors)
}

/// The preferred position of each step: where it was added, or if it is to go `before` an earlier
/// one, there, along with whatever it has to follow. Nothing moves down past a flush: what it has
/// to follow moves up instead.
fn ranks(steps: &[Step], predecessors: &[Vec<usize>]) -> Vec<usize> {
    let move_up = |rank: &mut [usize], mut moving: Vec<usize>, place: usize| {
        while let Some(step) = moving.pop() {
            if rank[step] > place {
                rank[step] = place;
                moving.extend(&predecessors[step]);
            }
        }
    };
    let mut rank: Vec<usize> = (0..steps.len()).collect();
    for target in 0..steps.len() {
        let goes_before =
            |&&other: &&usize| steps[other].before.iter().any(|label| label.id == steps[target].label.id);
        let place = rank[target];
        move_up(&mut rank, predecessors[target].iter().filter(goes_before).copied().collect(), place);
    }
    for flush in (1..steps.len()).filter(|&index| steps[index].is_flush()) {
        let ahead = (0..steps.len()).filter(|&step| rank[step] < flush);
        let needed = ahead.flat_map(|step| &predecessors[step]).copied().collect();
        move_up(&mut rank, needed, flush - 1);
    }
    rank
}

/// Every step that is still waiting waits for another, so going back from one ends in a loop.
fn cycle(steps: &[Step], predecessors: &[Vec<usize>], waiting: &[usize], mut step: usize) -> Vec<String> {
    let mut path = Vec::new();
    while !path.contains(&step) {
        path.push(step);
        step = predecessors[step].iter().copied().find(|&earlier| waiting[earlier] > 0).unwrap_or(step);
    }
    let start = path.iter().position(|&other| other == step).unwrap_or(0);
    path[start + 1..].reverse();
    path[start..].iter().map(|&step| steps[step].label.name.clone().into()).collect()
}

/// A system's state goes by its type and by which use of that type it is. A condition's belongs to
/// the systems that it guards.
pub fn state_keys(steps: &[Step]) -> Vec<StateKey> {
    let mut uses = BTreeMap::new();
    let mut keys: Vec<_> = (steps.iter())
        .map(|step| {
            let count: &mut u32 = uses.entry(step.label.id).or_default();
            *count += 1;
            StateKey { system: step.label.id, occurrence: *count, condition: None }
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
                    keys[condition] =
                        StateKey { condition: Some((steps[condition].label.id, depth, 0)), ..member }
                }
            }
        }
    }
    keys
}
