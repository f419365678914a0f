//! A value whose every trait can be made to panic or to lie, and a ledger of those that exist.

use std::cell::{Cell, RefCell};
use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A kind of user code that the library calls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    Drop,
    Clone,
    Default,
    Hash,
    Eq,
    Ord,
    Serialize,
    Deserialize,
    Iterator,
    Hook,
    Observer,
    Body,
}

thread_local! {
    /// Which kind of call panics, after how many that do not.
    static FUSE: Cell<Option<(Call, usize)>> = const { Cell::new(None) };
    /// The serial numbers of the values that exist, and the last one given out.
    static LEDGER: RefCell<(BTreeSet<u64>, u64)> = const { RefCell::new((BTreeSet::new(), 0)) };
    /// If set, the state of the generator from which `Hash`, `Eq` and `Ord` take their answers.
    pub static LIES: Cell<Option<u64>> = const { Cell::new(None) };
}

pub fn enter(call: Call) {
    if let Some((_, left)) = FUSE.get().filter(|fuse| fuse.0 == call) {
        FUSE.set(left.checked_sub(1).map(|left| (call, left)));
        if left == 0 {
            // Unlike `panic!`, this prints nothing.
            resume_unwind(Box::new(call));
        }
    }
}

fn lie() -> Option<u64> {
    let state = LIES.get()?.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
    LIES.set(Some(state));
    Some(state >> 33)
}

/// A number on the heap, each of whose traits can panic.
pub struct Value {
    pub number: Box<u32>,
    serial: u64,
}

pub fn v(number: u32) -> Value {
    LEDGER.with_borrow_mut(|(live, last)| {
        *last += 1;
        live.insert(*last);
        Value { number: Box::new(number), serial: *last }
    })
}

impl Value {
    pub fn get(&self) -> u32 {
        assert!(LEDGER.with_borrow(|(live, _)| live.contains(&self.serial)), "a dropped value is used");
        *self.number
    }
}

impl Drop for Value {
    fn drop(&mut self) {
        assert!(LEDGER.with_borrow_mut(|(live, _)| live.remove(&self.serial)), "a value is dropped twice");
        enter(Call::Drop);
    }
}

impl Clone for Value {
    fn clone(&self) -> Self {
        enter(Call::Clone);
        v(self.get())
    }
}

impl Default for Value {
    fn default() -> Self {
        enter(Call::Default);
        v(0)
    }
}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        enter(Call::Hash);
        lie().map_or(self.get(), |lie| lie as u32 % 3).hash(state);
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        enter(Call::Eq);
        lie().map_or(self.get() == other.get(), |lie| lie % 2 == 0)
    }
}

impl Eq for Value {}

impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        enter(Call::Ord);
        lie().map_or(self.get().cmp(&other.get()), |lie| (lie % 3).cmp(&1))
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        enter(Call::Serialize);
        self.get().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        enter(Call::Deserialize);
        u32::deserialize(deserializer).map(v)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

/// Runs `work` with the fuse, and returns whether that made it panic.
pub fn panics(fuse: &mut Option<(Call, usize)>, work: impl FnOnce()) -> bool {
    FUSE.set(*fuse);
    let outcome = catch_unwind(AssertUnwindSafe(work));
    let blown = std::mem::replace(fuse, FUSE.take()).is_some() && fuse.is_none();
    match outcome {
        Ok(()) => assert!(!blown, "the panic did not reach the caller"),
        Err(payload) => assert!(payload.is::<Call>(), "another panic than the injected one"),
    }
    blown
}

pub fn assert_all_dropped(case: &str) {
    let leaked = LEDGER.with_borrow_mut(|(live, _)| std::mem::take(live));
    assert_eq!(leaked.len(), 0, "{case}: values were never dropped");
}
