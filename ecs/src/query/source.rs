//! Where a term of a query finds its component.

use core::ptr::NonNull;

use super::{Place, RunContext};
use crate::storage::{Changes, SparseSet};
use crate::types::{Component, component};

/// Where the values of a component are, for the length of a run.
///
/// Options are tested in `const` blocks, so that only the branch that is taken is compiled.
#[derive(Clone, Copy)]
pub union Source {
    /// For a table component: its columns, by table.
    bases: *const [*mut u8],
    /// For a sparse one.
    set: Option<NonNull<SparseSet>>,
}

impl Source {
    /// # Safety
    /// The run of `cx` is under way.
    #[inline(always)]
    pub(super) unsafe fn of<T: Component>(cx: &RunContext) -> Self {
        // SAFETY: the caller's promise.
        let storage = unsafe { cx.storage() };
        if const { T::__SUBJECT.sparse } {
            Self { set: storage.set(component::index::<T>()).map(NonNull::from) }
        } else {
            Self { bases: storage.bases(component::index::<T>()) }
        }
    }

    /// The start of the column that holds the entity's `T`, and its row there.
    ///
    /// # Safety
    /// This is the source of `T`, its run is under way, and `at` is current.
    #[inline(always)]
    unsafe fn row<T: Component>(self, at: Place) -> Option<(NonNull<u8>, usize)> {
        // SAFETY: `of` wrote the field that is read, and the storage has not changed since.
        unsafe {
            if const { T::__SUBJECT.sparse } {
                let set = self.set?.as_ref();
                Some((NonNull::new_unchecked(set.base()), set.position(*at.entity)?))
            } else {
                Some((NonNull::new(*(&*self.bases).get(at.table.index())?)?, at.row))
            }
        }
    }

    /// A number that no table with a `T` reaches.
    ///
    /// # Safety
    /// This is the source of `T`.
    #[inline(always)]
    pub(super) unsafe fn table_limit<T: Component>(self) -> usize {
        // SAFETY: `of` wrote the field that is read.
        if const { T::__SUBJECT.sparse } { usize::MAX } else { unsafe { self.bases }.len() }
    }

    /// # Safety
    /// As for [`row`](Self::row).
    #[inline(always)]
    pub(super) unsafe fn find<T: Component>(self, at: Place) -> Option<NonNull<T>> {
        // SAFETY: the caller's promise; the row is inside the column.
        unsafe { self.row::<T>(at).map(|(base, row)| base.cast::<T>().add(row)) }
    }

    /// The logs of the entity's `T`, and its row in them.
    ///
    /// # Safety
    /// As for [`row`](Self::row), with a run that lasts for `'w`.
    #[inline(always)]
    pub(super) unsafe fn changes<'w, T: Component>(
        self,
        cx: &RunContext,
        at: Place,
    ) -> Option<(&'w Changes, usize)> {
        // SAFETY: as in `row`; a current place names a table that exists.
        unsafe {
            if const { T::__SUBJECT.sparse } {
                let set = self.set?.as_ref();
                Some((set.changes()?, set.position(*at.entity)?))
            } else {
                let table = cx.storage().tables().get_unchecked(at.table.index());
                Some((table.changes(component::index::<T>())?, at.row))
            }
        }
    }
}

/// The items of `Param` that every term on a component `T` has in common.
macro_rules! term {
    ($term:ident) => {
        const ACCESS: &'static Access = &Access::Term(Term::$term, T::__SUBJECT);
        type State = ();
        type Fetch = Source;

        fn init(_: &mut EntityManager) {}

        #[inline(always)]
        unsafe fn fetch(cx: &RunContext, _: *mut ()) -> Option<Source> {
            // SAFETY: the caller's promise.
            Some(unsafe { Source::of::<T>(cx) })
        }
    };
}
pub(super) use term;
