//! The per-entity loop gives the bits of plain scalar code on every instruction set.
//!
//! Only an optimised build vectorises, so run this file with `--release` too.

mod common;

use std::hint::black_box;

use common::{Dice, assert_fails, size};
use ecs::prelude::*;
use ecs::{Error, InstructionSet, Result};

#[derive(Component, Clone, Copy)]
struct Position([f32; 3]);

#[derive(Component, Clone, Copy)]
#[component(track)]
struct Velocity([f32; 3]);

#[derive(Component, Clone, Copy)]
#[component(sparse)]
struct Heat(f64);

#[derive(Resource)]
struct Delta(f32);

#[derive(Resource)]
struct Total(f32);

/// A fused multiply-add or an approximate root would change its last bits.
#[inline(always)]
fn fall(position: &mut Position, velocity: &mut Velocity, delta: f32) {
    let [x, y, z] = position.0;
    let square = x * x + y * y + z * z + 0.01;
    let pull = delta / (square * square.sqrt());
    for (p, v) in position.0.iter_mut().zip(&mut velocity.0) {
        *v -= *p * pull;
        *p += if *v > 0.0 { *v * delta } else { *v / 3.0 };
    }
}

#[inline(always)]
fn cool(heat: &mut Heat) {
    heat.0 = heat.0 * 0.9 + 1.0 / (heat.0.abs() + 1.0).sqrt();
}

system!(
    fn falling(position: &mut Position, velocity: &mut Velocity, delta: Res<Delta>) {
        fall(position, velocity, delta.0);
    }

    #[parallel]
    fn falling_in_parallel(position: &mut Position, velocity: &mut Velocity, delta: Res<Delta>) {
        fall(position, velocity, delta.0);
    }

    fn cooling(heat: &mut Heat) {
        cool(heat);
    }

    /// A sum that is reordered would change too.
    fn summing(position: &Position, mut total: ResMut<Total>) {
        total.0 += position.0[1];
    }
);

fn bits((position, velocity, heat): (&Position, &Velocity, &Heat)) -> ([u32; 3], [u32; 3], u64) {
    (position.0.map(f32::to_bits), velocity.0.map(f32::to_bits), heat.0.to_bits())
}

#[test]
fn every_instruction_set_gives_the_bits_of_scalar_code() -> Result<()> {
    // Lengths on both sides of each vector width, so that every tail is run.
    let lengths = (0..size(70, 3)).chain([size(1_031, 17)]);
    for (length, set) in lengths.flat_map(|length| InstructionSet::available().map(move |set| (length, set)))
    {
        let mut dice = Dice(length as u64);
        let mut any = || dice.below(2_000_001) as f32 / 7_001.0 - 140.0;
        let mut body =
            || (Position([any(), any(), any()]), Velocity([any(), any(), any()]), Heat(any().into()));
        let mut rows = Vec::from_iter((0..length).map(|_| body()));

        let mut world = EntityManager::new();
        world.set_instruction_set(set)?;
        world.insert_resource(Delta(0.1));
        world.insert_resource(Total(0.0));
        let entities = world.spawn_batch(rows.clone())?;
        world.query_mut::<(&mut Position, &mut Velocity)>()?.for_each(|(p, v)| fall(p, v, 0.1));
        world.run((falling, falling_in_parallel, cooling, summing))?;

        let mut total = 0.0_f32;
        for ((position, velocity, heat), entity) in rows.iter_mut().zip(entities) {
            (0..3).for_each(|_| fall(black_box(position), velocity, 0.1));
            cool(black_box(heat));
            total += position.0[1];
            let found = world.query::<(&Position, &Velocity, &Heat)>().get(entity)?;
            assert_eq!(bits(found), bits((position, velocity, heat)), "{entity} of {length} on {set}");
        }
        assert_eq!(world.get_resource::<Total>()?.0.to_bits(), total.to_bits(), "{length} rows on {set}");
    }
    Ok(())
}

#[test]
fn a_manager_takes_only_the_sets_that_the_cpu_runs() -> Result<()> {
    assert!(InstructionSet::Baseline.is_available());
    assert_eq!(EntityManager::new().instruction_set(), InstructionSet::best());
    for set in [InstructionSet::Baseline, InstructionSet::Avx2, InstructionSet::Avx512] {
        let mut world = EntityManager::new();
        if set.is_available() {
            world.set_instruction_set(set)?;
            assert_eq!(world.instruction_set(), set);
        } else {
            assert_fails!(world.set_instruction_set(set), Error::Unsupported { .. });
        }
    }
    Ok(())
}
