//! The scenario's systems that reach other entities, by link and by place.

use ecs::prelude::*;
use ecs::spatial::{Near, Spatial};
use ecs::{Sources, Via};

use crate::scenario::{A, B, Part};
use crate::value::{Call, enter, v};

impl Spatial for A {
    type Point = [f32; 2];

    fn point(&self) -> [f32; 2] {
        enter(Call::Body);
        [(self.0.get() % 3) as f32, 0.0]
    }
}

system!(
    #[top_down(ChildOf)]
    pub fn inherit(own: &mut B, parent: Option<Via<ChildOf, &B>>, parts: Sources<Part, &A>) {
        enter(Call::Body);
        let inherited = parent.map_or(0, |parent| parent.0.get());
        own.0 = v(inherited + parts.iter().map(|(link, a)| link.0.get() + a.0.get()).sum::<u32>());
    }

    /// Its index clones values, and drops them at the next rebuild. A half-built one would miss the entity itself.
    pub fn crowd(entity: Entity, at: &A, own: &mut B, near: Near<A, B>) {
        let found = Vec::from_iter(near.within(at.point(), 1.0));
        assert!(found.iter().any(|other| other.entity == entity && other.data.0.get() == own.0.get()));
        own.0 = v(found.iter().map(|other| other.data.0.get() % 2).sum());
    }
);
