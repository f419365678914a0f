//! One type for each way of storing, watching or constraining a value. Each stands for a `u8`.

use std::cell::{Cell, RefCell};

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

/// A hook's call: its entity, the value, whether it is `on_add`, and its cause.
pub type HookCall = (Entity, u8, bool, String);

thread_local! {
    static TOKENS: Cell<isize> = const { Cell::new(0) };
    /// The hooks that ran, each with the id that it spawned.
    pub static HOOK_CALLS: RefCell<Vec<(HookCall, Option<Entity>)>> = const { RefCell::new(Vec::new()) };
}

/// How many counted values exist on this thread.
pub fn live_tokens() -> isize {
    TOKENS.get()
}

/// What a component holds.
pub trait Payload {
    fn new(value: u8) -> Self
    where
        Self: Sized;
    fn get(&self) -> u8;
    fn set(&mut self, value: u8);
}

impl Payload for u8 {
    fn new(value: u8) -> Self {
        value
    }

    fn get(&self) -> u8 {
        *self
    }

    fn set(&mut self, value: u8) {
        *self = value;
    }
}

impl Payload for () {
    fn new(_: u8) {}

    fn get(&self) -> u8 {
        0
    }

    fn set(&mut self, _: u8) {}
}

/// Every byte is checked, so a move that copies too little shows.
impl<const N: usize> Payload for [u8; N] {
    fn new(value: u8) -> Self {
        std::array::from_fn(|at| value.wrapping_add(at as u8))
    }

    fn get(&self) -> u8 {
        assert_eq!(*self, Self::new(self[0]), "a value was torn");
        self[0]
    }

    fn set(&mut self, value: u8) {
        *self = Self::new(value);
    }
}

/// It takes no room, and is counted while it lives.
#[derive(Serialize, Deserialize)]
#[serde(from = "()", into = "()")]
pub struct Count(());

impl From<()> for Count {
    fn from((): ()) -> Self {
        TOKENS.set(TOKENS.get() + 1);
        Self(())
    }
}

impl From<Count> for () {
    fn from(_: Count) {}
}

impl Clone for Count {
    fn clone(&self) -> Self {
        ().into()
    }
}

impl Drop for Count {
    fn drop(&mut self) {
        TOKENS.set(TOKENS.get() - 1);
    }
}

impl Payload for Count {
    fn new(_: u8) -> Self {
        ().into()
    }

    fn get(&self) -> u8 {
        0
    }

    fn set(&mut self, _: u8) {}
}

/// It owns heap memory, for the sanitizers to watch, and is counted while it lives.
#[derive(Clone, Serialize, Deserialize)]
pub struct Token(Box<u8>, Count);

impl Payload for Token {
    fn new(value: u8) -> Self {
        Self(Box::new(value), ().into())
    }

    fn get(&self) -> u8 {
        *self.0
    }

    fn set(&mut self, value: u8) {
        *self.0 = value;
    }
}

macro_rules! wrappers {
    ($($(#[$attribute:meta])* $Name:ident($Inner:ty);)*) => {$(
        #[derive(Clone, Serialize, Deserialize)]
        $(#[$attribute])*
        pub struct $Name(pub $Inner);

        impl Payload for $Name {
            fn new(value: u8) -> Self {
                Self(Payload::new(value))
            }

            fn get(&self) -> u8 {
                // Through `black_box`, or the compiler would assume it.
                assert!(std::hint::black_box(std::ptr::from_ref(self)).is_aligned());
                Payload::get(&self.0)
            }

            fn set(&mut self, value: u8) {
                Payload::set(&mut self.0, value);
            }
        }

        impl Default for $Name {
            fn default() -> Self {
                Self::new(0)
            }
        }
    )*};
}

wrappers! {
    #[derive(Component, Copy)] #[component(implements(Payload))]
    Plain([u8; 13]);
    #[derive(Component)] #[component(implements(Payload))]
    Heap(Token);
    #[derive(Component, Copy)] #[component(implements(Payload))]
    Marker(());
    #[derive(Component)] #[component(implements(Payload))] #[repr(align(256))]
    Wide([u8; 3]);
    #[derive(Component)] #[component(sparse, implements(Payload))] #[repr(align(128))]
    Ghost(Count);
    #[derive(Component)] #[component(sparse, implements(Payload))]
    Loose(Token);
    #[derive(Component)] #[component(track, implements(Payload))]
    Tracked(Token);
    #[derive(Component, Copy)] #[component(sparse, track, implements(Payload))]
    Flicker([u8; 29]);
    #[derive(Component, PartialEq, Eq, Hash)] #[component(index, implements(Payload))]
    Spot(u8);
    #[derive(Component, PartialEq, Eq, PartialOrd, Ord)]
    #[component(sparse, index(ordered, unique), implements(Payload))]
    Rank(u8);
    #[derive(Component)] #[component(requires(Base), implements(Payload))]
    Needy([u8; 6]);
    #[derive(Component)] #[component(sparse, implements(Payload))]
    Base(Token);
    #[derive(Component)] #[component(excludes(Base), implements(Payload))]
    Hostile(u8);
    #[derive(Component)] #[component(on_add = added, on_remove = removed, implements(Payload))]
    Hooked(Token);
    #[derive(Component)] #[component(transient, implements(Payload))]
    Glow(Token);
    #[derive(Component)] #[component(no_save, implements(Payload))]
    Memo(u8);
    // A tile splits it into three lanes.
    #[derive(Component, Copy)] #[component(implements(Payload))] #[repr(align(4))]
    Lanes([u8; 12]);

    #[derive(Relation)]
    Likes(Token);
    #[derive(Relation)] #[relation(acyclic, cascade)]
    Feeds(u8);
    #[derive(Relation)] #[relation(single, track)]
    Hunts(u8);
    #[derive(Resource)] #[resource(track)]
    Score(Token);
    #[derive(Event)]
    Ping(u8);
}

impl Payload for ChildOf {
    fn new(_: u8) -> Self {
        Self
    }

    fn get(&self) -> u8 {
        0
    }

    fn set(&mut self, _: u8) {}
}

/// The types whose values count as tokens.
pub const COUNTED: [&str; 8] = ["Heap", "Ghost", "Loose", "Tracked", "Base", "Hooked", "Glow", "Likes"];

fn log(value: &Hooked, adding: bool, hook: &Hook, spawned: Option<Entity>) {
    let world = hook.world();
    assert_eq!(world.check_invariants(), Ok(()), "a hook sees a consistent manager");
    assert_eq!(world.get_component::<Hooked>(hook.entity()).map(Hooked::get).ok(), Some(value.get()));
    let call = (hook.entity(), value.get(), adding, format!("{:?}", hook.cause()));
    HOOK_CALLS.with_borrow_mut(|calls| calls.push((call, spawned)));
}

/// The entity also gets a `Tracked`.
fn added(value: &Hooked, hook: &mut Hook) {
    let entity = hook.entity();
    hook.commands().add_component(entity, Tracked::new(value.get()));
    log(value, true, hook, None);
}

/// A new entity with a `Heap` appears.
fn removed(value: &Hooked, hook: &mut Hook) {
    let spawned = hook.commands().spawn(Heap::new(value.get()));
    log(value, false, hook, Some(spawned));
}
