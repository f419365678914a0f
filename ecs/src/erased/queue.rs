//! Values of one erased type, first in and first out: a load keeps values here until it has
//! validated the save.

use super::{Buffer, Owned, ValueRef, Vtable};

/// A queue of values of one type. The rows `taken..len` of the buffer are live.
pub struct ValueQueue {
    buffer: Buffer,
    vtable: &'static Vtable,
    capacity: usize,
    len: usize,
    taken: usize,
}

impl ValueQueue {
    pub(crate) fn new(vtable: &'static Vtable) -> Self {
        Self { buffer: Buffer::default(), vtable, capacity: 0, len: 0, taken: 0 }
    }

    pub(crate) fn vtable(&self) -> &'static Vtable {
        self.vtable
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.taken == self.len
    }

    fn at(&self, row: usize) -> *mut u8 {
        self.buffer.as_ptr().wrapping_add(row * self.vtable.layout().size())
    }

    /// Makes room for `additional` more values. Returns `None` if there is not enough memory.
    pub(crate) fn try_reserve(&mut self, additional: usize) -> Option<()> {
        if self.capacity - self.len < additional {
            let capacity = self.len.checked_add(additional)?.max(self.capacity.saturating_mul(2));
            let buffer = Buffer::try_new(Buffer::column_layout(self.vtable, capacity)?)?;
            self.buffer.move_to(buffer, self.len * self.vtable.layout().size());
            self.capacity = capacity;
        }
        Some(())
    }

    /// Adds a value of the queue's type. Returns `None` if there is no memory for it.
    #[inline]
    pub fn push<T: 'static>(&mut self, value: T) -> Option<()> {
        assert!(self.vtable.is::<T>());
        if self.len == self.capacity {
            self.try_reserve(1)?;
        }
        // SAFETY: the queue holds `T`s, as asserted, and row `len` is unused and within the capacity.
        unsafe { self.buffer.as_ptr().cast::<T>().add(self.len).write(value) };
        self.len += 1;
        Some(())
    }

    /// The oldest value.
    pub(crate) fn peek(&self) -> Option<ValueRef<'_>> {
        // SAFETY: the row `taken` is live unless the queue is empty, and the result borrows the queue.
        (!self.is_empty()).then(|| unsafe { ValueRef::new(self.at(self.taken), self.vtable) })
    }

    /// Passes ownership of the oldest `count` values to the caller, who must move them out before the
    /// queue next changes, or else leak them.
    #[inline]
    pub(crate) fn take_raw(&mut self, count: usize) -> *const u8 {
        assert!(count <= self.len - self.taken, "a value was read for each that is taken");
        self.taken += count;
        self.at(self.taken - count)
    }

    #[inline]
    pub(crate) fn take<T: 'static>(&mut self) -> T {
        assert!(self.vtable.is::<T>());
        // SAFETY: the value is a `T`, as just asserted, and `take_raw` passes its ownership to us.
        unsafe { self.take_raw(1).cast::<T>().read() }
    }

    pub(crate) fn take_owned(&mut self) -> Owned {
        // SAFETY: `take_raw` returns a live value of the queue's type, which the queue will not use again.
        unsafe { Owned::read(self.take_raw(1), self.vtable) }
    }
}

impl Drop for ValueQueue {
    fn drop(&mut self) {
        if self.taken < self.len {
            // SAFETY: the rows `taken..len` were pushed and not taken, so the queue owns their values.
            unsafe { self.vtable.drop(self.at(self.taken), self.len - self.taken) }
        }
    }
}
