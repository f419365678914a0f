//! The terrain of the current level. Tiles are many, alike and still, so they are one resource
//! and not entities.

use std::collections::{HashMap, VecDeque};

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

use super::Point;

/// What the ground is at one place.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tile {
    /// Blocks steps and sight.
    Wall,
    /// Open ground.
    Floor,
    /// The way down.
    Stairs,
}

impl Tile {
    const ALL: [Self; 3] = [Self::Wall, Self::Floor, Self::Stairs];

    /// How it is drawn, on screen and in a save.
    pub fn symbol(self) -> char {
        match self {
            Self::Wall => '#',
            Self::Floor => '.',
            Self::Stairs => '>',
        }
    }
}

/// The tiles, and which of them the hero has seen. Everything beyond the edge is wall.
#[derive(Resource, Debug, Clone, Serialize, Deserialize)]
#[serde(into = "Picture", try_from = "Picture")]
pub struct Map {
    tiles: Vec<Tile>,
    explored: Vec<bool>,
}

/// Solid rock.
impl Default for Map {
    fn default() -> Self {
        let area = Self::points().count();
        Self { tiles: vec![Tile::Wall; area], explored: vec![false; area] }
    }
}

impl Map {
    /// The number of columns.
    pub const WIDTH: i32 = 80;
    /// The number of rows.
    pub const HEIGHT: i32 = 17;

    /// Every place, row by row.
    pub fn points() -> impl Iterator<Item = Point> {
        (0..Self::HEIGHT).flat_map(|y| (0..Self::WIDTH).map(move |x| Point(x, y)))
    }

    fn index(Point(x, y): Point) -> Option<usize> {
        let inside = (0..Self::WIDTH).contains(&x) && (0..Self::HEIGHT).contains(&y);
        inside.then(|| (y * Self::WIDTH + x) as usize)
    }

    /// The tile at a place.
    pub fn tile(&self, at: Point) -> Tile {
        Self::index(at).map_or(Tile::Wall, |index| self.tiles[index])
    }

    /// Changes a tile, unless it is beyond the edge.
    pub fn set(&mut self, at: Point, tile: Tile) {
        if let Some(index) = Self::index(at) {
            self.tiles[index] = tile;
        }
    }

    /// Whether one can walk and see through a place.
    pub fn is_open(&self, at: Point) -> bool {
        self.tile(at) != Tile::Wall
    }

    /// Whether the hero has seen a place.
    pub fn is_explored(&self, at: Point) -> bool {
        Self::index(at).is_some_and(|index| self.explored[index])
    }

    /// Notes that the hero has seen a place.
    pub fn explore(&mut self, at: Point) {
        if let Some(index) = Self::index(at) {
            self.explored[index] = true;
        }
    }

    /// The number of steps to `goal` from each place that has a way there, around `blocked` ones.
    pub fn steps_to(&self, goal: Point, blocked: impl Fn(Point) -> bool) -> HashMap<Point, u32> {
        let mut steps = HashMap::from([(goal, 0)]);
        let mut frontier = VecDeque::from([(goal, 0)]);
        while let Some((at, count)) = frontier.pop_front() {
            for next in at.neighbours() {
                if self.is_open(next) && !steps.contains_key(&next) && !blocked(next) {
                    steps.insert(next, count + 1);
                    frontier.push_back((next, count + 1));
                }
            }
        }
        steps
    }
}

/// A map as it is saved: one string to a row.
#[derive(Serialize, Deserialize)]
struct Picture {
    tiles: Vec<String>,
    /// `x` where the hero has looked.
    explored: Vec<String>,
}

impl From<Map> for Picture {
    fn from(map: Map) -> Self {
        let draw = |symbol: &dyn Fn(Point) -> char| {
            (0..Map::HEIGHT).map(|y| (0..Map::WIDTH).map(|x| symbol(Point(x, y))).collect()).collect()
        };
        Self {
            tiles: draw(&|at| map.tile(at).symbol()),
            explored: draw(&|at| if map.is_explored(at) { 'x' } else { ' ' }),
        }
    }
}

impl TryFrom<Picture> for Map {
    type Error = String;

    fn try_from(Picture { tiles, explored }: Picture) -> Result<Self, String> {
        let fits = |rows: &[String]| {
            rows.len() == Self::HEIGHT as usize
                && rows.iter().all(|row| row.chars().count() == Self::WIDTH as usize)
        };
        if !fits(&tiles) || !fits(&explored) {
            return Err(format!("a map has {} rows of {} tiles", Self::HEIGHT, Self::WIDTH));
        }
        let tile = |symbol| {
            let found = Tile::ALL.into_iter().find(|tile| tile.symbol() == symbol);
            found.ok_or_else(|| format!("{symbol:?} is not a tile"))
        };
        Ok(Self {
            tiles: tiles.concat().chars().map(tile).collect::<Result<_, _>>()?,
            explored: explored.concat().chars().map(|symbol| symbol == 'x').collect(),
        })
    }
}
