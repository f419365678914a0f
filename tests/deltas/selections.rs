//! Deltas of some types and some entities.

use ecs::prelude::*;
use ecs::{Disabled, Error, Linked, Result, Selection};

use crate::game::*;
use crate::{Pair, mirrored, sent};

fn selecting(selection: Selection<'static>) -> Pair {
    Pair { selection, ..Pair::new() }
}

#[test]
fn an_entity_appears_and_vanishes_with_its_links_and_the_ids_that_name_it() -> Result<()> {
    let is_near =
        |world: &EntityManager, entity| world.get_component::<Position>(entity).is_ok_and(|at| at.x < 10.0);
    let mut pair = selecting(Selection::new().filter_by(is_near));
    let [ship, first, second] = [0.0, 20.0, 0.0].map(|x| pair.sender.spawn(Position { x, y: 0.0 }).unwrap());
    pair.sender.add_component(ship, Follows(first))?;
    [first, second].into_iter().try_for_each(|child| pair.sender.relate(child, ChildOf, ship).map(drop))?;

    for (entity, x) in [(second, 1.0), (first, 5.0), (first, 30.0), (first, 2.0), (ship, 50.0), (ship, 0.0)] {
        pair.sender.get_component_mut::<Position>(entity)?.x = x;
        pair.send()?;
        assert_eq!(mirrored(&pair.client, &pair.mirror), sent(&pair.sender, |id| is_near(&pair.sender, id)));
        if let Some(ship) = pair.mirror.local(ship) {
            let followed = pair.client.get_component::<Follows>(ship)?.0;
            assert_eq!(pair.client.is_alive(followed).then_some(followed), pair.mirror.local(first));
        }
    }
    Ok(())
}

#[test]
fn filters_keep_disabled_entities_unless_told_and_can_be_sparse_or_joins() -> Result<()> {
    let cases = [
        (Selection::new().filter::<With<Wall>>(), [true, true, false]),
        (Selection::new().filter::<(With<Wall>, Without<Disabled>)>(), [true, false, false]),
        (Selection::new().filter::<With<Disabled>>(), [false, true, false]),
        (Selection::new().filter::<With<Burning>>().filter::<Without<Wall>>(), [false, false, true]),
        (Selection::new().filter::<Linked<ChildOf, With<Wall>>>(), [false, false, true]),
    ];
    for (selection, expected) in cases {
        let mut pair = selecting(selection);
        let world = &mut pair.sender;
        let all =
            [world.spawn((Wall, Burning(1)))?, world.spawn((Wall, Disabled))?, world.spawn(Burning(1))?];
        world.relate(all[2], ChildOf, all[0])?;
        for _ in 0..2 {
            pair.send()?;
            assert_eq!(
                all.map(|entity| pair.mirror.local(entity).is_some()),
                expected,
                "{:?}",
                pair.selection
            );
        }
    }
    Ok(())
}

#[test]
fn types_that_are_left_out_need_no_serde_and_required_ones_get_their_default() -> Result<()> {
    #[derive(Component, Clone)]
    struct Secret(#[expect(dead_code, reason = "it only keeps the struct from being a unit")] u8);

    let only = Selection::new().only::<Speed>().only_relation::<ChildOf>();
    let except = Selection::new().except::<(Secret, Position)>().except_relation::<Likes>();
    for selection in [only, except] {
        let mut pair = selecting(selection);
        let orc = pair.sender.spawn((Speed(2.0), Position { x: 5.0, y: 5.0 }, Secret(1), Disabled))?;
        let cave = pair.sender.create_entity()?;
        pair.sender.relate(orc, ChildOf, cave)?;
        pair.sender.relate(orc, Likes(1.0), cave)?;
        pair.send()?;
        let expected = [
            r#"0v1: Disabled null, Position [("x", "0.0"), ("y", "0.0")], Speed 2.0"#,
            "1v1: ",
            "0v1 ChildOf 1v1",
        ];
        assert_eq!(mirrored(&pair.client, &pair.mirror), expected);
        pair.sender.get_component_mut::<Position>(orc)?.x = 6.0;
        assert!(pair.delta()?.is_empty());
    }
    Ok(())
}

#[test]
fn another_selection_starts_from_the_empty_base() -> Result<()> {
    let mut pair = Pair::new();
    let orc = pair.sender.spawn((Speed(1.0), Burning(1)))?;
    pair.sync();
    pair.selection = Selection::new().only::<Speed>();
    assert!(matches!(pair.send(), Err(Error::UnknownBase { .. })));
    pair.base = Snapshot::default();
    pair.send()?;
    let orc = pair.local(orc);
    assert!(!pair.client.has_component::<Burning>(orc) && pair.client.has_component::<Position>(orc));
    Ok(())
}

#[test]
fn resources_are_sent_only_when_they_are_named() -> Result<()> {
    let mut pair = Pair::new();
    let player = pair.sender.spawn(Wall)?;
    pair.sender.insert_resource(Turn { number: 1, player });
    pair.sync();
    assert!(!pair.client.has_resource::<Turn>());

    (pair.selection, pair.base) = (Selection::new().resource::<Turn>(), Snapshot::default());
    pair.sync();
    pair.sender.get_resource_mut::<Turn>()?.number = 2;
    let delta = pair.delta()?;
    let lent = pair.client.with_resource(|world, _: &mut Turn| pair.mirror.apply(world, &delta))?;
    assert!(lent.unwrap_err().to_string().contains("`Turn`"));
    let lent =
        pair.sender.with_resource(|world, _: &mut Turn| world.delta_of(&pair.selection, &pair.base))?;
    assert!(matches!(lent, Err(Error::ResourceLent { .. })));
    pair.sync();
    assert_eq!(pair.client.get_resource::<Turn>()?, &Turn { number: 2, player: pair.local(player) });

    pair.sender.remove_resource::<Turn>();
    pair.sync();
    assert!(!pair.client.has_resource::<Turn>());
    Ok(())
}

#[test]
fn defaults_of_types_that_are_not_sent_give_way_to_what_excludes_them() -> Result<()> {
    #[derive(Component, Default)]
    struct Nerves;
    #[derive(Component, Default)]
    #[component(requires(Nerves))]
    struct Brain;
    #[derive(Component)]
    #[component(requires(Brain))]
    struct Living;
    #[derive(Component)]
    #[component(excludes(Nerves))]
    struct Corpse;

    for sends_in_between in [false, true] {
        let mut pair = selecting(Selection::new().except::<(Brain, Nerves)>());
        let orc = pair.sender.spawn(Living)?;
        pair.send()?;
        pair.sender.remove_component::<Living>(orc)?;
        if sends_in_between {
            pair.send()?;
        }
        assert!(pair.client.has_component::<Brain>(pair.local(orc)));
        pair.sender.remove_component::<Brain>(orc)?;
        pair.sender.remove_component::<Nerves>(orc)?;
        pair.sender.add_component(orc, Corpse)?;
        pair.sync();
    }
    Ok(())
}

#[test]
fn filter_on_a_transient_type_is_refused_and_one_on_an_unsaved_type_works() -> Result<()> {
    #[derive(Component)]
    #[component(transient)]
    struct OffScreen;
    #[derive(Component)]
    #[component(no_save)]
    struct Secret;

    let mut pair = selecting(Selection::new().filter::<Or<(With<Wall>, Without<OffScreen>)>>());
    let seen = pair.sender.spawn(Wall)?;
    pair.sender.spawn((OffScreen, Secret))?;
    let message = pair.delta().unwrap_err().to_string();
    assert!(message.contains("`OffScreen`") && message.contains("mark it `no_save`"), "{message}");

    pair.selection = Selection::new().filter::<Without<Secret>>();
    pair.send()?;
    assert!(pair.delta()?.is_empty());
    assert_eq!(mirrored(&pair.client, &pair.mirror), sent(&pair.sender, |entity| entity == seen));
    Ok(())
}
