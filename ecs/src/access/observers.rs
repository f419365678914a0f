//! What an observer reacts to, and which parameters it can take.

use super::check::Violation;
use super::kinds::count;
use super::{Access, Facts, Role, Site};
use crate::types::ComponentInfo;

/// What can happen to a type that is observed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TriggerKind {
    /// `On<E>`.
    Event,
    /// `OnAdd<T>`.
    Add,
    /// `OnRemove<T>`.
    Remove,
    /// `OnRelate<R>`.
    Relate,
    /// `OnUnrelate<R>`.
    Unrelate,
}

impl TriggerKind {
    pub(crate) const COUNT: usize = Self::Unrelate as usize + 1;
}

impl Access {
    /// What the first `On…` parameter observes.
    pub(crate) fn trigger(&self) -> Option<(TriggerKind, &'static ComponentInfo)> {
        if let Self::Trigger(kind, info) = *self {
            Some((kind, info()))
        } else if let Self::All(parts) = *self {
            parts.iter().find_map(|part| part.trigger())
        } else if let Self::Optional(inner) = *self {
            inner.trigger()
        } else {
            None
        }
    }
}

impl Site {
    /// The rules for an observer, or for anything else that has an `On…` parameter.
    pub(super) const fn check_observer(&self) -> Option<Violation> {
        let (mut earlier, mut param) = (Facts::NONE, 0);
        while param < self.params.len() {
            let own = self.params[param].facts();
            if let Some(problem) = self.observer_problem(param, own, earlier) {
                return self.violation(param, &["@", problem]);
            }
            earlier = earlier.or(own);
            param += 1;
        }
        if earlier.has(Facts::TRIGGER) {
            return None;
        }
        self.violation(
            0,
            &["no parameter says what it observes.\nTake `On<E>`, `OnAdd<T>`, `OnRemove<T>`, `OnRelate<R>` or \
               `OnUnrelate<R>`, or remove `#[observer]`."],
        )
    }

    const fn observer_problem(&self, param: usize, own: Facts, earlier: Facts) -> Option<&'static str> {
        Some(match self.role {
            Role::System | Role::Parallel | Role::Condition | Role::Query | Role::Bundle | Role::Rules => {
                if !own.has(Facts::TRIGGER) {
                    return None;
                }
                " is what an observer reacts to, but a schedule runs this function.\nMark it `#[observer]` and \
                 pass it to `observe`, or take `EventReader<E>`, `Added<T>` or `Removed<T>` instead."
            }
            Role::Observer
                if own.has(Facts::TRIGGER) && count(self.params[param], Facts::TRIGGER, earlier) > 1 =>
            {
                " is a second thing to observe, and an observer has one.\nWrite an observer for each; they can \
                 call the same function."
            }
            Role::Observer if own.has(Facts::MANAGER_MUT) => {
                " is `&mut EntityManager`, but an observer runs in the middle of a change.\nTake `Commands`: its \
                 `queue` gives a closure the manager before the call returns."
            }
            Role::Observer if own.has(Facts::READS_EVENTS) => {
                " is a queue, which is read tick by tick, and an observer runs at no fixed time.\nRead it in a \
                 system, or observe with `On<E>` or `OnRemove<T>`."
            }
            Role::Observer => return None,
        })
    }
}
