//! The time that each system takes.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::fmt;
use core::time::Duration;

use crate::support::LoopVersion;

/// The time that one system or condition has taken.
#[derive(Clone, Debug)]
pub struct Timing {
    name: Cow<'static, str>,
    runs: u64,
    total: Duration,
    longest: Duration,
    pub(super) version: Option<LoopVersion>,
}

impl Timing {
    pub(super) fn new(name: Cow<'static, str>) -> Self {
        Self { name, runs: 0, total: Duration::ZERO, longest: Duration::ZERO, version: None }
    }

    pub(super) fn record(&mut self, time: Duration) {
        self.runs += 1;
        self.total += time;
        self.longest = self.longest.max(time);
    }

    /// The system's name.
    #[must_use]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How often it ran.
    #[must_use]
    pub fn runs(&self) -> u64 {
        self.runs
    }

    /// The time of all its runs.
    #[must_use]
    pub fn total(&self) -> Duration {
        self.total
    }

    /// The time of its longest run.
    #[must_use]
    pub fn longest(&self) -> Duration {
        self.longest
    }

    /// The version of its loop that it had chosen when it last ran, for large tables. It is `None` until
    /// then, and for a system that runs once or tests its entities one by one.
    #[must_use]
    pub fn version(&self) -> Option<LoopVersion> {
        self.version
    }
}

/// What a [profiled](super::Schedule::profiled) schedule has recorded. `Display` prints a table.
#[derive(Clone, Debug)]
pub struct Profile(pub(super) Vec<Timing>);

impl Profile {
    /// Puts the profiles of several schedules into one. Each timing's name starts with that of its
    /// schedule, as in `Update: movement` and `Update: (commands)`.
    #[must_use]
    pub fn join(parts: impl IntoIterator<Item = (impl fmt::Display, Self)>) -> Self {
        let timings = parts.into_iter().flat_map(|(part, profile)| {
            let rename = move |timing: Timing| Timing {
                name: alloc::format!("{part}: {}", timing.name).into(),
                ..timing
            };
            profile.0.into_iter().map(rename)
        });
        Self(timings.collect())
    }

    /// One for each system and condition, in the order of the schedule. The last, named
    /// `(commands)`, is the time spent applying commands.
    #[must_use]
    pub fn timings(&self) -> &[Timing] {
        &self.0
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.0.iter().map(|timing| timing.name.chars().count()).fold(6, usize::max);
        let all = self.0.iter().map(|timing| timing.total.as_secs_f64()).sum::<f64>().max(f64::MIN_POSITIVE);
        writeln!(
            f,
            "{:width$} {:>8} {:>10} {:>10} {:>10} {:>6}  loop",
            "system", "runs", "total ms", "mean µs", "max µs", "share"
        )?;
        for Timing { name, runs, total, longest, version } in &self.0 {
            let (total, longest) = (total.as_secs_f64(), longest.as_secs_f64() * 1e6);
            let (mean, share) = (total * 1e6 / (*runs).max(1) as f64, 100.0 * total / all);
            write!(
                f,
                "{name:width$} {runs:>8} {:>10.2} {mean:>10.1} {longest:>10.1} {share:>5.1}%",
                total * 1e3
            )?;
            match version {
                Some(version) => writeln!(f, "  {version}")?,
                None => writeln!(f)?,
            }
        }
        Ok(())
    }
}
