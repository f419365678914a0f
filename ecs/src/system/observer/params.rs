//! The parameters that say what an observer reacts to.
//!
//! The check allows exactly one in an observer, and none anywhere else. So wherever one is fetched,
//! the context has a notice, and nothing else borrows it.

use core::fmt;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};

use crate::access::{Access, TriggerKind};
use crate::entity::Entity;
use crate::event::Event;
use crate::manager::{Cause, Notice};
use crate::query::{OncePerRun, RunContext, once_items, system_param};
use crate::relation::Relation;
use crate::types::Component;

/// Makes an observer run when an `E` is [triggered](crate::EntityManager::trigger) on an entity, or
/// bubbles to one. It dereferences to the event, and later observers see what is written to that.
#[doc(alias = "Trigger")]
pub struct On<'w, E> {
    event: &'w mut E,
    entity: Entity,
    origin: Entity,
    stopped: &'w mut bool,
}

impl<E> On<'_, E> {
    /// The entity that the event has reached, whose components the observer takes.
    #[inline]
    #[must_use]
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// The entity that the event was triggered on.
    #[inline]
    #[must_use]
    pub fn origin(&self) -> Entity {
        self.origin
    }

    /// Keeps the event from bubbling any further. The remaining observers still run for this entity.
    #[doc(alias = "propagate")]
    #[inline]
    pub fn stop(&mut self) {
        *self.stopped = true;
    }
}

impl<E> Deref for On<'_, E> {
    type Target = E;

    #[inline(always)]
    fn deref(&self) -> &E {
        self.event
    }
}

impl<E> DerefMut for On<'_, E> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut E {
        self.event
    }
}

impl<E: fmt::Debug> fmt::Debug for On<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("On")
            .field("event", &self.event)
            .field("entity", &self.entity)
            .field("origin", &self.origin)
            .finish()
    }
}

system_param!(impl[E: Event] On<'_, E> => On<'w, E>, Access::Trigger(TriggerKind::Event, || E::__INFO.get()));

// SAFETY: it touches only the notice.
unsafe impl<E: Event> OncePerRun for On<'_, E> {
    once_items!(from_context);

    #[inline(always)]
    unsafe fn get<'w>(cx: &RunContext, (): &()) -> Self::Item<'w> {
        // SAFETY: an observer's context has a notice that outlives the run, and this is its one `On…`.
        let Notice { entity, other, event, stopped, .. } = unsafe { &mut *cx.notice.cast::<Notice<'w>>() };
        let event = event.as_mut().and_then(|event| event.reborrow().downcast());
        On {
            event: event.expect("an observer is given its own event"),
            entity: *entity,
            origin: *other,
            stopped,
        }
    }
}

/// Makes an observer run after an entity gets a `T`, or has it replaced.
#[doc(alias = "OnInsert")]
pub struct OnAdd<T>(Change<T>);

/// Makes an observer run before an entity loses its `T`, has it replaced, or dies with it.
#[doc(alias = "OnReplace", alias = "OnDespawn")]
pub struct OnRemove<T>(Change<T>);

/// Makes an observer run for the source of a link of `R`, after the link is made or has its value replaced.
pub struct OnRelate<R>(Change<R>);

/// Makes an observer run for the source of a link of `R`, before the link is removed or replaced, or
/// either end dies.
pub struct OnUnrelate<R>(Change<R>);

struct Change<T> {
    entity: Entity,
    other: Entity,
    cause: Cause,
    observed: PhantomData<fn() -> T>,
}

macro_rules! change_param {
    ($Param:ident<$T:ident: $Trait:ident>, $kind:ident) => {
        impl<$T> $Param<$T> {
            /// The entity whose components the observer takes.
            #[inline]
            #[must_use]
            pub fn entity(&self) -> Entity {
                self.0.entity
            }

            /// Why the observer runs.
            #[inline]
            #[must_use]
            pub fn cause(&self) -> Cause {
                self.0.cause
            }
        }

        impl<$T> fmt::Debug for $Param<$T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($Param))
                    .field("entity", &self.0.entity)
                    .field("cause", &self.0.cause)
                    .finish_non_exhaustive()
            }
        }

        system_param!(impl[$T: $Trait] $Param<$T> => Self, Access::Trigger(TriggerKind::$kind, || $T::__INFO.get()));

        // SAFETY: it only reads the notice.
        unsafe impl<$T: $Trait> OncePerRun for $Param<$T> {
            once_items!(from_context);

            #[inline(always)]
            unsafe fn get<'w>(cx: &RunContext, (): &()) -> Self::Item<'w> {
                // SAFETY: an observer's context has a notice that outlives the run, and this is its one `On…`.
                let Notice { entity, other, cause, .. } = unsafe { &*cx.notice };
                Self(Change { entity: *entity, other: *other, cause: *cause, observed: PhantomData })
            }
        }
    };
    ($Param:ident<$T:ident: $Trait:ident>, $kind:ident, with_ends) => {
        change_param!($Param<$T: $Trait>, $kind);

        impl<$T> $Param<$T> {
            /// Where the link starts: the same as [`entity`](Self::entity).
            #[inline]
            #[must_use]
            pub fn source(&self) -> Entity {
                self.0.entity
            }

            /// Where the link ends.
            #[inline]
            #[must_use]
            pub fn target(&self) -> Entity {
                self.0.other
            }
        }
    };
}

change_param!(OnAdd<T: Component>, Add);
change_param!(OnRemove<T: Component>, Remove);
change_param!(OnRelate<R: Relation>, Relate, with_ends);
change_param!(OnUnrelate<R: Relation>, Unrelate, with_ends);
