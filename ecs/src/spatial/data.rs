//! What an index holds for each entity: a point, and copies of some components.

use core::fmt::Debug;
use core::ops::IndexMut;

use crate::query::{QueryItem, ReadOnlyData};
use crate::types::Component;

/// A component that gives its entity a place.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say where its entity is",
    label = "not `Spatial`",
    note = "the first type of a `Near` is a component that implements `ecs::spatial::Spatial`, with \
            `type Point = [f32; 2]` or `[f32; 3]` and `fn point(&self)`"
)]
pub trait Spatial: Component {
    /// `[f32; 2]` or `[f32; 3]`.
    type Point: Point;

    /// Where the entity is. It should depend on `self` alone, since it is called only when an index is rebuilt.
    fn point(&self) -> Self::Point;
}

/// `[f32; 2]` or `[f32; 3]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a point",
    label = "not `[f32; 2]` or `[f32; 3]`",
    note = "convert it in `point`, as with `to_array()`"
)]
pub trait Point: Coordinates {}

/// Seals [`Point`], and lets one body of code serve both kinds.
pub trait Coordinates:
    Copy + Debug + PartialEq + IndexMut<usize, Output = f32> + Send + Sync + 'static
{
    #[doc(hidden)]
    const __AXES: usize;

    #[doc(hidden)]
    fn __from_axes(coordinate: impl FnMut(usize) -> f32) -> Self;

    #[doc(hidden)]
    #[inline(always)]
    fn __has_nan(self) -> bool {
        (0..Self::__AXES).any(|axis| self[axis].is_nan())
    }
}

impl<const N: usize> Coordinates for [f32; N] {
    const __AXES: usize = N;

    #[inline(always)]
    fn __from_axes(coordinate: impl FnMut(usize) -> f32) -> Self {
        core::array::from_fn(coordinate)
    }
}

impl Point for [f32; 2] {}
impl Point for [f32; 3] {}

/// What a [`Near`](super::Near) can copy from each entity: a component that is `Clone`, or an `Option` or tuple of these.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not something that a `Near` can copy",
    label = "not a `Clone` component, or a tuple of them",
    note = "name the component itself, without `&`, and give it `#[derive(Component, Clone)]`",
    note = "a filter goes third: `Near<Position, (), With<Prey>>`"
)]
pub trait NearData: Sized + Send + Sync + 'static + sealed::Sealed {
    #[doc(hidden)]
    type __Borrowed: ReadOnlyData + 'static;

    #[doc(hidden)]
    fn __copy(item: QueryItem<'_, Self::__Borrowed>) -> Self;
}

mod sealed {
    pub trait Sealed {}
}

impl<T: Component + Clone> sealed::Sealed for T {}

#[diagnostic::do_not_recommend]
impl<T: Component + Clone> NearData for T {
    type __Borrowed = &'static T;

    #[inline(always)]
    fn __copy(item: QueryItem<'_, Self::__Borrowed>) -> Self {
        item.clone()
    }
}

impl<T: NearData> sealed::Sealed for Option<T> {}

#[diagnostic::do_not_recommend]
impl<T: NearData> NearData for Option<T> {
    type __Borrowed = Option<T::__Borrowed>;

    #[inline(always)]
    fn __copy(item: QueryItem<'_, Self::__Borrowed>) -> Self {
        item.map(T::__copy)
    }
}

macro_rules! tuple_data {
    ($($D:ident $n:tt),*) => {
        impl<$($D: NearData),*> sealed::Sealed for ($($D,)*) {}

        #[diagnostic::do_not_recommend]
        impl<$($D: NearData),*> NearData for ($($D,)*) {
            type __Borrowed = ($($D::__Borrowed,)*);

            #[inline(always)]
            #[allow(clippy::unused_unit, reason = "the empty tuple")]
            fn __copy(_item: QueryItem<'_, Self::__Borrowed>) -> Self {
                ($($D::__copy(_item.$n),)*)
            }
        }
    };
}
for_tuples!(tuple_data);
