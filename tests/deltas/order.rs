//! Bases, acknowledgements, and deltas that are late.

use ecs::prelude::*;
use ecs::{Error, Format, Mirror, Result};

use crate::Pair;
use crate::counting::cost;
use crate::game::{self, *};

#[test]
fn an_older_base_takes_back_what_came_and_went_since() -> Result<()> {
    let mut pair = Pair::new();
    let [orc, rock] = [pair.sender.spawn(Burning(1))?, pair.sender.create_entity()?];
    pair.sync();
    let base = pair.sender.snapshot()?;

    pair.sender.get_component_mut::<Burning>(orc)?.0 = 2;
    let spark = pair.sender.spawn(Wall)?;
    pair.sender.add_component(rock, Wall)?;
    pair.sender.relate(orc, Likes(1.0), rock)?;
    pair.sync();
    pair.sender.get_component_mut::<Burning>(orc)?.0 = 1;
    pair.sender.kill_entity(spark)?;
    pair.sender.remove_component::<Wall>(rock)?;
    pair.sender.unrelate::<Likes>(orc, rock)?;

    pair.base = base;
    assert!(pair.delta()?.is_empty());
    pair.sync();
    Ok(())
}

#[test]
fn a_late_or_repeated_delta_is_ignored_whatever_its_base() -> Result<()> {
    let mut pair = Pair::new();
    let orc = pair.sender.spawn(Burning(1))?;
    let lost = pair.delta()?;
    pair.sender.get_component_mut::<Burning>(orc)?.0 = 2;
    let (unknown, newest) = (pair.sender.delta_since(&pair.sender.snapshot()?)?, pair.delta()?);
    assert!(pair.mirror.apply(&mut pair.client, &newest)?);
    for late in [&lost, &unknown, &newest] {
        assert!(!pair.mirror.apply(&mut pair.client, late)?);
    }
    assert_eq!(pair.mirror.latest(), Some(newest.number()));
    pair.assert_agrees();
    Ok(())
}

#[test]
fn an_unknown_or_forgotten_base_changes_nothing_and_an_empty_one_recovers() -> Result<()> {
    let mut pair = Pair { mirror: Mirror::new().max_history(2), ..Pair::new() };
    let (orc, mut states) = (pair.sender.spawn(Burning(0))?, Vec::new());
    for heat in 0..6 {
        pair.sender.get_component_mut::<Burning>(orc)?.0 = heat;
        states.push(pair.sender.snapshot()?);
        if heat != 3 {
            // Standing still uses up no history.
            (0..4).for_each(|_| _ = pair.sync());
        }
    }
    let (local, before) = (pair.local(orc), (pair.client.checksum()?, pair.mirror.latest()));
    for unknown in [1, 3] {
        let error = pair.mirror.apply(&mut pair.client, &pair.sender.delta_since(&states[unknown])?);
        assert!(matches!(error, Err(Error::UnknownBase { .. })));
        assert_eq!((pair.client.checksum()?, pair.mirror.latest()), before);
    }
    for base in [states.swap_remove(2), Snapshot::default()] {
        pair.sender.spawn(Wall)?;
        pair.base = base;
        pair.sync();
        assert_eq!(pair.local(orc), local);
    }
    Ok(())
}

#[test]
fn a_sender_may_roll_back_load_or_restart() -> Result<()> {
    let mut pair = Pair::new();
    let orc = pair.sender.spawn((Burning(1), Seat(1)))?;
    let early = pair.sender.snapshot()?;
    pair.sender.spawn((Name::new("rocket"), Follows(orc)))?;
    pair.sync();

    pair.sender.restore(&early)?;
    pair.sender.spawn((Name::new("goblin"), Wall))?;
    pair.sync();

    // The base is known by its contents, so it can come from a save.
    let mut save = Vec::new();
    pair.sender.save(&mut save, Format::Json)?;
    pair.sender = EntityManager::load(&save[..])?;
    pair.base = pair.sender.snapshot()?;
    pair.sender.kill_entity(orc)?;
    pair.sync();

    let last_words = pair.delta()?;
    (pair.sender, pair.base) = (game::empty(5), Snapshot::default());
    pair.sender.spawn(Seat(1))?;
    pair.sync();
    assert!(!pair.mirror.apply(&mut pair.client, &last_words)?);
    Ok(())
}

#[test]
fn memory_stays_bounded_while_entities_and_absent_ids_churn() -> Result<()> {
    let mut pair = Pair { mirror: Mirror::new().max_history(4), ..Pair::new() };
    let mut last = pair.sender.create_entity()?;
    let mut growth = Vec::new();
    for _ in 0..1_100 {
        let next = pair.sender.spawn(Follows(last))?;
        pair.sender.relate(next, Likes(1.0), next)?;
        pair.sender.kill_entity(std::mem::replace(&mut last, next))?;
        let delta = pair.delta()?;
        growth.push(cost(|| pair.mirror.apply(&mut pair.client, &delta).map(drop)).1);
        pair.sender.snapshot_into(&mut pair.base)?;
    }
    // It keeps 16 bytes for each of the last 65,536 entities that it has killed, in a list that doubles.
    let growth = growth[100..].iter().sum::<isize>();
    assert!(growth <= 2_048 * 16, "{growth}");
    Ok(())
}
