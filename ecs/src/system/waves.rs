//! Steps that may run side by side.

#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

use alloc::vec::Vec;
use core::ptr::NonNull;

use hashbrown::HashMap;

use super::run::Begun;
use super::{Step, TickCommands};
use crate::access::{Mode, Target};
use crate::manager::EntityManager;
use crate::query::{AssertSync, Workers};
use crate::support::Stopwatch;

/// Distinct steps of which none writes what another uses. A barrier is a wave of its own.
#[derive(Default)]
pub struct Wave {
    steps: Vec<usize>,
    /// Those that are running. It is kept so that a run allocates nothing.
    running: Vec<(usize, Begun)>,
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
    /// An index past the last step is a flush in `order`. Among `predecessors` it is a junction, which
    /// stands for its own predecessors.
    pub fn arrange(steps: &[Step], order: &[usize], predecessors: &[Vec<usize>]) -> Vec<Self> {
        let (mut waves, mut after_barrier) = (Vec::<Self>::new(), 0);
        let mut wave_of = alloc::vec![None; predecessors.len()];
        // For each thing: the first wave that may read it, and the first that may write it.
        let mut earliest = HashMap::<u64, [usize; 2]>::new();
        let flush = Step::flush();
        for &index in order {
            let step = steps.get(index).unwrap_or(&flush);
            assert!(wave_of[index].is_none(), "a step comes once");
            for &other in &predecessors[index] {
                if wave_of[other].is_none() {
                    wave_of[other] = predecessors[other].iter().filter_map(|&member| wave_of[member]).max();
                }
            }
            let earlier =
                predecessors[index].iter().chain(&step.condition).filter_map(|&other| wave_of[other]);
            let mut wave = if step.is_barrier() {
                waves.len()
            } else {
                earlier.map(|w| w + 1).fold(after_barrier, usize::max)
            };
            uses(step, &mut |thing, writes| {
                wave = wave.max(earliest.get(&thing).map_or(0, |earliest| earliest[usize::from(writes)]))
            });
            uses(step, &mut |thing, writes| {
                let [read, write] = earliest.entry(thing).or_default();
                (*read, *write) = (if writes { wave + 1 } else { *read }, (*write).max(wave + 1));
            });
            if step.is_barrier() {
                after_barrier = wave + 1;
            }
            waves.resize_with(waves.len().max(wave + 1), Self::default);
            waves[wave].steps.push(index);
            wave_of[index] = Some(wave);
        }
        waves
    }

    pub fn steps(&self) -> &[usize] {
        &self.steps
    }

    /// Runs and times those of its steps that are `due`: it begins them all, calls them side by side,
    /// and finishes them all. `steps` are those that it was arranged from, bound to `world`.
    pub fn run(
        &mut self,
        steps: &mut [Step],
        due: impl Fn(usize) -> bool,
        world: &mut EntityManager,
        commands: &mut TickCommands,
        workers: &Workers,
    ) {
        self.running.clear();
        self.running.extend(self.steps.iter().filter(|&&index| due(index)).filter_map(|&index| {
            assert!(!steps[index].is_barrier());
            Some((index, steps[index].begin(world)?))
        }));
        self.running.sort_unstable_by_key(|&(index, _)| (steps[index].pinned, index));
        let unpinned = self.running.partition_point(|&(index, _)| !steps[index].pinned);
        // None of them sees what another writes, so they can share a tick.
        world.state.clock = world.state.clock.plus(1);

        // SAFETY: each job takes its own step, and the steps of a wave do not conflict.
        let shared = unsafe {
            AssertSync::new((&self.running, steps.as_mut_ptr(), NonNull::from(&*world), &raw mut *commands))
        };
        let job = |n: usize| {
            let (running, steps, world, commands) = *shared.get();
            let ((index, begun), stopwatch) = (running[n], Stopwatch::start());
            // SAFETY: `index` was bounds-checked when its step was begun, and occurs once in the wave.
            // `arrange` put no two steps here that conflict or both queue commands, and it was
            // asserted that none is a barrier, which alone could change the system states.
            unsafe {
                let step = &mut *steps.add(index);
                step.call(begun, world, commands, workers);
                step.cost = stopwatch.elapsed();
            }
        };
        let pinned = || (unpinned..self.running.len()).for_each(job);
        workers.spread(0..unpinned, &job, if unpinned < self.running.len() { Some(&pinned) } else { None });
        self.running.iter().for_each(|&(index, begun)| steps[index].finish(begun, world));
    }
}
