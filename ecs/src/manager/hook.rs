//! What an `on_add` or `on_remove` hook is given.

use core::fmt;

use crate::entity::Entity;
use crate::erased::ValueRef;
use crate::manager::{CommandQueue, Commands, EntityManager};
use crate::types::{Describe, Extension};

/// The `on_add` or `on_remove` of a component, whatever its type.
pub struct HookFn(&'static dyn AnyHook);

type TypedHook<T> = fn(&T, &mut Hook<'_>);

trait AnyHook: Sync {
    fn call(&self, value: ValueRef<'_>, hook: &mut Hook<'_>);
}

impl<T: 'static> AnyHook for TypedHook<T> {
    fn call(&self, value: ValueRef<'_>, hook: &mut Hook<'_>) {
        self(value.downcast().expect("a hook is given its own component"), hook);
    }
}

impl HookFn {
    /// Turns a function or closure into a pointer, which a constant can borrow.
    pub const fn typed<T>(hook: fn(&T, &mut Hook<'_>)) -> TypedHook<T> {
        hook
    }

    /// Hides the type of the component.
    pub const fn new<T: 'static>(hook: &'static TypedHook<T>) -> Self {
        Self(hook)
    }

    pub(super) fn call(&self, value: ValueRef<'_>, hook: &mut Hook<'_>) {
        self.0.call(value, hook);
    }
}

impl<T> Describe<T> {
    /// `on_add`.
    pub const fn on_add(mut self, hook: &'static HookFn) -> Self {
        self.0.on_add = Extension(Some(hook));
        self
    }

    /// `on_remove`.
    pub const fn on_remove(mut self, hook: &'static HookFn) -> Self {
        self.0.on_remove = Extension(Some(hook));
        self
    }
}

/// Why a hook or an observer runs. `OnAdd` and `OnRelate` have the causes of `on_add`, and `OnRemove`
/// and `OnUnrelate` those of `on_remove`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// `on_add`: the entity did not have the component.
    Added,
    /// `on_remove` for the old value, and then `on_add` for the new one.
    Replaced,
    /// `on_remove`: the component is being removed.
    Removed,
    /// `on_remove`: the entity is being killed.
    Killed,
}

/// The second argument of a hook, `fn(&T, &mut Hook)`.
///
/// `on_add` runs after the change and `on_remove` before it, in the order of the components' names.
pub struct Hook<'w> {
    pub(crate) world: &'w EntityManager,
    pub(crate) queue: &'w mut CommandQueue,
    pub(crate) component: &'static &'static str,
    pub(crate) entity: Entity,
    pub(crate) cause: Cause,
}

impl<'w> Hook<'w> {
    /// How many generations of commands one call applies: those of its hooks, those of the hooks
    /// that they trigger, and so on.
    pub const MAX_DEPTH: usize = 1_024;
    /// How many commands one call applies after the first generation. Each command of the first
    /// allows 16 more.
    pub const MAX_COMMANDS: usize = 100_000;

    /// The entity that has the component.
    #[must_use]
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// Why the hook runs.
    #[must_use]
    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// The manager, in a consistent state.
    #[must_use]
    pub fn world(&self) -> &'w EntityManager {
        self.world
    }

    /// Changes that apply before the outermost call returns.
    ///
    /// Past [`MAX_DEPTH`](Self::MAX_DEPTH) or [`MAX_COMMANDS`](Self::MAX_COMMANDS) the rest are
    /// discarded, and that call returns [`Error::HookLimit`](crate::Error::HookLimit).
    pub fn commands(&mut self) -> Commands<'_> {
        Commands::new(self.queue, self.world, self.component)
    }
}

impl fmt::Debug for Hook<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hook")
            .field("entity", &self.entity)
            .field("cause", &self.cause)
            .finish_non_exhaustive()
    }
}
