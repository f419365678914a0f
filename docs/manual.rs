//! The package that owns `tests/` and `examples/`.
