//! Tests one entity against one term of a query, where the query's types are not known.

use super::{ChangeTick, Storage};
use crate::access::Term;
use crate::entity::Entity;
use crate::types::Subject;

impl Storage {
    /// Whether a live entity passes a term, for a system that last ran at `last_run`.
    pub fn passes(&self, entity: Entity, term: Term, subject: &Subject, last_run: ChangeTick) -> bool {
        let cell = self.cell(entity, subject.index());
        let logs = cell.as_ref().and_then(|cell| Some((cell.table.changes(subject.index())?, cell.row)));
        match term {
            Term::Read | Term::Write | Term::With => cell.is_some(),
            Term::Without => cell.is_none(),
            Term::Has => true,
            Term::Added => logs.is_some_and(|(logs, row)| logs.added.get(row) > last_run),
            Term::Changed => logs.is_some_and(|(logs, row)| logs.changed.get(row) > last_run),
        }
    }
}
