//! A value for each of some types, found by type index and listed by name.

use alloc::vec::Vec;

use crate::support::PerCopy;
use crate::types::{ComponentInfo, TypeIndex};

type Info = &'static ComponentInfo;

/// All its types are of one kind.
pub struct ByType<V> {
    values: PerCopy<Vec<Option<V>>>,
    /// In name order.
    types: Vec<Info>,
}

impl<V> Default for ByType<V> {
    fn default() -> Self {
        Self { values: PerCopy::new(Vec::new()), types: Vec::new() }
    }
}

impl<V> ByType<V> {
    #[inline]
    pub fn get(&self, id: TypeIndex) -> Option<&V> {
        self.values.get(id.index())?.as_ref()
    }

    #[inline]
    pub fn get_mut(&mut self, id: TypeIndex) -> Option<&mut V> {
        self.values.get_mut(id.index())?.as_mut()
    }

    #[inline]
    pub fn get_or_insert(&mut self, info: Info, new: impl FnOnce() -> V) -> &mut V {
        slot_for(&mut self.values, info.id().index()).get_or_insert_with(|| {
            let value = new();
            self.types.insert(self.types.partition_point(|other| other.order(info).is_lt()), info);
            value
        })
    }

    #[inline]
    pub fn types(&self) -> &[Info] {
        &self.types
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (Info, &V)> + Clone {
        self.types.iter().filter_map(|&info| Some((info, self.get(info.id())?)))
    }

    #[inline]
    pub fn for_each_mut(&mut self, mut visit: impl FnMut(Info, &mut V)) {
        for info in &self.types {
            if let Some(value) = &mut self.values[info.id().index()] {
                visit(info, value);
            }
        }
    }

    /// A copy in which each value is what `copy` makes of it.
    pub fn try_map<E>(&self, mut copy: impl FnMut(Info, &V) -> Result<V, E>) -> Result<Self, E> {
        let mut values = Vec::new();
        for (info, value) in self.iter() {
            *slot_for(&mut values, info.id().index()) = Some(copy(info, value)?);
        }
        Ok(Self { values: PerCopy::new(values), types: self.types.clone() })
    }
}

/// The entry for `index` in a list that is filled on demand.
pub fn slot_for<T>(list: &mut Vec<Option<T>>, index: usize) -> &mut Option<T> {
    if list.len() <= index {
        list.resize_with(index + 1, || None);
    }
    &mut list[index]
}
