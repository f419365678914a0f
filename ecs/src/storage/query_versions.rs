//! Telling whether the results of a read-only query may have changed.

use alloc::vec::Vec;

use super::{Storage, Version, VersionCell};
use crate::access::{Access, Mode, Target, Term};
use crate::types::{Kind, Subject};

impl Storage {
    /// Adds to `list` the versions of all that the query's matches, their order and their values depend on.
    /// Returns whether an equal list means equal results: not if a value could change through `&`, or
    /// the query looks at more than components.
    pub fn list_versions(&self, query: &'static Access, list: &mut Vec<Version>) -> bool {
        let tables = self.matches(query).table_chunks(self);
        list.extend(tables.clone().map(|chunk| chunk.table.rows_version()));
        for_each_term(query, &mut |term, subject| {
            let Some(store) = self.stores.get(subject.index().index()) else { return !term.is_tracking() };
            if let Some(set) = &store.set {
                list.push(set.dense.rows_version());
            }
            if term != Term::Read {
                return !term.is_tracking();
            }
            if store.set.is_some() {
                list.push(store.versions[0].get());
            }
            let with_column = tables.clone().filter(|chunk| self.table_has(chunk.id, subject.index()));
            list.extend(with_column.map(|chunk| store.versions[chunk.id.index()].get()));
            store.info.is_none_or(|info| info.vtable.is_copy() || info.size() == 0)
        })
    }

    /// Counts as written each column that `access` may write. A `Single` marks its column when it is
    /// fetched, and writes later, so this must follow any [`list_versions`](Self::list_versions) in between.
    #[inline(never)]
    pub fn touch_writable(&self, access: &Access) {
        access.for_each_use(&mut |target, mode| {
            if let (Target::Type(subject), Mode::Write) = (target, mode)
                && subject.kind == Kind::Component
            {
                self.versions(subject.index()).iter().for_each(VersionCell::touch);
            }
        });
    }
}

/// Returns whether `access` has only terms on the entity's own components, and `visit` accepts each.
fn for_each_term(access: &Access, visit: &mut impl FnMut(Term, &Subject) -> bool) -> bool {
    match *access {
        Access::Entity => true,
        Access::Term(term, subject) => visit(term, subject),
        Access::All(parts) | Access::Any(parts) => parts.iter().all(|part| for_each_term(part, visit)),
        Access::Optional(inner) => for_each_term(inner, visit),
        _ => false,
    }
}
