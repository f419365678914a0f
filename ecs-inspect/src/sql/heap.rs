//! A hard limit on SQLite's memory, for as long as queries run.
//!
//! SQLite calls no handler while it expands subqueries, and a short text can expand to gigabytes. Only its
//! heap limit stops that. There is one for the whole process, so it is the sum of what the running queries
//! may take, and the last of them puts the program's own limits back.

use std::sync::{Mutex, PoisonError};

use rusqlite::ffi;

/// SQLite's hard and soft limit, in bytes. Zero is none.
type Limits = [i64; 2];

struct Running {
    /// What SQLite had allocated before the first query began.
    base: i64,
    allowed: i64,
    own_limits: Limits,
}

static RUNNING: Mutex<Option<Running>> = Mutex::new(None);

pub fn used_bytes() -> i64 {
    // SAFETY: it takes no arguments, and SQLite guards the count with a lock.
    unsafe { ffi::sqlite3_memory_used() }
}

/// Returns the old limits. A negative one is left as it is.
fn set_limits([hard, soft]: Limits) -> Limits {
    // SAFETY: both calls take any number, and SQLite guards the limits with a lock.
    unsafe {
        let old = [ffi::sqlite3_hard_heap_limit64(-1), ffi::sqlite3_soft_heap_limit64(-1)];
        ffi::sqlite3_hard_heap_limit64(hard);
        ffi::sqlite3_soft_heap_limit64(soft);
        old
    }
}

/// Adds to what the running queries may take.
fn allow(bytes: i64) {
    let mut lock = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
    let running = lock.get_or_insert_with(|| Running {
        base: used_bytes(),
        allowed: 0,
        own_limits: set_limits([-1; 2]),
    });
    running.allowed += bytes;
    if running.allowed > 0 {
        set_limits([running.base + running.allowed; 2]);
    } else {
        set_limits(running.own_limits);
        *lock = None;
    }
}

/// One query's share of the limit.
pub struct HeapShare(i64);

impl HeapShare {
    pub fn new(bytes: i64) -> Self {
        allow(bytes);
        Self(bytes)
    }
}

impl Drop for HeapShare {
    fn drop(&mut self) {
        allow(-self.0);
    }
}
