//! Deltas and mirrors.

mod bad_input;
mod changes;
#[path = "../common/mod.rs"]
mod common;
#[path = "../common/counting.rs"]
mod counting;
mod fixtures;
#[expect(dead_code, reason = "only its types are needed")]
#[path = "../saves/game.rs"]
mod game;
mod line;
mod local_game;
mod order;
mod probe;
mod reactions;
mod selections;

use ecs::prelude::*;
use ecs::{Delta, Mirror, Result, Selection};
use serde_json::Value;

use crate::game::{Likes, Needs};

/// A sender and a receiver on a perfect line.
struct Pair {
    sender: EntityManager,
    selection: Selection<'static>,
    base: Snapshot,
    client: EntityManager,
    mirror: Mirror,
}

impl Pair {
    /// The client has entities of its own, so that no id is the same on both sides.
    fn new() -> Self {
        let mut client = game::empty(0);
        client.spawn_batch([(); 3]).unwrap();
        let (selection, base, mirror) = Default::default();
        Self { sender: game::empty(0), selection, base, client, mirror }
    }

    fn delta(&self) -> Result<Delta> {
        Delta::from_bytes(&self.sender.delta_of(&self.selection, &self.base)?.to_bytes())
    }

    /// Returns the size of the delta.
    fn send(&mut self) -> Result<usize> {
        let delta = self.delta()?;
        assert!(self.mirror.apply(&mut self.client, &delta)?);
        self.sender.snapshot_into(&mut self.base)?;
        assert_eq!(self.client.check_invariants(), Ok(()));
        Ok(delta.to_bytes().len())
    }

    /// The same, and checks that the mirror is as the sender.
    #[track_caller]
    fn sync(&mut self) -> usize {
        let size = self.send().unwrap();
        self.assert_agrees();
        size
    }

    #[track_caller]
    fn assert_agrees(&self) {
        assert_eq!(mirrored(&self.client, &self.mirror), sent(&self.sender, |_| true));
    }

    #[track_caller]
    fn local(&self, remote: Entity) -> Entity {
        self.mirror.local(remote).unwrap()
    }
}

/// The chosen entities of a sender, as text.
fn sent(world: &EntityManager, is_chosen: impl Fn(Entity) -> bool) -> Vec<String> {
    let name = |id| (world.is_alive(id) && is_chosen(id)).then_some(id);
    describe(world, &name, &name)
}

/// The mirrored entities of a client as the same text, under the sender's ids.
fn mirrored(world: &EntityManager, mirror: &Mirror) -> Vec<String> {
    let name = |id| {
        assert!(mirror.remote(id).is_none_or(|remote| mirror.local(remote) == Some(id)));
        mirror.remote(id).filter(|_| world.is_alive(id))
    };
    describe(world, &name, &|id| {
        assert_eq!(name(id).is_some(), world.is_alive(id), "a mirrored value names the client's own {id}");
        name(id)
    })
}

type Rename<'a> = &'a dyn Fn(Entity) -> Option<Entity>;

/// A line for each entity that has a name, and for each link between two, oldest first.
fn describe(world: &EntityManager, name: Rename<'_>, name_in_value: Rename<'_>) -> Vec<String> {
    let mut lines = common::sorted(world.entities().filter_map(|entity| {
        let id = name(entity)?;
        let saved =
            world.get_all_components_on_entity(entity).unwrap().filter(|value| value.info().is_saved());
        let values = saved.map(|value| {
            format!("{} {}", value.name(), text(&serde_json::to_value(value).unwrap(), name_in_value))
        });
        Some(format!("{id}: {}", Vec::from_iter(values).join(", ")))
    }));
    let mut link = |source, value: String, target| {
        lines.extend(
            name(source).zip(name(target)).map(|(source, target)| format!("{source} {value} {target}")),
        );
    };
    world
        .relations::<ChildOf>()
        .iter()
        .for_each(|(source, value, target)| link(source, format!("{value:?}"), target));
    world
        .relations::<Likes>()
        .iter()
        .for_each(|(source, value, target)| link(source, format!("{value:?}"), target));
    world.relations::<Needs>().iter().for_each(|(source, _, target)| link(source, "Needs".into(), target));
    lines
}

fn text(value: &Value, name: Rename<'_>) -> String {
    let word = |word: &str| match word.parse() {
        Ok(id) => name(id).map_or("absent".into(), |id| id.to_string()),
        Err(_) => word.to_owned(),
    };
    match value {
        Value::String(string) => word(string),
        Value::Array(list) => format!("{:?}", Vec::from_iter(list.iter().map(|item| text(item, name)))),
        Value::Object(map) => {
            format!("{:?}", common::sorted(map.iter().map(|(key, item)| (word(key), text(item, name)))))
        }
        other => other.to_string(),
    }
}
