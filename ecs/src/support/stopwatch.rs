//! Elapsed time, where there is a clock. It decides which thread runs work, never a result.

use core::time::Duration;

/// Reads zero without `std`, and on WebAssembly with no operating system.
#[derive(Clone, Copy)]
pub struct Stopwatch(#[cfg(feature = "std")] Option<std::time::Instant>);

impl Stopwatch {
    pub fn start() -> Self {
        Self(
            #[cfg(feature = "std")]
            (!cfg!(all(target_family = "wasm", target_os = "unknown"))).then(std::time::Instant::now),
        )
    }

    pub fn elapsed(self) -> Duration {
        #[cfg(feature = "std")]
        if let Some(start) = self.0 {
            return start.elapsed();
        }
        Duration::ZERO
    }
}
