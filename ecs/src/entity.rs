//! The entity id: a slot index, the generation of that slot, and the tag of its manager.

use core::cmp::Ordering;
use core::fmt;
use core::num::NonZeroU64;
use core::str::FromStr;

use crate::error::Error;

const GENERATION_MASK: u32 = (1 << 24) - 1;

/// The id of an entity: an 8-byte integer, as is `Option<Entity>`.
///
/// It prints and parses as `12v1` (slot 12, generation 1), or as `12v1@3` when its manager has
/// the tag 3. Ids sort by index first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
#[doc(alias = "EntityId")]
pub struct Entity(NonZeroU64);

impl Entity {
    /// An id that no manager hands out, for a field that has no entity to name yet.
    #[doc(alias = "PLACEHOLDER", alias = "DANGLING")]
    pub const DEAD: Self = Self::first(u32::MAX, 0);

    /// The last generation of a slot, which is retired when that entity dies.
    pub(crate) const LAST_GENERATION: u32 = (1 << 20) - 1;

    /// One of many ids that share the slot of [`DEAD`](Self::DEAD), and so are never alive. They sort by
    /// `number`, after `DEAD`.
    #[cfg(feature = "serde")]
    pub(crate) fn distinct_dead(number: usize) -> Self {
        const PER_TAG: usize = GENERATION_MASK as usize - 1;
        Self::from_parts(u32::MAX, (number % PER_TAG) as u32 + 2, (number / PER_TAG) as u8)
            .expect("the generation is in range")
    }

    /// The first id of a slot.
    #[inline]
    pub(crate) const fn first(index: u32, tag: u8) -> Self {
        let bits = (tag as u64) << 56 | 1 << 32 | index as u64;
        Self(NonZeroU64::new(bits).expect("the generation is 1"))
    }

    /// The id with these parts, if the generation is a valid one.
    #[inline]
    pub(crate) const fn from_parts(index: u32, generation: u32, tag: u8) -> Option<Self> {
        if generation > GENERATION_MASK {
            return None;
        }
        Self::from_bits((tag as u64) << 56 | (generation as u64) << 32 | index as u64)
    }

    /// The id as an integer, which [`from_bits`](Self::from_bits) turns back.
    #[inline]
    #[must_use]
    pub const fn to_bits(self) -> u64 {
        self.0.get()
    }

    /// The id that [`to_bits`](Self::to_bits) gave, or `None` for bits that no id has.
    #[inline]
    #[must_use]
    pub const fn from_bits(bits: u64) -> Option<Self> {
        match NonZeroU64::new(bits) {
            Some(id) if (bits >> 32) as u32 & GENERATION_MASK != 0 => Some(Self(id)),
            _ => None,
        }
    }

    /// The slot: small, and unique among the live entities of one manager.
    #[inline]
    #[must_use]
    pub const fn index(self) -> u32 {
        self.0.get() as u32
    }

    /// Which occupant of its slot this entity is, counting from 1.
    #[inline]
    #[must_use]
    pub const fn generation(self) -> u32 {
        self.stamp() & GENERATION_MASK
    }

    /// The tag of the manager that made this id.
    #[inline]
    #[must_use]
    pub const fn tag(self) -> u8 {
        (self.0.get() >> 56) as u8
    }

    /// The tag in the top byte, and the generation below it.
    #[inline]
    pub(crate) const fn stamp(self) -> u32 {
        (self.0.get() >> 32) as u32
    }

    /// The next id of the same slot, unless its generations have run out.
    #[inline]
    pub(crate) fn successor(self) -> Option<Self> {
        (self.generation() < Self::LAST_GENERATION).then(|| Self(self.0.saturating_add(1 << 32)))
    }
}

impl Ord for Entity {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.to_bits().rotate_left(32).cmp(&other.to_bits().rotate_left(32))
    }
}

impl PartialOrd for Entity {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let write = |out: &mut dyn fmt::Write| {
            write!(out, "{}v{}", self.index(), self.generation())?;
            if self.tag() == 0 { Ok(()) } else { write!(out, "@{}", self.tag()) }
        };
        if f.width().is_none() {
            return write(f);
        }
        let mut text = alloc::string::String::new();
        write(&mut text)?;
        f.pad(&text)
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Entity {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        /// The number at the start, and what follows it.
        fn number(text: &[u8]) -> Option<(u32, &[u8])> {
            let (digits, rest) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
            let push = |number: u32, digit: &u8| number.checked_mul(10)?.checked_add((digit - b'0').into());
            Some((digits.iter().try_fold(0, push).filter(|_| !digits.is_empty())?, rest))
        }
        let parse = || {
            let (index, rest) = number(text.as_bytes())?;
            let (generation, rest) = number(rest.strip_prefix(b"v")?)?;
            let (tag, rest) = rest.strip_prefix(b"@").map_or(Some((0, rest)), number)?;
            Self::from_parts(index, generation, tag.try_into().ok()?).filter(|_| rest.is_empty())
        };
        parse().ok_or_else(|| Error::InvalidId { text: text.into() })
    }
}
