//! The mistakes that only an app can detect.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use crate::Error;

/// A mistake in how an [`App`](super::App) is set up or used. It comes inside [`Error::Other`], where
/// [`Error::downcast_ref`] finds it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AppError {
    /// A state type is used, but `add_state` was not called for it.
    #[non_exhaustive]
    StateNotAdded {
        /// The type.
        state: &'static str,
    },
    /// `add_state` was called twice for one type, with different values.
    #[non_exhaustive]
    StateAddedTwice {
        /// The value that was given first.
        first: String,
        /// The other.
        second: String,
    },
    /// `OnEnter` or `OnExit` systems kept asking for further changes. The last request was dropped.
    #[non_exhaustive]
    StateLoop {
        /// The states that were entered last, in order.
        states: Vec<String>,
    },
    /// A phase is used, but was never added.
    #[non_exhaustive]
    PhaseNotAdded {
        /// The phase.
        phase: &'static str,
    },
    /// A phase was given two different places.
    #[non_exhaustive]
    PhaseAddedTwice {
        /// The phase.
        phase: &'static str,
    },
    /// A phase is placed beside one that has no place itself: the two form a loop, or the other runs
    /// only on demand.
    #[non_exhaustive]
    PhaseHasNoPlace {
        /// The phase.
        phase: &'static str,
        /// The one that it is placed beside.
        beside: &'static str,
    },
    /// The manager refused an observer.
    #[non_exhaustive]
    ObserverRefused {
        /// The message of its error.
        reason: String,
    },
    /// A value that is not `Send` would have replaced one that belongs to another thread.
    #[non_exhaustive]
    NonSendRefused {
        /// The message of the manager's error.
        reason: String,
    },
    /// The fixed step is zero.
    ZeroFixedStep,
    /// A step ran twice for [`check_determinism`](super::App::check_determinism), with different results.
    #[cfg(feature = "serde")]
    #[non_exhaustive]
    Nondeterministic {
        /// How many steps came before it.
        step: u64,
        /// The first system after which the runs differ, or after whose commands they do.
        system: String,
        /// The parts of the [digest](crate::Digest) that differ at that point.
        types: Vec<String>,
        /// The differences at that point, with the first run on the left. A value that shares memory with its
        /// clone, as an `Arc<Mutex<T>>` does, shows only in `types`.
        differences: Vec<crate::Difference>,
    },
}

impl fmt::Display for AppError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::StateNotAdded { state } => {
                write!(f, "the state `{state}` was never added; call `app.add_state` with its first value")
            }
            Self::StateAddedTwice { first, second } => write!(
                f,
                "a state is added twice, to start as `{first}` and as `{second}`; remove one `add_state`, or \
                 use `set_state`"
            ),
            Self::StateLoop { states } => write!(
                f,
                "`OnEnter` and `OnExit` systems keep changing the state, so the last request was dropped: `{}`",
                states.join("` -> `")
            ),
            Self::PhaseNotAdded { phase } => write!(
                f,
                "the phase `{phase}` was never added; place it with `add_phase_before` or `add_phase_after`, or \
                 call `add_phase` if only `run_phase` is to run it"
            ),
            Self::PhaseAddedTwice { phase } => {
                write!(f, "the phase `{phase}` is given two different places; remove one")
            }
            Self::PhaseHasNoPlace { phase, beside } => write!(
                f,
                "the phase `{phase}` is placed beside `{beside}`, which has no place itself; place one of \
                 them beside a phase such as `Update`"
            ),
            Self::ObserverRefused { reason } => write!(f, "an observer could not be added: {reason}"),
            Self::NonSendRefused { reason } => write!(f, "a value could not be inserted: {reason}"),
            Self::ZeroFixedStep => {
                f.write_str("the fixed step is zero; give `set_fixed_step` a longer duration")
            }
            #[cfg(feature = "serde")]
            Self::Nondeterministic { step, system, types, differences } => {
                const SHOWN: usize = 4;
                write!(f, "step {step} is not deterministic: two runs of it first differ after `{system}`")?;
                if differences.is_empty() {
                    let types = types.join("`, `");
                    return write!(
                        f,
                        ", in `{types}`; a value that shares memory with its clone is not rolled back"
                    );
                }
                differences.iter().take(SHOWN).try_for_each(|difference| write!(f, "\n  {difference}"))?;
                match differences.len().saturating_sub(SHOWN) {
                    0 => Ok(()),
                    more => write!(f, "\n  and {more} more"),
                }
            }
        }
    }
}

impl core::error::Error for AppError {}

impl From<AppError> for Error {
    fn from(error: AppError) -> Self {
        Self::other(error)
    }
}
