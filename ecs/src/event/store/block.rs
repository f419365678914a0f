//! A full run of events, which a queue and its copies can hold together.
//!
//! An event may change through `&`, and that must not show in a copy. So unless the type is `Copy`, a
//! block's events are either borrowed by readers or shared with copies, and never both. Whichever
//! comes second gets clones.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::Relaxed;

use crate::erased::Vtable;
use crate::support::OnceMap;

/// No reader borrows the events, and no copy holds them.
const UNCLAIMED: u8 = 0;
/// A reader may still hold a reference to one of the events.
const BORROWED: u8 = 1;
/// A copy of the queue may hold the events too.
const SHARED: u8 = 2;

/// The memory of a block. It is used again once its events are dropped.
pub type Buffer<E> = Arc<Vec<E>>;

pub struct Block<E> {
    /// The number of the event after its last.
    pub end: u64,
    events: Buffer<E>,
    claim: AtomicU8,
    /// The clones that readers got because `events` was shared. They take the place of `events`.
    clones: OnceMap<(), Vec<E>, 1>,
}

impl<E> Block<E> {
    pub fn new(end: u64, events: Buffer<E>) -> Self {
        Self { end, events, claim: AtomicU8::new(UNCLAIMED), clones: OnceMap::new() }
    }

    /// Returns whether the block now has this claim. Of two threads with different claims, one wins.
    fn claim(&self, claim: u8) -> bool {
        self.claim.compare_exchange(UNCLAIMED, claim, Relaxed, Relaxed).err().is_none_or(|held| held == claim)
    }

    /// The events, for a reader. Those before number `first` may be missing.
    pub fn borrow(&self, first: u64, cloner: &EventCloner<E>) -> &[E] {
        if cloner.vtable.is_copy() || self.claim(BORROWED) {
            return &self.events;
        }
        self.clones
            .get(())
            .unwrap_or_else(|| self.clones.insert((), clone_last(&self.events, self.end - first, cloner)))
    }

    /// The block for a copy of the queue. Events before number `first` may be missing from it.
    pub fn copy(&self, first: u64, cloner: &EventCloner<E>) -> Self {
        let clones = self.clones.get(());
        if clones.is_none() && (cloner.vtable.is_copy() || self.claim(SHARED)) {
            return Self { claim: AtomicU8::new(SHARED), ..Self::new(self.end, self.events.clone()) };
        }
        Self::new(self.end, Arc::new(clone_last(clones.unwrap_or(&*self.events), self.end - first, cloner)))
    }

    /// Records that no reader borrows the events any longer, which `&mut self` proves.
    pub fn end_borrows(&mut self) {
        let mut clones = None;
        self.clones.for_each_mut(|events| clones = Some(core::mem::take(events)));
        self.clones.clear();
        if clones.is_some() || *self.claim.get_mut() == BORROWED {
            *self.claim.get_mut() = UNCLAIMED;
        }
        if let Some(clones) = clones {
            drop(core::mem::replace(&mut self.events, Arc::new(clones)));
        }
    }

    /// Drops the events before `number`, if they need it and no copy holds them too.
    pub fn drop_before(&mut self, number: u64) {
        let stay = self.end - number;
        if core::mem::needs_drop::<E>()
            && self.events.len() as u64 > stay
            && let Some(events) = Arc::get_mut(&mut self.events)
        {
            events.drain(..events.len() - stay as usize);
        }
    }

    /// Drops the events and returns their memory, unless a copy holds them too.
    pub fn into_buffer(mut self) -> Option<Buffer<E>> {
        Arc::get_mut(&mut self.events)?.clear();
        Some(self.events)
    }
}

/// How events are cloned. The function spares the code that reads them a `'static` bound.
pub struct EventCloner<E> {
    vtable: &'static Vtable,
    clone: fn(&Vtable, &E) -> Option<E>,
}

impl<E> Clone for EventCloner<E> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

impl<E> EventCloner<E> {
    pub fn new(vtable: &'static Vtable) -> Self
    where
        E: 'static,
    {
        Self { vtable, clone: Vtable::clone_value }
    }

    pub fn can_clone(&self) -> bool {
        self.vtable.can_clone()
    }
}

/// Clones the last `count` events, or all if there are fewer.
pub fn clone_last<E>(events: &[E], count: u64, cloner: &EventCloner<E>) -> Vec<E> {
    let start = (events.len() as u64).saturating_sub(count) as usize;
    let clone =
        |event| (cloner.clone)(cloner.vtable, event).expect("only events that can be cloned are copied");
    events[start..].iter().map(clone).collect()
}
