//! Values of mixed types, owned in one reusable buffer.

use alloc::alloc::Layout;
use alloc::vec::Vec;

use super::{Buffer, Owned, ValueRef, Vtable, copy_value};
use crate::support::drain_past_panics;

struct Entry<Tag> {
    offset: usize,
    /// `None` once the value is taken.
    vtable: Option<&'static Vtable>,
    tag: Tag,
}

/// A list of values, each with a tag. Those not taken out are dropped in order.
pub struct ValueList<Tag> {
    buffer: Buffer,
    /// How many bytes of the buffer are in use.
    used: usize,
    entries: Vec<Entry<Tag>>,
    /// Whether any value that was pushed needs dropping.
    drops: bool,
}

impl<Tag> Default for ValueList<Tag> {
    fn default() -> Self {
        Self { buffer: Buffer::default(), used: 0, entries: Vec::new(), drops: false }
    }
}

impl<Tag> ValueList<Tag> {
    #[inline]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Adds an entry, and returns where its value must be written at once.
    #[inline]
    fn claim(&mut self, vtable: &'static Vtable, tag: Tag) -> *mut u8 {
        let (layout, room) = (vtable.layout(), self.buffer.layout());
        // Sizes are below `isize::MAX`, and alignments far below, so nothing overflows.
        let offset = (self.used + layout.align() - 1) & !(layout.align() - 1);
        let end = offset.saturating_add(layout.size());
        if end > room.size() || layout.align() > room.align() {
            self.grow(end, layout.align());
        }
        self.entries.push(Entry { offset, vtable: Some(vtable), tag });
        self.used = end;
        self.drops |= vtable.needs_drop();
        // SAFETY: the buffer is at least `end` long.
        unsafe { self.buffer.as_ptr().add(offset) }
    }

    /// The buffer's alignment never falls, so the values in it stay aligned.
    #[cold]
    fn grow(&mut self, size: usize, align: usize) {
        let old = self.buffer.layout();
        let size = if size > old.size() { size.max(2 * old.size()).max(256) } else { old.size() };
        let layout = Layout::from_size_align(size, align.max(old.align()).max(16));
        self.buffer.grow(layout.expect("values that exist fit in memory"), self.used);
    }

    #[inline]
    pub fn push<T: Send + Sync + 'static>(&mut self, value: T, tag: Tag) {
        // SAFETY: `claim` returns unused memory with the size and alignment of `T`.
        unsafe { self.claim(Vtable::bare::<T>(), tag).cast::<T>().write(value) }
    }

    pub fn push_owned(&mut self, value: Owned, tag: Tag) {
        let vtable = value.as_ref().vtable();
        // SAFETY: the buffer holds the value, lives until the end of the statement, and does not drop
        // it.
        unsafe { self.push_raw(value.into_buffer().as_ptr(), vtable, tag) }
    }

    /// # Safety
    /// `source` points to a value of `vtable`'s type outside this list, which is not used again.
    #[inline]
    pub unsafe fn push_raw(&mut self, source: *const u8, vtable: &'static Vtable, tag: Tag) {
        // SAFETY: `source` is a value outside this list, and `claim` returns room for it inside.
        unsafe { copy_value(source, self.claim(vtable, tag), vtable.layout().size()) }
    }

    /// Moves every value of `other` to the end of this list.
    pub fn append(&mut self, other: &mut Self)
    where
        Tag: Copy,
    {
        for index in 0..other.len() {
            if let Some((value, vtable)) = other.take_raw(index) {
                // SAFETY: the value was just taken from another list.
                unsafe { self.push_raw(value, vtable, other.entries[index].tag) }
            }
        }
        other.clear();
    }

    /// Moves the value at `index` to the end of `other`, unless it was taken.
    #[cfg(feature = "serde")]
    #[inline]
    pub fn move_to(&mut self, index: usize, other: &mut Self)
    where
        Tag: Copy,
    {
        if let Some((value, vtable)) = self.take_raw(index) {
            // SAFETY: the value was just taken from another list.
            unsafe { other.push_raw(value, vtable, self.entries[index].tag) }
        }
    }

    /// Moves the values for whose tag `leaves` holds to the end of `other`, and removes their entries.
    pub fn move_where(&mut self, leaves: impl Fn(&Tag) -> bool, other: &mut ValueList<()>) {
        for index in 0..self.len() {
            if leaves(self.tag(index))
                && let Some((value, vtable)) = self.take_raw(index)
            {
                // SAFETY: the value was just taken from another list.
                unsafe { other.push_raw(value, vtable, ()) }
            }
        }
        self.entries.retain(|entry| entry.vtable.is_some());
    }

    #[inline]
    pub fn tag(&self, index: usize) -> &Tag {
        &self.entries[index].tag
    }

    #[inline]
    pub fn tags(&self) -> impl DoubleEndedIterator<Item = &Tag> + ExactSizeIterator + Clone {
        self.entries.iter().map(|entry| &entry.tag)
    }

    pub fn sort_by(&mut self, mut compare: impl FnMut(&Tag, &Tag) -> core::cmp::Ordering) {
        self.entries.sort_unstable_by(|a, b| compare(&a.tag, &b.tag));
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<ValueRef<'_>> {
        let entry = &self.entries[index];
        // SAFETY: an entry with a vtable has a live value at its offset.
        Some(unsafe { ValueRef::new(self.buffer.as_ptr().add(entry.offset), entry.vtable?) })
    }

    /// Passes ownership of a value to the caller, who must move it out before the list next changes, or
    /// else leak it. Returns `None` if it was already taken.
    #[inline]
    pub fn take_raw(&mut self, index: usize) -> Option<(*mut u8, &'static Vtable)> {
        let entry = &mut self.entries[index];
        // SAFETY: `claim` made the buffer at least as long as the entry's offset, and it never shrinks.
        Some((unsafe { self.buffer.as_ptr().add(entry.offset) }, entry.vtable.take()?))
    }

    /// The value at `index`, if it is a `T` and is still there.
    #[inline]
    pub fn take<T: 'static>(&mut self, index: usize) -> Option<T> {
        self.entries.get(index)?.vtable.filter(|vtable| vtable.is::<T>())?;
        // SAFETY: the value is a `T`, as just checked, and `take_raw` passes its ownership to us.
        self.take_raw(index).map(|(value, _)| unsafe { value.cast::<T>().read() })
    }

    /// The same into `slot`, with fewer copies on the stack. If there is none, `slot` stays as it is.
    #[inline]
    pub fn take_into<T: 'static>(&mut self, index: usize, slot: &mut Option<T>) {
        if self.entries.get(index).and_then(|entry| entry.vtable).is_some_and(Vtable::is::<T>)
            && let Some((value, _)) = self.take_raw(index)
        {
            // SAFETY: the value is a `T`, as just checked, and `take_raw` passes its ownership to us.
            *slot = Some(unsafe { value.cast::<T>().read() });
        }
    }

    pub fn take_owned(&mut self, index: usize) -> Option<Owned> {
        // SAFETY: `take_raw` returns a live value with its vtable, which the list will not use again.
        self.take_raw(index).map(|(value, vtable)| unsafe { Owned::read(value, vtable) })
    }

    /// Drops every value that is left, and keeps the memory.
    #[inline]
    pub fn clear(&mut self) {
        if self.drops {
            self.drop_values();
        }
        self.entries.clear();
        self.used = 0;
    }

    fn drop_values(&mut self) {
        self.entries.reverse();
        drain_past_panics(self, |list| {
            let Some(entry) = list.entries.pop() else {
                (list.used, list.drops) = (0, false);
                return false;
            };
            if let Some(vtable) = entry.vtable {
                // SAFETY: an entry with a vtable has a live value, and popping it prevents a second drop.
                unsafe { vtable.drop(list.buffer.as_ptr().add(entry.offset), 1) }
            }
            true
        });
    }
}

impl<Tag> Drop for ValueList<Tag> {
    fn drop(&mut self) {
        self.clear();
    }
}
