//! The scenario's fused group.

use ecs::prelude::*;
use ecs::{ConfigureSystems, Error};

use crate::scenario::{A, B, Ping, Tracked};
use crate::value::{Call, enter, v};

system!(
    fn mark(entity: Entity, a: &mut A, mut commands: ParCommands) {
        commands.add_component(entity, Tracked(a.0.clone()));
        enter(Call::Body);
        a.0 = v(a.0.get() + 1);
    }

    /// Its queue is not the tick's own, so its ids are promised in another.
    fn breed(a: &A, b: &mut B, mut commands: Commands) {
        let child = commands.spawn(B(b.0.clone()));
        enter(Call::Body);
        commands.add_component(child, Tracked(a.0.clone()));
    }

    fn report(b: &B, mut pings: EventWriter<Ping>) {
        pings.send(Ping(b.0.clone()));
        enter(Call::Body);
    }
);

pub fn run_fused(world: &mut EntityManager) {
    assert!(!matches!(world.run((mark, breed, report).fused()), Err(Error::CannotFuse { .. })));
}
