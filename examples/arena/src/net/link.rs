//! A UDP socket with one peer, and a bad line on request.

use std::collections::VecDeque;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::{Duration, Instant};

use ecs_ggrs::{Transport, Udp};

/// Begins each datagram, so that a host takes no other program for its guest.
const GREETING: &[u8] = b"arena1";

/// The only address that a session needs. So a host can start one before it knows who will come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opponent;

/// What happens to datagrams on their way in.
#[derive(Clone, Copy, Debug, Default)]
pub struct Line {
    pub delay: Duration,
    pub loss_percent: u8,
}

pub struct Link {
    socket: Udp,
    peer: Option<SocketAddr>,
    line: Line,
    dice: fastrand::Rng,
    delayed: VecDeque<(Instant, Vec<u8>)>,
}

impl Link {
    /// Its peer is whoever greets it first.
    pub fn host(address: SocketAddr, line: Line) -> io::Result<Self> {
        let socket = Udp::bind(address)?;
        let dice = fastrand::Rng::with_seed(socket.address()?.port().into());
        Ok(Self { socket, peer: None, line, dice, delayed: VecDeque::new() })
    }

    pub fn join(host: SocketAddr, line: Line) -> io::Result<Self> {
        let own = match host.ip() {
            ip if ip.is_loopback() => ip,
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        Ok(Self { peer: Some(host), ..Self::host((own, 0).into(), line)? })
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.socket.address()
    }
}

impl Transport<Opponent> for Link {
    fn send(&mut self, _: &Opponent, datagram: &[u8]) {
        if let Some(peer) = &self.peer {
            self.socket.send(peer, &[GREETING, datagram].concat());
        }
    }

    fn receive(&mut self) -> Option<(Opponent, Vec<u8>)> {
        while let Some((from, datagram)) = self.socket.receive() {
            if let Some(body) = datagram.strip_prefix(GREETING)
                && *self.peer.get_or_insert(from) == from
                && self.dice.u8(..100) >= self.line.loss_percent
            {
                self.delayed.push_back((Instant::now() + self.line.delay, body.to_vec()));
            }
        }
        self.delayed.pop_front_if(|(due, _)| *due <= Instant::now()).map(|(_, body)| (Opponent, body))
    }
}
