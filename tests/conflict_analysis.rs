//! The conflict analysis is exact: on random systems it agrees with trying every set of a few
//! components. What the compiler cannot decide, it decides before the body first runs.

use ecs::__private::{Access, Kind, Param, Role, Rules, Site, Subject};
use ecs::Error;
use ecs::prelude::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

const COMPONENTS: usize = 5;

/// The components of one entity, as bits.
type Set = u8;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Use {
    Read,
    Write,
    Has,
    With,
    Without,
    Changed,
}

#[derive(Clone, Debug)]
enum Tree {
    Term(Use, usize),
    Tuple(Vec<Tree>),
    Or(Vec<Tree>),
    Option(Box<Tree>),
}

#[derive(Clone, Debug)]
struct Model {
    /// Whether it requires (or else excludes), the component with the rule, and the other one.
    rules: Vec<(bool, usize, usize)>,
    /// One query for a `Query`, and several for a `QuerySet`.
    params: Vec<Vec<Tree>>,
    /// Whether the first query is spelt as per-entity parameters.
    per_entity: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Accepted,
    NeverMatches,
    Overlaps,
}

impl Tree {
    fn matches(&self, set: Set) -> bool {
        match self {
            Self::Term(Use::Has, _) | Self::Option(_) => true,
            Self::Term(how, component) => (set & 1 << component != 0) != (*how == Use::Without),
            Self::Tuple(parts) => parts.iter().all(|part| part.matches(set)),
            Self::Or(parts) => parts.iter().any(|part| part.matches(set)),
        }
    }

    /// What it touches of an entity with `set`.
    fn touches(&self, set: Set) -> Vec<(Use, usize)> {
        match self {
            _ if !self.matches(set) => Vec::new(),
            Self::Term(how, component) => vec![(*how, *component)],
            Self::Tuple(parts) => parts.iter().flat_map(|part| part.touches(set)).collect(),
            Self::Or(_) => self.watches(set),
            Self::Option(inner) => inner.touches(set),
        }
    }

    /// An `Or` also looks into the branches that then fail.
    fn watches(&self, set: Set) -> Vec<(Use, usize)> {
        match self {
            Self::Tuple(parts) | Self::Or(parts) => parts.iter().flat_map(|part| part.watches(set)).collect(),
            _ => self.touches(set),
        }
    }

    fn access(&self, subjects: &[&'static Subject]) -> &'static Access {
        #[derive(Component)]
        struct Any;
        let all = |parts: &[Self]| &*Vec::leak(parts.iter().map(|part| part.access(subjects)).collect());
        leak(match self {
            Self::Term(how, component) => {
                let example = match how {
                    Use::Read => <&Any>::ACCESS,
                    Use::Write => <&mut Any>::ACCESS,
                    Use::Has => Has::<Any>::ACCESS,
                    Use::With => With::<Any>::ACCESS,
                    Use::Without => Without::<Any>::ACCESS,
                    Use::Changed => Changed::<Any>::ACCESS,
                };
                let Access::Term(term, _) = *example else { panic!("{how:?} is a term") };
                Access::Term(term, subjects[*component])
            }
            Self::Tuple(parts) => Access::All(all(parts)),
            Self::Or(parts) => Access::Any(all(parts)),
            Self::Option(inner) => Access::Optional(inner.access(subjects)),
        })
    }
}

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

impl Model {
    fn by_brute_force(&self) -> Verdict {
        let has = |set: Set, component: usize| set & 1 << component != 0;
        let legal =
            |&set: &Set| self.rules.iter().all(|&(requires, a, b)| !has(set, a) || has(set, b) == requires);
        let sets: Vec<Set> = (0..1 << COMPONENTS).filter(legal).collect();
        if self.params.iter().flatten().any(|query| !sets.iter().any(|&set| query.matches(set))) {
            return Verdict::NeverMatches;
        }
        for set in sets {
            let mut touched = Vec::new();
            for (param, queries) in self.params.iter().enumerate() {
                for (member, query) in queries.iter().enumerate() {
                    touched.extend(query.touches(set).into_iter().map(|touch| (param, member, touch)));
                }
            }
            for (position, &(param, member, (how, component))) in touched.iter().enumerate() {
                let mut others = touched.iter().enumerate().filter(|(other, _)| *other != position);
                let collides = |(_, other): (_, &(usize, usize, (Use, usize)))| {
                    let lent_together = other.0 != param || other.1 == member;
                    let borrows = matches!(other.2.0, Use::Read | Use::Write);
                    let watches = other.2.0 == Use::Changed && other.0 != param;
                    other.2.1 == component && lent_together && (borrows || watches)
                };
                if how == Use::Write && others.any(collides) {
                    return Verdict::Overlaps;
                }
            }
        }
        Verdict::Accepted
    }

    fn subjects(&self) -> Vec<&'static Subject> {
        let blank = || Box::into_raw(Box::new(Rules { requires: &[], excludes: &[] }));
        let rules: Vec<*mut Rules> = (0..COMPONENTS).map(|_| blank()).collect();
        let subjects: Vec<_> = (rules.iter().zip(0..))
            .map(|(&rules, seed)| {
                let subject = Subject::new(Kind::Component, "C", seed, "", || 0).tracked();
                // SAFETY: the rules are leaked, and are written only below, before any is read.
                leak(unsafe { subject.with_rules_at(rules) })
            })
            .collect();
        for (owner, &place) in rules.iter().enumerate() {
            let named = |requires| {
                let own = self.rules.iter().filter(|rule| (rule.0, rule.1) == (requires, owner));
                &*Vec::leak(own.map(|rule| subjects[rule.2]).collect())
            };
            // SAFETY: it is a live allocation, and nothing borrows it.
            unsafe { place.write(Rules { requires: named(true), excludes: named(false) }) };
        }
        subjects
    }

    fn by_analysis(&self) -> Verdict {
        let subjects = self.subjects();
        let query = |tree: &Tree| leak(Access::Query(tree.access(&subjects)));
        let params = self.params.iter().enumerate().map(|(position, queries)| match &queries[..] {
            [only] if position == 0 && self.per_entity => only.access(&subjects),
            [only] => query(only),
            _ => leak(Access::Set(Vec::leak(queries.iter().map(query).collect()))),
        });
        let params = Vec::leak(params.chain([Entity::ACCESS]).collect());
        match (Site { role: Role::System, name: "random", names: &["p"; 4], params }).check() {
            None => Verdict::Accepted,
            Some(fault) if fault.message().contains("can never match") => Verdict::NeverMatches,
            Some(fault) if fault.message().contains(" writes ") => Verdict::Overlaps,
            Some(fault) => panic!("{}", fault.message()),
        }
    }
}

fn term(uses: &'static [Use], components: std::ops::Range<usize>) -> impl Strategy<Value = Tree> + Clone {
    (proptest::sample::select(uses), components).prop_map(|(how, component)| Tree::Term(how, component))
}

fn models() -> impl Strategy<Value = Model> {
    // Borrows crowd on two components and filters on the rest, so that filters often decide.
    let data = prop_oneof![
        3 => term(&[Use::Read, Use::Write, Use::Write], 0..2),
        2 => term(&[Use::Read, Use::Write, Use::Has], 0..COMPONENTS),
    ];
    let data = data.prop_recursive(3, 4, 2, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Tree::Tuple),
            inner.prop_map(|tree| Tree::Option(Box::new(tree))),
        ]
    });
    let filter = prop_oneof![
        4 => term(&[Use::With, Use::Without], 2..COMPONENTS),
        1 => term(&[Use::With, Use::Without, Use::Changed], 0..COMPONENTS),
    ];
    let filter = filter.prop_recursive(3, 6, 3, |inner| {
        prop_oneof![vec(inner.clone(), 0..3).prop_map(Tree::Tuple), vec(inner, 1..4).prop_map(Tree::Or)]
    });
    let query =
        (data, vec(filter, 0..4)).prop_map(|(data, filters)| Tree::Tuple(vec![data, Tree::Tuple(filters)]));
    let param = prop_oneof![5 => vec(query.clone(), 1), 1 => vec(query, 2)];
    let rule = (any::<bool>(), 0..COMPONENTS, 0..COMPONENTS);
    (vec(rule, 0..4), vec(param, 1..4), any::<bool>()).prop_map(|(rules, params, per_entity)| Model {
        rules,
        params,
        per_entity,
    })
}

#[test]
fn the_analysis_agrees_with_brute_force() {
    let config = Config { cases: 10_000, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::XorShift));
    let (verdicts, kept_apart) = (std::cell::RefCell::new([0; 3]), std::cell::Cell::new(0));
    let outcome = runner.run(&models(), |model| {
        let expected = model.by_brute_force();
        prop_assert_eq!(model.by_analysis(), expected);
        verdicts.borrow_mut()[expected as usize] += 1;

        let mut unfiltered = Model { rules: Vec::new(), ..model };
        for query in unfiltered.params.iter_mut().flatten() {
            let Tree::Tuple(parts) = query else { panic!("a query is its data and its filter") };
            parts.pop();
        }
        let decisive = expected == Verdict::Accepted && unfiltered.by_brute_force() == Verdict::Overlaps;
        kept_apart.set(kept_apart.get() + u32::from(decisive));
        Ok(())
    });
    outcome.unwrap();
    assert!(verdicts.borrow().iter().all(|&count| count > 1_000), "lopsided cases: {verdicts:?}");
    assert!(kept_apart.get() > 100, "filters and rules decided only {kept_apart:?} cases");
}

#[derive(Component, Debug, PartialEq)]
struct Wrapper<T>(T);

type Byte = Wrapper<u8>;

fn conflict<T>(result: ecs::Result<T>) -> String {
    let error = result.err().expect("a conflict");
    let cause =
        error.report().and_then(|report| report.failures().first()).map_or(&error, |failure| failure.error());
    assert!(matches!(cause, Error::Conflict { .. }), "{cause}");
    cause.to_string()
}

#[test]
fn a_generic_component_borrowed_twice_is_refused_before_the_body_runs() -> ecs::Result<()> {
    system!(
        fn own(to: &mut Wrapper<u8>, from: &Byte) {
            to.0 += from.0;
        }
        fn others(mut to: Query<&mut Wrapper<u8>>, from: Query<&Wrapper<u8>>) {
            to.for_each(|to| to.0 += from.count() as u8);
        }
        fn generic<A: Component, B: Component>(byte: &mut A, again: &B) {
            panic!("{byte:p} and {again:p} were lent together");
        }
    );
    let mut world = EntityManager::new();
    let entity = world.spawn(Wrapper(1_u8))?;
    for _ in 0..2 {
        let message = conflict(world.run(own));
        assert!(message.contains("system `own`: `to` writes `Wrapper` and `from` reads it"), "{message}");
        assert!(conflict(world.run(others)).contains("an entity can match both"));
        assert!(conflict(world.run(generic::<Byte, Byte>)).contains("`byte` writes `Wrapper`"));
        assert!(conflict(world.query_mut::<(&mut Byte, &Byte)>()).contains("this query writes `Wrapper`"));
    }
    assert_eq!(world.get_component::<Byte>(entity)?, &Wrapper(1));
    Ok(())
}

#[test]
fn filters_on_different_instances_keep_nothing_apart() {
    system!(
        fn mistaken(_a: Query<&mut Byte, With<Wrapper<u16>>>, _b: Query<&mut Byte, Without<Wrapper<u32>>>) {}
        fn plain(_a: Query<&mut Plain, With<Wrapper<u16>>>, _b: Query<&mut Plain, Without<Wrapper<u32>>>) {}
        fn apart(_a: Query<&mut Byte, With<Wrapper<u16>>>, _b: Query<&mut Byte, Without<Wrapper<u16>>>) {}
    );
    #[derive(Component)]
    struct Plain;
    let mut world = EntityManager::new();
    assert!(conflict(world.run(mistaken)).contains("an entity can match both"));
    assert!(conflict(world.run(plain)).contains("an entity can match both"));
    world.run(apart).unwrap();
}

#[test]
fn a_generic_resource_or_a_query_that_never_matches_is_refused_too() {
    #[derive(Resource)]
    struct Pool<T>(T);
    system!(
        fn twice(_old: Res<Pool<u8>>, _new: ResMut<Pool<u8>>) {}
        fn never(_: &Byte, _: Without<Byte>) {}
    );
    let mut world = EntityManager::new();
    world.insert_resource(Pool(0_u8));
    assert!(conflict(world.run(twice)).contains("`_old` reads `Pool` and `_new` writes it"));
    assert!(conflict(world.run(never)).contains("can never match"));
}
