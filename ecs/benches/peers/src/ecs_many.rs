//! Look-ups of many ids at once.

use crate::data::{Position, read};
use crate::ecs::get;
use crate::harness::{Entry, Kind};

pub const ENTRIES: &[Entry] =
    &[(Kind::Get, "iter_many", |w| get(w, |world, ids| world.query::<&Position>().iter_many(ids).map(read).sum()))];
