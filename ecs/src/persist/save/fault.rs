//! An error on its way up, to which each level adds what it knows.

use alloc::boxed::Box;
use alloc::string::String;

use crate::entity::Entity;
use crate::error::{Error, SaveError};

pub type Fault = Box<SaveError>;
pub type Outcome<T = ()> = Result<T, Fault>;

#[cold]
pub fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    Err(SaveError::new(Error::InvalidData { message: message.into() }))
}

impl From<Error> for Fault {
    fn from(cause: Error) -> Self {
        SaveError::new(cause)
    }
}

pub fn io(error: std::io::Error) -> Fault {
    SaveError::new(Error::other(error))
}

/// Each call keeps what a deeper level has already said.
pub trait Context<T>: Sized {
    fn noting(self, note: impl FnOnce(&mut SaveError)) -> Outcome<T>;

    #[inline]
    fn at(self, offset: impl Into<Option<usize>>) -> Outcome<T> {
        self.noting(|error| error.offset = error.offset.or(offset.into()))
    }

    #[inline]
    fn on(self, entity: impl Into<Option<Entity>>) -> Outcome<T> {
        self.noting(|error| error.entity = error.entity.or(entity.into()))
    }

    #[inline]
    fn of(self, component: &str) -> Outcome<T> {
        self.noting(|error| _ = error.component.get_or_insert_with(|| component.into()))
    }
}

impl<T, E: Into<Fault>> Context<T> for Result<T, E> {
    #[inline]
    fn noting(self, note: impl FnOnce(&mut SaveError)) -> Outcome<T> {
        self.map_err(|error| {
            let mut fault = error.into();
            note(&mut fault);
            fault
        })
    }
}
