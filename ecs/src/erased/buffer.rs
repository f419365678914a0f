//! Aligned memory that does not know what is in it.

use alloc::alloc::{Layout, alloc, dealloc, handle_alloc_error, realloc};
use core::mem::MaybeUninit;
use core::ptr::{self, NonNull};

use super::Vtable;

/// An allocation. Dropping it frees the memory and drops nothing.
pub struct Buffer {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns its memory, and its owners store only `Send + Sync` values in it.
unsafe impl Send for Buffer {}
// SAFETY: `&Buffer` gives only a raw pointer, and the values stored behind it are `Sync`.
unsafe impl Sync for Buffer {}

impl Default for Buffer {
    fn default() -> Self {
        Self { start: NonNull::dangling(), layout: Layout::new::<()>() }
    }
}

impl Buffer {
    /// Allocates `layout`. Returns `None` if the allocator fails.
    pub fn try_new(layout: Layout) -> Option<Self> {
        let start = match layout.size() {
            0 => ptr::without_provenance_mut(layout.align()),
            // SAFETY: the size is not zero.
            _ => unsafe { alloc(layout) },
        };
        Some(Self { start: NonNull::new(start)?, layout })
    }

    /// Allocates `layout`, and aborts if that fails. Use it only for sizes that come from values which
    /// already exist; a size that comes from input needs [`try_new`](Self::try_new).
    pub fn new(layout: Layout) -> Self {
        Self::try_new(layout).unwrap_or_else(|| handle_alloc_error(layout))
    }

    /// The layout of a column of `rows` values. It starts on a cache line, for the vector loops.
    pub fn column_layout(vtable: &Vtable, rows: usize) -> Option<Layout> {
        let item = vtable.layout();
        Layout::from_size_align(item.size().checked_mul(rows)?, item.align().max(64)).ok()
    }

    #[inline]
    pub fn as_ptr(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    #[inline]
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Grows to `layout`, keeping its first `bytes` bytes; in place, if the allocator can.
    pub fn grow(&mut self, layout: Layout, bytes: usize) {
        assert!(layout.size() >= self.layout.size());
        if self.layout.size() == 0 || layout.align() != self.layout.align() {
            return self.move_to(Self::new(layout), bytes);
        }
        // SAFETY: it was allocated with `self.layout`, and the new size is that of a valid layout
        // with the same alignment, and not zero.
        let start = unsafe { realloc(self.as_ptr(), self.layout, layout.size()) };
        self.start = NonNull::new(start).unwrap_or_else(|| handle_alloc_error(layout));
        self.layout = layout;
    }

    /// Copies the first `bytes` bytes into `new`, and replaces `self` with it.
    pub fn move_to(&mut self, new: Self, bytes: usize) {
        assert!(bytes <= self.layout.size() && bytes <= new.layout.size());
        // SAFETY: both allocations have at least `bytes` bytes, as just asserted, and they are
        // distinct.
        unsafe { ptr::copy_nonoverlapping(self.as_ptr(), new.as_ptr(), bytes) };
        *self = new;
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.layout.size() != 0 {
            // SAFETY: a buffer of non-zero size was allocated, or last reallocated, with `self.layout`.
            unsafe { dealloc(self.as_ptr(), self.layout) }
        }
    }
}

/// Owns the values of one column outside any table: clones on their way in, or the values that those
/// replaced.
pub struct Cloned {
    pub buffer: Buffer,
    vtable: &'static Vtable,
    len: usize,
}

impl Cloned {
    /// Clones `len` values into `buffer`.
    ///
    /// # Safety
    /// `source` points to that many live values of `vtable`'s type, and `buffer` has room for them.
    pub unsafe fn new(vtable: &'static Vtable, source: *const u8, len: usize, buffer: Buffer) -> Self {
        // SAFETY: `source` has `len` live values and `buffer` has room, by this function's contract.
        // `buffer` is owned here, so the two do not overlap.
        unsafe { vtable.clone_to(source, buffer.as_ptr(), len) };
        Self { buffer, vtable, len }
    }

    /// Swaps these values with the `len` values in `buffer`.
    ///
    /// # Safety
    /// `buffer` holds that many live values of the same type.
    pub unsafe fn exchange(&mut self, buffer: &mut Buffer, len: usize) {
        core::mem::swap(&mut self.buffer, buffer);
        self.len = len;
    }

    /// Drops the values, and returns the memory.
    pub fn into_buffer(mut self) -> Buffer {
        self.clear();
        core::mem::take(&mut self.buffer)
    }

    fn clear(&mut self) {
        let len = core::mem::take(&mut self.len);
        if len != 0 {
            // SAFETY: the buffer held `len` values, and now counts as empty.
            unsafe { self.vtable.drop(self.buffer.as_ptr(), len) }
        }
    }
}

impl Drop for Cloned {
    fn drop(&mut self) {
        self.clear();
    }
}

/// Copies one value. Most are a few words long, for which a call to `memcpy` costs more than
/// the copy: two overlapping moves of fixed size do it instead.
///
/// # Safety
/// As for `ptr::copy_nonoverlapping` of `size` bytes.
#[inline(always)]
pub unsafe fn copy_value(source: *const u8, target: *mut u8, size: usize) {
    // SAFETY: the conditions are the same.
    unsafe { copy_in_turn(source, target, None, size) }
}

/// The same, and then copies the value at `refill` to `source`. The size is tested once for both.
///
/// # Safety
/// As for `ptr::copy_nonoverlapping` of `size` bytes, for each of the two.
#[inline(always)]
pub unsafe fn copy_in_turn(source: *const u8, target: *mut u8, refill: Option<*const u8>, size: usize) {
    /// Copies the first and the last `N` bytes.
    ///
    /// # Safety
    /// As for `copy_value`, and `N <= size`.
    #[inline(always)]
    unsafe fn ends<const N: usize>(source: *const u8, target: *mut u8, size: usize) {
        // SAFETY: `N <= size`, so both moves are inside the value.
        unsafe {
            ptr::copy_nonoverlapping(source.cast::<MaybeUninit<u8>>(), target.cast(), N);
            ptr::copy_nonoverlapping(source.add(size - N), target.add(size - N), N);
        }
    }
    macro_rules! both {
        ($copy:expr) => {{
            $copy(source, target, size);
            if let Some(refill) = refill {
                $copy(refill, source.cast_mut(), size);
            }
        }};
    }
    // Miri gets a plain copy, because a pointer that is copied in parts would lose its provenance.
    // SAFETY: the pointers are valid for `size` bytes and do not overlap, by this function's
    // contract. Each arm that calls `ends` has `N <= size`.
    unsafe {
        match size {
            _ if cfg!(miri) => both!(ptr::copy_nonoverlapping),
            8..=16 => both!(ends::<8>),
            4..8 => both!(ends::<4>),
            0 => {}
            17..=32 => both!(ends::<16>),
            33..=64 => both!(ends::<32>),
            _ => both!(ptr::copy_nonoverlapping),
        }
    }
}
