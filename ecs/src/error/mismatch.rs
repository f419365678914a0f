//! Why an entity does not match a query. It refers to a constant, so making one allocates nothing.

use core::fmt;

/// How an entity fails a term of a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MismatchKind {
    /// It has no `T`, and the term is `&T`, `&mut T`, `Mut<T>` or `With<T>`.
    Missing,
    /// It has a `T`, and the term is `Without<T>`.
    Excluded,
    /// The term is `Added<T>`, and it has no `T` that was added since the system last ran.
    NotAdded,
    /// The term is `Changed<T>`, and it has no `T` that changed since the system last ran.
    NotChanged,
    /// The term is an `Or`, and it passes none of its filters.
    NoAlternative,
    /// It has [`Disabled`](crate::Disabled), which the query does not name.
    Disabled,
    /// The term is `Via`, `Above` or `Linked`, and its links lead to no entity that matches.
    NoTarget,
    /// The term is `Unlinked<R>`, and it has a target.
    HasTarget,
    /// The term is `Relinked<R>`, and its targets are the same as when the system last ran.
    NotRelinked,
}

/// A term that an entity can fail. `Display` writes it as code.
pub trait FailedTerm: fmt::Display + Sync {
    fn kind(&self) -> MismatchKind;
    fn component(&self) -> Option<&'static str>;
}

/// The term that every query has unless it names `Disabled`.
struct NotDisabled;

impl fmt::Display for NotDisabled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Without<Disabled>")
    }
}

impl FailedTerm for NotDisabled {
    fn kind(&self) -> MismatchKind {
        MismatchKind::Disabled
    }

    fn component(&self) -> Option<&'static str> {
        Some("Disabled")
    }
}

/// The first term of a query that an entity fails: data before filters, each in the order written.
/// Being disabled comes before both.
///
/// `Display` gives the term and the reason, as in ``it fails `&Health`: it has no `Health` ``.
#[derive(Clone, Copy)]
pub struct Mismatch(pub(crate) &'static dyn FailedTerm);

impl Mismatch {
    pub(crate) const DISABLED: Self = Self(&NotDisabled);

    /// How the entity fails the term.
    #[must_use]
    pub fn kind(&self) -> MismatchKind {
        self.0.kind()
    }

    /// The name of the term's component, or of a join's relation. An `Or` has none.
    #[must_use]
    pub fn component(&self) -> Option<&'static str> {
        self.0.component()
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (term, name) = (self.0, self.component().unwrap_or_default());
        match self.kind() {
            MismatchKind::Missing => write!(f, "it fails `{term}`: it has no `{name}`"),
            MismatchKind::Excluded => write!(f, "it fails `{term}`: it has `{name}`"),
            MismatchKind::NotAdded => write!(f, "it fails `{term}`: it has no newly added `{name}`"),
            MismatchKind::NotChanged => write!(f, "it fails `{term}`: it has no newly changed `{name}`"),
            MismatchKind::NoAlternative => write!(f, "it fails every filter of `{term}`"),
            MismatchKind::NoTarget => write!(f, "it fails `{term}`: no `{name}` link leads to a match"),
            MismatchKind::HasTarget => write!(f, "it fails `{term}`: it has a `{name}` link"),
            MismatchKind::NotRelinked => write!(f, "it fails `{term}`: its `{name}` links have not changed"),
            MismatchKind::Disabled => f.write_str("it is disabled, and no term names `Disabled`"),
        }
    }
}

impl fmt::Debug for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Mismatch").field(&self.kind()).field(&format_args!("{}", self.0)).finish()
    }
}
