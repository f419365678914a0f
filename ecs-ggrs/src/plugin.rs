//! What happens in place of each fixed step.
//!
//! The session stays in the manager throughout, so that systems can read it and a panic cannot lose it.

use std::marker::PhantomData;
use std::sync::Arc;
use std::{fmt, mem};

use ecs::app::prelude::*;
use ecs::app::{Advance, Driver};
use ecs::{Error, Report, Result};
use ggrs::{Config, GgrsRequest, InputStatus};

use crate::backend::Backend;
use crate::{Desync, Inputs, LocalInputs, ReadInputs, Session, SessionError};

/// The plugin. It adds [`ReadInputs`], [`LocalInputs`] and [`Inputs`], and lets a [`Session`] decide what each
/// fixed step does. Without a session, every player is local and nothing is copied or hashed.
pub struct Rollback<C> {
    players: usize,
    config: PhantomData<fn() -> C>,
}

impl<C: Config> Rollback<C> {
    /// For a game that has this many players while it has no session.
    #[must_use]
    pub fn new(players: usize) -> Self {
        Self { players, config: PhantomData }
    }
}

impl<C> fmt::Debug for Rollback<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rollback").field("players", &self.players).finish()
    }
}

impl<C: Config> Plugin for Rollback<C> {
    fn build(&self, app: &mut App) {
        app.add_phase(ReadInputs)
            .insert_resource(LocalInputs::<C::Input>::new(self.players))
            .init_resource::<Inputs<C::Input>>()
            // A game that the inspector has paused still draws. So its peers wait, and do not give it up.
            .add_system(Render, poll_peers::<C>)
            .set_step_driver(Stepper::<C> { everyone: (0..self.players).collect(), config: PhantomData });
    }
}

system!(
    fn poll_peers<C: Config>(session: Option<ResMut<Session<C>>>) {
        if let Some(mut session) = session {
            session.poll();
        }
    }
);

struct Stepper<C> {
    everyone: Vec<usize>,
    config: PhantomData<fn() -> C>,
}

impl<C: Config> Driver for Stepper<C> {
    fn drive(&mut self, app: &mut App, _: Advance) -> Result<Report> {
        let mut turn = Turn::<C> { app, report: Report::default(), checksum: None, config: PhantomData };
        if turn.app.world().has_resource::<Session<C>>() {
            turn.play_in_session()?;
        } else {
            turn.play_alone(&self.everyone)?;
        }
        turn.report.into_result()
    }
}

/// All that is done for one step that is due: nothing, a step, or a rollback and several.
struct Turn<'a, C> {
    app: &'a mut App,
    report: Report,
    /// That of the manager as it is, if its digest is in the history.
    checksum: Option<u64>,
    config: PhantomData<C>,
}

impl<C: Config> Turn<'_, C> {
    fn play_alone(&mut self, everyone: &[usize]) -> Result<()> {
        self.read_inputs(everyone)?;
        let inputs = self.local()?.all().iter().map(|(_, input)| (*input, InputStatus::Confirmed)).collect();
        self.run_step(inputs, false)
    }

    fn play_in_session(&mut self) -> Result<()> {
        let session = self.session()?;
        if session.progress.is_midway {
            return Err(SessionError::Broken.into());
        }
        session.poll();
        if !session.is_running() || session.should_wait() {
            return Ok(());
        }
        // GGRS keeps the first input that it gets for a step. Reading another while it waits would lose a key.
        let step = session.progress.step;
        if session.progress.read_for.replace(step) != Some(step) {
            let players = session.local_players().to_vec();
            self.read_inputs(&players)?;
        }
        let local = self.local()?.all().to_vec();
        let session = self.session()?;
        session.progress.is_midway = true;
        // A sync test starts by going back, which would undo unseen what the last step and its frame have left.
        if matches!(session.backend, Backend::SyncTest(_)) {
            self.record_digest()?;
        }
        for request in self.session()?.backend.advance(&local).map_err(SessionError::Ggrs)? {
            self.meet(request)?;
        }
        let session = self.session()?;
        session.progress.is_midway = false;
        session.history.confirm(session.backend.settled_steps());
        Ok(())
    }

    fn meet(&mut self, request: GgrsRequest<C>) -> Result<()> {
        match request {
            GgrsRequest::SaveGameState { cell, frame } => {
                self.with_snapshot(|world, snapshot| world.snapshot_into(snapshot))??;
                cell.save(frame, None, Some(self.record_digest()?.into()));
            }
            GgrsRequest::LoadGameState { frame, .. } => {
                let progress = &mut self.session()?.progress;
                progress.step = frame.try_into().expect("GGRS loads only what it has saved");
                progress.rollbacks += 1;
                self.checksum = None;
                self.rewind()?;
            }
            GgrsRequest::AdvanceFrame { inputs } => {
                self.record_digest()?;
                let progress = &mut self.session()?.progress;
                let is_rerun = progress.step < progress.furthest;
                progress.step += 1;
                progress.furthest = progress.furthest.max(progress.step);
                self.run_step(inputs, is_rerun)?;
            }
        }
        Ok(())
    }

    fn rewind(&mut self) -> Result<()> {
        match self.with_snapshot(|world, snapshot| world.rewind(snapshot))? {
            // These come after the manager has gone back, so they are reported as a system's failure is.
            Err(
                error @ (Error::HookFailed { .. } | Error::HookLimit { .. } | Error::ObserverFailed { .. }),
            ) => {
                let error = Arc::new(error);
                let failing = system!(move || -> Result<(), Arc<Error>> { Err(Arc::clone(&error)) });
                self.note(
                    Schedule::new().add_system(failing.named("(rollback)")).run(&mut EntityManager::new()),
                )
            }
            rewound => rewound.map(drop),
        }
    }

    /// Borrows the snapshot of the step that the session is at.
    fn with_snapshot<T>(&mut self, call: impl FnOnce(&mut EntityManager, &mut Snapshot) -> T) -> Result<T> {
        let session = self.session()?;
        let step = session.progress.step;
        let mut snapshot = mem::take(session.history.snapshot(step));
        let outcome = call(self.app.world_mut(), &mut snapshot);
        *self.session()?.history.snapshot(step) = snapshot;
        Ok(outcome)
    }

    fn record_digest(&mut self) -> Result<u64> {
        if let Some(checksum) = self.checksum {
            return Ok(checksum);
        }
        let digest = self.app.world().digest()?;
        let session = self.session()?;
        let step = session.progress.step;
        if let Some(first) = session.history.record(step, digest.clone())
            && matches!(session.backend, Backend::SyncTest(_))
            && first != digest
        {
            return Err(SessionError::Desync(Desync::between(step, &first, &digest)).into());
        }
        Ok(*self.checksum.insert(digest.value()))
    }

    fn read_inputs(&mut self, players: &[usize]) -> Result<()> {
        self.local()?.set_players(players);
        let outcome = self.app.run_phase(ReadInputs);
        self.note(outcome)
    }

    fn run_step(&mut self, players: Vec<(C::Input, InputStatus)>, is_rerun: bool) -> Result<()> {
        *self.app.world_mut().get_resource_mut()? = Inputs { players, is_rerun };
        self.checksum = None;
        let outcome = self.app.step();
        self.note(outcome)
    }

    /// A failing system stops nothing, here as in a frame.
    fn note(&mut self, outcome: Result<Report>) -> Result<()> {
        self.report.append(match outcome {
            Err(Error::TickFailed { report, .. }) => *report,
            outcome => outcome?,
        });
        Ok(())
    }

    fn session(&mut self) -> Result<&mut Session<C>> {
        self.app.world_mut().get_resource_mut()
    }

    fn local(&mut self) -> Result<&mut LocalInputs<C::Input>> {
        self.app.world_mut().get_resource_mut()
    }
}
