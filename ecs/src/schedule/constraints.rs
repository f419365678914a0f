//! What `before`, `after`, `chain` and `order_sets` demand, as a graph.
//!
//! The first nodes are the steps. The others are *junctions*: one stands before, or after, all the
//! steps that a label names, so that ordering m steps against n takes m + n edges. A set has a junction
//! at its start and one at its end. Those of an empty set are joined, so that order passes through it.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;
use core::any::TypeId;

use crate::error::{Error, Result};
use crate::system::{SetId, Step, Target};

pub struct Constraints {
    /// How many of the nodes are steps.
    pub steps: usize,
    pub predecessors: Vec<Vec<usize>>,
    pub successors: Vec<Vec<usize>>,
    /// For each step, those of its predecessors that come from a `before`.
    pub put_before: Vec<Vec<usize>>,
    /// The name of the set that a junction belongs to, if it has one.
    set_names: BTreeMap<usize, &'static str>,
}

/// On which side of the steps that a label names another has to run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    Before,
    After,
}

/// The members of each set, and the junctions at its start and end once something is ordered against it.
#[derive(Default)]
struct Sets(BTreeMap<SetId, (Vec<usize>, Option<[usize; 2]>)>);

impl Sets {
    fn of(steps: &[Step]) -> Self {
        let mut sets = Self::default();
        for (index, step) in steps.iter().enumerate() {
            step.sets.iter().for_each(|&set| sets.0.entry(set).or_default().0.push(index));
        }
        sets
    }

    /// The node against which to place whatever goes on that side of `set`.
    fn boundary(&mut self, graph: &mut Constraints, set: SetId, side: Side) -> usize {
        let (members, junctions) = self.0.entry(set).or_default();
        if let (SetId::ChainPart(_), &[only]) = (set, &members[..]) {
            return only;
        }
        let [start, end] = *junctions.get_or_insert_with(|| {
            let [start, end] = [Side::Before, Side::After].map(|side| graph.add_junction(side, members));
            if members.is_empty() {
                graph.place(start, Side::Before, end);
            }
            if let SetId::Named(_, name) = set {
                graph.set_names.insert(start, name);
                // A loop through an empty set passes both junctions, and names the set once.
                graph.set_names.extend((!members.is_empty()).then_some((end, name)));
            }
            [start, end]
        });
        if side == Side::Before { start } else { end }
    }
}

impl Constraints {
    pub fn of(steps: &[Step], set_pairs: &[[SetId; 2]]) -> Result<Self> {
        let empty = vec![Vec::new(); steps.len()];
        let mut graph = Self {
            steps: steps.len(),
            predecessors: empty.clone(),
            successors: empty.clone(),
            put_before: empty,
            set_names: BTreeMap::new(),
        };
        if set_pairs.is_empty() && steps.iter().all(|step| step.before.is_empty() && step.after.is_empty()) {
            return Ok(graph);
        }
        let mut named = BTreeMap::<TypeId, Vec<usize>>::new();
        for (index, step) in steps.iter().enumerate().filter(|(_, step)| !step.is_condition) {
            named.entry(step.label.id).or_default().push(index);
        }
        let mut sets = Sets::of(steps);
        for &[earlier, later] in set_pairs {
            let end = sets.boundary(&mut graph, earlier, Side::After);
            let start = sets.boundary(&mut graph, later, Side::Before);
            graph.place(end, Side::Before, start);
        }
        let (mut junctions, mut outermost) = (BTreeMap::new(), BTreeMap::new());
        for (index, step) in steps.iter().enumerate() {
            let before = step.before.iter().map(|target| (target, Side::Before));
            for (target, side) in before.chain(step.after.iter().map(|target| (target, Side::After))) {
                let label = match target {
                    Target::System(label) => label,
                    Target::Set(set) => {
                        let boundary = sets.boundary(&mut graph, *set, side);
                        graph.place(index, side, boundary);
                        continue;
                    }
                };
                let others = named.get(&label.id).ok_or_else(|| Error::UnknownSystem {
                    system: (*step.label.name).into(),
                    other: (*label.name).into(),
                })?;
                if let [only] = others[..] {
                    graph.place(index, side, only);
                } else if label.id != step.label.id {
                    let junction =
                        junctions.entry((label.id, side)).or_insert_with(|| graph.add_junction(side, others));
                    graph.place(index, side, *junction);
                } else if let Some(rival) = outermost.insert((label.id, side), index) {
                    // Two uses of a system cannot both be its first, or its last: this closes a loop.
                    if rival != index {
                        graph.place(index, side, rival);
                    }
                } else {
                    let others = others.iter().filter(|&&other| other != index);
                    others.for_each(|&other| graph.place(index, side, other));
                }
            }
        }
        Ok(graph)
    }

    fn add_junction(&mut self, side: Side, members: &[usize]) -> usize {
        let junction = self.predecessors.len();
        self.predecessors.push(Vec::new());
        self.successors.push(Vec::new());
        members.iter().for_each(|&member| self.place(junction, side, member));
        junction
    }

    /// Puts `node` on that side of `other`.
    fn place(&mut self, node: usize, side: Side, other: usize) {
        let (earlier, later) = if side == Side::Before { (node, other) } else { (other, node) };
        self.predecessors[later].push(earlier);
        self.successors[earlier].push(later);
        if side == Side::Before && other < self.steps {
            self.put_before[other].push(node);
        }
    }
}

/// A topological sort in progress. Its user chooses among the steps that are ready.
pub struct Sort<'a> {
    graph: &'a Constraints,
    /// For each node, how many of its predecessors are not yet placed.
    waiting: Vec<usize>,
    /// Junctions included, and conditions not.
    placed: Vec<usize>,
}

impl<'a> Sort<'a> {
    /// Calls `ready` for each system and flush that waits for nothing.
    pub fn new(graph: &'a Constraints, steps: &[Step], mut ready: impl FnMut(usize)) -> Self {
        let waiting: Vec<_> = graph.predecessors.iter().map(Vec::len).collect();
        (0..steps.len()).filter(|&step| waiting[step] == 0 && !steps[step].is_condition).for_each(&mut ready);
        let mut sort = Self { graph, placed: Vec::with_capacity(waiting.len()), waiting };
        for junction in (steps.len()..sort.waiting.len()).filter(|&node| graph.predecessors[node].is_empty())
        {
            sort.place(junction, &mut ready);
        }
        sort
    }

    /// Places a node that is ready, and calls `ready` for each step that waited only for it.
    pub fn place(&mut self, node: usize, ready: &mut impl FnMut(usize)) {
        self.placed.push(node);
        for &later in &self.graph.successors[node] {
            self.waiting[later] -= 1;
            match self.waiting[later] {
                0 if later < self.graph.steps => ready(later),
                0 => self.place(later, ready),
                _ => {}
            }
        }
    }

    /// Returns the nodes in the order in which they were placed. No step may be ready still.
    pub fn finish(self, steps: &[Step]) -> Result<Vec<usize>> {
        match self.waiting.iter().position(|&count| count > 0) {
            Some(stuck) => Err(Error::ScheduleCycle { systems: self.cycle(steps, stuck) }),
            None => Ok(self.placed),
        }
    }

    /// Every node that is still waiting waits for another, so going back from one ends in a loop.
    fn cycle(&self, steps: &[Step], mut node: usize) -> Vec<String> {
        let (mut path, mut visited) = (Vec::new(), vec![false; self.waiting.len()]);
        while !core::mem::replace(&mut visited[node], true) {
            path.push(node);
            let mut earlier = self.graph.predecessors[node].iter().copied();
            node = earlier.find(|&earlier| self.waiting[earlier] > 0).unwrap_or(node);
        }
        let start = path.iter().position(|&other| other == node).unwrap_or(0);
        path[start + 1..].reverse();
        let name = |&node: &usize| match steps.get(node) {
            Some(step) => Some(step.label.name.clone().into()),
            None => self.graph.set_names.get(&node).map(|name| alloc::format!("set {name}")),
        };
        path[start..].iter().filter_map(name).collect()
    }
}
