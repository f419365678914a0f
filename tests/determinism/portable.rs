//! One run that must end in the same digest everywhere. `.ci/wasm` also runs it as WebAssembly and on aarch64.

use std::collections::HashMap;

use ecs::Via;
use ecs::app::prelude::*;
use serde::{Deserialize, Serialize};

const DIGEST: &str = "ab66bd11a9497113";
const CHECKSUM: u64 = 17_236_174_708_384_089_087;

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Place(f32, f32);

/// Its size and padding depend on the platform.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Engine {
    gear: u8,
    fuel: usize,
    thrust: f64,
    heading: isize,
}

/// It ends as a NaN, whose sign depends on the platform.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(sparse)]
struct Mileage(f32);

#[derive(Component, Clone, Serialize, Deserialize)]
enum Cargo {
    Empty,
    Crates(Vec<usize>),
    Pilot { name: String, home: Option<Entity> },
}

#[derive(Relation, Clone, Serialize, Deserialize)]
#[relation(single)]
struct Tows(f32);

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
struct Harbour {
    seed: u64,
    visits: HashMap<usize, u32>,
}

impl Harbour {
    fn draw(&mut self, below: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.seed >> 40) as usize % below
    }
}

#[derive(Resource, Clone, Copy, Serialize, Deserialize)]
struct Wind(f32);

system!(
    fn launch(ships: Query<Entity, With<Engine>>, mut harbour: ResMut<Harbour>, mut commands: Commands) {
        for _ in 0..6 {
            let (fuel, home) = (3 + harbour.draw(30), ships.iter().nth(harbour.draw(40)));
            let engine =
                Engine { gear: fuel as u8 % 4, fuel, thrust: 1.0 / fuel as f64, heading: 9 - fuel as isize };
            let cargo = match harbour.draw(3) {
                0 => Cargo::Empty,
                1 => Cargo::Crates(vec![fuel; fuel % 4]),
                _ => Cargo::Pilot { name: format!("pilot {fuel}"), home },
            };
            let ship = commands.spawn((Place(0.1, fuel as f32 / 7.0), engine, cargo));
            if let Some(home) = home {
                commands.relate(ship, Tows(0.3), home);
            }
            if fuel.is_multiple_of(2) {
                commands.add_component(ship, Mileage(0.0));
            }
        }
    }

    #[parallel]
    fn sail(place: &mut Place, engine: &Engine, wind: Res<Wind>) {
        let speed = (place.0 * place.0 + place.1 * place.1).sqrt() * 0.01 + engine.thrust as f32;
        *place = Place(place.0 + speed * wind.0, place.1 - speed / (1.5 + engine.heading.abs() as f32));
    }

    fn tow(engine: &mut Engine, leader: Via<Tows, &Place>) {
        engine.thrust = engine.thrust * 0.9 + f64::from(leader.0) * 0.001;
    }

    fn measure(mileage: &mut Mileage, engine: &Engine) {
        mileage.0 /= f32::from(engine.gear);
    }

    fn dock(ship: Entity, engine: &mut Engine, mut harbour: ResMut<Harbour>, mut commands: Commands) {
        engine.fuel -= 1;
        if engine.fuel == 0 {
            *harbour.visits.entry(engine.heading.unsigned_abs()).or_default() += 1;
            commands.kill_entity(ship);
        }
    }
);

/// Runs 60 steps. Before every fifth it runs three with the wrong wind, and takes them back.
#[cfg_attr(test, test)]
pub fn a_run_with_rollback_ends_in_the_same_digest_everywhere() -> ecs::Result<()> {
    let (mut app, mut snapshot) = (App::new(), Snapshot::default());
    app.init_resource::<Harbour>().add_system(FixedUpdate, (launch, sail, tow, measure, dock));
    for step in 0..60_u8 {
        if step % 5 == 0 {
            app.world().snapshot_into(&mut snapshot)?;
            for _ in 0..3 {
                app.insert_resource(Wind(-2.0)).step()?;
            }
            app.world_mut().rewind(&snapshot)?;
        }
        app.insert_resource(Wind(f32::from(step) / 33.0)).step()?;
        app.world().digest()?;
    }
    let world = app.world();
    assert!(world.query::<&Mileage>().iter().any(|mileage| mileage.0.is_nan()));
    assert!(world.relations::<Tows>().iter().count() > 10);
    assert_eq!((&*world.digest()?.to_string(), world.checksum()?), (DIGEST, CHECKSUM));
    Ok(())
}
