//! Observers: what `system!` builds for `#[observer]`, and the calls that add and trigger one.

mod body;
mod params;

use core::fmt;

pub use body::observer;
pub use params::{On, OnAdd, OnRelate, OnRemove, OnUnrelate};

use crate::access::{Access, Role, Site};
use crate::entity::Entity;
use crate::erased::ValueMut;
#[cfg(doc)]
use crate::error::Error;
use crate::error::Result;
use crate::event::Event;
use crate::manager::{CommandTarget, Commands, EntityManager, ObserverCode, ObserverId, ParCommands};
use crate::query::verify;
use crate::types::InfoSource;

/// An observer made by [`system!`](crate::system!) from a function marked `#[observer]`. The function
/// that the macro emits returns one, and is the observer's handle: pass `hurt`, not `hurt()`.
#[must_use = "an observer does nothing until it is passed to `observe`"]
pub struct ObserverFn {
    names: &'static [&'static str],
    access: &'static Access,
    code: ObserverCode,
}

impl fmt::Debug for ObserverFn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ObserverFn").field(self.code.name).finish()
    }
}

/// Types that tell the implementations apart.
mod marker {
    pub struct Handle;
    pub struct Built;
    pub struct Unused;

    /// Nothing implements it.
    pub trait Never: Into<super::ObserverFn> {}
}

/// What [`observe`](EntityManager::observe) takes: the handle of a [`system!`](crate::system!) function
/// that is marked `#[observer]`, or the [`ObserverFn`] that it returns.
///
/// `Marker` only tells the implementations apart; leave it to inference.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an observer",
    label = "not an observer",
    note = "declare the function inside `system!( … );`, mark it `#[observer]`, and give it a parameter such as \
            `On<E>` or `OnAdd<T>`",
    note = "a system without that mark goes to `add_system` or `run`"
)]
pub trait IntoObserver<Marker> {
    /// As a value of one type, to keep in a list or return from a function.
    fn into_observer(self) -> ObserverFn;
}

#[diagnostic::do_not_recommend]
impl IntoObserver<marker::Built> for ObserverFn {
    fn into_observer(self) -> ObserverFn {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<F: FnOnce() -> ObserverFn> IntoObserver<marker::Handle> for F {
    fn into_observer(self) -> ObserverFn {
        self()
    }
}

// With only one blanket implementation, the compiler tells a function outside `system!` to take no
// arguments. With two, it shows the trait's advice.
#[diagnostic::do_not_recommend]
impl<F: marker::Never> IntoObserver<marker::Unused> for F {
    fn into_observer(self) -> ObserverFn {
        self.into()
    }
}

/// Observers.
impl EntityManager {
    /// Adds an observer, which from now on runs inside each call that does what it observes, after
    /// those added before it. One that is added twice runs twice, and has two sets of `Local`s.
    ///
    /// ```
    /// use ecs::prelude::*;
    /// use ecs::On;
    ///
    /// #[derive(Component)]
    /// struct Health(u32);
    ///
    /// #[derive(Event)]
    /// struct Damage(u32);
    ///
    /// system!(
    ///     #[observer]
    ///     fn hurt(hit: On<Damage>, health: &mut Health) {
    ///         health.0 -= hit.0;
    ///     }
    /// );
    ///
    /// let mut world = EntityManager::new();
    /// world.observe(hurt)?;
    /// let orc = world.spawn(Health(10))?;
    /// world.trigger(orc, Damage(3))?;
    /// assert_eq!(world.get_component::<Health>(orc)?.0, 7);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Conflict`] if its parameters conflict in a way that the compiler could not see.
    #[doc(alias = "add_observer")]
    pub fn observe<M>(&mut self, observer: impl IntoObserver<M>) -> Result<ObserverId> {
        self.verify_and_observe(observer.into_observer())
    }

    fn verify_and_observe(&mut self, ObserverFn { names, access, code }: ObserverFn) -> Result<ObserverId> {
        let Access::All(params) = *access else { unreachable!("slots are a tuple") };
        verify(access, &Site { role: Role::Observer, name: code.name, names, params })?;
        let (kind, observed) = access.trigger().expect("the check demands one");
        Ok(self.add_observer(code, kind, observed))
    }

    /// Runs the [`On<E>`] observers for `entity` at once, then for each entity that the event bubbles
    /// to, and then applies their commands. The event goes into no queue: [`send`](Self::send) does that.
    ///
    /// # Errors
    /// [`Error::NoSuchEntity`], or [`Error::Frozen`] if the manager is frozen and an observer of `E`
    /// writes components or holds `Commands`; then none has run. After [`Error::ObserverFailed`],
    /// [`Error::HookFailed`] or [`Error::HookLimit`], all have.
    #[doc(alias = "trigger_targets")]
    #[inline]
    pub fn trigger<E: Event>(&mut self, entity: Entity, mut event: E) -> Result<()> {
        let info = E::__INFO.get();
        let event = ValueMut::of(&mut event, &info.vtable);
        self.notify_event(entity, info.id(), event, E::__BUBBLES.map(InfoSource::index))
    }
}

impl Commands<'_> {
    /// Calls [`EntityManager::trigger`] when the commands apply.
    #[inline]
    pub fn trigger<E: Event>(&mut self, entity: Entity, event: E) {
        self.push(CommandTarget::Existing(entity), move |world| world.trigger(entity, event));
    }
}

impl ParCommands<'_> {
    /// As [`Commands::trigger`].
    pub fn trigger<E: Event>(&mut self, entity: Entity, event: E) {
        self.0.trigger(entity, event);
    }
}
