//! How the macros name the type of a parameter or field without demanding that it is valid.
//!
//! The compile-time check holds the only bound that can fail. Everywhere else a type that is not a
//! parameter is replaced by [`Invalid`], so that one mistake gives one error.

use core::convert::Infallible;
use core::marker::PhantomData;
use core::mem::{ManuallyDrop, transmute_copy};

use crate::access::Access;
use crate::query::{
    EntityRow, Fetch, OncePerRun, Param, ParamList, QueryData, QueryFilter, ReadOnlyData, RunContext,
    SystemParam, no_slices, once_items, param_items, same_for_each_row,
};

/// `Probe::<T>::SLOT` stands for `T` if that is a parameter, and else for `Invalid<T>`.
pub struct Probe<T>(PhantomData<T>);

impl<P: Param> Probe<P> {
    /// `P` itself.
    pub const SLOT: PhantomData<P> = PhantomData;
}

impl<D: QueryData> Probe<D> {
    /// Whether it is query data.
    pub const IS_DATA: bool = true;
}

impl<F: QueryFilter> Probe<F> {
    /// Whether it is a filter.
    pub const IS_FILTER: bool = true;
}

impl<P: SystemParam> Probe<P> {
    /// Whether it is a once-per-run parameter.
    pub const IS_ONCE_PER_RUN: bool = true;
}

/// The fallback of [`Probe`].
pub trait NotAParam<T> {
    /// A stand-in for `T`.
    const SLOT: PhantomData<Invalid<T>> = PhantomData;
    /// `T` is not query data.
    const IS_DATA: bool = false;
    /// `T` is not a filter.
    const IS_FILTER: bool = false;
    /// `T` is not a once-per-run parameter.
    const IS_ONCE_PER_RUN: bool = false;
}

impl<T> NotAParam<T> for Probe<T> {}

/// A parameter that is declared as any `T`, and is never fetched.
pub struct Invalid<T>(PhantomData<T>);

// SAFETY: it touches nothing.
#[diagnostic::do_not_recommend]
unsafe impl<T> Param for Invalid<T> {
    const ACCESS: &'static Access = Access::NONE;
    type Item<'w> = T;
    param_items!(declared_as_item);
    param_items!(once_per_run);
}

// SAFETY: it touches nothing, and never has a cursor.
#[diagnostic::do_not_recommend]
unsafe impl<T> Fetch for Invalid<T> {
    no_slices!();
    same_for_each_row!();
    type Columns = Infallible;
    type Cursor = Infallible;

    unsafe fn columns(_: &RunContext) -> Infallible {
        unreachable!("a program with an invalid field does not compile")
    }

    unsafe fn cursor(_: &RunContext, columns: &Infallible, _: EntityRow) -> Option<Infallible> {
        match *columns {}
    }

    unsafe fn item<'w>(cursor: &Infallible, _: usize) -> Self::Item<'w> {
        match *cursor {}
    }
}

// SAFETY: it touches nothing.
#[diagnostic::do_not_recommend]
unsafe impl<T> OncePerRun for Invalid<T> {
    once_items!(no_state);
    once_items!(no_borrow);
    type Fetched = Infallible;

    unsafe fn fetch(_: &RunContext, _: *mut ()) -> Option<Infallible> {
        None
    }

    unsafe fn get<'w>(_: &RunContext, fetched: &Infallible) -> Self::Item<'w> {
        match *fetched {}
    }
}

// SAFETY: it touches nothing.
#[diagnostic::do_not_recommend]
unsafe impl<T> QueryData for Invalid<T> {
    type ReadOnly = Self;
    type __Twin = Self;
}
// SAFETY: it writes nothing.
#[diagnostic::do_not_recommend]
unsafe impl<T> ReadOnlyData for Invalid<T> {}
// SAFETY: it borrows no value.
#[diagnostic::do_not_recommend]
unsafe impl<T> QueryFilter for Invalid<T> {}
#[diagnostic::do_not_recommend]
impl<T> SystemParam for Invalid<T> {}

/// The same choice among types: `T` if it is `VALID`, and else `Invalid<T>`.
pub type Checked<const VALID: bool, T> = <Probe<T> as Choose<VALID>>::Chosen;

/// The two cases of [`Checked`] and [`If`].
pub trait Choose<const VALID: bool> {
    /// The type in this case.
    type Chosen;
}

impl<T> Choose<true> for Probe<T> {
    type Chosen = T;
}

impl<T> Choose<false> for Probe<T> {
    type Chosen = Invalid<T>;
}

/// `Yes` if `CONDITION` holds, and else `No`.
pub type If<const CONDITION: bool, Yes, No> = <(Yes, No) as Choose<CONDITION>>::Chosen;

impl<Yes, No> Choose<true> for (Yes, No) {
    type Chosen = Yes;
}

impl<Yes, No> Choose<false> for (Yes, No) {
    type Chosen = No;
}

/// An argument, for the same parameter named with other lifetimes. Those inside a query's data mean
/// nothing, but are fixed before the call; `Query<'w, &'w T>` needs them chosen anew for each.
///
/// # Safety
/// `To` differs from `From` only in lifetimes.
#[inline(always)]
pub unsafe fn cast_lifetimes<'w, From: Param, To: Param>(
    _: PhantomData<From>,
    _: PhantomData<To>,
    argument: From::Declared<'w>,
) -> To::Declared<'w> {
    // SAFETY: they are one type but for lifetimes, and all that it borrows is still for `'w`.
    unsafe { transmute_copy(&ManuallyDrop::new(argument)) }
}

/// A tuple of slots.
pub trait Slots {
    /// The tuple of the parameters that they stand for.
    type Params: ParamList;
}

macro_rules! tuple_slots {
    ($($P:ident $n:tt),*) => {
        impl<$($P: Param),*> Slots for ($(PhantomData<$P>,)*) {
            type Params = ($($P,)*);
        }
    };
}
for_tuples!(tuple_slots);
