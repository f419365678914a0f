//! Everything that can be read from a manager, held against the model.

use ecs::prelude::*;

use crate::calls::{KINDS, LINKS};
use crate::driver::{joins, near};
use crate::model::{Held, Model, Name, Refusal};
use crate::types::*;

pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}

pub fn everything(world: &EntityManager, model: &Model) {
    assert_eq!(world.check_invariants(), Ok(()));
    assert_eq!(HOOK_CALLS.take(), [], "only the expected hooks ran");
    assert_eq!(sorted(world.entities()), Vec::from_iter(model.entities.keys().copied()));
    assert_eq!(world.len(), model.entities.len());
    assert_eq!(world.get_resource::<Score>().map(Score::get).ok(), model.score);
    for &entity in model.issued.keys() {
        assert_eq!(world.is_alive(entity), model.entities.contains_key(&entity), "{entity}");
    }
    components(world, model);
    queries(world, model);
    indexes(world, model);
    links(world, model);
    let view = joins::View { model, hidden: Default::default() };
    // The search for what a join should yield is slow, so a large manager waits for a step that joins.
    if model.entities.len() <= 16 {
        joins::compare_outside_systems(world, &view);
    }
    near::compare_outside_systems(world, &view);
}

fn components(world: &EntityManager, model: &Model) {
    for (&entity, expected) in &model.entities {
        let listed = world.get_all_components_on_entity(entity).unwrap();
        let found: Vec<_> = listed.map(|c| (c.name(), c.as_dyn::<dyn Payload>().unwrap().get())).collect();
        assert_eq!(
            found,
            Vec::from_iter(expected.iter().map(|(&name, held)| (name, held.value))),
            "{entity}"
        );
    }
    for kind in &KINDS {
        assert_eq!(sorted((kind.all)(world)), model.all(kind.name), "{}", kind.name);
        for &entity in model.issued.keys().take(12) {
            let found = (kind.get)(world, entity).map_err(|error| Refusal::of(&error));
            assert_eq!(found, model.get(entity, kind.name), "{} of {entity}", kind.name);
        }
    }
}

fn queries(world: &EntityManager, model: &Model) {
    let each = || model.entities.keys().copied();
    let get = |entity, name| model.get(entity, name).ok();

    let mut found = Vec::new();
    let tables = world.query::<(Entity, &Plain, Option<&Heap>)>().filter::<Without<Marker>>();
    tables.for_each(|(entity, plain, heap)| found.push((entity, plain.get(), heap.map(Heap::get))));
    let unmarked = each().filter(|&e| get(e, "Marker").is_none());
    let expected: Vec<_> = unmarked.filter_map(|e| Some((e, get(e, "Plain")?, get(e, "Heap")))).collect();
    assert_eq!((tables.count(), sorted(found)), (expected.len(), expected));

    let sets = world.query::<(Entity, &Loose, Has<Plain>)>().filter::<(With<Ghost>, Without<Spot>)>();
    let wanted = each().filter(|&e| get(e, "Ghost").is_some() && get(e, "Spot").is_none());
    let expected: Vec<_> =
        wanted.filter_map(|e| Some((e, get(e, "Loose")?, get(e, "Plain").is_some()))).collect();
    assert_eq!(sorted(sets.iter().map(|(entity, loose, has)| (entity, loose.get(), has))), expected);

    let either = world.query::<Entity>().filter::<Or<(With<Flicker>, With<Wide>)>>();
    assert_eq!(
        sorted(either),
        Vec::from_iter(each().filter(|&e| get(e, "Flicker").or(get(e, "Wide")).is_some()))
    );
}

fn indexes(world: &EntityManager, model: &Model) {
    let spots = model.all("Spot");
    for value in 0..8 {
        let expected = spots.iter().filter(|spot| spot.1 == value).map(|spot| spot.0);
        assert_eq!(Vec::from_iter(world.find(&Spot(value))), Vec::from_iter(expected), "Spot({value})");
    }
    let ranked = sorted(model.all("Rank").into_iter().map(|(entity, rank)| (rank, entity)));
    for start in [0, 2] {
        let expected = ranked.iter().filter(|rank| rank.0 >= start).map(|rank| rank.1);
        assert_eq!(Vec::from_iter(world.find_range(Rank(start)..)), Vec::from_iter(expected));
    }
}

fn links(world: &EntityManager, model: &Model) {
    for link in &LINKS {
        let edges: Vec<_> = model.edges.iter().filter(|edge| edge.name == link.name).collect();
        for &entity in model.issued.keys() {
            let targets = edges.iter().filter(|edge| edge.from == entity).map(|edge| (edge.to, edge.value));
            let sources = edges.iter().filter(|edge| edge.to == entity).map(|edge| (edge.from, edge.value));
            assert_eq!((link.targets)(world, entity), Vec::from_iter(targets), "{} from {entity}", link.name);
            assert_eq!((link.sources)(world, entity), Vec::from_iter(sources), "{} to {entity}", link.name);
        }
        for edge in edges {
            let below = model.with_sources([edge.to], &[link.name]).into_iter().filter(|&e| e != edge.to);
            assert_eq!(sorted((link.descendants)(world, edge.to)), Vec::from_iter(below), "{}", link.name);
        }
    }
}

/// What a copy must reproduce, though the model does not predict it: every order, and the next ids.
pub fn order(world: &EntityManager, left_out: &[Name]) -> Vec<Vec<Entity>> {
    let kinds = KINDS.iter().filter(|kind| !left_out.contains(&kind.name));
    let by_kind = kinds.map(|kind| (kind.all)(world).into_iter().map(|(entity, _)| entity).collect());
    let next = world.try_clone().unwrap().spawn_batch([(); 4]).unwrap();
    by_kind.chain([world.entities().collect(), next]).collect()
}

/// What the watching system saw in one run. Lists of entities are sorted.
#[derive(Debug, PartialEq)]
struct Seen {
    /// Added and changed `Tracked`, the same for `Flicker`, and either one changed.
    changes: [Vec<Entity>; 5],
    lost: Vec<Entity>,
    pings: Vec<u8>,
    new_score: bool,
    runs: u32,
}

#[derive(Resource, Default)]
#[resource(transient)]
struct LastSeen(Option<Seen>);

type EitherChanged = Or<(Changed<Tracked>, Changed<Flicker>)>;

#[derive(SystemParam)]
struct Changes<'w> {
    added: Query<'w, Entity, Added<Tracked>>,
    changed: Query<'w, Entity, Changed<Tracked>>,
    added_sparse: Query<'w, Entity, Added<Flicker>>,
    changed_sparse: Query<'w, Entity, Changed<Flicker>>,
    either: Query<'w, Entity, EitherChanged>,
}

system!(
    pub fn watch(
        changes: Changes,
        mut lost: Removed<Tracked>,
        mut pings: EventReader<Ping>,
        score: Option<Res<Score>>,
        mut runs: Local<u32>,
        mut last: ResMut<LastSeen>,
    ) {
        let Changes { added, changed, added_sparse, changed_sparse, either } = changes;
        *runs += 1;
        last.0 = Some(Seen {
            changes: [
                sorted(added),
                sorted(changed),
                sorted(added_sparse),
                sorted(changed_sparse),
                sorted(either),
            ],
            lost: sorted(lost.read()),
            pings: pings.read().map(Ping::get).collect(),
            new_score: score.is_some_and(|score| score.is_changed()),
            runs: *runs,
        });
    }
);

/// Runs `schedule`, which holds [`watch`]. All that it reports then counts as seen.
pub fn news(schedule: &mut Schedule, world: &mut EntityManager, model: &mut Model) {
    world.insert_resource(LastSeen::default());
    schedule.run(world).unwrap();
    let having = |names: &[Name], is_new: fn(&Held) -> bool| {
        let all = model.entities.iter();
        let new = all.filter(|(_, held)| names.iter().any(|name| held.get(name).is_some_and(is_new)));
        new.map(|(&entity, _)| entity).collect()
    };
    let changes = [
        having(&["Tracked"], |held| held.added),
        having(&["Tracked"], |held| held.changed),
        having(&["Flicker"], |held| held.added),
        having(&["Flicker"], |held| held.changed),
        having(&["Tracked", "Flicker"], |held| held.changed),
    ];
    model.watches += 1;
    let new_score = !std::mem::replace(&mut model.score_seen, true) && model.score.is_some();
    let (lost, pings) = (sorted(model.lost_tracked.drain(..)), std::mem::take(&mut model.pings));
    assert_eq!(
        world.remove_resource::<LastSeen>().unwrap().0,
        Some(Seen { changes, lost, pings, new_score, runs: model.watches })
    );
    for held in model.entities.values_mut().flat_map(|components| components.values_mut()) {
        (held.added, held.changed) = (false, false);
    }
}
