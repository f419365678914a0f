//! What an operating system would provide: memory, and a way to report a panic.

use alloc::string::ToString;
use core::fmt::Display;

#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    /// Throws an error with this UTF-8 text.
    fn fail(text: *const u8, length: usize) -> !;
}

fn report(message: &dyn Display) -> ! {
    let text = message.to_string();
    // SAFETY: the host only reads these bytes.
    unsafe { fail(text.as_ptr(), text.len()) }
}

#[cfg(not(feature = "std"))]
#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    report(info)
}

/// Runs a check, and hands its error or panic to the host.
pub fn check(body: fn() -> ecs::Result<()>) {
    #[cfg(feature = "std")]
    std::panic::set_hook(Box::new(|info| report(info)));
    if let Err(error) = body() {
        report(&error);
    }
}
