//! Keys in, screens out. Only [`terminal`] touches a real terminal, so tests need none.

mod app;
pub mod terminal;
mod view;

pub use app::App;
