//! Queries: which entities, which of their components, and the loops that visit them.
//!
//! A query is sound because its description has passed the analysis on real types, and because
//! whoever made its [`RunContext`] keeps everything else away from what the description names.
//!
//! [`Fetch`] is the trait of query data and filters, and [`OncePerRun`] that of a system's other
//! parameters. [`Param`] joins the two in a system's list of parameters.

mod adhoc;
mod columns;
mod context;
mod data;
mod fetch;
mod filter;
mod group;
mod iter;
mod kernel;
mod many;
mod methods;
mod narrow;
mod once;
mod option;
mod param;
mod raw;
mod set;
mod single;
mod system;
mod threads;
pub(crate) mod tile;
#[cfg(feature = "std")]
mod tuner;
mod tuple;
mod versions;
mod walk;
mod write;

pub use adhoc::{QueryMut, QueryRef};
pub use context::RunContext;
pub(crate) use context::verify;
use data::SliceItem;
pub use data::{Has, QueryData, ReadOnlyData, SliceData};
pub use fetch::{EntityRow, Fetch};
pub(crate) use fetch::{no_slices, same_for_each_row};
pub use filter::{Added, Changed, Or, QueryFilter, With, Without};
pub(crate) use filter::{DataAsFilter, FilterAsData, misplaced};
pub use group::{fields_of_row, fields_of_run, forward_to_tuple};
pub use iter::QueryIter;
pub(crate) use kernel::ParamList;
use narrow::{Parent, Visits};
pub use once::{OncePerRun, SystemParam};
pub(crate) use once::{acts_as_borrow, once_items, system_param};
pub(crate) use param::{ColumnsOf, CursorOf, FetchedOf, StateOf};
pub use param::{Param, param_items};
use raw::RawQuery;
pub use set::QuerySet;
pub use single::Single;
pub use system::Query;
pub(crate) use threads::{AssertSync, MAX_PIECES, ThreadSettings, Workers};
pub use tile::ColumnVisitor;
pub(crate) use versions::{Tiled, Versions};
pub(crate) use walk::{RowWalk, Selection};
pub use write::Mut;

/// The data that `Query::iter` yields for a query of `D`.
type Twin<D> = <<D as QueryData>::ReadOnly as QueryData>::__Twin;

/// What a query of `D` yields for one entity, such as `(&'w mut A, &'w B)`. It is for generic code.
pub type QueryItem<'w, D> = <D as Param>::Item<'w>;
