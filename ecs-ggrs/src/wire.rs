//! One transport for both GGRS's messages and digests. The manual's page on multiplayer specifies the bytes.

use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ecs::Digest;
use ggrs::{Message, NonBlockingSocket};
use serde::{Deserialize, Serialize};

use crate::Transport;

const FORMAT: u8 = 1;
const MESSAGE: u8 = 0;
const COMPARISON: u8 = 1;
/// How many datagrams one poll reads, so that a flood does not stop the game.
const MOST_AT_ONCE: usize = 1024;

/// The sender's digest after a step on which it has all inputs.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Comparison {
    pub step: u64,
    pub wants_reply: bool,
    pub digest: Digest,
}

struct Shared<A> {
    transport: Box<dyn Transport<A>>,
    comparisons: Vec<(A, Comparison)>,
}

/// GGRS owns one clone as its socket. Comparisons that arrive while it reads wait here for the other.
#[derive(Clone)]
pub(crate) struct Wire<A>(Arc<Mutex<Shared<A>>>);

impl<A: 'static> Wire<A> {
    pub fn new(transport: impl Transport<A>) -> Self {
        Self(Arc::new(Mutex::new(Shared { transport: Box::new(transport), comparisons: Vec::new() })))
    }

    pub fn send_comparison(&self, to: &A, comparison: &Comparison) {
        self.lock().transport.send(to, &encode(COMPARISON, comparison));
    }

    pub fn take_comparisons(&self) -> Vec<(A, Comparison)> {
        std::mem::take(&mut self.lock().comparisons)
    }

    fn lock(&self) -> MutexGuard<'_, Shared<A>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<A: Clone + Eq + Hash + Send + Sync + 'static> NonBlockingSocket<A> for Wire<A> {
    fn send_to(&mut self, message: &Message, to: &A) {
        self.lock().transport.send(to, &encode(MESSAGE, message));
    }

    fn receive_all_messages(&mut self) -> Vec<(A, Message)> {
        let Shared { transport, comparisons } = &mut *self.lock();
        let mut messages = Vec::new();
        for (from, datagram) in std::iter::from_fn(|| transport.receive()).take(MOST_AT_ONCE) {
            match &datagram[..] {
                [FORMAT, MESSAGE, body @ ..] => {
                    messages.extend(rmp_serde::from_slice(body).ok().map(|message| (from, message)));
                }
                [FORMAT, COMPARISON, body @ ..] if comparisons.len() < MOST_AT_ONCE => {
                    comparisons.extend(rmp_serde::from_slice(body).ok().map(|comparison| (from, comparison)));
                }
                _ => {}
            }
        }
        messages
    }
}

fn encode(kind: u8, body: &impl Serialize) -> Vec<u8> {
    let mut datagram = vec![FORMAT, kind];
    rmp_serde::encode::write(&mut datagram, body).expect("plain data can be written to memory");
    datagram
}
