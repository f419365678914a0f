//! An app's schedules as text, as a graph and as a profile.

use alloc::string::{String, ToString};
use core::fmt;

use super::App;
use crate::{Profile, Schedule};

/// Looking inside.
impl App {
    /// The schedules that have systems, with their names: the phases in order, and then `OnEnter` and `OnExit`.
    pub fn schedules(&self) -> impl Iterator<Item = (String, &Schedule)> {
        let phases = self.phases.in_order().map(|phase| (phase.name.into(), &phase.schedule));
        let of_states = self.states.0.iter().flat_map(|machine| machine.named_schedules());
        phases.chain(of_states).filter(|(_, schedule)| !schedule.is_empty())
    }

    /// A Graphviz graph with a box for each phase, drawn as by [`Schedule::to_dot`].
    #[must_use]
    pub fn to_dot(&self) -> String {
        Schedule::join_dot(self.schedules())
    }

    /// Records the time that each system takes from now on, as [`Schedule::profiled`] does.
    pub fn profiled(&mut self) -> &mut Self {
        self.settings.profiled = true;
        self.for_each_schedule(|schedule, _| _ = schedule.profiled())
    }

    /// What has been recorded since [`profiled`](Self::profiled) was called, if it was. Each name
    /// starts with that of its phase, as in `Update: movement`.
    #[must_use]
    pub fn profile(&self) -> Option<Profile> {
        let parts = self.schedules().filter_map(|(name, schedule)| Some((name, schedule.profile()?)));
        self.settings.profiled.then(|| Profile::join(parts))
    }
}

/// Each phase that has systems, with their order and what they read and write.
impl fmt::Display for App {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, schedule) in self.schedules() {
            writeln!(f, "{name}:")?;
            schedule.to_string().lines().try_for_each(|line| writeln!(f, "  {line}"))?;
        }
        Ok(())
    }
}

impl fmt::Debug for App {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("App ")?;
        f.debug_map().entries(self.schedules()).finish()
    }
}
