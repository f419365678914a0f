//! An error on its way up, to which each level adds what it knows.

use alloc::boxed::Box;
use alloc::string::String;

use crate::entity::Entity;
use crate::error::{Error, SaveError};

pub type BoxedSaveError = Box<SaveError>;
pub type SaveResult<T = ()> = Result<T, BoxedSaveError>;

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

/// Each call keeps what a deeper level has already said.
pub trait ErrorContext<T>: Sized {
    fn with_detail(self, add: impl FnOnce(&mut SaveError)) -> SaveResult<T>;

    #[inline]
    fn at_offset(self, offset: impl Into<Option<usize>>) -> SaveResult<T> {
        self.with_detail(|error| error.offset = error.offset.or(offset.into()))
    }

    #[inline]
    fn for_entity(self, entity: impl Into<Option<Entity>>) -> SaveResult<T> {
        self.with_detail(|error| error.entity = error.entity.or(entity.into()))
    }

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
