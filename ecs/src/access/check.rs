//! The rules that a system, query or bundle must follow, and the words for breaking each.

use super::plan::{Index, MAX_QUERIES, NIL, Node, Op, Plan};
use super::solve::Solver;
use super::text::Text;
use super::{Access, Facts, Share, Term};
use crate::error::{Error, Result};

/// Room for the usual system: setting up more would slow down every `cargo check`.
const FEW_NODES: usize = 48;
const MAX_NODES: usize = 2048;

/// What is being checked.
#[derive(Clone, Copy)]
pub enum Role {
    /// A system.
    System,
    /// A system marked `#[parallel]`.
    Parallel,
    /// A system that returns `bool`.
    Condition,
    /// A query outside any system.
    Query,
    /// A bundle, whose parameters are its fields.
    Bundle,
}

/// A system, query or bundle, in its author's words.
#[derive(Clone, Copy)]
pub struct Site {
    /// What it is.
    pub role: Role,
    /// Its name; empty if it has none.
    pub name: &'static str,
    /// The name of each parameter.
    pub names: &'static [&'static str],
    /// The access of each parameter.
    pub params: &'static [&'static Access],
}

/// The first broken rule.
pub struct Fault {
    param: usize,
    text: Text,
}

/// Fails the build if there is a fault in parameter `param`. The error is shown at the caller.
#[track_caller]
pub const fn blame(fault: &Option<Fault>, param: usize) {
    if let Some(fault) = fault
        && fault.param == param
    {
        panic!("{}", fault.text.as_str());
    }
}

impl Site {
    /// A query or bundle that has no name, and counts as one parameter.
    pub(crate) const fn unnamed(role: Role, params: &'static [&'static Access; 1]) -> Self {
        Self { role, name: "", names: &[""], params }
    }

    /// The check as the compiler runs it, which lets pass what it cannot decide.
    pub const fn check(&self) -> Option<Fault> {
        if let Some(fault) = self.check_params() {
            return Some(fault);
        }
        match self.check_by_key::<FEW_NODES>() {
            Ok(verdict) => verdict,
            Err(()) => match self.check_by_key::<MAX_NODES>() {
                Ok(verdict) => verdict,
                Err(()) => self.too_large(),
            },
        }
    }

    /// The same check on the real types.
    pub(crate) fn verify(&self) -> Result<()> {
        let by_identity = |room: usize| {
            let mut nodes = alloc::vec![Plan::room::<1>()[0]; room];
            let mut plan = Plan::new(&mut nodes, self.params);
            while let Some(subject) = plan.next_subject() {
                plan.number(subject, subject.identity());
            }
            (!plan.overflowed).then(|| self.check_plan(&mut plan, &mut alloc::vec![0; 2 * room], true))
        };
        let fault = self.check_params().or_else(|| {
            by_identity(FEW_NODES).or_else(|| by_identity(MAX_NODES)).unwrap_or_else(|| self.too_large())
        });
        fault.map_or(Ok(()), |fault| Err(Error::Conflict { message: fault.text.as_str().into() }))
    }

    const fn check_by_key<const N: usize>(&self) -> Result<Option<Fault>, ()> {
        let mut nodes = Plan::room::<N>();
        let mut plan = Plan::new(&mut nodes, self.params);
        while let Some(subject) = plan.next_subject() {
            plan.number(subject, subject.key);
        }
        if plan.overflowed {
            return Err(());
        }
        Ok(self.check_plan(&mut plan, [[0; N]; 2].as_flattened_mut(), false))
    }

    /// A fault in `param`. In `parts`, a lone `@` stands for that parameter's name.
    const fn fault(&self, param: usize, mut parts: &[&str]) -> Option<Fault> {
        let mut text = Text::new();
        if !self.name.is_empty() {
            let kind = match self.role {
                Role::Bundle => "bundle `",
                Role::Condition => "condition `",
                _ => "system `",
            };
            text.push(&[kind, self.name, "`: "]);
        }
        while let [part, rest @ ..] = parts {
            match (part.as_bytes(), self.role) {
                (b"@", Role::Query) => text.push(&["this query"]),
                (b"@", Role::Bundle) if self.name.is_empty() => text.push(&["this bundle"]),
                (b"@", _) => text.push(&["`", self.names[param], "`"]),
                _ => text.push(&[part]),
            }
            parts = rest;
        }
        Some(Fault { param, text })
    }

    const fn too_large(&self) -> Option<Fault> {
        self.fault(
            0,
            &["this is too large to check: the limits are 127 queries and 2,048 terms, counting each \
               tuple, `requires` and `excludes`.\nSplit it in two."],
        )
    }

    /// The rules about which kinds of parameter go together.
    const fn check_params(&self) -> Option<Fault> {
        let (all, mut earlier, mut param) = (Access::All(self.params).facts(), Facts::NONE, 0);
        while param < self.params.len() {
            let own = self.params[param].facts();
            if let Some(problem) = self.problem_with(param, own, earlier, all) {
                return self.fault(param, &["@", problem]);
            }
            earlier = earlier.or(own);
            param += 1;
        }
        if matches!(self.role, Role::Parallel) && !all.has(Facts::PER_ENTITY) {
            return self.fault(
                0,
                &["`#[parallel]` splits a system's entities over threads, but this one has no per-entity \
                   parameter and runs once.\nTake components as parameters, or remove `#[parallel]` and call \
                   `par_for_each` on a query."],
            );
        }
        None
    }

    const fn problem_with(
        &self,
        param: usize,
        own: Facts,
        earlier: Facts,
        all: Facts,
    ) -> Option<&'static str> {
        let writes = Facts::WRITES_COMPONENTS.or(Facts::WRITES_SHARED);
        let access = self.params[param];
        let beside_manager = own.has(Facts::PER_ENTITY.or(Facts::OTHER).or(Facts::QUEUES).or(Facts::MANAGER));
        Some(match self.role {
            Role::Bundle => return None,
            Role::Query if own.has(Facts::TRACKS) => {
                " has `Added` or `Changed`, which compare with a system's last run, and it is not in a \
                 system.\nMove it into a `system!`; `world.run(…)` runs one on the spot."
            }
            Role::Query => return None,
            Role::Condition if own.has(Facts::PER_ENTITY) => {
                " is per-entity, but a system that returns `bool` is a condition, which runs once and only \
                 reads.\nTake a `Query` instead."
            }
            Role::Condition if own.has(writes.or(Facts::QUEUES).or(Facts::MANAGER_MUT)) => {
                " can write, but a system that returns `bool` is a condition, which runs once and only \
                 reads.\nMake it read-only, or move the change into the system that the condition guards."
            }
            Role::Parallel if own.has(Facts::COMMANDS) => {
                " hands out ids in order, so the threads of a `#[parallel]` system cannot share it.\n\
                 Take `ParCommands` instead."
            }
            Role::Parallel if own.has(Facts::LOCAL.or(Facts::WRITES_SHARED).or(Facts::WRITES_IN_QUERY)) => {
                " can write, so the threads of a `#[parallel]` system cannot share it.\nWrite only this \
                 entity's components, queue the change with `ParCommands`, or remove `#[parallel]`."
            }
            Role::Parallel if own.has(Facts::WHOLE_MANAGER) => {
                " is the whole manager, which keeps a system on the calling thread.\nTake a `Query` or \
                 `Res` instead, or remove `#[parallel]`."
            }
            _ if all.has(Facts::MANAGER_MUT) && beside_manager => {
                " cannot stand beside `&mut EntityManager`, which already lends everything.\nDrop this \
                 parameter and go through the manager; only `Local` can be taken with it."
            }
            _ if own.has(Facts::MANAGER_MUT) && count(access, Facts::MANAGER_MUT, earlier) > 1 => {
                " takes `&mut EntityManager` a second time.\nDrop this parameter."
            }
            _ if all.has(Facts::MANAGER) && own.has(writes) => {
                " writes, but `&EntityManager` reads everything.\nDrop this parameter and take \
                 `&mut EntityManager`, or drop the manager and take what you read as parameters."
            }
            _ if own.has(Facts::QUEUES) && count(access, Facts::QUEUES, earlier) > 1 => {
                " takes `Commands` a second time, and a system has one queue.\nDrop one of the two."
            }
            _ if own.has(Facts::DRAINS) && all.has(Facts::PER_ENTITY) => {
                " is a queue, and this system runs once per entity, so the first entity would drain it.\n\
                 Take the components through a `Query`, so that the system runs once."
            }
            _ if own.has(Facts::PER_ENTITY) && !all.has(Facts::POSITIVE) => {
                " requires no component, nor does any other parameter, so this system would run for every \
                 entity.\nAdd `&T` or `With<T>` to narrow it, or add `Entity` if every entity is meant."
            }
            _ => return None,
        })
    }

    /// The rules about the types that the parameters name. Unless `exact`, all the instances of a
    /// generic type are one variable: that can only prove more queries apart.
    const fn check_plan(&self, plan: &mut Plan<'_>, trail: &mut [Index], exact: bool) -> Option<Fault> {
        let mut solver = Solver::new(plan, trail);
        let (mut index, mut decidable) = (0, true);
        while index < solver.plan.len {
            if let Node { subject: Some(subject), op, param, .. } = solver.plan.nodes[index] {
                decidable &= exact || subject.exact;
                let (verb, rest) = match op {
                    Op::Term(Term::Write) if subject.immutable => (
                        " writes `",
                        "`, which is immutable or indexed.\nRead it with `&`, and replace it with `add_component`.",
                    ),
                    Op::Term(Term::Added | Term::Changed) | Op::Shared(Share::Removed)
                        if !subject.tracked =>
                    {
                        (
                            " asks what happened to `",
                            "`, which is not tracked.\nAdd `#[component(track)]` to it.",
                        )
                    }
                    _ => ("", ""),
                };
                if !verb.is_empty() {
                    return self.fault(param as usize, &["@", verb, subject.name, rest]);
                }
            }
            index += 1;
        }
        let mut query = 0;
        while decidable && query < solver.plan.queries {
            if !solver.can_match(&[solver.plan.roots[query].node]) {
                return self.never_matches(&solver, query);
            }
            query += 1;
        }
        self.check_pairs(&mut solver, exact)
    }

    /// Compares every two uses of one type.
    const fn check_pairs(&self, solver: &mut Solver<'_, '_>, exact: bool) -> Option<Fault> {
        // For each query, as bits: the queries that it was compared with, and those found apart.
        let (mut compared, mut apart) = ([0u128; MAX_QUERIES], [0u128; MAX_QUERIES]);
        let mut index = 0;
        while index < solver.plan.len && !solver.exhausted {
            let later = solver.plan.nodes[index];
            let decidable = matches!(later.subject, Some(subject) if exact || subject.exact);
            let mut other = if decidable { later.previous } else { NIL };
            while other != NIL {
                let earlier = solver.plan.nodes[other as usize];
                let (query, bit) = (later.query as usize, 1 << earlier.query);
                let (a, b) = (solver.plan.roots[earlier.query as usize], solver.plan.roots[query]);
                let collides = match (earlier.op, later.op) {
                    (Op::Term(_), Op::Term(_)) if matches!(self.role, Role::Bundle) => true,
                    (Op::Shared(x), Op::Shared(y)) => x.writes() || y.writes(),
                    (Op::Term(x), Op::Term(y)) if a.node == b.node => {
                        aliases(x, y) && solver.can_match(&[a.node, other, index as Index])
                    }
                    (Op::Term(x), Op::Term(y)) if a.set != b.set && races(x, y) => {
                        if compared[query] & bit == 0 {
                            compared[query] |= bit;
                            apart[query] |= if solver.can_match(&[a.node, b.node]) { 0 } else { bit };
                        }
                        apart[query] & bit == 0 && solver.can_match(&[a.node, b.node, other, index as Index])
                    }
                    _ => false,
                };
                if collides && !solver.exhausted {
                    return self.collision(earlier, later, solver.plan.name(other));
                }
                other = earlier.previous;
            }
            index += 1;
        }
        if solver.exhausted {
            return self.fault(
                0,
                &["the `Or` filters here have too many combinations to check.\nSimplify them, or take \
                   overlapping queries through a `QuerySet`."],
            );
        }
        None
    }

    const fn collision(&self, earlier: Node, later: Node, name: &str) -> Option<Fault> {
        let (first, second) = (verb(earlier.op), verb(later.op));
        let (problem, fix) = match (self.role, later.op) {
            (Role::Bundle, _) => (", but an entity has at most one.\n", "Remove one of the two."),
            (_, Op::Shared(Share::Res | Share::ResMut)) => (".\n", "Take it once: `ResMut` reads too."),
            (_, Op::Shared(_)) => {
                (".\n", "Keep one `EventWriter`, and read these events in a system of their own.")
            }
            _ if earlier.query == later.query => {
                (", on the same entity.\n", "Take it once: `&mut` reads too.")
            }
            _ => (
                ", and an entity can match both.\n",
                "Separate them with `With`/`Without`, or take both through a `QuerySet`.",
            ),
        };
        let (param, other) = (later.param as usize, self.names[earlier.param as usize]);
        let too = if first.as_bytes()[1] == second.as_bytes()[1] { " too" } else { "" };
        match (earlier.param == later.param, too.is_empty()) {
            (true, true) => {
                self.fault(param, &["@", first, "`", name, "` and also", second, "it", problem, fix])
            }
            (true, false) => self.fault(param, &["@", first, "`", name, "` twice", problem, fix]),
            _ => self.fault(
                param,
                &["`", other, "`", first, "`", name, "` and ", "@", second, "it", too, problem, fix],
            ),
        }
    }

    const fn never_matches(&self, solver: &Solver<'_, '_>, query: usize) -> Option<Fault> {
        let plan = &*solver.plan;
        let (needs, forbids) = (plan.nodes[solver.clash.0 as usize], plan.nodes[solver.clash.1 as usize]);
        let name = plan.name(solver.clash.0);
        let mut why = Text::new();
        if solver.branched {
            why.push(&["no branch of its `Or` can hold. In the last, "]);
        }
        match needs.op {
            Op::Requires => {
                why.push(&["it needs `", plan.name(needs.guard), "`, which requires `", name, "`, "])
            }
            _ => why.push(&["it needs `", name, "`, "]),
        }
        match forbids.op {
            Op::Excludes => why.push(&["and `", plan.name(forbids.guard), "`, which excludes `", name, "`."]),
            _ => why.push(&["but `Without<", name, ">` rules that out."]),
        }
        // Rules belong to no parameter, and count as the first.
        let mut param = plan.nodes[plan.roots[query].node as usize].param;
        let mut nodes: &[Node] = &[needs, forbids];
        while let [node, rest @ ..] = nodes {
            let own = if matches!(node.op, Op::Term(_)) {
                node.param
            } else {
                plan.nodes[node.guard as usize].param
            };
            if query == 0 && own > param && self.params[own as usize].facts().has(Facts::PER_ENTITY) {
                param = own;
            }
            nodes = rest;
        }
        let start = if query == 0 && self.params.len() > 1 { "with " } else { "" };
        let verb = if start.is_empty() { " can never match: " } else { ", it can never match an entity: " };
        self.fault(param as usize, &[start, "@", verb, why.as_str(), "\nRemove one of the two."])
    }
}

/// How many leaves of `access` have one of `facts`, and one more if an earlier parameter does.
const fn count(access: &Access, facts: Facts, earlier: Facts) -> usize {
    let mut sum = earlier.has(facts) as usize;
    let Access::All(mut parts) = *access else { return sum + access.facts().has(facts) as usize };
    while let [part, rest @ ..] = parts {
        sum += count(part, facts, Facts::NONE);
        parts = rest;
    }
    sum
}

/// Whether two terms on one entity would lend a `&mut` beside another reference.
const fn aliases(a: Term, b: Term) -> bool {
    matches!((a, b), (Term::Write, Term::Read | Term::Write) | (Term::Read, Term::Write))
}

/// The same across two queries, where a filter also must not watch what the other writes.
const fn races(a: Term, b: Term) -> bool {
    aliases(a, b)
        || matches!(a, Term::Write) && b.is_tracking()
        || matches!(b, Term::Write) && a.is_tracking()
}

const fn verb(op: Op) -> &'static str {
    match op {
        Op::Term(Term::Write) | Op::Shared(Share::ResMut) => " writes ",
        Op::Term(Term::With) => " has ",
        Op::Term(Term::Added | Term::Changed) => " filters on changes, which reads ",
        Op::Shared(Share::EventWriter) => " sends ",
        _ => " reads ",
    }
}
