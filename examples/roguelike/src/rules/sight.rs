//! The field of view.

use std::collections::BTreeSet;

use ecs::prelude::*;

use crate::model::{Map, Player, Point, Sight, Standing};

const RADIUS: i32 = 8;

system!(
    /// Lights the open tiles with a clear line to the hero, and the walls that touch them.
    pub fn look_around(
        &Standing(eye): &Standing,
        _: With<Player>,
        mut map: ResMut<Map>,
        mut sight: ResMut<Sight>,
    ) {
        let near = Map::points().filter(|at| at.distance_squared(eye) <= RADIUS * RADIUS);
        let lit: BTreeSet<_> =
            near.filter(|&at| is_clear(&map, eye, at) || is_clear(&map, at, eye)).collect();
        let walls = lit.iter().flat_map(|at| at.neighbours()).filter(|&at| !map.is_open(at));
        sight.0 = lit.iter().copied().chain(walls).collect();
        for &at in &sight.0 {
            map.explore(at);
        }
    }
);

/// Whether every tile on the line is open, its ends included. Halves round towards `from`, so the
/// way back can differ.
fn is_clear(map: &Map, from: Point, to: Point) -> bool {
    let (dx, dy) = (to.0 - from.0, to.1 - from.1);
    let steps = dx.abs().max(dy.abs()).max(1);
    let along =
        |distance: i32, step: i32| (2 * distance.abs() * step + steps - 1) / (2 * steps) * distance.signum();
    (0..=steps).all(|step| map.is_open(from + Point(along(dx, step), along(dy, step))))
}
