//! What a session tells the game.

use std::time::Duration;

use crate::Desync;

/// News of the peer at an address `A`, from [`Session::events`](crate::Session::events).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SessionEvent<A> {
    /// The handshake is complete. Steps begin once that is so for every peer.
    #[non_exhaustive]
    Connected {
        /// Its address.
        peer: A,
    },
    /// The peer has been silent for a while.
    #[non_exhaustive]
    Interrupted {
        /// Its address.
        peer: A,
        /// How much longer it may be, before it is disconnected.
        remaining: Duration,
    },
    /// The peer has been heard again.
    #[non_exhaustive]
    Resumed {
        /// Its address.
        peer: A,
    },
    /// The peer is gone for good. The game goes on, and [`Inputs::has_left`](crate::Inputs::has_left) holds for
    /// its players.
    #[non_exhaustive]
    Disconnected {
        /// Its address.
        peer: A,
    },
    /// The peer's game differs from this one. This comes once for each peer, and both games go on.
    #[non_exhaustive]
    Desynced {
        /// Its address.
        peer: A,
        /// When, and in which types.
        desync: Desync,
    },
}
