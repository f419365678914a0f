//! The option `deref`: `Deref`, `DerefMut` and `From` for a struct with one field.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput};

use crate::parse::described::Options;
use crate::tokens::{Errors, local};

pub fn expand(input: &DeriveInput, options: &Options, errors: &mut Errors) -> Option<TokenStream> {
    let (at, name) = (options.flag("deref")?, &input.ident);
    let mut refuse = |shape: &str, advice: &str| {
        errors.add(at, format!("`deref` needs a struct with one field, but `{name}` {shape}. {advice}"));
        None
    };
    let fields = match &input.data {
        Data::Struct(data) => &data.fields,
        Data::Enum(_) => return refuse("is an enum", "Remove `deref`"),
        // A union is refused already.
        Data::Union(_) => return None,
    };
    let (member, inner) = match fields.len() {
        0 => return refuse("has none", "Add the field to wrap, or remove `deref`"),
        1 => (fields.members().next()?, &fields.iter().next()?.ty),
        count => return refuse(&format!("has {count}"), "Remove `deref`, and implement `Deref` by hand"),
    };
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    let value = local("__value");
    Some(quote! {
        #[automatically_derived]
        impl #parameters ::core::ops::Deref for #name #arguments #bounds {
            type Target = #inner;

            #[inline]
            fn deref(&self) -> &#inner {
                &self.#member
            }
        }

        #[automatically_derived]
        impl #parameters ::core::ops::DerefMut for #name #arguments #bounds {
            #[inline]
            fn deref_mut(&mut self) -> &mut #inner {
                &mut self.#member
            }
        }

        #[automatically_derived]
        impl #parameters ::core::convert::From<#inner> for #name #arguments #bounds {
            #[inline]
            fn from(#value: #inner) -> Self {
                Self { #member: #value }
            }
        }
    })
}
