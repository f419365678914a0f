//! Reaching a component as a trait object.

use core::any::TypeId;
use core::mem::transmute;

use crate::erased::{ValueMut, ValueRef};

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
        // SAFETY: `fits` checks both types, and the pointer came from a mutable borrow for `'a`.
        self.fits::<D>(value)
            .then(|| unsafe { transmute::<fn(), fn(*const u8) -> &'a mut D>(self.mutable)(value.as_ptr()) })
    }
}
