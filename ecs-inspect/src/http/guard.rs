//! Who may ask.
//!
//! Any site that the user visits can make their browser send a request to loopback. Such a request has
//! another `Origin`; or, if the site has pointed its own name at this machine, another `Host`.

use std::net::IpAddr;

use hyper::http::uri::Authority;
use hyper::{HeaderMap, StatusCode, header};
use subtle::ConstantTimeEq;

use super::Refusal;

/// `own_address` is the address that the client has connected to. The port may differ from ours, as in a tunnel.
pub fn check_host_and_origin(headers: &HeaderMap, own_address: IpAddr) -> Result<(), Refusal> {
    let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let is_ours = |host: &Authority| match host.host().trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.is_loopback() || address == own_address.to_canonical(),
        Err(_) => host.host().eq_ignore_ascii_case("localhost"),
    };
    let host = host
        .filter(is_ours)
        .ok_or((StatusCode::FORBIDDEN, "the host must be `localhost` or this machine's IP address"))?;
    let own_origin = format!("http://{host}");
    if headers
        .get_all(header::ORIGIN)
        .iter()
        .all(|origin| origin.as_bytes().eq_ignore_ascii_case(own_origin.as_bytes()))
    {
        Ok(())
    } else {
        Err((StatusCode::FORBIDDEN, "requests from other origins are refused"))
    }
}

pub fn check_token(headers: &HeaderMap, token: Option<&str>) -> Result<(), Refusal> {
    let given =
        headers.get(header::AUTHORIZATION).and_then(|value| value.as_bytes().strip_prefix(b"Bearer "));
    if token.is_none_or(|token| given.is_some_and(|given| given.ct_eq(token.as_bytes()).into())) {
        Ok(())
    } else {
        Err((StatusCode::UNAUTHORIZED, "this inspector needs its token, as `Authorization: Bearer TOKEN`"))
    }
}
