//! The observers of one manager, whatever their types.
//!
//! They are code, so they sit beside the manager's state, and a restore or a load leaves them. What
//! they remember between calls is system state, and rolls back.
//!
//! Invariants:
//! - `all` is in the order of adding, and `by_type` lists each of its positions once, in that order;
//! - a component has the flag `OBSERVED_ADD` or `OBSERVED_REMOVE` exactly if it has such an observer;
//! - no observer can borrow the manager mutably, so positions hold until commands are applied.

mod notify;

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::any::TypeId;
use core::sync::atomic::{AtomicU64, Ordering};

pub use notify::{Notice, Reactions};

use super::{EntityManager, Epoch, StateKey};
use crate::access::{Facts, TriggerKind};
use crate::erased::Owned;
use crate::error::{Error, Result};
use crate::storage::{ChangeTick, Flags};
use crate::support::PerCopy;
use crate::types::{ComponentInfo, TypeIndex};

/// Names one use of an observer, for [`unobserve`](EntityManager::unobserve).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObserverId(u64);

/// An observer's function, and what is known from its parameters.
#[derive(Clone)]
pub struct ObserverCode {
    pub name: &'static &'static str,
    pub facts: Facts,
    pub type_id: TypeId,
    pub function: Arc<Owned>,
    /// Sets up a manager, and makes the first state.
    pub init: fn(&mut EntityManager) -> Owned,
    /// Calls the function of the bound observer at a position, if the entity matches.
    pub run: fn(&mut EntityManager, usize, &mut Notice<'_>, &mut Reactions),
}

/// One use of an observer.
#[derive(Clone)]
pub struct Observer {
    pub code: ObserverCode,
    id: ObserverId,
    kind: TriggerKind,
    observed: &'static ComponentInfo,
    /// Tells apart the uses of one function. It is the lowest number that was free, so two managers
    /// that are set up alike find each other's state in a snapshot.
    occurrence: u32,
    /// The epoch in which `init` last ran.
    bound: Option<Epoch>,
    /// Its position among the system states in that epoch, if it [keeps state](Self::keeps_state).
    pub state: usize,
}

impl Observer {
    /// Whether an observer with these parameters remembers anything between calls.
    pub const fn keeps_state(facts: Facts) -> bool {
        facts.has(Facts::LOCAL.or(Facts::TRACKS))
    }

    fn key(&self) -> StateKey {
        StateKey {
            system: self.code.type_id,
            scope: 0,
            instance: 0,
            occurrence: self.occurrence,
            condition: None,
        }
    }
}

pub struct Observers {
    all: Vec<Observer>,
    /// By kind and type index: positions in `all`.
    by_type: PerCopy<[Vec<Vec<usize>>; TriggerKind::COUNT]>,
    /// The name of each function that was ever added. Its commands can outlast it.
    names: Vec<&'static str>,
}

impl Default for Observers {
    fn default() -> Self {
        Self { all: Vec::new(), by_type: PerCopy::new(Default::default()), names: Vec::new() }
    }
}

impl Observers {
    #[inline(always)]
    pub fn at(&self, position: usize) -> &Observer {
        &self.all[position]
    }

    /// The positions of the observers of one type, in the order of adding.
    #[inline(always)]
    fn of(&self, kind: TriggerKind, id: TypeIndex) -> &[usize] {
        self.by_type[kind as usize].get(id.index()).map_or(&[], Vec::as_slice)
    }

    /// Whether any type has an observer of this kind.
    #[inline(always)]
    pub(super) fn has_any(&self, kind: TriggerKind) -> bool {
        !self.all.is_empty() && !self.by_type[kind as usize].is_empty()
    }

    /// Whether making or removing a link of this relation concerns an observer.
    #[inline(always)]
    pub fn watch_links(&self, id: TypeIndex) -> bool {
        !self.all.is_empty()
            && (!self.of(TriggerKind::Relate, id).is_empty()
                || !self.of(TriggerKind::Unrelate, id).is_empty())
    }

    /// Whether the origin of a command is an observer, as opposed to a component with a hook.
    pub(super) fn is_origin(&self, name: &str) -> bool {
        self.names.contains(&name)
    }

    fn push(&mut self, observer: Observer) {
        let (lists, index) = (&mut self.by_type[observer.kind as usize], observer.observed.id().index());
        lists.resize_with(lists.len().max(index + 1), Vec::new);
        lists[index].push(self.all.len());
        if !self.is_origin(observer.code.name) {
            self.names.push(observer.code.name);
        }
        self.all.push(observer);
    }

    fn remove(&mut self, position: usize) -> Observer {
        let mut rest = core::mem::take(&mut self.all);
        let removed = rest.remove(position);
        *self.by_type = Default::default();
        rest.into_iter().for_each(|observer| self.push(observer));
        removed
    }

    /// The flags that a component has for the sake of its observers.
    pub(super) fn flags(&self, id: TypeIndex) -> Flags {
        [(TriggerKind::Add, Flags::OBSERVED_ADD), (TriggerKind::Remove, Flags::OBSERVED_REMOVE)]
            .into_iter()
            .filter_map(|(kind, flag)| (!self.of(kind, id).is_empty()).then_some(flag))
            .collect()
    }
}

impl EntityManager {
    /// Adds an observer whose parameters have been verified.
    pub(crate) fn add_observer(
        &mut self,
        code: ObserverCode,
        kind: TriggerKind,
        observed: &'static ComponentInfo,
    ) -> ObserverId {
        // Unique in the process, so that no other manager takes it for one of its own.
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let id = ObserverId(NEXT.fetch_add(1, Ordering::Relaxed));
        let uses = self.observers.all.iter().filter(|other| other.code.type_id == code.type_id);
        let mut taken: Vec<_> = uses.map(|other| other.occurrence).collect();
        taken.sort_unstable();
        let occurrence = taken.iter().zip(0..).take_while(|&(&used, number)| used == number).count() as u32;
        self.observers.push(Observer { code, id, kind, observed, occurrence, bound: None, state: 0 });
        self.flag_observed(kind, observed);
        id
    }

    /// Removes an observer, and forgets its `Local`s. Commands that it has queued still apply.
    ///
    /// # Errors
    /// [`Error::NoSuchObserver`] if it was removed already, or belongs to another manager.
    #[doc(alias = "remove_observer")]
    pub fn unobserve(&mut self, id: ObserverId) -> Result<()> {
        let position = self.observers.all.iter().position(|observer| observer.id == id);
        let observer = self.observers.remove(position.ok_or(Error::NoSuchObserver)?);
        self.flag_observed(observer.kind, observer.observed);
        if Observer::keeps_state(observer.code.facts) {
            // A state with no value would count as moved out, which a restore does not roll back.
            let fresh = (observer.code.init)(self);
            let position = self.state.systems.position(observer.key());
            let state = self.state.systems.at(position);
            state.last_run = ChangeTick::NEVER;
            state.value = Some(fresh);
        }
        Ok(())
    }

    /// Makes the flags of a component agree with its observers. Other types have no flags.
    fn flag_observed(&mut self, kind: TriggerKind, info: &'static ComponentInfo) {
        if let TriggerKind::Add | TriggerKind::Remove = kind {
            self.state.register_component(info);
            let others = self.state.storage.flags(info.id()).without(Flags::OBSERVED);
            self.state.storage.set_flags(info.id(), others | self.observers.flags(info.id()));
        }
    }

    /// Gives a new storage the flags that the observers call for.
    pub(crate) fn flag_all_observed(&mut self) {
        for position in 0..self.observers.all.len() {
            let Observer { kind, observed, .. } = self.observers.all[position];
            self.flag_observed(kind, observed);
        }
    }

    /// Gives a manager with no observers those of `source`, under the same ids.
    pub(crate) fn copy_observers(&mut self, source: &Self) {
        source.observers.all.iter().for_each(|observer| self.observers.push(observer.clone()));
        self.flag_all_observed();
    }

    /// Finds or makes an observer's state. It must be repeated when the epoch changes.
    #[cold]
    fn bind_observer(&mut self, position: usize) {
        let observer = &self.observers.all[position];
        let init = observer.code.init;
        if Observer::keeps_state(observer.code.facts) {
            let state = self.state.systems.position(observer.key());
            if self.state.systems.at(state).value.is_none() {
                self.state.systems.at(state).last_run = ChangeTick::NEVER;
                self.state.systems.at(state).value = Some(init(self));
            }
            self.observers.all[position].state = state;
        } else {
            drop(init(self));
        }
        self.observers.all[position].bound = Some(self.epoch);
    }
}
