//! What all the schedules of an app have in common.

use alloc::string::String;

use crate::Schedule;

#[derive(Default)]
pub(super) struct Settings {
    /// It has no systems. The others share its threads.
    pub threads: Schedule,
    pub profiled: bool,
}

impl Settings {
    /// A schedule whose systems keep their state under `scope`, which no other of the app has.
    pub fn schedule(&self, scope: String) -> Schedule {
        let mut schedule = Schedule::new();
        schedule.auto_flush().state_scope(scope).share_threads(&self.threads);
        if self.profiled {
            schedule.profiled();
        }
        schedule
    }
}
