//! A check that the parts of a manager agree with each other, for tests and fuzzers.

use alloc::string::String;
use alloc::vec::Vec;

use hashbrown::{HashMap, HashSet};

use super::EntityManager;
use super::rules::Known;
use crate::entity::Entity;
use crate::relation::store::{AnyLinks, Direction};
use crate::storage::ensure;

impl EntityManager {
    /// Describes the first internal invariant that is broken: storage, constraints, links, and
    /// last the indexes. It is slow, and calls the `Clone`, `Hash`, `Eq` and `Ord` of indexed
    /// components. It is for testing this library, and is not a promise.
    #[doc(hidden)]
    pub fn check_invariants(&self) -> Result<(), String> {
        self.state.storage.check_invariants(self.state.clock)?;
        ensure!(
            self.settling.is_held() || self.state.hook_commands.is_empty(),
            "the commands of a hook were left pending"
        );
        for stored in self.state.storage.tables().iter().flat_map(|table| table.components()) {
            ensure!(
                self.state.components.get(stored.id).is_some(),
                "`{}` is stored, but not known",
                stored.name
            );
        }
        self.state.components.iter().try_for_each(|(_, known)| self.check_rules(known))?;
        self.state.links.iter().try_for_each(|(info, links)| self.check_links(info.name(), &**links))?;
        self.state.components.iter().try_for_each(|(_, known)| self.check_index(known))
    }

    fn check_rules(&self, &Known { info, .. }: &Known) -> Result<(), String> {
        let name = info.name();
        ensure!(self.watches || !info.stored.watched, "`{name}` is watched, but a kill would not look");
        let requires = info.descriptor.requires.iter().map(|rule| ((rule.descriptor)().get(), true));
        let excludes = info.descriptor.excludes.iter().map(|descriptor| (descriptor().get(), false));
        for (other, wanted) in requires.chain(excludes) {
            ensure!(
                !self.state.storage.is_plain(info.id()) && !self.state.storage.is_plain(other.id()),
                "a shortcut would skip the rule of `{name}` about `{}`",
                other.name()
            );
            for (entity, ..) in self.state.storage.values([info.id()]) {
                ensure!(
                    self.state.storage.has(entity, other.id()) == wanted,
                    "{entity} breaks the rule of `{name}` about `{}`",
                    other.name()
                );
            }
        }
        Ok(())
    }

    fn check_links(&self, name: &str, links: &dyn AnyLinks) -> Result<(), String> {
        let (graph, entities) = (links.graph(), self.state.storage.entities());
        for slot in (0..entities.slot_count() as u32).map(|index| Entity::first(index, self.tag())) {
            ensure!(
                !(entities.is_vacant(slot) && graph.is_linked(slot)),
                "a vacant slot has a `{name}` link"
            );
        }
        let (mut forward, mut backward) = (HashSet::new(), HashSet::new());
        // How many targets of each entity are not yet known to lead to no loop.
        let mut open = HashMap::new();
        for entity in self.entities() {
            let mut targets = HashSet::new();
            for (edge, target) in graph.neighbours(entity, Direction::ToTargets) {
                ensure!(targets.insert(target), "{entity} has two `{name}` links to {target}");
                forward.insert((edge, entity, target));
            }
            for (edge, source) in graph.neighbours(entity, Direction::ToSources) {
                ensure!(backward.insert((edge, source, entity)), "the `{name}` sources of {entity} repeat");
            }
            ensure!(!graph.rules.single || targets.len() < 2, "{entity} has several `{name}` targets");
            open.insert(entity, targets.len());
        }
        ensure!(forward == backward, "a `{name}` link is known at only one of its ends");
        ensure!(forward.is_empty() == graph.is_empty(), "a `{name}` link belongs to nobody");
        if graph.rules.acyclic {
            let mut done: Vec<_> = self.entities().filter(|entity| open[entity] == 0).collect();
            while let Some(entity) = done.pop() {
                for (_, source) in graph.neighbours(entity, Direction::ToSources) {
                    open.entry(source).and_modify(|left| *left -= 1);
                    done.extend((open[&source] == 0).then_some(source));
                }
            }
            ensure!(open.values().all(|&left| left == 0), "the `{name}` links form a loop");
        }
        Ok(())
    }

    fn check_index(&self, Known { info, index, .. }: &Known) -> Result<(), String> {
        // Looking a value up may open a bucket, so it is done in a copy.
        let Some(mut index) = index.as_ref().map(|index| index.clone_box()) else { return Ok(()) };
        let name = info.name();
        let values = self.state.storage.values([info.id()]);
        let mut expected: HashMap<_, _> =
            values.map(|(entity, _, value)| (entity, index.bucket(value))).collect();
        for (entity, ..) in self.state.storage.values([info.id()]) {
            let Some(&bucket) = expected.get(&entity) else { continue };
            for (position, member) in index.buckets().entities(bucket).enumerate() {
                ensure!(expected.remove(&member) == Some(bucket), "the index of `{name}` misplaces {member}");
                ensure!(position == 0 || !info.descriptor.unique, "the index of `{name}` is not unique");
            }
            ensure!(!expected.contains_key(&entity), "the index of `{name}` lacks {entity}");
        }
        Ok(())
    }
}
