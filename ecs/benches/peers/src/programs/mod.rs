//! Whole programs: the components, inputs and bodies that every library shares.
//!
//! No result depends on the order in which a library visits entities, or on the ids that it gives them.

/// Declares structs that are components of every library in the build.
macro_rules! components {
    ($($item:item)*) => {$(
        #[derive(ecs::Component, Clone, Copy)]
        #[cfg_attr(feature = "bevy", derive(bevy_ecs::component::Component))]
        #[cfg_attr(feature = "flecs", derive(flecs_ecs::prelude::Component))]
        $item
    )*};
}

pub mod frame;
pub mod fusion;
pub mod systems;

/// Calls `body` for each row of one column. As arguments of a function that is not inlined, slices are known
/// not to overlap, which gives a peer the best loop that the compiler has.
#[inline(never)]
pub fn rows1<A: IntoIterator>(a: A, body: impl FnMut(A::Item)) {
    a.into_iter().for_each(body);
}

#[inline(never)]
pub fn rows2<A: IntoIterator, B: IntoIterator>(a: A, b: B, mut body: impl FnMut(A::Item, B::Item)) {
    a.into_iter().zip(b).for_each(|(a, b)| body(a, b));
}

#[inline(never)]
pub fn rows3<A: IntoIterator, B: IntoIterator, C: IntoIterator>(
    a: A,
    b: B,
    c: C,
    mut body: impl FnMut(A::Item, B::Item, C::Item),
) {
    a.into_iter().zip(b).zip(c).for_each(|((a, b), c)| body(a, b, c));
}

/// A number from 0 to 1 that depends only on `i` and `stream`.
fn unit(i: usize, stream: u64) -> f32 {
    (crate::data::mix((i as u64) << 8 | stream) % 65_536) as f32 / 65_536.0
}
