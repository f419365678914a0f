//! An allocator that counts, for the test programs that include this file.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;

use ecs::Result;

thread_local! {
    // For each thread, since tests run side by side.
    static CALLS: Cell<usize> = const { Cell::new(0) };
    static BYTES: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        CALLS.set(CALLS.get() + 1);
        BYTES.set(BYTES.get() + layout.size() as isize);
        // SAFETY: the layout is the one that this method was given.
        unsafe { std::alloc::System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        BYTES.set(BYTES.get() - layout.size() as isize);
        // SAFETY: `alloc` got this memory from the system's allocator.
        unsafe { std::alloc::System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// How often `work` allocates, and by how many bytes the heap grows.
pub fn cost(work: impl FnOnce() -> Result<()>) -> (usize, isize) {
    let before = (CALLS.get(), BYTES.get());
    work().unwrap();
    (CALLS.get() - before.0, BYTES.get() - before.1)
}
