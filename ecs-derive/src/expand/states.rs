//! `#[derive(States)]`: the trait, the names of the two generic types that hold the state, and a
//! way to save it.
//!
//! A type with serde's traits is saved through them. Any other is saved through a *stand-in*: a type
//! of the same shape, with a type parameter for each field, for which serde's traits are derived. So
//! deriving them for the state later does not change its saves.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Fields, Ident, Type};

use crate::parse::app::Options;
use crate::tokens::Errors;

pub fn expand(input: &DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let Options { root, name: title, aliases } =
        Options::parse(input, "states", &["name", "alias", "crate"], &mut errors);
    let name = &input.ident;
    if !input.generics.params.is_empty() {
        let why = "saves must know it by one name. Declare a type for each state";
        errors.add(&input.generics, format!("the state `{name}` cannot be generic: {why}"));
    }
    if let Data::Union(data) = &input.data {
        errors.add(data.union_token, format!("the state `{name}` cannot be a union; use an enum"));
    }
    if !input.generics.params.is_empty() || matches!(input.data, Data::Union(_)) {
        return quote!(#errors);
    }
    let instances = [("resource", "State"), ("component", "Scoped")].map(|(kind, holder)| {
        let mut names = [&title].into_iter().chain(&aliases).map(|name| format!("{holder}<{name}>"));
        let (kind, holder, first) = (format_ident!("{kind}"), format_ident!("{holder}"), names.next());
        quote!(#root::name_instance!(#kind #root::app::#holder<#name> = #first #(, alias = #names)*);)
    });
    let (stand_in, methods) = saving(input, &root, &title);
    quote! {
        #errors
        const _: () = {
            #root::__private::items_if_serde! { #stand_in }
            #[automatically_derived]
            impl #root::app::States for #name {
                const NAME: &'static ::core::primitive::str = #title;
                #root::__private::items_if_serde! { #methods }
            }
            #(#instances)*
        };
    }
}

/// The stand-in, and the two methods that use it.
fn saving(input: &DeriveInput, root: &TokenStream, title: &str) -> (TokenStream, TokenStream) {
    let shapes: Vec<(Option<&Ident>, &Fields)> = match &input.data {
        Data::Enum(data) => {
            data.variants.iter().map(|variant| (Some(&variant.ident), &variant.fields)).collect()
        }
        Data::Struct(data) => vec![(None, &data.fields)],
        Data::Union(_) => Vec::new(),
    };
    let (mut types, mut parameters) = (Vec::<&Type>::new(), Vec::new());
    let (mut declarations, mut writes, mut reads) = (Vec::new(), Vec::new(), Vec::new());
    for (variant, fields) in shapes {
        let first = types.len();
        types.extend(fields.iter().map(|field| &field.ty));
        parameters.extend((first..types.len()).map(|n| format_ident!("__T{n}")));
        let (own, members) = (&parameters[first..], fields.members().collect::<Vec<_>>());
        declarations.push(match fields {
            Fields::Named(_) => quote!(#variant { #(#members: #own),* }),
            Fields::Unnamed(_) => quote!(#variant(#(#own),*)),
            Fields::Unit => quote!(#variant),
        });
        let values: Vec<_> = (0..members.len()).map(|n| format_ident!("__field{n}")).collect();
        let path = variant.map(|variant| quote!(::#variant));
        let shape = quote!(#path { #(#members: #values),* });
        writes.push(quote!(Self #path { #(#members: ref #values),* } => __StandIn #shape));
        reads.push(quote!(__StandIn #shape => Self #shape));
    }
    let definition = match &input.data {
        Data::Struct(data) => {
            let end = (!matches!(data.fields, Fields::Named(_))).then(|| quote!(;));
            quote!(struct __StandIn<#(#parameters),*> #(#declarations)* #end)
        }
        _ => quote!(enum __StandIn<#(#parameters),*> { #(#declarations),* }),
    };
    let (serde, state) = (quote!(#root::__private::serde), quote!(#root::__private::state));
    let (serde_path, own_name) = (serde.to_string(), input.ident.unraw().to_string());
    let stand_in = quote! {
        #[derive(#serde::Serialize, #serde::Deserialize)]
        #[serde(crate = #serde_path, rename = #own_name)]
        #definition
    };
    let owned = quote!(__StandIn<#(#types),*>);
    let has_serde = quote!(#state::Write::<Self>::WORKS && #state::Read::<Self>::WORKS);
    let methods = quote! {
        fn __serialize<__Z: #serde::Serializer>(&self, __to: __Z) -> ::core::result::Result<__Z::Ok, __Z::Error> {
            use #state::Unsaveable as _;
            if #has_serde {
                #state::Write::<Self>::write(self, __to, #title)
            } else if #state::Read::<#owned>::WORKS {
                #state::Write::<__StandIn<#(&#types),*>>::write(&match *self { #(#writes,)* }, __to, #title)
            } else {
                ::core::result::Result::Err(#serde::ser::Error::custom(#state::unsaveable(#title)))
            }
        }

        fn __deserialize<'__de, __D: #serde::Deserializer<'__de>>(__from: __D) -> ::core::result::Result<Self, __D::Error> {
            use #state::Unsaveable as _;
            if #has_serde {
                #state::Read::<Self>::read(__from, #title)
            } else {
                #state::Read::<#owned>::read(__from, #title).map(|__value| match __value { #(#reads,)* })
            }
        }
    };
    (stand_in, methods)
}
