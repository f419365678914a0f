//! The parameters that belong to no entity.

use core::fmt;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut, RangeBounds};
use core::ptr::NonNull;

use crate::access::{Access, Share};
use crate::entity::Entity;
use crate::event::store::Queue;
use crate::event::{Event, EventReader, EventWriter, Removed};
use crate::index::{Indexed, Ordered};
use crate::manager::{Commands, EntityManager, ParCommands};
use crate::query::{
    Param, Place, Query, QueryData, QueryFilter, QuerySet, RunContext, as_declared, plain_lane,
};
use crate::relation::{Relation, Relations};
use crate::resource::Resource;
use crate::types::{Component, component};

/// A parameter that a system gets once per run, and so can be a field of a struct with
/// [`#[derive(SystemParam)]`](macro@crate::SystemParam). It is implemented only by that derive.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a field of a `SystemParam` struct",
    label = "not a once-per-run parameter",
    note = "use `Query`, `QuerySet`, `Res`, `ResMut`, `Local`, `Commands`, `EventReader`, `EventWriter`, `Removed`, \
            `Lookup` or `Relations`; components are grouped with `#[derive(QueryData)]`"
)]
pub trait SystemParam: Param {}

impl<D: QueryData, F: QueryFilter> SystemParam for Query<'_, D, F> {}
impl<Queries> SystemParam for QuerySet<'_, Queries> where Self: Param {}
impl<P: SystemParam> SystemParam for Option<P> {}

macro_rules! tuple_system_param {
    ($($P:ident $n:tt),*) => {
        impl<$($P: SystemParam),*> SystemParam for ($($P,)*) {}
    };
}
for_tuples!(tuple_system_param);

/// A shared borrow of a resource. If the resource is missing the system fails, unless it takes
/// `Option<Res<R>>`.
pub struct Res<'w, R>(&'w R);

/// A mutable borrow of a resource.
pub struct ResMut<'w, R>(&'w mut R);

/// The system's own state, which starts from `Default`. It lives in the manager, so each manager
/// has its own, and a restore rolls it back. `T` is `Default + Clone + Send + Sync + 'static`.
pub struct Local<'w, T>(&'w mut T);

/// What a [`Local`] can hold: several bounds as one, so that one error names them all.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be kept in a `Local`",
    label = "needs `Default + Clone + Send + Sync`",
    note = "a `Local` starts from `Default`, and snapshots clone it: add `#[derive(Default, Clone)]`",
    note = "state that cannot have these goes in a resource, or in a struct that implements `System`"
)]
pub trait LocalState: Default + Clone + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Default + Clone + Send + Sync + 'static> LocalState for T {}

impl<'w, R> Res<'w, R> {
    /// The plain borrow.
    #[must_use]
    pub fn into_inner(self) -> &'w R {
        self.0
    }
}

impl<'w, R> ResMut<'w, R> {
    /// The plain borrow.
    #[must_use]
    pub fn into_inner(self) -> &'w mut R {
        self.0
    }
}

macro_rules! derefs {
    ($($Borrow:ident),*) => {$(
        impl<T> Deref for $Borrow<'_, T> {
            type Target = T;

            #[inline(always)]
            fn deref(&self) -> &T {
                self.0
            }
        }

        impl<T: fmt::Debug> fmt::Debug for $Borrow<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl<T: fmt::Display> fmt::Display for $Borrow<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}
derefs!(Res, ResMut, Local);

impl<R> DerefMut for ResMut<'_, R> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut R {
        self.0
    }
}

impl<T> DerefMut for Local<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

/// Finds entities by the value of an indexed component: a system parameter.
pub struct Lookup<'w, T>(&'w EntityManager, PhantomData<fn(T) -> T>);

impl<'w, T: Indexed> Lookup<'w, T> {
    /// As [`EntityManager::find`].
    #[inline]
    pub fn find(&self, value: &T) -> impl Iterator<Item = Entity> + use<'w, T> {
        self.0.find(value)
    }

    /// As [`EntityManager::find_one`].
    #[inline]
    pub fn find_one(&self, value: &T) -> Option<Entity> {
        self.0.find_one(value)
    }

    /// As [`EntityManager::find_range`].
    pub fn find_range<R: RangeBounds<T>>(&self, range: R) -> impl Iterator<Item = Entity> + use<'w, T, R>
    where
        T: Ordered,
    {
        self.0.find_range(range)
    }
}

impl<T> Clone for Lookup<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Lookup<'_, T> {}

impl<T> fmt::Debug for Lookup<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lookup").finish_non_exhaustive()
    }
}

/// Implements `Param` for a type whose cursor is its fetch, the same for every row. `fetch` and
/// `item` are run in `unsafe` blocks, under the promises of the methods of those names.
macro_rules! once_per_run {
    (
        impl[$($generics:tt)*] $Param:ty => $Item:ty, $access:expr;
        state: $State:ty = |$world:pat_param| $init:expr;
        fetch: $Fetch:ty = |$cx:pat_param, $state:pat_param| $fetch:expr;
        item: |$fetched:pat_param| $item:expr;
        $(lane: $Lane:ty = $to_lane:ident;)?
    ) => {
        // SAFETY: `$access` names all that it touches.
        #[allow(unused_unsafe)]
        unsafe impl<$($generics)*> Param for $Param {
            const ACCESS: &'static Access = &$access;
            as_declared!();
            once_per_run!(@lane $($Lane, $to_lane)?);
            type State = $State;
            type Fetch = $Fetch;
            type Cursor = $Fetch;
            type Item<'w> = $Item;

            fn init($world: &mut EntityManager) -> $State {
                $init
            }

            #[inline(always)]
            unsafe fn fetch($cx: &RunContext, $state: *mut $State) -> Option<$Fetch> {
                // SAFETY: the caller grants `$access` and the state.
                unsafe { $fetch }
            }

            #[inline(always)]
            unsafe fn cursor(cx: &RunContext, fetch: &$Fetch, _: Place) -> Option<$Fetch> {
                // Each piece of a `#[parallel]` system has a queue of its own.
                if const { matches!(Self::ACCESS, Access::ParCommands) } {
                    // SAFETY: `ParCommands` has no state, and `cx` grants its queue.
                    return unsafe { Self::fetch(cx, NonNull::dangling().as_ptr()) };
                }
                Some(*fetch)
            }

            #[inline(always)]
            unsafe fn item<'w>(cursor: &$Fetch, _: usize) -> Self::Item<'w> {
                let $fetched = *cursor;
                // SAFETY: the caller lends one item at a time.
                unsafe { $item }
            }
        }

        impl<$($generics)*> SystemParam for $Param {}
    };
    (@lane) => {
        plain_lane!();
    };
    // A reference of its own in the tuned loop, so that it can stay in registers.
    (@lane $Lane:ty, $to_lane:ident) => {
        type Lane<'w> = $Lane;

        #[inline(always)]
        #[allow(unused_mut)]
        unsafe fn lane<'w>(mut cursor: Self::Cursor, _: usize) -> Self::Lane<'w> {
            // SAFETY: the caller's promise.
            unsafe { cursor.$to_lane() }
        }

        #[inline(always)]
        fn unlane(lane: Self::Lane<'_>) -> Self::Cursor {
            lane.into()
        }
    };
}

#[inline(always)]
fn resource<R: Resource>(world: &EntityManager) -> Option<NonNull<R>> {
    NonNull::new(world.state.resources.value::<R>()?.as_ptr().cast())
}

once_per_run! {
    impl[R: Resource] Res<'_, R> => Res<'w, R>, Access::Shared(Share::Res, R::__SUBJECT);
    state: () = |_| ();
    fetch: NonNull<R> = |cx, _| resource(cx.world());
    item: |value| Res(value.as_ref());
    lane: &'w R = as_ref;
}

once_per_run! {
    impl[R: Resource] ResMut<'_, R> => ResMut<'w, R>, Access::Shared(Share::ResMut, R::__SUBJECT);
    state: () = |_| ();
    fetch: NonNull<R> = |cx, _| resource(cx.world());
    item: |mut value| ResMut(value.as_mut());
    lane: &'w mut R = as_mut;
}

once_per_run! {
    impl[T: LocalState] Local<'_, T> => Local<'w, T>, Access::Local;
    state: T = |_| T::default();
    fetch: NonNull<T> = |_, state| NonNull::new(state);
    item: |mut value| Local(value.as_mut());
    lane: &'w mut T = as_mut;
}

once_per_run! {
    impl[] Commands<'_> => Commands<'w>, Access::Commands;
    state: () = |_| ();
    fetch: RunContext = |cx, _| Some(*cx);
    item: |cx| Commands::new(&mut *cx.commands, cx.world(), cx.name);
}

once_per_run! {
    impl[] ParCommands<'_> => ParCommands<'w>, Access::ParCommands;
    state: () = |_| ();
    fetch: RunContext = |cx, _| Some(*cx);
    item: |cx| ParCommands(Commands::item(&cx, 0));
}

once_per_run! {
    impl[E: Event] EventWriter<'_, E> => EventWriter<'w, E>, Access::Shared(Share::EventWriter, E::__SUBJECT);
    state: () = |world| _ = world.state.events.queue_mut::<E>(E::__INFO.get());
    fetch: NonNull<Queue<E>> = |cx, _| {
        let queue: &mut dyn core::any::Any = &mut **cx.world().state.events.get(E::__INFO.index())?.get_unchecked_mut();
        queue.downcast_mut().map(NonNull::from)
    };
    item: |mut queue| EventWriter(queue.as_mut());
}

once_per_run! {
    impl[E: Event] EventReader<'_, E> => EventReader<'w, E>, Access::Shared(Share::EventReader, E::__SUBJECT);
    state: usize = |world| world.state.events.queue_mut::<E>(E::__INFO.get()).add_reader();
    fetch: (NonNull<Queue<E>>, usize) =
        |cx, reader| Some((cx.world().state.events.queue(E::__INFO.index())?.into(), *reader));
    item: |(queue, reader)| EventReader::new(queue.as_ref(), reader);
}

once_per_run! {
    impl[T: Component] Removed<'_, T> => Removed<'w, T>, Access::Shared(Share::Removed, T::__SUBJECT);
    state: usize = |world| world.state.removals.queue_mut::<Entity>(component::info::<T>()).add_reader();
    fetch: (NonNull<Queue<Entity>>, usize) =
        |cx, reader| Some((cx.world().state.removals.queue(component::index::<T>())?.into(), *reader));
    item: |(queue, reader)| Removed(EventReader::new(queue.as_ref(), reader), PhantomData);
}

once_per_run! {
    impl[T: Indexed] Lookup<'_, T> => Lookup<'w, T>, Access::Shared(Share::View, T::__SUBJECT);
    state: () = |_| ();
    fetch: NonNull<EntityManager> = |cx, _| Some(cx.world);
    item: |world| Lookup(world.as_ref(), PhantomData);
}

once_per_run! {
    impl[R: Relation] Relations<'_, R> => Relations<'w, R>, Access::Shared(Share::View, R::__SUBJECT);
    state: () = |_| ();
    fetch: Relations<'static, R> = |cx, _| Some(cx.world().relations());
    item: |relations| relations;
}

once_per_run! {
    impl[] &EntityManager => &'w EntityManager, Access::Manager;
    state: () = |_| ();
    fetch: NonNull<EntityManager> = |cx, _| Some(cx.world);
    item: |world| world.as_ref();
}

once_per_run! {
    impl[] &mut EntityManager => &'w mut EntityManager, Access::ManagerMut;
    state: () = |_| ();
    fetch: NonNull<EntityManager> = |cx, _| Some(cx.world);
    item: |mut world| world.as_mut();
}
