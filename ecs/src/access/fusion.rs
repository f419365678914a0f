//! Whether two per-entity systems give the same result when they take turns on blocks of rows.
//!
//! Both visit an entity's own components in the same order either way, so those never clash. Everything else
//! that one writes and the other uses does, unless the two can be shown never to reach the same entity.

use alloc::vec::Vec;

use super::check::can_match_all;
use super::{Access, Facts, SharedUse, Term};
use crate::error::FusionProblem;
use crate::types::Subject;

/// How a system gets at something.
#[derive(Clone, Copy)]
enum Route {
    /// It is a component of the entity that the system is called for.
    Own,
    /// Through this query.
    Query(&'static Access),
    /// Through this query, which is copied before the first member of the group is called.
    Copied(&'static Access),
    /// Through a join, which can lead to any entity.
    Join,
    /// Through a join inside a query that is copied.
    CopiedJoin,
    /// It is a resource, or the values of links.
    Shared,
    Events,
}

#[derive(Clone, Copy)]
struct Use {
    subject: &'static Subject,
    route: Route,
    writes: bool,
}

/// What one member of a fused group uses.
pub(crate) struct MemberUses {
    access: &'static Access,
    uses: Vec<Use>,
}

/// Why two members cannot be fused.
pub(crate) struct Clash {
    pub problem: FusionProblem,
    pub type_name: &'static str,
    /// Whether the problem is described from the side of the later member.
    pub blames_later: bool,
}

impl MemberUses {
    pub fn of(access: &'static Access) -> Self {
        let mut member = Self { access, uses: Vec::new() };
        member.add(access, Route::Own);
        member
    }

    fn add(&mut self, access: &'static Access, route: Route) {
        let mut push = |subject, route, writes| self.uses.push(Use { subject, route, writes });
        match *access {
            Access::All(parts) | Access::Any(parts) | Access::Set(parts) => {
                parts.iter().for_each(|part| self.add(part, route));
            }
            Access::Optional(inner) => self.add(inner, route),
            Access::Query(inner) => self.add(inner, Route::Query(inner)),
            Access::Copied(inner) => self.add(inner, Route::Copied(inner)),
            Access::Term(term, subject) => match term {
                Term::Read | Term::Added | Term::Changed => push(subject, route, false),
                Term::Write => push(subject, route, true),
                Term::With | Term::Without | Term::Has => {}
            },
            Access::Join(join, relation, inner) => {
                if join.yields_links() {
                    push(relation, Route::Shared, false);
                }
                let far_side = match route {
                    Route::Copied(_) | Route::CopiedJoin => Route::CopiedJoin,
                    Route::Own | Route::Query(_) | Route::Join | Route::Shared | Route::Events => Route::Join,
                };
                self.add(inner, far_side);
            }
            Access::Shared(share, subject) => match share {
                SharedUse::Res | SharedUse::Links | SharedUse::EventReader => {
                    push(subject, Route::Shared, false)
                }
                SharedUse::ResMut | SharedUse::LinksMut => push(subject, Route::Shared, true),
                SharedUse::EventWriter => push(subject, Route::Events, true),
                // These change only between systems.
                SharedUse::Removed | SharedUse::View => {}
            },
            // `clash_with` has the rule for `Commands`, and a system that takes the manager is never a member.
            Access::Entity | super::names_no_type!() => {}
        }
    }

    /// Each pair of uses of one type, of which at least one writes.
    fn contested<'a>(&'a self, later: &'a Self) -> impl Iterator<Item = (Use, Use)> + 'a {
        let pairs = self.uses.iter().flat_map(|&ours| later.uses.iter().map(move |&theirs| (ours, theirs)));
        pairs.filter(|(a, b)| (a.writes || b.writes) && a.subject.identity() == b.subject.identity())
    }

    /// The first reason why this member and one that runs after it cannot be fused. Neither names a sparse
    /// component outside a join or a copy.
    pub fn clash_with(&self, later: &Self) -> Option<Clash> {
        let (ours, theirs) = (self.access.facts(), later.access.facts());
        if ours.has(Facts::COMMANDS) && theirs.has(Facts::COMMANDS) {
            return Some(Clash {
                problem: FusionProblem::Commands,
                type_name: "Commands",
                blames_later: false,
            });
        }
        self.contested(later).find_map(|(a, b)| {
            let can_meet = |first, second| {
                // Links keep entities apart within one table, where two writers would mark one log out of order.
                a.writes && b.writes && a.subject.tracked && ours.or(theirs).has(Facts::JOINS)
                    || can_match_all(&[first, second, &Access::Term(Term::With, a.subject)])
            };
            let (problem, blames_later, clashes) = match (a.route, b.route) {
                (Route::Events, _) | (_, Route::Events) => (FusionProblem::Events, false, true),
                (Route::Shared, _) | (_, Route::Shared) => (FusionProblem::Shared, !a.writes, true),
                // The earlier member's copy is made before the later one writes, as it would be in turn.
                (Route::Own, Route::Own) | (Route::Copied(_) | Route::CopiedJoin, _) => return None,
                (Route::Own, Route::Copied(copy)) => (FusionProblem::Near, true, can_meet(self.access, copy)),
                (Route::Query(query), Route::Copied(copy)) => {
                    (FusionProblem::Near, true, can_meet(query, copy))
                }
                (Route::Join, _) => (FusionProblem::OtherEntities, false, true),
                (Route::Own | Route::Query(_), Route::CopiedJoin) => (FusionProblem::Near, true, true),
                (Route::Own | Route::Query(_), Route::Join) => (FusionProblem::OtherEntities, true, true),
                (Route::Own, Route::Query(query)) => {
                    (FusionProblem::OtherEntities, true, can_meet(self.access, query))
                }
                (Route::Query(query), Route::Own) => {
                    (FusionProblem::OtherEntities, false, can_meet(query, later.access))
                }
                (Route::Query(first), Route::Query(second)) => {
                    (FusionProblem::OtherEntities, a.writes, can_meet(first, second))
                }
            };
            clashes.then_some(Clash { problem, type_name: a.subject.name, blames_later })
        })
    }

    /// Whether one of the two writes anything that the other uses, on whichever entity.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        self.contested(other).next().is_some()
    }

    /// Whether both write one tracked component.
    pub fn shares_a_log_with(&self, other: &Self) -> bool {
        self.contested(other).any(|(a, b)| a.writes && b.writes && a.subject.tracked)
    }
}
