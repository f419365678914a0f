//! Whether some entity can match given parts of a formula at once.
//!
//! Each variable says whether the entity has a component, or a target in a relation. Terms and rules force variables, and
//! the branches of each `Or` are searched, the one with the fewest open branches first.

use super::formula::{Formula, Index, NIL, Op};
use super::{Join, Term};

/// Bounds the search for one system, so that the compiler finishes within a second or two.
const MAX_STEPS: u32 = 100_000;
/// Bounds the recursion, which the compiler limits too.
const MAX_DEPTH: u32 = 80;

/// The components that every match of a query has, and those that none has, as bits. Only the
/// first 128 variables have one.
#[derive(Clone, Copy)]
pub struct Forced {
    pub present: u128,
    pub absent: u128,
}

impl Forced {
    pub const NOTHING: Self = Self { present: 0, absent: 0 };
}

pub struct Solver<'p, 'a> {
    pub formula: &'p mut Formula<'a>,
    /// The variables that are set and the `Or`s that must hold, oldest first.
    trail: &'p mut [Index],
    len: usize,
    steps: u32,
    /// Whether a limit was passed. From then on `can_match` returns `true`.
    pub exhausted: bool,
    /// The last two nodes that disagreed: the one that needs the component, and the one against.
    pub clash: (Index, Index),
    /// Whether `can_match` last failed only after trying every branch of an `Or`.
    pub branched: bool,
}

impl<'p, 'a> Solver<'p, 'a> {
    /// `trail` has two entries for each node of `formula`.
    pub const fn new(formula: &'p mut Formula<'a>, trail: &'p mut [Index]) -> Self {
        Self { formula, trail, len: 0, steps: 0, exhausted: false, clash: (0, 0), branched: false }
    }

    /// Counts a step, and returns whether the limit allows it.
    pub const fn count_step(&mut self) -> bool {
        self.steps += 1;
        self.exhausted |= self.steps > MAX_STEPS;
        !self.exhausted
    }

    /// Whether one entity can satisfy all of `goals`, and the `Option`s around each.
    pub const fn can_match(&mut self, mut goals: &[Index]) -> bool {
        if !self.formula.has_negation || !self.count_step() {
            return true;
        }
        let mut holds = true;
        while let [goal, rest @ ..] = goals {
            holds = holds && self.assume(*goal);
            let mut optional = self.formula.nodes[*goal as usize].optional;
            while holds && optional != NIL {
                holds = self.assume_children(optional);
                optional = self.formula.nodes[optional as usize].optional;
            }
            goals = rest;
        }
        self.branched = holds;
        holds = holds && self.search(0);
        self.undo(0);
        holds
    }

    /// What `root` forces before any `Or` is decided.
    pub const fn forced_by(&mut self, root: Index) -> Forced {
        let (mut forced, mut entry) = (Forced::NOTHING, 0);
        let holds = self.formula.has_negation && self.assume(root);
        while holds && entry < self.len {
            let node = &self.formula.nodes[self.trail[entry] as usize];
            if node.ordinal < 128 {
                *(if node.value { &mut forced.present } else { &mut forced.absent }) |= 1 << node.ordinal;
            }
            entry += 1;
        }
        self.undo(0);
        forced
    }

    /// Sets what `node` forces, and leaves each `Or` to the search. Returns `false` on a clash.
    const fn assume(&mut self, node: Index) -> bool {
        self.steps += 1;
        match self.formula.nodes[node as usize].op {
            Op::All => self.assume_children(node),
            Op::Any => {
                self.record(node);
                true
            }
            Op::Term(Term::Without) | Op::Join(Join::Unlinked) => self.set(node, false),
            Op::Join(Join::Via | Join::Above | Join::Linked) => self.set(node, true),
            Op::Term(Term::Read | Term::Write | Term::With | Term::Added | Term::Changed) => {
                self.require(node)
            }
            Op::Term(Term::Has)
            | Op::Join(Join::Targets | Join::Sources | Join::Relinked | Join::TopDown)
            | Op::Optional => true,
            Op::Shared(_) | Op::Requires { .. } | Op::Excludes { .. } => {
                panic!("this node is part of no query")
            }
        }
    }

    const fn assume_children(&mut self, node: Index) -> bool {
        let mut child = node + 1;
        while child < self.formula.nodes[node as usize].end {
            if !self.assume(child) {
                return false;
            }
            child = self.formula.nodes[child as usize].end;
        }
        true
    }

    /// Gives the entity the component of `node`, and all that follows from its rules.
    const fn require(&mut self, node: Index) -> bool {
        let mut next = self.len;
        if !self.set(node, true) {
            return false;
        }
        while next < self.len {
            let variable = &self.formula.nodes[self.trail[next] as usize];
            let (mut rule, end) = if variable.value { variable.rules } else { (0, 0) };
            while rule < end {
                self.steps += 1;
                if !self.set(rule, matches!(self.formula.nodes[rule as usize].op, Op::Requires { .. })) {
                    return false;
                }
                rule += 1;
            }
            next += 1;
        }
        true
    }

    const fn set(&mut self, node: Index, value: bool) -> bool {
        let index = self.formula.nodes[node as usize].variable;
        let variable = &mut self.formula.nodes[index as usize];
        if variable.cause == NIL {
            variable.cause = node;
            variable.value = value;
            self.record(index);
        } else if variable.value != value {
            self.clash = if value { (node, variable.cause) } else { (variable.cause, node) };
            return false;
        }
        true
    }

    const fn record(&mut self, node: Index) {
        self.trail[self.len] = node;
        self.len += 1;
    }

    const fn undo(&mut self, len: usize) {
        while self.len > len {
            self.len -= 1;
            self.formula.nodes[self.trail[self.len] as usize].cause = NIL;
        }
    }

    /// Whether a branch can be chosen for each `Or` on the trail.
    const fn search(&mut self, depth: u32) -> bool {
        self.exhausted |= depth == MAX_DEPTH;
        if !self.count_step() {
            return true;
        }
        let (mut best, mut fewest, mut entry) = (NIL, u32::MAX, 0);
        while entry < self.len && fewest > 1 {
            let index = self.trail[entry];
            let node = &self.formula.nodes[index as usize];
            if matches!(node.op, Op::Any) && !node.value {
                let open = self.open_branches(index);
                if open < fewest {
                    (best, fewest) = (index, open);
                }
            }
            entry += 1;
        }
        self.steps += entry as u32 / 4;
        if best == NIL {
            return true;
        }
        self.formula.nodes[best as usize].value = true;
        let (len, mut branch, mut found) = (self.len, best + 1, false);
        while !found && branch < self.formula.nodes[best as usize].end {
            found = self.assume(branch) && self.search(depth + 1);
            self.undo(len);
            branch = self.formula.nodes[branch as usize].end;
        }
        self.formula.nodes[best as usize].value = false;
        found
    }

    /// How many branches of an `Or` can still hold, counted to 2; `u32::MAX` if one already does.
    const fn open_branches(&mut self, any: Index) -> u32 {
        let (len, mut branch, mut open) = (self.len, any + 1, 0);
        while open < 2 && branch < self.formula.nodes[any as usize].end {
            if self.assume(branch) {
                if self.len == len {
                    return u32::MAX;
                }
                open += 1;
            }
            self.undo(len);
            branch = self.formula.nodes[branch as usize].end;
        }
        open
    }
}
