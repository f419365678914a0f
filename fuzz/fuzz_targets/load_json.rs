//! Loads any bytes as they are, which in effect means as JSON.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ecs_fuzz::check_load(input));
