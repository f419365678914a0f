//! Where a term of a query finds its component.

use core::ptr::NonNull;

use super::{EntityRow, RunContext};
use crate::storage::{Changes, SparseSet, VersionCell};
use crate::types::{Component, TypeIndex, component};

/// Where the values of a component are, for the length of a run.
///
/// Options are tested in `const` blocks, so that only the branch that is taken is compiled.
#[derive(Clone, Copy)]
pub struct ComponentColumns {
    values: Values,
    /// By table, for each that has a column; that of a sparse set is the first.
    versions: *const VersionCell,
}

#[derive(Clone, Copy)]
union Values {
    /// For a table component: its columns, by table.
    bases: *const [*mut u8],
    /// For a sparse one.
    set: Option<NonNull<SparseSet>>,
}

// The methods for a type `T` only pass its constants on, so that little is compiled for each component.
impl ComponentColumns {
    /// # Safety
    /// The run of `cx` is under way.
    #[inline(always)]
    pub(super) unsafe fn of<T: Component>(cx: &RunContext) -> Self {
        // SAFETY: the run is under way.
        unsafe { Self::of_index(cx, component::index::<T>(), const { T::__SUBJECT.sparse }) }
    }

    /// # Safety
    /// The run of `cx` is under way.
    #[inline(always)]
    unsafe fn of_index(cx: &RunContext, index: TypeIndex, is_sparse: bool) -> Self {
        // SAFETY: the run is under way, and the borrow ends in this function.
        let storage = unsafe { cx.storage() };
        let values = if is_sparse {
            Values { set: storage.set(index).map(NonNull::from) }
        } else {
            Values {
                bases: if cx.hides_disabled { storage.enabled_bases(index) } else { storage.bases(index) },
            }
        };
        Self { values, versions: storage.versions(index).as_ptr() }
    }

    /// The start of the column that holds the entity's value, and its row there. A write shows in the column's version.
    ///
    /// # Safety
    /// `IS_SPARSE` is true of the component. The columns and `at` come from a run that is under way.
    #[inline(always)]
    unsafe fn row<const IS_SPARSE: bool>(
        self,
        at: EntityRow,
        is_write: bool,
    ) -> Option<(NonNull<u8>, usize)> {
        // SAFETY: `of` wrote the field that is read, and the storage has not changed since. Where a value is
        // found, there is a column or a sparse set, and each has a version.
        unsafe {
            let found = if IS_SPARSE {
                let set = self.values.set?.as_ref();
                (NonNull::new_unchecked(set.base()), set.position(*at.entity)?)
            } else {
                (NonNull::new(*(&*self.values.bases).get(at.table.index())?)?, at.row)
            };
            if is_write {
                (*self.versions.add(if IS_SPARSE { 0 } else { at.table.index() })).touch();
            }
            Some(found)
        }
    }

    /// A number that no table with a `T` reaches.
    ///
    /// # Safety
    /// These are the columns of `T`.
    #[inline(always)]
    pub(super) unsafe fn table_limit<T: Component>(self) -> usize {
        // SAFETY: `of` wrote the field that is read.
        if const { T::__SUBJECT.sparse } { usize::MAX } else { unsafe { self.values.bases }.len() }
    }

    /// The entity's `T`.
    ///
    /// # Safety
    /// These are the columns of `T`, and they and `at` come from a run that is under way.
    #[inline(always)]
    pub(super) unsafe fn find<T: Component>(self, at: EntityRow) -> Option<NonNull<T>> {
        // SAFETY: the conditions are those of `find_for`.
        unsafe { self.find_for(at, false) }
    }

    /// The same for a write, which the version of the column then shows.
    ///
    /// # Safety
    /// As for [`find`](Self::find).
    #[inline(always)]
    pub(super) unsafe fn find_mut<T: Component>(self, at: EntityRow) -> Option<NonNull<T>> {
        // SAFETY: the conditions are those of `find_for`.
        unsafe { self.find_for(at, true) }
    }

    /// # Safety
    /// As for [`find`](Self::find).
    #[inline(always)]
    #[expect(clippy::question_mark, reason = "`?` instantiates more code for each component")]
    unsafe fn find_for<T: Component>(self, at: EntityRow, is_write: bool) -> Option<NonNull<T>> {
        // SAFETY: these are the columns of `T`, and `row` returns a row inside one.
        unsafe {
            let found = if const { T::__SUBJECT.sparse } {
                self.row::<true>(at, is_write)
            } else {
                self.row::<false>(at, is_write)
            };
            let Some((base, row)) = found else { return None };
            Some(base.cast::<T>().add(row))
        }
    }

    /// The logs of the entity's `T`, and its row in them.
    ///
    /// # Safety
    /// As for [`find`](Self::find), with a run that lasts for `'w`.
    #[inline(always)]
    pub(super) unsafe fn changes<'w, T: Component>(
        self,
        cx: &RunContext,
        at: EntityRow,
    ) -> Option<(&'w Changes, usize)> {
        // SAFETY: `of` wrote the field that is read, and `at` names a table that exists.
        unsafe {
            if const { T::__SUBJECT.sparse } {
                let set = self.values.set?.as_ref();
                Some((set.changes()?, set.position(*at.entity)?))
            } else {
                cx.storage().assert_own_copy();
                let table = cx.storage().tables().get_unchecked(at.table.index());
                Some((table.changes(component::index::<T>())?, at.row))
            }
        }
    }
}

/// The items of `Fetch` that every term on a component `T` has in common.
macro_rules! component_columns {
    () => {
        type Columns = ComponentColumns;

        #[inline(always)]
        unsafe fn columns(cx: &RunContext) -> ComponentColumns {
            // SAFETY: `columns` is called while the run is under way.
            unsafe { ComponentColumns::of::<T>(cx) }
        }
    };
}
pub(super) use component_columns;
