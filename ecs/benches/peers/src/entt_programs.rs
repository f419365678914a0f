//! EnTT: `systems_*`. Inputs and checksums are made here, and a tick is one call into entt_programs.cpp.

use std::ffi::c_void;

use crate::harness::{Case, Entry, Kind, Workload, case};
use crate::programs::systems::{self, Brain, Damage, Life, Pace, Place, Screen, Sprite};

pub const ENTRIES: &[Entry] = &[
    (Kind::Systems, "views", |w| creatures(w, Route::Views)),
    (Kind::Systems, "groups_of_movers", |w| creatures(w, Route::GroupsOfMovers)),
    (Kind::Systems, "groups_of_bodies", |w| creatures(w, Route::GroupsOfBodies)),
];

#[derive(Clone, Copy)]
#[repr(u32)]
enum Route {
    Views,
    GroupsOfMovers,
    GroupsOfBodies,
}

unsafe extern "C" {
    safe fn entt_new() -> *mut c_void;
    fn entt_delete(registry: *mut c_void);
    fn entt_spawn(
        registry: *mut c_void,
        place: &Place,
        life: &Life,
        sprite: &Sprite,
        pace: Option<&Pace>,
        brain: Option<&Brain>,
        damage: Option<&Damage>,
    );
    fn entt_tick(registry: *mut c_void, route: Route, screen: &mut Screen);
    fn entt_sum(
        registry: *mut c_void,
        body: extern "C" fn(&Place, &Life, &Sprite) -> u64,
        mover: extern "C" fn(&Pace, &Brain) -> u64,
    ) -> u64;
}

/// Owns what `entt_new` returned.
struct Registry(*mut c_void);

impl Drop for Registry {
    fn drop(&mut self) {
        // SAFETY: the pointer is from `entt_new`, and this is its last use.
        unsafe { entt_delete(self.0) }
    }
}

extern "C" fn hash_body(place: &Place, life: &Life, sprite: &Sprite) -> u64 {
    systems::hash_body((place, life, sprite))
}

extern "C" fn hash_mover(pace: &Pace, brain: &Brain) -> u64 {
    systems::hash_mover((pace, brain))
}

fn creatures(w: &Workload, route: Route) -> Case {
    let registry = Registry(entt_new());
    for ((place, life, sprite), mover, damage) in (0..w.n).map(systems::creature) {
        let (pace, brain) = mover.unzip();
        // SAFETY: the registry is alive, and the components have the layout of the C++ structs.
        unsafe { entt_spawn(registry.0, &place, &life, &sprite, pace.as_ref(), brain.as_ref(), damage.as_ref()) };
    }
    case(
        (registry, Screen::default()),
        // SAFETY: the registry is alive, and the screen has the layout of the C++ struct.
        move |(registry, screen)| unsafe { entt_tick(registry.0, route, screen) },
        // SAFETY: the registry is alive, and passes the two functions pointers to its own components.
        |(registry, screen)| unsafe { entt_sum(registry.0, hash_body, hash_mover) } + systems::hash_screen(screen),
    )
}
