//! States as systems see them: the current value, the request for another, and what is tied to one.
//!
//! All of it is in the manager, so it rolls back and is saved. `transitions` carries out the requests.

use core::fmt::Debug;
use core::ops::Deref;

use super::{AppError, Time};
use crate::{Commands, Component, EntityManager, ParCommands, Resource, Result};

/// A type whose values are the modes of a game, such as a menu and play. Derive it: see
/// [the derive](macro@super::States).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a state",
    label = "not a state",
    note = "add `#[derive(States, Clone, Debug, PartialEq)]` to `{Self}`"
)]
pub trait States: Clone + Debug + PartialEq + Send + Sync + 'static {
    /// The name that errors, schedules and saves show.
    const NAME: &'static str;

    #[doc(hidden)]
    #[cfg(feature = "serde")]
    fn __serialize<Z: serde::Serializer>(&self, serializer: Z) -> Result<Z::Ok, Z::Error>;

    #[doc(hidden)]
    #[cfg(feature = "serde")]
    fn __deserialize<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error>;
}

/// The current value of the state `S`, to which it dereferences: take it as `Res<State<S>>`.
#[derive(Resource, Clone, Debug)]
#[resource(clone, debug, serde, crate = crate)]
pub struct State<S: States> {
    pub(super) current: S,
    /// The value that was last asked for, until the app changes to it.
    pub(super) next: Option<S>,
    /// False until the `OnEnter` of the first value begins.
    pub(super) entered: bool,
}

impl<S: States> State<S> {
    /// The current value.
    #[must_use]
    pub fn get(&self) -> &S {
        &self.current
    }
}

impl<S: States> Deref for State<S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.current
    }
}

impl<S: States> PartialEq<S> for State<S> {
    fn eq(&self, other: &S) -> bool {
        self.current == *other
    }
}

/// Its entity is killed when this state is left, after the `OnExit` systems.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(clone, debug, serde, crate = crate)]
#[doc(alias = "StateScoped", alias = "DespawnOnExit")]
pub struct Scoped<S: States>(pub S);

/// The phase that runs when this state has been entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OnEnter<S>(pub S);

/// The phase that runs when this state is about to be left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OnExit<S>(pub S);

mod sealed {
    pub trait Sealed {}
    impl Sealed for crate::EntityManager {}
    impl Sealed for crate::Commands<'_> {}
    impl Sealed for crate::ParCommands<'_> {}
}

/// `set_state`, for the manager and for commands.
pub trait SetState: sealed::Sealed {
    /// `Result<()>` for the manager. A command's error goes into the report.
    type Output;

    /// Asks for a change of state. It takes effect when the running phase or fixed step ends, or
    /// else before the next phase. The last request counts, and one for the current value changes nothing.
    ///
    /// # Errors
    /// [`AppError::StateNotAdded`].
    #[doc(alias = "NextState")]
    fn set_state<S: States>(&mut self, state: S) -> Self::Output;
}

impl SetState for EntityManager {
    type Output = Result<()>;

    fn set_state<S: States>(&mut self, state: S) -> Result<()> {
        if !self.has_resource::<State<S>>() {
            return Err(AppError::StateNotAdded { state: S::NAME }.into());
        }
        self.get_resource_mut::<Time>()?.settled = None;
        self.get_resource_mut::<State<S>>()?.next = Some(state);
        Ok(())
    }
}

impl SetState for Commands<'_> {
    type Output = ();

    fn set_state<S: States>(&mut self, state: S) {
        self.queue(move |world| world.set_state(state));
    }
}

impl SetState for ParCommands<'_> {
    type Output = ();

    fn set_state<S: States>(&mut self, state: S) {
        self.queue(move |world| world.set_state(state));
    }
}
