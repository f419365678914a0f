//! How to lay out, drop, clone and print a type.

use core::alloc::Layout;
use core::any::TypeId;
use core::fmt;
use core::marker::PhantomData;
use core::ptr;

use crate::support::ScopeGuard;

type CloneFn = unsafe fn(source: *const u8, target: *mut u8, len: usize);
type DebugFn = unsafe fn(*const u8, &mut fmt::Formatter<'_>) -> fmt::Result;

/// How the values of a type are cloned.
#[derive(Clone, Copy)]
pub enum Cloning {
    Impossible,
    /// The type is `Copy`.
    Bytes,
    /// Clones `len` values into uninitialised memory. If it panics, it drops those it made.
    Call(CloneFn),
}

/// How `T` is cloned, if it can be.
pub struct Cloner<T>(Cloning, PhantomData<fn(T) -> T>);

impl<T> Cloner<T> {
    /// It cannot be.
    pub const NONE: Self = Self(Cloning::Impossible, PhantomData);
}

impl<T: Copy> Cloner<T> {
    /// By copying its bytes.
    pub const COPY: Self = Self(Cloning::Bytes, PhantomData);
}

impl<T: Clone> Cloner<T> {
    /// By `Clone`.
    pub const CLONE: Self = Self(Cloning::Call(clone_values::<T>), PhantomData);
}

impl<T> Cloner<T> {
    /// For a unit struct, whose clone has no bytes to write. `_value` is its constructor, which proves
    /// that making more of them is allowed. One with a `Drop` stands for something, so it is not cloned.
    pub const fn unit(_value: fn() -> T) -> Self {
        assert!(size_of::<T>() == 0);
        if core::mem::needs_drop::<T>() { Self::NONE } else { Self(Cloning::Call(|_, _, _| {}), PhantomData) }
    }

    /// This, or else `other`.
    pub const fn or(self, other: Self) -> Self {
        if matches!(self.0, Cloning::Impossible) { other } else { self }
    }
}

/// How `T` is printed, if it can be.
pub struct Debugger<T>(Option<DebugFn>, PhantomData<fn(T) -> T>);

impl<T> Debugger<T> {
    /// It cannot be.
    pub const NONE: Self = Self(None, PhantomData);
}

impl<T: fmt::Debug> Debugger<T> {
    /// By `Debug`.
    // SAFETY: `ValueRef` calls it only on a live `T`.
    pub const DEBUG: Self = Self(Some(|value, f| unsafe { &*value.cast::<T>() }.fmt(f)), PhantomData);
}

/// The operations of one type. Its fields always describe the same type.
#[derive(Clone, Copy)]
pub struct Vtable {
    type_id: TypeId,
    layout: Layout,
    drop: Option<unsafe fn(*mut u8, usize)>,
    pub(super) cloning: Cloning,
    pub(super) debug: Option<DebugFn>,
}

impl Vtable {
    pub(crate) const fn new<T: Send + Sync + 'static>(cloner: Cloner<T>, debugger: Debugger<T>) -> Self {
        Self {
            type_id: TypeId::of::<T>(),
            layout: Layout::new::<T>(),
            drop: if core::mem::needs_drop::<T>() { Some(drop_values::<T>) } else { None },
            cloning: cloner.0,
            debug: debugger.0,
        }
    }

    /// The vtable of a value that is only moved and dropped.
    #[inline]
    pub(crate) const fn bare<T: Send + Sync + 'static>() -> &'static Self {
        const { &Self::new::<T>(Cloner::NONE, Debugger::NONE) }
    }

    #[inline]
    pub(crate) fn type_id(&self) -> TypeId {
        self.type_id
    }

    #[inline]
    pub(crate) fn is<T: 'static>(&self) -> bool {
        self.type_id == TypeId::of::<T>()
    }

    #[inline]
    pub(crate) fn layout(&self) -> Layout {
        self.layout
    }

    #[inline]
    pub(crate) fn needs_drop(&self) -> bool {
        self.drop.is_some()
    }

    pub(crate) fn has_debug(&self) -> bool {
        self.debug.is_some()
    }

    pub(crate) fn can_clone(&self) -> bool {
        !matches!(self.cloning, Cloning::Impossible)
    }

    /// As [`clone_to`](Self::clone_to) for one value, which is usually too small for a call to `memcpy`.
    ///
    /// # Safety
    /// `source` points to a live value of this type, and `target` to separate room for one.
    #[inline]
    pub(crate) unsafe fn clone_one(&self, source: *const u8, target: *mut u8) {
        // SAFETY: the pointers are as both functions require, and only a `Copy` type is copied as bytes.
        unsafe {
            if self.is_copy() {
                super::copy_value(source, target, self.layout.size())
            } else {
                self.clone_to(source, target, 1)
            }
        }
    }

    #[inline]
    pub(crate) const fn is_copy(&self) -> bool {
        matches!(self.cloning, Cloning::Bytes)
    }

    /// `None` if the type cannot be cloned.
    pub(crate) fn clone_value<T: 'static>(&self, value: &T) -> Option<T> {
        assert!(self.is::<T>());
        let mut clone = core::mem::MaybeUninit::<T>::uninit();
        // SAFETY: the type is checked, and `clone_to` initialises its target.
        self.can_clone().then(|| unsafe {
            self.clone_to(ptr::from_ref(value).cast(), clone.as_mut_ptr().cast(), 1);
            clone.assume_init()
        })
    }

    /// Drops all `len` values, even if one panics.
    ///
    /// # Safety
    /// `values` points to that many live values of this type, which are not used again.
    #[inline]
    pub(crate) unsafe fn drop(&self, values: *mut u8, len: usize) {
        if let Some(drop) = self.drop {
            // SAFETY: `drop` is `drop_values` for this type, and this function has the same contract.
            unsafe { drop(values, len) }
        }
    }

    /// # Safety
    /// `source` points to `len` live values of this type, and `target` to separate room for them.
    pub(crate) unsafe fn clone_to(&self, source: *const u8, target: *mut u8, len: usize) {
        match self.cloning {
            // SAFETY: both ranges hold `len` values and do not overlap, and the type is `Copy`.
            Cloning::Bytes => unsafe { ptr::copy_nonoverlapping(source, target, len * self.layout.size()) },
            // SAFETY: `clone` was made for this type, and needs only what this function's contract
            // gives.
            Cloning::Call(clone) => unsafe { clone(source, target, len) },
            Cloning::Impossible => assert_eq!(len, 0, "`can_clone` is asked first"),
        }
    }
}

/// # Safety
/// `values` points to `len` live values of `T`, which are not used again.
unsafe fn drop_values<T>(values: *mut u8, len: usize) {
    // SAFETY: the slice is `len` live values of `T` that nothing uses afterwards.
    unsafe { ptr::slice_from_raw_parts_mut(values.cast::<T>(), len).drop_in_place() }
}

/// # Safety
/// `source` points to `len` live values of `T`, and `target` to separate, aligned room for as many.
unsafe fn clone_values<T: Clone>(source: *const u8, target: *mut u8, len: usize) {
    // As slices the two are known not to overlap, so a field-by-field `Clone` becomes a copy.
    fn clone_all<T: Clone>(source: &[T], target: &mut [core::mem::MaybeUninit<T>]) {
        let mut made = ScopeGuard::new((target, 0), |(target, made)| {
            // SAFETY: the first `made` values were written, and nobody else will see them.
            unsafe { drop_values::<T>(target.as_mut_ptr().cast(), *made) }
        });
        let (target, count) = &mut made.value;
        for (slot, value) in target.iter_mut().zip(source) {
            slot.write(value.clone());
            *count += 1;
        }
        *count = 0;
    }
    // SAFETY: `source` is `len` live values. `target` is separate room, and is viewed as `MaybeUninit`.
    unsafe {
        clone_all(
            core::slice::from_raw_parts(source.cast::<T>(), len),
            core::slice::from_raw_parts_mut(target.cast(), len),
        );
    }
}
