//! The events of a queue, by number: full [`Block`]s, and then a tail that is being filled.
//!
//! A copy shares the blocks and clones the tail. It has its blocks end at the same numbers, so it
//! goes on exactly like the original. Events before `first` count as dropped, though they can stay in
//! memory as long as their block does: if a copy shares it, or if they need no dropping.

use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::block::{Block, Buffer, EventCloner, clone_last};

pub struct Log<E> {
    tail: Vec<E>,
    /// The number of the first event in `tail`.
    tail_first: u64,
    blocks: VecDeque<Block<E>>,
    /// The number of the oldest event that has not been dropped.
    first: u64,
    /// The lowest number that a reader has asked a block for since `end_borrows`, or `u64::MAX`.
    borrowed_from: AtomicU64,
    /// Empty buffers, so that a steady stream of events allocates nothing.
    spare: Vec<Buffer<E>>,
    /// How many of `spare` have not been needed since `release_unused`.
    unused: usize,
    cloner: EventCloner<E>,
}

impl<E> Log<E> {
    /// How many events fill a block. It bounds what a copy clones, so it is lower for events that may
    /// own memory.
    pub const BLOCK_LEN: usize = {
        let most = if core::mem::needs_drop::<E>() { 64 } else { 4_096 };
        match (16_usize << 10).checked_div(size_of::<E>()) {
            Some(0) => 1,
            Some(fit) if fit < most => fit,
            _ => most,
        }
    };

    /// An empty log, whose first event will get the number `first`.
    pub fn new(first: u64, cloner: EventCloner<E>) -> Self {
        Self {
            tail: Vec::new(),
            tail_first: first,
            blocks: VecDeque::new(),
            first,
            borrowed_from: AtomicU64::new(u64::MAX),
            spare: Vec::new(),
            unused: 0,
            cloner,
        }
    }

    #[inline]
    pub fn first(&self) -> u64 {
        self.first
    }

    /// The number that the next event will get.
    #[inline]
    pub fn end(&self) -> u64 {
        self.tail_first + self.tail.len() as u64
    }

    #[inline]
    pub fn len(&self) -> u64 {
        self.end() - self.first
    }

    #[inline]
    pub fn tail_len(&self) -> usize {
        self.tail.len()
    }

    /// Adds an event to the tail, which [`make_room`](Self::make_room) keeps within a block's length.
    #[inline]
    pub fn push(&mut self, event: E) {
        self.tail.push(event);
    }

    /// An empty log that goes on numbering where this one ends.
    pub fn emptied(&self) -> Self {
        Self::new(self.end(), self.cloner.clone())
    }

    /// Allocates room for about `count` events in advance.
    pub fn reserve(&mut self, count: usize) {
        let blocks = count / Self::BLOCK_LEN;
        self.blocks.reserve(blocks);
        self.spare.resize_with(blocks, || Arc::new(Vec::with_capacity(Self::BLOCK_LEN)));
    }

    /// Frees the buffers that were not needed since the last call, but leaves room for `count` events.
    pub fn release_unused(&mut self, count: usize) {
        let reserved = (count / Self::BLOCK_LEN).saturating_sub(self.blocks.len());
        self.spare.truncate(reserved.max(self.spare.len() - self.unused));
        self.unused = self.spare.len();
        let room = 4 * (self.blocks.len() + self.spare.len());
        self.blocks.shrink_to(room);
        self.spare.shrink_to(room);
    }

    /// Makes the tail a block if it is full.
    pub fn make_room(&mut self) {
        if self.tail.len() >= Self::BLOCK_LEN {
            self.end_borrows();
            let mut buffer = self.spare.pop().unwrap_or_default();
            self.unused = self.unused.min(self.spare.len());
            self.tail_first = self.end();
            core::mem::swap(Arc::get_mut(&mut buffer).expect("a spare buffer is not shared"), &mut self.tail);
            self.blocks.push_back(Block::new(self.tail_first, buffer));
        }
        self.tail.reserve_exact(Self::BLOCK_LEN - self.tail.len());
    }

    /// Returns the events from `number` to the end of their block. It is at least `first`, and below
    /// `end`.
    pub fn run_from(&self, number: u64) -> &[E] {
        if number >= self.tail_first {
            return &self.tail[(number - self.tail_first) as usize..];
        }
        self.borrowed_from.fetch_min(number, Relaxed);
        // The ends of the blocks are `BLOCK_LEN` apart.
        let newer = (self.tail_first - 1 - number) / Self::BLOCK_LEN as u64;
        let block = &self.blocks[self.blocks.len() - 1 - newer as usize];
        let events = block.borrow(self.first, &self.cloner);
        &events[events.len() - (block.end - number) as usize..]
    }

    /// Lets copies share the blocks that readers have borrowed.
    #[inline]
    fn end_borrows(&mut self) {
        let from = *self.borrowed_from.get_mut();
        if from != u64::MAX {
            self.blocks.iter_mut().rev().take_while(|block| block.end > from).for_each(Block::end_borrows);
            *self.borrowed_from.get_mut() = u64::MAX;
        }
    }

    /// Drops the events before `number`, and those that a copy or a panic has kept from being dropped
    /// earlier.
    pub fn drop_before(&mut self, number: u64) {
        self.first = self.first.max(number);
        self.end_borrows();
        while let Some(block) = self.blocks.pop_front_if(|block| block.end <= self.first) {
            self.spare.extend(block.into_buffer());
        }
        if let Some(block) = self.blocks.front_mut() {
            block.drop_before(self.first);
        } else if self.tail_first < self.first {
            let count = (self.first - self.tail_first) as usize;
            self.tail_first = self.first;
            self.tail.drain(..count);
        }
    }

    /// Whether [`drop_before`](Self::drop_before) could have work to do even with an old number.
    #[inline]
    pub fn needs_upkeep(&self) -> bool {
        !self.blocks.is_empty() || self.tail_first < self.first
    }

    pub fn shrink_to_fit(&mut self) {
        self.drop_before(self.first);
        (self.spare, self.unused) = (Vec::new(), 0);
        self.blocks.shrink_to_fit();
        self.tail.shrink_to_fit();
    }

    /// `None` if there is an event to copy and it cannot be cloned.
    pub fn try_clone(&self) -> Option<Self> {
        if self.len() == 0 {
            return Some(self.emptied());
        }
        self.cloner.can_clone().then(|| {
            let blocks = self.blocks.iter().filter(|block| block.end > self.first);
            let tail = clone_last(&self.tail, self.len(), &self.cloner);
            Self {
                blocks: blocks.map(|block| block.copy(self.first, &self.cloner)).collect(),
                tail_first: self.end() - tail.len() as u64,
                tail,
                ..Self::new(self.first, self.cloner.clone())
            }
        })
    }
}
