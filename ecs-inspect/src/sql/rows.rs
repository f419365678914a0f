//! The result of a query.

use std::fmt;

use rusqlite::types::ValueRef;
use serde::Serialize;

/// One value of a result. An entity is text such as `12v1`, a `bool` is 0 or 1, and a nested value is JSON.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum SqlValue {
    /// `NULL`.
    Null,
    /// An integer.
    Integer(i64),
    /// A float.
    Real(f64),
    /// Text.
    Text(String),
    /// Bytes.
    Blob(Vec<u8>),
}

impl SqlValue {
    pub(super) fn from_sqlite(value: ValueRef<'_>) -> Self {
        match value {
            ValueRef::Null => Self::Null,
            ValueRef::Integer(integer) => Self::Integer(integer),
            ValueRef::Real(real) => Self::Real(real),
            ValueRef::Text(text) => Self::Text(String::from_utf8_lossy(text).into()),
            ValueRef::Blob(bytes) => Self::Blob(bytes.into()),
        }
    }

    pub(super) fn heap_bytes(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Blob(bytes) => bytes.len(),
            Self::Null | Self::Integer(_) | Self::Real(_) => 0,
        }
    }

    /// The value, if it is an integer.
    #[must_use]
    pub fn as_i64(&self) -> Option<i64> {
        if let Self::Integer(integer) = *self { Some(integer) } else { None }
    }

    /// The value, if it is a number.
    #[must_use]
    pub fn as_f64(&self) -> Option<f64> {
        if let Self::Real(real) = *self { Some(real) } else { self.as_i64().map(|integer| integer as f64) }
    }

    /// The value, if it is text.
    #[must_use]
    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

impl From<i64> for SqlValue {
    fn from(integer: i64) -> Self {
        Self::Integer(integer)
    }
}

impl From<f64> for SqlValue {
    fn from(real: f64) -> Self {
        Self::Real(real)
    }
}

impl From<&str> for SqlValue {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<ecs::Entity> for SqlValue {
    fn from(entity: ecs::Entity) -> Self {
        Self::Text(entity.to_string())
    }
}

impl fmt::Display for SqlValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.pad("NULL"),
            Self::Integer(integer) => integer.fmt(f),
            Self::Real(real) => fmt::Debug::fmt(real, f),
            Self::Text(text) => f.pad(text),
            Self::Blob(bytes) => write!(f, "{bytes:02x?}"),
        }
    }
}

/// The result of a query. `Display` prints it as a table.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Rows {
    pub(super) columns: Vec<String>,
    pub(super) rows: Vec<Vec<SqlValue>>,
    pub(super) truncated: bool,
}

impl Rows {
    /// The name of each column.
    #[must_use]
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Each row, with a value for each column.
    #[must_use]
    pub fn rows(&self) -> &[Vec<SqlValue>] {
        &self.rows
    }

    /// Whether there were more rows than [the limit](super::SqlLimits::rows).
    #[must_use]
    pub fn is_truncated(&self) -> bool {
        self.truncated
    }
}

/// The text on one line, with nothing that a terminal would obey.
fn printable(text: &impl ToString) -> String {
    let escape = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    text.to_string().chars().map(escape).collect()
}

impl fmt::Display for Rows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = vec![Vec::from_iter(self.columns.iter().map(printable))];
        lines.extend(self.rows.iter().map(|row| row.iter().map(printable).collect()));
        let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
        let widths = Vec::from_iter((0..self.columns.len()).map(width));
        lines.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
        for line in lines {
            let padded = line
                .iter()
                .zip(&widths)
                .map(|(cell, width)| cell.clone() + &" ".repeat(width - cell.chars().count()));
            writeln!(f, "{}", Vec::from_iter(padded).join("  ").trim_end())?;
        }
        if self.truncated { writeln!(f, "(only the first {} rows)", self.rows.len()) } else { Ok(()) }
    }
}
