//! A game whose ticks the test runs itself, and a client for it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::thread;
use std::time::Duration;

use ecs::app::prelude::*;
use ecs_inspect::{Inspector, Server};
use serde_json::{Value, json};

pub fn inspector() -> Inspector {
    Inspector::new().port(0).quiet()
}

/// Connects, and sends `bytes`. A reply that never comes fails the test.
pub fn open(address: SocketAddr, bytes: &[u8]) -> TcpStream {
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    // The server may refuse a request before all of it is sent.
    _ = stream.write_all(bytes);
    stream
}

pub struct Reply {
    pub status: u16,
    /// In lower case.
    pub head: String,
    pub body: String,
}

pub fn read_reply(stream: &mut impl BufRead) -> Reply {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        assert_ne!(stream.read_line(&mut head).unwrap(), 0, "the reply ends after {head:?}");
    }
    let head = head.to_lowercase();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let body = std::io::read_to_string(stream.take(length.unwrap_or(0))).unwrap();
    Reply { status: head[9..12].parse().unwrap(), head, body }
}

/// A POST, with headers that each end in a line break.
pub fn post(headers: &str, body: &str) -> Vec<u8> {
    format!("POST / HTTP/1.1\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len()).into()
}

pub const HOST: &str = "Host: localhost\r\n";

pub fn request(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 7, "method": method, "params": params })
}

pub trait Game {
    fn address(&self) -> SocketAddr;
    fn idle(&mut self);
    fn tick(&mut self);
    fn world(&mut self) -> &mut EntityManager;

    fn ticks(&mut self, count: usize) {
        (0..count).for_each(|_| self.tick());
    }

    /// Answers requests, and runs no tick, until `client` returns.
    fn serve<T: Send>(&mut self, client: impl FnOnce() -> T + Send) -> T {
        thread::scope(|scope| {
            let client = scope.spawn(client);
            while !client.is_finished() {
                self.idle();
                thread::sleep(Duration::from_micros(200));
            }
            client.join().unwrap()
        })
    }

    fn send(&mut self, bytes: &[u8]) -> Reply {
        let stream = open(self.address(), bytes);
        self.serve(|| read_reply(&mut BufReader::new(stream)))
    }

    fn post(&mut self, body: &Value) -> Value {
        let reply = self.send(&post(HOST, &body.to_string()));
        assert_eq!(reply.status, 200, "{}", reply.body);
        serde_json::from_str(&reply.body).unwrap()
    }

    /// The result of a request that succeeds.
    #[track_caller]
    fn call(&mut self, method: &str, params: Value) -> Value {
        let mut response = self.post(&request(method, params));
        assert_eq!((&response["jsonrpc"], &response["id"]), (&json!("2.0"), &json!(7)));
        assert!(response.get("result").is_some() && response.get("error").is_none(), "{method}: {response}");
        response["result"].take()
    }

    /// Asserts that a request fails with `code`, and with `words` in its message.
    #[track_caller]
    fn refuse(&mut self, method: &str, params: Value, code: i64, words: &str) {
        let response = self.post(&request(method, params));
        assert!(response.get("result").is_none(), "{method}: {response}");
        assert_eq!(response["error"]["code"], code, "{method}: {response}");
        assert!(response["error"]["message"].as_str().unwrap().contains(words), "{method}: {response}");
    }

    fn status(&mut self) -> Value {
        self.call("inspect.status", Value::Null)
    }
}

/// A game without an app.
pub struct Plain {
    pub server: Server,
    pub schedule: Schedule,
    pub world: EntityManager,
}

impl Plain {
    pub fn new(inspector: Inspector) -> Self {
        Self { server: inspector.serve().unwrap(), schedule: Schedule::new(), world: EntityManager::new() }
    }
}

impl Game for Plain {
    fn address(&self) -> SocketAddr {
        self.server.address()
    }

    fn idle(&mut self) {
        self.server.idle(&mut self.schedule, &mut self.world);
    }

    fn tick(&mut self) {
        self.server.run(&mut self.schedule, &mut self.world).unwrap();
    }

    fn world(&mut self) -> &mut EntityManager {
        &mut self.world
    }
}

/// An app with one fixed step in each frame.
pub struct WithApp {
    pub app: App,
    address: SocketAddr,
}

const FRAME: Duration = Duration::from_millis(10);

impl WithApp {
    pub fn new(inspector: Inspector) -> Self {
        let (server, mut app) = (inspector.serve().unwrap(), App::new());
        let address = server.address();
        app.set_fixed_step(FRAME).add_driver(server);
        Self { app, address }
    }
}

impl Game for WithApp {
    fn address(&self) -> SocketAddr {
        self.address
    }

    fn idle(&mut self) {
        self.app.idle().unwrap();
    }

    fn tick(&mut self) {
        self.app.update(FRAME).unwrap();
    }

    fn world(&mut self) -> &mut EntityManager {
        self.app.world_mut()
    }
}

/// One field of each element of a list.
pub fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|element| element[field].clone()).collect()
}

/// The element of a list that has this `name`.
#[track_caller]
pub fn named<'v>(list: &'v Value, name: &str) -> &'v Value {
    let found = list.as_array().unwrap().iter().find(|element| element["name"] == name);
    found.unwrap_or_else(|| panic!("no `{name}` in {list}"))
}
