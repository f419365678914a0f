//! Reads a delta, and applies it to a mirror that has entities.
#![no_main]

#[expect(dead_code, reason = "only its types are needed")]
#[path = "../../tests/saves/game.rs"]
mod game;
#[path = "../../tests/deltas/probe.rs"]
mod probe;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    _ = probe::check(&probe::resealed(input.to_vec()));
});
