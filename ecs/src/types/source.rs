//! How a type reaches its record, and gets its index on first use.

use core::any::TypeId;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use super::{ComponentInfo, Kind};
use crate::support::OnceMap;

/// The position of a type among those of its kind, in this process. It depends on which types were
/// used first, so it never shows in any order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeIndex(pub(crate) u32);

impl TypeIndex {
    /// That of a type which was never used: past the end of every list.
    pub(super) const UNASSIGNED: Self = Self(u32::MAX);

    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// The records of the instances of generic types.
static GENERIC: OnceMap<(TypeId, u64), ComponentInfo, 1024> = OnceMap::new();

/// Where the record of a type is.
///
/// Safe code can neither make one nor take one apart. It could otherwise file the record of one
/// generic type under another, whose values would then go into columns of the wrong size:
///
/// ```compile_fail,E0133
/// use ecs::__private::{InfoSource, Kind};
/// InfoSource::generic::<Vec<u8>>(Kind::Component, || unimplemented!()).get();
/// ```
pub struct InfoSource {
    place: Place,
    /// [`Plain::LANES`](super::Plain::LANES) of a component. It is here, since a constant cannot read the record.
    pub(crate) lanes: u8,
}

enum Place {
    /// In a static of its own, so that finding it takes no hashing.
    Static(&'static ComponentInfo),
    /// A generic type cannot have a static. Its record is built on first use, and kept in a map.
    Generic(TypeId, Kind, fn() -> ComponentInfo),
}

impl InfoSource {
    /// For a type that is not generic.
    ///
    /// # Safety
    /// `record` is the only record of its type and kind that is ever used.
    pub const unsafe fn in_static(record: &'static ComponentInfo) -> Self {
        Self { place: Place::Static(record), lanes: 0 }
    }

    /// For an instance `T` of a generic type.
    ///
    /// # Safety
    /// `describe` returns the record of `T` as a `kind`.
    pub const unsafe fn generic<T: 'static>(kind: Kind, describe: fn() -> ComponentInfo) -> Self {
        Self { place: Place::Generic(TypeId::of::<T>(), kind, describe), lanes: 0 }
    }

    /// Lets tiles copy the type.
    ///
    /// # Safety
    /// `lanes` is its [`Plain::LANES`](super::Plain::LANES).
    pub const unsafe fn with_lanes(self, lanes: u8) -> Self {
        Self { lanes, ..self }
    }

    /// The record, with an index assigned.
    #[inline(always)]
    pub fn get(&self) -> &'static ComponentInfo {
        match self.existing() {
            Some(info) if info.id() != TypeIndex::UNASSIGNED => info,
            _ => self.first_use(),
        }
    }

    /// What identifies the record of a generic type's instance; `None` for any other type.
    pub(super) const fn generic_key(&self) -> Option<(TypeId, u64)> {
        match self.place {
            Place::Static(_) => None,
            Place::Generic(id, kind, _) => Some((id, kind as u64)),
        }
    }

    /// The type's index, without assigning one. A manager that holds the type has done that.
    #[inline(always)]
    pub(crate) fn index(&self) -> TypeIndex {
        match self.existing() {
            Some(info) => info.id(),
            None => TypeIndex::UNASSIGNED,
        }
    }

    #[inline(always)]
    fn existing(&self) -> Option<&'static ComponentInfo> {
        match self.place {
            Place::Static(info) => Some(info),
            Place::Generic(id, kind, _) => GENERIC.get((id, kind as u64)),
        }
    }

    #[cold]
    fn first_use(&self) -> &'static ComponentInfo {
        /// By kind.
        static NEXT_INDEX: [AtomicU32; 4] = [const { AtomicU32::new(0) }; 4];
        let info = match self.place {
            Place::Static(info) => info,
            Place::Generic(id, kind, describe) => {
                let mut info = ComponentInfo { generic: true, ..describe() };
                super::instance::set_name(&mut info, (id, kind as u64));
                GENERIC.insert((id, kind as u64), info)
            }
        };
        // If another thread is first, its index stands and this one stays unused.
        let index = NEXT_INDEX[info.kind() as usize].fetch_add(1, Relaxed);
        _ = info.index.compare_exchange(TypeIndex::UNASSIGNED.0, index, Relaxed, Relaxed);
        info
    }
}
