//! `#[derive(QueryData)]` and `#[derive(SystemParam)]`: a struct that does what the tuple of its
//! fields does, and is assembled from that tuple's item.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{DeriveInput, GenericParam, Generics, parse_quote};

use crate::parse::structure::Structure;
use crate::parse::system::is_static_borrow;
use crate::tokens::{Errors, FreshNames, is_generic, local, rename_lifetimes, type_arguments};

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
                "a field is borrowed for one use, not for `'static`. Give `{}` a lifetime, and borrow for that",
                input.ident
            ),
        );
    }
    let (name, visibility, private) = (&input.ident, &input.vis, quote!(#root::__private));
    // The trait that the struct forwards to its tuple, and that trait's associated types.
    let (half, kind, parts) = match group {
        Group::QueryData => (quote!(Fetch), quote!(per_row), ["Columns", "Cursor", "Slices"]),
        Group::SystemParam => (quote!(OncePerRun), quote!(once_per_run), ["State", "Fetched", "Borrowed"]),
    };
    let with_lifetime = |tokens: TokenStream, lifetime| rename_lifetimes(tokens, &input.generics, lifetime);

    // No field has a macro in its type, so its tokens show every name that it uses.
    let fresh = FreshNames::beside(quote!(#input #root));
    let (alias, is_valid) = (fresh.get("__Fields"), fresh.get("__VALID"));
    let [cursor, offset, cx, fetched] = ["__cursor", "__offset", "__cx", "__fetched"].map(local);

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
            type #alias<'__w> = #item_fields;
            const #is_valid: ::core::primitive::bool = {
                use #private::NotAParam as _;
                #valid && #private::Probe::<#alias<'static>>::#question
            };
            const _: () = { #(#private::build::#field::<#elided>();)* };
        };
        fields = quote!(#private::build::Checked<#is_valid, #alias<'static>>);
        item_fields = quote!(#private::build::Checked<#is_valid, #alias<'__w>>);
        check
    });
    let mut generics = input.generics.clone();
    for param in input.generics.type_params().map(|param| &param.ident) {
        generics.make_where_clause().predicates.push(parse_quote!(#param: 'static));
    }
    if check.is_none() {
        let valid = parse_quote!(for<'__w> #item_fields: #private::#half<Declared<'__w> = #item_fields>);
        generics.make_where_clause().predicates.push(valid);
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let item = with_lifetime(quote!(#name #arguments), "__w");
    let values: Vec<_> = (0..types.len()).map(|n| local(&format!("__field{n}"))).collect();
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
    let mut borrowing = no_lifetimes.clone();
    borrowing.params.insert(0, parse_quote!('__b));
    let borrowing_parameters = with_lifetime(borrowing.split_for_impl().0.into_token_stream(), "static");
    let type_arguments = type_arguments(&generics);
    let type_arguments = quote!(#(#type_arguments),*);
    let [first, second, borrowed] = parts.map(|part| format_ident!("{part}"));
    let wrapper = |part: &Ident| fresh.get(&format!("__{part}"));
    let hidden = [&first, &second].map(|part| {
        let wrapper = wrapper(part);
        let copy = (part != "State")
            .then(|| quote!(impl #hidden_parameters ::core::marker::Copy for #wrapper<#type_arguments> #hidden_bounds {}));
        quote! {
            #[doc(hidden)]
            #visibility struct #wrapper #hidden_parameters (<#fields as #private::#half>::#part) #hidden_bounds;
            #[automatically_derived]
            impl #hidden_parameters ::core::clone::Clone for #wrapper<#type_arguments> #hidden_bounds {
                #[inline(always)]
                fn clone(&self) -> Self {
                    Self(::core::clone::Clone::clone(&self.0))
                }
            }
            #copy
        }
    });
    let [first_wrapper, second_wrapper, borrowed_wrapper] = [&first, &second, &borrowed].map(wrapper);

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
    let lifetime = quote!(::core::marker::PhantomData::<&'__w ()>);
    let (signature, field_values) = match group {
        Group::QueryData => (
            quote!(item<'__w>(#cursor: &Self::Cursor, #offset: ::core::primitive::usize)),
            quote!(fields_of_row::<#fields, #item_fields>(&#cursor.0, #offset, #lifetime)),
        ),
        Group::SystemParam => (
            quote!(get<'__w>(#cx: &#private::RunContext, #fetched: &Self::Fetched)),
            quote!(fields_of_run::<#fields, #item_fields>(#cx, &#fetched.0, #lifetime)),
        ),
    };
    quote! {
        #errors
        const _: () = {
            #check
            #(#hidden)*
            #[doc(hidden)]
            #visibility struct #borrowed_wrapper #borrowing_parameters (<#fields as #private::#half>::#borrowed<'__b>) #hidden_bounds;
            #marker

            #[automatically_derived]
            unsafe impl #parameters #private::Param for #name #arguments #bounds {
                const ACCESS: &'static #private::Access = <#fields as #private::Param>::ACCESS;
                type Item<'__w> = #item;
                #private::param_items!(declared_as_item);
                #private::param_items!(#kind in #private);
            }

            #[automatically_derived]
            unsafe impl #parameters #private::#half for #name #arguments #bounds {
                type #first = #first_wrapper<#type_arguments>;
                type #second = #second_wrapper<#type_arguments>;
                type #borrowed<'__b> = #borrowed_wrapper<'__b, #type_arguments>;
                #private::forward_to_tuple!(#half, #fields, [#first_wrapper #second_wrapper #borrowed_wrapper], in #private);

                #[inline(always)]
                unsafe fn #signature -> Self::Item<'__w> {
                    let #pattern = unsafe { #private::#field_values };
                    #name { #(#members: #values),* }
                }
            }
        };
    }
}
