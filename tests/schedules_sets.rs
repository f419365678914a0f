//! Sets, chains and automatic flushes.

use ecs::prelude::*;
use ecs::{ConfigureSystems, Error, SystemSet};

#[derive(SystemSet)]
struct Physics;

#[derive(SystemSet)]
enum Stage {
    Input,
    Think,
    Draw,
}

#[derive(Component)]
struct Rat;

system!(
    fn a() {}
    fn b() {}
    fn c() {}
    fn d() {}
    fn breed(mut commands: Commands) {
        commands.spawn(Rat);
    }
);

fn order(schedule: &Schedule) -> String {
    let text = schedule.to_string();
    text.lines().map(|line| line[5..].split([':', '(']).next().unwrap().trim()).collect::<Vec<_>>().join(" ")
}

fn cycle(schedule: &mut Schedule) -> Vec<String> {
    match schedule.check() {
        Err(Error::ScheduleCycle { systems, .. }) => systems,
        other => panic!("{other:?}"),
    }
}

#[test]
fn before_and_after_take_sets() {
    let mut schedule = Schedule::new();
    schedule.add_system((d.after(Physics), (b, c).in_set(Physics), a.before((Physics, Stage::Draw))));
    assert_eq!(order(&schedule), "a b c d");
}

#[test]
fn order_passes_through_an_empty_set() {
    let mut schedule = Schedule::new();
    schedule.order_sets((Stage::Input, Stage::Think, Stage::Draw));
    schedule.add_system((b.in_set(Stage::Draw), a.in_set(Stage::Input)));
    schedule.add_system((d.after(Physics), c.before(Physics)));
    assert_eq!(order(&schedule), "a b c d");
}

#[test]
fn a_chain_orders_uses_and_flushes_only_on_request() {
    let mut schedule = Schedule::new();
    schedule.add_system((a, (breed, breed), a, b).chain());
    assert_eq!(order(&schedule), "a breed breed a b");
    assert_eq!(order(schedule.auto_flush()), "a breed breed flush a b");
}

#[test]
fn a_loop_names_its_sets() {
    let mut schedule = Schedule::new();
    schedule.add_system((a.before(Physics), b.in_set(Physics).before(a)));
    assert_eq!(cycle(&mut schedule), ["a", "set Physics", "b"]);

    let mut schedule = Schedule::new();
    schedule.order_sets((Stage::Input, Stage::Draw)).order_sets((Stage::Draw, Stage::Input));
    assert_eq!(cycle(&mut schedule), ["set Stage::Input", "set Stage::Draw"]);
}

#[test]
fn generic_callers_pass_systems_and_sets_on() {
    fn ahead_of<M>(other: impl IntoSystem<M>) -> ecs::SystemConfig {
        a.before::<M>(other)
    }
    fn behind(set: impl SystemSet) -> ecs::SystemConfig {
        d.after(set)
    }
    let mut schedule = Schedule::new();
    schedule.add_system((behind(Physics), (b, c).in_set(Physics), ahead_of((b, c))));
    assert_eq!(order(&schedule), "a b c d");
    assert_eq!([1].into_iter().chain([2]).sum::<i32>(), 3);
}

#[test]
fn each_instance_of_a_generic_set_is_its_own() {
    #[derive(SystemSet)]
    struct Layer<const N: u8>;

    let mut schedule = Schedule::new();
    schedule.order_sets((Layer::<0>, Layer::<1>)).add_system((b.in_set(Layer::<1>), a.in_set(Layer::<0>)));
    assert_eq!(order(&schedule), "a b");
}

#[test]
fn a_chain_holds_when_its_last_element_moves_up() {
    let mut schedule = Schedule::new();
    schedule.add_system(d).add_system((a, b, c.before(d)).chain());
    assert_eq!(order(&schedule), "a b c d");
}

#[test]
fn a_member_cannot_be_ordered_against_its_own_set() {
    assert_eq!(cycle(Schedule::new().add_system(a.in_set(Physics).after(Physics))), ["a", "set Physics"]);
}

#[test]
fn a_panic_keeps_what_an_automatic_flush_applied_and_discards_the_rest() -> ecs::Result<()> {
    system!(
        fn panic_once(mut runs: Local<u32>) {
            *runs += 1;
            assert!(*runs > 1);
        }
    );
    let (mut world, mut schedule) = (EntityManager::new(), Schedule::new());
    schedule.auto_flush().add_system(((breed, breed).chain(), panic_once));
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| schedule.run(&mut world))).unwrap_err();
    assert_eq!(world.len(), 1);
    schedule.run(&mut world)?;
    assert_eq!(world.len(), 3);
    Ok(())
}

mod beside_the_prelude {
    use ecs::prelude::*;

    trait Own<M>: IntoSystem<M> {
        fn chain(self) -> u8 {
            1
        }

        fn in_set(self, number: u8) -> u8 {
            number
        }
    }

    impl<M, S: IntoSystem<M>> Own<M> for S {}

    #[test]
    fn a_programs_own_chain_and_in_set_are_still_found() {
        assert_eq!(((super::a, super::b).chain(), super::a.in_set(2)), (1, 2));
    }
}
