//! The state that belongs to no entity. It is all in the manager, so undo and saves cover it.

use std::collections::{BTreeSet, VecDeque};
use std::ops::RangeInclusive;

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

use super::Point;

/// How far the run has come.
#[derive(Resource, Debug, Clone, Serialize, Deserialize)]
pub struct Progress {
    /// What the run started from.
    pub seed: u64,
    /// The level, counted from 1.
    pub depth: u16,
    /// The turns spent.
    pub turn: u32,
    /// How the run ended, once it has.
    pub outcome: Option<Outcome>,
}

/// The end of a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    /// The hero has the prize.
    Won,
    /// The hero is dead.
    Died,
}

/// The only source of chance: the state of a random number generator.
#[derive(Resource, Debug, Clone, Serialize, Deserialize)]
pub struct Dice(pub u64);

impl Dice {
    /// A number in `range`, which must not be empty.
    pub fn roll(&mut self, range: RangeInclusive<u16>) -> u16 {
        self.with(|rng| rng.u16(range))
    }

    /// One of `choices`, each as likely as its weight says, unless no weight is above 0.
    pub fn pick<T: Copy>(&mut self, choices: &[(T, u16)]) -> Option<T> {
        let tickets =
            || choices.iter().flat_map(|&(choice, weight)| std::iter::repeat_n(choice, weight.into()));
        let total = choices.iter().map(|&(_, weight)| u64::from(weight)).sum::<u64>();
        tickets().nth(self.with(|rng| rng.u64(..total.max(1))).try_into().ok()?)
    }

    /// Puts `items` in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        self.with(|rng| rng.shuffle(items));
    }

    fn with<T>(&mut self, draw: impl FnOnce(&mut fastrand::Rng) -> T) -> T {
        let mut rng = fastrand::Rng::with_seed(self.0);
        let drawn = draw(&mut rng);
        self.0 = rng.get_seed();
        drawn
    }
}

/// The latest messages, oldest first.
#[derive(Resource, Debug, Clone, Default, Serialize, Deserialize)]
pub struct Log(pub VecDeque<String>);

/// The tiles that the hero sees now. It follows from the rest, so saves leave it out.
#[derive(Resource, Debug, Clone, Default)]
#[resource(no_save)]
pub struct Sight(pub BTreeSet<Point>);
