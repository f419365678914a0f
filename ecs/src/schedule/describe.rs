//! A schedule as text.

#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use super::Schedule;
use super::order::Order;
use crate::access::{Mode, Target};
use crate::system::{Group, Step};

/// The name of something that a step uses, and its type's identity: `Tag<1>` and `Tag<2>` share a name.
pub type Thing = (&'static str, Option<u64>);

pub const COMMANDS: &str = "commands";
pub const MANAGER: &str = "everything";

/// The distinct names, in a list.
pub fn names(things: &BTreeSet<Thing>) -> String {
    let mut names: Vec<_> = things.iter().map(|thing| thing.0).collect();
    names.dedup();
    names.join(", ")
}

/// What a step reads and writes.
#[derive(Default)]
pub struct Uses {
    pub reads: BTreeSet<Thing>,
    pub writes: BTreeSet<Thing>,
}

impl Uses {
    pub fn of(step: &Step) -> Self {
        let mut uses = Self::default();
        step.access().for_each_use(&mut |target, mode| {
            let thing = match target {
                Target::Type(subject) => (subject.name, Some(subject.identity())),
                Target::Commands => (COMMANDS, None),
                Target::Manager => (MANAGER, None),
            };
            match mode {
                Mode::Read | Mode::ReadStructure => uses.reads.insert(thing),
                Mode::Write => uses.writes.insert(thing),
            };
        });
        uses.reads = &uses.reads - &uses.writes;
        uses
    }

    pub fn parts(&self) -> impl Iterator<Item = String> {
        let lists = [("reads", &self.reads), ("writes", &self.writes)]
            .into_iter()
            .filter(|(_, things)| !things.is_empty());
        lists.map(|(verb, things)| format!("{verb} {}", names(things)))
    }

    /// What one of the two writes and the other uses.
    pub fn shared_with(&self, other: &Self) -> BTreeSet<Thing> {
        &(&self.writes & &(&other.reads | &other.writes)) | &(&self.reads & &other.writes)
    }
}

/// One line for each step, in order, with what it reads and writes.
impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let order = match Order::of(&self.steps, &self.rules) {
            Ok(order) => order,
            Err(error) => return writeln!(f, "this schedule cannot run: {error}"),
        };
        let flush = Step::flush();
        let mut places = alloc::vec![None; order.predecessors.len()];
        for members in order.fuse(&self.steps).0.iter().map(Group::members) {
            members
                .iter()
                .zip(1..)
                .for_each(|(&member, place)| places[member] = Some((place, members.len())));
        }
        for (index, number) in order.steps.into_iter().zip(1..) {
            let step = self.steps.get(index).unwrap_or(&flush);
            write!(
                f,
                "{number:>3}. {}{}",
                if step.is_condition { "condition " } else { "" },
                step.label.name
            )?;
            if let Some(condition) = step.condition {
                write!(f, " (if {})", self.steps[condition].label.name)?;
            }
            if let Some((place, count)) = places[index] {
                write!(f, " (fused, {place} of {count})")?;
            }
            let parts: Vec<_> = Uses::of(step).parts().collect();
            writeln!(f, "{}{}", if parts.is_empty() { "" } else { ": " }, parts.join("; "))?;
        }
        Ok(())
    }
}
