//! What went wrong in a save or a load, and where.

use alloc::boxed::Box;
use alloc::string::String;
use core::fmt;
use std::path::{Path, PathBuf};

use super::Error;
use crate::entity::Entity;

/// The details of [`Error::Save`], [`Error::Load`] and [`Error::Delta`]: the cause, and what is known of its location.
pub struct SaveError {
    pub(crate) file: Option<PathBuf>,
    /// The offset in the text or the bytes. The loader turns it into `place` when reading has stopped.
    pub(crate) offset: Option<usize>,
    pub(crate) place: Option<String>,
    pub(crate) entity: Option<Entity>,
    pub(crate) component: Option<String>,
    /// Whether one value was read by itself, with no save around it.
    pub(crate) is_lone_value: bool,
    pub(crate) cause: Error,
}

impl SaveError {
    #[cold]
    pub(crate) fn new(cause: Error) -> Box<Self> {
        Box::new(Self {
            file: None,
            offset: None,
            place: None,
            entity: None,
            component: None,
            is_lone_value: false,
            cause,
        })
    }

    /// The file, if the call was given a path.
    #[must_use]
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// Where in the save: `line 3, column 14` in JSON, `byte 120` in a binary one.
    #[must_use]
    pub fn place(&self) -> Option<&str> {
        self.place.as_deref()
    }

    /// The entity, under the id that it has in the save.
    #[must_use]
    pub fn entity(&self) -> Option<Entity> {
        self.entity
    }

    /// The name of the component, resource or relation.
    #[must_use]
    pub fn component(&self) -> Option<&str> {
        self.component.as_deref()
    }

    /// What went wrong: [`Error::UnknownComponent`], a broken rule such as [`Error::NotUnique`],
    /// [`Error::InvalidData`], or [`Error::Other`] with a [`std::io::Error`].
    #[must_use]
    pub fn cause(&self) -> &Error {
        &self.cause
    }
}

pub(super) fn describe(verb: &str, error: &SaveError, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    if error.is_lone_value {
        return write!(f, "bad value for {error}");
    }
    write!(f, "cannot {verb}")?;
    error.file.iter().try_for_each(|file| write!(f, " {}", file.display()))?;
    write!(f, ": {error}")
}

impl fmt::Display for SaveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place.iter().try_for_each(|place| write!(f, "at {place}: "))?;
        match (&self.component, self.entity) {
            (Some(component), Some(entity)) => write!(f, "`{component}` of entity {entity}: ")?,
            (Some(component), None) => write!(f, "`{component}`: ")?,
            (None, Some(entity)) => write!(f, "entity {entity}: ")?,
            (None, None) => {}
        }
        self.cause.fmt(f)
    }
}

impl core::error::Error for SaveError {
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        self.cause.source()
    }
}

impl fmt::Debug for SaveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
