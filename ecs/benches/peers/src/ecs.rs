//! ecs, written as a user would: systems in a schedule, and the manager's ordinary calls.

use ::ecs::Format;
use ::ecs::prelude::*;

use crate::data::*;
use crate::harness::{Case, Entry, Kind, Workload, case, case_with_reset, fresh_case};

pub const ENTRIES: &[Entry] = &[
    (Kind::SpawnBatch, "", |w| spawn(w, |world, n| _ = world.spawn_batch((0..n).map(four)).unwrap())),
    (Kind::SpawnSingle, "", |w| spawn(w, |world, n| (0..n).for_each(|i| _ = world.spawn(four(i)).unwrap()))),
    (Kind::Iter, "", |w| each(twos(w.n), moving, sum_two)),
    (Kind::Iter, "for_each", |w| each(twos(w.n), moving_each, sum_two)),
    (Kind::Heavy, "", |w| each(twos(w.n), falling, sum_two)),
    (Kind::Frag, "", |w| each(fragmented(w, Value), counting, |world| sum(world, |v: &Value| v.0))),
    (Kind::Frag, "sparse", |w| {
        each(fragmented(w, SparseValue), counting_sparse, |world| sum(world, |v: &SparseValue| v.0))
    }),
    (Kind::Unmatched, "", |w| {
        let mut world = fragmented(w, Value);
        world.spawn(two(1)).unwrap();
        each(world, moving, sum_two)
    }),
    (Kind::Get, "", |w| {
        get(w, |world, ids| {
            let positions = world.query::<&Position>();
            ids.iter().map(|&id| read(positions.get(id).unwrap())).sum()
        })
    }),
    (Kind::Get, "get_component", |w| {
        get(w, |world, ids| ids.iter().map(|&id| read(world.get_component(id).unwrap())).sum())
    }),
    (Kind::AddRemove, "", |w| add_remove(w, || Value(1.0), |v| v.0)),
    (Kind::AddRemoveSparse, "", |w| add_remove(w, || SparseValue(1.0), |v| v.0)),
    (Kind::Despawn, "", despawn),
    (Kind::TickSingle, "", |w| tick(w, Schedule::new())),
    (Kind::TickDefault, "threads_2", |w| tick(w, threaded(2))),
    (Kind::Changed, "", changed),
    (Kind::Commands, "", commands),
    (Kind::ParHeavy, "", |w| {
        let mut schedule = threaded(w.threads);
        schedule.add_system(falling_in_parallel);
        case(twos(w.n), move |world| _ = schedule.run(world).unwrap(), sum_two)
    }),
    (Kind::CloneWorld, "", |w| {
        let source = twos(w.n);
        fresh_case(|| None, move |copy| *copy = source.try_clone().ok(), |copy| sum_two(copy.as_mut().unwrap()))
    }),
    (Kind::Scalar, "", |w| each(twos(w.n), wandering, sum_two)),
    (Kind::Branch, "", |w| each(twos(w.n), bouncing, sum_two)),
    (Kind::OneField, "", |w| each(populated(w.n, four).0, nudging, sum_four)),
    (Kind::Optional, "", |w| {
        let (mut world, ids) = populated(w.n, two);
        ids.iter().step_by(2).for_each(|&id| _ = world.add_component(id, Value(2.0)).unwrap());
        each(world, drifting, sum_two)
    }),
    (Kind::ForLoop, "", |w| each(twos(w.n), looping, sum_two)),
    (Kind::TrackedWrite, "", |w| each(tracked(w.n).0, moving_tracked, sum_tracked)),
    (Kind::TrackedWrite, "for_loop", |w| each(tracked(w.n).0, looping_tracked, sum_tracked)),
    (Kind::Events, "", |w| {
        let mut world = counted(w.n);
        world.insert_resource(Total(0));
        each(world, (send, receive), |world| world.get_resource::<Total>().unwrap().0)
    }),
    (Kind::TreeBuild, "", |&Workload { n, .. }| {
        let new = || (EntityManager::new(), Entity::DEAD);
        fresh_case(new, move |(world, root)| *root = tree(world, n), |(world, root)| walk(world, *root))
    }),
    (Kind::TreeWalk, "", |w| {
        let mut world = EntityManager::new();
        let root = tree(&mut world, w.n);
        case(0, move |sum| *sum = walk(&world, root), |sum| *sum)
    }),
    (Kind::TreeKill, "", |&Workload { n, .. }| {
        let new = move || {
            let mut world = twos(SURVIVORS);
            let root = tree(&mut world, n);
            (world, root)
        };
        fresh_case(new, |(world, root)| world.kill_entity(*root).unwrap(), |(world, _)| sum_two(world))
    }),
    (Kind::SaveJson, "", |w| save(w, Format::Json)),
    (Kind::SaveBinary, "", |w| save(w, Format::Binary)),
    (Kind::LoadJson, "", |w| load(w, Format::Json)),
    (Kind::LoadBinary, "", |w| load(w, Format::Binary)),
    (Kind::Find, "", find),
    (Kind::Snapshot, "", snapshot_into),
    (Kind::Restore, "", restore),
];

#[derive(Component)]
#[component(sparse)]
struct SparseValue(f32);

#[derive(Component)]
#[component(track)]
pub struct Tracked(pub Position);

#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[component(index)]
struct Cell(u32, u32);

#[derive(Event)]
struct Hit(u32);

#[derive(Resource)]
struct Count(usize);

#[derive(Resource)]
struct Total(u64);

system!(
    fn moving(p: &mut Position, v: &Velocity) {
        advance(p, v);
    }

    fn moving_each(mut movers: Query<(&mut Position, &Velocity)>) {
        movers.for_each(|(p, v)| advance(p, v));
    }

    fn falling(p: &mut Position, v: &mut Velocity) {
        gravity(p, v);
    }

    #[parallel]
    fn falling_in_parallel(p: &mut Position, v: &mut Velocity) {
        gravity(p, v);
    }

    fn wandering(p: &mut Position, v: &Velocity) {
        wander(p, v);
    }

    fn bouncing(p: &mut Position, v: &Velocity) {
        bounce(p, v);
    }

    fn nudging(t: &mut Transform) {
        nudge(t);
    }

    fn drifting(p: &mut Position, value: Option<&Value>) {
        drift(p, value);
    }

    fn looping(mut movers: Query<(&mut Position, &Velocity)>) {
        for (p, v) in &mut movers {
            advance(p, v);
        }
    }

    fn moving_tracked(p: &mut Tracked, v: &Velocity) {
        advance(&mut p.0, v);
    }

    fn looping_tracked(mut movers: Query<(&mut Tracked, &Velocity)>) {
        for (p, v) in &mut movers {
            advance(&mut p.0, v);
        }
    }

    fn counting(value: &mut Value) {
        value.0 += 1.0;
    }

    fn counting_sparse(value: &mut SparseValue) {
        value.0 += 1.0;
    }

    fn count<const N: usize>(counter: &mut Counter<N>) {
        counter.0 += 1.0;
    }

    fn read_changed(p: &Tracked, _: Changed<Tracked>, mut total: ResMut<Total>) {
        total.0 += read(&p.0);
    }

    fn spawn_later(count: Res<Count>, mut commands: Commands) {
        (0..count.0).for_each(|i| _ = commands.spawn(four(i)));
    }

    fn send(count: Res<Count>, mut hits: EventWriter<Hit>) {
        (0..count.0 as u32).for_each(|i| hits.send(Hit(i)));
    }

    fn receive(mut hits: EventReader<Hit>, mut total: ResMut<Total>) {
        total.0 += hits.read().map(|hit| u64::from(hit.0)).sum::<u64>();
    }
);

fn populated<B: Bundle>(n: usize, bundle: impl Fn(usize) -> B) -> (EntityManager, Vec<Entity>) {
    let mut world = EntityManager::new();
    let ids = world.spawn_batch((0..n).map(bundle)).unwrap();
    (world, ids)
}

pub fn twos(n: usize) -> EntityManager {
    populated(n, two).0
}

pub fn tracked(n: usize) -> (EntityManager, Vec<Entity>) {
    populated(n, |i| (Tracked(two(i).0), two(i).1))
}

fn counted(n: usize) -> EntityManager {
    let mut world = EntityManager::new();
    world.insert_resource(Count(n));
    world
}

fn fragmented<T: Component>(w: &Workload, value: fn(f32) -> T) -> EntityManager {
    let mut world = EntityManager::new();
    for i in 0..w.n {
        let id = world.spawn(value(i as f32)).unwrap();
        each_tag!(N => if (i % w.archetypes) >> N & 1 == 1 { world.add_component(id, Tag::<N>).unwrap(); });
    }
    world
}

fn threaded(threads: usize) -> Schedule {
    let mut schedule = Schedule::new();
    schedule.threads(threads);
    schedule
}

pub fn sum_two(world: &mut EntityManager) -> u64 {
    world.query::<(&Position, &Velocity)>().iter().map(hash_two).sum()
}

pub fn sum_tracked(world: &mut EntityManager) -> u64 {
    world.query::<(&Tracked, &Velocity)>().iter().map(|(p, v)| hash_two((&p.0, v))).sum()
}

fn sum_four(world: &mut EntityManager) -> u64 {
    world.query::<(&Position, &Velocity, &Rotation, &Transform)>().iter().map(hash_four).sum()
}

#[inline(never)]
fn sum<C: Component>(world: &EntityManager, value: fn(&C) -> f32) -> u64 {
    world.query::<&C>().iter().map(|c| hash(&[value(c)])).sum()
}

fn spawn(&Workload { n, .. }: &Workload, fill: fn(&mut EntityManager, usize)) -> Case {
    fresh_case(EntityManager::new, move |world| fill(world, n), sum_four)
}

/// Runs `system` in a schedule of its own.
pub fn each<M>(world: EntityManager, system: impl IntoSystem<M>, checksum: fn(&mut EntityManager) -> u64) -> Case {
    let mut schedule = Schedule::new();
    schedule.add_system(system);
    case(world, move |world| _ = schedule.run(world).unwrap(), checksum)
}

fn commands(&Workload { n, .. }: &Workload) -> Case {
    fresh_case(move || counted(n), |world| _ = world.run(spawn_later).unwrap(), sum_four)
}

pub fn get(w: &Workload, sum_of: fn(&EntityManager, &[Entity]) -> u64) -> Case {
    let (world, ids) = populated(w.n, two);
    let ids = shuffled(ids);
    case(0, move |sum| *sum = sum_of(&world, &ids), |sum| *sum)
}

fn add_remove<C: Component>(w: &Workload, new: impl Fn() -> C + Copy + 'static, value: fn(&C) -> f32) -> Case {
    let add = move |world: &mut EntityManager, ids: &[Entity]| {
        ids.iter().for_each(|&id| _ = world.add_component(id, new()).unwrap());
    };
    case(
        populated(w.n, four),
        move |(world, ids)| {
            add(world, ids);
            ids.iter().for_each(|&id| _ = world.remove_component::<C>(id).unwrap());
        },
        move |(world, ids)| {
            let left = sum(world, value);
            add(world, ids);
            hash_add_remove(sum(world, value), left, sum_four(world))
        },
    )
}

fn despawn(&Workload { n, .. }: &Workload) -> Case {
    fresh_case(
        move || populated(n + SURVIVORS, four),
        move |(world, ids)| ids[..n].iter().for_each(|&id| world.kill_entity(id).unwrap()),
        |(world, _)| sum_four(world),
    )
}

fn tick(w: &Workload, mut schedule: Schedule) -> Case {
    #[inline(never)]
    fn add<const N: usize>(world: &mut EntityManager, schedule: &mut Schedule, n: usize) {
        (0..n).for_each(|_| _ = world.spawn(Counter::<N>(N as f32)).unwrap());
        schedule.add_system(count::<N>);
    }
    let mut world = EntityManager::new();
    repeat_100!(N => add::<N>(&mut world, &mut schedule, w.n));
    case(
        world,
        move |world| _ = schedule.run(world).unwrap(),
        |world| {
            let mut total = 0;
            repeat_100!(N => total += sum::<Counter<N>>(world, |c| c.0));
            total
        },
    )
}

fn changed(w: &Workload) -> Case {
    let (mut world, ids) = tracked(w.n);
    let (mut picker, mut schedule) = (Picker::new(ids), Schedule::new());
    world.insert_resource(Total(0));
    schedule.add_system(read_changed).run(&mut world).unwrap(); // Spawning counts as a change: consume it.
    world.insert_resource(Total(0));
    case_with_reset(
        world,
        move |world| picker.pick().iter().for_each(|&id| world.get_component_mut::<Tracked>(id).unwrap().0.x += 1.0),
        move |world| _ = schedule.run(world).unwrap(),
        |world| world.get_resource::<Total>().unwrap().0,
    )
}

/// Returns the root.
fn tree(world: &mut EntityManager, n: usize) -> Entity {
    let mut ids = vec![world.spawn(two(0)).unwrap()];
    for i in 1..n {
        ids.push(world.spawn(two(i)).unwrap());
        world.relate(ids[i], ChildOf, ids[parent_of(i)]).unwrap();
    }
    ids[0]
}

fn walk(world: &EntityManager, root: Entity) -> u64 {
    let positions = world.query::<&Position>();
    world.descendants::<ChildOf>(root).map(|id| read(positions.get(id).unwrap())).sum()
}

/// Writes every column, and the ids, so that the next copy can skip nothing.
fn write_everything(world: &mut EntityManager) {
    world.query_mut::<(&mut Position, &mut Velocity)>().unwrap().for_each(|(p, v)| accelerate(p, v));
    let id = world.spawn(two(0)).unwrap();
    world.kill_entity(id).unwrap();
}

fn snapshot_into(w: &Workload) -> Case {
    case_with_reset(
        (twos(w.n), Snapshot::default()),
        |(world, _)| write_everything(world),
        |(world, snapshot)| world.snapshot_into(snapshot).unwrap(),
        |(_, snapshot)| {
            let mut world = EntityManager::new();
            world.restore(snapshot).unwrap();
            sum_two(&mut world)
        },
    )
}

fn restore(w: &Workload) -> Case {
    let world = twos(w.n);
    let snapshot = world.snapshot().unwrap();
    case_with_reset(world, write_everything, move |world| world.restore(&snapshot).unwrap(), sum_two)
}

fn save(w: &Workload, format: Format) -> Case {
    let world = twos(w.n);
    let step = move |bytes: &mut Vec<u8>| {
        bytes.clear();
        world.save(bytes, format).unwrap();
    };
    case(Vec::new(), step, |bytes| sum_two(&mut EntityManager::load(&bytes[..]).unwrap()))
}

fn load(w: &Workload, format: Format) -> Case {
    let mut bytes = Vec::new();
    twos(w.n).save(&mut bytes, format).unwrap();
    fresh_case(|| None, move |world| *world = EntityManager::load(&bytes[..]).ok(), |world| sum_two(world.as_mut().unwrap()))
}

fn find(w: &Workload) -> Case {
    let cell = |i: usize| Cell(i as u32 % 300, i as u32 / 300);
    let (world, keys) = (populated(w.n, cell).0, shuffled((0..w.n).map(cell)));
    let step = move |sum: &mut u64| *sum = keys.iter().map(|key| u64::from(world.find_one(key).unwrap().index())).sum();
    case(0, step, |sum| *sum)
}
