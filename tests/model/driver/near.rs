//! Searches by place, held against a look at every entity of the model.
//!
//! A value stands for a point whose coordinates are small whole numbers, so every distance is exact.

use std::fmt::Debug;

use ecs::prelude::*;
use ecs::spatial::{Near, Neighbour, Space, Spatial, SpatialIndex};

use super::Driver;
use super::joins::View;
use crate::compare::sorted;
use crate::types::*;

/// The spaces that `Plain` can be in: a cell, and the size of each axis.
pub const SPACES: [(Option<f32>, [f32; 2]); 4] =
    [(None, OPEN), (Some(0.5), OPEN), (Some(2.0), [4.0, 3.0]), (None, [f32::INFINITY, 2.0])];
const OPEN: [f32; 2] = [f32::INFINITY; 2];

fn space(number: usize) -> Space {
    let (cell, size) = SPACES[number];
    let space = cell.map_or(Space::default(), Space::new);
    if size == OPEN { space } else { space.wrapping(size) }
}

fn place<const N: usize>(value: u8) -> [f32; N] {
    std::array::from_fn(|axis| match (value, axis) {
        (4, 0) => f32::NAN,
        (9, 1) => 1000.0,
        _ => f32::from(value % [11, 3, 5][axis]) - 1.0,
    })
}

macro_rules! spatial {
    ($($T:ident: $axes:literal),*) => {$(
        impl Spatial for $T {
            type Point = [f32; $axes];

            fn point(&self) -> Self::Point {
                place(self.get())
            }
        }
    )*};
}
spatial!(Plain: 2, Tracked: 3, Loose: 2);

/// The value that stands for the point of a search, and its radius.
#[derive(Clone, Copy, Debug)]
pub struct Search(pub u8, pub f32);

/// An entity that a search found: its squared distance, itself, and the number in its data.
type Hit = (u32, Entity, Option<u8>);

/// What `within`, `nearest`, `k_nearest` and `in_box` give.
type Results = [Vec<Hit>; 4];

const K: usize = 3;

fn search<const N: usize, D>(
    index: &SpatialIndex<[f32; N], D>,
    Search(at, radius): Search,
    read: fn(&D) -> Option<u8>,
) -> Results
where
    [f32; N]: ecs::spatial::Point + Debug,
{
    let hit = |other: Neighbour<_, D>| (other.distance_squared as u32, other.entity, read(other.data));
    let at = place::<N>(at);
    [
        sorted(index.within(at, radius).map(hit)),
        Vec::from_iter(index.nearest(at, radius).map(hit)),
        index.k_nearest(at, radius, K).map(hit).collect(),
        sorted(index.in_box(at.map(|c| c - radius), at.map(|c| c + radius)).map(hit)),
    ]
}

/// `all` has each entity with the value of its place, and the number in its data.
fn brute_force<const N: usize>(
    all: impl Iterator<Item = (Entity, u8, Option<u8>)>,
    size: [f32; N],
    Search(at, radius): Search,
) -> Results {
    let (mut within, mut in_box) = (Vec::new(), Vec::new());
    for (entity, value, data) in all {
        let gaps: [f32; N] = std::array::from_fn(|axis| {
            let gap = (place::<N>(value)[axis] - place::<N>(at)[axis]).abs() % size[axis];
            gap.min(size[axis] - gap)
        });
        let squared: f32 = gaps.iter().map(|gap| gap * gap).sum();
        within.extend((radius >= 0.0 && squared <= radius * radius).then_some((
            squared as u32,
            entity,
            data,
        )));
        in_box.extend(gaps.iter().all(|&gap| gap <= radius).then_some((squared as u32, entity, data)));
    }
    let within = sorted(within);
    let first = |count| within.iter().copied().take(count).collect();
    [within.clone(), first(1), first(K), sorted(in_box)]
}

fn expected(view: &View, search: Search) -> [Results; 3] {
    let all =
        |name, data| view.entities().filter_map(move |e| Some((e, view.get(e, name)?, view.get(e, data))));
    let unmarked = all("Plain", "Wide").filter(|row| view.get(row.0, "Marker").is_none());
    let haunted = all("Loose", "Memo").filter(|row| view.get(row.0, "Ghost").is_some() && row.2.is_some());
    [
        brute_force(unmarked, SPACES[view.model.space].1, search),
        brute_force(all("Tracked", "Flicker"), [f32::INFINITY; 3], search),
        brute_force(haunted, OPEN, search),
    ]
}

fn search_all(
    plain: &SpatialIndex<[f32; 2], Option<Wide>>,
    tracked: &SpatialIndex<[f32; 3], Option<Flicker>>,
    loose: &SpatialIndex<[f32; 2], Memo>,
    wanted: Search,
) -> [Results; 3] {
    [
        search(plain, wanted, |wide| wide.as_ref().map(Wide::get)),
        search(tracked, wanted, |flicker| flicker.as_ref().map(Flicker::get)),
        search(loose, wanted, |memo| Some(memo.get())),
    ]
}

#[derive(Resource)]
#[resource(transient)]
struct Errand(Search, Option<[Results; 3]>);

system!(
    fn look_around(
        plain: Near<Plain, Option<Wide>, Without<Marker>>,
        tracked: Near<Tracked, Option<Flicker>>,
        loose: Near<Loose, Memo, With<Ghost>>,
        mut errand: ResMut<Errand>,
    ) {
        errand.1 = Some(search_all(&plain, &tracked, &loose, errand.0));
    }
);

/// It runs after every step, so a change that an index does not notice shows at once.
pub fn compare_outside_systems(world: &EntityManager, view: &View) {
    assert_eq!(world.space::<Plain>(), space(view.model.space));
    let everything = Search(0, 2000.0);
    let (plain, loose) = (world.near::<Plain, _, Without<Marker>>(), world.near::<Loose, _, With<Ghost>>());
    let found = search_all(&plain, &world.near::<Tracked, _, ()>(), &loose, everything);
    assert_eq!(found, expected(view, everything));
}

impl Driver {
    pub(super) fn look_around(&mut self, search: Search, disabled: Option<Entity>) {
        self.while_disabled(disabled, |world, view| {
            world.insert_resource(Errand(search, None));
            world.run(look_around).unwrap();
            assert_eq!(world.remove_resource::<Errand>().unwrap().1, Some(expected(view, search)));
        });
    }

    pub(super) fn set_space(&mut self, number: usize) {
        self.world.set_space::<Plain>(space(number)).unwrap();
        self.model.space = number;
    }

    /// The model does not predict the order, but a copy, which has built no index, must reach the same.
    pub(super) fn sort_by_space(&mut self) {
        let mut copy = self.world.try_clone().unwrap();
        copy.sort_by_space::<Plain>().unwrap();
        let found = self.world.sort_by_space::<Plain>().map(|()| Vec::from_iter(self.world.entities()));
        self.agree(found, |model| model.unfrozen().map(|()| copy.entities().collect()));
    }
}
