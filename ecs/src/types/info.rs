//! The run-time record of a type: made once per process, on first use.

use alloc::format;
use core::any::TypeId;
use core::fmt;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU32};

use super::Descriptor;
use crate::error::short_name;
use crate::storage::Stored;
use crate::support::OnceMap;
use crate::types::{Kind, TypeIndex};

static INFOS: OnceMap<(TypeId, u64), ComponentInfo, 1024> = OnceMap::new();
/// By kind.
static NEXT_NUMBER: [AtomicU32; 4] = [const { AtomicU32::new(0) }; 4];
/// Past the end of every list.
const UNUSED: TypeIndex = TypeIndex(u32::MAX);

/// Where a type that is not generic remembers its record, so that it need not be looked up.
pub struct InfoCell {
    number: AtomicU32,
    info: AtomicPtr<ComponentInfo>,
}

impl InfoCell {
    /// An empty cell.
    #[expect(clippy::new_without_default, reason = "it is made only in statics")]
    pub const fn new() -> Self {
        Self { number: AtomicU32::new(UNUSED.0), info: AtomicPtr::new(core::ptr::null_mut()) }
    }
}

impl Descriptor {
    #[inline(always)]
    fn known(&self) -> Option<&'static ComponentInfo> {
        match self.cell {
            // SAFETY: `intern` stores only a `&'static ComponentInfo`.
            Some(cell) => unsafe { cell.info.load(Acquire).as_ref() },
            None => INFOS.get((self.vtable.type_id(), self.subject.kind as u64)),
        }
    }

    #[inline(always)]
    pub(crate) fn get(&'static self) -> &'static ComponentInfo {
        match self.known() {
            Some(info) => info,
            None => self.intern(),
        }
    }

    /// The type's number.
    pub fn number(&'static self) -> u32 {
        self.get().stored.id.0
    }

    /// The type's number if it has one. A manager that holds the type has seen to that.
    #[inline(always)]
    pub(crate) fn index(&self) -> TypeIndex {
        match self.cell {
            Some(cell) => TypeIndex(cell.number.load(Relaxed)),
            None => self.known().map_or(UNUSED, |info| info.stored.id),
        }
    }

    #[cold]
    fn intern(&'static self) -> &'static ComponentInfo {
        let (subject, path) = (self.subject, (self.type_name)());
        let arguments =
            path.find('<').filter(|_| self.cell.is_none()).map(|start| short_name(&path[start..]));
        let stored = Stored {
            id: TypeIndex(NEXT_NUMBER[subject.kind as usize].fetch_add(1, Relaxed)),
            vtable: &self.vtable,
            name: arguments.map_or(subject.name, |arguments| format!("{}{arguments}", subject.name).leak()),
            path,
            source: self.source,
            sparse: subject.sparse,
            tracked: subject.tracked,
            transient: self.transient,
            watched: subject.tracked
                || self.on_add.is_some()
                || self.on_remove.is_some()
                || self.new_index.is_some(),
        };
        let info = INFOS
            .insert((self.vtable.type_id(), subject.kind as u64), ComponentInfo { stored, descriptor: self });
        if let Some(cell) = self.cell {
            cell.number.store(info.stored.id.0, Relaxed);
            cell.info.store(core::ptr::from_ref(info).cast_mut(), Release);
        }
        info
    }
}

/// What is known of a component type at run time. Resources, events and relations have one too.
pub struct ComponentInfo {
    pub(crate) stored: Stored,
    pub(crate) descriptor: &'static Descriptor,
}

impl ComponentInfo {
    /// The record of `T`.
    #[must_use]
    pub fn of<T: super::Component>() -> &'static Self {
        super::component::info::<T>()
    }

    /// The name under which it is looked up and saved, such as `Position` or `Wrapper<u32>`.
    #[must_use]
    pub fn name(&self) -> &'static str {
        self.stored.name
    }

    /// The full path of the type, such as `game::physics::Position`. It is accepted as a name.
    #[must_use]
    pub fn path(&self) -> &'static str {
        self.stored.path
    }

    /// The module that defines it, such as `game::physics`.
    #[must_use]
    pub fn module_path(&self) -> &'static str {
        self.descriptor.module
    }

    /// The further names that look-up and loading accept.
    #[must_use]
    pub fn aliases(&self) -> &'static [&'static str] {
        self.descriptor.aliases
    }

    /// The fields of a struct (`0`, `1`, … for a tuple struct). An enum has none.
    #[must_use]
    pub fn field_names(&self) -> &'static [&'static str] {
        self.descriptor.fields
    }

    /// The size of a value, in bytes.
    #[must_use]
    pub fn size(&self) -> usize {
        self.stored.vtable.layout().size()
    }

    /// The alignment of a value, in bytes.
    #[must_use]
    pub fn align(&self) -> usize {
        self.stored.vtable.layout().align()
    }

    /// The id of the type.
    #[must_use]
    pub fn type_id(&self) -> TypeId {
        self.stored.vtable.type_id()
    }

    /// Whether it is stored outside the tables.
    #[must_use]
    pub fn is_sparse(&self) -> bool {
        self.stored.sparse
    }

    /// Whether its changes are tracked.
    #[must_use]
    pub fn is_tracked(&self) -> bool {
        self.stored.tracked
    }

    /// Whether it is never lent as `&mut`: it is `immutable`, or indexed.
    #[must_use]
    pub fn is_immutable(&self) -> bool {
        self.descriptor.subject.immutable
    }

    /// Whether snapshots leave it out.
    #[must_use]
    pub fn is_transient(&self) -> bool {
        self.stored.transient
    }

    /// Whether saves and checksums hold it: it is no event, and neither `transient` nor `no_save`.
    #[must_use]
    pub fn is_saved(&self) -> bool {
        !self.descriptor.subject.unsaved && self.kind() != Kind::Event
    }

    #[inline]
    pub(crate) fn id(&self) -> TypeIndex {
        self.stored.id
    }

    pub(crate) fn kind(&self) -> Kind {
        self.descriptor.subject.kind
    }

    pub(crate) fn order(&self, other: &Self) -> core::cmp::Ordering {
        self.stored.order(&other.stored)
    }

    pub(crate) fn is_generic(&self) -> bool {
        self.descriptor.cell.is_none()
    }

    pub(crate) fn is_built_in(&self) -> bool {
        matches!(self.module_path(), "ecs::component::name" | "ecs::relation")
    }
}

impl PartialEq for ComponentInfo {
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
