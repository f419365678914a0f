//! Tests one entity against a query's description, where the query's types are not known.

use super::{ChangeTick, Storage};
use crate::access::{Access, Term};
use crate::entity::Entity;
use crate::error::Mismatch;

impl Storage {
    /// Why a live entity does not match `access`, for a system that last ran at `last_run`.
    pub fn mismatch(
        &self,
        entity: Entity,
        access: &'static Access,
        last_run: ChangeTick,
    ) -> Option<Mismatch> {
        let table = &self.tables[self.entities.locate(entity)?.table.index()];
        if table.is_disabled() && !access.names_disabled() {
            return Some(Mismatch::DISABLED);
        }
        let failed = access.first_failed(&|term, subject| {
            let cell = self.cell(entity, subject.index());
            let logs = cell.as_ref().and_then(|cell| Some((cell.table.changes(subject.index())?, cell.row)));
            match term {
                Term::Read | Term::Write | Term::With => cell.is_some(),
                Term::Without => cell.is_none(),
                Term::Has => true,
                Term::Added => logs.is_some_and(|(logs, row)| logs.added.get(row) > last_run),
                Term::Changed => logs.is_some_and(|(logs, row)| logs.changed.get(row) > last_run),
            }
        });
        failed.map(|term| Mismatch(term))
    }
}
