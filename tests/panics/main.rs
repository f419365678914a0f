//! User code that panics or lies. One scenario is run again and again, with a panic in the first
//! call of one kind of user code, then in the second, and so on to the last.

mod fused;
mod mirroring;
mod reaching;
mod scenario;
mod tiled;
mod value;

use ecs::prelude::*;

use crate::scenario::Extent::AllOrNothing;
use crate::scenario::{Grid, Hashed, LEVEL, SCENARIO, Scene, Sorted, Step};
use crate::value::{Call, LIES, assert_all_dropped, panics, v};

fn panic_in_every(call: Call, scenario: &[Step]) {
    let mut scene = Scene::new();
    let mut undisturbed = vec![scene.state()];
    for (_, step) in scenario {
        step(&mut scene);
        undisturbed.push(scene.state());
    }
    drop(scene);

    for n in (0..).step_by(if cfg!(miri) { 97 } else { 1 }) {
        let (mut scene, mut fuse) = (Scene::new(), Some((call, n)));
        let mut case = format!("{call:?} {n}, in the last drop");
        for (index, &(extent, step)) in scenario.iter().enumerate() {
            if !panics(&mut fuse, || step(&mut scene)) {
                continue;
            }
            case = format!("{call:?} {n}, in step {index}");
            assert_eq!(scene.world.check_invariants(), Ok(()), "{case}");
            let state = scene.state();
            // An ordered index also compares when it forgets a value.
            let finished = matches!(call, Call::Drop | Call::Ord) && state == undisturbed[index + 1];
            if extent == AllOrNothing && !finished {
                assert_eq!(state, undisturbed[index], "{case}");
            }
        }
        assert_eq!(scene.world.check_invariants(), Ok(()), "{case}, at the end");
        panics(&mut fuse, || drop(scene));
        assert_all_dropped(&case);
        if fuse.is_some() {
            return assert!(n > 0, "the scenario never calls {call:?}");
        }
    }
}

macro_rules! tests {
    ($($name:ident: $call:ident,)*) => {$(
        #[test]
        fn $name() {
            panic_in_every(Call::$call, SCENARIO);
        }
    )*};
}

tests! {
    panic_in_drop_leaves_the_manager_whole: Drop,
    panic_in_clone_leaves_the_manager_whole: Clone,
    panic_in_default_leaves_the_manager_whole: Default,
    panic_in_hash_leaves_the_manager_whole: Hash,
    panic_in_eq_leaves_the_manager_whole: Eq,
    panic_in_ord_leaves_the_manager_whole: Ord,
    panic_in_serialize_leaves_the_manager_whole: Serialize,
    panic_in_deserialize_leaves_the_manager_whole: Deserialize,
    panic_in_an_iterator_leaves_the_manager_whole: Iterator,
    panic_in_a_hook_leaves_the_manager_whole: Hook,
    panic_in_an_observer_leaves_the_manager_whole: Observer,
    panic_in_a_body_leaves_the_manager_whole: Body,
}

#[test]
fn panic_in_a_delta_or_a_move_leaves_the_manager_and_the_mirror_whole() {
    use Call::*;
    for call in [Drop, Clone, Default, Hash, Ord, Serialize, Deserialize, Hook, Observer] {
        panic_in_every(call, mirroring::MIRRORING);
    }
}

#[test]
#[cfg_attr(miri, ignore = "it uses files")]
fn panic_in_save_file_leaves_the_old_file_and_no_other() {
    let folder =
        std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("panics-{}", std::process::id()));
    std::fs::create_dir_all(&folder).unwrap();
    let mut world = EntityManager::load(LEVEL.as_bytes()).unwrap();
    world.merge(LEVEL.as_bytes()).unwrap();
    world.spawn(Grid([((0, 1), v(1))].into())).unwrap();
    for path in ["save.json", "save.bin"].map(|name| folder.join(name)) {
        // A save reads values back, and then drops the copies.
        for call in [Call::Serialize, Call::Deserialize, Call::Drop] {
            std::fs::write(&path, "old").unwrap();
            let mut n = 0;
            while panics(&mut Some((call, n)), || world.save_file(&path).unwrap()) {
                assert_eq!(std::fs::read(&path).unwrap(), b"old", "{call:?} {n}");
                assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1, "{call:?} {n}");
                n += 1;
            }
            assert!(n > 0, "a save never calls {call:?}");
            assert_eq!(
                EntityManager::load_file(&path).unwrap().checksum().unwrap(),
                world.checksum().unwrap()
            );
        }
        std::fs::remove_file(path).unwrap();
    }
    std::fs::remove_dir(folder).unwrap();
    drop(world);
    assert_all_dropped("save_file");
}

#[test]
fn inconsistent_hash_and_ord_harm_only_their_index() {
    for seed in 0..if cfg!(miri) { 1 } else { 40 } {
        let mut scene = Scene::new();
        for (_, step) in SCENARIO {
            LIES.set(Some(seed * 1_000 + scene.world.len() as u64));
            step(&mut scene);
            scene.world.find(&Hashed(v(0))).chain(scene.world.find_range(Sorted(v(1))..)).for_each(drop);
            LIES.set(None);
            // The indexes are checked last.
            if let Err(fault) = scene.world.check_invariants() {
                assert!(fault.starts_with("the index of"), "seed {seed}: {fault}");
            }
        }
        drop(scene);
        assert_all_dropped(&format!("seed {seed}"));
    }
}
