//! The checks that span a save: its ids, and the rules of its relations. All take linear time.

use alloc::format;
use alloc::vec::Vec;

use hashbrown::HashSet;

use super::error::{ErrorContext, SaveResult, invalid};
use super::staging::{LinkList, StagedSave};
use crate::entity::Entity;
use crate::error::Error;
use crate::relation::store::edge_in_loop;

const UNUSED: u32 = u32::MAX;
const FREE: u32 = u32::MAX - 1;

/// The ids of a save, checked to have distinct slots and one tag.
pub struct SavedIds {
    /// `None` if the save has neither a tag nor an id.
    pub tag: Option<u8>,
    /// By slot: the position of its entity in the save, `FREE` or `UNUSED`.
    positions: Vec<u32>,
}

impl SavedIds {
    pub fn new(contents: &StagedSave, max_gap: usize) -> SaveResult<Self> {
        let all = || contents.ids.iter().flatten().chain(&contents.free).copied();
        let highest = all().max_by_key(|id| id.index());
        let slots = contents.slots.max(highest.map_or(0, |id| u64::from(id.index()) + 1));
        let listed = (contents.ids.len() + contents.free.len()) as u64;
        if slots.saturating_sub(listed) > max_gap as u64 {
            let culprit = highest.filter(|_| slots > contents.slots);
            let position = contents.ids.iter().position(|&id| id.is_some() && id == culprit);
            let message = format!(
                "the save needs {slots} slots but lists {listed} ids, which leaves more than {max_gap} \
                 unused; `Loader::max_id_gap` raises the limit"
            );
            return contents.at_entity(position.unwrap_or(usize::MAX), invalid(message)).for_entity(culprit);
        }
        let mut positions = Vec::new();
        if slots.saturating_add(contents.ids.len() as u64) >= FREE.into()
            || positions.try_reserve(slots as usize).is_err()
        {
            return Err(Error::Capacity { what: "that many entities" }.into());
        }
        positions.resize(slots as usize, UNUSED);
        let mut saved_ids = Self { tag: contents.tag.or(all().next().map(Entity::tag)), positions };
        for (position, id) in contents.ids.iter().enumerate() {
            if let Some(Err(error)) = id.map(|id| saved_ids.claim(id, position as u32)) {
                return contents.at_entity(position, Err(error));
            }
        }
        contents.free.iter().try_for_each(|&id| saved_ids.claim(id, FREE).for_entity(id))?;
        Ok(saved_ids)
    }

    /// Assigns the slot of `id` to `position`. Fails if the id is invalid or the slot is already
    /// listed.
    #[inline]
    fn claim(&mut self, id: Entity, position: u32) -> SaveResult {
        if let Some(tag) = self.tag.filter(|&tag| tag != id.tag()) {
            return invalid(format!("this id has tag {}, and the save has tag {tag}", id.tag()));
        }
        if id.generation() > Entity::LAST_GENERATION {
            return invalid(format!("no generation is above {}", Entity::LAST_GENERATION));
        }
        match core::mem::replace(&mut self.positions[id.index() as usize], position) {
            UNUSED => Ok(()),
            _ if position == FREE => invalid("this id is in the `free` list, but its slot is already listed"),
            _ => invalid(format!("the save has two entities in slot {}; each id is given once", id.index())),
        }
    }

    /// Adds unused slots until there are `slots`. Returns `false` if there is no room for them.
    pub fn try_grow(&mut self, contents: &StagedSave, slots: usize) -> bool {
        let more = slots.saturating_sub(self.slots());
        let fits = slots.saturating_add(contents.ids.len()) < FREE as usize
            && self.positions.try_reserve(more).is_ok();
        if fits {
            self.positions.resize(self.slots() + more, UNUSED);
        }
        fits
    }

    pub fn slots(&self) -> usize {
        self.positions.len()
    }

    /// The position in the save of the entity with this id.
    pub fn position(&self, contents: &StagedSave, id: Entity) -> Option<usize> {
        let position = *self.positions.get(id.index() as usize)? as usize;
        (*contents.ids.get(position)? == Some(id)).then_some(position)
    }

    /// Checks resources and links. The rules of components are checked later, when the manager adds
    /// them.
    pub fn check(&self, contents: &StagedSave) -> SaveResult {
        contents.check_distinct(contents.resources.iter().copied())?;
        contents.check_distinct(contents.links.iter().map(|list| list.column))?;
        contents.links.iter().try_for_each(|list| {
            self.check_links(contents, list).for_type(contents.columns[list.column].info.name())
        })
    }

    fn check_links(&self, contents: &StagedSave, list: &LinkList) -> SaveResult {
        let info = contents.columns[list.column].info;
        let rules = info.subject.link_rules;
        let about = |link: usize, result: SaveResult| {
            result.at_offset(list.offsets.get(link).copied()).for_entity(list.ends[link][0])
        };
        if u32::try_from(list.ends.len()).is_err() {
            return Err(Error::Capacity { what: "that many links" }.into());
        }
        let (mut seen, mut edges) = (HashSet::new(), Vec::with_capacity(list.ends.len()));
        for (link, &[from, to]) in list.ends.iter().enumerate() {
            let [Some(source), Some(target)] = [from, to].map(|id| self.position(contents, id)) else {
                let absent = if self.position(contents, from).is_none() { from } else { to };
                return about(
                    link,
                    invalid(format!("a link names entity {absent}, which is not in the save")),
                );
            };
            if !seen.insert((source as u32, if rules.single { 0 } else { target as u32 })) {
                let why = if rules.single { "the relation is `single`" } else { "it has that link already" };
                return about(link, invalid(format!("it cannot have a second link, to {to}: {why}")));
            }
            edges.push([source, target]);
        }
        let Some(link) = rules.acyclic.then(|| edge_in_loop(contents.ids.len(), &edges)).flatten() else {
            return Ok(());
        };
        let [source, target] = list.ends[link];
        about(link, Err(Error::RelationCycle { source, relation: info.name(), target }.into()))
    }
}
