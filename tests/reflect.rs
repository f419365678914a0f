//! What tools use: values, links, queries and systems by name, tracers and drivers.

mod common;
#[path = "common/counting.rs"]
mod counting;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use common::{assert_blows_up, assert_fails, assert_mentions, blow_up};
use ecs::app::prelude::*;
use ecs::app::{Advance, Driver};
use ecs::reflect::Ran;
use ecs::{ComponentInfo, ConfigureSystems, Error, Report, Result};
use serde::{Deserialize, Serialize};
use serde_json::{json, to_value};

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Health {
    now: u32,
}

#[derive(Component, Clone, Debug, PartialEq, Eq, Hash)]
#[component(index(unique))]
struct Badge(u8);

#[derive(Component)]
#[component(sparse)]
struct Asleep;

#[derive(Resource, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[resource(track)]
struct Score(u32);

#[derive(Relation, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Owes(u32);

system!(
    fn heal(health: &mut Health, _: Without<Asleep>) {
        health.now += 1;
    }

    fn double(health: &mut Health) {
        health.now *= 2;
    }

    fn tally(healthy: Query<&Health>, mut score: ResMut<Score>, mut commands: Commands) {
        score.0 = healthy.iter().map(|health| health.now).sum();
        commands.spawn(Asleep);
    }

    fn never() -> bool {
        false
    }
);

#[test]
fn component_serialises_as_its_type_does() -> Result<()> {
    let mut world = EntityManager::new();
    let orc = world.spawn((Health { now: 3 }, Badge(1), Asleep))?;
    let value = |name| to_value(world.get_component_by_name(orc, name).unwrap());
    assert_eq!((value("Health").unwrap(), value("Asleep").unwrap()), (json!({ "now": 3 }), json!(null)));
    assert_mentions(&value("Badge").unwrap_err().to_string(), &["Badge"]);
    let traits = |info: &ComponentInfo| (info.has_serde(), info.has_debug(), info.is_indexed());
    assert_eq!(traits(ComponentInfo::of::<Badge>()), (false, true, true));
    assert_eq!(traits(ComponentInfo::of::<Asleep>()), (true, false, false));
    Ok(())
}

#[test]
fn record_of_another_kind_finds_nothing() -> Result<()> {
    let mut world = EntityManager::new();
    let orc = world.spawn((Health { now: 3 }, Badge(1), Asleep, Name::new("orc")))?;
    world.relate(orc, Owes(1), orc)?;
    world.insert_resource(Score(0));
    for info in [world.resource_types(), world.relation_types()].concat() {
        assert!(world.get_component_by_info(orc, info).is_none(), "{}", info.name());
    }
    for info in [world.resource_types(), world.component_types()].concat() {
        assert_eq!(world.links_by_info(info).iter().count(), 0, "{}", info.name());
    }
    Ok(())
}

#[test]
fn resources_go_by_name_and_roll_back() -> Result<()> {
    let mut world = EntityManager::new();
    assert_fails!(world.get_resource_by_name("Score"), Error::MissingResource { .. });
    let typo = assert_fails!(world.get_resource_by_name("Scor"), Error::UnknownResource { .. });
    assert_mentions(&typo, &["no resource", "did you mean `Score`"]);

    world.insert_resource_by_name("reflect::Score", json!(4))?;
    let snapshot = world.snapshot()?;
    let bad = assert_fails!(world.insert_resource_by_name("Score", json!("four")), Error::Load { .. });
    assert_eq!(bad, r#"bad value for `Score`: invalid type: string "four", expected u32"#);
    assert_eq!(format!("{:?}", Vec::from_iter(world.get_all_resources())), "[Score(4)]");
    world.with_resource(|world, _: &mut Score| {
        assert_fails!(world.remove_resource_by_name("Score"), Error::ResourceLent { .. });
    })?;
    world.remove_resource_by_name("Score")?;
    assert!(!world.has_resource::<Score>());
    assert_eq!(to_value(snapshot.world().get_resource_by_name("Score")?).unwrap(), 4);
    Ok(())
}

#[test]
fn links_by_name_keep_the_rules_and_are_observed() -> Result<()> {
    system!(
        #[observer]
        fn forgiven(_: ecs::OnUnrelate<Owes>, mut score: ResMut<Score>) {
            score.0 += 1;
        }
    );
    let mut world = EntityManager::new();
    world.insert_resource(Score(0));
    world.observe(forgiven)?;
    let (a, b) = (world.create_entity()?, world.create_entity()?);
    world.relate_by_name(a, "Owes", json!(5), b)?;
    world.relate_by_name(a, "ChildOf", json!(null), b)?;
    assert_eq!(format!("{:?}", world.links_by_name("Owes")?), "[(0v1, Owes(5), 1v1)]");
    assert_fails!(world.relate_by_name(b, "ChildOf", json!(null), a), Error::RelationCycle { .. });
    assert_fails!(world.relate_by_name(b, "Owes", json!(-1), a), Error::Load { .. });
    assert_fails!(world.links_by_name("Health"), Error::UnknownRelation { .. });

    world.unrelate_by_name(a, "Owes", b)?;
    assert_fails!(world.unrelate_by_name(a, "Owes", b), Error::MissingRelation { .. });
    assert_eq!(world.get_resource::<Score>()?, &Score(1));
    Ok(())
}

#[test]
fn query_by_name_hides_disabled_entities_as_any_query_does() -> Result<()> {
    let mut world = EntityManager::new();
    let all = world.spawn_batch((0..3).map(|now| Health { now }))?;
    world.add_batch([(all[1], Asleep), (all[2], Asleep)])?;
    world.disable(all[2])?;
    let healthy = world.query_by_name(["Health"])?;
    assert_eq!((healthy.count(), healthy.clone().including_disabled().count()), (2, 3));
    assert_eq!(Vec::from_iter(healthy.clone().with("Asleep")?.entities()), [all[1]]);
    assert_eq!(Vec::from_iter(healthy.clone().with("Disabled")?.entities()), [all[2]]);
    assert!(!healthy.contains(all[2]));
    assert_fails!(healthy.without("Aslep"), Error::UnknownComponent { .. });
    Ok(())
}

#[test]
fn heap_bytes_is_near_what_a_snapshot_allocates() -> Result<()> {
    let mut world = EntityManager::new();
    let all = world.spawn_batch((0..10_000).map(|now| Health { now }))?;
    all.windows(2).step_by(3).try_for_each(|ends| world.relate(ends[0], Owes(1), ends[1]).map(drop))?;
    // An index with few entities is small, however high their slots are.
    world.add_component(all[9_999], Name::new("last"))?;
    let mut snapshot = None;
    let allocated = counting::cost(|| world.snapshot().map(|copy| snapshot = Some(copy))).1 as usize;
    let stated = snapshot.unwrap().world().heap_bytes();
    assert!(stated.abs_diff(allocated) < allocated / 20, "{stated} against {allocated}");
    assert_eq!(world.tables().map(|table| table.entities().len()).sum::<usize>(), 10_000);
    Ok(())
}

#[test]
fn systems_are_listed_with_their_access_and_matches() -> Result<()> {
    let mut world = EntityManager::new();
    world.spawn(Health { now: 1 })?;
    world.spawn((Health { now: 1 }, Asleep))?;
    let mut schedule = Schedule::new();
    schedule.add_system((tally.run_if(never), heal.before(tally)));
    let listed = schedule.systems().map(|system| {
        let counts = Vec::from_iter(system.matches(&world).iter().map(|found| (found.query, found.count)));
        format!(
            "{} {:?} {:?} {:?} {counts:?}",
            system.name(),
            system.condition(),
            system.reads(),
            system.writes()
        )
    });
    assert_eq!(
        common::sorted(listed),
        [
            r#"heal None [] [Type { name: "Health" }] [(None, 1)]"#,
            r#"never None [] [] []"#,
            r#"tally Some("never") [Type { name: "Health" }] [Type { name: "Score" }, Commands] [(Some("healthy"), 2)]"#,
        ]
    );
    Ok(())
}

#[test]
fn tracer_sees_each_system_that_ran_and_changes_no_result() -> Result<()> {
    let mut world = EntityManager::new();
    world.insert_resource(Score(0));
    let orc = world.spawn(Health { now: 1 })?;
    let mut untraced = world.try_clone()?;
    let mut schedule = Schedule::new();
    schedule.add_system(((heal, double).fused(), double.run_if(never), tally)).threads(2);

    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&seen);
    world.set_tracer(Some(Arc::new(move |ran: Ran<'_>, world: &EntityManager| {
        let now = world.get_component::<Health>(orc).unwrap().now;
        log.lock().unwrap().push(format!(
            "{} {now} {}",
            ran.name(),
            ran.may_write(ComponentInfo::of::<Health>())
        ));
    })));
    world.restore(&world.snapshot()?)?;
    schedule.run(&mut world)?;
    schedule.run(&mut untraced)?;
    schedule.run(&mut world.try_clone()?)?;
    assert_eq!(world.checksum()?, untraced.checksum()?);

    // These are all skipped.
    world.freeze();
    schedule.run(&mut world)?;
    assert_eq!(
        *seen.lock().unwrap(),
        ["(restore) 1 true", "heal 2 true", "double 4 true", "tally 4 false", "(commands) 4 true"]
    );
    Ok(())
}

/// Notes each call, and passes on all but steps. It panics in a frame of one second.
struct Gate(&'static str, Arc<Mutex<Vec<String>>>);

impl Driver for Gate {
    fn drive(&mut self, app: &mut App, advance: Advance) -> Result<Report> {
        self.1.lock().unwrap().push(format!("{} {advance:?}", self.0));
        match advance {
            Advance::Step => Ok(Report::default()),
            Advance::Frame(elapsed) if elapsed.as_secs() == 1 => blow_up(),
            _ => app.advance(advance),
        }
    }
}

#[test]
fn drivers_stand_between_the_loop_and_the_app_also_after_a_panic() -> Result<()> {
    let (mut app, calls) = (App::new(), Arc::new(Mutex::new(Vec::new())));
    let orc =
        app.add_system(Update, heal).add_system(FixedUpdate, double).world_mut().spawn(Health { now: 1 })?;
    app.idle()?;
    app.add_driver(Gate("inner", calls.clone())).add_driver(Gate("outer", calls.clone()));
    assert_blows_up(|| app.update(Duration::from_secs(1)));
    app.step()?;
    app.idle()?;
    app.update(Duration::ZERO)?;
    assert_eq!(app.world().get_component::<Health>(orc)?.now, 2);
    let expected = "outer Frame(1s), outer Step, outer Idle, inner Idle, outer Frame(0ns), inner Frame(0ns)";
    assert_eq!(calls.lock().unwrap().join(", "), expected);
    Ok(())
}
