//! `#[derive(Bundle)]`: the fields, in order.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, parse_quote};

use crate::parse::structure::Structure;
use crate::tokens::{Errors, Place, check, is_generic, local, source_text};

pub fn expand(input: &DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let Structure { root, mut members, mut types, mut is_valid } =
        Structure::parse(input, "Bundle", "bundle", &mut errors);
    let name = &input.ident;
    if let Some(lifetime) = input.generics.lifetimes().next() {
        errors.add(
            lifetime,
            format!("the bundle `{name}` cannot borrow: it gives its components to the manager"),
        );
        (members, types, is_valid) = (Vec::new(), Vec::new(), false);
    }
    let mut generics = input.generics.clone();
    if !generics.params.is_empty() {
        let bounds = &mut generics.make_where_clause().predicates;
        bounds.push(parse_quote!(Self: ::core::marker::Send + ::core::marker::Sync + 'static));
        bounds.extend(types.iter().map(|ty| -> syn::WherePredicate { parse_quote!(#ty: #root::Bundle) }));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let private = quote!(#root::__private);
    let [infos, sink, bundle, taken] = ["__infos", "__sink", "__bundle", "__taken"].map(local);
    let accesses = quote!(&[#(<#types as #root::Bundle>::__ACCESS),*]);

    // A generic bundle is checked where it is spawned.
    let check = (!is_generic(&generics) && types.len() > 1).then(|| {
        let (title, names) = (name.to_string(), members.iter().map(source_text));
        let site = quote!(#private::Site { role: #private::Role::Bundle, name: #title, names: &[#(#names),*], params: #accesses });
        check(&private, &site, &types.iter().map(Place::of).collect::<Vec<_>>(), false)
    });
    // In `__ACCESS`, which every call that takes a bundle evaluates.
    let taken_apart = errors.count().eq(&0).then(|| {
        let fields = quote!(&[#(::core::mem::needs_drop::<#types>()),*]);
        Place::of(name).call(quote!(#private::build::assert_no_drop::<Self>), fields)
    });
    let assembled = if is_valid {
        quote!(Some(Self { #(#members: <#types as #root::Bundle>::__take(#taken)?),* }))
    } else {
        quote!(None)
    };
    quote! {
        #errors
        #[automatically_derived]
        unsafe impl #parameters #root::Bundle for #name #arguments #bounds {
            const __ACCESS: &'static #private::Access = {
                #taken_apart;
                &#private::Access::All(#accesses)
            };

            fn __list(#infos: &mut #private::Vec<&'static #root::ComponentInfo>) {
                #(<#types as #root::Bundle>::__list(#infos);)*
            }

            #[inline(always)]
            fn __give(self, #sink: &mut impl #private::Sink) {
                #(<#types as #root::Bundle>::__give(self.#members, #sink);)*
            }

            unsafe fn __give_from(#bundle: *const Self, #sink: &mut #private::PendingComponents) {
                #(unsafe { <#types as #root::Bundle>::__give_from(&raw const (*#bundle).#members, #sink) };)*
            }

            fn __take(#taken: &mut #private::Taken<'_>) -> ::core::option::Option<Self> {
                ::core::option::Option::#assembled
            }
        }
        #check
    }
}
