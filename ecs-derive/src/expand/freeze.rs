//! Finding out whether a value can change through `&`. As in `remap`, no field's type is named.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput};

use super::remap::{is_packed, is_plain, is_unused, variants};
use crate::tokens::local;

/// The call on `Describe`, unless the fields cannot be looked at. `this` names the type.
pub fn setting(input: &DeriveInput, this: &TokenStream, private: &TokenStream) -> Option<TokenStream> {
    if matches!(input.data, Data::Union(_)) {
        return None;
    }
    let (value, field) = (local("__value"), local("__field"));
    let mut tests = Vec::new();
    for (variant, attributes, fields) in variants(input, this) {
        for (member, own) in fields.members().zip(fields).filter(|(_, own)| !is_plain(&own.ty)) {
            if is_packed(input) || is_unused(&own.attrs) || fields.len() == 1 && is_unused(attributes) {
                return None;
            }
            tests.push(quote! {
                #private::FieldOf(match #value {
                    ::core::option::Option::Some(#variant { #member: #field, .. }) => ::core::option::Option::Some(#field),
                    _ => ::core::option::Option::None,
                })
                .__is_freeze()
            });
        }
    }
    let fields = if tests.is_empty() {
        quote!(#private::Freeze::Yes)
    } else {
        quote!(#private::Freeze::Ask(|| {
            use #private::{OwningField as _, UnknownField as _};
            let #value = ::core::option::Option::None::<&#this>;
            #(#tests)&&*
        }))
    };
    Some(quote!(.freeze(#private::Detect::<#this>::__DROP, #fields)))
}
