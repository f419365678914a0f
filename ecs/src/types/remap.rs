//! Finding the ids inside a value, so that the copy of a tree points into itself.
//!
//! The derives try each field of a type for [`RemapEntities`]. A field without it is *opaque*: if it
//! could hold an id, the value goes through serde instead.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet, VecDeque};
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::mem::take;

use super::{ComponentInfo, Describe};
use crate::entity::Entity;
use crate::erased::ValueMut;
use crate::error::{Error, Result};

/// A type that can replace the ids that it holds, for [`clone_tree`](crate::EntityManager::clone_tree).
///
/// A component or relation needs no impl: its derive goes through its fields. Derive it for a type of
/// your own that such a field holds: see [the derive](macro@crate::RemapEntities).
pub trait RemapEntities {
    /// Replaces each id in `self` with what [`EntityMap::get`] returns for it.
    fn remap_entities(&mut self, map: &mut EntityMap);
}

/// The ids of the entities that are being cloned, and those of their copies.
pub struct EntityMap {
    /// Sorted by the bits of the original.
    pairs: Vec<(Entity, Entity)>,
    /// The worst opaque field of the value that is being remapped.
    opaque: Option<Opaque>,
    through_serde: Option<ThroughSerde>,
    /// For a move to another manager, where any other id would name a stranger: the dead id that each has got.
    #[cfg(feature = "serde")]
    dead: Option<crate::support::Lock<BTreeMap<Entity, Entity>>>,
}

/// Remaps a value by writing and reading it. Returns `false` if the type lacks serde's traits.
type ThroughSerde = fn(&'static ComponentInfo, ValueMut<'_>, &EntityMap) -> Result<bool>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Opaque {
    /// It has room for an id, or for a pointer to one.
    MayHoldAnId,
    /// Its type is written with `Entity` in it.
    NamesEntity,
}

impl EntityMap {
    pub(crate) fn new(mut pairs: Vec<(Entity, Entity)>, through_serde: Option<ThroughSerde>) -> Self {
        pairs.sort_unstable_by_key(|pair| pair.0.to_bits());
        Self {
            pairs,
            opaque: None,
            through_serde,
            #[cfg(feature = "serde")]
            dead: None,
        }
    }

    /// A map that turns every other id into a dead one of its own.
    #[cfg(feature = "serde")]
    pub(crate) fn closed(pairs: Vec<(Entity, Entity)>, through_serde: ThroughSerde) -> Self {
        Self {
            dead: Some(crate::support::Lock::new(BTreeMap::new())),
            ..Self::new(pairs, Some(through_serde))
        }
    }

    /// The id of the copy of `entity`, or `entity` itself if it is not being cloned. In a `merge_from`
    /// it is the new id, or else a dead one.
    #[inline]
    #[must_use]
    pub fn get(&self, entity: Entity) -> Entity {
        let found = self.pairs.binary_search_by_key(&entity.to_bits(), |pair| pair.0.to_bits());
        #[cfg(feature = "serde")]
        if let (Err(_), Some(dead)) = (found, &self.dead)
            && entity != Entity::DEAD
        {
            return dead.with(|dead| {
                let next = Entity::distinct_dead(dead.len());
                *dead.entry(entity).or_insert(next)
            });
        }
        found.map_or(entity, |at| self.pairs[at].1)
    }

    /// As [`apply`](Self::apply), for a map whose new ids may be old ones too. No id may then be remapped
    /// both by field and through serde, so a dry run first finds out which way the value needs.
    #[cfg(feature = "serde")]
    pub(crate) fn apply_closed(
        &mut self,
        info: &'static ComponentInfo,
        mut value: ValueMut<'_>,
    ) -> Result<()> {
        let Some(remap) = info.remap else { return Ok(()) };
        let mut dry_run = Self::new(Vec::new(), None);
        remap(value.reborrow(), &mut dry_run);
        if let (Some(opaque), Some(through_serde)) = (dry_run.opaque, self.through_serde) {
            if through_serde(info, value.reborrow(), self)? {
                return Ok(());
            } else if opaque == Opaque::NamesEntity {
                return Err(Error::NotRemappable { name: info.name() });
            }
        }
        remap(value, self);
        Ok(())
    }

    /// Remaps the ids in a value of the type `info`.
    #[inline]
    pub(crate) fn apply(&mut self, info: &'static ComponentInfo, mut value: ValueMut<'_>) -> Result<()> {
        let Some(remap) = info.remap else { return Ok(()) };
        remap(value.reborrow(), self);
        let Some(opaque) = self.opaque.take() else { return Ok(()) };
        let is_done = self.through_serde.map_or(Ok(false), |remap| remap(info, value, self))?;
        if is_done || opaque == Opaque::MayHoldAnId {
            Ok(())
        } else {
            Err(Error::NotRemappable { name: info.name() })
        }
    }
}

impl fmt::Debug for EntityMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.pairs.iter().copied()).finish()
    }
}

/// Remaps the ids in a value of one type.
pub type Remapper = fn(ValueMut<'_>, &mut EntityMap);

impl<T> Describe<T> {
    /// How to remap the ids in it, if it may hold any.
    pub const fn remap(mut self, remap: Option<Remapper>) -> Self {
        self.0.remap = remap;
        self
    }
}

/// A field, or an entire value, in generated code. Its inherent methods apply where the type has
/// [`RemapEntities`], and those of [`OpaqueField`] elsewhere.
pub struct Field<'a, T: ?Sized>(pub &'a mut T);

impl<'a, T: 'static> Field<'a, T> {
    /// The value that `EntityMap::apply` passes.
    pub fn of(value: ValueMut<'a>) -> Self {
        Self(value.downcast().expect("a type is given its own values"))
    }
}

impl<T: RemapEntities + ?Sized> Field<'_, T> {
    /// Remaps a field.
    #[inline]
    pub fn __remap(self, map: &mut EntityMap, _names_entity: bool) {
        self.0.remap_entities(map);
    }

    /// Remaps an entire value, by its own impl.
    #[inline]
    pub fn __remap_or(self, map: &mut EntityMap, _by_field: impl FnOnce(&mut T, &mut EntityMap)) {
        self.0.remap_entities(map);
    }
}

/// The fallback of [`Field`].
pub trait OpaqueField<T: ?Sized> {
    /// Notes a field that could not be remapped.
    fn __remap(self, map: &mut EntityMap, names_entity: bool);
    /// Remaps an entire value, field by field.
    fn __remap_or(self, map: &mut EntityMap, by_field: impl FnOnce(&mut T, &mut EntityMap));
}

impl<T: ?Sized> OpaqueField<T> for Field<'_, T> {
    #[inline]
    fn __remap(self, map: &mut EntityMap, names_entity: bool) {
        // A vector of floats, for one, is aligned for neither an id nor a pointer.
        if size_of_val(self.0) > 0 && align_of_val(self.0) >= align_of::<usize>() {
            map.opaque =
                map.opaque.max(Some(if names_entity { Opaque::NamesEntity } else { Opaque::MayHoldAnId }));
        }
    }

    #[inline]
    fn __remap_or(self, map: &mut EntityMap, by_field: impl FnOnce(&mut T, &mut EntityMap)) {
        by_field(self.0, map);
    }
}

impl RemapEntities for Entity {
    #[inline]
    fn remap_entities(&mut self, map: &mut EntityMap) {
        *self = map.get(*self);
    }
}

macro_rules! without_ids {
    ($($Type:ty),*) => {$(
        impl RemapEntities for $Type {
            #[inline]
            fn remap_entities(&mut self, _: &mut EntityMap) {}
        }
    )*};
}
without_ids!(bool, char, f32, f64, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);
without_ids!(str, &str, String, Arc<str>, core::time::Duration);

impl<T: RemapEntities + ?Sized> RemapEntities for Box<T> {
    fn remap_entities(&mut self, map: &mut EntityMap) {
        (**self).remap_entities(map);
    }
}

/// Collections whose elements can be changed in place.
macro_rules! in_place {
    ($([$($generics:tt)*] $Collection:ty),*) => {$(
        impl<T: RemapEntities, $($generics)*> RemapEntities for $Collection {
            #[inline]
            fn remap_entities(&mut self, map: &mut EntityMap) {
                self.iter_mut().for_each(|element| element.remap_entities(map));
            }
        }
    )*};
}
in_place!([] Option<T>, [] [T], [const N: usize] [T; N], [] Vec<T>, [] VecDeque<T>);

/// Sets and maps are built anew, since an id may be part of a key.
fn rebuild<C: Default + IntoIterator<Item: RemapEntities> + FromIterator<C::Item>>(
    all: &mut C,
    map: &mut EntityMap,
) {
    let remapped = take(all).into_iter().map(|mut element| {
        element.remap_entities(map);
        element
    });
    *all = remapped.collect();
}

impl<T: RemapEntities + Ord> RemapEntities for BTreeSet<T> {
    fn remap_entities(&mut self, map: &mut EntityMap) {
        rebuild(self, map);
    }
}

impl<K: RemapEntities + Ord, V: RemapEntities> RemapEntities for BTreeMap<K, V> {
    fn remap_entities(&mut self, map: &mut EntityMap) {
        rebuild(self, map);
    }
}

#[cfg(feature = "std")]
mod hashed {
    use core::hash::{BuildHasher, Hash};
    use std::collections::{HashMap, HashSet};

    use super::{EntityMap, RemapEntities, rebuild};

    impl<T: RemapEntities + Hash + Eq, S: BuildHasher + Default> RemapEntities for HashSet<T, S> {
        fn remap_entities(&mut self, map: &mut EntityMap) {
            rebuild(self, map);
        }
    }

    impl<K: RemapEntities + Hash + Eq, V: RemapEntities, S: BuildHasher + Default> RemapEntities
        for HashMap<K, V, S>
    {
        fn remap_entities(&mut self, map: &mut EntityMap) {
            rebuild(self, map);
        }
    }
}

macro_rules! tuple_remap {
    ($($T:ident $n:tt),*) => {
        impl<$($T: RemapEntities),*> RemapEntities for ($($T,)*) {
            #[inline]
            fn remap_entities(&mut self, _map: &mut EntityMap) {
                $(self.$n.remap_entities(_map);)*
            }
        }
    };
}
for_tuples!(tuple_remap);
