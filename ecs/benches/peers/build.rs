//! Compiles the EnTT rows, if their feature is on.

fn main() {
    println!("cargo::rerun-if-changed=src/entt_programs.cpp");
    #[cfg(feature = "entt")]
    {
        println!("cargo::rerun-if-env-changed=ENTT_INCLUDE_DIR");
        let Some(include) = std::env::var_os("ENTT_INCLUDE_DIR") else {
            return println!("cargo::error=set ENTT_INCLUDE_DIR to the folder that holds entt/entt.hpp");
        };
        cc::Build::new()
            .cpp(true)
            .std("c++20")
            .opt_level(3)
            .define("NDEBUG", None)
            // Rust never fuses a multiplication with an addition, and the checksums must agree.
            .flag("-ffp-contract=off")
            .include(include)
            .file("src/entt_programs.cpp")
            .compile("entt_programs");
    }
}
