//! Whether one query's data asks for no more than another query has.
//!
//! Narrower data must match every entity of the wider query, and may borrow a component only on the
//! entities, and in the way, that the wider one does. The analysis of the wider query then covers it.

use super::{Access, Term, once_per_run};
use crate::support::Text;
use crate::types::Subject;

/// Descriptions that the entity is known to match, as a list.
struct Matched<'a>(&'static Access, Option<&'a Self>);

/// Defines the check. It is needed as a `const fn` that compares keys, and as a plain one that compares
/// real types, and a `const fn` cannot call a comparison that is passed to it.
macro_rules! check {
    ($module:ident, [$($constness:tt)?], |$a:ident, $b:ident| $same:expr) => {
        mod $module {
            use super::{Access, Matched, Subject, Term, Text, once_per_run, refusal};

            $($constness)? fn same($a: &Subject, $b: &Subject) -> bool {
                $same
            }

            /// Whether two descriptions of query data are the same.
            $($constness)? fn equal(a: &Access, b: &Access) -> bool {
                match (*a, *b) {
                    (Access::Entity, Access::Entity) => true,
                    (Access::Term(x, ours), Access::Term(y, theirs)) => x as u8 == y as u8 && same(ours, theirs),
                    (Access::Join(x, ours, a), Access::Join(y, theirs, b)) => {
                        x as u8 == y as u8 && same(ours, theirs) && equal(a, b)
                    }
                    (Access::Optional(a), Access::Optional(b)) => equal(a, b),
                    (Access::All(mut ours), Access::All(mut theirs)) => {
                        while let ([a, our_rest @ ..], [b, their_rest @ ..]) = (ours, theirs) && equal(a, b) {
                            (ours, theirs) = (our_rest, their_rest);
                        }
                        ours.is_empty() && theirs.is_empty()
                    }
                    // What is not known to be equal is refused.
                    _ => false,
                }
            }

            /// Whether `access` has this very join, perhaps in an `Option` if `optional`.
            $($constness)? fn has_join(access: &Access, join: &Access, optional: bool) -> bool {
                match *access {
                    Access::Join(..) => equal(access, join),
                    Access::All(mut parts) => {
                        while let [part, rest @ ..] = parts {
                            if has_join(part, join, optional) {
                                return true;
                            }
                            parts = rest;
                        }
                        false
                    }
                    Access::Optional(inner) => optional && has_join(inner, join, optional),
                    Access::Entity | Access::Term(..) | Access::Any(_) | once_per_run!() => false,
                }
            }

            $($constness)? fn matches_join(matched: &Matched<'_>, join: &Access) -> bool {
                has_join(matched.0, join, false) || matches!(matched.1, Some(outer) if matches_join(outer, join))
            }

            /// Whether every match of `access` has the component.
            $($constness)? fn requires(access: &Access, subject: &Subject) -> bool {
                match *access {
                    Access::Term(term, own) => term.is_required() && same(own, subject),
                    Access::All(mut parts) => {
                        while let [part, rest @ ..] = parts {
                            if requires(part, subject) {
                                return true;
                            }
                            parts = rest;
                        }
                        false
                    }
                    Access::Entity | Access::Join(..) | Access::Any(_) | Access::Optional(_) | once_per_run!() => false,
                }
            }

            $($constness)? fn has(matched: &Matched<'_>, subject: &Subject) -> bool {
                requires(matched.0, subject) || matches!(matched.1, Some(outer) if has(outer, subject))
            }

            /// Whether the entity is certain to match the data `access`.
            $($constness)? fn is_implied(access: &Access, matched: &Matched<'_>) -> bool {
                match *access {
                    Access::Term(Term::Has, _) | Access::Entity | Access::Optional(_) => true,
                    Access::Term(Term::Read | Term::Write, subject) => has(matched, subject),
                    Access::Join(join, ..) => join.always_matches() || matches_join(matched, access),
                    Access::All(mut parts) => {
                        while let [part, rest @ ..] = parts {
                            if !is_implied(part, matched) {
                                return false;
                            }
                            parts = rest;
                        }
                        true
                    }
                    Access::Term(Term::With | Term::Without | Term::Added | Term::Changed, _)
                    | Access::Any(_)
                    | once_per_run!() => false,
                }
            }

            /// Whether `wide` borrows the entity's component, mutably if `writes`.
            $($constness)? fn borrows(wide: &Access, subject: &Subject, writes: bool, matched: &Matched<'_>) -> bool {
                match *wide {
                    Access::Term(Term::Write, own) => same(own, subject),
                    Access::Term(Term::Read, own) => !writes && same(own, subject),
                    Access::All(mut parts) => {
                        while let [part, rest @ ..] = parts {
                            if borrows(part, subject, writes, matched) {
                                return true;
                            }
                            parts = rest;
                        }
                        false
                    }
                    Access::Optional(inner) => is_implied(inner, matched) && borrows(inner, subject, writes, matched),
                    Access::Term(Term::With | Term::Without | Term::Has | Term::Added | Term::Changed, _)
                    | Access::Entity
                    | Access::Join(..)
                    | Access::Any(_)
                    | once_per_run!() => false,
                }
            }

            /// The first thing that `narrow` asks for and `wide` does not have.
            pub(super) $($constness)? fn excess(narrow: &'static Access, wide: &Access, matched: &Matched<'_>) -> Option<Text> {
                match *narrow {
                    Access::Entity | Access::Term(Term::Has, _) => None,
                    Access::Term(term @ (Term::Read | Term::Write), subject) => {
                        let where_present = &Matched(narrow, Some(matched));
                        if !borrows(wide, subject, false, where_present) {
                            refusal(subject.name, "`, which this query does not borrow on every entity that has one.\n\
                                Add it to the query's data, or take a second query.")
                        } else if !borrows(wide, subject, matches!(term, Term::Write), where_present) {
                            refusal(subject.name, "` mutably, but this query only reads it.\n\
                                Narrow to a `&`, or make the query's data `&mut`.")
                        } else if !has(matched, subject) {
                            refusal(subject.name, "`, which is optional in this query, so some of its entities \
                                would not match.\nNarrow to an `Option` of it.")
                        } else {
                            None
                        }
                    }
                    Access::All(mut parts) => {
                        while let [part, rest @ ..] = parts {
                            if let Some(text) = excess(part, wide, matched) {
                                return Some(text);
                            }
                            parts = rest;
                        }
                        None
                    }
                    // The analysis lets a join read any entity, so it covers the join wherever that matches.
                    Access::Join(_, relation, _) if !has_join(wide, narrow, true) => {
                        refusal(relation.name, "` in a join that this query does not have.\n\
                            Add the same join to the query's data, or take a second query.")
                    }
                    Access::Join(_, relation, _) if !is_implied(narrow, matched) => {
                        refusal(relation.name, "` in a join that is optional in this query, so some of its entities \
                            would not match.\nNarrow to an `Option` of it.")
                    }
                    Access::Join(..) => None,
                    Access::Optional(inner) => excess(inner, wide, &Matched(inner, Some(matched))),
                    Access::Term(Term::With | Term::Without | Term::Added | Term::Changed, _)
                    | Access::Any(_)
                    | once_per_run!() => refusal("Data", "` that is not the entity's own.\nTake a second query."),
                }
            }
        }
    };
}
check!(by_key, [const], |a, b| a.key == b.key);
check!(by_identity, [], |a, b| a.identity() == b.identity());

#[expect(clippy::unnecessary_wraps, reason = "each caller returns it as it is")]
const fn refusal(name: &str, why: &str) -> Option<Text> {
    let mut text = Text::new();
    text.push(&["`narrow` asks for `", name, why]);
    Some(text)
}

impl Access {
    /// Fails the build if this data asks for more than the query `wide` has. It cannot tell the
    /// instances of a generic type apart, and accepts one for another.
    #[track_caller]
    pub(crate) const fn check_narrows(&'static self, wide: &'static Self) {
        if let Some(text) = by_key::excess(self, wide, &Matched(wide, None)) {
            panic!("{}", text.as_str());
        }
    }

    /// The same check on the real types. Returns what the user is told.
    pub(crate) fn excess_over(&'static self, wide: &'static Self) -> Option<Text> {
        by_identity::excess(self, wide, &Matched(wide, None))
    }
}
