//! The conditions that come with an app. They keep nothing between runs, so a load cannot disturb them.

use alloc::format;
use core::time::Duration;

use super::transitions::describe;
use super::{State, States, Time};
use crate::{ConditionFn, Res, system};

/// A condition that holds while the state has this value. It reads only `State<S>`, so it applies no
/// commands and holds up no thread.
pub fn in_state<S: States>(state: S) -> ConditionFn {
    let name = format!("in_state({})", describe(&state));
    system!(#![crate = crate] move |now: Res<State<S>>| -> bool { now.current == state }).named(name)
}

/// A condition that holds once in each `period`: in the fixed step or frame that reaches a multiple of it.
///
/// In `FixedUpdate` it goes by the step count, so it rolls back and is saved. Elsewhere it goes by
/// frame time. A long frame may pass several multiples, and is still one run.
#[doc(alias = "on_timer")]
pub fn every(period: Duration) -> ConditionFn {
    let name = format!("every({period:?})");
    system!(#![crate = crate] move |time: Res<Time>| -> bool { time.crosses_multiple_of(period) }).named(name)
}
