//! The server's thread: it accepts connections, checks each request, and serves the page and the protocol.
//!
//! Every limit on a client is here or in `rpc`, so no client can make the game wait.

mod guard;
mod page;
mod stream;

use std::convert::Infallible;
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use http_body_util::{BodyExt, Either, Full, LengthLimitError, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::{Method, Request, Response, StatusCode, header};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, oneshot};
use tokio_io_timeout::TimeoutStream;

use crate::ServeError;
use crate::link::Link;
use crate::rpc::{self, Answer};

const MOST_CONNECTIONS: usize = 64;
const LONGEST_BODY: usize = 1 << 20;
const LONGEST_HEAD: usize = 16 << 10;
/// How long a client may take over the head of a request, over its body, and to read on in a reply.
const PATIENCE: Duration = Duration::from_secs(5);
/// The page runs its own scripts, talks to its own server, and cannot be framed.
const POLICY: &str =
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

type Body = Either<Full<Bytes>, stream::Events>;
/// The status and text of a request that is not served.
type Refusal = (StatusCode, &'static str);

/// The thread, which ends when this is dropped.
pub struct Listener {
    address: SocketAddr,
    url: String,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

struct Site {
    token: Option<String>,
    link: Link,
}

impl Listener {
    pub fn start(address: SocketAddr, token: Option<String>, link: Link) -> Result<Self, ServeError> {
        Self::try_start(address, Site { token, link }).map_err(|error| match error.kind() {
            io::ErrorKind::AddrInUse => ServeError::PortInUse { address },
            _ => ServeError::Io { address, error: error.into() },
        })
    }

    fn try_start(address: SocketAddr, site: Site) -> io::Result<Self> {
        let socket = std::net::TcpListener::bind(address)?;
        socket.set_nonblocking(true)?;
        let address = socket.local_addr()?;
        let host = if address.ip().is_unspecified() { Ipv4Addr::LOCALHOST.into() } else { address.ip() };
        let fragment = site.token.as_ref().map(|token| format!("#token={token}")).unwrap_or_default();
        let url = format!("http://{}/{fragment}", SocketAddr::new(host, address.port()));

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        // Unlike `block_on`, this also works on a thread of the game's own runtime.
        let socket = {
            let _inside = runtime.enter();
            TcpListener::from_std(socket)?
        };
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new().name("ecs-inspect".into()).spawn(move || {
            runtime.spawn(accept(socket, Arc::new(site)));
            _ = runtime.block_on(stopped);
            // A query that is running on a copy ends by itself.
            runtime.shutdown_background();
        })?;
        Ok(Self { address, url, running: Some((stop, thread)) })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

async fn accept(socket: TcpListener, site: Arc<Site>) {
    let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    while let Ok(place) = Arc::clone(&places).acquire_owned().await {
        let Ok((connection, _)) = socket.accept().await else {
            // The process may be out of file descriptors for a while.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let site = Arc::clone(&site);
        tokio::spawn(async move {
            // A connection that fails concerns only its client.
            _ = converse(connection, &site).await;
            drop(place);
        });
    }
}

async fn converse(connection: TcpStream, site: &Site) -> Result<(), ecs::BoxError> {
    connection.set_nodelay(true)?;
    let own_address = connection.local_addr()?.ip();
    let service = hyper::service::service_fn(|request| async move {
        let (status, (media_type, body)) = match respond(request, site, own_address).await {
            Ok(content) => (StatusCode::OK, content),
            Err((status, why)) => (status, ("text/plain; charset=utf-8", whole(why))),
        };
        let mut response = Response::new(body);
        *response.status_mut() = status;
        response.headers_mut().extend(
            [
                (header::CONTENT_TYPE, media_type),
                (header::CONTENT_SECURITY_POLICY, POLICY),
                (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
                (header::CACHE_CONTROL, "no-store"),
            ]
            .map(|(name, value)| (name, header::HeaderValue::from_static(value))),
        );
        Ok::<_, Infallible>(response)
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(LONGEST_HEAD);
    let mut connection = TimeoutStream::new(connection);
    connection.set_write_timeout(Some(PATIENCE));
    Ok(http.serve_connection(TokioIo::new(Box::pin(connection)), service).await?)
}

fn whole(bytes: impl Into<Bytes>) -> Body {
    Either::Left(Full::new(bytes.into()))
}

/// Returns the media type and the content.
async fn respond(
    request: Request<Incoming>,
    site: &Site,
    own_address: IpAddr,
) -> Result<(&'static str, Body), Refusal> {
    guard::check_host_and_origin(request.headers(), own_address)?;
    match *request.method() {
        Method::GET | Method::HEAD => {
            let (media_type, text) =
                page::file(request.uri().path()).ok_or((StatusCode::NOT_FOUND, "there is no such file"))?;
            Ok((media_type, whole(text)))
        }
        Method::POST => {
            guard::check_token(request.headers(), site.token.as_deref())?;
            Ok(match rpc::answer(&read(request.into_body()).await?, &site.link).await {
                Answer::Once(json) => ("application/json", whole(json)),
                Answer::Stream(events) => ("text/event-stream", Either::Right(stream::Events(events))),
            })
        }
        _ => Err((
            StatusCode::METHOD_NOT_ALLOWED,
            "the page is read with GET, and requests are sent with POST",
        )),
    }
}

async fn read(body: Incoming) -> Result<Bytes, Refusal> {
    match tokio::time::timeout(PATIENCE, Limited::new(body, LONGEST_BODY).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => {
            Err((StatusCode::PAYLOAD_TOO_LARGE, "a request can have at most 1 MiB"))
        }
        Ok(Err(_)) => Err((StatusCode::BAD_REQUEST, "the request broke off")),
        Err(_) => Err((StatusCode::REQUEST_TIMEOUT, "the request did not arrive within 5 seconds")),
    }
}
