//! An inspector's settings, and the plugin.

use std::fmt;
use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr};

use ecs::Report;
use ecs::app::{Advance, App, Driver, Plugin};

use crate::history::{History, Start};
use crate::http::Listener;
use crate::{ServeError, Server};

/// The settings of an inspector. It is a plugin; without an app, call [`serve`](Self::serve).
///
/// As a plugin that cannot start, it makes each `update` of the app fail with a [`ServeError`].
#[derive(Clone)]
#[must_use = "an inspector does nothing until it is added to an app, or serves"]
pub struct Inspector {
    address: SocketAddr,
    token: Option<String>,
    history_budget: usize,
    history_start: Start,
    quiet: bool,
}

impl Default for Inspector {
    fn default() -> Self {
        Self::new()
    }
}

impl Inspector {
    /// The port of the Bevy Remote Protocol.
    pub const DEFAULT_PORT: u16 = 15702;

    /// One that listens on loopback, on the [default port](Self::DEFAULT_PORT).
    pub fn new() -> Self {
        Self {
            address: (Ipv4Addr::LOCALHOST, Self::DEFAULT_PORT).into(),
            token: None,
            history_budget: 128 << 20,
            history_start: Start::WithPage,
            quiet: false,
        }
    }

    /// Sets the port. With 0 it takes any that is free.
    pub fn port(mut self, port: u16) -> Self {
        self.address.set_port(port);
        self
    }

    /// Sets the address and the port. One that is not on loopback needs a [`token`](Self::token).
    pub fn address(self, address: impl Into<SocketAddr>) -> Self {
        Self { address: address.into(), ..self }
    }

    /// Makes every request need this secret. Whoever has it can change the game, and it is sent unencrypted.
    pub fn token(self, token: impl Into<String>) -> Self {
        Self { token: Some(token.into()), ..self }
    }

    /// Records history from the first tick, in at most `bytes` of memory. With 0 there is none.
    ///
    /// By default the budget is 128 MiB, and recording starts when a page asks for it. It also starts when
    /// a page opens, for as long as there are at most 20,000 entities.
    pub fn history(self, bytes: usize) -> Self {
        Self {
            history_budget: bytes,
            history_start: if bytes == 0 { Start::OnRequest } else { Start::Now },
            ..self
        }
    }

    /// Keeps it from printing its address.
    pub fn quiet(self) -> Self {
        Self { quiet: true, ..self }
    }

    /// Starts to listen, on a thread of its own, and prints the address to standard error.
    ///
    /// # Errors
    /// If the port is in use, or the address is not on loopback and there is no token.
    pub fn serve(self) -> Result<Server, ServeError> {
        self.check()?;
        let (link, jobs) = crate::link::open();
        let listener = Listener::start(self.address, self.token, link)?;
        if !self.quiet {
            // A closed standard error is no reason to stop a game.
            _ = writeln!(io::stderr(), "Inspect this game at {}", listener.url());
        }
        Ok(Server::new(listener, jobs, History::new(self.history_budget, self.history_start)))
    }

    fn check(&self) -> Result<(), ServeError> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte);
        match &self.token {
            None if !self.address.ip().is_loopback() => Err(ServeError::NeedsToken { address: self.address }),
            Some(token) if token.is_empty() || !token.bytes().all(is_plain) => Err(ServeError::BadToken),
            _ => Ok(()),
        }
    }
}

impl Plugin for Inspector {
    fn build(&self, app: &mut App) {
        match self.clone().serve() {
            Ok(server) => app.add_driver(server),
            Err(error) => app.add_driver(Refused(error)),
        };
    }
}

/// Takes the place of an inspector that could not start, since a plugin cannot return an error.
struct Refused(ServeError);

impl Driver for Refused {
    fn drive(&mut self, _: &mut App, _: Advance) -> ecs::Result<Report> {
        Err(ecs::Error::other(self.0.clone()))
    }
}

/// It leaves the token out.
impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspector").field("address", &self.address).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// It checks the settings only, so that no test listens beyond loopback.
    #[test]
    fn address_beyond_loopback_needs_a_token() {
        let open = Inspector::new().address((Ipv4Addr::UNSPECIFIED, 0));
        assert!(matches!(open.check(), Err(ServeError::NeedsToken { .. })));
        assert!(open.token("sesame").check().is_ok());
        assert!(Inspector::new().token("sesame").address.ip().is_loopback());
    }
}
