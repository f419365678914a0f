//! The part of a descriptor that is about saves.

use proc_macro2::TokenStream;
use syn::WherePredicate;

use crate::parse::described::{Kind, Options};

/// What a generic type needs for its options.
pub fn bounds(_options: &Options) -> Vec<WherePredicate> {
    Vec::new()
}

/// The calls on `Describe`.
pub fn settings(_kind: Kind, _options: &Options, _unit: bool) -> TokenStream {
    TokenStream::new()
}
