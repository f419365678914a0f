//! Takes a step on the manager and on the model, and compares what the two answer.

pub mod bundles;
mod copies;
mod deltas;
mod fusion;
pub mod joins;
pub mod near;
pub mod reflect;
pub mod sorting;
mod tiles;

use std::collections::BTreeSet;
use std::fmt::Debug;

use ecs::prelude::*;

use crate::calls::{KINDS, LINKS, SHAPES, SWEEPS, WRITERS};
use crate::compare;
use crate::model::{Answer, Model, Name, Refusal, kept};
use crate::steps::{Edit, Pick, Step};
use crate::types::*;

/// A copy of the manager, with the model and the orders of that moment.
struct Kept<T>(T, Model, Vec<Vec<Entity>>);

pub struct Driver {
    pub world: EntityManager,
    pub model: Model,
    /// The refusals that have been met.
    pub refusals: BTreeSet<Refusal>,
    /// Every id that was ever seen, oldest first.
    known: Vec<Entity>,
    /// The orders before this step.
    order: Vec<Vec<Entity>>,
    /// One schedule serves every manager of a sequence.
    watcher: Schedule,
    snapshot: Option<Kept<Snapshot>>,
    /// With its checksum.
    save: Option<Kept<(Vec<u8>, u64)>>,
}

/// The entities that picks choose from.
#[derive(Clone)]
struct Cast {
    live: Vec<Entity>,
    known: Vec<Entity>,
}

impl Cast {
    fn get(&self, pick: Pick) -> Entity {
        let found = match pick {
            Pick::Live(n) => self.live.iter().cycle().nth(n),
            Pick::Any(n) => self.known.iter().rev().cycle().nth(n),
        };
        found.copied().unwrap_or(Entity::DEAD)
    }

    /// Later commands can name an id that is only promised.
    fn promise(&mut self, entity: Entity) {
        self.live.insert(0, entity);
    }
}

/// Commands to queue, and then the ids that their spawns were promised.
#[derive(Resource)]
#[resource(transient)]
struct Script(Vec<Edit>, Cast, Vec<Entity>);

system!(
    fn queue_script(mut script: ResMut<Script>, mut commands: Commands) {
        let (Script(edits, cast, promised), commands) = (&mut *script, &mut commands);
        for edit in edits {
            match *edit {
                Edit::Spawn(shape, value) => {
                    let entity = (SHAPES[shape].queue_spawn)(commands, value);
                    cast.promise(entity);
                    promised.push(entity);
                }
                Edit::Kill(pick) => commands.kill_entity(cast.get(pick)),
                Edit::Add(pick, kind, value) => (KINDS[kind].queue_add)(commands, cast.get(pick), value),
                Edit::AddBundle(pick, shape, value) => {
                    (SHAPES[shape].queue_add)(commands, cast.get(pick), value)
                }
                Edit::Remove(pick, kind) => (KINDS[kind].queue_remove)(commands, cast.get(pick)),
                Edit::RemoveBundle(pick, shape) => (SHAPES[shape].queue_remove)(commands, cast.get(pick)),
                Edit::Relate(link, from, value, to) => {
                    (LINKS[link].queue_relate)(commands, cast.get(from), value, cast.get(to));
                }
                Edit::PlaceChild(child, parent, index) => {
                    commands.relate_at(cast.get(child), ChildOf, cast.get(parent), index)
                }
                Edit::Unrelate(link, from, to) => {
                    (LINKS[link].queue_unrelate)(commands, cast.get(from), cast.get(to))
                }
            }
        }
    }
);

fn value_of(boxed: &BoxedComponent) -> u8 {
    boxed.as_ref().as_dyn::<dyn Payload>().unwrap().get()
}

/// The edit on the model; a spawn goes under `id`. Returns the value that it displaces.
fn edit_model(model: &mut Model, edit: &Edit, cast: &Cast, id: Entity) -> Answer<Option<u8>> {
    match *edit {
        Edit::Spawn(shape, value) => model.spawn_as(id, SHAPES[shape].names, value).map(|()| None),
        Edit::Kill(pick) => model.kill(vec![cast.get(pick)]).map(|_| None),
        Edit::Add(pick, kind, value) => {
            let old = model.get(cast.get(pick), KINDS[kind].name).ok();
            model.add(cast.get(pick), &[KINDS[kind].name], value).map(|()| old)
        }
        Edit::AddBundle(pick, shape, value) => {
            model.add(cast.get(pick), SHAPES[shape].names, value).map(|()| None)
        }
        Edit::Remove(pick, kind) => model.remove_one(cast.get(pick), KINDS[kind].name).map(Some),
        Edit::RemoveBundle(pick, shape) => model.remove(cast.get(pick), SHAPES[shape].names).map(|()| None),
        Edit::Relate(link, from, value, to) => {
            model.relate(LINKS[link].name, cast.get(from), value, cast.get(to))
        }
        Edit::PlaceChild(child, parent, index) => model.place_child(cast.get(child), cast.get(parent), index),
        Edit::Unrelate(link, from, to) => {
            model.unrelate(LINKS[link].name, cast.get(from), cast.get(to)).map(Some)
        }
    }
}

impl Driver {
    pub fn new() -> Self {
        HOOK_CALLS.take();
        let mut watcher = Schedule::new();
        watcher.add_system(compare::watch);
        let (world, model, refusals, known, order) = Default::default();
        Self { world, model, refusals, known, order, watcher, snapshot: None, save: None }
    }

    /// How many counted values should exist.
    pub fn tokens(&self) -> isize {
        self.model.tokens() + self.snapshot.as_ref().map_or(0, |kept| kept.1.tokens())
    }

    #[track_caller]
    fn agree<T: PartialEq + Debug>(
        &mut self,
        found: ecs::Result<T>,
        expect: impl FnOnce(&mut Model) -> Answer<T>,
    ) {
        let expected = expect(&mut self.model);
        assert_eq!(found.map_err(|error| Refusal::of(&error)), expected);
        if let Err(refusal) = expected {
            self.refusals.insert(refusal);
            assert_eq!(compare::order(&self.world, &[]), self.order, "a call that fails changes nothing");
        }
    }

    /// Holds a call that spawns one entity for each of `values` against the model.
    #[track_caller]
    fn agree_on_spawn(
        &mut self,
        found: ecs::Result<Vec<Entity>>,
        names: &[Name],
        values: std::ops::Range<u8>,
    ) {
        let ids = found.as_ref().cloned().unwrap_or_default();
        self.agree(found.map(|ids| ids.len()), |model| {
            model.unfrozen()?;
            values.clone().try_for_each(|value| model.admits(None, names, value))?;
            for (id, value) in ids.into_iter().zip(values.clone()) {
                model.issue(id);
                model.spawn_as(id, names, value)?;
            }
            Ok(values.len())
        });
    }

    pub fn step(&mut self, frozen: bool, step: &Step) {
        if frozen {
            self.world.freeze();
        }
        self.model.frozen = frozen;
        self.order = compare::order(&self.world, &[]);
        let cast = Cast { live: self.model.entities.keys().copied().collect(), known: self.known.clone() };
        self.take(step, cast);
        self.world.unfreeze();
        let known = BTreeSet::from_iter(self.known.iter().copied());
        self.known.extend(self.model.issued.keys().filter(|id| !known.contains(id)));
    }

    fn take(&mut self, step: &Step, cast: Cast) {
        let world = &mut self.world;
        match *step {
            Step::Direct(ref edit) => self.edit(edit, &cast),
            Step::Commands(ref edits) => self.queue(edits, cast),
            Step::Bundle(pair, ref call) => self.bundle_call(pair, call, &cast),
            Step::ByName(ref call) => self.by_name(call, &cast),
            Step::Mirror(is_filtered) => self.mirror(is_filtered),
            Step::SavePart(format) => self.save_part(format),
            Step::Create => {
                let found = world.create_entity();
                self.agree_on_spawn(found.map(|id| vec![id]), &[], 0..1);
            }
            Step::SpawnBatch { shape, first, count, hinted } => {
                let (shape, values) = (&SHAPES[shape], first..first + count);
                let found = match hinted {
                    true => (shape.spawn_batch)(world, &mut values.clone()),
                    false => (shape.spawn_batch)(world, &mut values.clone().filter(|_| true)),
                };
                self.agree_on_spawn(found, shape.names, values);
            }
            Step::SpawnBoxed(ref kinds, value) => {
                let found = world.spawn_boxed(kinds.iter().map(|&kind| (KINDS[kind].boxed)(value)));
                let names: Vec<_> = kinds.iter().map(|&kind| KINDS[kind].name).collect();
                self.agree_on_spawn(found.map(|id| vec![id]), &names, value..value + 1);
            }
            Step::AddBoxed(pick, kind, value) => {
                let found = world.add_boxed(cast.get(pick), (KINDS[kind].boxed)(value));
                let found = found.map(|old| old.as_ref().map(value_of));
                self.agree(found, |model| {
                    edit_model(model, &Edit::Add(pick, kind, value), &cast, Entity::DEAD)
                });
            }
            Step::RemoveByName(pick, kind) => {
                let (entity, name) = (cast.get(pick), KINDS[kind].name);
                let found = world.remove_component_by_name(entity, name).map(|old| value_of(&old));
                self.agree(found, |model| model.remove_one(entity, name));
            }
            Step::RemoveAll(pick) => {
                if let Ok(mut meta) = world.meta(cast.get(pick)) {
                    let found = meta.remove_all();
                    self.agree(found, |model| model.remove(cast.get(pick), &KINDS.map(|kind| kind.name)));
                }
            }
            Step::KillAll(kind) => {
                let found = (KINDS[kind].kill_all)(world);
                self.agree(found, |model| {
                    model.kill(model.all(KINDS[kind].name).iter().map(|held| held.0).collect())
                });
            }
            Step::Clear => {
                let found = world.clear();
                self.agree(found, |model| model.kill(cast.live).map(drop));
            }
            Step::CloneTree(pick) => {
                let root = cast.get(pick);
                let found = world.clone_tree(root);
                let tree = |root| std::iter::once(root).chain(world.descendants::<ChildOf>(root));
                let ids = Vec::from_iter(found.iter().flat_map(|&copy| tree(root).zip(tree(copy))));
                self.agree(found.map(drop), |model| model.clone_tree(root, &ids));
            }
            Step::Write(pick, way, value) => {
                let (entity, writer) = (cast.get(pick), &WRITERS[way]);
                // `meta` would say that the entity is dead before anything says that all is frozen.
                if world.is_alive(entity) || !world.is_frozen() {
                    let found = (writer.1)(world, entity, value);
                    self.agree(found, |model| model.write(entity, writer.0, value));
                }
            }
            Step::WriteByName(pick, kind, value) => {
                let (entity, name) = (cast.get(pick), KINDS[kind].name);
                let lent = world.get_component_by_name_mut(entity, name);
                let found = lent.map(|old| old.as_dyn_mut::<dyn Payload>().unwrap().set(value));
                self.agree(found, |model| model.write(entity, name, value));
            }
            Step::WriteLink(link, from, value, to) => {
                let (link, from, to) = (&LINKS[link], cast.get(from), cast.get(to));
                let found = (link.write)(world, from, value, to);
                self.agree(found, |model| {
                    model
                        .edge(link.name, from, to)
                        .map(|edge| model.edges[edge].value = kept(link.name, value))
                });
            }
            Step::Sweep(way, value) => {
                let sweep = &SWEEPS[way];
                let found = (sweep.run)(world, value);
                self.agree(found, |model| {
                    for (entity, old) in model.all(sweep.name) {
                        let left_out = sweep.without.is_some_and(|name| model.get(entity, name).is_ok());
                        if !(left_out || sweep.lazy && old == value) {
                            model.write(entity, sweep.name, value)?;
                        }
                    }
                    model.unfrozen()
                });
            }
            Step::Reserve(shape, count) => (SHAPES[shape].reserve)(world, count).unwrap(),
            Step::Shrink => world.shrink_to_fit(),
            Step::Sort(way, descending) => self.sort(way, descending),
            Step::Fused => self.run_fused(),
            Step::Tiled(tiling) => self.run_tiled(tiling),
            Step::SortBySpace => self.sort_by_space(),
            Step::SetSpace(number) => self.set_space(number),
            Step::LookAround(search, disabled) => {
                self.look_around(search, disabled.map(|pick| cast.get(pick)))
            }
            Step::Weave(link, stride) => self.weave(link, stride, &cast),
            Step::Join(chosen, disabled) => self.join(chosen, disabled.map(|pick| cast.get(pick))),
            Step::WatchLinks => self.watch_links(),
            Step::HandDown(way) => self.hand_down(way),
            Step::SetScore(value) => {
                self.model.score_seen = false;
                let old = match value {
                    Some(value) => world.insert_resource(Score::new(value)),
                    None => world.remove_resource(),
                };
                assert_eq!(old.map(|old| old.get()), std::mem::replace(&mut self.model.score, value));
            }
            Step::LendScore(value) => {
                self.model.score_seen = false;
                let found = world.with_resource(|_, score: &mut Score| score.set(value));
                self.agree(found, |model| {
                    model.score.as_mut().map(|score| *score = value).ok_or(Refusal::Missing)
                });
            }
            Step::Send(value) => {
                world.send(Ping(value));
                self.model.pings.push(value);
            }
            Step::Watch => compare::news(&mut self.watcher, world, &mut self.model),
            Step::Snapshot { reuse } => self.take_snapshot(reuse),
            Step::Restore => self.restore(),
            Step::Rewind => self.rewind(),
            Step::Compare => self.compare_with_snapshot(),
            Step::Fork => self.go_on_with(self.world.try_clone().unwrap()),
            Step::Transplant(ref shapes) => self.transplant(shapes),
            Step::Save(format) => self.write_save(format),
            Step::Load | Step::LoadFrom | Step::Merge | Step::MergeFrom => {
                let Some(kept) = self.save.take() else { return };
                self.read_save(step, &kept);
                self.save = Some(kept);
            }
        }
    }

    fn edit(&mut self, edit: &Edit, cast: &Cast) {
        let world = &mut self.world;
        let found = match *edit {
            Edit::Spawn(shape, value) => {
                let found = (SHAPES[shape].spawn)(world, value);
                return self.agree_on_spawn(found.map(|id| vec![id]), SHAPES[shape].names, value..value + 1);
            }
            Edit::Kill(pick) => world.kill_entity(cast.get(pick)).map(|()| None),
            Edit::Add(pick, kind, value) => (KINDS[kind].add)(world, cast.get(pick), value),
            Edit::AddBundle(pick, shape, value) => {
                (SHAPES[shape].add)(world, cast.get(pick), value).map(|()| None)
            }
            Edit::Remove(pick, kind) => (KINDS[kind].remove)(world, cast.get(pick)).map(Some),
            Edit::RemoveBundle(pick, shape) => (SHAPES[shape].remove)(world, cast.get(pick)).map(|()| None),
            Edit::Relate(link, from, value, to) => {
                (LINKS[link].relate)(world, cast.get(from), value, cast.get(to))
            }
            Edit::PlaceChild(child, parent, index) => {
                world.relate_at(cast.get(child), ChildOf, cast.get(parent), index).map(|old| old.map(|_| 0))
            }
            Edit::Unrelate(link, from, to) => {
                (LINKS[link].unrelate)(world, cast.get(from), cast.get(to)).map(Some)
            }
        };
        self.agree(found, |model| edit_model(model, edit, cast, Entity::DEAD));
    }

    fn queue(&mut self, edits: &[Edit], mut cast: Cast) {
        self.world.insert_resource(Script(edits.to_vec(), cast.clone(), Vec::new()));
        let outcome = self.world.run(queue_script);
        let report = outcome.as_ref().unwrap_or_else(|error| error.report().unwrap());
        let Script(.., promised) = self.world.remove_resource().unwrap();
        assert_eq!(report.skipped().len(), usize::from(self.model.frozen));

        promised.iter().for_each(|&id| self.model.issue(id));
        let (mut promised, mut refusals) = (promised.into_iter(), Vec::new());
        for edit in if self.model.frozen { &[] } else { edits } {
            let id = matches!(edit, Edit::Spawn(..)).then(|| promised.next().unwrap());
            id.into_iter().for_each(|id| cast.promise(id));
            refusals.extend(edit_model(&mut self.model, edit, &cast, id.unwrap_or(Entity::DEAD)).err());
        }
        let listed =
            |list: &[ecs::Failure]| Vec::from_iter(list.iter().map(|failure| Refusal::of(failure.error())));
        let expected =
            refusals.into_iter().partition(|refusal| matches!(refusal, Refusal::Dead | Refusal::Missing));
        assert_eq!((listed(report.rejected()), listed(report.failures())), expected);
    }
}
