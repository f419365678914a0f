//! Why an inspector cannot start.

use std::net::SocketAddr;
use std::sync::Arc;
use std::{error, fmt, io};

/// Why an inspector cannot start.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ServeError {
    /// Another program listens on the port.
    #[non_exhaustive]
    PortInUse {
        /// The address that was asked for.
        address: SocketAddr,
    },
    /// The address is not on loopback, and there is no token.
    #[non_exhaustive]
    NeedsToken {
        /// The address that was asked for.
        address: SocketAddr,
    },
    /// The token is empty, or has characters that an address or a header would change.
    BadToken,
    /// The system refused a socket or a thread.
    #[non_exhaustive]
    Io {
        /// The address that was asked for.
        address: SocketAddr,
        /// Why.
        error: Arc<io::Error>,
    },
}

impl fmt::Display for ServeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PortInUse { address } => write!(
                f,
                "the inspector cannot listen on {address}: the port is in use, perhaps by another game. \
                 Stop that, or choose another port; 0 takes any that is free"
            ),
            Self::NeedsToken { address } => {
                write!(
                    f,
                    "the inspector will not listen on {address} without a token, since other machines could reach it"
                )
            }
            Self::BadToken => {
                f.write_str("the inspector's token must be one or more ASCII letters, digits or `-._~`")
            }
            Self::Io { address, error } => write!(f, "the inspector cannot listen on {address}: {error}"),
        }
    }
}

impl error::Error for ServeError {}
