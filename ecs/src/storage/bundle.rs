//! Groups of components that are added together, and the two ways into storage: straight into a
//! table's columns by a [`Plan`], or through the pipeline as [`PendingComponents`] values.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::TypeId;
use core::mem::ManuallyDrop;

use crate::access::{Access, Role, Site, Term, blame};
use crate::entity::Entity;
use crate::erased::{Owned, ValueList};
use crate::error::Result;
use crate::index::store::BucketId;
use crate::storage::{Storage, Stored, TableId};
use crate::support::{OnceMap, ScopeGuard};
use crate::types::{Component, ComponentInfo, Descriptor, component};

/// Components that are added together: one component, a tuple of up to 16 bundles, or a struct
/// with [`#[derive(Bundle)]`](macro@crate::Bundle).
///
/// # Safety
/// Do not implement it by hand. Storage trusts its hidden items to list the same components, and
/// to hand them over without running other code.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a bundle of components",
    label = "not a component or bundle",
    note = "add `#[derive(Component)]` to the type, or `#[derive(Bundle)]` to a struct of components"
)]
pub unsafe trait Bundle: Sized + Send + Sync + 'static {
    #[doc(hidden)]
    const __ACCESS: &'static Access;
    #[doc(hidden)]
    fn __list(infos: &mut Vec<&'static ComponentInfo>);
    #[doc(hidden)]
    fn __give(self, sink: &mut impl Sink);
}

/// Takes the values of a bundle, in the order of its list.
pub trait Sink {
    /// Takes the next value.
    fn put<T: Component>(&mut self, value: T);
}

// SAFETY: all three items name `T` alone.
#[diagnostic::do_not_recommend]
unsafe impl<T: Component> Bundle for T {
    const __ACCESS: &'static Access = &Access::Term(Term::With, T::__SUBJECT);

    fn __list(infos: &mut Vec<&'static ComponentInfo>) {
        infos.push(component::info::<T>());
    }

    #[inline(always)]
    fn __give(self, sink: &mut impl Sink) {
        sink.put(self);
    }
}

macro_rules! tuple_bundle {
    ($($B:ident $n:tt),*) => {
        // SAFETY: all three items go through the elements in order.
        #[allow(unused_variables, reason = "the empty tuple")]
        unsafe impl<$($B: Bundle),*> Bundle for ($($B,)*) {
            const __ACCESS: &'static Access = &Access::All(&[$($B::__ACCESS),*]);

            fn __list(infos: &mut Vec<&'static ComponentInfo>) {
                $($B::__list(infos);)*
            }

            #[inline(always)]
            fn __give(self, sink: &mut impl Sink) {
                $(self.$n.__give(sink);)*
            }
        }
    };
}
for_tuples!(tuple_bundle);

/// Fails the build if `B` has a component twice.
#[track_caller]
pub(crate) const fn assert_distinct<B: Bundle>() {
    if let Access::All(_) = B::__ACCESS {
        blame(&Site::unnamed(Role::Bundle, const { &[B::__ACCESS] }).check(), 0);
    }
}

/// A bundle type as a value, so that what is not hot is compiled once and not for every bundle.
#[derive(Clone, Copy)]
pub(crate) struct BundleType {
    id: TypeId,
    list: fn(&mut Vec<&'static ComponentInfo>),
}

impl BundleType {
    pub const fn of<B: Bundle>() -> Self {
        Self { id: TypeId::of::<B>(), list: B::__list }
    }

    pub fn infos(self) -> Vec<&'static ComponentInfo> {
        let mut infos = Vec::new();
        (self.list)(&mut infos);
        infos
    }
}

/// What the pipeline knows of a value on its way in.
#[derive(Clone, Copy)]
pub struct PendingComponent {
    pub(crate) info: &'static ComponentInfo,
    stored: &'static Stored,
    pub(crate) bucket: Option<BucketId>,
    /// Whether the entity has the component already.
    pub(crate) replaces: bool,
}

impl PendingComponent {
    fn new(info: &'static ComponentInfo) -> Self {
        Self { info, stored: &info.stored, bucket: None, replaces: false }
    }
}

impl AsRef<&'static Stored> for PendingComponent {
    #[inline]
    fn as_ref(&self) -> &&'static Stored {
        &self.stored
    }
}

/// Component values on their way to one entity.
#[derive(Default)]
pub struct PendingComponents(pub(crate) ValueList<PendingComponent>);

impl PendingComponents {
    pub(crate) fn put_owned(&mut self, info: &'static ComponentInfo, value: Owned) {
        self.0.push_owned(value, PendingComponent::new(info));
    }

    /// # Safety
    /// `value` points to a value of the described type, which is not used again.
    #[inline(never)]
    unsafe fn put_raw(&mut self, value: *const u8, descriptor: &'static Descriptor) {
        // SAFETY: the caller's promise.
        unsafe { self.0.push_raw(value, &descriptor.vtable, PendingComponent::new(descriptor.get())) }
    }

    pub(crate) fn infos(&self) -> impl Iterator<Item = &'static ComponentInfo> + Clone {
        self.0.tags().map(|arrival| arrival.info)
    }
}

/// A bundle whose type is hidden.
pub(crate) trait Give {
    fn give(&mut self, incoming: &mut PendingComponents);
}

impl<B: Bundle> Give for Option<B> {
    fn give(&mut self, incoming: &mut PendingComponents) {
        if let Some(bundle) = self.take() {
            bundle.__give(incoming);
        }
    }
}

impl Sink for PendingComponents {
    fn put<T: Component>(&mut self, value: T) {
        let value = ManuallyDrop::new(value);
        // SAFETY: the descriptor is that of `T`, and the value is not used again.
        unsafe { self.put_raw((&raw const value).cast(), T::__INFO) }
    }
}

/// A bundle of more components takes the whole pipeline.
const MAX_PLANNED: usize = 32;

/// Where the values of a bundle go in the table that has exactly its components.
struct Plan {
    table: TableId,
    columns: [u8; MAX_PLANNED],
}

/// The plans of the bundles whose components are all plain and in tables; `None` for the others.
pub(crate) struct Plans(Box<OnceMap<TypeId, Option<Plan>, 64>>);

/// Writes values into one row. `base` gives the column of the n-th.
struct RowWriter<F> {
    base: F,
    next: usize,
    row: usize,
}

impl<F: Fn(usize) -> *mut u8> Sink for RowWriter<F> {
    #[inline(always)]
    fn put<T: Component>(&mut self, value: T) {
        // SAFETY: a writer is made only for a spare row of the table that the bundle's plan names.
        unsafe { (self.base)(self.next).cast::<T>().add(self.row).write(value) };
        self.next += 1;
    }
}

const fn count(access: &Access) -> usize {
    let Access::All(mut parts) = *access else { return 1 };
    let mut sum = 0;
    while let [part, rest @ ..] = parts {
        sum += count(part);
        parts = rest;
    }
    sum
}

impl Plans {
    pub fn new() -> Self {
        Self(Box::new(OnceMap::new()))
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Whether a bundle has a plan; `None` if it has not been looked at.
    pub fn has(&self, bundle: BundleType) -> Option<bool> {
        self.0.get(bundle.id).map(Option::is_some)
    }

    /// Looks at a bundle, whose components are registered. These plans belong to `storage`.
    pub fn add(&mut self, bundle: BundleType, storage: &mut Storage) -> Result<bool> {
        Ok(self.0.insert(bundle.id, Self::plan(storage, &bundle.infos())?).is_some())
    }

    fn plan(storage: &mut Storage, infos: &[&'static ComponentInfo]) -> Result<Option<Plan>> {
        if infos.len() > MAX_PLANNED
            || infos.iter().any(|info| info.is_sparse() || !storage.is_plain(info.id()))
        {
            return Ok(None);
        }
        let table = storage.room_to_spawn(infos.iter().map(|info| &info.stored), 0)?;
        let rows = &storage.tables()[table.index()];
        let mut columns = [0; MAX_PLANNED];
        for (column, info) in columns.iter_mut().zip(infos) {
            *column = rows.position(info.id()).expect("the table was made for these") as u8;
        }
        // With a component twice, the table has fewer columns.
        Ok((rows.components().len() == infos.len()).then_some(Plan { table, columns }))
    }

    /// The shortcut for one entity. It gives the bundle back if it declines.
    #[inline(always)]
    pub fn try_spawn<B: Bundle>(
        &self,
        storage: &mut Storage,
        id: Option<Entity>,
        bundle: B,
    ) -> Result<Entity, B> {
        let Some(Some(plan)) = self.0.get(TypeId::of::<B>()) else { return Err(bundle) };
        // SAFETY: the bundle fills every column of the plan's table, and runs no user code.
        let Some((entity, table, row)) = (unsafe { storage.try_spawn(plan.table, id) }) else {
            return Err(bundle);
        };
        // SAFETY: the plan holds positions in that table.
        let base = |n: usize| unsafe { table.base(plan.columns[n].into()) };
        bundle.__give(&mut RowWriter { base, next: 0, row });
        Ok(entity)
    }

    /// The shortcut for many, of a bundle that has a plan. The rows become entities only at the
    /// end, so an error or a panic in the iterator leaves none behind.
    #[inline]
    pub fn spawn_batch<B: Bundle>(
        &self,
        storage: &mut Storage,
        mut bundles: impl Iterator<Item = B>,
    ) -> Result<Vec<Entity>> {
        let plan = self.0.get(TypeId::of::<B>()).and_then(Option::as_ref).expect("`has` is asked first");
        let table = plan.table;
        // SAFETY: `written` counts the rows past the end that are initialised.
        let mut guard =
            ScopeGuard::new((storage, 0), |(storage, written)| unsafe { storage.discard(table, *written) });
        let (storage, written) = &mut guard.value;
        'all: while let Some(first) = bundles.next() {
            let batch = storage.batch(table, *written, bundles.size_hint().0.saturating_add(1))?;
            let mut bases = [core::ptr::null_mut(); MAX_PLANNED];
            for (base, &column) in bases.iter_mut().zip(&plan.columns).take(const { count(B::__ACCESS) }) {
                // SAFETY: the plan holds positions in that table.
                *base = unsafe { batch.base(column.into()) };
            }
            let write =
                |bundle: B, row| bundle.__give(&mut RowWriter { base: |n: usize| bases[n], next: 0, row });
            let rows = batch.spare_rows();
            write(first, rows.start + *written);
            *written += 1;
            for row in rows.start + *written..rows.end {
                let Some(bundle) = bundles.next() else { break 'all };
                write(bundle, row);
                *written += 1;
            }
        }
        drop(bundles);
        // SAFETY: as above.
        let entities = unsafe { storage.adopt(table, *written) }?;
        *written = 0;
        Ok(entities)
    }
}
