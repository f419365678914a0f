//! `#[derive(QueryData)]` and `#[derive(SystemParam)]`: a struct that does what the tuple of its
//! fields does, and is assembled from that tuple's item.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{DeriveInput, GenericParam, Generics, parse_quote};

use crate::parse::structure::Structure;
use crate::parse::system::is_static_borrow;
use crate::tokens::{Errors, is_generic, rename_lifetimes, type_arguments};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    QueryData,
    SystemParam,
}

/// A tuple of `parts`, nested where there are more than one tuple can have.
fn tuple(parts: &[TokenStream]) -> TokenStream {
    if parts.len() <= 16 {
        quote!((#(#parts,)*))
    } else {
        tuple(&parts.chunks(16).map(tuple).collect::<Vec<_>>())
    }
}

pub fn expand(group: Group, input: &DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let (own_trait, attribute) =
        (format_ident!("{group:?}"), if group == Group::QueryData { "query_data" } else { "system_param" });
    let Structure { root, members, types, is_valid } =
        Structure::parse(input, &own_trait.to_string(), attribute, &mut errors);
    if !is_valid {
        return quote!(#errors);
    }
    let forever = types.iter().find(|ty| is_static_borrow(ty));
    if let Some(ty) = forever {
        errors.add(
            ty,
            format!(
                "a field is lent for one use, not for `'static`. Give `{}` a lifetime, and borrow for that",
                input.ident
            ),
        );
    }
    let (name, visibility, private) = (&input.ident, &input.vis, quote!(#root::__private));
    let with_lifetime = |tokens: TokenStream, lifetime| rename_lifetimes(tokens, &input.generics, lifetime);

    // The impls are for every lifetime, and the fields are named with none.
    let named = |lifetime| types.iter().map(|ty| with_lifetime(quote!(#ty), lifetime)).collect::<Vec<_>>();
    let (mut fields, mut item_fields) = (tuple(&named("static")), tuple(&named("__w")));

    // A wrong field is reported once, on the field; all else is then built on a stand-in. Constants
    // cannot see type parameters, so a generic struct is checked where it is used.
    let check = (!is_generic(&input.generics)).then(|| {
        let valid = forever.is_none();
        let question = if group == Group::QueryData { quote!(IS_DATA) } else { quote!(IS_ONCE_PER_RUN) };
        let (field, elided) = (format_ident!("{attribute}_field"), named("_"));
        let check = quote! {
            type __Fields<'__w> = #item_fields;
            const __VALID: ::core::primitive::bool = {
                use #private::NotAParam as _;
                #valid && #private::Probe::<__Fields<'static>>::#question
            };
            const _: () = { #(#private::build::#field::<#elided>();)* };
        };
        fields = quote!(#private::build::Checked<__VALID, __Fields<'static>>);
        item_fields = quote!(#private::build::Checked<__VALID, __Fields<'__w>>);
        check
    });
    let mut generics = input.generics.clone();
    for param in input.generics.type_params().map(|param| &param.ident) {
        generics.make_where_clause().predicates.push(parse_quote!(#param: 'static));
    }
    if check.is_none() {
        let valid = parse_quote!(for<'__w> #item_fields: #private::Param<Declared<'__w> = #item_fields>);
        generics.make_where_clause().predicates.push(valid);
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let item = with_lifetime(quote!(#name #arguments), "__w");
    let values: Vec<_> = (0..types.len()).map(|n| format_ident!("__field{n}")).collect();
    let pattern = tuple(&values.iter().map(|value| quote!(#value)).collect::<Vec<_>>());

    // The fields' types may be private, so the associated types hide theirs.
    let no_lifetimes = Generics {
        params: generics
            .params
            .iter()
            .filter(|param| !matches!(param, GenericParam::Lifetime(_)))
            .cloned()
            .collect(),
        ..generics.clone()
    };
    let (hidden_parameters, _, hidden_bounds) = no_lifetimes.split_for_impl();
    let (hidden_parameters, hidden_bounds) = (
        with_lifetime(quote!(#hidden_parameters), "static"),
        with_lifetime(quote!(#hidden_bounds), "static"),
    );
    let type_arguments = type_arguments(&generics);
    let hidden_arguments = quote!(<#(#type_arguments),*>);
    let hidden = ["State", "Fetch", "Cursor"].map(|part| {
        let (wrapper, inner) = (format_ident!("__{part}"), format_ident!("{part}"));
        let copy = (part != "State")
            .then(|| quote!(impl #hidden_parameters ::core::marker::Copy for #wrapper #hidden_arguments #hidden_bounds {}));
        quote! {
            #[doc(hidden)]
            #visibility struct #wrapper #hidden_parameters (<#fields as #private::Param>::#inner) #hidden_bounds;
            #[automatically_derived]
            impl #hidden_parameters ::core::clone::Clone for #wrapper #hidden_arguments #hidden_bounds {
                #[inline(always)]
                fn clone(&self) -> Self {
                    Self(::core::clone::Clone::clone(&self.0))
                }
            }
            #copy
        }
    });

    let predicates = generics.where_clause.as_ref().map(|bounds| &bounds.predicates).into_iter().flatten();
    let predicates = quote!(#(#predicates,)*);
    let marker = match group {
        Group::QueryData => quote! {
            unsafe impl #parameters #root::QueryData for #name #arguments where #predicates for<'__w> #item_fields: #root::QueryData {
                type ReadOnly = Self;
            }
            unsafe impl #parameters #root::ReadOnlyData for #name #arguments
            where #predicates for<'__w> #item_fields: #root::ReadOnlyData {}
        },
        Group::SystemParam => quote! {
            impl #parameters #root::SystemParam for #name #arguments where #predicates for<'__w> #item_fields: #root::SystemParam {}
        },
    };
    let (plain_fields, fields) = (&fields, quote!(<#fields as #private::Param>));
    let option = quote!(::core::option::Option);
    quote! {
        #errors
        const _: () = {
            #check
            #(#hidden)*
            #marker

            #[automatically_derived]
            unsafe impl #parameters #private::Param for #name #arguments #bounds {
                const ACCESS: &'static #private::Access = #fields::ACCESS;
                type State = __State #hidden_arguments;
                type Fetch = __Fetch #hidden_arguments;
                type Cursor = __Cursor #hidden_arguments;
                type Lane<'__w> = Self::Cursor;
                type Item<'__w> = #item;
                type Declared<'__w> = #item;

                #[inline(always)]
                fn declare<'__w>(__item: Self::Item<'__w>) -> Self::Declared<'__w> {
                    __item
                }

                fn init(__world: &mut #root::EntityManager) -> Self::State {
                    __State(#fields::init(__world))
                }

                #[inline(always)]
                unsafe fn fetch(__cx: &#private::RunContext, __state: *mut Self::State) -> #option<Self::Fetch> {
                    unsafe { #fields::fetch(__cx, &raw mut (*__state).0) }.map(__Fetch)
                }

                #[inline(always)]
                unsafe fn cursor(__cx: &#private::RunContext, __fetch: &Self::Fetch, __at: #private::Place) -> #option<Self::Cursor> {
                    unsafe { #fields::cursor(__cx, &__fetch.0, __at) }.map(__Cursor)
                }

                #[inline(always)]
                unsafe fn item<'__w>(__cursor: &Self::Cursor, __offset: ::core::primitive::usize) -> Self::Item<'__w> {
                    let __life = ::core::marker::PhantomData::<&'__w ()>;
                    let #pattern = unsafe { #private::assemble::<#plain_fields, #item_fields>(&__cursor.0, __offset, __life) };
                    #name { #(#members: #values),* }
                }

                #[inline(always)]
                unsafe fn lane<'__w>(__cursor: Self::Cursor, _: ::core::primitive::usize) -> Self::Lane<'__w> {
                    __cursor
                }

                #[inline(always)]
                fn unlane(__lane: Self::Lane<'_>) -> Self::Cursor {
                    __lane
                }
            }
        };
    }
}
