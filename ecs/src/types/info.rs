//! The record of a type: one for the process, shared by every manager.

use core::any::{Any, TypeId};
use core::cmp::Ordering;
use core::fmt;
use core::panic::{RefUnwindSafe, UnwindSafe};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use super::{Cast, EntityMap, Freeze, Kind, PushDefault, Subject, TypeIndex};
use crate::erased::{ValueMut, Vtable};
use crate::support::LinkedCopy;

/// Where a type is defined. It tells apart two types that have one path.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Definition {
    pub file: &'static str,
    pub line: u32,
    pub column: u32,
    /// The version of its crate; empty if Cargo did not build it.
    pub version: &'static str,
}

/// What a later layer keeps in a record. Only that layer knows its type.
#[derive(Clone, Copy)]
pub(crate) struct Extension(pub Option<&'static (dyn Any + Send + Sync)>);

// What it refers to is a constant, which a panic cannot leave half changed. Without these, a closure
// that captures a record could not be passed to `catch_unwind`.
impl UnwindSafe for Extension {}
impl RefUnwindSafe for Extension {}

impl Extension {
    pub const NONE: Self = Self(None);

    #[inline]
    pub fn get<T: 'static>(self) -> Option<&'static T> {
        self.0?.downcast_ref()
    }

    pub fn is_some(self) -> bool {
        self.0.is_some()
    }
}

/// What is known of a component type at run time. Resources, events and relations have one too.
pub struct ComponentInfo {
    pub(crate) subject: &'static Subject,
    pub(crate) vtable: Vtable,
    /// Assigned before the record is handed out, and never changed after that.
    pub(super) index: AtomicU32,
    /// The copy of the library that assigned the index.
    pub(crate) linked_copy: fn() -> LinkedCopy,
    pub(crate) name: &'static str,
    pub(super) type_name: fn() -> &'static str,
    pub(crate) definition: Definition,
    pub(super) aliases: &'static [&'static str],
    pub(super) fields: &'static [&'static str],
    pub(super) generic: bool,
    pub(super) transient: bool,
    /// Whether it is a struct with no fields.
    pub(crate) unit: bool,
    /// Whether its index refuses equal values.
    pub(crate) unique: bool,
    /// How many read events stay in its queue, if it says.
    pub(crate) keep: Option<u32>,
    /// Whether its events are dropped after a frame and a fixed step.
    pub(crate) expires: bool,
    pub(super) freeze: Freeze,
    pub(crate) casts: &'static [Cast],
    /// `None` if no field can hold an id.
    pub(super) remap: Option<fn(ValueMut<'_>, &mut EntityMap)>,
    pub(crate) on_add: Extension,
    pub(crate) on_remove: Extension,
    pub(crate) new_index: Extension,
    pub(crate) saving: Extension,
}

impl ComponentInfo {
    /// The record of `T`.
    #[must_use]
    pub fn of<T: super::Component>() -> &'static Self {
        super::component::info::<T>()
    }

    /// The name under which it is looked up and saved, such as `Position` or `Wrapper<u32>`.
    #[inline]
    #[must_use]
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The full path of the type, such as `game::physics::Position`. It is accepted as a name.
    #[must_use]
    pub fn path(&self) -> &'static str {
        (self.type_name)()
    }

    /// The module that defines it, such as `game::physics`.
    #[must_use]
    pub fn module_path(&self) -> &'static str {
        self.subject.module
    }

    /// The further names that look-up and loading accept.
    #[must_use]
    pub fn aliases(&self) -> &'static [&'static str] {
        self.aliases
    }

    /// The fields of a struct (`0`, `1`, … for a tuple struct). An enum has none.
    #[must_use]
    pub fn field_names(&self) -> &'static [&'static str] {
        self.fields
    }

    /// The size of a value, in bytes.
    #[must_use]
    pub fn size(&self) -> usize {
        self.vtable.layout().size()
    }

    /// The alignment of a value, in bytes.
    #[must_use]
    pub fn align(&self) -> usize {
        self.vtable.layout().align()
    }

    /// The id of the type.
    #[must_use]
    pub fn type_id(&self) -> TypeId {
        self.vtable.type_id()
    }

    /// Whether it is stored outside the tables.
    #[inline]
    #[must_use]
    pub fn is_sparse(&self) -> bool {
        self.subject.sparse
    }

    /// Whether its changes are tracked.
    #[inline]
    #[must_use]
    pub fn is_tracked(&self) -> bool {
        self.subject.tracked
    }

    /// Whether it is never borrowed as `&mut`: it is `immutable`, or indexed.
    #[must_use]
    pub fn is_immutable(&self) -> bool {
        self.subject.immutable
    }

    /// Whether entities can be found by its value.
    #[must_use]
    pub fn is_indexed(&self) -> bool {
        self.new_index.is_some()
    }

    /// Whether its values may own memory or anything else that is released when they are dropped.
    #[must_use]
    pub fn needs_drop(&self) -> bool {
        self.vtable.needs_drop()
    }

    /// Whether it has `Debug`. If not, a value prints as its name.
    #[must_use]
    pub fn has_debug(&self) -> bool {
        self.vtable.has_debug()
    }

    /// Whether snapshots leave it out.
    #[must_use]
    pub fn is_transient(&self) -> bool {
        self.transient
    }

    /// Whether saves and checksums hold it: it is no event, and neither `transient` nor `no_save`.
    #[must_use]
    pub fn is_saved(&self) -> bool {
        !self.subject.unsaved && self.kind() != Kind::Event
    }

    #[inline(always)]
    pub(crate) fn id(&self) -> TypeIndex {
        TypeIndex(self.index.load(Relaxed))
    }

    pub(crate) fn kind(&self) -> Kind {
        self.subject.kind
    }

    /// The order of everything that lists types: the same in every process.
    pub(crate) fn order(&self, other: &Self) -> Ordering {
        if self == other {
            return Ordering::Equal;
        }
        let rest = |info: &Self| (info.path(), info.definition, info.id());
        self.name.cmp(other.name).then_with(|| rest(self).cmp(&rest(other)))
    }

    /// The components that it requires, each with the function that makes its default value.
    pub(crate) fn requires(&self) -> impl Iterator<Item = (&'static Self, PushDefault)> + use<> {
        let targets = self.subject.rules().requires.iter().filter_map(|subject| subject.rule_target);
        targets.filter_map(|target| Some(((target.info)(), target.push_default?)))
    }

    /// The components that it excludes.
    pub(crate) fn excludes(&self) -> impl Iterator<Item = &'static Self> + use<> {
        self.subject.rules().excludes.iter().filter_map(|subject| Some((subject.rule_target?.info)()))
    }

    pub(crate) fn is_generic(&self) -> bool {
        self.generic
    }

    /// Whether this crate defines it. The file tells it from a user's crate that is also called `ecs`.
    pub(crate) fn is_built_in(&self) -> bool {
        let sources = &file!()[..file!().len() - "types/info.rs".len()];
        self.module_path().starts_with("ecs::") && self.definition.file.starts_with(sources)
    }
}

impl PartialEq for ComponentInfo {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        core::ptr::eq(self, other)
    }
}

impl Eq for ComponentInfo {}

impl core::hash::Hash for ComponentInfo {
    fn hash<H: core::hash::Hasher>(&self, state: &mut H) {
        self.path().hash(state);
    }
}

impl fmt::Debug for ComponentInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ComponentInfo")
            .field("name", &self.name())
            .field("path", &self.path())
            .field("size", &self.size())
            .field("field_names", &self.field_names())
            .finish_non_exhaustive()
    }
}
