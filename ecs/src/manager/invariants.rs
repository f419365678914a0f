//! A check that the parts of a manager agree with each other, for tests and fuzzers.

use alloc::string::String;
use alloc::vec::Vec;

use hashbrown::{HashMap, HashSet};

use super::{EntityManager, ManagerState};
use crate::entity::Entity;
use crate::index::store::Index;
use crate::relation::store::{AnyLinks, Direction};
use crate::storage::Flags;
use crate::storage::ensure;
use crate::types::ComponentInfo;

impl EntityManager {
    /// Describes the first internal invariant that is broken: storage, constraints, links, and
    /// last the indexes. It is slow, and calls the `Clone`, `Hash`, `Eq` and `Ord` of indexed
    /// components. It is for testing this library, and is not a promise.
    #[doc(hidden)]
    pub fn check_invariants(&self) -> Result<(), String> {
        // Resources, events and system state name no entity or table, so they cannot disagree.
        let ManagerState {
            storage,
            indexes,
            links,
            resources: _,
            events: _,
            removals: _,
            systems: _,
            clock,
            hook_commands,
        } = &self.state;
        storage.check_invariants(*clock)?;
        ensure!(
            self.applying_hook_commands.is_held() || hook_commands.is_empty(),
            "the commands of a hook were left pending"
        );
        for &info in storage.components() {
            ensure!(
                indexes.get(info.id()).is_some() == info.new_index.is_some(),
                "`{}` lacks its index",
                info.name()
            );
            let flags = storage.flags(info.id());
            ensure!(
                flags == flags.without(Flags::OBSERVED) | self.observers.flags(info.id()),
                "the flags of `{}` disagree with its observers",
                info.name()
            );
            self.check_rules(info)?;
        }
        links.iter().try_for_each(|(info, links)| self.check_links(info.name(), &**links))?;
        indexes.iter().try_for_each(|(info, index)| self.check_index(info, &**index))
    }

    fn check_rules(&self, info: &'static ComponentInfo) -> Result<(), String> {
        let (name, storage) = (info.name(), &self.state.storage);
        let requires = info.requires().map(|(other, _)| (other, true));
        for (other, wanted) in requires.chain(info.excludes().map(|other| (other, false))) {
            ensure!(
                [info, other].iter().all(|info| storage.flags(info.id()).intersects(Flags::RULED)),
                "a fast path would skip the rule of `{name}` about `{}`",
                other.name()
            );
            for (entity, ..) in storage.values([info]) {
                ensure!(
                    storage.has(entity, other.id()) == wanted,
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
        ensure!(graph.has_right_targets(&self.state.storage), "a `{name}` link is resolved to the wrong row");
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

    fn check_index(&self, info: &'static ComponentInfo, index: &dyn Index) -> Result<(), String> {
        // Looking a value up may open a bucket, so it is done in a copy.
        let mut index = index.clone_box();
        let name = info.name();
        let values = self.state.storage.values([info]);
        let mut expected: HashMap<_, _> =
            values.map(|(entity, _, value)| (entity, index.bucket(value))).collect();
        for (entity, ..) in self.state.storage.values([info]) {
            let Some(&bucket) = expected.get(&entity) else { continue };
            for (position, member) in index.buckets().entities(bucket).enumerate() {
                ensure!(expected.remove(&member) == Some(bucket), "the index of `{name}` misplaces {member}");
                ensure!(position == 0 || !info.unique, "the index of `{name}` is not unique");
            }
            ensure!(!expected.contains_key(&entity), "the index of `{name}` lacks {entity}");
        }
        Ok(())
    }
}
