//! Steps that may run side by side.

#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

use alloc::vec::Vec;
use core::ptr::NonNull;

use hashbrown::HashMap;

use super::run::Begun;
use super::{Groups, Step, TickCommands, Timed};
use crate::access::{Mode, Target};
use crate::manager::EntityManager;
use crate::query::{AssertSync, Workers};
use crate::support::Stopwatch;

/// Distinct steps and fused groups of which none writes what another uses. A barrier is a wave of its own.
#[derive(Default)]
pub struct Wave {
    nodes: Vec<usize>,
    /// It is kept so that a run allocates nothing.
    running: Vec<Running>,
}

/// A node that has begun.
#[derive(Clone, Copy)]
struct Running {
    pinned: bool,
    node: usize,
    /// `None` for a group, whose members keep their own.
    begun: Option<Begun>,
}

/// Calls `visit` with the identity of each thing that a step uses, and whether it writes it.
fn uses(step: &Step, visit: &mut dyn FnMut(u64, bool)) {
    /// No type has this identity.
    const COMMANDS: u64 = u64::MAX;
    step.access().for_each_use(&mut |target, mode| {
        let identity = match target {
            Target::Type(subject) => subject.identity(),
            Target::Commands => COMMANDS,
            // Such a step is a barrier, which has a wave to itself.
            Target::Manager => return,
        };
        match mode {
            Mode::Read => visit(identity, false),
            Mode::Write => visit(identity, true),
            Mode::ReadStructure => {}
        }
    });
}

impl Wave {
    /// Puts each step of `order` into the first wave after everything earlier that it conflicts
    /// with, or that is among its `predecessors`. So the waves give the result of that order.
    ///
    /// An index past the last step is one of `groups` or a flush in `order`. Among `predecessors` it is a junction,
    /// which stands for its own predecessors.
    pub fn arrange(
        steps: &[Step],
        order: &[usize],
        groups: &Groups,
        predecessors: &[Vec<usize>],
    ) -> Vec<Self> {
        let (mut waves, mut after_barrier) = (Vec::<Self>::new(), 0);
        let mut wave_of = alloc::vec![None; predecessors.len()];
        // For each thing: the first wave that may read it, and the first that may write it.
        let mut earliest = HashMap::<u64, [usize; 2]>::new();
        let flush = Step::flush();
        for node in order {
            let indices = groups.steps_of(node);
            let members = indices.iter().map(|&index| (index, steps.get(index).unwrap_or(&flush)));
            let is_barrier = members.clone().any(|(_, step)| step.is_barrier());
            let mut wave = if is_barrier { waves.len() } else { after_barrier };
            for (index, step) in members.clone() {
                assert!(wave_of[index].is_none(), "a step comes once");
                for &other in predecessors[index].iter().chain(&step.condition) {
                    let earlier = wave_of[other]
                        .or_else(|| predecessors[other].iter().filter_map(|&member| wave_of[member]).max());
                    wave = wave.max(earlier.map_or(0, |earlier: usize| earlier + 1));
                    // What a member follows may be in its own group, which has no wave yet.
                    if indices.len() == 1 {
                        wave_of[other] = earlier;
                    }
                }
                uses(step, &mut |thing, writes| {
                    wave = wave.max(earliest.get(&thing).map_or(0, |earliest| earliest[usize::from(writes)]))
                });
            }
            for (index, step) in members {
                uses(step, &mut |thing, writes| {
                    let [read, write] = earliest.entry(thing).or_default();
                    (*read, *write) = (if writes { wave + 1 } else { *read }, (*write).max(wave + 1));
                });
                wave_of[index] = Some(wave);
            }
            if is_barrier {
                after_barrier = wave + 1;
            }
            waves.resize_with(waves.len().max(wave + 1), Self::default);
            waves[wave].nodes.push(*node);
        }
        waves
    }

    pub fn nodes(&self) -> &[usize] {
        &self.nodes
    }

    /// Runs and times those of its steps that are `due`: it begins them all, calls them side by side,
    /// and finishes them all. `steps` and `groups` are those that it was arranged from, bound to `world`.
    pub fn run(
        &mut self,
        steps: &mut [Step],
        (groups, timing): (&Groups, Timed),
        due: impl Fn(usize) -> bool,
        world: &mut EntityManager,
        commands: &mut TickCommands,
        workers: &Workers,
    ) {
        self.running.clear();
        self.running.extend(self.nodes.iter().filter_map(|&node| {
            let members = groups.steps_of(&node);
            assert!(members.iter().all(|&index| !steps[index].is_barrier()));
            let begun = match groups.get(node) {
                Some(group) => {
                    group.begin(steps, |place| due(members[place]), world);
                    None
                }
                None if due(node) => Some(steps[node].begin(world)?),
                None => return None,
            };
            Some(Running { pinned: members.iter().any(|&index| steps[index].pinned), node, begun })
        }));
        self.running.sort_unstable_by_key(|running| (running.pinned, running.node));
        let unpinned = self.running.partition_point(|running| !running.pinned);
        // None of them sees what another writes, so they can share a tick.
        world.state.clock = world.state.clock.plus(1);

        // SAFETY: each job takes its own step or group, and the nodes of a wave do not conflict.
        let shared = unsafe {
            AssertSync::new((
                &self.running,
                steps.as_mut_ptr(),
                groups,
                NonNull::from(&*world),
                &raw mut *commands,
            ))
        };
        let job = |n: usize| {
            let (running, steps, groups, world, commands) = *shared.get();
            let Running { node, begun, .. } = running[n];
            // SAFETY: each step was bounds-checked when it was begun, and occurs once in the wave.
            // `arrange` put no two nodes here that conflict or both queue commands, and it was
            // asserted that none is a barrier, which alone could change the system states.
            unsafe {
                if let Some(begun) = begun {
                    let (step, stopwatch) = (&mut *steps.add(node), Stopwatch::start());
                    step.call(begun, world, commands, workers);
                    step.cost = stopwatch.elapsed();
                } else if let Some(group) = groups.get(node) {
                    group.call(steps, world, commands, workers, timing);
                }
            }
        };
        let pinned = || (unpinned..self.running.len()).for_each(job);
        workers.spread(0..unpinned, &job, if unpinned < self.running.len() { Some(&pinned) } else { None });
        for &Running { node, begun, .. } in &self.running {
            if let Some(begun) = begun {
                steps[node].finish(begun, world);
            } else if let Some(group) = groups.get(node) {
                group.finish(steps, world);
            }
        }
    }
}
