//! `#[derive(SystemSet)]`: one set for a unit struct, or one for each variant of an enum.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Path, parse_quote};

use crate::parse::options;
use crate::root;
use crate::tokens::Errors;

pub fn expand(input: &DeriveInput) -> TokenStream {
    let (mut errors, mut root) = (Errors::default(), None);
    options::parse(&input.attrs, "system_set", &["crate"], &mut errors, |_, meta| {
        root = Some(meta.value()?.parse::<Path>()?.into_token_stream());
        Ok(())
    });
    let root = root.unwrap_or_else(root::find);
    let (name, title) = (&input.ident, input.ident.unraw().to_string());
    let advice =
        "a system set has no fields. Use a unit struct, or an enum with one plain variant for each set";
    let set_name = match &input.data {
        Data::Struct(data) => {
            if !data.fields.is_empty() {
                errors.add(&data.fields, advice);
            }
            quote!(#title)
        }
        Data::Enum(data) => {
            if let Some(variant) = data.variants.iter().find(|variant| !variant.fields.is_empty()) {
                errors.add(&variant.fields, advice);
            }
            let arms = data.variants.iter().map(|variant| {
                let (ident, title) = (&variant.ident, format!("{title}::{}", variant.ident.unraw()));
                quote!(Self::#ident { .. } => #title)
            });
            quote!(match self { #(#arms,)* })
        }
        Data::Union(_) => {
            errors.add(name, advice);
            quote!(#title)
        }
    };
    let mut generics = input.generics.clone();
    generics.make_where_clause().predicates.push(parse_quote!(Self: 'static));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let private = quote!(#root::__private);
    quote! {
        #errors
        #[automatically_derived]
        #[diagnostic::do_not_recommend]
        impl #parameters #root::SystemSet for #name #arguments #bounds {}

        #[automatically_derived]
        #[diagnostic::do_not_recommend]
        impl #parameters #root::OrderTarget<#private::SetMarker> for #name #arguments #bounds {
            fn into_targets(self) -> #private::Targets {
                #private::Targets::set::<Self>(#set_name)
            }
        }
    }
}
