//! Loads a binary save whose integrity check has been made to hold.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ecs_fuzz::check_load(&ecs_fuzz::sealed(input)));
