//! What the inspector costs the game's thread: `cargo bench -p ecs-inspect`.
//!
//! The inspector's time in a frame is that of `Server::run`, less that of the systems, which two systems of the
//! schedule measure themselves. On Unix those are CPU times of the game's thread, so other programs hardly show in them.

#[path = "../../tests/common/counting.rs"]
mod counting;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

use ecs::prelude::*;
use ecs_inspect::{Inspector, Server};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const FRAME: Duration = Duration::from_micros(16_667);

#[cfg(unix)]
fn thread_time() -> Duration {
    rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime).try_into().unwrap()
}

#[cfg(not(unix))]
fn thread_time() -> Duration {
    static START: std::sync::LazyLock<Instant> = std::sync::LazyLock::new(Instant::now);
    START.elapsed()
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Position {
    x: f32,
    y: f32,
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Velocity {
    x: f32,
    y: f32,
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Health(u32);

/// Only the last twentieth of the entities have it.
#[derive(Component)]
struct Latecomer;

#[derive(Resource)]
#[resource(transient)]
struct Stopwatch(Duration);

system!(
    fn start(mut watch: ResMut<Stopwatch>) {
        watch.0 = thread_time();
    }

    fn stop(mut watch: ResMut<Stopwatch>) {
        watch.0 = thread_time() - watch.0;
    }

    fn movement(position: &mut Position, velocity: &Velocity) {
        position.x += velocity.x;
        position.y += velocity.y;
    }

    fn heal(health: &mut Health) {
        health.0 = (health.0 + 1) % 100;
    }
);

fn add_rules(schedule: &mut Schedule) {
    schedule.add_system(movement);
    (0..20).for_each(|_| _ = schedule.add_system(heal));
}

struct Game {
    server: Server,
    schedule: Schedule,
    world: EntityManager,
}

impl Game {
    /// Every entity moves, and one in a hundred heals. Those have a name, or else all have.
    fn new(entities: u32, all_named: bool, history: usize) -> Self {
        let mut world = EntityManager::new();
        for n in 0..entities {
            let body = (Position { x: n as f32, y: 0.0 }, Velocity { x: 0.5, y: 0.25 });
            let name = (all_named || n % 100 == 0).then(|| Name::new(format!("unit {n}")));
            let late = (n >= entities - entities / 20).then_some(Latecomer);
            world.spawn((body, name, (n % 100 == 0).then_some(Health(0)), late)).unwrap();
        }
        world.insert_resource(Stopwatch(Duration::ZERO));
        let mut schedule = Schedule::new();
        schedule.threads(1).add_system(start);
        add_rules(&mut schedule);
        schedule.add_system(stop);
        Self { server: Inspector::new().port(0).quiet().history(history).serve().unwrap(), schedule, world }
    }

    /// Runs a frame. Returns its time, and that of its systems.
    fn frame(&mut self) -> [Duration; 2] {
        let began = thread_time();
        self.server.run(&mut self.schedule, &mut self.world).unwrap();
        [thread_time() - began, self.world.get_resource::<Stopwatch>().unwrap().0]
    }

    /// Runs 60 frames a second until the client is done. Returns the inspector's time in each, sorted.
    fn serve<T: Send>(&mut self, client: impl FnOnce(&mut Client) -> T + Send) -> (T, Vec<Duration>) {
        let (mut connection, mut costs) = (Client::new(self.server.address()), Vec::new());
        thread::scope(|scope| {
            let client = scope.spawn(move || client(&mut connection));
            while !client.is_finished() {
                let (began, [frame, systems]) = (Instant::now(), self.frame());
                costs.push(frame - systems);
                thread::sleep(FRAME.saturating_sub(began.elapsed()));
            }
            costs.sort();
            (client.join().unwrap(), costs)
        })
    }
}

struct Client(BufReader<TcpStream>);

impl Client {
    fn new(address: SocketAddr) -> Self {
        Self(BufReader::new(TcpStream::connect(address).unwrap()))
    }

    /// Sends one batch, and returns its results.
    fn ask(&mut self, requests: &[(&str, Value)]) -> Vec<Value> {
        let request =
            |(method, params): &(_, _)| json!({ "jsonrpc": "2.0", "method": method, "params": params });
        let body = Value::from_iter(requests.iter().map(request)).to_string();
        let post =
            format!("POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        self.0.get_mut().write_all(post.as_bytes()).unwrap();
        let head = (&mut self.0).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let length = head.filter_map(|line| line.strip_prefix("content-length: ")?.parse::<u64>().ok()).sum();
        let responses: Vec<Value> = serde_json::from_reader((&mut self.0).take(length)).unwrap();
        let result = |response: Value| response.get("result").unwrap_or_else(|| panic!("{response}")).clone();
        responses.into_iter().map(result).collect()
    }

    /// Asks on, as the page does, until the result has `wanted` items in `field` or has ended. Returns how many.
    fn complete(&mut self, method: &str, mut params: Value, field: &str, wanted: usize) -> usize {
        let mut found = 0;
        loop {
            params["limit"] = (wanted - found).into();
            let result = self.ask(&[(method, params.clone())]).remove(0);
            found += result[field].as_array().unwrap().len();
            if found >= wanted || result["next"].is_null() {
                return found;
            }
            params["from"] = result["next"].clone();
        }
    }
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

fn unwatched() {
    println!("No page, and no history\n{:>10} {:>12} {:>12}", "entities", "frame", "inspector");
    for (entities, batch) in [(100, 2_000), (10_000, 200), (100_000, 20), (1_000_000, 4)] {
        let Game { server, world, .. } = &mut Game::new(entities, false, 0);
        // Without the stopwatch, whose system calls would lengthen a short frame.
        let schedule = &mut Schedule::new();
        add_rules(schedule.threads(1));
        let time = |tick: &mut dyn FnMut()| {
            let began = thread_time();
            (0..batch).for_each(|_| tick());
            (thread_time() - began).as_secs_f64() * 1e6 / f64::from(batch)
        };
        let pair = |_| {
            let before = time(&mut || _ = schedule.run(world).unwrap());
            let served = time(&mut || _ = server.run(schedule, world).unwrap());
            let plain = (before + time(&mut || _ = schedule.run(world).unwrap())) / 2.0;
            [plain, served - plain]
        };
        let mut pairs = Vec::from_iter((0..201).map(pair));
        let [frame, added] = [0, 1].map(|part| {
            pairs.sort_by(|a, b| a[part].total_cmp(&b[part]));
            pairs[100][part]
        });
        println!("{entities:>10} {frame:>9.2} µs {added:>9.3} µs {:>6.2}%", 100.0 * added / frame);
    }
}

fn watched() {
    let mut game = Game::new(1_000_000, true, 0);
    println!(
        "\nA page on 1,000,000 entities, asking without a break\n{:<28} {:>9} {:>9} {:>9} {:>9}",
        "", "reply", "mean", "99%", "worst"
    );
    let mut measure = |name: &str, view: &(dyn Fn(&mut Client) + Sync)| {
        let (replies, costs) = game.serve(|client| {
            let (began, mut replies) = (Instant::now(), Vec::new());
            while began.elapsed() < Duration::from_secs(2) {
                let asked = Instant::now();
                view(client);
                replies.push(asked.elapsed());
            }
            replies
        });
        let mean = costs.iter().sum::<Duration>() / costs.len() as u32;
        let (high, worst) = (costs[(costs.len() - 1) * 99 / 100], costs[costs.len() - 1]);
        println!("{name:<28} {:>9.0?} {mean:>9.0?} {high:>9.0?} {worst:>9.0?}", median(replies));
    };
    for (name, params, rows) in [
        ("a page of 100 entities", json!({ "from": 700_000, "roots": true }), 100),
        ("those with a component", json!({ "from": 700_000, "with": ["Health"] }), 100),
        ("those that came last", json!({ "with": ["Latecomer"] }), 100),
        ("search by id", json!({ "search": "999999v1" }), 1),
        ("search through every name", json!({ "search": "unit 999999" }), 1),
    ] {
        measure(name, &|client| {
            assert_eq!(client.complete("inspect.entities", params.clone(), "rows", 100), rows)
        });
    }
    let entity = json!({ "entity": "500000v1" });
    let selected =
        [("inspect.status", Value::Null), ("inspect.entity", entity.clone()), ("inspect.explain", entity)];
    let page = ("inspect.entities", json!({ "from": 500_000, "limit": 100, "roots": true }));
    let whole_view = [&selected[..], &[("inspect.types", Value::Null), page]].concat();
    measure("a page, and one entity", &|client| _ = client.ask(&whole_view));
    measure("systems", &|client| _ = client.ask(&[("inspect.systems", Value::Null)]));
    let lists = ["inspect.tables", "inspect.types", "inspect.sql_tables"].map(|method| (method, Value::Null));
    measure("tables and types", &|client| _ = client.ask(&lists));
    let axes = json!({ "x": { "component": "Position", "path": "x" }, "y": { "component": "Position", "path": "y" } });
    measure("a map of 4,000 samples", &|client| {
        assert_eq!(client.complete("inspect.map", axes.clone(), "points", usize::MAX), 4_000);
    });
    for (name, text) in [
        ("SQL: one entity", "SELECT * FROM Position WHERE entity = '500000v1'"),
        ("SQL: a scan, on a copy", "SELECT avg(x) FROM Position"),
    ] {
        measure(name, &|client| _ = client.ask(&[("inspect.sql", json!({ "text": text }))]));
    }
}

fn recorded() {
    println!(
        "\nHistory, with a budget of 128 MiB\n{:>10} {:>10} {:>10} {:>8} {:>12} {:>12}",
        "entities", "frame", "history", "ticks", "stated", "allocated"
    );
    for (entities, frames) in [(500, 6_000), (20_000, 1_000), (100_000, 300), (1_000_000, 60)] {
        let frame = |budget| {
            let mut game = Game::new(entities, false, budget);
            // The later frames find the history full.
            let (mut times, mut bytes, mut most) = (Vec::with_capacity(frames), 0, 0);
            for _ in 0..frames {
                bytes += counting::cost(|| {
                    times.push(game.frame()[0]);
                    Ok(())
                })
                .1;
                most = most.max(bytes);
            }
            (median(times.split_off(frames * 2 / 3)), most, game)
        };
        let (plain, (with_history, allocated, mut game)) = (frame(0).0, frame(128 << 20));
        let history =
            game.serve(|client| client.ask(&[("inspect.status", Value::Null)])).0[0]["history"].take();
        let ticks = history["last"].as_u64().unwrap() - history["first"].as_u64().unwrap() + 1;
        let added = with_history.saturating_sub(plain);
        let [stated, allocated] =
            [history["bytes"].as_f64().unwrap(), allocated as f64].map(|bytes| bytes / f64::from(1 << 20));
        println!(
            "{entities:>10} {plain:>10.1?} {added:>10.1?} {ticks:>8} {stated:>8.1} MiB {allocated:>8.1} MiB"
        );
    }
}

fn main() {
    unwatched();
    watched();
    recorded();
}
