use ecs::prelude::*;

#[derive(Component, Clone, Copy)]
struct Health(u32);

//~
#[derive(Bundle)] struct Kit { health: Health }

impl Drop for Kit {
    fn drop(&mut self) {}
}

fn main() {
    EntityManager::new().spawn(Kit { health: Health(1) }).unwrap();
}
