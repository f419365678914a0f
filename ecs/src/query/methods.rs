//! The methods of `Query`, `QueryRef` and `QueryMut`, written once.
//!
//! The three differ only in how a method takes the query, and so in how long its items live. They
//! are inherent methods, which need no import, so this is a macro and not a trait.

/// The methods of a query with data `D`, whose field `0` is a `RawQuery<D, F>`.
///
/// - `read`: the receiver, the lifetime and the data of the read-only methods, and their bounds.
///   `$convert` is the method of `RawQuery` that gives a query of that data.
/// - `many`: the same for `iter_many` and `iter_sorted_by_key`, whose data is always read-only.
/// - `visit`: the receivers of `for_each` and `par_for_each`, and the lifetime of the former's items.
/// - `write`: the receiver and the lifetime of the `_mut` methods, if there are any.
///
/// Each receiver must keep, for its lifetime, every item that conflicts from being made: it is
/// mutable or consumes the query, unless the data is read-only. The lifetime must end with the run.
macro_rules! query_methods {
    (
        $this:ident;
        read: ($($read:tt)+) -> $r:lifetime, $Read:ty, by $convert:ident, where [$($bounds:tt)*], slices [$($captures:tt)*];
        many: $Many:ty, by $many:ident;
        visit: [$($generics:tt)*] ($($each:tt)+) -> $v:lifetime, ($($parallel:tt)+);
        $(write: $write:tt -> $w:lifetime;)?
    ) => {
        /// Every match, read-only.
        #[inline]
        pub fn iter($($read)+) -> QueryIter<$r, $Read, F> where $($bounds)* {
            // SAFETY: the data is `D` or its twin, and the receiver keeps out items that conflict.
            unsafe { $this.0.$convert().iter() }
        }

        /// The matches among `ids`, read-only, in the order of `ids`. An id that is dead or does not match
        /// is left out, and one that is repeated comes again. It takes ids ahead of what it yields.
        #[inline]
        pub fn iter_many<I: IntoIterator<Item: Borrow<Entity>>>(
            $($read)+,
            ids: I,
        ) -> impl Iterator<Item = <$Many as Param>::Item<$r>> + use<$r, D, F, I>
        where
            $Many: ReadOnlyData,
        {
            // SAFETY: the data writes nothing, and the receiver keeps out items that conflict.
            unsafe { $this.0.$many().iter_many(ids.into_iter()) }
        }

        /// Every match, read-only, by ascending `key`, which is called once for each. Matches with equal
        /// keys keep the query's order.
        #[doc(alias = "sort_by_key")]
        pub fn iter_sorted_by_key<K: Ord, Key: FnMut(&<$Many as Param>::Item<$r>) -> K>(
            $($read)+,
            key: Key,
        ) -> alloc::vec::IntoIter<<$Many as Param>::Item<$r>>
        where
            $Many: ReadOnlyData,
        {
            // SAFETY: the data writes nothing, and the receiver keeps out items that conflict.
            let mut items: alloc::vec::Vec<_> = unsafe { $this.0.$many().iter() }.collect();
            items.sort_by_cached_key(key);
            items.into_iter()
        }

        /// Calls `body` for every match, on the tuned loop.
        #[doc(alias = "for_each_mut")]
        #[inline]
        pub fn for_each<$($generics)*>($($each)+, body: impl FnMut(D::Item<$v>)) {
            // SAFETY: the receiver keeps out items that conflict for as long as these live.
            unsafe { $this.0.for_each(body) }
        }

        /// The same, over threads if the work is heavy enough to gain. In a system they are the
        /// schedule's, if it sets [`threads`](crate::Schedule::threads). Otherwise they are those of
        /// the current rayon pool.
        #[doc(alias = "par_iter", alias = "par_iter_mut")]
        pub fn par_for_each($($parallel)+, body: impl for<'a> Fn(D::Item<'a>) + Sync) {
            // SAFETY: the receiver keeps out items that conflict during the call.
            unsafe { $this.0.par_for_each(body) }
        }

        /// One entity's data, read-only.
        ///
        /// # Errors
        /// [`NoSuchEntity`](crate::Error::NoSuchEntity) or [`NoMatch`](crate::Error::NoMatch).
        #[inline(always)]
        pub fn get($($read)+, entity: Entity) -> Result<<$Read as Param>::Item<$r>> where $($bounds)* {
            // SAFETY: the data is `D` or its twin, and the receiver keeps out items that conflict.
            unsafe { $this.0.$convert().get(entity) }
        }

        /// The only match, read-only.
        ///
        /// # Errors
        /// [`NotSingle`](crate::Error::NotSingle).
        pub fn single($($read)+) -> Result<<$Read as Param>::Item<$r>> where $($bounds)* {
            // SAFETY: the data is `D` or its twin, and the receiver keeps out items that conflict.
            unsafe { $this.0.$convert().single() }
        }

        /// Whether the entity is alive and matches.
        #[inline]
        #[must_use]
        pub fn contains(&self, entity: Entity) -> bool {
            self.0.contains(entity)
        }

        /// The number of matches.
        #[doc(alias = "len")]
        #[must_use]
        pub fn count(&self) -> usize {
            self.0.count()
        }

        /// Whether nothing matches.
        #[must_use]
        pub fn is_empty(&self) -> bool {
            self.0.is_empty()
        }

        /// For each matching table, its columns as read-only slices of one length. It does not
        /// compile with a sparse, `Added` or `Changed` term. A query that was narrowed from one with such a
        /// term yields runs of consecutive matches.
        #[doc(alias = "chunks", alias = "contiguous_iter")]
        pub fn slices($($read)+) -> impl Iterator<Item = <$Read as SliceItem>::Lane<$r>> $($captures)*
        where
            $Read: SliceData,
            $($bounds)*
        {
            const { RawQuery::<D, F>::assert_sliceable() };
            // SAFETY: whole tables match, the data is `D` or its twin, and the receiver keeps out
            // items that conflict.
            unsafe { $this.0.$convert().slices() }
        }

        $(query_methods!(@write $this; $write -> $w);)?
    };
    (@write $this:ident; ($($write:tt)+) -> $w:lifetime) => {
        /// Every match.
        #[inline]
        pub fn iter_mut($($write)+) -> QueryIter<$w, D, F> {
            // SAFETY: the query is borrowed mutably, or consumed, for as long as the items live.
            unsafe { $this.0.iter() }
        }

        /// Calls `body` for each match among `ids`, as [`iter_many`](Self::iter_many) would yield them. An id
        /// may be repeated, since each item ends with its call.
        #[doc(alias = "iter_many_mut")]
        #[inline]
        pub fn for_each_many_mut(
            $($write)+,
            ids: impl IntoIterator<Item: Borrow<Entity>>,
            body: impl for<'a> FnMut(D::Item<'a>),
        ) {
            // SAFETY: the query is borrowed mutably, or consumed, during the call.
            unsafe { $this.0.for_each_many(ids.into_iter(), body) }
        }

        /// Every match, in the order of [`iter_sorted_by_key`](Self::iter_sorted_by_key). `key` gets the
        /// read-only item, and cannot return a borrow of it.
        pub fn iter_sorted_by_key_mut<K: Ord, Key: for<'a> FnMut(&<D::__Twin as Param>::Item<'a>) -> K>(
            $($write)+,
            key: Key,
        ) -> impl DoubleEndedIterator<Item = D::Item<$w>> + ExactSizeIterator + use<$w, D, F, K, Key> {
            // SAFETY: the query is borrowed mutably, or consumed, for as long as the items live.
            unsafe { $this.0.sorted(key) }
        }

        /// Calls `body` once for every unordered pair of distinct matches.
        #[doc(alias = "iter_combinations_mut")]
        pub fn for_each_pair_mut($($write)+, body: impl for<'a> FnMut(D::Item<'a>, D::Item<'a>)) {
            // SAFETY: the query is borrowed mutably, or consumed, during the call.
            unsafe { $this.0.for_each_pair(body) }
        }

        /// One entity's data.
        ///
        /// # Errors
        /// As for [`get`](Self::get).
        #[inline(always)]
        pub fn get_mut($($write)+, entity: Entity) -> Result<D::Item<$w>> {
            // SAFETY: the query is borrowed mutably, or consumed, for as long as the item lives.
            unsafe { $this.0.get(entity) }
        }

        /// The data of several entities at once.
        ///
        /// # Errors
        /// [`RepeatedEntity`](crate::Error::RepeatedEntity), and as for [`get`](Self::get).
        #[doc(alias = "get_many_mut")]
        pub fn get_disjoint_mut<const N: usize>($($write)+, entities: [Entity; N]) -> Result<[D::Item<$w>; N]> {
            // SAFETY: the query is borrowed mutably, or consumed, for as long as the items live.
            unsafe { $this.0.get_disjoint(entities) }
        }

        /// The only match.
        ///
        /// # Errors
        /// [`NotSingle`](crate::Error::NotSingle).
        pub fn single_mut($($write)+) -> Result<D::Item<$w>> {
            // SAFETY: the query is borrowed mutably, or consumed, for as long as the item lives.
            unsafe { $this.0.single() }
        }

        /// As [`slices`](Self::slices), with `&mut [T]` for each `&mut T`. All of a tracked column
        /// is marked.
        pub fn slices_mut($($write)+) -> impl Iterator<Item = D::Lane<$w>>
        where
            D: SliceData,
        {
            const { RawQuery::<D, F>::assert_sliceable() };
            // SAFETY: whole tables match, and the query is borrowed mutably, or consumed, for as long
            // as the slices live.
            unsafe { $this.0.slices() }
        }
    };
}
pub(super) use query_methods;
