//! A second scenario: a sender, whose entities are mirrored or moved into the manager.

use ecs::prelude::*;
use ecs::{Delta, Format, Mirror, Selection};

use crate::scenario::Extent::{AllOrNothing, InParts};
use crate::scenario::{A, B, Base, Grudges, Hashed, Hooked, Loose, Needy, Part, Scene, Score, Sorted, Step};
use crate::value::v;

/// After a panic a call may fail, so no result is looked at.
#[derive(Default)]
pub struct Remote {
    sender: EntityManager,
    mirror: Mirror,
    base: Snapshot,
    delta: Option<Delta>,
}

impl Remote {
    fn populate(&mut self) -> ecs::Result<()> {
        let world = &mut self.sender;
        let [a, b, c] = [(); 3].map(|()| world.create_entity().unwrap());
        let unborn = Entity::from_bits(c.to_bits() + 1).unwrap_or(c);
        world.add_components(a, (A(v(1)), Sorted(v(51)), Grudges([(b, v(1)), (unborn, v(2))].into())))?;
        world.add_components(b, (Sorted(v(52)), Hashed(v(1)), Loose(v(1))))?;
        world.add_component(c, Needy(v(1)))?;
        world.relate(a, Part(v(1)), b)?;
        world.insert_resource(Score(v(1)));
        Ok(())
    }

    /// Two entities swap their unique values and the direction of their link. One comes, and one goes.
    fn change(&mut self) -> ecs::Result<()> {
        let world = &mut self.sender;
        let [a, b, c] = ["0v1", "1v1", "2v1"].map(|id| id.parse().unwrap());
        world.spawn(A(v(3)))?;
        world.kill_entity(c)?;
        world.remove_components::<(Sorted, Loose)>(b)?;
        world.add_components(a, (A(v(2)), Sorted(v(52))))?;
        world.add_component(b, Sorted(v(51)))?;
        world.unrelate::<Part>(a, b)?;
        world.relate(b, Part(v(2)), a)?;
        world.insert_resource(Score(v(2)));
        Ok(())
    }

    fn add_watched(&mut self) -> ecs::Result<()> {
        let watched = self.sender.spawn((B(v(1)), Hooked(v(0))))?;
        self.sender.relate(watched, Part(v(3)), watched).map(drop)
    }

    /// It leaves out a component that another requires, so that the mirror makes a default.
    fn make_delta(&mut self) {
        let selection = Selection::new().except::<Base>().resource::<Score>();
        self.delta = self.sender.delta_of(&selection, &self.base).ok();
    }

    fn apply(&mut self, world: &mut EntityManager) {
        if self.delta.take().is_some_and(|delta| self.mirror.apply(world, &delta).is_ok()) {
            let number = |world: &EntityManager, entity| {
                world.get_component::<Sorted>(entity).ok().map(|sorted| sorted.0.get())
            };
            for remote in self.sender.entities() {
                assert_eq!(number(world, self.mirror.local(remote).unwrap()), number(&self.sender, remote));
            }
        }
    }

    fn acknowledge(&mut self) {
        _ = self.sender.snapshot_into(&mut self.base);
    }
}

pub const MIRRORING: &[Step] = &[
    (AllOrNothing, |s| _ = s.remote.populate()),
    (AllOrNothing, |s| s.remote.make_delta()),
    (AllOrNothing, |s| s.remote.apply(&mut s.world)),
    (AllOrNothing, |s| s.remote.acknowledge()),
    (AllOrNothing, |s| _ = s.remote.change()),
    (AllOrNothing, |s| s.remote.make_delta()),
    (AllOrNothing, |s| s.remote.apply(&mut s.world)),
    (AllOrNothing, |s| {
        _ = s.world.save_part(&Selection::new().filter::<With<A>>(), Vec::new(), Format::Binary)
    }),
    (AllOrNothing, |s| _ = s.remote.mirror.clear(&mut s.world)),
    (AllOrNothing, |s| _ = s.world.merge_from(std::mem::take(&mut s.remote.sender))),
    (AllOrNothing, |s| s.remote = Remote::default()),
    (InParts, |s| _ = s.world.clear()),
    (AllOrNothing, Scene::add_observers),
    (AllOrNothing, |s| _ = s.remote.add_watched()),
    (AllOrNothing, |s| s.remote.make_delta()),
    (InParts, |s| s.remote.apply(&mut s.world)),
    (InParts, |s| _ = s.remote.mirror.clear(&mut s.world)),
    (InParts, |s| _ = s.world.merge_from(std::mem::take(&mut s.remote.sender))),
];
