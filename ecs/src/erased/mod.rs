//! Values whose type is known only at run time, and the memory that holds them.
//!
//! Every value here is `Send + Sync + 'static`, is described by a [`Vtable`], and is dropped
//! exactly once, also when another value's `Drop` panics.

mod buffer;
mod list;
#[cfg(feature = "serde")]
mod queue;
#[cfg(feature = "serde")]
mod slice;
mod value;
mod vtable;

pub use buffer::{Buffer, Cloned, copy_in_turn, copy_value};
pub use list::ValueList;
#[cfg(feature = "serde")]
pub use queue::ValueQueue;
#[cfg(feature = "serde")]
pub use slice::ValueSlice;
pub use value::{Owned, ValueMut, ValueRef};
pub use vtable::{Cloner, Debugger, Vtable};
