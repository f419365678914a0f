//! How datagrams get to peers.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, ToSocketAddrs, UdpSocket};

/// Carries datagrams between addresses of the type `A`. It may lose, repeat and reorder them, and must not block.
///
/// It takes bytes, where the socket of GGRS takes messages, because a session also sends digests.
pub trait Transport<A>: Send + 'static {
    /// Sends a datagram, or drops it.
    fn send(&mut self, to: &A, datagram: &[u8]);

    /// The next datagram that has arrived, and its sender.
    fn receive(&mut self) -> Option<(A, Vec<u8>)>;
}

/// A UDP socket that does not block.
#[derive(Debug)]
pub struct Udp {
    socket: UdpSocket,
    buffer: Vec<u8>,
}

impl Udp {
    /// Listens at an address such as `"0.0.0.0:7000"`. The port 0 takes any that is free.
    ///
    /// # Errors
    /// Those of [`UdpSocket::bind`], such as a port in use.
    pub fn bind(address: impl ToSocketAddrs) -> io::Result<Self> {
        let socket = UdpSocket::bind(address)?;
        socket.set_nonblocking(true)?;
        Ok(Self { socket, buffer: vec![0; u16::MAX.into()] })
    }

    /// Where it listens.
    ///
    /// # Errors
    /// Those of [`UdpSocket::local_addr`].
    pub fn address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }
}

impl Transport<SocketAddr> for Udp {
    fn send(&mut self, to: &SocketAddr, datagram: &[u8]) {
        // A datagram that cannot be sent is a lost one. If that lasts, the session reports a silent peer.
        _ = self.socket.send_to(datagram, to);
    }

    fn receive(&mut self) -> Option<(SocketAddr, Vec<u8>)> {
        loop {
            match self.socket.recv_from(&mut self.buffer) {
                Ok((length, from)) => return Some((from, self.buffer[..length].to_vec())),
                // On Windows this tells of an earlier datagram that nobody was listening for.
                Err(error) if error.kind() == ErrorKind::ConnectionReset => {}
                Err(_) => return None,
            }
        }
    }
}
