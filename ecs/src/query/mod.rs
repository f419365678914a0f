//! Queries: which entities, which of their components, and the loops that visit them.
//!
//! A query is sound because its description has passed the analysis on real types, and because
//! whoever made its [`RunContext`] has granted it everything that the description names.

mod adhoc;
mod data;
mod filter;
mod iter;
mod kernel;
mod param;
mod raw;
mod set;
mod source;
mod system;
mod threads;
mod tuple;
mod write;

pub use adhoc::{QueryMut, QueryRef};
pub use data::{Has, QueryData, ReadOnlyData, SliceData};
pub use filter::{Added, Changed, Or, QueryFilter, With, Without};
pub use iter::QueryIter;
pub use param::{Param, Place, RunContext, assemble};
pub(crate) use param::{as_declared, plain_lane, verify};
pub(crate) use raw::RawQuery;
pub use set::QuerySet;
pub use system::Query;
pub(crate) use threads::{AssertSync, MAX_PIECES, Workers};
pub use write::Mut;

/// What a query of `D` yields for one entity, such as `(&'w mut A, &'w B)`. It is for generic code.
pub type QueryItem<'w, D> = <D as Param>::Item<'w>;
