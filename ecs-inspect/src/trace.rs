//! Which system changed which value in a tick.
//!
//! The values of *followed* entities, and the resources, are compared after each system that may write them.
//! In a small manager every entity is followed, and else those that a page has shown lately. For the others a
//! trace has only the systems that may have written each type.

use std::any::TypeId;
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ecs::app::Time;
use ecs::reflect::{AnyRef, Ran, Tracer};
use ecs::{Entity, EntityManager};

use crate::Info;
use crate::show::Shown;

/// Up to so many entities, all are followed.
const FOLLOW_ALL: usize = 500;
/// Else so many of those that were shown last.
const FOLLOW_LATEST: usize = 16;
/// A value with a longer text is not followed.
const LONGEST_VALUE: usize = 1_024;
/// What changes the manager between ticks: the game's loop, an edit, or the app's own bookkeeping.
const OUTSIDE: &str = "(outside the systems)";

/// An entity, or `None` for the resources.
pub type Owner = Option<Entity>;

pub struct Change {
    pub owner: Owner,
    pub info: Info,
    pub by: Arc<str>,
    /// `None` if it was removed.
    pub value: Option<Shown>,
}

#[derive(Default)]
pub struct Trace {
    /// In the order in which they happened.
    pub changes: Vec<Change>,
    /// Each type with each system that ran and may write it.
    pub writers: Vec<(Info, Arc<str>)>,
}

impl Trace {
    pub fn heap_bytes(&self) -> usize {
        let texts = self.changes.iter().filter_map(|change| change.value.as_ref()).map(Shown::heap_bytes);
        // Each system's name is there once, behind the two counts of an `Arc`.
        let names = self.writers.chunk_by(|a, b| Arc::ptr_eq(&a.1, &b.1)).map(|own| 16 + own[0].1.len());
        size_of_val(&self.changes[..]) + size_of_val(&self.writers[..]) + texts.chain(names).sum::<usize>()
    }
}

#[derive(Default)]
pub struct Follower(Mutex<Following>);

#[derive(Default)]
struct Following {
    shown_lately: VecDeque<Entity>,
    /// The last value that was seen of each type, for each followed owner.
    values: HashMap<Owner, Vec<(Info, Shown)>>,
    /// The types that the manager knew when the tick began. Empty if the tick is not traced.
    types: Vec<Info>,
    trace: Trace,
    cost: Duration,
}

impl Follower {
    fn lock(&self) -> MutexGuard<'_, Following> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn follow(&self, entity: Entity) {
        let lately = &mut self.lock().shown_lately;
        lately.retain(|&other| other != entity);
        lately.truncate(FOLLOW_LATEST - 1);
        lately.push_front(entity);
    }

    pub fn forget_values(&self) {
        self.lock().values.clear();
    }

    /// Takes the manager's values as those that the next changes are seen against.
    pub fn start_from(&self, world: &EntityManager) {
        self.forget_values();
        self.lock().choose_owners(world);
    }

    pub fn begin(&self, world: &EntityManager, is_wanted: bool) {
        let (this, start) = (&mut *self.lock(), Instant::now());
        (this.trace, this.types) = Default::default();
        if is_wanted {
            this.types = [world.component_types(), world.resource_types()].concat();
            // The app writes its time between systems, and `end` says so.
            this.types.retain(|info| info.type_id() != TypeId::of::<Time>() && !info.is_transient());
            this.compare(world, &OUTSIDE.into(), None);
            this.choose_owners(world);
        }
        this.cost = start.elapsed();
    }

    /// Returns the tick's trace, and how long tracing took.
    pub fn end(&self, world: &EntityManager) -> (Trace, Duration) {
        let (this, start) = (&mut *self.lock(), Instant::now());
        // An app writes its time and states between systems.
        if let Some(known) = this.values.get_mut(&None) {
            compare_owner(None, known, world, &OUTSIDE.into(), None, &mut this.trace.changes);
        }
        this.trace.changes.shrink_to_fit();
        this.trace.writers.shrink_to_fit();
        (std::mem::take(&mut this.trace), this.cost + start.elapsed())
    }
}

impl Tracer for Follower {
    fn after(&self, ran: Ran<'_>, world: &EntityManager) {
        let (this, start) = (&mut *self.lock(), Instant::now());
        let written = Vec::from_iter(this.types.iter().copied().filter(|info| ran.may_write(info)));
        if !written.is_empty() {
            let by: Arc<str> = ran
                .queued_by()
                .map_or_else(|| ran.name().into(), |system| format!("{system} (commands)").into());
            this.trace.writers.extend(written.iter().map(|&info| (info, by.clone())));
            this.compare(world, &by, Some(&written));
        }
        this.cost += start.elapsed();
    }
}

/// The types to compare, or `None` for all.
type Wanted<'a> = Option<&'a [Info]>;

fn is_wanted(wanted: Wanted<'_>, info: Info) -> bool {
    wanted.map_or(!info.is_transient(), |types| types.contains(&info))
}

impl Following {
    fn choose_owners(&mut self, world: &EntityManager) {
        let all = (world.len() <= FOLLOW_ALL).then(|| world.entities());
        let owners =
            all.into_iter().flatten().chain(self.shown_lately.iter().copied()).map(Some).chain([None]);
        let mut old = std::mem::take(&mut self.values);
        for owner in owners {
            let now = || values_of(world, owner, None);
            self.values.entry(owner).or_insert_with(|| old.remove(&owner).unwrap_or_else(now));
        }
    }

    fn compare(&mut self, world: &EntityManager, by: &Arc<str>, wanted: Wanted<'_>) {
        for (&owner, known) in &mut self.values {
            compare_owner(owner, known, world, by, wanted, &mut self.trace.changes);
        }
    }
}

fn compare_owner(
    owner: Owner,
    known: &mut Vec<(Info, Shown)>,
    world: &EntityManager,
    by: &Arc<str>,
    wanted: Wanted<'_>,
    changes: &mut Vec<Change>,
) {
    let now = values_of(world, owner, wanted);
    let mut note = |info, value| changes.push(Change { owner, info, by: by.clone(), value });
    let is_gone =
        |(info, _): &mut (Info, Shown)| is_wanted(wanted, info) && now.iter().all(|value| value.0 != *info);
    known.extract_if(.., is_gone).for_each(|(info, _)| note(info, None));
    for (info, value) in now {
        match known.iter_mut().find(|old| old.0 == info) {
            Some((_, old)) if *old == value => continue,
            Some((_, old)) => old.clone_from(&value),
            None => known.push((info, value.clone())),
        }
        note(info, Some(value));
    }
}

fn values_of(world: &EntityManager, owner: Owner, wanted: Wanted<'_>) -> Vec<(Info, Shown)> {
    let show = |value: AnyRef<'_>| {
        is_wanted(wanted, value.info()).then(|| (value.info(), Shown::new(value, LONGEST_VALUE)))
    };
    match (owner, wanted) {
        // Most systems write few types, which are quicker to ask for than to list.
        (Some(entity), Some(types)) if types.len() <= 8 => {
            let values = types.iter().filter_map(|info| world.get_component_by_info(entity, info));
            values.map(AnyRef::from).filter_map(show).collect()
        }
        (Some(entity), _) => {
            let values = world.get_all_components_on_entity(entity).into_iter().flatten();
            values.map(AnyRef::from).filter_map(show).collect()
        }
        (None, _) => world.get_all_resources().filter_map(show).collect(),
    }
}
