//! `#[derive(QueryData)]`, `QueryFilter` and `SystemParam`: a struct that does what the tuple of its
//! fields does, and is assembled from that tuple's item.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{DeriveInput, GenericParam, Generics, Type, TypeParamBound, WherePredicate, parse_quote};

use super::twin::DataImpls;
use crate::parse::structure::Structure;
use crate::parse::system::{bare, is_static_borrow};
use crate::tokens::{Errors, FreshNames, is_generic, local, rename_lifetimes, replace_names, type_arguments};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    QueryData,
    QueryFilter,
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

/// Each bound on a type, whether it stands among the parameters or after `where`.
fn all_bounds(generics: &Generics) -> Vec<(Type, &TypeParamBound)> {
    let inline = generics.type_params().map(|param| {
        let name = &param.ident;
        (parse_quote!(#name), &param.bounds)
    });
    let clauses =
        generics.where_clause.iter().flat_map(|clause| &clause.predicates).filter_map(|predicate| {
            match predicate {
                WherePredicate::Type(predicate) if predicate.lifetimes.is_none() => {
                    Some((predicate.bounded_ty.clone(), &predicate.bounds))
                }
                _ => None,
            }
        });
    inline
        .chain(clauses)
        .flat_map(|(ty, bounds): (Type, _)| bounds.iter().map(move |bound| (ty.clone(), bound)))
        .collect()
}

/// The type parameters that stand for system parameters: those with that bound, or that are a field's type.
fn inner_params<'a>(generics: &'a Generics, fields: &[&Type]) -> Vec<&'a Ident> {
    let is = |ty: &Type, name: &Ident| matches!(bare(ty), Type::Path(ty) if ty.path.is_ident(name));
    let says_so = |bound: &TypeParamBound| matches!(bound, TypeParamBound::Trait(bound) if bound.path.segments.last().is_some_and(|last| last.ident == "SystemParam"));
    let bounds = all_bounds(generics);
    let names = generics.type_params().map(|param| &param.ident);
    names
        .filter(|name| {
            fields.iter().any(|ty| is(ty, name))
                || bounds.iter().any(|(ty, bound)| is(ty, name) && says_so(bound))
        })
        .collect()
}

pub fn expand(group: Group, input: &DeriveInput) -> TokenStream {
    expand_struct(group, input, false)
}

/// A twin has no twin of its own, and leaves it to the original to report a wrong field.
pub(super) fn expand_struct(group: Group, input: &DeriveInput, is_twin: bool) -> TokenStream {
    let mut errors = Errors::default();
    let own_trait = format_ident!("{group:?}");
    let (attribute, question) = match group {
        Group::QueryData => ("query_data", quote!(IS_DATA)),
        Group::QueryFilter => ("query_filter", quote!(IS_FILTER)),
        Group::SystemParam => ("system_param", quote!(IS_ONCE_PER_RUN)),
    };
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
        Group::QueryData | Group::QueryFilter => {
            (quote!(Fetch), quote!(per_row), ["Columns", "Cursor", "Slices"])
        }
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
        let (field, elided) = (format_ident!("{attribute}_field"), named("_"));
        let report = (!is_twin).then(|| quote!(const _: () = { #(#private::build::#field::<#elided>();)* };));
        let check = quote! {
            type #alias<'__w> = #item_fields;
            const #is_valid: ::core::primitive::bool = {
                use #private::NotAParam as _;
                #valid && #private::Probe::<#alias<'static>>::#question
            };
            #report
        };
        fields = quote!(#private::build::Checked<#is_valid, #alias<'static>>);
        item_fields = quote!(#private::build::Checked<#is_valid, #alias<'__w>>);
        check
    });
    let mut generics = input.generics.clone();
    // A parameter inside the struct is borrowed for one call, as the struct itself is.
    let inner = if group == Group::SystemParam { inner_params(&input.generics, &types) } else { Vec::new() };
    let declared = |tokens: TokenStream| {
        replace_names(tokens, &inner, &|param| quote!(<#param as #private::Param>::Declared<'__w>))
    };
    let predicates = &mut generics.make_where_clause().predicates;
    for param in input.generics.type_params().map(|param| &param.ident) {
        let bound = if inner.contains(&param) { quote!(#root::SystemParam) } else { quote!('static) };
        predicates.push(parse_quote!(#param: #bound));
    }
    for (ty, bound) in all_bounds(&input.generics) {
        let (own, borrowed) = (quote!(#ty: #bound), declared(quote!(#ty: #bound)));
        if own.to_string() != borrowed.to_string() && !matches!(bound, TypeParamBound::Lifetime(_)) {
            predicates.push(parse_quote!(for<'__w> #borrowed));
        }
    }
    if check.is_none() {
        let values = declared(item_fields.clone());
        let valid = parse_quote!(for<'__w> #item_fields: #private::#half<Declared<'__w> = #values>);
        generics.make_where_clause().predicates.push(valid);
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let item = declared(with_lifetime(quote!(#name #arguments), "__w"));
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
        Group::QueryData => {
            let is_valid = check.is_some().then_some(&is_valid);
            let (types, root, generics, fresh, fields, item_fields) =
                (&types, &root, &generics, &fresh, &fields, &item_fields);
            DataImpls { input, types, root, generics, fresh, fields, item_fields, is_valid }
                .expand(!is_twin && forever.is_none())
        }
        Group::QueryFilter => quote! {
            unsafe impl #parameters #root::QueryFilter for #name #arguments where #predicates for<'__w> #item_fields: #root::QueryFilter {}
        },
        Group::SystemParam => quote! {
            impl #parameters #root::SystemParam for #name #arguments where #predicates for<'__w> #item_fields: #root::SystemParam {}
        },
    };
    let lifetime = quote!(::core::marker::PhantomData::<&'__w ()>);
    let (signature, field_values) = match group {
        Group::QueryData | Group::QueryFilter => (
            quote!(item<'__w>(#cursor: &Self::Cursor, #offset: ::core::primitive::usize)),
            quote!(fields_of_row::<#fields, #item_fields>(&#cursor.0, #offset, #lifetime)),
        ),
        Group::SystemParam => (
            quote!(get<'__w>(#cx: &#private::RunContext, #fetched: &Self::Fetched)),
            quote!(fields_of_run::<#fields, #item_fields>(#cx, &#fetched.0, #lifetime)),
        ),
    };
    let mut value = quote!(#name { #(#members: #values),* });
    if group == Group::QueryFilter {
        // No program has a reason to read a filter's fields, and without this it would be warned of that.
        let this = local("__this");
        value = quote!(let #this = #value; #(let _ = &#this.#members;)* #this);
    }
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
                    #value
                }
            }
        };
    }
}
