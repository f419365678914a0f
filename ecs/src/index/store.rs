//! Finds entities by the value of a component. Each distinct value has a numbered *bucket*, which
//! holds the entities that have it.
//!
//! `Hash`, `Eq`, `Ord`, `Clone` and `Drop` are user code, which may panic or be inconsistent. During a
//! change they run only in [`Index::bucket`], before it, and in [`Index::sweep`], after it. In between,
//! entities move by bucket number alone, so an index never disagrees with the components.
#![deny(unsafe_code)]

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;
use core::any::Any;
use core::hash::{BuildHasher, Hash};
use core::ops::{Bound, RangeBounds};

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::entity::Entity;
use crate::erased::ValueRef;
use crate::storage::{Version, VersionCell, set_growing};
use crate::support::{drain_past_panics, vec_bytes};
use crate::types::{ByType, ComponentInfo, slot_for};

/// The number of a bucket.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BucketId(u32);

/// About how much of an index each of its entities takes.
pub const BYTES_PER_MEMBER: usize = 24;

/// The entities in a bucket.
#[derive(Clone)]
enum Members {
    /// No value has this number.
    Unused,
    /// The bucket has a value, but no entity.
    None,
    One(Entity),
    #[expect(clippy::box_collection, reason = "it keeps the usual bucket, of one entity, small")]
    Many(Box<BTreeSet<Entity>>),
}

/// The half of an index that does not depend on the type.
#[derive(Clone, Default)]
pub struct Buckets {
    members: Vec<Members>,
    /// The bucket of each entity, by entity index.
    bucket_of: Vec<Option<BucketId>>,
    /// Buckets that may be empty.
    to_sweep: Vec<BucketId>,
    /// Bucket numbers that can be reused.
    unused: Vec<BucketId>,
    /// That of the entire index, whose values change only when a bucket is opened or closed.
    version: VersionCell,
}

impl Buckets {
    /// The entities in a bucket, in id order.
    #[inline]
    pub(crate) fn entities(&self, bucket: BucketId) -> impl Iterator<Item = Entity> + use<'_> {
        let (mut one, mut many) = match &self.members[bucket.0 as usize] {
            Members::One(entity) => (Some(*entity), None),
            Members::Many(set) => (None, Some(set.iter())),
            _ => (None, None),
        };
        core::iter::from_fn(move || one.take().or_else(|| many.as_mut()?.next().copied()))
    }

    /// Moves an entity into a bucket, or with `None` out of the index.
    pub(crate) fn assign(&mut self, entity: Entity, bucket: Option<BucketId>) {
        self.version.touch();
        if let Some(&Some(old)) = self.bucket_of.get(entity.index() as usize) {
            let members = &mut self.members[old.0 as usize];
            if let Members::Many(set) = members
                && set.len() > 1
            {
                set.remove(&entity);
            } else {
                *members = Members::None;
                self.to_sweep.push(old);
            }
        }
        set_growing(&mut self.bucket_of, entity.index() as usize, bucket, None);
        match bucket.map(|bucket| &mut self.members[bucket.0 as usize]) {
            Some(Members::Many(set)) => _ = set.insert(entity),
            Some(members) => {
                *members = match *members {
                    Members::One(other) => Members::Many(Box::new([other, entity].into())),
                    _ => Members::One(entity),
                }
            }
            None => {}
        }
    }

    /// About how many bytes an index with these buckets takes, if its values have the size `key`. It leaves
    /// out [`BYTES_PER_MEMBER`].
    fn heap_bytes(&self, key: usize) -> usize {
        vec_bytes(&self.members) + 2 * self.members.len() * (key + 8) + vec_bytes(&self.bucket_of)
    }

    /// Creates an empty bucket. The next sweep removes it unless it gains an entity.
    fn open(&mut self) -> BucketId {
        self.version.touch();
        let bucket = self.unused.pop().unwrap_or(BucketId(self.members.len() as u32));
        set_growing(&mut self.members, bucket.0 as usize, Members::None, Members::Unused);
        self.to_sweep.push(bucket);
        bucket
    }

    fn next_empty(&mut self) -> Option<BucketId> {
        core::iter::from_fn(|| self.to_sweep.pop())
            .inspect(|_| self.version.touch())
            .find(|id| matches!(self.members[id.0 as usize], Members::None))
    }

    fn close(&mut self, bucket: BucketId) {
        self.members[bucket.0 as usize] = Members::Unused;
        self.unused.push(bucket);
    }

    /// Numbers the buckets that have a value from 0, and gives back the room of the others. Returns
    /// the new number for each old one.
    fn compact(&mut self) -> Vec<Option<BucketId>> {
        self.version.touch();
        let mut next = (0..).map(BucketId);
        let is_used = |members: &Members| !matches!(members, Members::Unused);
        let numbers =
            Vec::from_iter(self.members.iter().map(|members| is_used(members).then(|| next.next())?));
        retain_numbered(&mut self.members, &numbers);
        self.bucket_of.truncate(self.bucket_of.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
        self.bucket_of.shrink_to_fit();
        self.bucket_of.iter_mut().for_each(|bucket| *bucket = bucket.and_then(|old| numbers[old.0 as usize]));
        self.to_sweep = self.to_sweep.iter().filter_map(|old| numbers[old.0 as usize]).collect();
        self.unused = Vec::new();
        numbers
    }
}

/// Keeps the entries of a list by bucket that [`Buckets::compact`] gave a number.
fn retain_numbered<T>(list: &mut Vec<T>, numbers: &[Option<BucketId>]) {
    let mut numbers = numbers.iter();
    list.retain(|_| numbers.next().is_some_and(Option::is_some));
    list.shrink_to_fit();
}

/// An index, whatever its type.
pub trait Index: Any + Send + Sync {
    /// Returns the bucket for a value of the indexed type, and creates it if there is none.
    fn bucket(&mut self, value: ValueRef<'_>) -> BucketId;
    /// Removes the empty buckets, and drops their values.
    fn sweep(&mut self);
    /// The entities of each bucket.
    fn buckets(&mut self) -> &mut Buckets;
    /// Gives back the memory of the values that are gone.
    fn shrink_to_fit(&mut self);
    /// The entities that have a value of the indexed type, in id order.
    fn find_erased(&self, value: ValueRef<'_>) -> Vec<Entity>;
    /// About how many bytes it has allocated, without [`BYTES_PER_MEMBER`].
    fn heap_bytes(&self) -> usize;
    /// Changes whenever the index does.
    fn version(&self) -> Version;
    /// Clones the index.
    fn clone_box(&self) -> Box<dyn Index>;
}

/// Makes an empty index. The record of an indexed type has one.
pub struct NewIndex(pub fn() -> Box<dyn Index>);

/// The indexes of a manager, by component.
pub type Indexes = ByType<Box<dyn Index>>;

impl Indexes {
    /// Gives a component its index, if it is indexed and has none yet.
    pub fn register(&mut self, info: &'static ComponentInfo) {
        if let Some(NewIndex(new)) = info.new_index.get() {
            self.get_or_insert(info, new);
        }
    }
}

/// An index of `T`.
pub trait Keyed<T>: Index + Default {
    /// The entities that have `value`, in id order.
    fn find<'a>(&'a self, value: &T) -> Option<impl Iterator<Item = Entity> + use<'a, Self, T>>;
}

const OWN_TYPE: &str = "an index is given only its own component";

/// An index by `Hash` and `Eq`.
#[derive(Clone)]
pub struct HashIndex<T> {
    keys: HashTable<(T, BucketId)>,
    /// The hash of each bucket's value, so that growing and sweeping call no user code.
    hashes: Vec<u64>,
    hasher: DefaultHashBuilder,
    buckets: Buckets,
}

impl<T> Default for HashIndex<T> {
    fn default() -> Self {
        Self {
            keys: HashTable::new(),
            hashes: Vec::new(),
            hasher: Default::default(),
            buckets: Buckets::default(),
        }
    }
}

/// If one key's `Drop` panicked, `HashTable`'s own `Drop` would leak the remaining keys.
impl<T> Drop for HashIndex<T> {
    fn drop(&mut self) {
        if core::mem::needs_drop::<T>() {
            drain_past_panics(&mut self.keys.drain(), |keys| keys.next().is_some());
        }
    }
}

impl<T: Hash + Eq + Clone + Send + Sync + 'static> Index for HashIndex<T> {
    fn bucket(&mut self, value: ValueRef<'_>) -> BucketId {
        let value: &T = value.downcast().expect(OWN_TYPE);
        let hash = self.hasher.hash_one(value);
        if let Some(&(_, bucket)) = self.keys.find(hash, |(key, _)| key == value) {
            return bucket;
        }
        let (key, bucket) = (value.clone(), self.buckets.open());
        set_growing(&mut self.hashes, bucket.0 as usize, hash, 0);
        self.keys.insert_unique(hash, (key, bucket), |(_, bucket)| self.hashes[bucket.0 as usize]);
        bucket
    }

    fn sweep(&mut self) {
        while let Some(bucket) = self.buckets.next_empty() {
            self.buckets.close(bucket);
            if let Ok(entry) = self.keys.find_entry(self.hashes[bucket.0 as usize], |entry| entry.1 == bucket)
            {
                entry.remove();
            }
        }
    }

    fn buckets(&mut self) -> &mut Buckets {
        &mut self.buckets
    }

    fn shrink_to_fit(&mut self) {
        let numbers = self.buckets.compact();
        retain_numbered(&mut self.hashes, &numbers);
        for (_, bucket) in &mut self.keys {
            *bucket = numbers[bucket.0 as usize].expect("a key is removed when its bucket is closed");
        }
        self.keys.shrink_to_fit(|(_, bucket)| self.hashes[bucket.0 as usize]);
    }

    fn find_erased(&self, value: ValueRef<'_>) -> Vec<Entity> {
        self.find(value.downcast().expect(OWN_TYPE)).into_iter().flatten().collect()
    }

    fn heap_bytes(&self) -> usize {
        self.buckets.heap_bytes(size_of::<T>())
    }

    fn version(&self) -> Version {
        self.buckets.version.get()
    }

    fn clone_box(&self) -> Box<dyn Index> {
        Box::new(self.clone())
    }
}

impl<T: Hash + Eq + Clone + Send + Sync + 'static> Keyed<T> for HashIndex<T> {
    #[inline]
    fn find<'a>(&'a self, value: &T) -> Option<impl Iterator<Item = Entity> + use<'a, T>> {
        let &(_, bucket) = self.keys.find(self.hasher.hash_one(value), |(key, _)| key == value)?;
        Some(self.buckets.entities(bucket))
    }
}

/// An index by `Ord`.
#[derive(Clone)]
pub struct OrderedIndex<T> {
    keys: BTreeMap<T, BucketId>,
    /// The value of each bucket, to find it in `keys` once its last entity is gone.
    values: Vec<Option<T>>,
    buckets: Buckets,
}

impl<T> Default for OrderedIndex<T> {
    fn default() -> Self {
        Self { keys: BTreeMap::new(), values: Vec::new(), buckets: Buckets::default() }
    }
}

impl<T: Ord> OrderedIndex<T> {
    /// The entities with a value in `range`, by value and then by id. A reversed range is empty.
    pub(crate) fn range<R: RangeBounds<T>>(&self, range: R) -> impl Iterator<Item = Entity> + use<'_, T, R> {
        use Bound::{Excluded, Included};
        let empty = match (range.start_bound(), range.end_bound()) {
            (Included(start), Included(end)) => start.cmp(end).is_gt(),
            (Included(start) | Excluded(start), Included(end) | Excluded(end)) => start.cmp(end).is_ge(),
            _ => false,
        };
        let buckets = (!empty).then(|| self.keys.range(range)).into_iter().flatten();
        buckets.flat_map(|(_, &bucket)| self.buckets.entities(bucket))
    }
}

impl<T: Ord + Clone + Send + Sync + 'static> Index for OrderedIndex<T> {
    fn bucket(&mut self, value: ValueRef<'_>) -> BucketId {
        let value: &T = value.downcast().expect(OWN_TYPE);
        if let Some(&bucket) = self.keys.get(value) {
            return bucket;
        }
        let copy = value.clone();
        *self.keys.entry(value.clone()).or_insert_with(|| {
            let bucket = self.buckets.open();
            *slot_for(&mut self.values, bucket.0 as usize) = Some(copy);
            bucket
        })
    }

    fn sweep(&mut self) {
        while let Some(bucket) = self.buckets.next_empty() {
            let value = &mut self.values[bucket.0 as usize];
            let _key = value.as_ref().and_then(|value| self.keys.remove_entry(value));
            let _value = value.take();
            self.buckets.close(bucket);
        }
    }

    fn buckets(&mut self) -> &mut Buckets {
        &mut self.buckets
    }

    fn shrink_to_fit(&mut self) {
        // An inconsistent `Ord` can hide a key from the sweep that closed its bucket.
        self.buckets.version.touch();
        self.keys.retain(|_, bucket| self.values[bucket.0 as usize].is_some());
        let numbers = self.buckets.compact();
        retain_numbered(&mut self.values, &numbers);
        for bucket in self.keys.values_mut() {
            *bucket = numbers[bucket.0 as usize].expect("a bucket with a value is in use");
        }
    }

    fn find_erased(&self, value: ValueRef<'_>) -> Vec<Entity> {
        self.find(value.downcast().expect(OWN_TYPE)).into_iter().flatten().collect()
    }

    fn heap_bytes(&self) -> usize {
        self.buckets.heap_bytes(size_of::<T>())
    }

    fn version(&self) -> Version {
        self.buckets.version.get()
    }

    fn clone_box(&self) -> Box<dyn Index> {
        Box::new(self.clone())
    }
}

impl<T: Ord + Clone + Send + Sync + 'static> Keyed<T> for OrderedIndex<T> {
    #[inline]
    fn find<'a>(&'a self, value: &T) -> Option<impl Iterator<Item = Entity> + use<'a, T>> {
        Some(self.buckets.entities(*self.keys.get(value)?))
    }
}
