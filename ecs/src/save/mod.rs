//! Saves and checksums.

mod built_in;
