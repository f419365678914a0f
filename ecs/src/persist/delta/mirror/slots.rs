//! A map by the sender's slots.
//!
//! A delta goes through them in ascending order, so neighbours share a page and stay in the cache. A list
//! would do that too, but one far slot could then take gigabytes.

use alloc::boxed::Box;

use hashbrown::HashMap;

const PAGE: u32 = 8;

#[derive(Clone)]
pub struct Slots<T>(HashMap<u32, Box<[Option<T>; PAGE as usize]>>);

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T> Slots<T> {
    #[inline]
    pub fn get(&self, slot: u32) -> Option<&T> {
        self.0.get(&(slot / PAGE))?[(slot % PAGE) as usize].as_ref()
    }

    #[inline]
    pub fn get_mut(&mut self, slot: u32) -> Option<&mut T> {
        self.0.get_mut(&(slot / PAGE))?[(slot % PAGE) as usize].as_mut()
    }

    /// Fills or empties a slot, and returns what it held.
    pub fn replace(&mut self, slot: u32, value: Option<T>) -> Option<T> {
        let page = self.0.entry(slot / PAGE).or_default();
        let old = core::mem::replace(&mut page[(slot % PAGE) as usize], value);
        if page.iter().all(Option::is_none) {
            self.0.remove(&(slot / PAGE));
        }
        old
    }

    /// The values, in no particular order.
    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.0.values().flat_map(|page| page.iter().flatten())
    }

    pub fn into_values(self) -> impl Iterator<Item = T> {
        self.0.into_values().flat_map(|page| (*page).into_iter().flatten())
    }
}
