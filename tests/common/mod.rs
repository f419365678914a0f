//! What the behaviour tests share.
#![allow(dead_code, unused_imports, unused_macros, reason = "each test file uses a part of it")]

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ecs::prelude::*;

/// Asserts that a call fails with an error that matches a pattern, and gives the error's sentence.
macro_rules! assert_fails {
    ($call:expr, $($pattern:tt)+) => {
        match $call.map(drop) {
            Err(error) => {
                assert!(matches!(error, $($pattern)+), "another error came: {error}");
                error.to_string()
            }
            Ok(()) => panic!("`{}` succeeded", stringify!($call)),
        }
    };
}
pub(crate) use assert_fails;

#[track_caller]
pub fn assert_mentions(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "{word:?} is missing from: {text}");
    }
}

/// `full`, or under Miri, which is far slower, `small`.
pub const fn size(full: usize, small: usize) -> usize {
    if cfg!(miri) { small } else { full }
}

pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}

struct Planned;

/// Panics on purpose, and prints nothing.
pub fn blow_up() -> ! {
    resume_unwind(Box::new(Planned))
}

/// Asserts that the panic of [`blow_up`], and no other, comes out of `call`.
#[track_caller]
pub fn assert_blows_up<T>(call: impl FnOnce() -> T) {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(_) => panic!("the panic did not reach the caller"),
        Err(panic) if panic.is::<Planned>() => {}
        Err(panic) => resume_unwind(panic),
    }
}

/// Makes [`Token`]s, and knows how many exist.
#[derive(Clone, Debug, Default)]
pub struct Census(Arc<AtomicUsize>);

impl Census {
    pub fn token(&self) -> Token {
        self.0.fetch_add(1, Ordering::Relaxed);
        Token { census: self.clone(), explodes: false }
    }

    /// A token whose `Drop` panics.
    pub fn bomb(&self) -> Token {
        let mut token = self.token();
        token.explodes = true;
        token
    }

    /// A leak leaves it too high, and a second drop too low.
    pub fn alive(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }
}

#[derive(Debug)]
pub struct Token {
    census: Census,
    explodes: bool,
}

impl Clone for Token {
    fn clone(&self) -> Self {
        self.census.token()
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        self.census.0.fetch_sub(1, Ordering::Relaxed);
        if self.explodes {
            blow_up();
        }
    }
}

/// What systems did, in order.
#[derive(Resource, Clone, Default)]
pub struct Log(pub Vec<String>);

impl Log {
    pub fn note(&mut self, entry: impl ToString) {
        self.0.push(entry.to_string());
    }
}

pub fn logging_world() -> EntityManager {
    let mut world = EntityManager::new();
    world.insert_resource(Log::default());
    world
}

pub fn take_log(world: &mut EntityManager) -> Vec<String> {
    std::mem::take(&mut world.get_resource_mut::<Log>().unwrap().0)
}

/// Every entity in iteration order, with its components, once the manager has proved consistent.
pub fn dump(world: &EntityManager) -> Vec<String> {
    world.check_invariants().unwrap();
    world.entities().map(|entity| world.meta_ref(entity).unwrap().to_string()).collect()
}

/// Scrambles a number, as SplitMix64 does.
pub fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}

/// Seeded choices.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = mix(self.0);
        (self.0 % limit as u64) as usize
    }
}
