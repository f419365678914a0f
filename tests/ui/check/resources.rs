use std::rc::Rc;

use ecs::prelude::*;
use ecs::{NonSend, resource_changed};

#[derive(Resource)]
struct Score(u32);

#[derive(Component)]
struct Health(u32);

system!(
    fn show(score: Res<Score>) {
        //~
        if score.is_changed() {}
    }

    fn redraw() {}

    #[parallel]
    //~
    fn draw(_health: &Health, _window: NonSend<Rc<u32>>) {}
);

fn main() {
    // The compiler checks the bound where the function is named, and again where it is passed.
    //~
    //~
    let _ = redraw.run_if(resource_changed::<Score>);
}
