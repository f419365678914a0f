//! Which types cannot change through `&`, so that equal versions mean equal values.
//!
//! Rust's own `Freeze` is not stable, and does not look behind pointers. A `Copy` type counts. So does one
//! with no `Drop` of its own, if each field is `Copy` or a standard collection of `Copy` values. A `Drop` is
//! the sign of a handle, whose `Clone` may copy something that the fields do not show.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet, VecDeque};
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::{ComponentInfo, Describe};

/// What a derive has found out about the fields of a type.
#[derive(Clone, Copy)]
pub enum Freeze {
    /// One may change through `&`, unless the type is `Copy`.
    No,
    /// None can.
    Yes,
    /// The types of some fields are left to method resolution, which a constant cannot use.
    Ask(fn() -> bool),
}

impl<T> Describe<T> {
    /// Whether its fields can change through `&`.
    pub const fn freeze(mut self, has_drop: bool, fields: Freeze) -> Self {
        // For a `Copy` type the function is left out, and so is not compiled.
        if !has_drop && !self.0.vtable.is_copy() {
            self.0.freeze = fields;
        }
        self
    }
}

impl ComponentInfo {
    /// Whether its values are known not to change through `&`.
    #[inline]
    pub(crate) fn is_freeze(&self) -> bool {
        match self.freeze {
            Freeze::No => self.vtable.is_copy(),
            Freeze::Yes => true,
            Freeze::Ask(fields) => fields(),
        }
    }
}

/// Stands for the type of a field, in generated code. `__is_freeze` is the inherent method if that applies,
/// else that of [`OwningField`], and else that of [`UnknownField`].
pub struct FieldOf<'a, T>(pub Option<&'a T>);

impl<T: Copy> FieldOf<'_, T> {
    /// It is `Copy`.
    pub fn __is_freeze(self) -> bool {
        true
    }
}

/// A field that owns memory, and has nothing in it but `Copy` values.
pub trait OwningField: Sized {
    /// It cannot change.
    fn __is_freeze(self) -> bool {
        true
    }
}

impl OwningField for FieldOf<'_, String> {}
impl OwningField for FieldOf<'_, Box<str>> {}
impl OwningField for FieldOf<'_, Arc<str>> {}
impl OwningField for FieldOf<'_, Cow<'_, str>> {}
impl<T: Copy> OwningField for FieldOf<'_, Vec<T>> {}
impl<T: Copy> OwningField for FieldOf<'_, VecDeque<T>> {}
impl<T: Copy> OwningField for FieldOf<'_, Box<[T]>> {}
impl<T: Copy> OwningField for FieldOf<'_, Arc<[T]>> {}
impl<T: Copy> OwningField for FieldOf<'_, BTreeSet<T>> {}
impl<K: Copy, V: Copy> OwningField for FieldOf<'_, BTreeMap<K, V>> {}
#[cfg(feature = "std")]
impl<T: Copy> OwningField for FieldOf<'_, std::collections::HashSet<T>> {}
#[cfg(feature = "std")]
impl<K: Copy, V: Copy> OwningField for FieldOf<'_, std::collections::HashMap<K, V>> {}
impl<'a, T> OwningField for FieldOf<'a, Option<T>> where FieldOf<'a, T>: OwningField {}

/// Any other field.
pub trait UnknownField {
    /// It may hold a lock or an atomic.
    fn __is_freeze(&self) -> bool {
        false
    }
}

impl<T> UnknownField for FieldOf<'_, T> {}
