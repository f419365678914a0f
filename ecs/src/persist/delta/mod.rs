//! Deltas and mirrors. `docs/delta-format.md` specifies the bytes.
//!
//! `make` compares a manager with a snapshot, and `mirror` applies the result. Between them are `wire`, which
//! has the frame and the numbers, `read`, which parses the body, and `patch`, which has the change of one value.
//!
//! A state is named by a hash of what is selected of it, so it does not matter which snapshot, history or
//! process the sender has it from. States have no order of their own, since a sender can roll back. Deltas
//! are ordered by their numbers.

mod make;
mod mirror;
mod patch;
mod read;
mod wire;

use alloc::vec::Vec;
use core::fmt;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;
use std::time::{SystemTime, UNIX_EPOCH};

pub use mirror::Mirror;
use wire::Header;

use super::save::error::BoxedSaveError;
use super::selection::Selection;
use super::snapshot::Snapshot;
use crate::error::{Error, Result};
use crate::manager::EntityManager;
use crate::types::ComponentInfo;

type Info = &'static ComponentInfo;

fn delta_error(mut error: BoxedSaveError) -> Error {
    error.place = error.offset.map(|offset| alloc::format!("byte {offset}"));
    Error::Delta { error }
}

/// What has changed in a manager since a snapshot, for a [`Mirror`] to apply. It needs the `serde` feature.
#[derive(Clone, PartialEq, Eq)]
pub struct Delta {
    header: Header,
    /// It is known to be well formed.
    body: Vec<u8>,
}

impl Delta {
    /// The size of the largest delta that is made or read: 256 MiB.
    pub const MAX_BYTES: usize = 1 << 28;

    /// Its place among its sender's deltas, and what a mirror [acknowledges](Mirror::latest). A later delta
    /// has a higher number, also after the sender rolls back or restarts, since it comes from the system's clock.
    #[must_use]
    pub fn number(&self) -> u64 {
        self.header.number
    }

    /// The same delta under a number of your own, such as a count of frames that never rolls back. Its bytes
    /// then depend on nothing but the two states. Number all the deltas for a mirror, or none.
    #[must_use]
    pub fn numbered(mut self, number: u64) -> Self {
        self.header.number = number;
        self
    }

    /// Whether nothing has changed since the base. A mirror that has gone on from the base still needs it,
    /// to come back.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.header.base == self.header.state
    }

    /// Its bytes, with an integrity check.
    #[must_use]
    pub fn to_bytes(&self) -> Vec<u8> {
        wire::seal(self.header, &self.body)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote. Types, values and rules are checked when it is applied.
    ///
    /// # Errors
    /// [`Error::Delta`] if the bytes are damaged, cut short, of a newer format, or more than
    /// [`MAX_BYTES`](Self::MAX_BYTES).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (header, body) = wire::unseal(bytes).map_err(delta_error)?;
        read::for_each_item(body, &mut |_| Ok(())).map_err(delta_error)?;
        Ok(Self { header, body: body.into() })
    }
}

impl fmt::Debug for Delta {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Delta")
            .field("number", &self.header.number)
            .field("bytes", &(self.body.len() + wire::FRAME_BYTES))
            .finish_non_exhaustive()
    }
}

/// The nanoseconds since 1970, or one more than the last number if that is higher.
fn next_number() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    if !cfg!(all(target_family = "wasm", target_os = "unknown")) {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        LAST.fetch_max(now.as_nanos() as u64, Relaxed);
    }
    LAST.fetch_add(1, Relaxed) + 1
}

/// Deltas. They need the `serde` feature.
impl EntityManager {
    /// What has changed since `base`, by field: entities, components and links, but no resources.
    ///
    /// For a mirror that has nothing yet, the base is `Snapshot::default()`. After that it is the snapshot
    /// that was taken with the latest delta which the mirror has acknowledged.
    ///
    /// ```
    /// use ecs::prelude::*;
    /// use ecs::{Delta, Mirror};
    ///
    /// let mut server = EntityManager::new();
    /// let orc = server.spawn(Name::new("orc"))?;
    /// let bytes = server.delta_since(&Snapshot::default())?.to_bytes();
    ///
    /// let (mut client, mut mirror) = (EntityManager::new(), Mirror::new());
    /// mirror.apply(&mut client, &Delta::from_bytes(&bytes)?)?;
    /// assert_eq!(client.get_component::<Name>(mirror.local(orc).unwrap())?, &Name::new("orc"));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::NotSaveable`], or [`Error::Save`] for a value that would not load again and for a delta of
    /// more than [`Delta::MAX_BYTES`].
    #[doc(alias = "replicate", alias = "changes_since")]
    pub fn delta_since(&self, base: &Snapshot) -> Result<Delta> {
        self.delta_of(&Selection::new(), base)
    }

    /// The same for a part of the manager. An entity that enters the selection appears in the mirror, and one
    /// that leaves it vanishes.
    ///
    /// The selection is applied to `base` too, so it must be the one that the mirror got that state with.
    ///
    /// # Errors
    /// As for [`delta_since`](Self::delta_since), [`Error::ResourceLent`], and [`Error::Save`] for a filter
    /// that names a `transient` type.
    pub fn delta_of(&self, selection: &Selection<'_>, base: &Snapshot) -> Result<Delta> {
        let (base, state, body) = make::compare(base.world(), self, selection)?;
        Ok(Delta { header: Header { number: next_number(), base, state }, body })
    }
}
