//! Remapping the ids in a value, field by field: `#[derive(RemapEntities)]`, and the same for the
//! record of a component or relation.
//!
//! No field's type is named. Whether it has `RemapEntities` is left to method resolution.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Attribute, Data, DeriveInput, Fields, Path, Type, parse_quote};

use crate::parse::options;
use crate::parse::system::bare;
use crate::root;
use crate::tokens::{Errors, as_ours, local};

pub fn expand(input: &DeriveInput) -> TokenStream {
    let (mut errors, mut root) = (Errors::default(), root::find());
    options::parse(&input.attrs, "remap_entities", &["crate"], &mut errors, |_, meta| {
        root = meta.value()?.parse::<Path>()?.into_token_stream();
        Ok(())
    });
    if matches!(input.data, Data::Union(_)) || is_packed(input) {
        errors.add(
            &input.ident,
            "the fields of a union or a packed struct cannot be borrowed; implement `RemapEntities` by hand",
        );
    }
    let mut generics = input.generics.clone();
    for param in input.generics.type_params().map(|param| &param.ident) {
        generics.make_where_clause().predicates.push(parse_quote!(#param: #root::RemapEntities));
    }
    let ((parameters, arguments, bounds), name) = (generics.split_for_impl(), &input.ident);
    let (value, map) = (local("__value"), local("__map"));
    let fields = each_field(input, &quote!(Self), &quote!(#root::__private));
    quote! {
        #errors
        #[automatically_derived]
        impl #parameters #root::RemapEntities for #name #arguments #bounds {
            fn remap_entities(&mut self, #map: &mut #root::EntityMap) {
                let #value = self;
                #fields
            }
        }
    }
}

/// The call on `Describe`. `this` names the type.
pub fn setting(input: &DeriveInput, this: &TokenStream, private: &TokenStream) -> TokenStream {
    let (value, map) = (local("__value"), local("__map"));
    let Some(fields) = each_field(input, this, private) else {
        // An impl by hand may still find one, such as an id that is kept as its bits.
        return quote!(.remap(#private::Detect::<#this>::__REMAP));
    };
    quote! {
        .remap(::core::option::Option::Some(|#value, #map| {
            use #private::OpaqueField as _;
            #private::Field::<#this>::of(#value).__remap_or(#map, |#value, #map| #fields);
        }))
    }
}

/// The path, attributes and fields of a struct, or of each variant of an enum.
pub fn variants<'a>(
    input: &'a DeriveInput,
    this: &TokenStream,
) -> Vec<(TokenStream, &'a [Attribute], &'a Fields)> {
    match &input.data {
        Data::Struct(data) => vec![(this.clone(), &input.attrs, &data.fields)],
        Data::Enum(data) => (data.variants.iter())
            .map(|syn::Variant { ident, attrs, fields, .. }| {
                // A deprecated variant is then no warning.
                let ident = as_ours(ident);
                (quote!(#this::#ident), &attrs[..], fields)
            })
            .collect(),
        Data::Union(_) => Vec::new(),
    }
}

/// A block that remaps each field of `__value` that may hold an id, if there is one.
fn each_field(input: &DeriveInput, this: &TokenStream, private: &TokenStream) -> Option<TokenStream> {
    let (value, map, field) = (local("__value"), local("__map"), local("__field"));
    let mut statements = TokenStream::new();
    for (variant, attributes, fields) in variants(input, this) {
        // Among several fields, the attribute does not say which is the unused one.
        if fields.len() == 1 && is_unused(attributes) {
            continue;
        }
        let is_wanted = |(_, field): &(_, &syn::Field)| !is_plain(&field.ty) && !is_unused(&field.attrs);
        for (member, syn::Field { ty, .. }) in fields.members().zip(fields).filter(is_wanted) {
            let names_entity = names_entity(ty.to_token_stream());
            statements.extend(if is_packed(input) {
                // The field cannot be borrowed, so a stand-in that is opaque takes its place.
                quote!(#private::Field(&mut &0_usize).__remap(#map, #names_entity);)
            } else {
                quote! {
                    if let #variant { #member: #field, .. } = #value {
                        #private::Field(#field).__remap(#map, #names_entity);
                    }
                }
            });
        }
    }
    (!statements.is_empty()).then(|| {
        quote!({
            use #private::OpaqueField as _;
            #statements
        })
    })
}

/// Whether there is an `#[expect(dead_code)]`, which borrowing the field here would turn into a warning.
pub fn is_unused(attributes: &[Attribute]) -> bool {
    let mut expectations = attributes.iter().filter(|attribute| attribute.path().is_ident("expect"));
    expectations.any(|lints| lints.to_token_stream().to_string().contains("dead_code"))
}

pub fn is_packed(input: &DeriveInput) -> bool {
    let mut layouts = input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
    layouts.any(|layout| layout.to_token_stream().to_string().contains("packed"))
}

/// Whether a type plainly holds no id, and cannot change through `&`. Most fields are such, and then cost the compiler nothing.
pub fn is_plain(ty: &Type) -> bool {
    const PLAIN: &[&str] = &[
        "bool", "char", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64",
        "u128", "usize", "String",
    ];
    match bare(ty) {
        Type::Path(ty) => PLAIN.iter().any(|name| ty.path.is_ident(name)),
        Type::Array(array) => is_plain(&array.elem),
        Type::Tuple(tuple) => tuple.elems.iter().all(is_plain),
        Type::Reference(_) | Type::FnPtr(_) => true,
        _ => false,
    }
}

fn names_entity(tokens: TokenStream) -> bool {
    // What a function takes or returns, it does not hold.
    let is_function =
        |token: &TokenTree| matches!(token, TokenTree::Ident(ident) if ident == "fn" || ident == "dyn");
    tokens.into_iter().take_while(|token| !is_function(token)).any(|token| match token {
        TokenTree::Ident(ident) => ident == "Entity",
        TokenTree::Group(group) => names_entity(group.stream()),
        _ => false,
    })
}
