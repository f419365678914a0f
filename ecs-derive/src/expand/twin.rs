//! The read-only twin of a `QueryData` struct that writes: a struct with the same fields, and `&T` for
//! each `&mut T`. It is what `Query::iter` yields, and has no name that a program could use.
//!
//! A field of the twin is the original, the original's own twin, or a type that is proven equal to that.
//! So no alias or shadowed name can make it borrow what the original does not.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, GenericArgument, Generics, PathArguments, Type, parse_quote};

use super::group::{Group, expand_struct};
use crate::parse::system::bare;
use crate::tokens::{FreshNames, as_ours, local};

/// The last name of a path, and its arguments.
fn last_segment(ty: &Type) -> Option<(String, Vec<&GenericArgument>)> {
    let Type::Path(path) = bare(ty) else { return None };
    let last = path.path.segments.last()?;
    let arguments = match &last.arguments {
        PathArguments::AngleBracketed(list) => list.args.iter().collect(),
        _ => Vec::new(),
    };
    Some((last.ident.to_string(), arguments))
}

/// Whether a type is spelt like data that only reads.
fn plainly_reads(ty: &Type) -> bool {
    match bare(ty) {
        Type::Reference(reference) => reference.mutability.is_none(),
        Type::Tuple(tuple) => tuple.elems.iter().all(plainly_reads),
        _ => last_segment(ty).is_some_and(|(name, arguments)| match (&*name, &*arguments) {
            ("Option", [GenericArgument::Type(inner)]) => plainly_reads(inner),
            (name, _) => matches!(name, "Entity" | "Has"),
        }),
    }
}

/// For a type that is spelt like data that writes, the same with `&T`.
fn spelt_read_only(ty: &Type) -> Option<Type> {
    if let Type::Reference(reference) = bare(ty) {
        let (lifetime, target) = (&reference.lifetime, &reference.elem);
        return reference.mutability.map(|_| parse_quote!(&#lifetime #target));
    }
    let (name, arguments) = last_segment(ty)?;
    match (&*name, &*arguments) {
        ("Mut", [GenericArgument::Lifetime(lifetime), GenericArgument::Type(target)]) => {
            Some(parse_quote!(&#lifetime #target))
        }
        ("Option", [GenericArgument::Type(inner)]) => {
            spelt_read_only(inner).map(|inner| parse_quote!(::core::option::Option<#inner>))
        }
        _ => None,
    }
}

/// The definition of the twin, whose fields have the types that `convert` gives.
fn define(
    input: &DeriveInput,
    name: Ident,
    root: &TokenStream,
    convert: impl Fn(&Type) -> Type,
) -> DeriveInput {
    let mut twin =
        DeriveInput { ident: name, attrs: vec![parse_quote!(#[query_data(crate = #root)])], ..input.clone() };
    if let Data::Struct(data) = &mut twin.data {
        for field in &mut data.fields {
            field.ty = convert(&field.ty);
            field.attrs = vec![parse_quote!(#[doc(hidden)])];
            // Lints then take the field for ours, and do not report that it is never read.
            field.ident = field.ident.as_ref().map(as_ours);
        }
    }
    twin
}

/// The definition as an item, without the attribute that only the derive knows, and its `Debug`.
fn item(twin: &DeriveInput) -> TokenStream {
    let plain = DeriveInput { attrs: Vec::new(), ..twin.clone() };
    // Lints then take the item for ours. The tokens inside brackets keep their places.
    let plain = quote!(#plain).into_iter().map(|mut token| {
        token.set_span(Span::call_site());
        token
    });
    let Data::Struct(data) = &twin.data else { unreachable!("only a struct has a twin") };
    let (name, (parameters, arguments, bounds)) = (&twin.ident, twin.generics.split_for_impl());
    let predicates = bounds.map(|bounds| &bounds.predicates).into_iter().flatten();
    let (types, members) = (data.fields.iter().map(|field| &field.ty), data.fields.members());
    let (labels, formatter) = (
        data.fields.members().map(|member| quote!(#member).to_string().replace("r#", "")),
        local("__formatter"),
    );
    let title = name.to_string();
    quote! {
        #[doc(hidden)]
        #(#plain)*

        // The lifetime keeps a field that is not `Debug` from being an error here.
        #[automatically_derived]
        impl #parameters ::core::fmt::Debug for #name #arguments
        where #(#predicates,)* #(for<'__w> #types: ::core::fmt::Debug,)* {
            fn fmt(&self, #formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                #formatter.debug_struct(#title)#(.field(#labels, &self.#members))*.finish()
            }
        }
    }
}

/// What the impls of `QueryData` and `ReadOnlyData` are built from.
pub struct DataImpls<'a> {
    pub input: &'a DeriveInput,
    pub types: &'a [&'a Type],
    pub root: &'a TokenStream,
    /// The generics of the struct's other impls.
    pub generics: &'a Generics,
    pub fresh: &'a FreshNames,
    /// The tuple of the fields with `'static`, and with `'__w`.
    pub fields: &'a TokenStream,
    pub item_fields: &'a TokenStream,
    /// The constant that says whether the fields are valid. A generic struct has none.
    pub is_valid: Option<&'a Ident>,
}

impl DataImpls<'_> {
    /// The impls, and the twin if the struct `may_have_twin` and may write. Constants decide whether it
    /// writes. They cannot see type parameters, so for a generic struct the spelling of its fields does.
    pub fn expand(self, may_have_twin: bool) -> TokenStream {
        let Self { input, types, root, generics, fresh, fields, item_fields, is_valid } = self;
        let (name, private) = (&input.ident, quote!(#root::__private));
        let (parameters, arguments, bounds) = generics.split_for_impl();
        let predicates = bounds.map(|bounds| &bounds.predicates).into_iter().flatten();
        let predicates = quote!(#(#predicates,)*);
        let data = |bounds: TokenStream, items: TokenStream| {
            quote! {
                unsafe impl #parameters #root::QueryData for #name #arguments
                where #predicates for<'__w> #item_fields: #root::QueryData, #bounds {
                    type ReadOnly = Self;
                    #items
                }
            }
        };
        let read_only = |bounds: TokenStream| {
            quote! {
                unsafe impl #parameters #root::ReadOnlyData for #name #arguments
                where #predicates for<'__w> #item_fields: #root::ReadOnlyData, #bounds {}
            }
        };
        let may_write = |ty: &&Type| match is_valid {
            Some(_) => !plainly_reads(ty),
            None => spelt_read_only(ty).is_some(),
        };
        if !may_have_twin || !types.iter().any(may_write) {
            let (data, read_only) = (
                data(
                    quote!(),
                    quote!(
                        type __Twin = Self;
                    ),
                ),
                read_only(quote!()),
            );
            return quote!(#data #read_only);
        }
        let twin_name = fresh.get(&format_ident!("{name}ReadOnly").to_string());
        let twin = define(input, twin_name.clone(), root, |ty| match (is_valid, spelt_read_only(ty)) {
            (Some(is_valid), _) if !plainly_reads(ty) && !matches!(bare(ty), Type::Reference(_)) => {
                parse_quote!(<#private::build::If<#is_valid, #ty, ()> as #root::QueryData>::__Twin)
            }
            (_, read_only) => read_only.unwrap_or_else(|| ty.clone()),
        });
        let impls = if is_valid.is_some() {
            let writes = quote!({ #private::build::writes::<#fields>() });
            let items = quote! {
                type __Twin = #private::build::If<#writes, #twin_name #arguments, Self>;
                const __TWIN_SHARES_COLUMNS: ::core::primitive::bool = !#writes;
            };
            [data(quote!(), items), read_only(quote!(for<'__w> Self: #root::QueryData<__Twin = Self>))]
        } else {
            let proofs = types.iter().filter(|ty| !matches!(bare(ty), Type::Reference(_))).filter_map(|ty| {
                spelt_read_only(ty).map(|read_only| quote!(#ty: #root::QueryData<__Twin = #read_only>))
            });
            let items = quote! {
                type __Twin = #twin_name #arguments;
                const __TWIN_SHARES_COLUMNS: ::core::primitive::bool = false;
            };
            [data(quote!(#twin_name #arguments: #root::QueryData, #(#proofs,)*), items), quote!()]
        };
        let (item, derived) = (item(&twin), expand_struct(Group::QueryData, &twin, true));
        quote!(#item #derived #(#impls)*)
    }
}
