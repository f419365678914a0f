//! Playing over UDP: starting a session, and keeping track of how it is going.

mod link;

use std::fmt;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use ecs::BoxError;
use ecs::app::prelude::*;
use ecs_ggrs::ggrs::{PlayerType, SessionBuilder};
use ecs_ggrs::{Config, Desync, Session, SessionEvent};

use crate::game::Side;
use crate::game::input::Input;
use crate::game::rounds::Stage;
pub use link::Line;
use link::{Link, Opponent};

/// A key takes effect this many steps late, which hides as much of the line's delay.
const INPUT_DELAY: usize = 2;
/// The game waits rather than guess more steps than this.
const MOST_GUESSES: usize = 10;

pub type Net = Config<Input, Opponent>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Listens at this address, and plays blue.
    Host(SocketAddr),
    /// Goes to the host at this address, and plays orange.
    Guest(SocketAddr),
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub role: Role,
    pub line: Line,
    /// How long the other player may take to come.
    pub wait: Duration,
    /// How long the other player may then be silent.
    pub timeout: Duration,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    Waiting(Role),
    Playing,
    Silent,
    NeverCame(Role),
    Left,
    Desynced(Desync),
}

impl Status {
    pub fn is_final(&self) -> bool {
        matches!(self, Self::NeverCame(_) | Self::Left | Self::Desynced(_))
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Waiting(Role::Host(own)) => write!(f, "waiting for a player on port {}", own.port()),
            Self::Waiting(Role::Guest(host)) => write!(f, "calling {host}"),
            Self::Playing => write!(f, "connected"),
            Self::Silent => write!(f, "the other player has gone quiet"),
            Self::NeverCame(Role::Host(own)) => write!(f, "nobody came to port {}", own.port()),
            Self::NeverCame(Role::Guest(host)) => write!(f, "no game answered at {host}"),
            Self::Left => write!(f, "the other player has left"),
            Self::Desynced(desync) => write!(f, "{desync}"),
        }
    }
}

/// There is one during a network game.
#[derive(Resource, Debug)]
#[resource(transient)]
pub struct Connection {
    pub side: Side,
    pub status: Status,
    give_up_at: Instant,
}

pub fn plugin(app: &mut App) {
    app.add_system(
        Update,
        follow_session.run_if(|world: &EntityManager| world.has_resource::<Session<Net>>()),
    );
}

/// Call it before the first step, so that both machines start from the same state.
pub fn connect(app: &mut App, Settings { role, line, wait, timeout }: Settings) -> Result<(), BoxError> {
    let (side, role, link) = match role {
        Role::Host(own) => {
            let link = Link::host(own, line).map_err(|error| format!("cannot listen at {own}: {error}"))?;
            (Side::Blue, Role::Host(link.address()?), link)
        }
        Role::Guest(host) => {
            let link = Link::join(host, line).map_err(|error| format!("cannot call {host}: {error}"))?;
            (Side::Orange, role, link)
        }
    };
    let builder = SessionBuilder::new()
        .with_input_delay(INPUT_DELAY)
        .with_max_prediction_window(MOST_GUESSES)
        .with_disconnect_timeout(timeout)
        .add_player(PlayerType::Local, side.player())?
        .add_player(PlayerType::Remote(Opponent), side.other().player())?;
    app.insert_resource(Session::<Net>::p2p(builder, link)?);
    app.insert_resource(Connection {
        side,
        status: Status::Waiting(role),
        give_up_at: Instant::now() + wait,
    });
    Ok(())
}

pub fn hang_up(commands: &mut Commands) {
    commands.remove_resource::<Session<Net>>();
    commands.remove_resource::<Connection>();
}

system!(
    fn follow_session(
        mut session: ResMut<Session<Net>>,
        mut connection: ResMut<Connection>,
        mut commands: Commands,
    ) {
        for event in session.events() {
            connection.status = match event {
                _ if connection.status.is_final() => continue,
                SessionEvent::Connected { .. } | SessionEvent::Resumed { .. } => Status::Playing,
                SessionEvent::Interrupted { .. } => Status::Silent,
                SessionEvent::Disconnected { .. } => Status::Left,
                SessionEvent::Desynced { desync, .. } => Status::Desynced(desync),
                _ => continue,
            };
        }
        if let Status::Waiting(role) = connection.status
            && Instant::now() > connection.give_up_at
        {
            connection.status = Status::NeverCame(role);
            // That frees the port. The game must not go on alone, so it goes to the menu.
            commands.remove_resource::<Session<Net>>();
            commands.set_state(Stage::Menu);
        }
    }
);
