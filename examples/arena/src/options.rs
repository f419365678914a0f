//! The command line.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::ops::RangeInclusive;
use std::time::Duration;

use arena::net::{Line, Role, Settings};
use ecs::BoxError;
use lexopt::Parser;
use lexopt::prelude::*;

pub const HELP: &str = "\
A duel for two ships. With no flags you play against a bot.

Usage: arena [FLAGS]

  --host [IP:]PORT   wait for a player on this UDP port; 0 takes any that is free
  --join HOST:PORT   play against the host at this address
  --wait SECONDS     how long the other player may take to come (120)
  --timeout SECONDS  how long the other player may then be silent (5)
  --delay MS         hold back each datagram that arrives, to try a bad line
  --loss PERCENT     drop this share of them
  --headless         no window: bots play as fast as they can, and the digest is printed
  --steps N          how many steps a headless game has (3600, which is a minute)
  --check            run each step twice, and stop if the results differ
  --inspect[=PORT]   show the game in a browser. It needs a build with `--features inspect`
  -h, --help         print this
";

pub struct Options {
    pub network: Option<Settings>,
    /// The steps of a game without a window.
    pub headless: Option<u64>,
    pub check: bool,
    /// The inspector's port.
    pub inspect: Option<u16>,
}

/// Returns `None` for `--help`.
pub fn parse(mut parser: Parser) -> Result<Option<Options>, BoxError> {
    let (mut roles, mut wait, mut timeout, mut delay, mut loss) = (Vec::new(), None, None, None, None);
    let (mut headless, mut steps, mut check, mut inspect) = (false, None, false, None);
    while let Some(argument) = parser.next()? {
        match argument {
            Long("host") => roles.push(Role::Host(own_address(&parser.value()?.string()?)?)),
            Long("join") => roles.push(Role::Guest(host_address(&parser.value()?.string()?)?)),
            Long("wait") => wait = Some(number(&mut parser, "--wait", 1..=86_400)?),
            Long("timeout") => timeout = Some(number(&mut parser, "--timeout", 1..=86_400)?),
            Long("delay") => delay = Some(number(&mut parser, "--delay", 0..=1_000)?),
            Long("loss") => loss = Some(number(&mut parser, "--loss", 0..=90)?),
            Long("headless") => headless = true,
            Long("steps") => steps = Some(number(&mut parser, "--steps", 1..=1_000_000_000)?),
            Long("check") => check = true,
            Long("inspect") => inspect = Some(inspector_port(&mut parser)?),
            Long("help") | Short('h') => return Ok(None),
            _ => return Err(argument.unexpected().into()),
        }
    }
    if steps.is_some() && !headless {
        return Err("--steps goes with --headless".into());
    }
    let network = match roles[..] {
        [] if wait.or(timeout).or(delay).or(loss).is_some() => {
            return Err("--wait, --timeout, --delay and --loss go with --host or --join".into());
        }
        [] => None,
        [role] => Some(Settings {
            role,
            line: Line {
                delay: Duration::from_millis(delay.unwrap_or(0)),
                loss_percent: loss.unwrap_or(0).try_into()?,
            },
            wait: Duration::from_secs(wait.unwrap_or(120)),
            timeout: Duration::from_secs(timeout.unwrap_or(5)),
        }),
        _ => return Err("give only one --host or --join".into()),
    };
    Ok(Some(Options { network, headless: headless.then_some(steps.unwrap_or(3_600)), check, inspect }))
}

fn number(parser: &mut Parser, flag: &str, range: RangeInclusive<u64>) -> Result<u64, BoxError> {
    let text = parser.value()?.string()?;
    text.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
        format!("{flag} takes a whole number from {} to {}, not `{text}`", range.start(), range.end()).into()
    })
}

fn own_address(text: &str) -> Result<SocketAddr, String> {
    let address =
        text.parse().map(|port: u16| (Ipv4Addr::UNSPECIFIED, port).into()).or_else(|_| text.parse());
    address.map_err(|_| format!("--host takes a port such as 7000, or 127.0.0.1:7000, not `{text}`"))
}

fn host_address(text: &str) -> Result<SocketAddr, String> {
    let refusal = format!("--join takes an address such as 127.0.0.1:7000, not `{text}`");
    let found = text.to_socket_addrs().map_err(|error| format!("{refusal}: {error}"))?;
    // A host that was given only a port listens on IPv4.
    found
        .filter(|host| host.port() != 0 && !host.ip().is_unspecified())
        .min_by_key(SocketAddr::is_ipv6)
        .ok_or(refusal)
}

fn inspector_port(parser: &mut Parser) -> Result<u16, BoxError> {
    if !cfg!(feature = "inspect") {
        return Err("--inspect needs a build with the inspector: \
                    cargo run --release -p arena --features inspect -- --inspect"
            .into());
    }
    let Some(value) = parser.optional_value() else { return Ok(15_702) };
    let text = value.string()?;
    text.parse().map_err(|_| format!("--inspect takes a port from 0 to 65535, not `{text}`").into())
}
