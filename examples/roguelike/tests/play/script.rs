//! A player that follows a script.

use std::path::PathBuf;

use ecs::prelude::*;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::KeyCode;
use roguelike::content::Catalog;
use roguelike::game::Game;
use roguelike::model::{Health, Lying, Map, Player, Point, Standing, Tile};
use roguelike::rules;
use roguelike::ui::App;
use tempfile::TempDir;

/// Where the hero of an arena starts.
pub const START: Point = Point(10, 8);

pub struct Script {
    pub app: App,
    pub save: PathBuf,
    _folder: TempDir,
}

impl Script {
    pub fn new(seed: u64) -> Self {
        Self::with(Catalog::built_in().unwrap(), seed)
    }

    pub fn with(catalog: Catalog, seed: u64) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let save = folder.path().join("save.json");
        Self { app: App::new(Game::new(catalog, seed).unwrap(), save.clone()), save, _folder: folder }
    }

    /// The hero at [`START`] in one great hall, with these templates at these offsets.
    pub fn arena(things: &[(&str, i32, i32)]) -> Self {
        let mut script = Self::new(1);
        let (hero, catalog) = (script.hero(), Catalog::built_in().unwrap());
        let mut map = Map::default();
        Map::points().for_each(|at| map.set(at, Tile::Floor));
        let world = script.world_mut();
        world.insert_resource(map);
        world.kill_all::<Without<Player>>().unwrap();
        world.add_component(hero, Standing(START)).unwrap();
        for &(name, x, y) in things {
            catalog.spawn(world, name, START + Point(x, y)).unwrap();
        }
        rules::prepare(world, catalog).unwrap();
        script
    }

    /// Builds walls at these offsets from [`START`].
    pub fn walls(mut self, offsets: impl IntoIterator<Item = (i32, i32)>) -> Self {
        let map = self.world_mut().get_resource_mut::<Map>().unwrap();
        offsets.into_iter().for_each(|(x, y)| map.set(START + Point(x, y), Tile::Wall));
        rules::prepare(self.world_mut(), Catalog::built_in().unwrap()).unwrap();
        self
    }

    pub fn keys(&mut self, keys: &str) -> &mut Self {
        keys.chars().for_each(|key| self.app.press(KeyCode::Char(key).into()).unwrap());
        self
    }

    pub fn screen_of(&self, width: u16, height: u16) -> Vec<String> {
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        let buffer = terminal.draw(|frame| self.app.draw(frame).unwrap()).unwrap().buffer;
        (0..height).map(|y| (0..width).map(|x| buffer[(x, y)].symbol()).collect()).collect()
    }

    pub fn screen(&self) -> String {
        self.screen_of(80, 24).join("\n")
    }

    /// What is drawn at this offset from [`START`].
    pub fn drawn(&self, x: i32, y: i32) -> char {
        let Point(x, y) = START + Point(x, y);
        self.screen_of(80, 24)[y as usize + 1].chars().nth(x as usize).unwrap()
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        // Wide enough that no message is wrapped.
        assert!(self.screen_of(400, 24).concat().contains(text), "no {text:?} in\n{}", self.screen());
        self
    }

    #[track_caller]
    pub fn hides(&mut self, text: &str) -> &mut Self {
        assert!(!self.screen_of(400, 24).concat().contains(text), "{text:?} in\n{}", self.screen());
        self
    }

    pub fn world(&self) -> &EntityManager {
        self.app.game.world()
    }

    pub fn world_mut(&mut self) -> &mut EntityManager {
        self.app.game.world_mut()
    }

    pub fn checksum(&self) -> u64 {
        self.world().checksum().unwrap()
    }

    pub fn hero(&self) -> Entity {
        self.app.game.hero().unwrap()
    }

    pub fn named(&self, name: &str) -> Vec<Entity> {
        self.world().find(&Name::new(name)).collect()
    }

    /// Where the first creature of this name stands.
    pub fn place(&self, name: &str) -> Point {
        self.world().get_component::<Standing>(self.named(name)[0]).unwrap().0
    }

    pub fn health(&mut self, name: &str) -> &mut Health {
        let creature = self.named(name)[0];
        self.world_mut().get_component_mut(creature).unwrap()
    }

    /// Presses the key for one step on a shortest way to `goal`, fighting what is in the way.
    pub fn step_towards(&mut self, goal: Point) {
        let rock = self.named("rock").first().map(|_| self.place("rock"));
        let steps = self.world().get_resource::<Map>().unwrap().steps_to(goal, |at| Some(at) == rock);
        let ways = self.place("hero").neighbours().into_iter().zip("kjhlyubn".chars());
        let (_, key) = ways.filter_map(|(at, key)| Some((steps.get(&at)?, key))).min().unwrap();
        self.keys(&key.to_string());
    }

    /// The stairs, or on the last level the amulet.
    pub fn goal(&self) -> Point {
        let map = self.world().get_resource::<Map>().unwrap();
        Map::points()
            .find(|&at| map.tile(at) == Tile::Stairs)
            .unwrap_or_else(|| self.world().get_component::<Lying>(self.named("amulet")[0]).unwrap().0)
    }

    /// Makes for the goal, level after level, for this many keys or until the run ends.
    pub fn advance(&mut self, keys: usize) -> &mut Self {
        for _ in 0..keys {
            match (self.app.game.progress().unwrap().outcome, self.named("amulet").is_empty()) {
                (Some(_), _) => break,
                _ if self.place("hero") != self.goal() => self.step_towards(self.goal()),
                (_, true) => _ = self.keys(">"),
                (_, false) => _ = self.keys("g"),
            }
        }
        self
    }

    /// Gives the hero the health to survive a script that fights without care.
    pub fn hardy(mut self) -> Self {
        *self.health("hero") = Health { now: 9000, max: 9000 };
        self
    }
}
