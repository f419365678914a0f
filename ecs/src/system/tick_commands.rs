//! The commands that the systems of one tick have queued.

use alloc::vec::Vec;

use crate::manager::{CommandQueue, EntityManager};
use crate::query::MAX_PIECES;

/// Only one system uses it at a time: two that queue commands never share a wave.
#[derive(Default)]
pub struct TickCommands {
    pub(crate) queue: CommandQueue,
    /// Those of the pieces of the `#[parallel]` system, or of the fused group, that is running.
    pieces: Vec<CommandQueue>,
    /// How many of them are in use.
    open: usize,
}

impl TickCommands {
    /// The first of [`MAX_PIECES`] empty queues.
    pub(super) fn open_pieces(&mut self) -> *mut CommandQueue {
        self.open_queues(MAX_PIECES)
    }

    /// The first of `count` empty queues.
    pub(super) fn open_queues(&mut self, count: usize) -> *mut CommandQueue {
        self.pieces.resize_with(count.max(self.pieces.len()), CommandQueue::default);
        self.open = count;
        self.pieces.as_mut_ptr()
    }

    /// Moves the commands of the pieces to the main queue, in the order of the pieces.
    pub(super) fn merge_pieces(&mut self) {
        self.pieces[..self.open].iter_mut().for_each(|piece| self.queue.append(piece));
        self.open = 0;
    }

    pub(crate) fn discard(&mut self, world: &mut EntityManager) {
        self.merge_pieces();
        self.queue.discard(world);
    }
}
