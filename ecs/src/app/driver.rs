//! Letting a tool decide when an app runs.

use alloc::boxed::Box;
use core::time::Duration;

use super::{App, Time};
use crate::{Error, Report, Result};

/// What the owner of an app's loop has asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Advance {
    /// [`App::update`], with the length of the frame.
    Frame(Duration),
    /// [`App::step`].
    Step,
    /// [`App::idle`]: nothing runs.
    Idle,
}

/// Stands between an app and the owner of its loop, as an inspector does to pause a game and to look at it
/// between frames.
pub trait Driver: Send + 'static {
    /// Called in place of `update`, `step` and `idle`. To let that happen, pass `advance` on to [`App::advance`].
    ///
    /// # Errors
    /// Whatever the owner of the loop is to be told.
    fn drive(&mut self, app: &mut App, advance: Advance) -> Result<Report>;
}

/// Puts a driver back, also after a panic.
struct Driving<'a>(&'a mut App, Option<Box<dyn Driver>>);

impl Drop for Driving<'_> {
    fn drop(&mut self) {
        self.0.drivers.extend(self.1.take());
    }
}

/// The same for the driver of steps.
struct Stepping<'a>(&'a mut App, Option<Box<dyn Driver>>);

impl Drop for Stepping<'_> {
    fn drop(&mut self) {
        self.0.step_driver = self.0.step_driver.take().or(self.1.take());
    }
}

/// Drivers.
impl App {
    /// Adds a driver. The last one added is called first, and reaches the others through [`advance`](Self::advance).
    pub fn add_driver(&mut self, driver: impl Driver) -> &mut Self {
        self.drivers.push(Box::new(driver));
        self
    }

    /// Sets the driver that is called with [`Advance::Step`] in place of each fixed step, within a frame too.
    /// It replaces any earlier one. Its own calls of [`step`](Self::step) run one plain step each and reach no
    /// driver, so it can hold a step back, or restore a snapshot and run several.
    ///
    /// After a step that was held back, [`Time::overstep`] is 1 until the next one runs, so that drawing rests.
    pub fn set_step_driver(&mut self, driver: impl Driver) -> &mut Self {
        self.step_driver = Some(Box::new(driver));
        self
    }

    /// Lets drivers work while no frame is due, as in a game that waits for a key. With none it does nothing.
    ///
    /// # Errors
    /// Those of a driver.
    pub fn idle(&mut self) -> Result<Report> {
        self.advance(Advance::Idle)
    }

    /// Does what the call that `advance` stands for does.
    ///
    /// # Errors
    /// Those of that call.
    #[inline]
    pub fn advance(&mut self, advance: Advance) -> Result<Report> {
        match advance {
            _ if !self.drivers.is_empty() => self.drive(advance),
            Advance::Frame(elapsed) => self.run_frame(elapsed),
            Advance::Step => self.run_one_step(),
            Advance::Idle => Ok(Report::default()),
        }
    }

    #[inline(never)]
    fn drive(&mut self, advance: Advance) -> Result<Report> {
        let driver = self.drivers.pop();
        let Driving(app, driver) = &mut Driving(self, driver);
        driver.as_mut().expect("there is a driver").drive(app, advance)
    }

    #[inline(never)]
    pub(super) fn drive_step(&mut self, report: &mut Report) -> Result<()> {
        let steps = |app: &App| app.world.get_resource::<Time>().map(Time::steps).ok();
        let (before, driver) = (steps(self), self.step_driver.take());
        let Stepping(app, driver) = &mut Stepping(self, driver);
        let outcome = driver.as_mut().expect("there is a driver").drive(app, Advance::Step);
        app.clock.hold(steps(app) == before);
        report.append(match outcome {
            Err(Error::TickFailed { report }) => *report,
            outcome => outcome?,
        });
        Ok(())
    }
}
