//! Every search against a scan of all entities, on ordinary and on hostile points.

use ecs::app::prelude::*;
use ecs::spatial::{Point, SpatialIndex};

use crate::{Position, Random};

const INF: f32 = f32::INFINITY;

#[derive(Component, Clone, Copy)]
#[component(sparse)]
struct Place([f32; 3]);

impl Spatial for Place {
    type Point = [f32; 3];

    fn point(&self) -> [f32; 3] {
        self.0
    }
}

fn wrap<const N: usize>(point: [f32; N], size: [f32; N]) -> [f32; N] {
    std::array::from_fn(|axis| match point[axis].rem_euclid(size[axis]) {
        _ if size[axis] == INF => point[axis],
        at if at == size[axis] => 0.0,
        at => at,
    })
}

fn offset<const N: usize>(from: [f32; N], to: [f32; N], size: [f32; N]) -> [f32; N] {
    let (from, to) = (wrap(from, size), wrap(to, size));
    std::array::from_fn(|axis| {
        let way = to[axis] - from[axis];
        let other = way - size[axis].copysign(way);
        if other.abs() < way.abs() { other } else { way }
    })
}

fn squared(offset: &[f32]) -> f64 {
    let narrow: f32 = offset.iter().map(|way| way * way).sum();
    if narrow.is_normal() { narrow.into() } else { offset.iter().map(|&way| f64::from(way).powi(2)).sum() }
}

fn sorted(entities: impl Iterator<Item = Entity>) -> Vec<Entity> {
    let mut list: Vec<_> = entities.collect();
    list.sort();
    list
}

fn compare<const N: usize>(
    index: &SpatialIndex<[f32; N]>,
    all: &[(Entity, [f32; N])],
    size: [f32; N],
    (centre, radius): ([f32; N], f32),
    case: &str,
) where
    [f32; N]: Point,
{
    let case = format!("{case}: {centre:?}, {radius}");
    let distances = all.iter().map(|&(entity, point)| (squared(&offset(centre, point, size)), entity));
    let mut expected: Vec<_> =
        distances.filter(|found| radius >= 0.0 && found.0 <= squared(&[radius])).collect();
    expected.sort_by(|a, b| a.partial_cmp(b).unwrap());
    let by_distance = || expected.iter().map(|found| found.1);

    let found = index.within(centre, radius).inspect(|found| {
        let point = all[found.entity.index() as usize].1;
        assert_eq!((found.point, found.offset), (wrap(point, size), offset(centre, point, size)), "{case}");
        assert_eq!(found.distance_squared, found.offset.iter().map(|way| way * way).sum::<f32>(), "{case}");
    });
    assert_eq!(sorted(found.map(|found| found.entity)), sorted(by_distance()), "within, {case}");
    let (mut one_by_one, mut folded) = (index.within(centre, radius), index.within(centre, radius));
    assert_eq!(one_by_one.next(), folded.next());
    folded.for_each(|found| assert_eq!(Some(found), one_by_one.next(), "{case}"));
    assert_eq!(one_by_one.next(), None);
    let nearest = index.nearest(centre, radius).map(|found| (squared(&found.offset), found.entity));
    assert_eq!(nearest, expected.first().copied(), "nearest, {case}");
    for k in [0, 2, 9, usize::MAX] {
        let found = index.k_nearest(centre, radius, k).map(|found| found.entity);
        assert_eq!(Vec::from_iter(found), Vec::from_iter(by_distance().take(k)), "{k} nearest, {case}");
    }

    let (min, max) = (centre.map(|at| at - radius), centre.map(|at| at + radius / 2.0));
    let (low, high) = (wrap(min, size), wrap(max, size));
    let inside = |point: [f32; N], axis: usize| match point[axis] {
        at if size[axis] == INF => (min[axis]..=max[axis]).contains(&at),
        at if max[axis] - min[axis] >= size[axis] => !at.is_nan(),
        _ if min[axis] > max[axis] => false,
        at if low[axis] > high[axis] => at >= low[axis] || at <= high[axis],
        at => (low[axis]..=high[axis]).contains(&at),
    };
    let boxed = all.iter().filter(|(_, point)| (0..N).all(|axis| inside(wrap(*point, size), axis)));
    let found = index.in_box(min, max).map(|found| found.entity);
    assert_eq!(sorted(found), sorted(boxed.map(|found| found.0)), "box, {case}");
}

type Shape<const N: usize> = (&'static str, fn(&mut Random) -> [f32; N]);

fn shapes<const N: usize>() -> [Shape<N>; 10] {
    [
        ("even", |random| random.point(20.0)),
        ("lattice", |random| random.point(12.0).map(|at: f32| at.floor() - 2.0)),
        ("one place", |_| [3.0; N]),
        ("diagonal", |random| [random.unit() * 300.0; N]),
        ("flat", |random| std::array::from_fn(|axis| if axis == 1 { random.unit() * 50.0 } else { 0.0 })),
        ("tiny", |random| random.point(1e-30)),
        ("far clusters", |random| random.point(4.0).map(|at: f32| at + random.pick(&[-1e5, 0.0, 3e6]))),
        ("dense core", |random| {
            let side = random.pick(&[0.01, 0.01, 40.0]);
            random.point(side)
        }),
        ("every scale", |random| {
            random.point(1.0).map(|at: f32| (at - 0.5) * 10f32.powf(random.unit() * 76.0 - 38.0))
        }),
        ("outliers", |random| {
            let odd = [INF, -INF, f32::NAN, f32::MAX, f32::MIN, 1e20, -1e-40];
            random.point(10.0).map(|at| if random.unit() < 0.02 { random.pick(&odd) } else { at })
        }),
    ]
}

fn compare_all<const N: usize, P: Spatial<Point = [f32; N]>>(place: fn([f32; N]) -> P)
where
    [f32; N]: Point,
{
    let cylinder = std::array::from_fn(|axis| if axis == 0 { 7.3 } else { INF });
    let spaces = [
        (Space::default(), [INF; N]),
        (Space::new(1.0), [INF; N]),
        (Space::new(1e-44), [INF; N]),
        (Space::new(1.0).wrapping([10.0; N]), [10.0; N]),
        (Space::new(0.003).wrapping([20.0; N]), [20.0; N]),
        (Space::new(1e30).wrapping([1e-3; N]), [1e-3; N]),
        (Space::default().wrapping(cylinder), cylinder),
    ];
    let radii =
        [0.0, -0.0, -1.0, f32::NAN, 1e-31, 0.004, 0.3, 1.0, 1.0, 2.0, 5.0, 10.0, 1e4, 1e25, f32::MAX, INF];
    let mut random = Random(N as u64);
    for (name, shape) in shapes::<N>() {
        for (count, searches) in [(0, 4), (1, 10), (20, 10), (300, 20)] {
            let mut world = EntityManager::new();
            let points: Vec<_> = (0..count).map(|_| shape(&mut random)).collect();
            let all: Vec<_> =
                points.iter().map(|&point| (world.spawn(place(point)).unwrap(), point)).collect();
            for (space, size) in spaces {
                world.set_space::<P>(space).unwrap();
                let index = world.near::<P, (), ()>();
                assert_eq!(index.len(), count);
                for search in 0..searches {
                    let centre = match search % 4 {
                        0 => shape(&mut random),
                        1 => random.point(1.0).map(|at| at * random.pick(&[0.0, -30.0, 30.0, 1e9, INF])),
                        _ if count == 0 => [f32::NAN; N],
                        _ => random.pick(&points),
                    };
                    let case = format!("{count} {name} in {space:?}");
                    compare(&index, &all, size, (centre, random.pick(&radii)), &case);
                }
            }
        }
    }
}

#[test]
fn searches_in_two_dimensions_find_what_a_scan_finds() {
    compare_all(Position);
}

#[test]
fn searches_in_three_dimensions_find_what_a_scan_finds() {
    compare_all(Place);
}

/// Wide searches in a folded grid scan at first, and later ask a tree.
#[test]
fn a_search_gives_the_same_order_however_many_came_before() -> ecs::Result<()> {
    let (mut world, mut random) = (EntityManager::new(), Random(5));
    let mut all = Vec::new();
    for n in 0..3_000 {
        let point = random.point(if n % 4 == 0 { 1_000.0 } else { 1.0 });
        all.push((world.spawn(Position(point))?, point));
    }
    for size in [[INF; 2], [1_000.0; 2]] {
        world.set_space::<Position>(Space::default().wrapping(size))?;
        let index = world.near::<Position, (), ()>();
        let first: Vec<_> = index.within([500.0; 2], 300.0).collect();
        assert!(first.len() > 20);
        for _ in 0..60 {
            compare(&index, &all, size, (random.point(1_000.0), random.pick(&[40.0, 200.0])), "wide");
        }
        assert!(index.within([500.0; 2], 300.0).eq(first));
    }
    Ok(())
}

#[test]
fn every_instruction_set_finds_the_same_neighbours_in_the_same_order() -> ecs::Result<()> {
    let mut world = crate::scattered(2_000, 20.0);
    let all = Vec::from_iter(world.query::<(Entity, &Position)>().iter().map(|(entity, at)| (entity, at.0)));
    let mut orders = Vec::new();
    for set in ecs::InstructionSet::available() {
        world.set_instruction_set(set)?;
        let index = world.near::<Position, (), ()>();
        let searches = all.iter().zip(0..60u8).map(|(&(_, point), n)| (point, f32::from(n) / 5.0));
        searches.clone().for_each(|search| compare(&index, &all, [INF; 2], search, "even"));
        orders.push(Vec::from_iter(
            searches.flat_map(|(at, radius)| index.within(at, radius)).map(|found| found.entity),
        ));
    }
    assert!(orders.iter().all(|order| *order == orders[0]));
    Ok(())
}

#[test]
fn the_radius_is_inclusive_and_a_tie_goes_to_the_lower_id() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let ring = [[3.0, 4.0], [-5.0, 0.0], [0.0, -5.0]].map(|point| world.spawn(Position(point)).unwrap());
    world.sort_by_key(|at: &Position| at.0[1] as i32)?;
    let index = world.near::<Position, (), ()>();
    assert_eq!(index.within([0.0; 2], 5.0).count(), 3);
    assert_eq!(index.within([0.0; 2], 5f32.next_down()).count(), 0);
    assert_eq!(index.nearest([0.0; 2], INF).map(|found| found.entity), Some(ring[0]));
    assert!(index.k_nearest([0.0; 2], 5.0, 3).map(|found| found.entity).eq(ring));
    assert!(
        index
            .in_box([1.0, 4.0], [3.0, 6.0])
            .map(|found| (found.entity, found.offset))
            .eq([(ring[0], [1.0, -1.0])])
    );
    Ok(())
}
