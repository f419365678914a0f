//! What is checked, the two runs of the check, and how a violation reaches the user.

use super::Access;
use super::formula::{Formula, Index};
use super::solve::Solver;
use crate::error::{Error, Result};
use crate::support::Text;

/// Nodes for the usual system: setting up more would slow down every `cargo check`.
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
    /// A function marked `#[observer]`.
    Observer,
    /// A query outside any system.
    Query,
    /// A bundle, whose parameters are its fields.
    Bundle,
    /// The `requires` and `excludes` of a component, which is the one parameter.
    Rules,
}

/// A system, query or bundle to check, with the names that its error message uses.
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
pub struct Violation {
    param: usize,
    text: Text,
}

impl Violation {
    /// The parameter that it is reported on.
    pub const fn param(&self) -> usize {
        self.param
    }

    /// What the user is told.
    pub const fn message(&self) -> &str {
        self.text.as_str()
    }
}

/// Fails the build if there is a violation in parameter `param`. The error is shown at the caller.
#[track_caller]
pub const fn blame(violation: &Option<Violation>, param: usize) {
    if let Some(violation) = violation
        && violation.param == param
    {
        panic!("{}", violation.text.as_str());
    }
}

/// Calls `solve` with the formula of `params` on their real types, and a trail for it. Returns `None` if it is too large.
fn with_real_types<T>(params: &[&Access], solve: impl Fn(&mut Formula<'_>, &mut [Index]) -> T) -> Option<T> {
    [FEW_NODES, MAX_NODES].into_iter().find_map(|capacity| {
        let mut nodes = alloc::vec![Formula::blank_nodes::<1>()[0]; capacity];
        let mut formula = Formula::new(&mut nodes, params);
        while let Some(subject) = formula.next_subject() {
            formula.assign_variable(subject, subject.identity());
        }
        (!formula.overflowed).then(|| solve(&mut formula, &mut alloc::vec![0; 2 * capacity]))
    })
}

/// Whether one entity can pass the per-entity terms of all of `parts`. What is too large to decide counts as yes.
pub(super) fn can_match_all(parts: &[&Access]) -> bool {
    with_real_types(parts, |formula, trail| {
        let root = formula.roots[0].node;
        Solver::new(formula, trail).can_match(&[root])
    })
    .unwrap_or(true)
}

impl Site {
    /// A query or bundle that has no name, and counts as one parameter.
    pub(crate) const fn unnamed(role: Role, params: &'static [&'static Access; 1]) -> Self {
        Self { role, name: "", names: &[""], params }
    }

    /// The check as the compiler runs it, which accepts what it cannot decide.
    pub const fn check(&self) -> Option<Violation> {
        if let Some(violation) = self.check_kinds() {
            return Some(violation);
        }
        if Access::All(self.params).is_trivially_valid(&mut 0, &mut 0) {
            return None;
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
        let violation = self.check_kinds().or_else(|| {
            with_real_types(self.params, |formula, trail| self.check_formula(formula, trail, true))
                .unwrap_or_else(|| self.too_large())
        });
        violation.map_or(Ok(()), |violation| Err(Error::Conflict { message: violation.text.as_str().into() }))
    }

    /// `Err` if the formula needs more than `N` nodes.
    const fn check_by_key<const N: usize>(&self) -> Result<Option<Violation>, ()> {
        let mut nodes = Formula::blank_nodes::<N>();
        let mut formula = Formula::new(&mut nodes, self.params);
        while let Some(subject) = formula.next_subject() {
            formula.assign_variable(subject, subject.key);
        }
        if formula.overflowed {
            return Err(());
        }
        Ok(self.check_formula(&mut formula, [[0; N]; 2].as_flattened_mut(), false))
    }

    /// A violation in `param`. In `parts`, a lone `@` stands for that parameter's name.
    pub(super) const fn violation(&self, param: usize, mut parts: &[&str]) -> Option<Violation> {
        let mut text = Text::new();
        if !self.name.is_empty() {
            let kind = match self.role {
                Role::Bundle => "bundle `",
                Role::Condition => "condition `",
                Role::Observer => "observer `",
                Role::Rules => "component `",
                Role::System | Role::Parallel | Role::Query => "system `",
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
        Some(Violation { param, text })
    }

    const fn too_large(&self) -> Option<Violation> {
        self.violation(
            0,
            &["this is too large to check: the limits are 127 queries and 2,048 terms, counting each \
               tuple, `requires` and `excludes`.\nSplit it in two."],
        )
    }
}
