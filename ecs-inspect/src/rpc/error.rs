//! The errors of requests, with the codes of JSON-RPC and of the Bevy Remote Protocol.

use std::fmt::Display;

use ecs::Error;
use serde::{Serialize, Serializer};

use crate::SqlError;
use crate::link::Unanswered;

pub type Result<T> = std::result::Result<T, RpcError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Parse = -32700,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
    Internal = -32603,
    EntityNotFound = -23401,
    Component = -23402,
    ComponentNotPresent = -23403,
    SelfReparent = -23404,
    Resource = -23501,
    ResourceNotPresent = -23502,
    // Ours.
    Unanswered = -32000,
    Frozen = -32001,
    NotRecorded = -32002,
    Sql = -32003,
    Limit = -32004,
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_i16(*self as i16)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RpcError {
    pub code: Code,
    pub message: String,
}

/// Whether a call that returned this has made its change, after which a hook or an observer failed.
pub fn is_from_reaction(error: &Error) -> bool {
    matches!(error, Error::HookFailed { .. } | Error::HookLimit { .. } | Error::ObserverFailed { .. })
}

impl RpcError {
    pub fn new(code: Code, message: impl Display) -> Self {
        Self { code, message: message.to_string() }
    }

    /// For a read of history, or of another copy, that needs a transient type.
    pub fn transient(name: &str) -> Self {
        Self::new(Code::NotRecorded, format!("`{name}` is transient, so history lacks it"))
    }

    /// For an error about a resource, which would otherwise have the code of one about a component.
    pub fn of_resource(error: impl Into<Self>) -> Self {
        let error = error.into();
        Self { code: if error.code == Code::Component { Code::Resource } else { error.code }, ..error }
    }
}

/// The message is the manager's own.
impl From<Error> for RpcError {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::NoSuchEntity { .. } | Error::WrongManager { .. } => Code::EntityNotFound,
            Error::MissingComponent { .. } => Code::ComponentNotPresent,
            Error::MissingResource { .. } => Code::ResourceNotPresent,
            Error::RelationCycle { .. } => Code::SelfReparent,
            Error::Frozen => Code::Frozen,
            _ => Code::Component,
        };
        Self::new(code, error)
    }
}

impl From<SqlError> for RpcError {
    fn from(error: SqlError) -> Self {
        Self::new(
            if matches!(error, SqlError::TooSlow { .. } | SqlError::TooLarge) {
                Code::Limit
            } else {
                Code::Sql
            },
            error,
        )
    }
}

impl From<Unanswered> for RpcError {
    fn from(why: Unanswered) -> Self {
        let message = match why {
            Unanswered::QueueFull => "too many requests are waiting for the game",
            Unanswered::TimedOut => "the game has not reached the end of a tick for 10 seconds",
            Unanswered::GameEnded => "the game has ended",
            Unanswered::Panicked(message) => {
                return Self::new(Code::Internal, format!("the game's code panicked: {message}"));
            }
        };
        Self::new(Code::Unanswered, message)
    }
}
