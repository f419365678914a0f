//! What must happen, beside moving values, when a component is added or removed.

use core::ops::BitOr;

use crate::types::ComponentInfo;

/// A set of flags. Each component has one in each manager; a table has the union of those of its
/// components, and a storage that of all. Every fast path tests these, and nothing else.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags(u8);

impl Flags {
    pub const NONE: Self = Self(0);
    /// Its values have a destructor.
    pub const DROPS: Self = Self(1);
    /// It has change logs, and a queue of removals.
    pub const TRACKED: Self = Self(1 << 1);
    pub const INDEXED: Self = Self(1 << 2);
    /// It has `on_add` or `on_remove`.
    pub const HOOKED: Self = Self(1 << 3);
    /// It is on either side of a `requires` or `excludes`.
    pub const RULED: Self = Self(1 << 4);
    /// It is `Disabled`.
    pub const DISABLED: Self = Self(1 << 5);
    /// It has an `OnAdd` observer.
    pub const OBSERVED_ADD: Self = Self(1 << 6);
    /// It has an `OnRemove` observer.
    pub const OBSERVED_REMOVE: Self = Self(1 << 7);

    pub const OBSERVED: Self = Self(Self::OBSERVED_ADD.0 | Self::OBSERVED_REMOVE.0);
    /// A hook, index or log must be told when it is added or removed.
    pub const WATCHED: Self = Self(Self::TRACKED.0 | Self::INDEXED.0 | Self::HOOKED.0);
    /// Spawning with it takes the full pipeline. Observers alone do not: they are told afterwards.
    pub const SLOW_SPAWN: Self = Self(Self::WATCHED.0 | Self::RULED.0);
    /// Removing it takes the full pipeline.
    pub const SLOW_REMOVE: Self = Self(Self::SLOW_SPAWN.0 | Self::OBSERVED_REMOVE.0);
    /// Adding or replacing it takes the full pipeline.
    pub const SLOW_CHANGE: Self = Self(Self::SLOW_SPAWN.0 | Self::OBSERVED.0);
    /// Killing an entity that has it takes the full pipeline.
    pub const SLOW_KILL: Self = Self(Self::WATCHED.0 | Self::DROPS.0 | Self::OBSERVED_REMOVE.0);

    /// The flags that follow from the type alone.
    pub fn of(info: &ComponentInfo) -> Self {
        [
            (Self::DROPS, info.vtable.needs_drop()),
            (Self::TRACKED, info.is_tracked()),
            (Self::DISABLED, info.subject.is_disabled()),
            (Self::INDEXED, info.new_index.is_some()),
            (Self::HOOKED, info.on_add.is_some() || info.on_remove.is_some()),
        ]
        .into_iter()
        .filter_map(|(flag, holds)| holds.then_some(flag))
        .collect()
    }

    pub fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    /// Whether it has any of `others`.
    #[inline(always)]
    pub fn intersects(self, others: Self) -> bool {
        self.0 & others.0 != 0
    }
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The union.
impl FromIterator<Self> for Flags {
    fn from_iter<I: IntoIterator<Item = Self>>(flags: I) -> Self {
        flags.into_iter().fold(Self::NONE, BitOr::bitor)
    }
}
