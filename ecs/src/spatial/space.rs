//! The cell and the edges of the space that a component's points are in.
//!
//! A torus changes what a search finds, and the cell changes the order. So both are state: they are kept
//! in a resource, which snapshots, saves and checksums include. It is not generic, and names its
//! components as saves do, so that a load needs nothing registered.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::data::Coordinates;
use super::geometry::Periods;
use super::{Point, Spatial};
use crate::error::{Error, Result};
use crate::manager::EntityManager;
use crate::types::{ComponentInfo, Kind, component, registry};

/// How the space of a [`Spatial`] component is divided, and whether it wraps: see
/// [`EntityManager::set_space`]. The default is open, with a cell that follows the data.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use = "a space does nothing until it is passed to `set_space`"]
pub struct Space<T = [f32; 2]> {
    pub(super) cell: Option<f32>,
    size: Option<T>,
}

impl<T: Point> Space<T> {
    /// An open space with a fixed cell. The radius of the usual search makes a good one. Where entities
    /// are so sparse that nearly all such cells would be empty, an index uses wider ones.
    pub const fn new(cell: f32) -> Self {
        Self { cell: Some(cell), size: None }
    }

    /// Makes it a torus that repeats after `size`, from 0. An axis whose size is infinite does not wrap.
    #[doc(alias = "torus", alias = "periodic")]
    pub const fn wrapping(self, size: T) -> Self {
        Self { cell: self.cell, size: Some(size) }
    }

    pub(super) fn periods(self) -> Periods<T> {
        self.size.map_or_else(Periods::open, Periods)
    }
}

impl<T> Default for Space<T> {
    fn default() -> Self {
        Self { cell: None, size: None }
    }
}

/// A [`Space`] of either dimension, as it is saved. `None` is a cell that follows the data, or an axis that does not wrap.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct StoredSpace {
    #[cfg_attr(feature = "serde", serde(default))]
    cell: Option<Length>,
    #[cfg_attr(feature = "serde", serde(default))]
    wrapping: Vec<Option<Length>>,
}

/// A number that is finite and above zero.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "f32", into = "f32")
)]
struct Length(f32);

impl TryFrom<f32> for Length {
    type Error = String;

    fn try_from(length: f32) -> Result<Self, String> {
        match length > 0.0 && length.is_finite() {
            true => Ok(Self(length)),
            false => Err(format!("a cell or size must be finite and above zero, not {length}")),
        }
    }
}

impl From<Length> for f32 {
    fn from(length: Length) -> Self {
        length.0
    }
}

/// The spaces that are not the default, by the name of their component.
#[derive(ecs_derive::Resource, Clone, Debug, Default)]
#[resource(name = "ecs::Spaces", crate = crate)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Spaces(BTreeMap<String, StoredSpace>);

/// What a component's space may be stored under, best first. The short name of a generic type's instance
/// may be that of another, which no registry lists.
fn keys(info: &'static ComponentInfo) -> impl Iterator<Item = &'static str> {
    let name = (!info.is_generic()).then(|| info.name());
    [Some(info.path()), name].into_iter().flatten().chain(info.aliases().iter().copied())
}

/// Spaces.
impl EntityManager {
    /// Fixes the cell of the space that `P` is in, or makes it a torus. `Space::default()` undoes that.
    ///
    /// Like a resource, it is part of snapshots, saves and checksums, and can be set while the manager is frozen.
    ///
    /// # Errors
    /// [`Error::InvalidSpace`] if the cell or a size is zero, negative or NaN, or the cell is infinite.
    pub fn set_space<P: Spatial>(&mut self, space: Space<P::Point>) -> Result<()> {
        let (info, periods) = (component::info::<P>(), space.periods());
        let check = |length: f32| {
            Length::try_from(length).map_err(|_| Error::InvalidSpace { component: info.name(), length })
        };
        let axes =
            (0..P::Point::__AXES).map(|axis| periods.wraps(axis).then(|| check(periods.0[axis])).transpose());
        let stored =
            StoredSpace { cell: space.cell.map(check).transpose()?, wrapping: axes.collect::<Result<_>>()? };

        let has_namesake = info.is_generic()
            || registry::candidates(Kind::Component, info.name(), self.state.storage.components())
                .any(|other| other != info && !other.is_built_in());
        let mut spaces = self.remove_resource::<Spaces>().unwrap_or_default();
        keys(info).for_each(|key| _ = spaces.0.remove(key));
        if space != Space::default() {
            spaces.0.insert(if has_namesake { info.path() } else { info.name() }.into(), stored);
        }
        if !spaces.0.is_empty() {
            self.insert_resource(spaces);
        }
        Ok(())
    }

    /// The space that `P` is in.
    pub fn space<P: Spatial>(&self) -> Space<P::Point> {
        let spaces = self.has_resource::<Spaces>().then(|| self.get_resource::<Spaces>().ok()).flatten();
        let stored = spaces.and_then(|spaces| keys(component::info::<P>()).find_map(|key| spaces.0.get(key)));
        let Some(StoredSpace { cell, wrapping }) = stored else { return Space::default() };
        let size = P::Point::__from_axes(|axis| {
            wrapping.get(axis).copied().flatten().map_or(f32::INFINITY, f32::from)
        });
        Space { cell: cell.map(f32::from), size: (Periods(size) != Periods::open()).then_some(size) }
    }
}
