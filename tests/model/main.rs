//! Random calls on a manager and on a naive model of one, which must agree after every step.
//!
//! The default run is seeded and quick. `ECS_MODEL_CASES=20000` makes it long, and
//! `ECS_MODEL_SEED=7` explores other sequences. A failure prints its shortest sequence.

mod calls;
mod compare;
mod driver;
mod events;
mod model;
mod observers;
mod steps;
mod types;

use std::cell::RefCell;
use std::collections::BTreeSet;

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::driver::Driver;
use crate::model::Refusal;
use crate::steps::Step;

fn setting<T: std::str::FromStr>(name: &str, default: T) -> T {
    std::env::var(name)
        .map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} is `{text}`, not a number")))
}

const LONGEST: usize = if cfg!(miri) { 20 } else { 120 };

#[test]
fn manager_agrees_with_the_model() {
    let cases = setting("ECS_MODEL_CASES", if cfg!(miri) { 1 } else { 96 });
    let refusals = run(cases, steps::sequence(LONGEST));
    if cases >= 64 {
        assert_eq!(Vec::from_iter(refusals), Refusal::ALL, "the sequences reach every refusal");
    }
}

#[test]
fn joins_and_neighbours_agree_with_the_model() {
    run(
        setting::<u32>("ECS_MODEL_CASES", if cfg!(miri) { 1 } else { 96 }).div_ceil(3),
        steps::reaching_sequence(LONGEST),
    );
}

#[test]
#[cfg_attr(miri, ignore = "tiles use assembly")]
fn tiles_agree_with_the_model() {
    run(setting::<u32>("ECS_MODEL_CASES", 96).div_ceil(32), steps::tiled_sequence(LONGEST / 3));
}

/// Returns the refusals that the sequences met.
fn run(cases: u32, sequences: impl Strategy<Value = Vec<(bool, Step)>>) -> BTreeSet<Refusal> {
    let mut runner = TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(setting("ECS_MODEL_SEED", 1)),
        failure_persistence: None,
        ..Config::default()
    });
    let refusals = RefCell::new(BTreeSet::new());
    let outcome = runner.run(&sequences, |sequence| {
        let before = types::live_tokens();
        let mut driver = Driver::new();
        for (frozen, step) in &sequence {
            driver.step(*frozen, step);
            compare::everything(&driver.world, &driver.model);
            assert_eq!(types::live_tokens() - before, driver.tokens(), "values are dropped exactly once");
        }
        refusals.borrow_mut().append(&mut driver.refusals);
        drop(driver);
        assert_eq!(types::live_tokens(), before, "a dropped manager drops every value");
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    refusals.take()
}
