//! A client that kills, changes, extends and rolls back what it mirrors.

use ecs::prelude::*;
use ecs::{Error, Format, Mirror, Result, Selection};

use crate::Pair;
use crate::game::*;

/// A ship with two guns, the first of which a drone follows.
fn fleet() -> Result<(Pair, [Entity; 4])> {
    let mut pair = Pair::new();
    let [ship, left, right] =
        [1, 2, 3].map(|seat| pair.sender.spawn((Seat(seat), Burning(0), Position::default())).unwrap());
    let drone = pair.sender.spawn(Follows(left))?;
    pair.sender.relate(left, ChildOf, ship)?;
    pair.sender.relate(right, ChildOf, ship)?;
    pair.sender.relate(drone, Likes(1.0), left)?;
    pair.sync();
    Ok((pair, [ship, left, right, drone]))
}

#[test]
fn a_killed_entity_comes_back_with_its_links_and_the_ids_that_name_it() -> Result<()> {
    for victim in 0..4 {
        let (mut pair, all) = fleet()?;
        pair.client.kill_entity(pair.local(all[victim]))?;
        let own = pair.client.spawn(Wall)?;
        pair.sync();
        assert_eq!((pair.client.len(), pair.mirror.remote(own)), (8, None));

        pair.client.kill_entity(pair.local(all[victim]))?;
        pair.sender.kill_entity(all[victim])?;
        pair.sync();
    }
    Ok(())
}

#[test]
fn a_local_change_stays_until_the_sender_changes_that_value_or_it_is_repaired() -> Result<()> {
    for by_empty_base in [false, true] {
        let (mut pair, remote @ [ship, _, right, _]) = fleet()?;
        let local = remote.map(|entity| pair.local(entity));
        *pair.client.get_component_mut(local[0])? = Position { x: 7.0, y: 7.0 };
        pair.client.get_component_mut::<Burning>(local[0])?.0 = 9;
        pair.client.remove_components::<(Position, Seat)>(local[2])?;
        pair.client.relate(local[1], ChildOf, local[2])?;
        pair.client.unrelate::<Likes>(local[3], local[1])?;
        pair.client.add_component(local[0], Highlight)?;

        pair.sender.get_component_mut::<Position>(ship)?.x = 1.0;
        pair.sender.get_component_mut::<Position>(right)?.x = 2.0;
        pair.send()?;
        assert_eq!(pair.client.get_component::<Position>(local[0])?, &Position { x: 1.0, y: 0.0 });
        assert_eq!(pair.client.get_component::<Position>(local[2])?, &Position { x: 2.0, y: 0.0 });
        assert_eq!(pair.client.get_component::<Burning>(local[0])?.0, 9);

        if by_empty_base {
            pair.base = Snapshot::default();
            pair.send()?;
        } else {
            pair.mirror.repair(&mut pair.client)?;
        }
        pair.assert_agrees();
        assert!(pair.client.has_component::<Highlight>(local[0]));
    }
    Ok(())
}

#[test]
fn local_children_die_with_a_mirrored_parent_but_mirrored_ones_only_when_the_sender_says() -> Result<()> {
    let (mut pair, [ship, left, _, drone]) = fleet()?;
    let flame = pair.client.spawn_child(pair.local(left), Wall)?;
    pair.client.relate(pair.local(drone), ChildOf, flame)?;
    pair.sender.kill_entity(ship)?;
    pair.sync();
    assert!(!pair.client.is_alive(flame) && pair.client.is_alive(pair.local(drone)));
    Ok(())
}

#[test]
fn what_a_local_component_requires_stays() -> Result<()> {
    let (mut pair, [ship, ..]) = fleet()?;
    pair.client.add_component(pair.local(ship), Speed(1.0))?;
    pair.sender.remove_components::<(Position, Burning)>(ship)?;
    pair.send()?;
    let ship = pair.local(ship);
    assert!(pair.client.has_component::<Position>(ship) && !pair.client.has_component::<Burning>(ship));
    Ok(())
}

#[test]
fn a_clash_with_the_clients_own_changes_nothing_until_it_is_gone() -> Result<()> {
    let (mut pair, [ship, _, right, drone]) = fleet()?;
    let local = [ship, right, drone].map(|entity| pair.local(entity));
    let squatter = pair.client.spawn(Seat(4))?;
    pair.client.add_component(local[1], Wall)?;
    pair.client.relate(local[2], ChildOf, local[1])?;
    pair.sender.spawn(Seat(4))?;
    pair.sender.add_component(right, Speed(1.0))?;
    pair.sender.relate(ship, ChildOf, drone)?;

    let refusal = |pair: &mut Pair| {
        let before = pair.client.checksum().unwrap();
        let error = pair.send().unwrap_err();
        assert_eq!(pair.client.checksum().unwrap(), before);
        error.to_string()
    };
    assert!(refusal(&mut pair).contains("`Speed` of entity 2v1"));
    pair.client.remove_component::<Wall>(local[1])?;
    assert!(refusal(&mut pair).contains("`Seat` of entity 4v1"));
    pair.client.kill_entity(squatter)?;
    assert!(refusal(&mut pair).contains("`ChildOf`"));
    pair.client.unrelate::<ChildOf>(local[2], local[1])?;
    pair.client.freeze();
    assert!(matches!(pair.send(), Err(Error::Frozen)));
    pair.client.unfreeze();
    pair.sync();
    Ok(())
}

#[test]
fn after_a_restore_the_mirror_catches_up_and_leaves_strangers_alone() -> Result<()> {
    let (mut pair, [ship, left, right, drone]) = fleet()?;
    let early = pair.client.snapshot()?;
    let rocket = pair.sender.spawn(Name::new("rocket"))?;
    pair.sync();
    pair.sender.kill_entity(right)?;
    pair.sender.remove_component::<Burning>(ship)?;
    pair.sender.unrelate::<Likes>(drone, left)?;
    pair.sender.add_component(drone, Follows(rocket))?;
    pair.sync();

    let id = pair.local(rocket);
    pair.client.restore(&early)?;
    assert_eq!(pair.client.spawn(Name::new("goblin"))?, id);
    pair.sync();
    assert_eq!((pair.client.get_component::<Name>(id)?, pair.client.len()), (&Name::new("goblin"), 8));
    Ok(())
}

#[test]
fn a_client_saves_its_own_entities_and_the_mirror_refills_a_loaded_manager() -> Result<()> {
    let (mut pair, _) = fleet()?;
    let mut save = Vec::new();
    let own = Selection::new().filter_by(|_, entity| pair.mirror.remote(entity).is_none());
    assert!(pair.client.save_part(&own, &mut save, Format::Binary)?.is_self_contained());
    drop(own);
    pair.client.load_from(&save[..])?;
    pair.sync();
    assert_eq!(pair.client.len(), 7);
    Ok(())
}

#[test]
fn two_mirrors_share_a_manager_and_a_client_can_send_on() -> Result<()> {
    let (mut pair, _) = fleet()?;
    let (mut other, mut second) = (EntityManager::new(), Mirror::new());
    let leader = other.create_entity()?;
    let follower = other.spawn(Follows(leader))?;
    second.apply(&mut pair.client, &other.delta_since(&Snapshot::default())?)?;
    pair.sync();
    assert_eq!(
        Some(pair.client.get_component::<Follows>(second.local(follower).unwrap())?.0),
        second.local(leader)
    );
    Pair { sender: pair.client, ..Pair::new() }.sync();
    Ok(())
}

#[test]
fn a_mirror_in_a_resource_rolls_back_with_its_manager_on_any_thread() -> Result<()> {
    #[derive(Resource, Clone)]
    struct Server(Mirror);

    let mut pair = Pair { mirror: Mirror::new().max_history(0), ..Pair::new() };
    let orc = pair.sender.spawn((Burning(1), Wall))?;
    pair.sync();
    pair.client.insert_resource(Server(pair.mirror.clone()));
    let early = pair.client.snapshot()?;
    pair.sender.remove_component::<Wall>(orc)?;
    pair.sender.spawn(Follows(orc))?;
    let (delta, client) = (pair.delta()?, &mut pair.client);
    for _ in 0..2 {
        client.restore(&early)?;
        let apply = || client.with_resource(|world, server: &mut Server| server.0.apply(world, &delta));
        assert!(std::thread::scope(|scope| scope.spawn(apply).join().unwrap())??);
    }
    pair.mirror = pair.client.remove_resource::<Server>().unwrap().0;
    pair.assert_agrees();
    assert_eq!(pair.client.len(), 5);
    Ok(())
}

#[test]
fn mirrored_value_of_a_link_shows_in_digests_and_rolls_back() -> Result<()> {
    let mut pair = Pair::new();
    let [orc, elf] = [pair.sender.spawn(Wall)?, pair.sender.spawn(Wall)?];
    pair.sender.relate(orc, Likes(1.0), elf)?;
    pair.sync();
    let (mut kept, early, digest) = (pair.client.snapshot()?, pair.client.snapshot()?, pair.client.digest()?);
    pair.sender.get_relation_mut::<Likes>(orc, elf)?.0 = 2.0;
    pair.sync();
    assert_eq!(pair.client.digest()?.differing(&digest), ["Likes"]);

    let [orc, elf] = [orc, elf].map(|remote| pair.local(remote));
    pair.client.snapshot_into(&mut kept)?;
    assert_eq!(kept.world().get_relation::<Likes>(orc, elf)?, &Likes(2.0));
    pair.client.restore(&early)?;
    assert_eq!(pair.client.get_relation::<Likes>(orc, elf)?, &Likes(1.0));
    Ok(())
}
