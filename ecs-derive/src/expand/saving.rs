//! The part of a record that is about saves.
//!
//! The macro cannot know whether `ecs` has its `serde` feature, so it wraps this part in a macro of
//! `ecs` that drops it when the feature is off.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::spanned::Spanned;
use syn::{WherePredicate, parse_quote};

use crate::parse::described::{Kind, Options};

/// What a generic type needs for its options.
pub fn bounds(options: &Options) -> Vec<WherePredicate> {
    let root = &options.root;
    let mut bounds = Vec::new();
    if options.has("serde") {
        bounds.push(parse_quote!(Self: #root::__private::Saveable));
    }
    for (_, old) in &options.from {
        bounds.push(parse_quote!(#old: #root::__private::Loadable));
        bounds.push(parse_quote!(Self: ::core::convert::From<#old>));
    }
    bounds
}

/// The argument of `Describe::saving`. A `unit` struct needs no serde traits. `own_type` names
/// the type at a place.
pub fn value(kind: Kind, options: &Options, unit: bool, own_type: impl Fn(Span) -> Ident) -> TokenStream {
    let this = own_type(Span::call_site());
    let root = &options.root;
    let private = quote!(#root::__private);
    let mut codec = match options.flag("serde") {
        Some(at) => {
            let own = own_type(at.span());
            quote!(#private::Codec::of::<#own>())
        }
        None => quote!(#private::Detect::<#this>::SERDE),
    };
    if unit {
        codec = quote!(#private::Codec::or_unit::<#this>(#codec, |queue| queue.push(#this {})));
    }
    let version = options.version.as_ref().map_or(quote!(1), |version| quote!(#version));
    let older =
        options.from.iter().map(|(version, old)| quote!((#version, #private::Decoder::of::<#old, #this>())));
    let constructor = format_ident!("{}", kind.word());
    quote! {
        #private::if_serde!(const {
            use #private::NoSerde as _;
            &#private::Saving::#constructor::<#this>(#codec, #version, const { &[#(#older),*] })
        })
    }
}
