//! New levels: rooms joined by corridors, and what is in them.

use ecs::app::prelude::*;

use super::turn::Narrator;
use crate::content::Catalog;
use crate::model::{Dice, Health, Item, Lying, Map, Monster, Player, Point, Progress, Standing, Tile};

/// The level that has the prize, and no stairs.
pub const LAST_DEPTH: u16 = 5;

/// The map is cut into this many strips, side by side, each with one room. Rooms so never overlap.
const ROOMS: u16 = 7;
const ITEMS: u16 = 4;
/// The hit points gained with each level.
const GROWTH: u16 = 4;

pub fn plugin(app: &mut App) {
    app.add_system(Startup, (enter_next_level, greet));
}

system!(
    fn greet(mut narrator: Narrator) {
        narrator.say("Find the amulet. The rock beside you may know more: walk into it.");
    }
);

/// Replaces the level by the next one. The hero keeps the pack, whose items are on no tile.
pub fn enter_next_level(world: &mut EntityManager) -> ecs::Result<()> {
    world.kill_all::<(Or<(With<Standing>, With<Lying>)>, Without<Player>)>()?;
    let progress = world.get_resource_mut::<Progress>()?;
    progress.depth += 1;
    let depth = progress.depth;
    let catalog = world.get_resource::<Catalog>()?.clone();

    world.with_resource(|world, dice: &mut Dice| {
        let (mut map, mut rooms) = dig(dice);
        let (start, goal) = (rooms[0].centre(), rooms[rooms.len() - 1].centre());
        rooms.remove(0);

        if depth == 1 {
            catalog.spawn(world, "hero", start)?;
            catalog.spawn(world, "rock", start + Point(1, -1))?;
        } else {
            let (hero, health) =
                world.query_mut::<(Entity, &mut Health)>()?.filter::<With<Player>>().single_mut()?;
            health.max = health.max.saturating_add(GROWTH);
            health.now = health.now.saturating_add(health.max / 2).min(health.max);
            world.add_component(hero, Standing(start))?;
        }
        if depth < LAST_DEPTH {
            map.set(goal, Tile::Stairs);
        } else {
            catalog.spawn(world, "amulet", goal)?;
        }
        world.insert_resource(map);

        let mut free: Vec<_> = rooms.iter().flat_map(Room::points).filter(|&at| at != goal).collect();
        dice.shuffle(&mut free);
        let monsters = (catalog.choices::<With<Monster>>(depth), 4 + depth);
        let items = (catalog.choices::<With<Item>>(depth), ITEMS);
        for (choices, count) in [monsters, items] {
            for _ in 0..count {
                if let Some((name, at)) = dice.pick(&choices).zip(free.pop()) {
                    catalog.spawn(world, name, at)?;
                }
            }
        }
        Ok(())
    })?
}

/// A rectangle of floor, by its first and last corner.
struct Room(Point, Point);

impl Room {
    fn centre(&self) -> Point {
        Point((self.0.0 + self.1.0) / 2, (self.0.1 + self.1.1) / 2)
    }

    fn points(&self) -> impl Iterator<Item = Point> + use<> {
        let Self(Point(x0, y0), Point(x1, y1)) = *self;
        (y0.min(y1)..=y0.max(y1)).flat_map(move |y| (x0.min(x1)..=x0.max(x1)).map(move |x| Point(x, y)))
    }
}

/// A map, and its rooms from one end to the other.
fn dig(dice: &mut Dice) -> (Map, Vec<Room>) {
    let (strip, rows) = (Map::WIDTH as u16 / ROOMS, Map::HEIGHT as u16);
    let room = |n: u16| {
        let (width, height) = (dice.roll(4..=strip - 2), dice.roll(3..=7));
        let (x, y) = (n * strip + dice.roll(1..=strip - width - 1), dice.roll(1..=rows - height - 1));
        Room(Point(x.into(), y.into()), Point((x + width - 1).into(), (y + height - 1).into()))
    };
    let mut rooms: Vec<_> = (0..ROOMS).map(room).collect();
    if dice.roll(0..=1) == 1 {
        rooms.reverse();
    }

    // A corridor is two rooms that are one tile wide.
    let corridors = rooms.windows(2).flat_map(|pair| {
        let (from, to) = (pair[0].centre(), pair[1].centre());
        let bend = if dice.roll(0..=1) == 1 { Point(from.0, to.1) } else { Point(to.0, from.1) };
        [Room(from, bend), Room(bend, to)]
    });
    let mut map = Map::default();
    for at in corridors.flat_map(|leg| leg.points()).chain(rooms.iter().flat_map(Room::points)) {
        map.set(at, Tile::Floor);
    }
    (map, rooms)
}
