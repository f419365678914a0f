//! Everything that a derive records about a type, as one constant.

use alloc::boxed::Box;
use core::any::{Any, TypeId};
use core::marker::PhantomData;
use core::mem::transmute;

use super::{Component, InfoCell};
use crate::erased::{Cloner, Debugger, ValueMut, ValueRef, Vtable};
use crate::index::Indexed;
use crate::index::store::Index;
use crate::manager::Hook;
use crate::relation::store::LinkRules;
use crate::storage::bundle::{PendingComponents, Sink};
use crate::types::Subject;

/// A `fn(&T, &mut Hook)`.
#[derive(Clone, Copy)]
pub struct HookFn(TypeId, unsafe fn(*const u8, &mut Hook<'_>));

impl HookFn {
    const fn new<T: 'static>(hook: fn(&T, &mut Hook<'_>)) -> Self {
        // SAFETY: both are function pointers, and `&T` is passed as a thin pointer is.
        Self(TypeId::of::<T>(), unsafe {
            transmute::<fn(&T, &mut Hook<'_>), unsafe fn(*const u8, &mut Hook<'_>)>(hook)
        })
    }

    pub(crate) fn call(self, value: ValueRef<'_>, hook: &mut Hook<'_>) {
        assert!(value.vtable().type_id() == self.0);
        // SAFETY: the value is a shared `T`.
        unsafe { (self.1)(value.as_ptr(), hook) }
    }
}

/// The conversion of a component to one `dyn Trait`.
#[derive(Clone, Copy)]
pub struct Cast {
    from: TypeId,
    to: TypeId,
    shared: fn(),
    mutable: fn(),
}

impl Cast {
    /// The casts from `T` to `D`.
    pub const fn new<T: 'static, D: ?Sized + 'static>(
        shared: fn(&T) -> &D,
        mutable: fn(&mut T) -> &mut D,
    ) -> Self {
        // SAFETY: function pointers are turned back, by the methods below, before they are called.
        let (shared, mutable) = unsafe {
            (transmute::<fn(&T) -> &D, fn()>(shared), transmute::<fn(&mut T) -> &mut D, fn()>(mutable))
        };
        Self { from: TypeId::of::<T>(), to: TypeId::of::<D>(), shared, mutable }
    }

    pub(crate) fn is_to<D: ?Sized + 'static>(&self) -> bool {
        self.to == TypeId::of::<D>()
    }

    fn fits<D: ?Sized + 'static>(&self, value: ValueRef<'_>) -> bool {
        self.is_to::<D>() && self.from == value.vtable().type_id()
    }

    pub(crate) fn apply<'a, D: ?Sized + 'static>(&self, value: ValueRef<'a>) -> Option<&'a D> {
        // SAFETY: both types are checked, and `&T` is passed as a thin pointer is.
        self.fits::<D>(value)
            .then(|| unsafe { transmute::<fn(), fn(*const u8) -> &'a D>(self.shared)(value.as_ptr()) })
    }

    pub(crate) fn apply_mut<'a, D: ?Sized + 'static>(&self, value: ValueMut<'a>) -> Option<&'a mut D> {
        let value = value.as_ref();
        // SAFETY: as above; the pointer came from a mutable borrow for `'a`.
        self.fits::<D>(value)
            .then(|| unsafe { transmute::<fn(), fn(*const u8) -> &'a mut D>(self.mutable)(value.as_ptr()) })
    }
}

/// One entry of `requires(…)`. It holds functions, so that requirements can form a cycle.
#[derive(Clone, Copy)]
pub struct Requirement {
    pub(crate) descriptor: fn() -> &'static Descriptor,
    pub(crate) add_default: fn(&mut PendingComponents),
}

impl Requirement {
    /// The requirement of a `T`.
    pub const fn of<T: Component + Default>() -> Self {
        Self { descriptor: || T::__INFO, add_default: |incoming| incoming.put(T::default()) }
    }
}

/// The description of a component, resource, event or relation type.
#[derive(Clone, Copy)]
pub struct Descriptor {
    pub(crate) subject: &'static Subject,
    pub(crate) vtable: Vtable,
    pub(crate) cell: Option<&'static InfoCell>,
    pub(crate) type_name: fn() -> &'static str,
    pub(crate) module: &'static str,
    pub(crate) source: (&'static str, u32, u32, Option<&'static str>),
    pub(crate) aliases: &'static [&'static str],
    pub(crate) fields: &'static [&'static str],
    pub(crate) transient: bool,
    /// Whether it is a struct with no fields.
    pub(crate) unit: bool,
    pub(crate) requires: &'static [Requirement],
    pub(crate) excludes: &'static [fn() -> &'static Descriptor],
    pub(crate) on_add: Option<HookFn>,
    pub(crate) on_remove: Option<HookFn>,
    pub(crate) new_index: Option<fn() -> Box<dyn Index>>,
    pub(crate) unique: bool,
    pub(crate) casts: &'static [Cast],
    pub(crate) link_rules: LinkRules,
    /// Only the `save` module knows what it is.
    #[cfg(feature = "serde")]
    pub(crate) saving: Option<&'static (dyn Any + Send + Sync)>,
}

impl Descriptor {
    /// Names a component from the descriptor of another.
    pub fn of<T: Component>() -> &'static Self {
        T::__INFO
    }
}

/// Builds the descriptor of `T`, from parts that can only be those of `T`.
pub struct Describe<T>(Descriptor, PhantomData<fn(T) -> T>);

impl<T: Send + Sync + 'static> Describe<T> {
    /// `source` is the file, line, column and crate version of the definition.
    pub const fn new(
        subject: &'static Subject,
        module: &'static str,
        source: (&'static str, u32, u32, Option<&'static str>),
        fields: &'static [&'static str],
        cloner: Cloner<T>,
        debugger: Debugger<T>,
    ) -> Self {
        let descriptor = Descriptor {
            subject,
            vtable: Vtable::new(cloner, debugger),
            cell: None,
            type_name: core::any::type_name::<T>,
            module,
            source,
            aliases: &[],
            fields,
            transient: false,
            unit: false,
            requires: &[],
            excludes: &[],
            on_add: None,
            on_remove: None,
            new_index: None,
            unique: false,
            casts: &[],
            link_rules: LinkRules { single: false, acyclic: false, cascade: false },
            #[cfg(feature = "serde")]
            saving: None,
        };
        Self(descriptor, PhantomData)
    }

    /// Gives the type a static to remember its number in.
    ///
    /// # Safety
    /// No other descriptor uses `cell`.
    pub const unsafe fn cell(mut self, cell: &'static InfoCell) -> Self {
        self.0.cell = Some(cell);
        self
    }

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

    /// `requires` and `excludes`.
    pub const fn rules(
        mut self,
        requires: &'static [Requirement],
        excludes: &'static [fn() -> &'static Descriptor],
    ) -> Self {
        (self.0.requires, self.0.excludes) = (requires, excludes);
        self
    }

    /// `on_add`.
    pub const fn on_add(mut self, hook: fn(&T, &mut Hook<'_>)) -> Self {
        self.0.on_add = Some(HookFn::new(hook));
        self
    }

    /// `on_remove`.
    pub const fn on_remove(mut self, hook: fn(&T, &mut Hook<'_>)) -> Self {
        self.0.on_remove = Some(HookFn::new(hook));
        self
    }

    /// `index`.
    pub const fn index(mut self, unique: bool) -> Self
    where
        T: Indexed,
    {
        self.0.new_index = Some(|| Box::new(T::__Index::default()));
        self.0.unique = unique;
        self
    }

    /// `implements`.
    pub const fn casts(mut self, casts: &'static [Cast]) -> Self {
        self.0.casts = casts;
        self
    }

    /// The options of a relation.
    pub const fn link_rules(mut self, single: bool, acyclic: bool, cascade: bool) -> Self {
        self.0.link_rules = LinkRules { single, acyclic, cascade };
        self
    }

    /// How it is saved; `None` without the `serde` feature.
    #[cfg_attr(not(feature = "serde"), expect(unused_mut, unused_variables))]
    pub const fn saving(mut self, saving: Option<&'static (dyn Any + Send + Sync)>) -> Self {
        #[cfg(feature = "serde")]
        {
            self.0.saving = saving;
        }
        self
    }

    /// The descriptor.
    ///
    /// # Safety
    /// It is the one that the derived impl of `T` names.
    pub const unsafe fn finish(self) -> Descriptor {
        self.0
    }
}
