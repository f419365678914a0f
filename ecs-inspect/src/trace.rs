//! Which system changed which value in a tick.
//!
//! The values of *followed* entities, and the resources, are compared after each system that may write them.
//! In a small manager every entity is followed, and else those that a page has shown lately. For the others a
//! trace has only the systems that may have written each type.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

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
        let texts = self
            .changes
            .iter()
            .filter_map(|change| change.value.as_ref())
            .map(|value| value.text().len().max(64));
        size_of_val(&self.changes[..]) + size_of_val(&self.writers[..]) + texts.sum::<usize>()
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

    /// After the manager has jumped to another time.
    pub fn forget_values(&self) {
        self.lock().values.clear();
    }

    pub fn begin(&self, world: &EntityManager, is_wanted: bool) {
        let (this, start) = (&mut *self.lock(), Instant::now());
        (this.trace, this.types) = Default::default();
        if is_wanted {
            this.types = [world.component_types(), world.resource_types()].concat();
            this.compare(world, OUTSIDE, &|_| true);
            let all = (world.len() <= FOLLOW_ALL).then(|| world.entities());
            let owners =
                all.into_iter().flatten().chain(this.shown_lately.iter().copied()).map(Some).chain([None]);
            let mut old = std::mem::take(&mut this.values);
            for owner in owners {
                let now = || values_of(world, owner, &|_| true);
                this.values.entry(owner).or_insert_with(|| old.remove(&owner).unwrap_or_else(now));
            }
        }
        this.cost = start.elapsed();
    }

    /// Returns the tick's trace, and how long tracing took.
    pub fn end(&self, world: &EntityManager) -> (Trace, Duration) {
        let (this, start) = (&mut *self.lock(), Instant::now());
        // An app writes its time and states between systems.
        if let Some(known) = this.values.get_mut(&None) {
            compare_owner(None, known, world, &OUTSIDE.into(), &|_| true, &mut this.trace.changes);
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
            let by: Arc<str> = ran.name().into();
            this.trace.writers.extend(written.iter().map(|&info| (info, by.clone())));
            this.compare(world, &by, &|info| written.contains(&info));
        }
        this.cost += start.elapsed();
    }
}

type Wanted<'a> = &'a dyn Fn(Info) -> bool;

impl Following {
    fn compare(&mut self, world: &EntityManager, by: &str, wanted: Wanted<'_>) {
        let by = by.into();
        for (&owner, known) in &mut self.values {
            compare_owner(owner, known, world, &by, wanted, &mut self.trace.changes);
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
    let is_gone = |(info, _): &mut (Info, Shown)| wanted(info) && now.iter().all(|value| value.0 != *info);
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
        (wanted(value.info()) && !value.info().is_transient())
            .then(|| (value.info(), Shown::new(value, LONGEST_VALUE)))
    };
    match owner {
        Some(entity) => world
            .get_all_components_on_entity(entity)
            .into_iter()
            .flatten()
            .map(AnyRef::from)
            .filter_map(show)
            .collect(),
        None => world.get_all_resources().filter_map(show).collect(),
    }
}
