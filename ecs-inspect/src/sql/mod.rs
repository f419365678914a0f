//! A manager as read-only SQL tables, by SQLite's virtual tables.
//!
//! Each query opens an empty database in memory, in which `schema` names a table for each type and `table`
//! reads it from the manager. Nothing is copied.

mod cell;
mod heap;
mod rows;
mod schema;
mod source;
mod table;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{error, fmt};

use ecs::{EntityManager, Error};
use heap::{HeapShare, used_bytes};
pub use rows::{Rows, SqlValue};
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::{Connection, ErrorCode};
pub(crate) use schema::{Outline, outline};

/// The most that the rows of a result may take.
const RESULT_BYTES: usize = 64 << 20;
const LONGEST_TEXT: i32 = 64 << 10;
const REFUSALS: [&str; 2] = [" may not be modified", "not authorized to use function"];

/// Runs one `SELECT` on a manager, within the default [`SqlLimits`].
///
/// There is a table for each component, one for each relation, and `entities`.
///
/// ```standalone_crate
/// # use ecs::prelude::*;
/// #[derive(Component, serde::Serialize, serde::Deserialize)]
/// struct Health {
///     now: u32,
/// }
///
/// let mut world = EntityManager::new();
/// world.spawn((Name::new("orc"), Health { now: 3 }))?;
/// world.spawn((Name::new("elf"), Health { now: 9 }))?;
///
/// let hurt = ecs_inspect::sql(&world, "SELECT name, now FROM Health JOIN entities USING (entity) WHERE now < 5")?;
/// assert_eq!(hurt.columns(), ["name", "now"]);
/// assert_eq!(hurt.rows(), [["orc".into(), 3.into()]]);
/// println!("{hurt}");
/// # Ok::<(), ecs::BoxError>(())
/// ```
///
/// # Errors
/// If the text is not one statement that only reads, or a limit is passed.
pub fn sql(world: &EntityManager, text: &str) -> Result<Rows, SqlError> {
    SqlLimits::new().run(world, text)
}

/// Why a query has no result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SqlError {
    /// SQLite refused the text, or a value could not be read.
    #[non_exhaustive]
    Invalid {
        /// Why.
        message: String,
    },
    /// The statement would write, attach, load or configure something.
    NotReadOnly,
    /// It ran past the limit of time.
    #[non_exhaustive]
    TooSlow {
        /// That limit.
        limit: Duration,
    },
    /// Its text, a value, its result or its working memory is too large.
    #[non_exhaustive]
    TooLarge,
}

impl fmt::Display for SqlError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid { message } => f.write_str(message),
            Self::NotReadOnly => f.write_str("SQL can only read here: write one `SELECT`"),
            Self::TooSlow { limit } => {
                write!(f, "the query was stopped after {limit:?}; narrow it with `WHERE` or `LIMIT`")
            }
            Self::TooLarge => {
                f.write_str("the query's text, a value in it, its result or its working memory is too large")
            }
        }
    }
}

impl error::Error for SqlError {}

/// SQLite's message, and for a table that is missing what the manager knows of that name.
fn invalid(world: &EntityManager, mut message: String) -> SqlError {
    if let Some(name) = message.strip_prefix("no such table: ")
        && let Err(why @ (Error::AmbiguousName { .. } | Error::UnknownComponent { suggestion: Some(_), .. })) =
            world.component_info(name)
    {
        message = format!("{message}; {why}");
    }
    SqlError::Invalid { message }
}

/// What SQLite's callbacks find out about a query.
#[derive(Default)]
struct Notes {
    is_out_of_memory: AtomicBool,
    /// The tables of transient types, and the first that is read.
    transient: Vec<&'static str>,
    transient_read: OnceLock<&'static str>,
}

/// How much one query may do. By default: 5 seconds, 10,000 rows, and values of 1 MiB.
#[derive(Clone, Copy, Debug)]
#[must_use = "limits do nothing until a query is run with them"]
pub struct SqlLimits {
    time: Duration,
    rows: usize,
    value_bytes: usize,
    /// The most memory that SQLite may take, as for sorting.
    working_bytes: i64,
}

impl Default for SqlLimits {
    fn default() -> Self {
        Self::new()
    }
}

impl SqlLimits {
    /// The defaults.
    pub fn new() -> Self {
        Self { time: Duration::from_secs(5), rows: 10_000, value_bytes: 1 << 20, working_bytes: 256 << 20 }
    }

    /// Sets the time after which a query is stopped with an error.
    pub fn time(self, time: Duration) -> Self {
        Self { time, ..self }
    }

    /// Sets the most rows of a result. Further ones are left out, and it [says so](Rows::is_truncated).
    pub fn rows(self, rows: usize) -> Self {
        Self { rows, ..self }
    }

    pub(crate) fn memory(self, value_bytes: usize, working_bytes: i64) -> Self {
        Self { value_bytes, working_bytes, ..self }
    }

    /// As [`sql()`], within these limits.
    ///
    /// # Errors
    /// As for `sql`.
    pub fn run(self, world: &EntityManager, text: &str) -> Result<Rows, SqlError> {
        self.run_noting_transient(world, text).0
    }

    /// Also returns the name of a transient type that the query reads, if there is one.
    pub(crate) fn run_noting_transient(
        self,
        world: &EntityManager,
        text: &str,
    ) -> (Result<Rows, SqlError>, Option<&'static str>) {
        let tables = schema::tables(world);
        let transient = tables.iter().filter(|table| table.1.info().is_some_and(|info| info.is_transient()));
        let notes =
            Arc::new(Notes { transient: transient.map(|table| table.0).collect(), ..Notes::default() });
        let _share = HeapShare::new(self.working_bytes);
        let result = table::with_database(world, &tables, self.value_bytes, |database| {
            self.restrict(database, Arc::clone(&notes))?;
            self.query(database, text)
        });
        let result = result.unwrap_or_else(|error| {
            Err(match (error.sqlite_error_code(), error) {
                (Some(ErrorCode::OperationInterrupted), _) if !notes.is_out_of_memory.load(Relaxed) => {
                    SqlError::TooSlow { limit: self.time }
                }
                (Some(ErrorCode::OperationInterrupted | ErrorCode::OutOfMemory | ErrorCode::TooBig), _) => {
                    SqlError::TooLarge
                }
                (Some(ErrorCode::AuthorizationForStatementDenied), _) => SqlError::NotReadOnly,
                (_, rusqlite::Error::SqlInputError { error, .. })
                    if error.code == ErrorCode::AuthorizationForStatementDenied =>
                {
                    SqlError::NotReadOnly
                }
                // SQLite gives these two refusals no code of their own.
                (_, error) if REFUSALS.iter().any(|words| error.to_string().contains(words)) => {
                    SqlError::NotReadOnly
                }
                (_, rusqlite::Error::MultipleStatement) => {
                    SqlError::Invalid { message: "write one statement at a time".into() }
                }
                (_, rusqlite::Error::SqlInputError { msg: message, .. }) => invalid(world, message),
                (_, error) => invalid(world, error.to_string()),
            })
        });
        (result, notes.transient_read.get().copied())
    }

    fn restrict(self, database: &mut Connection, notes: Arc<Notes>) -> rusqlite::Result<()> {
        database.execute_batch("PRAGMA temp_store = MEMORY; PRAGMA query_only = ON")?;
        database.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
        database.set_limit(Limit::SQLITE_LIMIT_SQL_LENGTH, LONGEST_TEXT)?;
        database.set_limit(Limit::SQLITE_LIMIT_LENGTH, self.value_bytes.try_into().unwrap_or(i32::MAX))?;
        database.set_limit(Limit::SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 256)?;
        database.set_limit(Limit::SQLITE_LIMIT_EXPR_DEPTH, 100)?;
        let shared = Arc::clone(&notes);
        database.authorizer(Some(move |context: AuthContext<'_>| match context.action {
            AuthAction::Function { function_name: "load_extension" | "fts3_tokenizer" } => {
                Authorization::Deny
            }
            AuthAction::Read { table_name, .. } => {
                if let Some(name) = shared.transient.iter().find(|name| name.eq_ignore_ascii_case(table_name))
                {
                    _ = shared.transient_read.set(name);
                }
                Authorization::Allow
            }
            AuthAction::Select | AuthAction::Function { .. } | AuthAction::Recursive => Authorization::Allow,
            _ => Authorization::Deny,
        }))?;
        // This keeps a query that has begun to run from taking the shares of others.
        let (start, used_at_start) = (Instant::now(), used_bytes());
        let must_stop = move || {
            notes.is_out_of_memory.store(used_bytes() - used_at_start > self.working_bytes, Relaxed);
            notes.is_out_of_memory.load(Relaxed) || start.elapsed() > self.time
        };
        database.progress_handler(100, Some(must_stop))
    }

    fn query(self, database: &Connection, text: &str) -> rusqlite::Result<Result<Rows, SqlError>> {
        let mut statement = database.prepare(text)?;
        if !statement.readonly() {
            return Ok(Err(SqlError::NotReadOnly));
        } else if statement.column_count() == 0 {
            return Ok(Err(SqlError::Invalid { message: "there is no `SELECT` in the text".into() }));
        }
        let columns = Vec::from_iter(statement.column_names().map(String::from));
        let (mut found, mut rows, mut bytes) = (statement.query([])?, Vec::new(), 0);
        while let Some(row) = found.next()? {
            if rows.len() == self.rows {
                return Ok(Ok(Rows { columns, rows, truncated: true }));
            }
            let mut values = Vec::with_capacity(columns.len());
            for column in 0..columns.len() {
                let value = SqlValue::from_sqlite(row.get_ref(column)?);
                bytes += size_of::<SqlValue>() + value.heap_bytes();
                if bytes > RESULT_BYTES {
                    return Ok(Err(SqlError::TooLarge));
                }
                values.push(value);
            }
            rows.push(values);
        }
        Ok(Ok(Rows { columns, rows, truncated: false }))
    }
}
