//! The conditions that come with an app. They keep nothing between runs, so a load cannot disturb them.

use core::time::Duration;

use super::{State, States, Time};
use crate::__private::{Probe, build};
use crate::{ConditionFn, Res};

/// A condition that holds while the state has this value. It reads only `State<S>`, so it applies no
/// commands and holds up no thread.
pub fn in_state<S: States>(state: S) -> impl FnOnce() -> ConditionFn + Clone {
    move || {
        build::condition(&"in_state", &["current"], (Probe::<Res<State<S>>>::SLOT,), move |(current,)| {
            current.current == state
        })
    }
}

/// A condition that holds once in each `period`: in the fixed step or frame that reaches a multiple of it.
///
/// In `FixedUpdate` it goes by the step count, so it rolls back and is saved. Elsewhere it goes by
/// frame time. A long frame may pass several multiples, and is still one run.
#[doc(alias = "on_timer")]
pub fn every(period: Duration) -> impl FnOnce() -> ConditionFn + Clone {
    move || {
        build::condition(&"every", &["time"], (Probe::<Res<Time>>::SLOT,), move |(time,)| {
            time.crosses_multiple_of(period)
        })
    }
}
