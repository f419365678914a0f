//! The typed calls of the library, as tables that a step can pick from at run time.

use ecs::Result;
use ecs::prelude::*;

use crate::types::*;

type World = EntityManager;

/// The calls for one component.
pub struct Kind {
    pub name: &'static str,
    pub boxed: fn(u8) -> BoxedComponent,
    pub add: fn(&mut World, Entity, u8) -> Result<Option<u8>>,
    pub remove: fn(&mut World, Entity) -> Result<u8>,
    pub get: fn(&World, Entity) -> Result<u8>,
    /// In iteration order.
    pub all: fn(&World) -> Vec<(Entity, u8)>,
    pub kill_all: fn(&mut World) -> Result<usize>,
    pub queue_add: fn(&mut Commands, Entity, u8),
    pub queue_remove: fn(&mut Commands, Entity),
}

const fn kind<T: Component + Payload>() -> Kind {
    Kind {
        name: T::NAME,
        boxed: |value| BoxedComponent::new(T::new(value)),
        add: |world, entity, value| Ok(world.add_component(entity, T::new(value))?.map(|old| old.get())),
        remove: |world, entity| Ok(world.remove_component::<T>(entity)?.get()),
        get: |world, entity| world.get_component(entity).map(T::get),
        all: |world| world.query::<(Entity, &T)>().iter().map(|(e, value)| (e, value.get())).collect(),
        kill_all: World::kill_all::<With<T>>,
        queue_add: |commands, entity, value| commands.add_component(entity, T::new(value)),
        queue_remove: |commands, entity| commands.remove_component::<T>(entity),
    }
}

pub const KINDS: [Kind; 17] = [
    kind::<Plain>(),
    kind::<Heap>(),
    kind::<Marker>(),
    kind::<Wide>(),
    kind::<Ghost>(),
    kind::<Loose>(),
    kind::<Tracked>(),
    kind::<Flicker>(),
    kind::<Spot>(),
    kind::<Rank>(),
    kind::<Needy>(),
    kind::<Base>(),
    kind::<Hostile>(),
    kind::<Hooked>(),
    kind::<Glow>(),
    kind::<Memo>(),
    kind::<Lanes>(),
];

/// The ways to borrow one entity's component mutably.
pub struct Writer(pub &'static str, pub fn(&mut World, Entity, u8) -> Result<()>);

const fn direct<T: Component + Payload>() -> Writer {
    Writer(T::NAME, |world, entity, value| world.get_component_mut::<T>(entity).map(|old| old.set(value)))
}

const fn queried<T: Component + Payload>() -> Writer {
    Writer(T::NAME, |world, entity, value| {
        world.query_mut::<&mut T>()?.get_mut(entity).map(|old| old.set(value))
    })
}

pub const WRITERS: [Writer; 8] = [
    direct::<Plain>(),
    direct::<Loose>(),
    direct::<Tracked>(),
    direct::<Flicker>(),
    queried::<Wide>(),
    queried::<Tracked>(),
    queried::<Flicker>(),
    Writer("Tracked", |world, entity, value| {
        world.meta(entity)?.get_mut::<Tracked>().map(|old| old.set(value))
    }),
];

/// A way to write a component of many entities.
pub struct Sweep {
    pub name: &'static str,
    /// Entities with this are left out.
    pub without: Option<&'static str>,
    /// Whether a value that is already right is left unmarked.
    pub lazy: bool,
    pub run: fn(&mut World, u8) -> Result<()>,
}

const fn sweep(name: &'static str, run: fn(&mut World, u8) -> Result<()>) -> Sweep {
    Sweep { name, without: None, lazy: false, run }
}

pub const SWEEPS: [Sweep; 9] = [
    sweep("Plain", |world, value| {
        world.query_mut::<&mut Plain>().map(|all| all.for_each(|old| old.set(value)))
    }),
    sweep("Flicker", |world, value| {
        world.query_mut::<&mut Flicker>().map(|all| all.for_each(|old| old.set(value)))
    }),
    sweep("Tracked", |world, value| {
        world.query_mut::<&mut Tracked>().map(|all| all.par_for_each(|old| old.set(value)))
    }),
    sweep("Loose", |world, value| {
        world.get_all_components_of_type_mut::<Loose>().map(|all| all.for_each(|old| old.set(value)))
    }),
    sweep("Flicker", |world, value| {
        let all = world.get_all_by_name_mut("Flicker")?;
        all.for_each(|(_, old)| old.downcast_mut::<Flicker>().unwrap().set(value));
        Ok(())
    }),
    Sweep {
        without: Some("Plain"),
        ..sweep("Tracked", |world, value| {
            let columns = world.query_mut::<&mut Tracked>()?.filter::<Without<Plain>>().slices_mut();
            columns.flatten().for_each(|old| old.set(value));
            Ok(())
        })
    },
    Sweep {
        without: Some("Flicker"),
        ..sweep("Tracked", |world, value| {
            world.query_mut::<&mut Tracked>()?.filter::<Without<Flicker>>().for_each(|old| old.set(value));
            Ok(())
        })
    },
    Sweep { lazy: true, ..sweep("Tracked", set_lazily::<Tracked>) },
    Sweep { lazy: true, ..sweep("Flicker", set_lazily::<Flicker>) },
];

fn set_lazily<T: Component + Payload>(world: &mut World, value: u8) -> Result<()> {
    world
        .query_mut::<Mut<T>>()?
        .iter_mut()
        .filter(|old| old.get() != value)
        .for_each(|mut old| old.set(value));
    Ok(())
}

/// The calls for one bundle, all of whose components get one value.
pub struct Shape {
    pub names: &'static [&'static str],
    pub spawn: fn(&mut World, u8) -> Result<Entity>,
    pub spawn_batch: fn(&mut World, &mut dyn Iterator<Item = u8>) -> Result<Vec<Entity>>,
    pub add: fn(&mut World, Entity, u8) -> Result<()>,
    pub remove: fn(&mut World, Entity) -> Result<()>,
    pub reserve: fn(&mut World, usize) -> Result<()>,
    pub queue_spawn: fn(&mut Commands, u8) -> Entity,
    pub queue_add: fn(&mut Commands, Entity, u8),
    pub queue_remove: fn(&mut Commands, Entity),
}

macro_rules! shape {
    ($($T:ident),+) => {{
        fn new(value: u8) -> ($($T,)+) {
            ($($T::new(value),)+)
        }
        Shape {
            names: &[$(stringify!($T)),+],
            spawn: |world, value| world.spawn(new(value)),
            spawn_batch: |world, values| world.spawn_batch(values.map(new)),
            add: |world, entity, value| world.add_components(entity, new(value)),
            remove: World::remove_components::<($($T,)+)>,
            reserve: World::reserve::<($($T,)+)>,
            queue_spawn: |commands, value| commands.spawn(new(value)),
            queue_add: |commands, entity, value| commands.add_components(entity, new(value)),
            queue_remove: |commands, entity| commands.remove_components::<($($T,)+)>(entity),
        }
    }};
}

pub const SHAPES: [Shape; 12] = [
    shape!(Plain),
    shape!(Plain, Heap),
    shape!(Wide, Marker, Heap),
    shape!(Tracked),
    shape!(Tracked, Plain, Flicker),
    shape!(Loose, Ghost, Glow, Memo),
    shape!(Spot, Rank, Heap),
    shape!(Needy, Loose),
    shape!(Needy, Base),
    shape!(Hostile, Spot),
    shape!(Hooked, Rank),
    shape!(Lanes, Tracked),
];

/// Links as the far entity and the value, oldest first.
type Neighbours = Vec<(Entity, u8)>;

/// The calls for one relation.
pub struct Link {
    pub name: &'static str,
    pub relate: fn(&mut World, Entity, u8, Entity) -> Result<Option<u8>>,
    pub unrelate: fn(&mut World, Entity, Entity) -> Result<u8>,
    pub write: fn(&mut World, Entity, u8, Entity) -> Result<()>,
    pub targets: fn(&World, Entity) -> Neighbours,
    pub sources: fn(&World, Entity) -> Neighbours,
    pub descendants: fn(&World, Entity) -> Vec<Entity>,
    pub queue_relate: fn(&mut Commands, Entity, u8, Entity),
    pub queue_unrelate: fn(&mut Commands, Entity, Entity),
}

const fn link<R: Relation + Payload>() -> Link {
    Link {
        name: R::NAME,
        relate: |world, from, value, to| Ok(world.relate(from, R::new(value), to)?.map(|old| old.get())),
        unrelate: |world, from, to| Ok(world.unrelate::<R>(from, to)?.get()),
        write: |world, from, value, to| world.get_relation_mut::<R>(from, to).map(|old| old.set(value)),
        targets: |world, entity| world.targets::<R>(entity).map(|(e, value)| (e, value.get())).collect(),
        sources: |world, entity| world.sources::<R>(entity).map(|(e, value)| (e, value.get())).collect(),
        descendants: |world, entity| world.descendants::<R>(entity).collect(),
        queue_relate: |commands, from, value, to| commands.relate(from, R::new(value), to),
        queue_unrelate: |commands, from, to| commands.unrelate::<R>(from, to),
    }
}

pub const LINKS: [Link; 4] = [link::<ChildOf>(), link::<Likes>(), link::<Feeds>(), link::<Hunts>()];
