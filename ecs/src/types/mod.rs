//! What is known of each component, resource, event and relation type.

mod by_type;
pub(crate) mod component;
mod describe;
mod detect;
mod info;
pub mod registry;
mod subject;

pub(crate) use by_type::{ByType, slot_for};
pub use component::Component;
pub use describe::{Cast, Describe, Descriptor, Requirement};
pub use detect::{Detect, NotDetected};
pub use info::{ComponentInfo, InfoCell};
pub use subject::{Kind, Rules, Subject};

/// The number of a type among those of its kind, in this process. It never shows in any order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeIndex(pub(crate) u32);

impl TypeIndex {
    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}
