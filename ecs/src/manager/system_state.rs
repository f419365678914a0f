//! What each system remembers between runs. It lives in the manager, so that one schedule serves
//! many managers and a snapshot rolls it back.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::any::TypeId;

use hashbrown::HashMap;

use super::Epoch;
use crate::erased::Owned;
use crate::storage::ChangeTick;

/// Identifies the use of a system that a state belongs to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StateKey {
    /// A hash of the name of its schedule's state scope, or 0 if there is none.
    pub scope: u64,
    pub system: TypeId,
    /// Not 0 if the state belongs to one closure with captures, as its own or as that of its condition.
    pub instance: u64,
    /// Which use of that system in its schedule.
    pub occurrence: u32,
    /// For a condition that guards that system: its type, which of the conditions it is, and a hash
    /// of the other systems that it guards.
    pub condition: Option<(TypeId, u32, u64)>,
}

/// Marks something as under way for as long as an [`InProgressGuard`] lives. The guard does not
/// borrow the manager, so the mark ends even if the manager was swapped for another meanwhile.
#[derive(Clone, Default)]
pub struct InProgress(Option<Arc<()>>);

pub struct InProgressGuard(#[expect(dead_code, reason = "it counts by existing")] Arc<()>);

impl InProgress {
    #[inline]
    pub fn is_held(&self) -> bool {
        self.0.as_ref().is_some_and(|token| Arc::strong_count(token) > 1)
    }

    pub fn hold(&mut self) -> InProgressGuard {
        InProgressGuard(self.0.get_or_insert_default().clone())
    }
}

/// What one use of a system remembers.
pub struct SystemState {
    key: StateKey,
    pub last_run: ChangeTick,
    /// The state of its parameters; `None` before its first run, and while it is moved out.
    pub value: Option<Owned>,
    /// Held while the value is moved out, so that the system cannot run inside itself.
    pub running: InProgress,
    /// Equal in a state and its copies. An event reader in the value is valid only for the event
    /// queues that were copied along with it.
    origin: Epoch,
}

#[derive(Default)]
pub struct SystemStates {
    states: Vec<SystemState>,
    by_key: HashMap<StateKey, usize>,
    /// Positions of states that were released. They hold no value, and no key leads to them.
    released: Vec<usize>,
}

impl SystemStates {
    /// The position of a state, which holds until the manager's epoch changes.
    pub fn position(&mut self, key: StateKey) -> usize {
        *self.by_key.entry(key).or_insert_with(|| {
            let (running, origin) = (InProgress::default(), Epoch::new());
            let state = SystemState { key, last_run: ChangeTick::NEVER, value: None, running, origin };
            if let Some(position) = self.released.pop() {
                self.states[position] = state;
                return position;
            }
            self.states.push(state);
            self.states.len() - 1
        })
    }

    /// The tick after which changes are new to the next run of that use of a system.
    pub fn last_run(&self, key: StateKey) -> ChangeTick {
        let state = self.by_key.get(&key).map(|&position| &self.states[position]);
        // A state without a value starts again when it is next bound.
        let kept = state.filter(|state| state.value.is_some() || state.running.is_held());
        kept.map_or(ChangeTick::NEVER, |state| state.last_run)
    }

    /// Drops the state of a system that no longer exists.
    pub fn release(&mut self, key: StateKey) {
        if let Some(position) = self.by_key.remove(&key) {
            let value = self.states[position].value.take();
            self.released.push(position);
            drop(value);
        }
    }

    #[inline]
    pub fn at(&mut self, position: usize) -> &mut SystemState {
        &mut self.states[position]
    }

    pub fn copy(&self) -> Self {
        let copy = |state: &SystemState| SystemState {
            value: state.value.as_ref().and_then(Owned::try_clone),
            running: InProgress::default(),
            ..*state
        };
        Self {
            states: self.states.iter().map(copy).collect(),
            by_key: self.by_key.clone(),
            released: self.released.clone(),
        }
    }

    /// Takes the place of `old`. A system that is running stays so, and one whose state was moved
    /// out when this copy was made keeps what has become of that state.
    pub fn inherit(&mut self, old: &mut Self) {
        for state in &mut old.states {
            let copy = self.by_key.get(&state.key).map(|&at| &self.states[at]);
            let was_out = copy.is_some_and(|copy| copy.value.is_none() && copy.origin == state.origin);
            if was_out || state.running.is_held() {
                let position = self.position(state.key);
                core::mem::swap(self.at(position), state);
            }
        }
    }
}
