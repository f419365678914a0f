//! Whether one query's data asks for no more than another query has.
//!
//! Narrower data must match every entity of the wider query, and may borrow a component only on the
//! entities, and in the way, that the wider one does. The analysis of the wider query then covers it.

use super::{Access, Term};
use crate::support::Text;
use crate::types::Subject;

/// The pattern for the parts of a description that no query's data or filter has.
macro_rules! no_query_term {
    () => {
        Access::Query(_)
            | Access::Copied(_)
            | Access::Set(_)
            | Access::Shared(..)
            | Access::Trigger(..)
            | Access::Local
            | Access::Commands
            | Access::ParCommands
            | Access::Manager
            | Access::ManagerMut
    };
}

/// Descriptions that the entity is known to match, as a list.
struct Matched<'a>(&'static Access, Option<&'a Self>);

/// Defines the check. It is needed as a `const fn` that compares keys, and as a plain one that compares
/// real types, and a `const fn` cannot call a comparison that is passed to it.
macro_rules! check {
    ($module:ident, [$($constness:tt)?], |$a:ident, $b:ident| $same:expr) => {
        mod $module {
            use super::{Access, Matched, Subject, Term, Text, refusal};

            $($constness)? fn same($a: &Subject, $b: &Subject) -> bool {
                $same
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
                    Access::Entity | Access::Any(_) | Access::Optional(_) | no_query_term!() => false,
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
                    | no_query_term!() => false,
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
                    | Access::Any(_)
                    | no_query_term!() => false,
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
                    Access::Optional(inner) => excess(inner, wide, &Matched(inner, Some(matched))),
                    Access::Term(Term::With | Term::Without | Term::Added | Term::Changed, _)
                    | Access::Any(_)
                    | no_query_term!() => refusal("Data", "` that is not the entity's own.\nTake a second query."),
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
