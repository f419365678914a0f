//! The calls of `ecs::reflect`, against the model of their typed twins.

use ecs::prelude::*;
use ecs::reflect::AnyRef;
use serde::Serialize;
use serde_json::Value;

use super::{Cast, Driver};
use crate::calls::{KINDS, LINKS, SHAPES};
use crate::compare::sorted;
use crate::model::{Model, Refusal};
use crate::steps::Pick;
use crate::types::{Likes, Payload, Score, Spot};

#[derive(Clone, Debug)]
pub enum ByName {
    AddAll(Pick, usize, u8),
    RemoveAll(Pick, usize),
    Relate(usize, Pick, u8, Pick),
    Unrelate(usize, Pick, Pick),
    SetScore(Option<u8>),
}

fn json(value: impl Serialize) -> Value {
    serde_json::to_value(value).unwrap()
}

fn link_json(name: &str, value: u8) -> Value {
    match name {
        "ChildOf" => Value::Null,
        "Likes" => json(Likes::new(value)),
        _ => value.into(),
    }
}

impl Driver {
    pub(super) fn by_name(&mut self, call: &ByName, cast: &Cast) {
        let world = &mut self.world;
        match *call {
            ByName::AddAll(pick, shape, value) => {
                let (entity, names) = (cast.get(pick), SHAPES[shape].names);
                let kinds = KINDS.iter().filter(|kind| names.contains(&kind.name));
                let found = world.add_all_boxed(entity, kinds.map(|kind| (kind.boxed)(value)));
                self.agree(found, |model| model.add(entity, names, value));
            }
            ByName::RemoveAll(pick, shape) => {
                let found = world.remove_components_by_name(cast.get(pick), SHAPES[shape].names);
                self.agree(found, |model| model.remove(cast.get(pick), SHAPES[shape].names));
            }
            ByName::Relate(link, from, value, to) => {
                let (name, from, to) = (LINKS[link].name, cast.get(from), cast.get(to));
                let found = world.relate_by_name(from, name, link_json(name, value), to);
                self.agree(found, |model| model.relate(name, from, value, to).map(drop));
            }
            ByName::Unrelate(link, from, to) => {
                let (name, from, to) = (LINKS[link].name, cast.get(from), cast.get(to));
                let found = world.unrelate_by_name(from, name, to);
                self.agree(found, |model| model.unrelate(name, from, to).map(drop));
            }
            ByName::SetScore(Some(value)) => {
                world.insert_resource_by_name("Score", json(Score::new(value))).unwrap();
                (self.model.score, self.model.score_seen) = (Some(value), false);
            }
            ByName::SetScore(None) => {
                let found = world.remove_resource_by_name("Score");
                self.agree(found, |model| model.score.take().map(drop).ok_or(Refusal::Missing));
            }
        }
        compare(&self.world, &self.model);
    }
}

fn compare(world: &EntityManager, model: &Model) {
    let live = || model.entities.keys().copied();
    assert_eq!(Vec::from_iter(world.entities_from(2)), Vec::from_iter(live().filter(|e| e.index() >= 2)));
    assert_eq!(world.get_resource_by_name("Score").ok().map(json), model.score.map(|n| json(Score::new(n))));
    let spot = BoxedComponent::new(Spot(1));
    assert_eq!(world.find_by_value(spot.as_ref()), Some(world.find(&Spot(1)).collect()));

    for (with, without) in [("Plain", "Marker"), ("Loose", "Spot"), ("Tracked", "Flicker"), ("Base", "Ghost")]
    {
        let query = world.query_by_name([with]).unwrap().without(without).unwrap();
        let found =
            query.iter().map(|(entity, data)| (entity, data[0].as_dyn::<dyn Payload>().unwrap().get()));
        let mut expected = model.all(with);
        expected.retain(|&(entity, _)| model.get(entity, without).is_err());
        assert_eq!((query.count(), sorted(found)), (expected.len(), expected), "{with}");
    }

    for link in &LINKS {
        let links = world.links_by_name(link.name).unwrap();
        let edges = model.edges.iter().filter(|edge| edge.name == link.name);
        let ends = links.iter().map(|(source, _, target)| (source, target));
        assert_eq!(sorted(ends), sorted(edges.map(|edge| (edge.from, edge.to))));
        let erased = |(other, value): (Entity, AnyRef<'_>)| (other, json(value));
        let typed = |(other, value)| (other, link_json(link.name, value));
        for &entity in model.issued.keys() {
            assert!(
                links.targets(entity).map(erased).eq((link.targets)(world, entity).into_iter().map(typed))
            );
            assert!(
                links.sources(entity).map(erased).eq((link.sources)(world, entity).into_iter().map(typed))
            );
        }
    }
}
