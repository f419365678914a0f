//! The builder with which a derive fills in the record of a type.

use core::any::Any;
use core::marker::PhantomData;
use core::panic::Location;
use core::sync::atomic::AtomicU32;

use super::info::{Definition, Extension};
use super::{Cast, ComponentInfo, Freeze, Subject, TypeIndex};
use crate::erased::{Cloner, Debugger, Vtable};
use crate::support::LinkedCopy;

/// Builds the record of `T`, from parts that can only be those of `T`. Hooks and indexes add their
/// methods in their own modules.
pub struct Describe<T>(pub(crate) ComponentInfo, PhantomData<fn(T) -> T>);

/// Begins the record of a `T` that is defined at the caller, in a crate of `version`.
#[track_caller]
pub const fn describe<T: Send + Sync + 'static>(
    subject: &'static Subject,
    version: &'static str,
    fields: &'static [&'static str],
    copier: Cloner<T>,
    cloner: Cloner<T>,
    debugger: Debugger<T>,
) -> Describe<T> {
    let place = Location::caller();
    let info = ComponentInfo {
        subject,
        vtable: Vtable::new(copier.or(cloner), debugger),
        index: AtomicU32::new(TypeIndex::UNASSIGNED.0),
        linked_copy: LinkedCopy::current,
        name: subject.name,
        type_name: core::any::type_name::<T>,
        definition: Definition { file: place.file(), line: place.line(), column: place.column(), version },
        aliases: &[],
        fields,
        generic: false,
        transient: false,
        unit: false,
        unique: false,
        keep: None,
        expires: false,
        freeze: Freeze::No,
        casts: &[],
        remap: None,
        on_add: Extension::NONE,
        on_remove: Extension::NONE,
        new_index: Extension::NONE,
        saving: Extension::NONE,
    };
    Describe(info, PhantomData)
}

impl<T> Describe<T> {
    /// `alias`.
    pub const fn aliases(mut self, aliases: &'static [&'static str]) -> Self {
        self.0.aliases = aliases;
        self
    }

    /// `transient`.
    pub const fn transient(mut self) -> Self {
        self.0.transient = true;
        self
    }

    /// It is a struct with no fields.
    pub const fn unit(mut self) -> Self {
        self.0.unit = true;
        self
    }

    /// `keep`.
    pub const fn keep(mut self, count: u32) -> Self {
        self.0.keep = Some(count);
        self
    }

    /// `expires`.
    pub const fn expires(mut self) -> Self {
        self.0.expires = true;
        self
    }

    /// `implements`.
    pub const fn casts(mut self, casts: &'static [Cast]) -> Self {
        self.0.casts = casts;
        self
    }

    /// How it is saved; `None` without the `serde` feature.
    pub const fn saving(mut self, saving: Option<&'static (dyn Any + Send + Sync)>) -> Self {
        self.0.saving = Extension(saving);
        self
    }

    /// The record.
    ///
    /// # Safety
    /// It is reached only through the [`InfoSource`](super::InfoSource) in the derived impl of `T`.
    pub const unsafe fn finish(self) -> ComponentInfo {
        self.0
    }
}
