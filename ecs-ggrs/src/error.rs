//! Why a session cannot take a step.

use std::fmt;

use ggrs::GgrsError;

use crate::Desync;

/// An error of `app.update` or `app.step` that comes from the session: find it with `downcast_ref`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SessionError {
    /// In a sync test, steps gave another result when they were run again.
    Desync(Desync),
    /// GGRS cannot go on, as when a spectator has fallen too far behind.
    Ggrs(GgrsError),
    /// An earlier error or panic left the game between two of the session's steps.
    Broken,
}

impl fmt::Display for SessionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Desync(desync) => write!(f, "the sync test failed: {desync}"),
            Self::Ggrs(error) => write!(f, "the session cannot go on: {error}"),
            Self::Broken => {
                f.write_str("the session cannot go on after an earlier error: remove or replace it")
            }
        }
    }
}

impl std::error::Error for SessionError {}

impl From<SessionError> for ecs::Error {
    fn from(error: SessionError) -> Self {
        Self::other(error)
    }
}
