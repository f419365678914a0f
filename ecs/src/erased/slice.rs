//! Consecutive erased values, borrowed.

use super::ValueRef;

/// `&'a [T]`, for the `T` of a vtable.
#[derive(Clone, Copy)]
pub struct ValueSlice<'a> {
    first: ValueRef<'a>,
    len: usize,
}

impl<'a> From<ValueRef<'a>> for ValueSlice<'a> {
    #[inline]
    fn from(first: ValueRef<'a>) -> Self {
        Self { first, len: 1 }
    }
}

impl<'a> ValueSlice<'a> {
    /// # Safety
    /// The pointer of `first` is valid for `len` values of its type, which may be shared for `'a`.
    pub unsafe fn new(first: ValueRef<'a>, len: usize) -> Self {
        Self { first, len }
    }

    #[inline]
    pub fn len(self) -> usize {
        self.len
    }

    /// The values from `index` on. Panics unless there is one.
    #[inline]
    pub fn skip(self, index: usize) -> Self {
        Self { first: self.get(index), len: self.len - index }
    }

    /// Panics unless `index` is within the slice.
    #[inline]
    pub fn get(self, index: usize) -> ValueRef<'a> {
        assert!(index < self.len);
        let vtable = self.first.vtable();
        // SAFETY: the index is in bounds, so a value that may be shared for `'a` is there.
        unsafe { ValueRef::new(self.first.as_ptr().add(index * vtable.layout().size()), vtable) }
    }

    #[inline]
    pub fn downcast<T: 'static>(self) -> Option<&'a [T]> {
        // SAFETY: the values are `T`s, as just checked, and `len` of them may be shared for `'a`.
        let typed = || unsafe { core::slice::from_raw_parts(self.first.as_ptr().cast(), self.len) };
        self.first.vtable().is::<T>().then(typed)
    }
}
