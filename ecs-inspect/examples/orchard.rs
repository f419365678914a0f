//! A small game to look at: bees fly between trees, whose apples ripen and fall. The browser tests run against it.
//!
//! `cargo run -p ecs-inspect --example orchard`, and open the address that it prints.

use std::f32::consts::TAU;
use std::thread::sleep;
use std::time::{Duration, Instant};

use ecs::BoxError;
use ecs::app::prelude::*;
use ecs_inspect::Inspector;
use serde::{Deserialize, Serialize};

const USAGE: &str =
    "usage: orchard [--port N] [--token TEXT] [--bees N] [--uncloneable] [--opaque] [--frozen]";
const STEP: Duration = Duration::from_millis(33);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Position {
    x: f32,
    y: f32,
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Velocity {
    x: f32,
    y: f32,
}

/// Two systems write it: `tire` and `sip`.
#[derive(Component, Clone, Serialize, Deserialize)]
struct Energy {
    now: f32,
    most: f32,
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Bee {
    heading_for: Entity,
    visits: u32,
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Tree {
    variety: String,
    height: f32,
    watered: bool,
    /// More digits than a JavaScript number holds.
    seed: u64,
    harvests: Vec<u32>,
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Ripeness(f32);

#[derive(Component, Clone, Serialize, Deserialize)]
struct Asleep;

/// It has no serde, so it is shown through `Debug`.
#[derive(Component, Clone, Debug)]
#[expect(dead_code, reason = "only the inspector reads it")]
struct Hive {
    frames: u8,
    queen: Entity,
}

/// It is not `Clone`, so there is no history while the manager holds one.
#[derive(Component, Debug)]
#[expect(dead_code, reason = "only the inspector reads it")]
struct Radio {
    station: String,
}

/// It has neither `Debug` nor serde's traits, so history cannot tell how much memory it owns.
#[derive(Resource, Clone)]
struct Almanac(#[expect(dead_code, reason = "nothing can read it")] Vec<u8>);

#[derive(Relation, Clone, Serialize, Deserialize)]
struct Likes {
    strength: f32,
}

#[derive(Resource, Clone, Serialize, Deserialize)]
struct Weather {
    sun: f32,
    wind: Velocity,
}

#[derive(Resource, Clone, Serialize, Deserialize)]
struct Rules {
    bee_speed: f32,
    ripening: f32,
    apples_fall: bool,
}

#[derive(Resource, Clone, Serialize, Deserialize)]
struct Harvest {
    apples: u32,
}

system!(
    fn change_weather(mut weather: ResMut<Weather>, time: Res<Time>) {
        let angle = time.steps() as f32 / 60.0;
        weather.sun = 0.6 + 0.4 * angle.sin();
        weather.wind = Velocity { x: 2.0 * (0.7 * angle).cos(), y: (1.3 * angle).sin() };
    }

    fn steer(
        bee: &Bee,
        at: &Position,
        velocity: &mut Velocity,
        trees: Query<&Position, With<Tree>>,
        rules: Res<Rules>,
    ) {
        let Ok(goal) = trees.get(bee.heading_for) else { return };
        let (x, y) = (goal.x - at.x, goal.y - at.y);
        let scale = rules.bee_speed / x.hypot(y).max(1.0);
        velocity.x += 0.15 * (x * scale - velocity.x);
        velocity.y += 0.15 * (y * scale - velocity.y);
    }

    fn fly(
        at: &mut Position,
        velocity: &Velocity,
        _: Without<Asleep>,
        weather: Res<Weather>,
        time: Res<Time>,
    ) {
        at.x += (velocity.x + weather.wind.x) * time.delta_secs();
        at.y += (velocity.y + weather.wind.y) * time.delta_secs();
    }

    fn tire(energy: &mut Energy, _: Without<Asleep>) {
        energy.now = (energy.now - 0.5).max(0.0);
    }

    fn sip(
        entity: Entity,
        bee: &mut Bee,
        at: &Position,
        energy: &mut Energy,
        trees: Query<(Entity, &Position), With<Tree>>,
    ) {
        if !trees.get(bee.heading_for).is_ok_and(|(_, tree)| (tree.x - at.x).hypot(tree.y - at.y) > 8.0) {
            energy.now = (energy.now + 4.0).min(energy.most);
            if energy.now == energy.most {
                bee.visits = bee.visits.wrapping_add(1);
                let turn = (entity.index() as usize + 1) * bee.visits as usize;
                let next = trees.iter().nth(turn % trees.iter().count().max(1));
                bee.heading_for = next.map_or(bee.heading_for, |(tree, _)| tree);
            }
        }
    }

    fn ripen(ripeness: &mut Ripeness, weather: Res<Weather>, rules: Res<Rules>) {
        ripeness.0 += weather.sun * rules.ripening;
    }

    fn apples_fall(rules: Res<Rules>) -> bool {
        rules.apples_fall
    }

    fn fall(
        apple: Entity,
        ripeness: &Ripeness,
        at: &Position,
        parents: Relations<ChildOf>,
        mut harvest: ResMut<Harvest>,
        mut commands: Commands,
    ) {
        if ripeness.0 >= 1.0 {
            harvest.apples = harvest.apples.wrapping_add(1);
            commands.kill_entity(apple);
            if let Some(tree) = parents.target(apple) {
                let blossom = commands.spawn((Name::new("apple"), Ripeness(0.0), *at));
                commands.relate(blossom, ChildOf, tree);
            }
        }
    }
);

/// The `number`th of a sequence of points that spreads evenly within `radius` of `centre`.
fn around(centre: Position, radius: f32, number: usize) -> Position {
    let angle = TAU * (number as f64 * 0.381_966).fract() as f32;
    let distance = radius * (0.2 + 0.8 * (number as f64 * 0.754_877).fract() as f32).sqrt();
    Position { x: centre.x + distance * angle.cos(), y: centre.y + distance * angle.sin() }
}

fn plant(world: &mut EntityManager, bees: usize) -> ecs::Result<()> {
    let centre = Position { x: 0.0, y: 0.0 };
    let mut trees = Vec::new();
    for (number, variety) in ["Bramley", "Cox", "Fuji", "Gala", "Pippin", "Russet"].into_iter().enumerate() {
        let at = around(centre, 50.0, number);
        let tree = Tree {
            variety: variety.into(),
            height: 3.0 + number as f32 / 2.0,
            watered: number % 2 == 0,
            seed: u64::MAX - number as u64,
            harvests: vec![31, 44],
        };
        let tree = world.spawn((Name::new(format!("{variety} tree")), at, tree))?;
        for apple in number * 4..number * 4 + 4 {
            let ripeness = Ripeness((apple as f32 * 0.37).fract());
            let apple = world.spawn((Name::new("apple"), ripeness, around(at, 6.0, apple)))?;
            world.relate(apple, ChildOf, tree)?;
        }
        trees.push(tree);
    }

    let hive = world.spawn((Name::new("Hive"), centre))?;
    let names = ["Beatrice", "Bumble", "Clover", "Honey", "Mabel", "Pollen", "Thistle", "Waggle"];
    for number in 0..bees {
        let heading_for = trees[number % trees.len()];
        let bee = world.spawn((
            Bee { heading_for, visits: 0 },
            Energy { now: 70.0, most: 100.0 },
            around(centre, 30.0, number),
            Velocity { x: 0.0, y: 0.0 },
        ))?;
        if let Some(name) = names.get(number) {
            world.add_component(bee, Name::new(name))?;
            world.relate(bee, ChildOf, hive)?;
            world.relate(bee, Likes { strength: 0.75 }, heading_for)?;
        }
    }
    let queen = world.spawn((Name::new("Queen"), Energy { now: 100.0, most: 100.0 }, Asleep))?;
    world.relate(queen, ChildOf, hive)?;
    world.add_component(hive, Hive { frames: 10, queen })?;
    // A name is text, whatever it looks like.
    world.spawn((Name::new("<img src=x onerror=alert(1)>"), around(centre, 50.0, 7)))?;
    Ok(())
}

fn main() -> Result<(), BoxError> {
    let (mut inspector, mut app) = (Inspector::new(), App::new());
    let (mut bees, mut has_radio, mut is_frozen) = (24, false, false);
    let mut arguments = std::env::args().skip(1);
    while let Some(flag) = arguments.next() {
        let mut value = || arguments.next().ok_or(USAGE);
        match &*flag {
            "--port" => inspector = inspector.port(value()?.parse()?),
            "--token" => inspector = inspector.token(value()?),
            "--bees" => bees = value()?.parse()?,
            "--uncloneable" => has_radio = true,
            "--opaque" => _ = app.insert_resource(Almanac(vec![0; 365])),
            "--frozen" => is_frozen = true,
            _ => return Err(USAGE.into()),
        }
    }

    app.add_plugin(inspector)
        .set_fixed_step(STEP)
        .insert_resource(Weather { sun: 0.6, wind: Velocity { x: 0.0, y: 0.0 } })
        .insert_resource(Rules { bee_speed: 45.0, ripening: 0.002, apples_fall: !is_frozen })
        .insert_resource(Harvest { apples: 0 })
        .add_system(FixedUpdate, (change_weather, steer, fly, tire, sip))
        .add_system(Update, (ripen, fall.run_if(apples_fall)));
    plant(app.world_mut(), bees)?;
    if has_radio {
        app.world_mut().spawn((Name::new("Radio"), Radio { station: "Hum FM".into() }))?;
    }
    app.update(Duration::ZERO)?;
    if is_frozen {
        app.world_mut().freeze();
    }
    loop {
        let start = Instant::now();
        // An edit can make a system fail, as by removing its resource. The game goes on, so that it can be undone.
        if let Err(error) = app.update(STEP) {
            eprintln!("{error}");
        }
        sleep(STEP.saturating_sub(start.elapsed()));
    }
}
