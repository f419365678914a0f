//! A map that can be added to through a shared reference, without a lock.

use alloc::boxed::Box;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;
use core::ptr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr};

struct Node<K, V> {
    key: K,
    value: V,
    next: *mut Node<K, V>,
}

/// A hash map of `N` linked lists. Through `&self` a list only gains nodes at its head, so references
/// to values stay valid. Nodes are freed only through `&mut self`.
pub struct OnceMap<K, V, const N: usize> {
    heads: [AtomicPtr<Node<K, V>>; N],
    /// Whether anything was inserted since the last `clear`.
    used: AtomicBool,
    owns: PhantomData<*mut (K, V)>,
}

// SAFETY: the map owns its nodes, so sending it sends only keys and values, which are `Send`.
unsafe impl<K: Send, V: Send, const N: usize> Send for OnceMap<K, V, N> {}
// SAFETY: nodes are published with release and acquire ordering. Other threads may read an entry
// (`Sync`), and a thread other than the one that added it may drop it (`Send`).
unsafe impl<K: Send + Sync, V: Send + Sync, const N: usize> Sync for OnceMap<K, V, N> {}

impl<K, V, const N: usize> OnceMap<K, V, N> {
    pub const fn new() -> Self {
        Self {
            heads: [const { AtomicPtr::new(ptr::null_mut()) }; N],
            used: AtomicBool::new(false),
            owns: PhantomData,
        }
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        // SAFETY: a published node is not changed or freed while the map is borrowed.
        let node = |node: *mut Node<K, V>| unsafe { node.as_ref() };
        let chain = move |first| core::iter::successors(node(first), move |last| node(last.next));
        self.heads.iter().flat_map(move |head| chain(head.load(Acquire))).map(|node| &node.value)
    }

    pub fn for_each_mut(&mut self, mut visit: impl FnMut(&mut V)) {
        if !*self.used.get_mut() {
            return;
        }
        for head in &mut self.heads {
            let mut next = *head.get_mut();
            // SAFETY: each node is a leaked box in one chain, and the map is borrowed mutably.
            while let Some(node) = unsafe { next.as_mut() } {
                visit(&mut node.value);
                next = node.next;
            }
        }
    }

    pub fn clear(&mut self) {
        if !core::mem::take(self.used.get_mut()) {
            return;
        }
        for head in &mut self.heads {
            let mut node = core::mem::take(head.get_mut());
            while !node.is_null() {
                // SAFETY: each node is a leaked box in one chain, and nothing borrows the map.
                node = unsafe { Box::from_raw(node) }.next;
            }
        }
    }
}

impl<K: Hash + Eq + Copy, V, const N: usize> OnceMap<K, V, N> {
    #[inline(always)]
    fn head(&self, key: K) -> &AtomicPtr<Node<K, V>> {
        &self.heads[(hash_of(&key) >> 40) as usize % N]
    }

    #[inline(always)]
    fn find(&self, mut node: *mut Node<K, V>, key: K) -> Option<&V> {
        // SAFETY: a published node is not changed or freed while the map is borrowed.
        while let Some(found) = unsafe { node.as_ref() } {
            if found.key == key {
                return Some(&found.value);
            }
            node = found.next;
        }
        None
    }

    #[inline(always)]
    pub fn get(&self, key: K) -> Option<&V> {
        self.find(self.head(key).load(Acquire), key)
    }

    /// Adds `value`, unless another thread was first. Returns the value that the map holds.
    #[cold]
    pub fn insert(&self, key: K, value: V) -> &V {
        self.used.store(true, Relaxed);
        let head = self.head(key);
        let node = Box::into_raw(Box::new(Node { key, value, next: ptr::null_mut() }));
        loop {
            let first = head.load(Acquire);
            if let Some(found) = self.find(first, key) {
                // SAFETY: the node was never published.
                drop(unsafe { Box::from_raw(node) });
                return found;
            }
            // SAFETY: the node is ours until the exchange succeeds, and then lives as the map does.
            unsafe {
                (*node).next = first;
                if head.compare_exchange(first, node, Release, Relaxed).is_ok() {
                    return &(*node).value;
                }
            }
        }
    }
}

impl<K, V, const N: usize> Drop for OnceMap<K, V, N> {
    fn drop(&mut self) {
        self.clear();
    }
}

/// A cheap hash for type ids and addresses. The compiler reduces it to a constant if the key is one.
#[inline(always)]
pub fn hash_of(key: &impl Hash) -> u64 {
    struct Multiply(u64);
    impl Hasher for Multiply {
        #[inline(always)]
        fn finish(&self) -> u64 {
            self.0
        }
        #[inline(always)]
        fn write_u64(&mut self, word: u64) {
            self.0 = (self.0 ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
        #[inline(always)]
        fn write_usize(&mut self, word: usize) {
            self.write_u64(word as u64);
        }
        #[inline]
        fn write(&mut self, bytes: &[u8]) {
            bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
        }
    }
    let mut hasher = Multiply(0);
    key.hash(&mut hasher);
    hasher.finish()
}
