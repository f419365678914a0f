use ecs::prelude::*;

#[derive(Component)]
#[component(transient)]
struct Glow;

//~
#[derive(Component)] #[component(excludes(T))] struct Not<T>(Option<T>);

fn main() {
    let _name = Not::<Glow>::NAME;
}
