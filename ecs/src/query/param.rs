//! The one trait behind query data, filters and system parameters.

use core::marker::PhantomData;
use core::ops::Range;
use core::ptr::NonNull;

use super::Workers;
use crate::access::{Access, Site};
use crate::entity::Entity;
use crate::error::Result;
use crate::manager::{CommandQueue, EntityManager};
use crate::storage::{ChangeTick, Storage, TableId, WriteStamp};
use crate::support::{InstructionSet, OnceMap};

/// What a system or query is run with. Its pointers hold for the whole run.
#[derive(Clone, Copy)]
pub struct RunContext {
    /// Written through only by a `&mut EntityManager` parameter.
    pub(crate) world: NonNull<EntityManager>,
    /// The system's last run.
    pub(crate) last_run: ChangeTick,
    pub(crate) stamp: WriteStamp,
    pub(crate) workers: NonNull<Workers>,
    /// Null outside a system.
    pub(crate) commands: *mut CommandQueue,
    pub(crate) name: &'static &'static str,
}

impl RunContext {
    /// For a query outside any system.
    #[inline(always)]
    pub(crate) fn outside(world: &EntityManager) -> Self {
        Self {
            world: world.into(),
            last_run: ChangeTick::NEVER,
            stamp: WriteStamp { now: world.state.clock, shared: false },
            workers: NonNull::from(const { &Workers::Current }),
            commands: core::ptr::null_mut(),
            name: &"",
        }
    }

    /// # Safety
    /// The run lasts for `'w`.
    #[inline(always)]
    pub(crate) unsafe fn world<'w>(&self) -> &'w EntityManager {
        // SAFETY: the caller's promise.
        unsafe { self.world.as_ref() }
    }

    /// # Safety
    /// The run lasts for `'w`.
    #[inline(always)]
    pub(crate) unsafe fn storage<'w>(&self) -> &'w Storage {
        // SAFETY: the caller's promise.
        unsafe { &self.world().state.storage }
    }
}

/// A live entity and its row. Where a sparse set is walked alone, only `entity` means anything.
#[derive(Clone, Copy)]
pub struct Place {
    pub(crate) table: TableId,
    pub(crate) row: usize,
    /// In the list of entities of the table or set.
    pub(crate) entity: *const Entity,
}

/// Something that a system takes, in four steps: once per run it is *fetched*; per run of rows it
/// gets a *cursor*; the tuned loop takes that as a *lane*; and each row gives an *item*.
///
/// # Safety
/// `ACCESS` names everything that the other items touch. `cursor` is `Some` exactly where `ACCESS`
/// matches, and lends nothing. `State` is zero-sized unless `ACCESS` has a `Local` or a reader.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a system parameter",
    label = "not a system parameter",
    note = "a component is taken as `&T` or `&mut T`, and needs `#[derive(Component)]`",
    note = "a resource is taken as `Res<R>` or `ResMut<R>`, and needs `#[derive(Resource)]`",
    note = "other entities are reached through a `Query<Data, Filter>`, taken by value",
    note = "`Or` takes a tuple of filters, and `QuerySet` a tuple of queries"
)]
pub unsafe trait Param: Sized {
    /// What it touches.
    const ACCESS: &'static Access;
    /// Whether lending an item marks a change log.
    const MARKS: bool = false;
    /// What it remembers between runs.
    type State: Clone + Send + Sync + 'static;
    /// What is looked up once per run.
    type Fetch: Copy;
    /// Raw pointers to the first of some consecutive rows.
    type Cursor: Copy;
    /// The same as references, which tell the compiler that they do not overlap.
    type Lane<'w>;
    /// What a query yields.
    type Item<'w>;
    /// What a parameter or field of this type is given: the item, except that a `Has` stays one.
    type Declared<'w>;

    /// The item as it was declared.
    fn declare<'w>(item: Self::Item<'w>) -> Self::Declared<'w>;

    /// Prepares a manager, and makes the first state.
    fn init(world: &mut EntityManager) -> Self::State;

    /// `None` if a resource is missing.
    ///
    /// # Safety
    /// `cx` grants `ACCESS`. `state` comes from `init` on that manager, and is granted too.
    unsafe fn fetch(cx: &RunContext, state: *mut Self::State) -> Option<Self::Fetch>;

    /// `None` if the entity does not match.
    ///
    /// # Safety
    /// `fetch` was made with `cx`, and `at` is current.
    unsafe fn cursor(cx: &RunContext, fetch: &Self::Fetch, at: Place) -> Option<Self::Cursor>;

    /// A number that no matching table reaches. A look-up by id tests it along with the id, which
    /// lets the compiler drop the bounds checks in `cursor`.
    ///
    /// # Safety
    /// `fetch` was made by [`fetch`](Self::fetch).
    #[inline(always)]
    unsafe fn table_limit(_fetch: &Self::Fetch) -> usize {
        usize::MAX
    }

    /// Prepares to lend the rows at these offsets, and no others until the next call, so that
    /// marking each is one store. It is worth calling only if [`MARKS`](Self::MARKS).
    ///
    /// # Safety
    /// The rows exist and match, and the run is under way.
    #[inline(always)]
    unsafe fn expect(_cursor: &mut Self::Cursor, _offsets: Range<usize>) {}

    /// The item of the row `offset` after the cursor's.
    ///
    /// # Safety
    /// That row exists and matches, and no item of it that conflicts lives during `'w`.
    unsafe fn item<'w>(cursor: &Self::Cursor, offset: usize) -> Self::Item<'w>;

    /// Lends `len` rows at once.
    ///
    /// # Safety
    /// As for `item`, for each of them.
    unsafe fn lane<'w>(cursor: Self::Cursor, len: usize) -> Self::Lane<'w>;

    /// A cursor that is derived from the lane.
    fn unlane(lane: Self::Lane<'_>) -> Self::Cursor;

    /// Chunks the tuned loop over `len` rows.
    ///
    /// # Safety
    /// As for `lane`, and the CPU runs `set`.
    #[inline(always)]
    unsafe fn each_row<'w>(
        set: InstructionSet,
        cursor: Self::Cursor,
        entities: *const Entity,
        len: usize,
        body: &mut impl FnMut(Self::Item<'w>, *const Entity),
    ) {
        let mut unwrap = core::convert::identity(
            #[inline(always)]
            |(item,): (Self::Item<'w>,), entity| body(item, entity),
        );
        // SAFETY: the caller's promise.
        unsafe { <(Self,)>::each_row(set, (cursor,), entities, len, &mut unwrap) }
    }
}

/// The fields of a derived struct, from the cursor of the same fields named with other lifetimes.
/// A field may name the struct's lifetime inside a query, as in `Query<'w, &'w T>`. The last
/// argument names `'w`: left to inference, it would be `'static` for a field that asks for that.
///
/// # Safety
/// As for `Param::item`, and `Fields` differs from `P` only in lifetimes.
#[inline(always)]
pub unsafe fn assemble<'w, P: Param, Fields: Param>(
    cursor: &P::Cursor,
    offset: usize,
    _: PhantomData<&'w ()>,
) -> Fields::Declared<'w> {
    // SAFETY: the caller's promise; the two cursors are one type, and hold no borrow.
    Fields::declare(unsafe { Fields::item(&*core::ptr::from_ref(cursor).cast(), offset) })
}

/// The lane of a parameter that has no column: its cursor.
macro_rules! plain_lane {
    () => {
        type Lane<'w> = Self::Cursor;

        #[inline(always)]
        unsafe fn lane<'w>(cursor: Self::Cursor, _: usize) -> Self::Lane<'w> {
            cursor
        }

        #[inline(always)]
        fn unlane(lane: Self::Lane<'_>) -> Self::Cursor {
            lane
        }
    };
}

/// A parameter that is given its item as it is.
macro_rules! as_declared {
    () => {
        type Declared<'w> = Self::Item<'w>;

        #[inline(always)]
        fn declare<'w>(item: Self::Item<'w>) -> Self::Declared<'w> {
            item
        }
    };
}
pub(crate) use {as_declared, plain_lane};

/// Chunks the analysis on real types, once per process. `access` is the whole of `site.params`.
#[inline]
pub(crate) fn verify(access: &'static Access, site: &Site) -> Result<()> {
    static PASSED: OnceMap<(usize, u64), (), 512> = OnceMap::new();
    let key = (core::ptr::from_ref(access).addr(), site.role as u64);
    if PASSED.get(key).is_none() {
        site.verify()?;
        PASSED.insert(key, ());
    }
    Ok(())
}
