use ecs::prelude::*;

#[derive(Component)]
struct Health(u32);

system!(
    //~
    fn copy<From: Component, To: Component>(_from: &From, _to: &mut To) {}
    //~
    fn watch<T: Component>(_: Changed<T>) {}
);

fn main() {
    Schedule::new().add_system(copy::<Health, Health>()).add_system(watch::<Health>());
}
