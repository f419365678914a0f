//! The solver on its own: small cases, its limits, and random formulas against brute force.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

use super::formula::{Formula, Index};
use super::solve::Solver;
use super::{Access, Role, Site, Term};
use crate::types::{Kind, Rules, Subject};

type Tree = &'static Access;

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

/// A tracked component. Those with one `number` have one key.
fn component(number: usize) -> Subject {
    Subject::new(Kind::Component, "C", number as u64, "", || 0).tracked()
}

/// `count` components. Each rule is a pair of positions: the one with the rule, and the one it names.
#[allow(unsafe_code)]
fn components(
    count: usize,
    requires: &[(usize, usize)],
    excludes: &[(usize, usize)],
) -> Vec<&'static Subject> {
    let places: Vec<_> =
        (0..count).map(|_| Box::into_raw(Box::new(Rules { requires: &[], excludes: &[] }))).collect();
    // SAFETY: the rules are leaked, and their last write is below, before anything reads them.
    let subjects: Vec<_> =
        (0..count).map(|n| leak(unsafe { component(n).with_rules_at(places[n]) })).collect();
    for (owner, place) in places.into_iter().enumerate() {
        let named = |rules: &[(usize, usize)]| {
            &*Vec::leak(rules.iter().filter(|rule| rule.0 == owner).map(|rule| subjects[rule.1]).collect())
        };
        // SAFETY: `place` is a live allocation that nothing borrows yet.
        unsafe { place.write(Rules { requires: named(requires), excludes: named(excludes) }) };
    }
    subjects
}

fn term(term: Term, subject: &'static Subject) -> Tree {
    leak(Access::Term(term, subject))
}

fn all(parts: impl IntoIterator<Item = Tree>) -> Tree {
    leak(Access::All(Vec::leak(Vec::from_iter(parts))))
}

fn any(parts: impl IntoIterator<Item = Tree>) -> Tree {
    leak(Access::Any(Vec::leak(Vec::from_iter(parts))))
}

fn optional(inner: Tree) -> Tree {
    leak(Access::Optional(inner))
}

/// Calls `test` with a solver for `queries`, and the root of each.
fn with_solver<R>(queries: &[Tree], test: impl FnOnce(&mut Solver<'_, '_>, &[Index]) -> R) -> R {
    let params: Vec<_> = queries.iter().map(|&query| leak(Access::Query(query))).collect();
    let (mut nodes, mut trail) = (Formula::blank_nodes::<1024>(), [0; 2048]);
    let mut formula = Formula::new(&mut nodes, &params);
    while let Some(subject) = formula.next_subject() {
        formula.assign_variable(subject, subject.key);
    }
    assert!(!formula.overflowed);
    let roots: Vec<_> = formula.roots[1..formula.queries].iter().map(|root| root.node).collect();
    test(&mut Solver::new(&mut formula, &mut trail), &roots)
}

fn can_match_all(queries: &[Tree]) -> bool {
    with_solver(queries, |solver, roots| solver.can_match(roots))
}

#[test]
fn without_rules_out_what_is_required_but_not_what_is_optional() {
    let a = leak(component(0));
    let without = term(Term::Without, a);
    for required in [Term::Read, Term::Write, Term::With, Term::Added, Term::Changed] {
        assert!(!can_match_all(&[term(required, a), without]));
        assert!(can_match_all(&[optional(term(required, a)), without]));
    }
    assert!(can_match_all(&[term(Term::Has, a), without]));
}

#[test]
fn requires_is_followed_through_a_cycle_and_excludes_works_both_ways() {
    let c = components(4, &[(0, 1), (1, 2), (2, 1)], &[(2, 3)]);
    assert!(!can_match_all(&[term(Term::With, c[0]), term(Term::Without, c[2])]));
    assert!(can_match_all(&[term(Term::With, c[2]), term(Term::Without, c[0])]));
    assert!(!can_match_all(&[term(Term::With, c[0]), term(Term::With, c[3])]));
    assert!(!can_match_all(&[term(Term::With, c[3]), term(Term::With, c[0])]));
}

#[test]
fn a_clash_names_the_term_that_needs_and_then_the_one_that_forbids() {
    let a = leak(component(0));
    with_solver(&[term(Term::Without, a), term(Term::Read, a)], |solver, roots| {
        assert!(!solver.can_match(roots));
        assert_eq!((solver.clash, solver.branched), ((roots[1] + 1, roots[0] + 1), false));
    });
}

/// Each of `holes + 1` pigeons sits in a hole, and no two share one. Only a long search refutes it.
fn pigeons(holes: usize) -> Tree {
    let sits = |how, pigeon, hole| term(how, leak(component(pigeon * holes + hole)));
    let alone = |pigeon, hole| {
        all((0..=holes)
            .map(|other| sits(if other == pigeon { Term::With } else { Term::Without }, other, hole)))
    };
    all((0..=holes).map(|pigeon| any((0..holes).map(|hole| alone(pigeon, hole)))))
}

#[test]
#[cfg_attr(miri, ignore = "too slow")]
fn a_search_that_passes_the_limit_proves_nothing_and_the_system_is_refused() {
    let solve =
        |holes| with_solver(&[pigeons(holes)], |solver, roots| (solver.can_match(roots), solver.exhausted));
    assert_eq!(solve(3), (false, false));
    assert_eq!(solve(8), (true, true));
    let params = Vec::leak(vec![pigeons(8)]);
    let violation =
        Site { role: Role::Query, name: "", names: &[""], params }.check().expect("it is refused");
    assert!(violation.message().contains("too many combinations"));
}

const COMPONENTS: usize = 5;

/// A linear congruential generator.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }

    fn rules(&mut self) -> Vec<(usize, usize)> {
        (0..self.below(3)).map(|_| (self.below(COMPONENTS), self.below(COMPONENTS))).collect()
    }

    fn model(&mut self, depth: usize) -> Model {
        use Term::{Added, Changed, Has, Read, With, Without, Write};
        let parts = |random: &mut Self| (0..=random.below(3)).map(|_| random.model(depth - 1)).collect();
        match if depth == 0 { 0 } else { self.below(6) } {
            0 => {
                let terms = [Read, Write, With, Added, Changed, Has, Without, Without, Without, Without];
                Model::Term(terms[self.below(terms.len())], self.below(COMPONENTS))
            }
            1 | 2 => Model::All(parts(self)),
            3 | 4 => Model::Any(parts(self)),
            _ => Model::Optional(Box::new(self.model(depth - 1))),
        }
    }
}

/// A query, for brute force. A `set` has a bit for each component of an entity.
#[derive(Debug)]
enum Model {
    Term(Term, usize),
    All(Vec<Model>),
    Any(Vec<Model>),
    Optional(Box<Model>),
}

fn has(set: u32, component: usize) -> bool {
    set & 1 << component != 0
}

impl Model {
    fn matches(&self, set: u32) -> bool {
        match self {
            Self::Term(Term::Has, _) | Self::Optional(_) => true,
            Self::Term(term, component) => has(set, *component) != (*term == Term::Without),
            Self::All(parts) => parts.iter().all(|part| part.matches(set)),
            Self::Any(parts) => parts.iter().any(|part| part.matches(set)),
        }
    }

    /// For each node in pre-order, whether it holds along with the inside of each `Option` around it.
    fn holds_by_node(&self, set: u32, options_hold: bool, list: &mut Vec<bool>) {
        list.push(options_hold && self.matches(set));
        match self {
            Self::Term(..) => {}
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().for_each(|part| part.holds_by_node(set, options_hold, list));
            }
            Self::Optional(inner) => inner.holds_by_node(set, options_hold && inner.matches(set), list),
        }
    }

    fn tree(&self, subjects: &[&'static Subject]) -> Tree {
        match self {
            Self::Term(how, component) => term(*how, subjects[*component]),
            Self::All(parts) => all(parts.iter().map(|part| part.tree(subjects))),
            Self::Any(parts) => any(parts.iter().map(|part| part.tree(subjects))),
            Self::Optional(inner) => optional(inner.tree(subjects)),
        }
    }
}

#[test]
#[cfg_attr(miri, ignore = "too slow")]
fn the_solver_agrees_with_trying_every_set_of_components() {
    let (mut random, mut verdicts) = (Random(1), [0; 2]);
    for _ in 0..2000 {
        let (requires, excludes) = (random.rules(), random.rules());
        let subjects = components(COMPONENTS, &requires, &excludes);
        let (a, b) = (random.model(3), random.model(3));
        let case = (&a, &b, &requires, &excludes);
        let sets: Vec<u32> = (0..1 << COMPONENTS)
            .filter(|&set| requires.iter().all(|&(owner, other)| !has(set, owner) || has(set, other)))
            .filter(|&set| excludes.iter().all(|&(owner, other)| !has(set, owner) || !has(set, other)))
            .filter(|&set| a.matches(set))
            .collect();
        let both = sets.iter().filter(|&&set| b.matches(set)).map(|&set| {
            let mut list = Vec::new();
            b.holds_by_node(set, true, &mut list);
            list
        });
        let both: Vec<_> = both.collect();
        // One solver takes every question, so each must leave nothing behind for the next.
        with_solver(&[a.tree(&subjects), b.tree(&subjects)], |solver, roots| {
            assert_eq!(solver.can_match(&roots[..1]), !sets.is_empty(), "{case:?}");
            let first = roots[1] + 1;
            for node in first..solver.formula.nodes[roots[1] as usize].end {
                let expected = both.iter().any(|holds| holds[usize::from(node - first)]);
                assert_eq!(
                    solver.can_match(&[roots[0], roots[1], node]),
                    expected,
                    "node {node} of {case:?}"
                );
                verdicts[usize::from(expected)] += 1;
            }
            let forced = solver.forced_by(roots[0]);
            for variable in
                solver.formula.nodes[..solver.formula.len].iter().filter(|node| node.ordinal < 128)
            {
                let key = variable.subject.expect("a variable has a type").key;
                let component = subjects.iter().position(|subject| subject.key == key).expect("it is ours");
                let ruled_out = |set| if has(set, component) { forced.absent } else { forced.present };
                assert!(sets.iter().all(|&set| ruled_out(set) & 1 << variable.ordinal == 0), "{case:?}");
            }
            assert!(!solver.exhausted);
        });
    }
    assert!(verdicts.iter().all(|&count| count > 2000), "both verdicts are common: {verdicts:?}");
}
