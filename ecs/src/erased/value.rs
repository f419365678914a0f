//! One erased value: borrowed, mutably borrowed, or owned.

use core::fmt;
use core::marker::PhantomData;
use core::mem::ManuallyDrop;

use super::{Buffer, Vtable};

/// `&'a T`, for the `T` of a vtable.
#[derive(Clone, Copy)]
pub struct ValueRef<'a> {
    value: *const u8,
    vtable: &'static Vtable,
    borrow: PhantomData<&'a ()>,
}

// SAFETY: it is a shared reference to a `Sync` value.
unsafe impl Send for ValueRef<'_> {}
// SAFETY: a `Vtable` exists only for `Sync` types, and a `ValueRef` allows only shared access.
unsafe impl Sync for ValueRef<'_> {}

impl<'a> ValueRef<'a> {
    /// # Safety
    /// `value` points to a value of `vtable`'s type that may be shared for `'a`.
    #[inline]
    pub unsafe fn new(value: *const u8, vtable: &'static Vtable) -> Self {
        Self { value, vtable, borrow: PhantomData }
    }

    /// Panics unless `vtable` is that of `T`.
    #[inline]
    pub fn of<T: 'static>(value: &'a T, vtable: &'static Vtable) -> Self {
        assert!(vtable.is::<T>());
        // SAFETY: the type was just checked, and the value is shared for `'a`.
        unsafe { Self::new(core::ptr::from_ref(value).cast(), vtable) }
    }

    #[inline]
    pub fn as_ptr(self) -> *const u8 {
        self.value
    }

    #[inline]
    pub fn vtable(self) -> &'static Vtable {
        self.vtable
    }

    #[inline]
    pub fn downcast<T: 'static>(self) -> Option<&'a T> {
        // SAFETY: the value is a `T`, as just checked, and `new` requires that it may be shared for
        // `'a`.
        self.vtable.is::<T>().then(|| unsafe { &*self.value.cast() })
    }

    pub fn try_clone(self) -> Option<Owned> {
        self.vtable.can_clone().then(|| {
            let buffer = Buffer::new(self.vtable.layout());
            // SAFETY: `self.value` is live, and the new buffer has the layout of one such value.
            unsafe { self.vtable.clone_to(self.value, buffer.as_ptr(), 1) };
            Owned { buffer, vtable: self.vtable }
        })
    }

    /// Prints the value. Returns `None` if the type has no `Debug`.
    pub fn debug(self, f: &mut fmt::Formatter<'_>) -> Option<fmt::Result> {
        // SAFETY: the value is live, and `debug` comes from the vtable of its type.
        self.vtable.debug.map(|debug| unsafe { debug(self.value, f) })
    }
}

/// `&'a mut T`, for the `T` of a vtable.
pub struct ValueMut<'a>(ValueRef<'a>);

impl<'a> ValueMut<'a> {
    /// # Safety
    /// `value` points to a value of `vtable`'s type that nothing else uses during `'a`.
    #[inline]
    pub unsafe fn new(value: *mut u8, vtable: &'static Vtable) -> Self {
        Self(ValueRef { value, vtable, borrow: PhantomData })
    }

    /// Panics unless `vtable` is that of `T`.
    #[inline]
    pub fn of<T: 'static>(value: &'a mut T, vtable: &'static Vtable) -> Self {
        assert!(vtable.is::<T>());
        // SAFETY: the type was just checked, and the value is borrowed mutably for `'a`.
        unsafe { Self::new(core::ptr::from_mut(value).cast(), vtable) }
    }

    #[inline]
    pub fn as_ref(&self) -> ValueRef<'_> {
        self.0
    }

    /// Exchanges two values of one type.
    #[cfg(feature = "serde")]
    pub fn swap(self, other: ValueMut<'_>) {
        let (vtable, values) = (self.0.vtable, [self.0.value.cast_mut(), other.0.value.cast_mut()]);
        assert!(vtable.type_id() == other.0.vtable.type_id());
        // SAFETY: both are mutable borrows, so they do not overlap, and the types were compared.
        unsafe { core::ptr::swap_nonoverlapping(values[0], values[1], vtable.layout().size()) }
    }

    #[inline]
    pub fn reborrow(&mut self) -> ValueMut<'_> {
        ValueMut(self.0)
    }

    #[inline]
    pub fn downcast<T: 'static>(self) -> Option<&'a mut T> {
        // SAFETY: the value is a `T`, as just checked. `new` requires exclusive access for `'a`, and
        // this call consumes `self`.
        self.0.vtable.is::<T>().then(|| unsafe { &mut *self.0.value.cast_mut().cast() })
    }
}

/// `Box<T>`, for the `T` of a vtable. Unlike a `Box`, it may be written through
/// [`as_ptr`](Self::as_ptr) while it is shared, by a system that has exclusive access to the value.
pub struct Owned {
    buffer: Buffer,
    vtable: &'static Vtable,
}

impl Owned {
    pub fn new<T: 'static>(value: T, vtable: &'static Vtable) -> Self {
        assert!(vtable.is::<T>());
        let buffer = Buffer::new(vtable.layout());
        // SAFETY: the buffer has the layout of `T`.
        unsafe { buffer.as_ptr().cast::<T>().write(value) };
        Self { buffer, vtable }
    }

    /// # Safety
    /// `source` points to a value of `vtable`'s type, which is not used again.
    pub unsafe fn read(source: *const u8, vtable: &'static Vtable) -> Self {
        let buffer = Buffer::new(vtable.layout());
        // SAFETY: `source` points to a value of this type, and the new buffer has that type's layout.
        unsafe { source.copy_to_nonoverlapping(buffer.as_ptr(), vtable.layout().size()) };
        Self { buffer, vtable }
    }

    #[inline]
    pub fn as_ptr(&self) -> *mut u8 {
        self.buffer.as_ptr()
    }

    #[inline]
    pub fn as_ref(&self) -> ValueRef<'_> {
        // SAFETY: the buffer holds a live value of the vtable's type for as long as `self` is borrowed.
        unsafe { ValueRef::new(self.as_ptr(), self.vtable) }
    }

    #[inline]
    pub fn as_mut(&mut self) -> ValueMut<'_> {
        // SAFETY: the buffer holds a live value of the vtable's type, and `&mut self` excludes other
        // uses.
        unsafe { ValueMut::new(self.as_ptr(), self.vtable) }
    }

    pub fn downcast<T: 'static>(self) -> Result<T, Self> {
        if !self.vtable.is::<T>() {
            return Err(self);
        }
        // SAFETY: the type is checked, and the buffer does not drop its contents.
        Ok(unsafe { self.into_buffer().as_ptr().cast::<T>().read() })
    }

    /// The memory, with the value still in it for the caller to move out.
    pub(super) fn into_buffer(self) -> Buffer {
        core::mem::take(&mut ManuallyDrop::new(self).buffer)
    }

    pub fn try_clone(&self) -> Option<Self> {
        self.as_ref().try_clone()
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the buffer holds a live value. `into_buffer`, the only way to move it out, skips this
        // drop.
        unsafe { self.vtable.drop(self.as_ptr(), 1) }
    }
}
