//! Running each fixed step twice, to find what a rollback would not reproduce.

mod witness;

use alloc::string::{String, ToString};
use alloc::sync::Arc;

use witness::{Pass, Witness};

use super::{App, AppError, Time};
use crate::reflect::{Ran, Tracer};
use crate::{BoxError, EntityManager, Error, Report, Result, Schedule, System};

/// What the report calls the check, where no system is to blame.
const CHECK: &str = "(determinism check)";

/// What the check keeps from step to step, so as to reuse its memory.
pub(super) struct Check {
    /// A pointer, so that a program which never turns the check on does not link it.
    pub run_step: fn(&mut App, Arc<Witness>, &mut Report) -> Result<()>,
    pub witness: Arc<Witness>,
}

/// Determinism. It needs the `serde` feature.
impl App {
    /// Makes each fixed step run twice, with a [`rewind`](EntityManager::rewind) in between. If the two runs
    /// end in different states, the step fails with [`AppError::Nondeterministic`], which names the first
    /// system, entity and field. The app goes on from the second run.
    ///
    /// It is for tests and debugging: it keeps a snapshot for each system that changes something. A step that
    /// cannot be checked, since a type lacks `Clone` or serde's traits, runs and fails with that error.
    #[doc(alias = "synctest", alias = "desync")]
    pub fn check_determinism(&mut self, check: bool) -> &mut Self {
        self.determinism = check.then(|| Check { run_step: Self::run_step_twice, witness: Arc::default() });
        self
    }

    fn run_step_twice(&mut self, witness: Arc<Witness>, report: &mut Report) -> Result<()> {
        let (step, frozen) = (self.world.get_resource().map_or(0, Time::steps), self.world.is_frozen());
        if let Err(error) = witness.begin(&self.world) {
            return self.run_step_once(report).map(|()| add_failure(report, CHECK, error));
        }
        let mut first = Report::default();
        self.run_watched(&witness, Pass::First, &mut first)?;
        if let Err(error) = witness.end(Pass::First, &self.world) {
            report.append(first);
            add_failure(report, CHECK, error);
            return Ok(());
        }

        // A snapshot does not say whether the manager was frozen, which the first run may have changed.
        self.world.unfreeze();
        let own = self.world.set_tracer(None);
        let rewound = witness.rewind(&mut Watched(self, own).0.world);
        if frozen {
            self.world.freeze();
        }
        self.run_watched(&witness, Pass::Second, report)?;
        match rewound.and(witness.end(Pass::Second, &self.world)) {
            Ok(None) => {}
            Ok(Some(found)) => {
                let (system, types, differences) = (found.system.clone(), found.types, found.differences);
                let error = AppError::Nondeterministic { step, system, types, differences };
                add_failure(report, &found.system, error.into());
            }
            Err(error) => add_failure(report, CHECK, error),
        }
        Ok(())
    }

    /// The manager's own tracer sees only the second run, which is the one that counts.
    fn run_watched(&mut self, witness: &Arc<Witness>, pass: Pass, report: &mut Report) -> Result<()> {
        let own = self.world.set_tracer(None);
        let (witness, also) = (witness.clone(), own.clone().filter(|_| pass == Pass::Second));
        self.world.set_tracer(Some(Arc::new(move |ran: Ran<'_>, world: &EntityManager| {
            witness.after(pass, ran, world);
            also.iter().for_each(|tracer| tracer.after(ran, world));
        })));
        Watched(self, own).0.run_step_once(report)
    }
}

/// Puts the manager's own tracer back, also after a panic.
struct Watched<'a>(&'a mut App, Option<Arc<dyn Tracer>>);

impl Drop for Watched<'_> {
    fn drop(&mut self) {
        self.0.world.set_tracer(self.1.take());
    }
}

/// Lists an error as the failure of a system. It runs on a manager of its own, so the app's sees no tick.
fn add_failure(report: &mut Report, system: &str, error: Error) {
    struct Failing(String, Option<Error>);

    impl System for Failing {
        fn run(&mut self, _: &mut EntityManager) -> Result<(), BoxError> {
            self.1.take().map_or(Ok(()), |error| Err(error.into()))
        }

        fn name(&self) -> &str {
            &self.0
        }
    }

    let outcome =
        Schedule::new().add_system(Failing(system.to_string(), Some(error))).run(&mut EntityManager::new());
    if let Err(Error::TickFailed { report: own }) = outcome {
        report.append(*own);
    }
}
