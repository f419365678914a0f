//! roguelike
fn main() {}
