//! A mirror of the manager, and a saved part of it, each held against that part of the model.

use ecs::prelude::*;
use ecs::{Delta, Format, Mirror, Selection};

use super::Driver;
use crate::calls::{KINDS, LINKS};
use crate::compare::sorted;
use crate::model::{Model, UNSAVED};
use crate::types::*;

/// The hooks of `Hooked` would add to a copy, so it is left out.
fn selection(is_filtered: bool) -> Selection<'static> {
    let selection = Selection::new().except::<Hooked>().resource::<Score>();
    if is_filtered { selection.filter::<Or<(With<Plain>, With<Loose>)>>() } else { selection }
}

fn is_selected(model: &Model, entity: Entity, is_filtered: bool) -> bool {
    !is_filtered || model.get(entity, "Plain").or(model.get(entity, "Loose")).is_ok()
}

fn compare(copy: &EntityManager, local: impl Fn(Entity) -> Entity, model: &Model, is_filtered: bool) {
    assert_eq!(copy.check_invariants(), Ok(()));
    let has = |entity| is_selected(model, entity, is_filtered);
    let entities = Vec::from_iter(model.entities.keys().copied().filter(|&entity| has(entity)));
    assert_eq!(sorted(copy.entities()), sorted(entities.iter().map(|&entity| local(entity))));
    for kind in &KINDS {
        let is_sent = kind.name != "Hooked" && !UNSAVED.contains(&kind.name);
        let values = model.all(kind.name).into_iter().filter(|&(entity, _)| is_sent && has(entity));
        assert_eq!(sorted((kind.all)(copy)), sorted(values.map(|(entity, value)| (local(entity), value))));
    }
    for link in &LINKS {
        let edges =
            model.edges.iter().filter(|edge| edge.name == link.name && has(edge.from) && has(edge.to));
        for &entity in &entities {
            let targets =
                edges.clone().filter(|edge| edge.from == entity).map(|edge| (local(edge.to), edge.value));
            let sources =
                edges.clone().filter(|edge| edge.to == entity).map(|edge| (local(edge.from), edge.value));
            assert_eq!((link.targets)(copy, local(entity)), Vec::from_iter(targets), "{}", link.name);
            assert_eq!((link.sources)(copy, local(entity)), Vec::from_iter(sources), "{}", link.name);
        }
    }
}

impl Driver {
    /// Takes a new mirror to the last snapshot, from there to the present, and back.
    pub(super) fn mirror(&mut self, is_filtered: bool) {
        let (selection, empty) = (selection(is_filtered), (Snapshot::default(), Model::default()));
        let (base, past) = self.snapshot.as_ref().map_or((&empty.0, &empty.1), |kept| (&kept.0, &kept.1));
        let (mut client, mut mirror, mut kept) = (EntityManager::new(), Mirror::new(), Snapshot::default());
        for (sender, base, model) in
            [(base.world(), &empty.0, past), (&self.world, base, &self.model), (base.world(), base, past)]
        {
            let bytes = sender.delta_of(&selection, base).unwrap().to_bytes();
            assert!(mirror.apply(&mut client, &Delta::from_bytes(&bytes).unwrap()).unwrap());
            compare(&client, |entity| mirror.local(entity).unwrap(), model, is_filtered);
            assert_eq!(client.get_resource::<Score>().map(Score::get).ok(), model.score);
            // A snapshot skips what it believes that the mirror did not write.
            client.snapshot_into(&mut kept).unwrap();
            compare(kept.world(), |entity| mirror.local(entity).unwrap(), model, is_filtered);
        }
    }

    pub(super) fn save_part(&mut self, format: Format) {
        let (mut bytes, mut copy, model) = (Vec::new(), EntityManager::with_tag(1), &self.model);
        let part = self.world.save_part(&selection(true), &mut bytes, format).unwrap();
        let ids = copy.merge_from(EntityManager::load(&bytes[..]).unwrap()).unwrap();
        compare(&copy, |entity| ids.get(entity).unwrap(), model, true);
        let cut = model
            .edges
            .iter()
            .filter(|edge| is_selected(model, edge.from, true) != is_selected(model, edge.to, true));
        assert_eq!(
            sorted(part.cut_links().iter().map(|cut| (
                cut.source().unwrap(),
                cut.info().name(),
                cut.target()
            ))),
            sorted(cut.map(|edge| (edge.from, edge.name, edge.to)))
        );
    }
}
