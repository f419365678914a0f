//! The field of view.

use std::collections::BTreeSet;

use ecs::app::prelude::*;

use super::Turn;
use crate::model::{Map, Player, Point, Sight, Standing};

const RADIUS: i32 = 8;

pub fn plugin(app: &mut App) {
    app.insert_resource(Sight::default()).add_system(PostUpdate, look_around.run_if(in_state(Turn::Hero)));
}

system!(
    /// Lights each clear line from the hero, whole so that it has no gaps, and the walls beside it.
    pub fn look_around(
        &Standing(eye): &Standing,
        _: With<Player>,
        mut map: ResMut<Map>,
        mut sight: ResMut<Sight>,
    ) {
        let near = Map::points().filter(|at| at.distance_squared(eye) <= RADIUS * RADIUS);
        let lines = near.flat_map(|at| [line(eye, at), line(at, eye)]);
        let lit: BTreeSet<_> =
            lines.filter(|line| line.clone().all(|at| map.is_open(at))).flatten().collect();
        let walls = lit.iter().flat_map(|at| at.neighbours()).filter(|&at| !map.is_open(at));
        sight.0 = lit.iter().copied().chain(walls).collect();
        for &at in &sight.0 {
            map.explore(at);
        }
    }
);

/// The tiles of a line, its ends included. Halves round towards `from`, so the way back can differ.
fn line(from: Point, to: Point) -> impl Iterator<Item = Point> + Clone {
    let (dx, dy) = (to.0 - from.0, to.1 - from.1);
    let steps = dx.abs().max(dy.abs());
    let along = move |distance: i32, step: i32| {
        (2 * distance.abs() * step + steps - 1).checked_div(2 * steps).unwrap_or(0) * distance.signum()
    };
    (0..=steps).map(move |step| from + Point(along(dx, step), along(dy, step)))
}
