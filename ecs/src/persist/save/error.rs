//! The error of a save or load. Each caller that it passes through adds what it knows of the location.

use alloc::boxed::Box;
use alloc::string::String;

use crate::entity::Entity;
use crate::error::{Error, SaveError};

/// Boxed, so that a `SaveResult` stays small.
pub type BoxedSaveError = Box<SaveError>;
pub type SaveResult<T = ()> = Result<T, BoxedSaveError>;

/// Fails with [`Error::InvalidData`].
#[cold]
pub fn invalid<T>(message: impl Into<String>) -> SaveResult<T> {
    Err(SaveError::new(Error::InvalidData { message: message.into() }))
}

impl From<Error> for BoxedSaveError {
    fn from(cause: Error) -> Self {
        SaveError::new(cause)
    }
}

pub fn io(error: std::io::Error) -> BoxedSaveError {
    SaveError::new(Error::other(error))
}

/// Adds a location to an error. The offset, entity and type are each set only once, so the innermost
/// caller, which is the most precise, wins.
pub trait ErrorContext<T>: Sized {
    /// Calls `add` on the error, if there is one.
    fn with_detail(self, add: impl FnOnce(&mut SaveError)) -> SaveResult<T>;

    /// Sets the offset in the text or the bytes.
    #[inline]
    fn at_offset(self, offset: impl Into<Option<usize>>) -> SaveResult<T> {
        self.with_detail(|error| error.offset = error.offset.or(offset.into()))
    }

    /// Sets the entity, by the id that it has in the save.
    #[inline]
    fn for_entity(self, entity: impl Into<Option<Entity>>) -> SaveResult<T> {
        self.with_detail(|error| error.entity = error.entity.or(entity.into()))
    }

    /// Sets the name of the component, resource or relation.
    #[inline]
    fn for_type(self, component: &str) -> SaveResult<T> {
        self.with_detail(|error| _ = error.component.get_or_insert_with(|| component.into()))
    }
}

impl<T, E: Into<BoxedSaveError>> ErrorContext<T> for Result<T, E> {
    #[inline]
    fn with_detail(self, add: impl FnOnce(&mut SaveError)) -> SaveResult<T> {
        self.map_err(|error| {
            let mut error = error.into();
            add(&mut error);
            error
        })
    }
}
