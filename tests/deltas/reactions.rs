//! The hooks, observers and change marks of a client.

use ecs::prelude::*;
use ecs::{Error, OnAdd, OnRelate, OnRemove, OnUnrelate, Relinked, Result};
use serde::{Deserialize, Serialize};

use crate::Pair;
use crate::common::{Log, take_log};
use crate::game::*;

system!(
    #[observer]
    fn added<T: Component>(on: OnAdd<T>, _: With<T>, mut log: ResMut<Log>) {
        log.note(format!("+{} {:?}", T::NAME, on.cause()));
    }

    #[observer]
    fn removed<T: Component>(on: OnRemove<T>, _: With<T>, mut log: ResMut<Log>) {
        log.note(format!("-{} {:?}", T::NAME, on.cause()));
    }

    #[observer]
    fn linked<R: Relation>(on: OnRelate<R>, links: Relations<R>, mut log: ResMut<Log>) {
        assert!(links.contains(on.source(), on.target()));
        log.note(format!("+{} {:?}", R::NAME, on.cause()));
    }

    #[observer]
    fn unlinked<R: Relation>(on: OnUnrelate<R>, links: Relations<R>, mut log: ResMut<Log>) {
        assert!(links.contains(on.source(), on.target()));
        log.note(format!("-{} {:?}", R::NAME, on.cause()));
    }

    fn watch(
        changed: Query<Entity, Changed<Speed>>,
        added: Query<Entity, Added<Speed>>,
        mut removed: Removed<Speed>,
        relinked: Query<Entity, Relinked<Hunts>>,
        mut log: ResMut<Log>,
    ) {
        log.note(format!("{:?}", [changed.count(), added.count(), removed.read().count(), relinked.count()]));
    }
);

#[derive(Relation, Clone, Serialize, Deserialize)]
#[relation(single, track)]
struct Hunts(u8);

fn logging_pair() -> Pair {
    let mut pair = Pair::new();
    pair.client.insert_resource(Log::default());
    pair
}

#[test]
fn observers_hear_of_structure_and_of_immutable_values_but_not_of_writes() -> Result<()> {
    let mut pair = logging_pair();
    let components = [added::<Burning>(), removed::<Burning>(), added::<Seat>(), removed::<Seat>()];
    let links = [linked::<ChildOf>(), unlinked::<ChildOf>(), linked::<Likes>(), unlinked::<Likes>()];
    components.into_iter().chain(links).try_for_each(|observer| pair.client.observe(observer).map(drop))?;
    let heard = |pair: &mut Pair| {
        pair.sync();
        take_log(&mut pair.client)
    };

    let [orc, cave, hut] = [
        pair.sender.spawn((Burning(1), Seat(1)))?,
        pair.sender.create_entity()?,
        pair.sender.create_entity()?,
    ];
    pair.sender.relate(orc, ChildOf, cave)?;
    pair.sender.relate(orc, Likes(1.0), cave)?;
    assert_eq!(heard(&mut pair), ["+Burning Added", "+Seat Added", "+ChildOf Added", "+Likes Added"]);

    pair.sender.add_components(orc, (Burning(2), Seat(2)))?;
    pair.sender.relate(orc, Likes(2.0), cave)?;
    pair.sender.relate(orc, ChildOf, hut)?;
    assert_eq!(
        heard(&mut pair),
        ["-ChildOf Replaced", "-Seat Replaced", "+Seat Replaced", "+ChildOf Replaced"]
    );

    pair.base = Snapshot::default();
    assert_eq!(heard(&mut pair), [""; 0], "nothing differs");

    pair.sender.remove_component::<Seat>(orc)?;
    pair.sender.unrelate::<Likes>(orc, cave)?;
    assert_eq!(heard(&mut pair), ["-Likes Removed", "-Seat Removed"]);
    pair.sender.kill_entity(hut)?;
    assert_eq!(heard(&mut pair), ["-ChildOf Killed", "-Burning Killed"]);
    Ok(())
}

#[test]
fn only_what_differs_is_marked() -> Result<()> {
    let (mut pair, mut schedule) = (logging_pair(), Schedule::new());
    schedule.add_system(watch);
    let mut seen = |pair: &mut Pair| {
        pair.sync();
        schedule.run(&mut pair.client).unwrap();
        take_log(&mut pair.client).concat()
    };
    let all = pair.sender.spawn_batch((0..4).map(|_| Speed(1.0)))?;
    all[1..].iter().try_for_each(|&hunter| pair.sender.relate(hunter, Hunts(0), all[0]).map(drop))?;
    assert_eq!(seen(&mut pair), "[4, 4, 0, 3]");
    let base = pair.sender.snapshot()?;

    pair.sender.get_component_mut::<Speed>(all[0])?.0 = 2.0;
    pair.sender.get_component_mut::<Speed>(all[1])?.0 = 1.0;
    pair.sender.remove_component::<Speed>(all[2])?;
    pair.sender.relate_at(all[3], Hunts(1), all[0], 0)?;
    assert_eq!(seen(&mut pair), "[1, 0, 1, 0]");
    for base in [base, Snapshot::default()] {
        pair.base = base;
        assert_eq!(seen(&mut pair), "[0, 0, 0, 0]", "the mirror has all of it already");
    }
    Ok(())
}

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(on_add = Self::arrive, on_remove = Self::leave)]
struct Guest(Entity);

impl Guest {
    fn arrive(&self, hook: &mut Hook<'_>) {
        if hook.world().has_resource::<Log>() {
            assert_eq!(hook.world().target::<ChildOf>(hook.entity()), Some(self.0));
            hook.commands().add_component(self.0, Highlight);
        }
    }

    fn leave(&self, hook: &mut Hook<'_>) {
        if hook.world().has_resource::<Log>() {
            assert!(hook.world().is_alive(self.0));
            hook.commands().spawn(Name::new("farewell"));
            hook.commands().queue(|_| Err(Error::other("the door is stuck")));
        }
    }
}

#[test]
fn add_hooks_see_the_state_after_and_remove_hooks_the_state_before() -> Result<()> {
    let mut pair = logging_pair();
    let [guest, host] = [pair.sender.create_entity()?, pair.sender.create_entity()?];
    pair.sender.add_component(guest, Guest(host))?;
    pair.sender.relate(guest, ChildOf, host)?;
    pair.sync();
    assert!(pair.client.has_component::<Highlight>(pair.local(host)));

    pair.sender.kill_entity(host)?;
    pair.sender.spawn_batch([(); 3])?;
    let delta = pair.delta()?;
    assert!(matches!(pair.mirror.apply(&mut pair.client, &delta), Err(Error::HookFailed { .. })));
    assert_eq!((pair.mirror.latest(), pair.client.len()), (Some(delta.number()), 7));
    assert_eq!(pair.client.query::<&Name>().single()?, &Name::new("farewell"));
    pair.assert_agrees();
    Ok(())
}
