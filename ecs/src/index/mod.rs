//! Indexes: entities by the value of a component.

mod calls;
#[allow(unsafe_code)]
mod param;
pub(crate) mod store;

use alloc::boxed::Box;

pub use param::Lookup;
use store::{Keyed, NewIndex, OrderedIndex};

use crate::types::{Component, Describe, Extension};

/// A component with `#[component(index)]`, by whose value entities can be found.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no index",
    label = "cannot be looked up by value",
    note = "add `#[component(index)]` to `{Self}`"
)]
pub trait Indexed: Component {
    #[doc(hidden)]
    type __Index: Keyed<Self>;
}

/// A component with `#[component(index(ordered))]`, by whose range entities can be found.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no ordered index",
    label = "cannot be looked up by range",
    note = "add `#[component(index(ordered))]` to `{Self}`"
)]
pub trait Ordered: Indexed<__Index = OrderedIndex<Self>> + Ord {}

#[diagnostic::do_not_recommend]
impl<T: Indexed<__Index = OrderedIndex<T>> + Ord> Ordered for T {}

impl<T> Describe<T> {
    /// `index`.
    pub const fn index(mut self, unique: bool) -> Self
    where
        T: Indexed,
    {
        self.0.new_index = Extension(Some(const { &NewIndex(|| Box::new(T::__Index::default())) }));
        self.0.unique = unique;
        self
    }
}
