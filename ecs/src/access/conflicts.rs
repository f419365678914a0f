//! The rules about the types that parameters name: each has the options that its use needs, every
//! query can match, and no two uses of one type collide.

use super::check::Violation;
use super::formula::{Formula, Index, MAX_QUERIES, NIL, Node, Op};
use super::solve::{Forced, Solver};
use super::{Access, Facts, Role, SharedUse, Site, Term, names_no_type};
use crate::support::Text;

impl Access {
    /// Whether these rules hold without a search, as in most systems: no type comes twice, has rules, or is
    /// used in a way that depends on its options. `seen` has a bit for each key so far, and `size`
    /// counts the parts, to stay clear of every limit.
    pub(super) const fn is_trivially_valid(&self, seen: &mut u128, size: &mut usize) -> bool {
        *size += 1;
        let subject = match *self {
            _ if *size == MAX_QUERIES => return false,
            Self::Term(term, subject) => match term {
                Term::Write if subject.immutable => return false,
                Term::Added | Term::Changed if !subject.tracked => return false,
                Term::Read
                | Term::Write
                | Term::With
                | Term::Without
                | Term::Has
                | Term::Added
                | Term::Changed => subject,
            },
            Self::Shared(share, subject) => match share {
                SharedUse::Removed if !subject.tracked => return false,
                SharedUse::Res
                | SharedUse::ResMut
                | SharedUse::EventReader
                | SharedUse::EventWriter
                | SharedUse::Removed
                | SharedUse::View
                | SharedUse::Links
                | SharedUse::LinksMut => subject,
            },
            Self::Join(..) => return false,
            Self::All(mut parts) | Self::Any(mut parts) | Self::Set(mut parts) => {
                while let [part, rest @ ..] = parts {
                    if !part.is_trivially_valid(seen, size) {
                        return false;
                    }
                    parts = rest;
                }
                return true;
            }
            Self::Optional(inner) | Self::Query(inner) | Self::Copied(inner) => {
                return inner.is_trivially_valid(seen, size);
            }
            Self::Entity | names_no_type!() => return true,
        };
        let before = *seen;
        *seen |= 1 << (subject.key % 128);
        *seen != before && !subject.has_rules()
    }
}

impl Site {
    /// Unless `exact`, the instances of a generic type are one variable. That can only prove more
    /// queries apart; what it would wrongly refuse is left to the run on real types.
    pub(super) const fn check_formula(
        &self,
        formula: &mut Formula<'_>,
        trail: &mut [Index],
        exact: bool,
    ) -> Option<Violation> {
        let mut solver = Solver::new(formula, trail);
        // As bits: the queries that name such a variable. A rule can bring one into any query.
        let (mut index, mut undecidable) = (0, 0u128);
        while index < solver.formula.len {
            if let Node { subject: Some(subject), op, param, query, .. } = solver.formula.nodes[index] {
                if !exact && !subject.exact {
                    undecidable |= match op {
                        Op::Term(_) | Op::Join(_) => 1 << query,
                        Op::Requires { .. } | Op::Excludes { .. } => u128::MAX,
                        Op::Shared(_) | Op::All | Op::Any | Op::Optional => 0,
                    };
                }
                let (verb, rest) = match op {
                    Op::Join(join) => join.missing_option(subject),
                    Op::Term(Term::Write) if subject.immutable => (
                        " writes `",
                        "`, which is immutable or indexed.\nRead it with `&`, and replace it with `add_component`.",
                    ),
                    Op::Term(Term::Added | Term::Changed) | Op::Shared(SharedUse::Removed)
                        if !subject.tracked =>
                    {
                        (
                            " asks what happened to `",
                            "`, which is not tracked.\nAdd `#[component(track)]` to it.",
                        )
                    }
                    Op::Term(
                        Term::Read
                        | Term::Write
                        | Term::With
                        | Term::Without
                        | Term::Has
                        | Term::Added
                        | Term::Changed,
                    )
                    | Op::Shared(
                        SharedUse::Res
                        | SharedUse::ResMut
                        | SharedUse::EventReader
                        | SharedUse::EventWriter
                        | SharedUse::Removed
                        | SharedUse::View
                        | SharedUse::Links
                        | SharedUse::LinksMut,
                    )
                    | Op::All
                    | Op::Any
                    | Op::Optional
                    | Op::Requires { .. }
                    | Op::Excludes { .. } => ("", ""),
                };
                if !verb.is_empty() {
                    return self.violation(param as usize, &["@", verb, subject.name, rest]);
                }
            }
            index += 1;
        }
        let (mut query, mut forced) = (0, [Forced::NOTHING; MAX_QUERIES]);
        while query < solver.formula.queries {
            if undecidable & 1 << query == 0 && !solver.can_match(&[solver.formula.roots[query].node]) {
                return self.never_matches(&solver, query);
            }
            // No filter keeps a query apart from a join.
            if solver.formula.roots[query].near_side.is_none() {
                forced[query] = solver.forced_by(solver.formula.roots[query].node);
            }
            query += 1;
        }
        self.check_pairs(&mut solver, &forced, exact)
    }

    /// Compares every two uses of one type.
    const fn check_pairs(
        &self,
        solver: &mut Solver<'_, '_>,
        forced: &[Forced],
        exact: bool,
    ) -> Option<Violation> {
        // For each query, as bits: the queries that it was compared with, and those found apart.
        let (mut compared, mut apart) = ([0u128; MAX_QUERIES], [0u128; MAX_QUERIES]);
        let mut index = 0;
        while index < solver.formula.len && !solver.exhausted {
            let later = solver.formula.nodes[index];
            let decidable = matches!(later.subject, Some(subject) if exact || subject.exact);
            // What only reads can collide only with what writes.
            let with_all = later.op.writes() || matches!(self.role, Role::Bundle);
            let mut other = match later.op {
                _ if !decidable => NIL,
                _ if with_all => later.previous,
                Op::Term(Term::With | Term::Without | Term::Has)
                | Op::Join(_)
                | Op::All
                | Op::Any
                | Op::Optional
                | Op::Requires { .. }
                | Op::Excludes { .. } => NIL,
                Op::Term(Term::Read | Term::Write | Term::Added | Term::Changed) | Op::Shared(_) => {
                    later.previous_writer
                }
            };
            while other != NIL && solver.count_step() {
                let earlier = solver.formula.nodes[other as usize];
                let next = if with_all { earlier.previous } else { earlier.previous_writer };
                // Most queries that are apart are so without a search.
                let (ours, theirs) = (&forced[later.query as usize], &forced[earlier.query as usize]);
                if earlier.query != later.query
                    && matches!(later.op, Op::Term(_))
                    && (ours.present & theirs.absent | ours.absent & theirs.present) != 0
                {
                    other = next;
                    continue;
                }
                let (query, bit) = (later.query as usize, 1 << earlier.query);
                let (a, b) = (solver.formula.roots[earlier.query as usize], solver.formula.roots[query]);
                let collides = match (earlier.op, later.op) {
                    (Op::Term(_), Op::Term(_)) if matches!(self.role, Role::Bundle) => true,
                    // A copy is complete before anything is borrowed.
                    (Op::Term(_), Op::Term(_)) if a.copied || b.copied => false,
                    (Op::Shared(_), Op::Shared(_)) => earlier.op.writes() || later.op.writes(),
                    (Op::Term(x), Op::Term(y)) if a.near_side.is_some() || b.near_side.is_some() => {
                        if races(x, y) && solver.formula.join_collides(earlier, later) {
                            return self.join_collision(solver.formula, earlier, later);
                        }
                        false
                    }
                    (Op::Term(x), Op::Term(y)) if a.node == b.node => {
                        aliases(x, y) && solver.can_match(&[a.node, other, index as Index])
                    }
                    (Op::Term(x), Op::Term(y)) if a.query_set != b.query_set && races(x, y) => {
                        if compared[query] & bit == 0 {
                            compared[query] |= bit;
                            apart[query] |= if solver.can_match(&[a.node, b.node]) { 0 } else { bit };
                        }
                        apart[query] & bit == 0 && solver.can_match(&[a.node, b.node, other, index as Index])
                    }
                    // A `QuerySet` borrows one query at a time, or `races` found no conflict.
                    (Op::Term(_), Op::Term(_)) => false,
                    (Op::Term(_), Op::Shared(share)) | (Op::Shared(share), Op::Term(_)) => match share {
                        // These read a log or an index of the component, which no term writes.
                        SharedUse::Removed | SharedUse::View => false,
                        // These name no component.
                        SharedUse::Res
                        | SharedUse::ResMut
                        | SharedUse::EventReader
                        | SharedUse::EventWriter
                        | SharedUse::Links
                        | SharedUse::LinksMut => false,
                    },
                    // These borrow nothing.
                    (
                        Op::Join(_)
                        | Op::All
                        | Op::Any
                        | Op::Optional
                        | Op::Requires { .. }
                        | Op::Excludes { .. },
                        _,
                    )
                    | (
                        _,
                        Op::Join(_)
                        | Op::All
                        | Op::Any
                        | Op::Optional
                        | Op::Requires { .. }
                        | Op::Excludes { .. },
                    ) => false,
                };
                if collides && !solver.exhausted {
                    return self.collision(earlier, later, solver.formula.name(other));
                }
                other = next;
            }
            index += 1;
        }
        if solver.exhausted {
            return self.violation(
                0,
                &["its queries and `Or` filters have too many combinations to check.\nSimplify the filters, \
                   take overlapping queries through a `QuerySet`, or split it in two."],
            );
        }
        None
    }

    const fn collision(&self, earlier: Node, later: Node, name: &str) -> Option<Violation> {
        let (first, second) = (verb(earlier.op), verb(later.op));
        let (problem, fix) = match (self.role, later.op) {
            (Role::Bundle, _) => (", but an entity has at most one.\n", "Remove one of the two."),
            _ if matches!(later.subject, Some(subject) if subject.non_send.is_some()) => {
                (".\n", "Take it once: `NonSendMut` reads too.")
            }
            (_, Op::Shared(SharedUse::Res | SharedUse::ResMut)) => {
                (".\n", "Take it once: `ResMut` reads too.")
            }
            (_, Op::Shared(SharedUse::Links | SharedUse::LinksMut)) => (
                ".\n",
                "Keep one `RelationsMut`, which reads too, and reach the linked entities through a `Query`.",
            ),
            (_, Op::Shared(SharedUse::EventWriter)) if earlier.op.writes() => {
                (".\n", "Keep one `EventWriter`.")
            }
            (_, Op::Shared(_)) => {
                (".\n", "Read these events in one system and send them in another, or send another type.")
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
                self.violation(param, &["@", first, "`", name, "` and also", second, "it", problem, fix])
            }
            (true, false) => self.violation(param, &["@", first, "`", name, "` twice", problem, fix]),
            _ => self.violation(
                param,
                &["`", other, "`", first, "`", name, "` and ", "@", second, "it", too, problem, fix],
            ),
        }
    }

    const fn never_matches(&self, solver: &Solver<'_, '_>, query: usize) -> Option<Violation> {
        let formula = &*solver.formula;
        let (needs, forbids) =
            (formula.nodes[solver.clash.0 as usize], formula.nodes[solver.clash.1 as usize]);
        let name = formula.name(solver.clash.0);
        let mut why = Text::new();
        if solver.branched {
            why.push(&["every branch of an `Or` is ruled out. In the last, "]);
        }
        if let Op::Requires { owner } = needs.op {
            why.push(&["an entity would need `", formula.name(owner), "`, which requires `", name, "`, "]);
        } else if let Op::Join(_) = needs.op {
            why.push(&["an entity would need a `", name, "` link, "]);
        } else {
            why.push(&["an entity would need `", name, "`, "]);
        }
        if let Op::Excludes { owner } = forbids.op {
            why.push(&["and `", formula.name(owner), "`, which excludes `", name, "`."]);
        } else if let Op::Join(_) = forbids.op {
            why.push(&["but `Unlinked<", name, ">` rules that out."]);
        } else {
            why.push(&["but `Without<", name, ">` rules that out."]);
        }
        if matches!(self.role, Role::Rules) {
            return self
                .violation(0, &["it can never be added: ", why.as_str(), "\nRemove one of the two rules."]);
        }
        // Rules belong to no parameter, and count as the first.
        let mut param = formula.nodes[formula.roots[query].node as usize].param;
        let mut nodes: &[Node] = &[needs, forbids];
        while let [node, rest @ ..] = nodes {
            let own = match node.op {
                Op::Requires { owner } | Op::Excludes { owner } => formula.nodes[owner as usize].param,
                Op::Term(_) | Op::Join(_) | Op::Shared(_) | Op::All | Op::Any | Op::Optional => node.param,
            };
            if query == 0 && own > param && self.params[own as usize].facts().has(Facts::PER_ENTITY) {
                param = own;
            }
            nodes = rest;
        }
        let who = if query == 0 && self.params.len() > 1 { "its parameters" } else { "@" };
        let never =
            if matches!(self.role, Role::Bundle) { " can never be added: " } else { " can never match: " };
        self.violation(param as usize, &[who, never, why.as_str(), "\nRemove one of the two."])
    }
}

/// Whether two terms on one entity would give a `&mut` beside another reference.
const fn aliases(a: Term, b: Term) -> bool {
    match (a, b) {
        (Term::Write, Term::Read | Term::Write) | (Term::Read, Term::Write) => true,
        (Term::Read, Term::Read)
        | (Term::With | Term::Without | Term::Has | Term::Added | Term::Changed, _)
        | (_, Term::With | Term::Without | Term::Has | Term::Added | Term::Changed) => false,
    }
}

/// The same across two queries, where a filter also must not read change ticks that the other writes.
const fn races(a: Term, b: Term) -> bool {
    match (a, b) {
        (Term::Write, Term::Read | Term::Write | Term::Added | Term::Changed)
        | (Term::Read | Term::Added | Term::Changed, Term::Write) => true,
        (Term::Read | Term::Added | Term::Changed, Term::Read | Term::Added | Term::Changed)
        | (Term::With | Term::Without | Term::Has, _)
        | (_, Term::With | Term::Without | Term::Has) => false,
    }
}

const fn verb(op: Op) -> &'static str {
    match op {
        Op::Term(Term::Write) | Op::Shared(SharedUse::ResMut | SharedUse::LinksMut) => " writes ",
        Op::Term(Term::With) => " has ",
        Op::Term(Term::Added | Term::Changed) => " filters on changes, which reads ",
        Op::Shared(SharedUse::EventWriter) => " sends ",
        Op::Term(Term::Read | Term::Without | Term::Has)
        | Op::Shared(
            SharedUse::Res | SharedUse::EventReader | SharedUse::Removed | SharedUse::View | SharedUse::Links,
        )
        | Op::Join(_)
        | Op::All
        | Op::Any
        | Op::Optional
        | Op::Requires { .. }
        | Op::Excludes { .. } => " reads ",
    }
}
