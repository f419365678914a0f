//! The built-in label.

use alloc::string::String;
use alloc::sync::Arc;
use core::fmt;
use core::ops::Deref;

/// A label for an entity. It is indexed, and need not be unique.
///
/// ```
/// # use ecs::prelude::*;
/// let mut world = EntityManager::new();
/// let rock = world.spawn(Name::new("rock"))?;
/// assert_eq!(world.find(&Name::new("rock")).next(), Some(rock));
/// # Ok::<(), ecs::Error>(())
/// ```
#[derive(ecs_derive::Component, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[component(index, crate = crate)]
pub struct Name(Arc<str>);

impl Name {
    /// The label `text`.
    #[must_use]
    pub fn new(text: impl AsRef<str>) -> Self {
        Self(text.as_ref().into())
    }

    /// The label's text.
    #[must_use]
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        self
    }
}

impl PartialEq<str> for Name {
    fn eq(&self, text: &str) -> bool {
        self.as_str() == text
    }
}

impl PartialEq<&str> for Name {
    fn eq(&self, text: &&str) -> bool {
        self.as_str() == *text
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<String> for Name {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Name({:?})", self.as_str())
    }
}
