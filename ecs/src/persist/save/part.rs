//! Saving a part of a manager, and listing what points across its edge.

use alloc::vec::Vec;
use std::io::Write;

use super::encoder::{Encoder, Purpose};
use super::error::SaveResult;
use super::id_map::written_by;
use super::outline::{Entry, Outline};
use super::{Format, Saver};
use crate::entity::Entity;
use crate::erased::ValueRef;
use crate::error::Result;
use crate::manager::EntityManager;
use crate::persist::selection::Selection;
use crate::types::{ComponentInfo, Kind};

/// A link or an id that crosses the edge of a [`SavedPart`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Crossing {
    source: Option<Entity>,
    info: &'static ComponentInfo,
    target: Entity,
}

impl Crossing {
    /// The source of the link, or the entity that has the value. `None` for a resource.
    #[must_use]
    pub fn source(&self) -> Option<Entity> {
        self.source
    }

    /// The relation, or the type of the value.
    #[must_use]
    pub fn info(&self) -> &'static ComponentInfo {
        self.info
    }

    /// The target of the link, or the entity that the value names.
    #[must_use]
    pub fn target(&self) -> Entity {
        self.target
    }
}

/// What [`save_part`](EntityManager::save_part) wrote, and what it had to cut.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "it lists the links and ids that point out of the part, which a merge does not bring back"]
pub struct SavedPart {
    entities: Vec<Entity>,
    cut_links: Vec<Crossing>,
    outside_ids: Vec<Crossing>,
}

impl SavedPart {
    /// The entities of the part, in the order of the save.
    #[must_use]
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// The links with one end in the part, which the save does not have.
    #[must_use]
    pub fn cut_links(&self) -> &[Crossing] {
        &self.cut_links
    }

    /// The live entities outside the part that its values name, and that a merge turns into dead ids.
    #[must_use]
    pub fn outside_ids(&self) -> &[Crossing] {
        &self.outside_ids
    }

    /// Whether it has neither cut links nor outside ids.
    #[must_use]
    pub fn is_self_contained(&self) -> bool {
        self.cut_links.is_empty() && self.outside_ids.is_empty()
    }

    pub(super) fn new(outline: &Outline<'_>, selection: &Selection<'_>) -> SaveResult<Self> {
        let (world, members) = (outline.world, &outline.members);
        let (mut entities, mut cut_links, mut outside_ids) = (Vec::new(), Vec::new(), Vec::new());
        let mut encoder = Encoder::new(Purpose::Checksum);
        let mut search = |source: Option<Entity>, entry: &Entry, value: ValueRef<'_>| {
            encoder.out.clear();
            // The save itself reports a value that cannot be written.
            let mut ids = written_by(|| _ = (entry.codec.encode)(value, &mut encoder));
            ids.retain(|&id| world.is_alive(id) && !members.has(id));
            ids.sort_unstable();
            ids.dedup();
            outside_ids.extend(ids.into_iter().map(|target| Crossing { source, info: entry.info, target }));
        };
        outline.for_each_run(|run| {
            entities.extend(run.entities());
            for (row, &entity) in run.entities().iter().enumerate() {
                for (column, position) in run.types().enumerate() {
                    search(Some(entity), &outline.types[position], run.value(column, row));
                }
            }
            Ok(())
        })?;
        for (_, entry) in outline.of_kind(Kind::Relation) {
            outline
                .links(entry)
                .into_iter()
                .for_each(|([source, _], value)| search(Some(source), entry, value));
        }
        for (_, entry) in outline.of_kind(Kind::Resource) {
            search(None, entry, outline.resource(entry));
        }
        for (info, links) in world.state.links.iter().filter(|(info, _)| selection.has_type(info)) {
            let graph = links.graph();
            let mut cut =
                Vec::from_iter(graph.edges().filter(|&(_, [a, b])| members.has(a) != members.has(b)));
            cut.sort_unstable_by_key(|&(edge, _)| graph.age(edge));
            cut_links.extend(cut.into_iter().map(|(_, [source, target])| Crossing {
                source: Some(source),
                info,
                target,
            }));
        }
        Ok(Self { entities, cut_links, outside_ids })
    }
}

/// Partial saves. They need the `serde` feature.
impl EntityManager {
    /// Writes the selected entities and the links among them, as an ordinary save to
    /// [`merge`](Self::merge) or [`load`](Self::load). It returns what points out of the part.
    ///
    /// # Errors
    /// As for [`save`](Self::save), for the types and values of the part alone.
    #[doc(alias = "save_filtered", alias = "save_scene", alias = "extract")]
    pub fn save_part(
        &self,
        selection: &Selection<'_>,
        writer: impl Write,
        format: Format,
    ) -> Result<SavedPart> {
        Saver::new().save_part(self, selection, writer, format)
    }

    /// The same to a file, as [`save_file`](Self::save_file) does.
    ///
    /// # Errors
    /// As for [`save_part`](Self::save_part).
    pub fn save_part_file(
        &self,
        selection: &Selection<'_>,
        path: impl AsRef<std::path::Path>,
    ) -> Result<SavedPart> {
        Saver::new().save_part_file(self, selection, path)
    }
}
