//! What happened during one tick, beyond the work itself.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use super::Error;
use crate::entity::Entity;

/// What a tick skipped, left out and failed at. Each list is in the order of the schedule.
#[derive(Default)]
pub struct Report(Option<Box<Lists>>);

/// Boxed, so that a tick with nothing to report returns one word.
struct Lists {
    skipped: Vec<String>,
    rejected: Vec<Failure>,
    failures: Vec<Failure>,
    missed: Vec<MissedEvents>,
}

impl Report {
    pub(crate) fn new(
        skipped: Vec<String>,
        rejected: Vec<Failure>,
        failures: Vec<Failure>,
        missed: Vec<MissedEvents>,
    ) -> Self {
        Self(Some(Box::new(Lists { skipped, rejected, failures, missed })))
    }

    /// Adds the entries of a later run to the end of each list.
    #[inline]
    pub fn append(&mut self, later: Self) {
        if let Some(later) = later.0 {
            self.append_lists(later);
        }
    }

    #[cold]
    fn append_lists(&mut self, later: Box<Lists>) {
        let Some(lists) = &mut self.0 else { return self.0 = Some(later) };
        let Lists { skipped, rejected, failures, missed } = *later;
        lists.skipped.extend(skipped);
        lists.rejected.extend(rejected);
        lists.failures.extend(failures);
        lists.missed.extend(missed);
    }

    /// Returns the report as a run does: inside an error if it has failures.
    ///
    /// # Errors
    /// [`Error::TickFailed`] with this report, if it has failures.
    #[inline]
    pub fn into_result(self) -> Result<Self, Error> {
        if self.0.as_ref().is_none_or(|lists| lists.failures.is_empty()) {
            Ok(self)
        } else {
            Err(Error::TickFailed { report: Box::new(self) })
        }
    }

    /// The names of the systems that did not run because the manager was frozen, or because a
    /// [`Single`](crate::Single) did not have exactly one match.
    #[must_use]
    pub fn skipped(&self) -> &[String] {
        self.0.as_ref().map_or(&[], |lists| &lists.skipped)
    }

    /// The commands that were left out because their entity, component or link was already gone.
    #[must_use]
    pub fn rejected(&self) -> &[Failure] {
        self.0.as_ref().map_or(&[], |lists| &lists.rejected)
    }

    /// The systems and commands that failed.
    #[must_use]
    pub fn failures(&self) -> &[Failure] {
        self.0.as_ref().map_or(&[], |lists| &lists.failures)
    }

    /// The systems that ran and found that events or removals had been dropped before they read them.
    /// This does not make the tick fail.
    #[must_use]
    pub fn missed(&self) -> &[MissedEvents] {
        self.0.as_ref().map_or(&[], |lists| &lists.missed)
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Report")
            .field("skipped", &self.skipped())
            .field("rejected", &self.rejected())
            .field("failures", &self.failures())
            .field("missed", &self.missed())
            .finish()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 16;
        match self.failures() {
            [] => {
                write!(
                    f,
                    "{} systems skipped, {} commands rejected",
                    self.skipped().len(),
                    self.rejected().len()
                )
            }
            [only] => only.fmt(f),
            several => {
                let count = |failures: &[Failure]| failures.iter().map(Failure::count).sum::<usize>();
                write!(f, "there were {} failures:", count(several))?;
                several.iter().take(SHOWN).try_for_each(|failure| write!(f, "\n- {failure}"))?;
                match several.get(SHOWN..).map_or(0, count) {
                    0 => Ok(()),
                    more => write!(f, "\n- and {more} more"),
                }
            }
        }?;
        self.missed().iter().take(SHOWN).try_for_each(|missed| write!(f, "\n{missed}"))?;
        match self.missed().len().saturating_sub(SHOWN) {
            0 => Ok(()),
            more => write!(f, "\nand {more} more readers missed events"),
        }
    }
}

/// Events of one type that were dropped before one system had read them.
#[derive(Clone, Debug)]
pub struct MissedEvents {
    pub(crate) system: &'static str,
    pub(crate) event: &'static str,
    pub(crate) removals: bool,
    pub(crate) count: u64,
}

impl MissedEvents {
    /// The system that missed them.
    #[must_use]
    pub fn system(&self) -> &str {
        self.system
    }

    /// The name of the event type, or for `Removed<T>` that of `T`.
    #[must_use]
    pub fn event(&self) -> &str {
        self.event
    }

    /// How many it missed, as its reader's `missed()` says.
    #[must_use]
    pub fn count(&self) -> u64 {
        self.count
    }
}

impl fmt::Display for MissedEvents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { system, event, count, removals } = self;
        let (noun, plural) =
            (if *removals { "removal" } else { "event" }, if *count == 1 { "" } else { "s" });
        write!(f, "system `{system}` missed {count} `{event}` {noun}{plural}")
    }
}

/// One error of a system, or of a command that it queued.
///
/// A per-entity system gives one for each of the first 8 entities that it fails on.
#[derive(Debug)]
pub struct Failure {
    pub(crate) system: String,
    pub(crate) entity: Option<Entity>,
    pub(crate) error: Error,
    pub(crate) count: usize,
    pub(crate) from_command: bool,
}

impl Failure {
    /// How many errors of one per-entity run are kept.
    pub(crate) const KEPT: usize = 8;

    pub(crate) fn new(system: &str, entity: Option<Entity>, error: Error) -> Self {
        Self { system: system.into(), entity, error, count: 1, from_command: false }
    }

    /// The system that failed, or that queued the command.
    #[must_use]
    pub fn system(&self) -> &str {
        &self.system
    }

    /// The entity that the system was running for, or that the command names.
    #[must_use]
    pub fn entity(&self) -> Option<Entity> {
        self.entity
    }

    /// What went wrong. A system's own error is in [`Error::Other`].
    #[must_use]
    pub fn error(&self) -> &Error {
        &self.error
    }

    /// Whether it comes from a command that the system queued, and not from its body.
    #[must_use]
    pub fn is_from_command(&self) -> bool {
        self.from_command
    }

    /// How many errors this failure stands for: usually 1. The last failure that is kept from a
    /// per-entity run also counts the errors after it, so a system's counts add up to its errors.
    #[must_use]
    pub fn count(&self) -> usize {
        self.count
    }
}

impl core::error::Error for Failure {
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        self.error.source()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origin = if self.from_command { "a command of " } else { "" };
        if matches!(&self.error, Error::MissingResource { system: Some(system), .. } if *system == self.system)
        {
            return self.error.fmt(f);
        }
        write!(f, "{origin}system `{}` failed", self.system)?;
        if let Some(entity) = self.entity {
            write!(f, " on entity {entity}")?;
        }
        write!(f, ": {}", self.error)?;
        match self.count - 1 {
            0 => Ok(()),
            more => write!(f, " (and on {more} more)"),
        }
    }
}
