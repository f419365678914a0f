//! A schedule as text and as a graph.

#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::fmt::{self, Write};

use super::Schedule;
use super::order::Order;
use crate::access::{Mode, Target};
use crate::system::Step;

/// What a step reads and writes, by name.
#[derive(Default)]
struct Uses {
    reads: BTreeSet<&'static str>,
    writes: BTreeSet<&'static str>,
}

impl Uses {
    fn of(step: &Step) -> Self {
        let mut uses = Self::default();
        step.access().for_each_use(&mut |target, mode| {
            let name = match target {
                Target::Type(subject) => subject.name,
                Target::Commands => "commands",
                Target::Manager => "everything",
            };
            match mode {
                Mode::Read | Mode::ReadStructure => uses.reads.insert(name),
                Mode::Write => uses.writes.insert(name),
            };
        });
        uses.reads = &uses.reads - &uses.writes;
        uses
    }

    fn parts(&self) -> impl Iterator<Item = String> {
        let lists = [("reads", &self.reads), ("writes", &self.writes)]
            .into_iter()
            .filter(|(_, names)| !names.is_empty());
        lists.map(|(verb, names)| format!("{verb} {}", Vec::from_iter(names.iter().copied()).join(", ")))
    }

    /// What one of the two writes and the other uses.
    fn shared_with(&self, other: &Self) -> BTreeSet<&'static str> {
        &(&self.writes & &(&other.reads | &other.writes)) | &(&self.reads & &other.writes)
    }
}

/// One line for each step, in order, with what it reads and writes.
impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let order = match Order::of(&self.steps) {
            Ok(order) => order,
            Err(error) => return writeln!(f, "this schedule cannot run: {error}"),
        };
        for (index, number) in order.steps.into_iter().zip(1..) {
            let step = &self.steps[index];
            write!(
                f,
                "{number:>3}. {}{}",
                if step.is_condition { "condition " } else { "" },
                step.label.name
            )?;
            if let Some(condition) = step.condition {
                write!(f, " (if {})", self.steps[condition].label.name)?;
            }
            let parts: Vec<_> = Uses::of(step).parts().collect();
            writeln!(f, "{}{}", if parts.is_empty() { "" } else { ": " }, parts.join("; "))?;
        }
        Ok(())
    }
}

impl Schedule {
    /// The schedule as a Graphviz graph. An arrow leads from a step to one that has to wait for
    /// it, and is labelled with the reason; steps with no path between them can run side by side.
    #[must_use]
    pub fn to_dot(&self) -> String {
        let quote = |text: &str| {
            format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
        };
        let mut dot = String::from("digraph schedule {\n    node [shape=box];\n");
        let order = match Order::of(&self.steps) {
            Ok(order) => order,
            Err(error) => return format!("{dot}    error [label={}];\n}}\n", quote(&format!("{error}"))),
        };
        let uses: Vec<_> = self.steps.iter().map(Uses::of).collect();
        // For each step, those that it already waits for, so that no arrow repeats a path.
        let mut waits = vec![BTreeSet::new(); self.steps.len()];
        for (position, &index) in order.steps.iter().enumerate() {
            let step = &self.steps[index];
            let label: Vec<_> =
                [step.label.name.clone().into()].into_iter().chain(uses[index].parts()).collect();
            let shape = if step.is_condition {
                ", shape=diamond"
            } else if step.is_flush() {
                ", shape=oval"
            } else {
                ""
            };
            _ = writeln!(dot, "    s{index} [label={}{shape}];", quote(&label.join("\n")));
            for &earlier in order.steps[..position].iter().rev() {
                let shared = Vec::from_iter(uses[earlier].shared_with(&uses[index]));
                let reason = match () {
                    () if step.condition == Some(earlier) => "if".into(),
                    () if waits[index].contains(&earlier) => continue,
                    () if step.is_barrier() || self.steps[earlier].is_barrier() => String::new(),
                    () if !shared.is_empty() => shared.join(", "),
                    () if order.predecessors[index].contains(&earlier) => "order".into(),
                    () => continue,
                };
                _ = writeln!(dot, "    s{earlier} -> s{index} [label={}];", quote(&reason));
                waits[index] = &waits[index] | &waits[earlier];
                waits[index].insert(earlier);
            }
        }
        dot + "}\n"
    }
}
