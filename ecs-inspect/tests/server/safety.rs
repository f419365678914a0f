//! Who is served, within which limits, and that no client harms the game.

use std::io::{BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::panic::resume_unwind;
use std::time::Duration;

use ecs::app::prelude::*;
use ecs_inspect::ServeError;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};

use crate::game::*;
use crate::rig::*;

fn spawn_request() -> String {
    request("world.spawn_entity", json!({ "components": {} })).to_string()
}

#[test]
fn it_listens_on_loopback_and_refuses_a_bad_token() {
    assert_eq!(inspector().serve().unwrap().address().ip(), Ipv4Addr::LOCALHOST);
    for token in ["", "two words", "a#b"] {
        assert!(matches!(inspector().token(token).serve(), Err(ServeError::BadToken)));
    }
}

#[test]
fn port_in_use_is_a_clear_error_and_dropping_frees_it() {
    let taken = inspector().serve().unwrap();
    let address = taken.address();
    let error = inspector().port(address.port()).serve().unwrap_err();
    assert!(error.to_string().contains(&format!("{address}: the port is in use")), "{error}");

    let error = App::new().add_plugin(inspector().port(address.port())).update(Duration::ZERO).unwrap_err();
    assert!(matches!(error.downcast_ref(), Some(ServeError::PortInUse { .. })), "{error}");
    drop(taken);
    TcpListener::bind(address).unwrap();
}

#[test]
fn it_starts_inside_the_games_own_runtime() {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let mut game = runtime.block_on(async { Plain::new(inspector()) });
    assert_eq!(game.status()["entities"], 0);
}

#[test]
fn other_hosts_and_origins_are_refused() {
    let mut game = Plain::new(inspector());
    let own = game.address();
    for headers in [
        String::new(),
        "Host: game.example\r\n".into(),
        "Host: localhost.game.example\r\n".into(),
        format!("Host: game.example:{0}\r\nOrigin: http://game.example:{0}\r\n", own.port()),
        format!("Host: {own}\r\nOrigin: http://game.example\r\n"),
        format!("Host: {own}\r\nOrigin: null\r\n"),
        format!("Host: {own}\r\nOrigin: http://127.0.0.1\r\n"),
    ] {
        assert_eq!(game.send(&post(&headers, &spawn_request())).status, 403, "{headers}");
        assert_eq!(game.send(format!("GET / HTTP/1.1\r\n{headers}\r\n").as_bytes()).status, 403, "{headers}");
    }
    assert!(game.world.is_empty());
    for host in [own.to_string(), format!("localhost:{}", own.port())] {
        let headers = format!("Host: {host}\r\nOrigin: http://{host}\r\n");
        assert_eq!(game.send(&post(&headers, &spawn_request())).status, 200);
    }
    assert_eq!(game.world.len(), 2);
}

#[test]
fn token_is_needed_for_every_request() {
    let mut game = Plain::new(inspector().token("sesame"));
    assert!(game.server.url().ends_with("/#token=sesame"));
    assert!(!format!("{:?} {:?}", game.server, inspector().token("sesame")).contains("sesame"));
    for (header, status) in [
        ("", 401),
        ("Authorization: Bearer sesam\r\n", 401),
        ("Authorization: sesame\r\n", 401),
        ("Authorization: Bearer sesame\r\n", 200),
    ] {
        assert_eq!(game.send(&post(&format!("{HOST}{header}"), &spawn_request())).status, status);
    }
    assert_eq!(game.world.len(), 1);
}

#[test]
fn only_the_pages_own_files_are_served() {
    let mut game = Plain::new(inspector());
    let mut ask = |line: &str| game.send(format!("{line} HTTP/1.1\r\n{HOST}\r\n").as_bytes());
    let page = ask("GET /");
    assert!(page.head.contains("content-type: text/html"), "{}", page.head);
    assert!(page.head.contains("content-security-policy: default-src 'self'"), "{}", page.head);
    assert_eq!([ask("GET /../Cargo.toml").status, ask("OPTIONS /").status], [404, 405]);
}

#[test]
fn requests_have_limits_of_size_and_depth() {
    let (mut game, hero, _) = small_game();
    assert_eq!(game.send(&post(HOST, &" ".repeat((1 << 20) + 1))).status, 413);
    assert_eq!(game.send(&post(&format!("{HOST}Padding: {}\r\n", "x".repeat(17 << 10)), "")).status, 431);
    let deep = game.send(&post(HOST, &"[".repeat(100_000)));
    assert!(deep.body.contains("-32700") && deep.body.contains("recursion limit"), "{}", deep.body);

    let status = request("inspect.status", Value::Null);
    for length in [0, 65] {
        assert_eq!(game.post(&vec![status.clone(); length].into())["error"]["code"], -32600);
    }
    let names = Vec::from_iter((0..257).map(|n| format!("Type{n}")));
    game.refuse(
        "world.get_components",
        json!({ "entity": hero, "components": names }),
        -32602,
        "at most 256",
    );
    let huge = json!({ "text": "SELECT zeroblob(2000000)" });
    game.refuse("inspect.sql", huge, -32004, "too large");
    game.refuse("inspect.sql", json!({ "text": "ATTACH ':memory:' AS other" }), -32003, "only read");
}

#[test]
fn malformed_requests_get_errors() {
    let mut game = Plain::new(inspector());
    assert_eq!(game.send(b"\x16\x03\x01\xff\x00 nonsense\r\n\r\n").status, 400);
    for (body, code) in [
        ("", -32700),
        (r#"{"jsonrpc": "2.0", "method""#, -32700),
        ("17", -32600),
        (r#"{"jsonrpc": "1.0", "method": "inspect.status"}"#, -32600),
        (r#"{"jsonrpc": "2.0", "method": "inspect.entity", "params": {"entity": -1}}"#, -32602),
    ] {
        let response: Value = serde_json::from_str(&game.send(&post(HOST, body)).body).unwrap();
        assert_eq!(response["error"]["code"], code, "{body}");
    }
    assert_eq!(game.status()["tick"], 0);
}

#[test]
fn slow_and_dead_clients_hold_up_neither_the_game_nor_other_clients() {
    let (mut game, hero, _) = small_game();
    game.world.add_component(hero, Pack { items: vec!["x".repeat(500_000)], owner: None }).unwrap();
    let (address, whole) = (game.address(), post(HOST, &spawn_request()));
    let [mut silent, mut half_a_head, half_a_body] =
        [0, 20, whole.len() - 5].map(|end| open(address, &whole[..end]));
    drop(open(address, &whole[..whole.len() - 5]));
    // These two never read, and the first is sent more than a socket holds.
    let read = |method, name| request(method, json!({ "entity": hero, "components": [name] }));
    let batch = Value::from(vec![read("world.get_components", "Pack"); 16]);
    let deaf = [batch, read("world.get_components+watch", "Position")];
    let deaf = deaf.map(|body| open(address, &post(HOST, &body.to_string())));
    game.serve(|| deaf[0].peek(&mut [0]).unwrap());

    for tick in 1..=20 {
        game.tick();
        assert_eq!(game.status()["tick"], tick);
    }
    assert_eq!(read_reply(&mut BufReader::new(half_a_body)).status, 408);
    for stream in [&mut silent, &mut half_a_head] {
        stream.read_to_end(&mut Vec::new()).expect("the server closes the connection");
    }
    // Once the server has closed the connection, it refuses further bytes.
    let is_closed = |_| {
        std::thread::sleep(Duration::from_millis(20));
        (&deaf[0]).write_all(b"\r\n").is_err()
    };
    assert!((0..3_000).any(is_closed));
    assert_eq!(game.status()["entities"], 2);
}

#[test]
fn requests_pile_up_only_so_far_while_the_game_is_busy() {
    let mut game = Plain::new(inspector());
    let batch = Value::from(vec![request("inspect.status", Value::Null); 64]).to_string();
    let (sender, replies) = std::sync::mpsc::channel();
    for _ in 0..5 {
        let (stream, sender) = (open(game.address(), &post(HOST, &batch)), sender.clone());
        std::thread::spawn(move || sender.send(read_reply(&mut BufReader::new(stream)).body));
    }
    assert_eq!(replies.recv().unwrap().matches("too many requests").count(), 64);
    let others = game.serve(move || Vec::from_iter(replies.iter().take(4)));
    assert_eq!(others.concat().matches(r#""result""#).count(), 256);
}

#[derive(Component, Clone, Debug)]
struct Bomb(#[expect(dead_code, reason = "it is read through `Debug`")] String);

impl Serialize for Bomb {
    fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        resume_unwind(Box::new("boom"))
    }
}

impl<'de> Deserialize<'de> for Bomb {
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        resume_unwind(Box::new("boom"))
    }
}

#[test]
fn panic_in_the_games_serde_ends_only_that_request() {
    let (mut game, hero, rock) = small_game();
    game.world.add_component(hero, Bomb("lit".into())).unwrap();
    game.status();
    game.ticks(2);
    assert_eq!(game.status()["history"]["last"], 2);
    let details = game.call("inspect.entity", json!({ "entity": hero }));
    assert_eq!(named(&details["components"], "Bomb")["debug"], r#"Bomb("lit")"#);
    let params = json!({ "entity": hero, "components": ["Bomb"], "strict": true });
    game.refuse("world.get_components", params, -23402, "panicked");
    assert_eq!(
        game.call("inspect.sql", json!({ "text": "SELECT value FROM Bomb" }))["rows"][0][0],
        r#"Bomb("lit")"#
    );

    let before = dump(&game.world);
    let params = json!({ "entity": rock, "components": { "Asleep": null, "Bomb": 1 } });
    game.refuse("world.insert_components", params, -32603, "boom");
    assert_eq!(dump(&game.world), before);
}
