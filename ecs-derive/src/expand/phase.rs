//! `#[derive(Phase)]`: a name for each value of the type.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Data, DeriveInput};

use crate::parse::app::Options;
use crate::tokens::Errors;

pub fn expand(input: &DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let Options { root, name: title, .. } = Options::parse(input, "phase", &["crate"], &mut errors);
    let name = &input.ident;
    let (has_fields, body) = match &input.data {
        Data::Struct(data) => (!data.fields.is_empty(), quote!(#title)),
        Data::Enum(data) => {
            let arms = data.variants.iter().map(|variant| {
                let (variant, title) = (&variant.ident, format!("{title}::{}", variant.ident.unraw()));
                quote!(Self::#variant { .. } => #title)
            });
            (
                data.variants.iter().any(|variant| !variant.fields.is_empty()),
                quote!(match *self { #(#arms,)* }),
            )
        }
        Data::Union(_) => (true, quote!(#title)),
    };
    if has_fields {
        let advice = "use a unit struct, or an enum with a variant for each phase";
        errors.add(name, format!("the phase `{name}` cannot have fields: {advice}"));
    }
    let mut generics = input.generics.clone();
    generics.make_where_clause().predicates.push(syn::parse_quote!(Self: 'static));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    quote! {
        #errors
        #[automatically_derived]
        impl #parameters #root::app::Phase for #name #arguments #bounds {
            fn name(&self) -> &'static ::core::primitive::str { #body }
        }
    }
}
