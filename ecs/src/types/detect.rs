//! How a derive finds out which traits a type has.
//!
//! `Detect::<T>::X` names an inherent constant where `T` has the trait, and else falls back to the
//! constant of a trait that is implemented for everything.

use core::fmt::Debug;
use core::marker::PhantomData;

use super::remap::{Field, RemapEntities, Remapper};
use crate::erased::{Cloner, Debugger};

/// Detects the traits of `T`.
pub struct Detect<T>(PhantomData<T>);

impl<T: Copy> Detect<T> {
    /// `T` is `Copy`.
    pub const COPY: Cloner<T> = Cloner::COPY;
}

impl<T: Clone> Detect<T> {
    /// `T` is `Clone`.
    pub const CLONE: Cloner<T> = Cloner::CLONE;
}

impl<T: Debug> Detect<T> {
    /// `T` is `Debug`.
    pub const DEBUG: Debugger<T> = Debugger::DEBUG;
}

impl<T: RemapEntities + 'static> Detect<T> {
    /// `T` has `RemapEntities`.
    pub const __REMAP: Option<Remapper> = Some(|value, map| Field::<T>::of(value).0.remap_entities(map));
}

#[expect(drop_bounds, reason = "it asks for an impl of the type's own")]
impl<T: Drop> Detect<T> {
    /// `T` has an impl of `Drop`.
    pub const __DROP: bool = true;
}

/// The results for a type that lacks the trait.
pub trait NotDetected<T> {
    /// `T` is not `Copy`.
    const COPY: Cloner<T> = Cloner::NONE;
    /// `T` is not `Clone`.
    const CLONE: Cloner<T> = Cloner::NONE;
    /// `T` is not `Debug`.
    const DEBUG: Debugger<T> = Debugger::NONE;
    /// `T` has no impl of `Drop`, though a field may.
    const __DROP: bool = false;
    /// `T` lacks `RemapEntities`.
    const __REMAP: Option<Remapper> = None;
}

impl<T> NotDetected<T> for Detect<T> {}
