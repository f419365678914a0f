//! The virtual table: what SQLite calls to plan a query and to read rows.
//!
//! A plan only narrows the rows that are offered. SQLite still tests each constraint itself, so a result is
//! that of a scan.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ffi::{CStr, CString, c_int};
use std::panic::RefUnwindSafe;
use std::ptr::NonNull;

use ecs::EntityManager;
use rusqlite::types::{Value as Cell, ValueRef};
use rusqlite::vtab::{
    Context, Filters, IndexConstraintOp, IndexInfo, Module, VTab, VTabConnection, VTabCursor,
};
use rusqlite::{Connection, Error, Result, ffi};
use serde_json::Value;

use super::cell::to_json;
use super::schema::{Layout, Shape};
use super::source::{Row, RowIter, Source};
use crate::show::{self, NoJson};

/// A table of a manager that outlives the database.
#[derive(Clone, Copy)]
struct Binding {
    world: NonNull<EntityManager>,
    source: Source,
    longest_value: usize,
}

// SAFETY: it stands for a `&EntityManager`, which is `Send` and `Sync`.
unsafe impl Send for Binding {}
// SAFETY: it stands for a `&EntityManager`, which is `Send` and `Sync`.
unsafe impl Sync for Binding {}
// The manager is only read.
impl RefUnwindSafe for Binding {}

impl Binding {
    fn world(&self) -> &EntityManager {
        // SAFETY: only `with_database` makes a binding. It borrows the manager until it has closed the
        // database, which owns every copy.
        unsafe { self.world.as_ref() }
    }
}

/// Runs `work` on a database that has these tables of `world`, and nothing else.
///
/// The tables point to `world`, so `work` must leave the connection where it is.
pub(super) fn with_database<T>(
    world: &EntityManager,
    tables: &[(&str, Source)],
    longest_value: usize,
    work: impl FnOnce(&mut Connection) -> Result<T>,
) -> Result<T> {
    const MODULE: &Module<Table> = &Module::eponymous_only_module();
    let mut database = Connection::open_in_memory()?;
    for &(name, source) in tables {
        database.create_module(name, MODULE, Some(Binding { world: world.into(), source, longest_value }))?;
    }
    work(&mut database)
}

/// How the rows are found. SQLite carries it as a number.
#[derive(Clone, Copy)]
enum Plan {
    Scan,
    /// By the entity in the first column, or in the second.
    First,
    Second,
    /// By the index, given `value`, or given each field.
    Value,
    Fields,
}

const PLANS: [Plan; 5] = [Plan::Scan, Plan::First, Plan::Second, Plan::Value, Plan::Fields];

#[repr(C)]
struct Table {
    base: ffi::sqlite3_vtab,
    binding: Binding,
    layout: Layout,
    len: usize,
}

// SAFETY: `base` belongs to SQLite, which uses a table on one thread at a time. The rest is `Send`.
unsafe impl Send for Table {}

impl Table {
    /// The columns that must each be equal to something for a plan, or `None` if the table has no such way.
    fn needs(&self, plan: Plan) -> Option<std::ops::Range<usize>> {
        let (source, value) = (self.binding.source, self.layout.columns.len() - 1);
        // An index compares every field, so it serves only where each has a column.
        let index = source.info().filter(|info| info.is_indexed() && info.has_serde());
        let index = index.filter(|_| self.layout.has_every_field);
        match plan {
            Plan::Scan => Some(0..0),
            Plan::First => Some(0..1),
            Plan::Second => (source.entity_columns() == 2).then_some(1..2),
            Plan::Value => index.map(|_| value..value + 1),
            Plan::Fields => index.filter(|_| value > 1).map(|_| 1..value),
        }
    }

    /// The value that the arguments of a plan by index describe.
    fn wanted_value(&self, plan: Plan, arguments: &Filters<'_>) -> Option<Value> {
        let like: Value = serde_json::from_str(self.layout.sample.as_deref()?).ok()?;
        let mut cells = arguments.iter();
        match (plan, &self.layout.shape) {
            (Plan::Fields, Shape::Object(keys)) => keys
                .iter()
                .zip(cells)
                .map(|(key, cell)| Some((key.clone(), to_json(cell, &like[key])?)))
                .collect(),
            (Plan::Fields, Shape::Array(_)) => {
                cells.enumerate().map(|(position, cell)| to_json(cell, &like[position])).collect()
            }
            _ => to_json(cells.next()?, &like),
        }
    }
}

// SAFETY: it is `repr(C)`, and starts with `sqlite3_vtab`.
unsafe impl VTab for Table {
    type Aux = Binding;
    type Cursor<'a> = Cursor<'a>;

    fn connect(
        _: &mut VTabConnection,
        binding: Option<&Binding>,
        _: &str,
        _: &str,
        _: &str,
        _: &[&str],
    ) -> Result<(Cow<'static, CStr>, Self)> {
        let binding = *binding.expect("each module has one");
        let (layout, len) =
            (Layout::new(binding.world(), binding.source), binding.source.len(binding.world()));
        Ok((
            CString::new(layout.declaration())?.into(),
            Self { base: ffi::sqlite3_vtab::default(), binding, layout, len },
        ))
    }

    fn best_index(&self, info: &mut IndexInfo) -> Result<bool> {
        let equal_to = |column: usize| {
            let (position, _) = info.constraints().enumerate().find(|(position, constraint)| {
                constraint.is_usable()
                    && constraint.column() == column as c_int
                    && constraint.operator() == IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_EQ
                    && info
                        .collation(*position)
                        .is_ok_and(|collation| collation.eq_ignore_ascii_case("BINARY"))
            })?;
            Some(position)
        };
        let found = PLANS[1..]
            .iter()
            .find_map(|&plan| Some((plan, self.needs(plan)?.map(equal_to).collect::<Option<Vec<_>>>()?)));
        let (plan, constraints) = found.unwrap_or((Plan::Scan, Vec::new()));
        for (&constraint, argument) in constraints.iter().zip(1..) {
            info.constraint_usage(constraint).set_argv_index(argument);
        }
        let rows = if constraints.is_empty() { self.len + 10 } else { 2 };
        info.set_idx_num(plan as c_int);
        info.set_estimated_rows(rows as i64);
        info.set_estimated_cost(rows as f64);
        Ok(true)
    }

    fn open(&self) -> Result<Cursor<'_>> {
        Ok(Cursor {
            base: ffi::sqlite3_vtab_cursor::default(),
            table: self,
            rest: Box::new(std::iter::empty()),
            row: None,
            cells: OnceCell::new(),
        })
    }
}

#[repr(C)]
struct Cursor<'t> {
    base: ffi::sqlite3_vtab_cursor,
    table: &'t Table,
    rest: RowIter<'t>,
    row: Option<Row<'t>>,
    /// Of the row's value, once one is asked for. `None` if it is too long.
    cells: OnceCell<Option<Vec<Cell>>>,
}

impl Cursor<'_> {
    fn read_cells(&self) -> Option<Vec<Cell>> {
        let (Table { binding, layout, .. }, value) = (self.table, self.row?.1?);
        match show::json(value, binding.longest_value) {
            Ok(json) => Some(layout.cells(&json)),
            Err(NoJson::TooLong(_)) => None,
            // Its fields are `NULL`, and `value` has what `Debug` prints.
            Err(_) => {
                let mut cells = layout.cells("null");
                *cells.last_mut()? = show::debug(value, binding.longest_value).into();
                Some(cells)
            }
        }
    }
}

// SAFETY: it is `repr(C)`, and starts with `sqlite3_vtab_cursor`.
unsafe impl VTabCursor for Cursor<'_> {
    fn filter(&mut self, plan: c_int, _: Option<&CStr>, arguments: &Filters<'_>) -> Result<()> {
        let (table, plan) = (self.table, PLANS[plan as usize]);
        let (world, source) = (table.binding.world(), table.binding.source);
        self.rest = match plan {
            Plan::Scan => source.all(world),
            Plan::First | Plan::Second => {
                let entity = arguments.iter().next().and_then(|cell| cell.as_str().ok()?.parse().ok());
                source.by_entity(
                    world,
                    usize::from(matches!(plan, Plan::Second)),
                    entity.unwrap_or(ecs::Entity::DEAD),
                )
            }
            // Nothing equals `NULL`.
            Plan::Value | Plan::Fields if arguments.iter().any(|cell| cell == ValueRef::Null) => {
                Box::new(std::iter::empty())
            }
            Plan::Value | Plan::Fields => {
                let found =
                    table.wanted_value(plan, arguments).and_then(|value| source.by_value(world, value));
                found.unwrap_or_else(|| source.all(world))
            }
        };
        self.next()
    }

    fn next(&mut self) -> Result<()> {
        (self.row, self.cells) = (self.rest.next(), OnceCell::new());
        Ok(())
    }

    fn eof(&self) -> bool {
        self.row.is_none()
    }

    fn column(&self, context: &mut Context, column: c_int) -> Result<()> {
        let (Binding { source, .. }, (ends, _)) =
            (self.table.binding, self.row.expect("SQLite reads only rows that exist"));
        let Some(field) = (column as usize).checked_sub(source.keys().len()) else {
            return context.set_result(source.key(self.table.binding.world(), ends, column as usize));
        };
        let too_long = || Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_TOOBIG), None);
        context
            .set_result(&self.cells.get_or_init(|| self.read_cells()).as_ref().ok_or_else(too_long)?[field])
    }

    /// SQLite tells rows apart by it when it answers an `OR` by several look-ups.
    fn rowid(&self) -> Result<i64> {
        let [first, second] = self.row.map_or([0; 2], |(ends, _)| ends.map(|end| i64::from(end.index())));
        Ok(first << 32 | second)
    }
}
