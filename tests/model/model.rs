//! A manager as a map of maps. It knows the rules of the types by name, and nothing of tables.
//!
//! It does not predict ids: it is told those that the manager chose, and checks that they are new.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering};

use ecs::{Entity, Error};

use crate::types::{COUNTED, HOOK_CALLS};

pub type Name = &'static str;
pub type Answer<T = ()> = Result<T, Refusal>;

/// The components that a save leaves out.
pub const UNSAVED: [Name; 2] = ["Glow", "Memo"];

/// Tells apart the entities that get one id in different histories.
pub fn next_birth() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// Why a call fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refusal {
    Frozen,
    Dead,
    Missing,
    Immutable,
    /// `excludes` or `unique`; one bundle can break both.
    Clash,
    Required,
    Cycle,
}

impl Refusal {
    pub const ALL: [Self; 7] =
        [Self::Frozen, Self::Dead, Self::Missing, Self::Immutable, Self::Clash, Self::Required, Self::Cycle];

    pub fn of(error: &Error) -> Self {
        match error {
            Error::Frozen => Self::Frozen,
            Error::NoSuchEntity { .. } => Self::Dead,
            Error::MissingComponent { .. }
            | Error::MissingRelation { .. }
            | Error::MissingResource { .. }
            | Error::NoMatch { .. } => Self::Missing,
            Error::Immutable { .. } => Self::Immutable,
            Error::Excluded { .. } | Error::NotUnique { .. } => Self::Clash,
            Error::Required { .. } => Self::Required,
            Error::RelationCycle { .. } => Self::Cycle,
            Error::Load { error, .. } => Self::of(error.cause()),
            other => panic!("unexpected error: {other}"),
        }
    }
}

/// A component, and what the watching system has yet to see of it.
#[derive(Clone, Copy)]
pub struct Held {
    pub value: u8,
    pub added: bool,
    pub changed: bool,
}

pub type Components = BTreeMap<Name, Held>;

#[derive(Clone, Copy)]
pub struct Edge {
    pub name: Name,
    pub from: Entity,
    pub to: Entity,
    pub value: u8,
}

#[derive(Clone, Default)]
pub struct Model {
    pub entities: BTreeMap<Entity, Components>,
    /// Oldest first.
    pub edges: Vec<Edge>,
    /// Every id that was handed out, with a number that no other history gives it.
    pub issued: BTreeMap<Entity, u64>,
    pub score: Option<u8>,
    /// Whether the watching system has run since the score last changed.
    pub score_seen: bool,
    pub frozen: bool,
    /// What the watching system has yet to read, and how often it has run.
    pub lost_tracked: Vec<Entity>,
    pub pings: Vec<u8>,
    pub watches: u32,
    /// Those whose target in `Hunts` has changed since a system last asked.
    pub relinked: BTreeSet<Entity>,
    /// Which of the spaces `Plain` is in.
    pub space: usize,
}

/// What a type keeps of a value.
pub fn kept(name: &str, value: u8) -> u8 {
    if matches!(name, "Marker" | "Ghost" | "ChildOf") { 0 } else { value }
}

/// Takes a call off the log of hooks, and returns the id that it spawned.
fn expect_hook(entity: Entity, value: u8, adding: bool, cause: &str) -> Option<Entity> {
    let wanted = (entity, value, adding, cause.to_owned());
    HOOK_CALLS.with_borrow_mut(|calls| {
        let position = calls.iter().position(|(call, _)| *call == wanted);
        calls.remove(position.unwrap_or_else(|| panic!("no hook ran for {wanted:?}"))).1
    })
}

impl Model {
    pub fn tokens(&self) -> isize {
        let components = self.entities.values().flat_map(|components| components.keys());
        let names = components.chain(self.edges.iter().map(|edge| &edge.name));
        names.filter(|name| COUNTED.contains(name)).count() as isize + isize::from(self.score.is_some())
    }

    pub fn unfrozen(&self) -> Answer {
        if self.frozen { Err(Refusal::Frozen) } else { Ok(()) }
    }

    pub fn get(&self, entity: Entity, name: Name) -> Answer<u8> {
        let components = self.entities.get(&entity).ok_or(Refusal::Dead)?;
        components.get(name).map(|held| held.value).ok_or(Refusal::Missing)
    }

    /// Who has a component, in id order.
    pub fn all(&self, name: Name) -> Vec<(Entity, u8)> {
        self.entities.iter().filter_map(|(&entity, held)| Some((entity, held.get(name)?.value))).collect()
    }

    fn editable(&mut self, entity: Entity) -> Answer<&mut Components> {
        self.unfrozen()?;
        self.entities.get_mut(&entity).ok_or(Refusal::Dead)
    }

    pub fn issue(&mut self, entity: Entity) {
        assert!(self.issued.insert(entity, next_birth()).is_none(), "{entity} was handed out twice");
    }

    /// Whether the components may go onto `entity`, or onto a new one.
    pub fn admits(&self, entity: Option<Entity>, names: &[Name], value: u8) -> Answer {
        self.unfrozen()?;
        let has = |name| names.contains(&name) || entity.is_some_and(|entity| self.get(entity, name).is_ok());
        let rival = |&(other, rank): &(Entity, u8)| rank == value && Some(other) != entity;
        let taken = names.contains(&"Rank") && self.all("Rank").iter().any(rival);
        if taken || has("Hostile") && (has("Base") || has("Needy")) { Err(Refusal::Clash) } else { Ok(()) }
    }

    /// Spawns under an id that has been issued.
    pub fn spawn_as(&mut self, entity: Entity, names: &[Name], value: u8) -> Answer {
        self.admits(None, names, value)?;
        assert!(self.entities.insert(entity, Components::new()).is_none());
        self.add(entity, names, value)
    }

    pub fn add(&mut self, entity: Entity, names: &[Name], value: u8) -> Answer {
        self.editable(entity)?;
        self.admits(Some(entity), names, value)?;
        for &name in names {
            let components = self.editable(entity)?;
            let old = components.get(name).copied();
            let added = old.is_none_or(|old| old.added);
            components.insert(name, Held { value: kept(name, value), added, changed: true });
            if name == "Hooked" {
                if let Some(old) = old {
                    self.lose(entity, name, old.value, "Replaced");
                }
                self.announce(entity, value, if old.is_some() { "Replaced" } else { "Added" });
            }
        }
        if names.contains(&"Needy") && self.get(entity, "Base").is_err() {
            self.add(entity, &["Base"], 0)?;
        }
        Ok(())
    }

    /// What follows when an entity gets a `Hooked`.
    pub fn announce(&mut self, entity: Entity, value: u8, cause: &str) {
        expect_hook(entity, value, true, cause);
        self.add(entity, &["Tracked"], value).unwrap();
    }

    /// What follows when an entity loses a value.
    fn lose(&mut self, entity: Entity, name: Name, value: u8, cause: &str) {
        if name == "Tracked" {
            self.lost_tracked.push(entity);
        } else if name == "Hooked" {
            let spawned = expect_hook(entity, value, false, cause).unwrap();
            self.issue(spawned);
            self.spawn_as(spawned, &["Heap"], value).unwrap();
        }
    }

    /// Removes those that are there.
    pub fn remove(&mut self, entity: Entity, names: &[Name]) -> Answer {
        let components = self.editable(entity)?;
        if names.contains(&"Base") && components.contains_key("Needy") && !names.contains(&"Needy") {
            return Err(Refusal::Required);
        }
        let removed: Vec<_> = names.iter().filter_map(|name| components.remove_entry(name)).collect();
        removed.into_iter().for_each(|(name, held)| self.lose(entity, name, held.value, "Removed"));
        Ok(())
    }

    pub fn remove_one(&mut self, entity: Entity, name: Name) -> Answer<u8> {
        self.unfrozen()?;
        let value = self.get(entity, name)?;
        self.remove(entity, &[name]).map(|()| value)
    }

    pub fn write(&mut self, entity: Entity, name: Name, value: u8) -> Answer {
        self.unfrozen()?;
        if matches!(name, "Spot" | "Rank") {
            return Err(Refusal::Immutable);
        }
        let held = self.editable(entity)?.get_mut(name).ok_or(Refusal::Missing)?;
        (held.value, held.changed) = (kept(name, value), true);
        Ok(())
    }

    /// `start`, and whoever reaches one of them by links of the given relations.
    pub fn with_sources(&self, start: impl IntoIterator<Item = Entity>, names: &[Name]) -> BTreeSet<Entity> {
        let mut reached = BTreeSet::from_iter(start);
        while let Some(edge) = (self.edges.iter()).find(|edge| {
            names.contains(&edge.name) && reached.contains(&edge.to) && !reached.contains(&edge.from)
        }) {
            reached.insert(edge.from);
        }
        reached
    }

    /// Returns how many died.
    pub fn kill(&mut self, victims: Vec<Entity>) -> Answer<usize> {
        self.unfrozen()?;
        victims.iter().try_for_each(|&entity| self.editable(entity).map(drop))?;
        let victims = self.with_sources(victims, &["ChildOf", "Feeds"]);
        let is_cut = |edge: &mut Edge| victims.contains(&edge.from) || victims.contains(&edge.to);
        for edge in Vec::from_iter(self.edges.extract_if(.., is_cut)) {
            self.note_relinked(edge);
        }
        for &entity in &victims {
            for (name, held) in self.entities.remove(&entity).unwrap() {
                self.lose(entity, name, held.value, "Killed");
            }
        }
        Ok(victims.len())
    }

    /// The position of a link between two entities that can be changed.
    pub fn edge(&mut self, name: Name, from: Entity, to: Entity) -> Answer<usize> {
        self.editable(from)?;
        self.editable(to)?;
        self.edges
            .iter()
            .position(|edge| (edge.name, edge.from, edge.to) == (name, from, to))
            .ok_or(Refusal::Missing)
    }

    pub fn relate(&mut self, name: Name, from: Entity, value: u8, to: Entity) -> Answer<Option<u8>> {
        let value = kept(name, value);
        match self.edge(name, from, to) {
            Ok(position) => return Ok(Some(std::mem::replace(&mut self.edges[position].value, value))),
            Err(Refusal::Missing) => {}
            Err(refusal) => return Err(refusal),
        }
        if matches!(name, "ChildOf" | "Feeds") && self.with_sources([from], &[name]).contains(&to) {
            return Err(Refusal::Cycle);
        }
        let is_single = matches!(name, "ChildOf" | "Hunts");
        let only = self.edges.iter().position(|edge| is_single && (edge.name, edge.from) == (name, from));
        let old = only.map(|position| self.edges.remove(position).value);
        self.link(Edge { name, from, to, value });
        Ok(old)
    }

    /// Makes `from` the child number `index` of `to`, or the last.
    pub fn place_child(&mut self, from: Entity, to: Entity, index: usize) -> Answer<Option<u8>> {
        let old = self.relate("ChildOf", from, 0, to)?;
        let edge = self.edge("ChildOf", from, to).map(|position| self.edges.remove(position))?;
        let mut siblings =
            (0..self.edges.len()).filter(|&at| (self.edges[at].name, self.edges[at].to) == ("ChildOf", to));
        self.edges.insert(siblings.nth(index).unwrap_or(self.edges.len()), edge);
        Ok(old)
    }

    fn link(&mut self, edge: Edge) {
        self.edges.push(edge);
        self.note_relinked(edge);
    }

    fn note_relinked(&mut self, edge: Edge) {
        self.relinked.extend((edge.name == "Hunts").then_some(edge.from));
    }

    pub fn unrelate(&mut self, name: Name, from: Entity, to: Entity) -> Answer<u8> {
        let edge = self.edge(name, from, to).map(|position| self.edges.remove(position))?;
        self.note_relinked(edge);
        Ok(edge.value)
    }

    /// A copy that lacks some components, and is not frozen.
    pub fn without(&self, names: &[Name]) -> Self {
        let mut copy = Self { frozen: false, ..self.clone() };
        copy.entities.values_mut().for_each(|components| components.retain(|name, _| !names.contains(name)));
        copy
    }

    /// What a load of a save of this gives: to systems, all is new.
    pub fn loaded(&self) -> Self {
        let Self { entities, edges, issued, score, space, .. } = self.without(&UNSAVED);
        let mut loaded = Self { entities, issued, score, space, ..Self::default() };
        edges.into_iter().for_each(|edge| loaded.link(edge));
        loaded.mark_all_new();
        loaded
    }

    fn mark_all_new(&mut self) {
        for held in self.entities.values_mut().flat_map(|components| components.values_mut()) {
            (held.added, held.changed) = (true, true);
        }
    }

    /// Adds a loaded model, under the ids that `new` gives.
    pub fn merge(&mut self, saved: &Self, new: impl Fn(Entity) -> Entity) -> Answer {
        self.unfrozen()?;
        saved.all("Rank").into_iter().try_for_each(|(_, rank)| self.admits(None, &["Rank"], rank))?;
        for (&old, components) in &saved.entities {
            self.issue(new(old));
            self.entities.insert(new(old), components.clone());
        }
        saved
            .edges
            .iter()
            .for_each(|&edge| self.link(Edge { from: new(edge.from), to: new(edge.to), ..edge }));
        saved.all("Hooked").into_iter().for_each(|(old, value)| self.announce(new(old), value, "Added"));
        Ok(())
    }

    /// Copies a tree, under the ids that `ids` pairs with the originals.
    pub fn clone_tree(&mut self, root: Entity, ids: &[(Entity, Entity)]) -> Answer {
        self.editable(root)?;
        let tree = self.with_sources([root], &["ChildOf"]);
        let mut copy = self.without(&["Glow"]);
        copy.entities.retain(|entity, _| tree.contains(entity));
        copy.edges.retain(|edge| tree.contains(&edge.from));
        copy.mark_all_new();
        self.merge(&copy, |old| ids.iter().find(|pair| pair.0 == old).map_or(old, |pair| pair.1))
    }

    pub fn restore(&mut self, snapshot: &Self) -> Answer {
        self.unfrozen()?;
        let old = std::mem::replace(self, snapshot.clone());
        for (entity, mut components) in old.entities {
            let is_same = self.issued.get(&entity) == old.issued.get(&entity);
            if let Some(restored) = self.entities.get_mut(&entity).filter(|_| is_same) {
                restored.extend(components.remove_entry("Glow"));
            }
        }
        Ok(())
    }
}
