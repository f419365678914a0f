//! Merges a save of either format into a manager that has entities.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ecs_fuzz::check_merge(&ecs_fuzz::sealed(input)));
