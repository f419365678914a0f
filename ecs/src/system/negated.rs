//! The body of a condition that is the opposite of another.

use alloc::boxed::Box;

use super::TickCommands;
use super::body::{Body, PreparedRun};
use super::function::RunResult;
use crate::query::RunContext;
use crate::storage::{Chunk, Chunks};

/// A condition that passes where another runs and does not pass.
pub(super) struct Negated(pub(super) Box<dyn Body>);

impl Body for Negated {
    unsafe fn prepare(
        &self,
        cx: &RunContext,
        state: *mut u8,
        then: &mut dyn FnMut(&dyn PreparedRun),
    ) -> bool {
        // SAFETY: it is the same system, so the conditions are the same.
        unsafe { self.0.prepare(cx, state, &mut |run| then(&NegatedRun(run))) }
    }

    unsafe fn run(
        &self,
        cx: &RunContext,
        state: *mut u8,
        commands: *mut TickCommands,
        result: &mut RunResult,
    ) -> bool {
        // SAFETY: it is the same system, so the conditions are the same.
        let ran = unsafe { self.0.run(cx, state, commands, result) };
        result.passed = ran && !result.passed;
        ran
    }
}

struct NegatedRun<'r>(&'r dyn PreparedRun);

impl PreparedRun for NegatedRun<'_> {
    fn candidates(&self) -> Option<Chunks<'_>> {
        self.0.candidates()
    }

    unsafe fn run_rows(&self, cx: &RunContext, rows: Option<Chunk<'_>>, result: &mut RunResult) {
        // SAFETY: it is the same run with the same candidates, so the conditions are the same.
        unsafe { self.0.run_rows(cx, rows, result) };
        result.passed = !result.passed;
    }
}
