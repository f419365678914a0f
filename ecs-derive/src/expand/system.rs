//! `system!`: for each function, a handle that holds the function itself, the compile-time check,
//! and the call that builds the system.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Attribute, GenericParam, Pat, PatType, ReturnType, Signature};

use crate::parse::system::{Role, System, Systems};
use crate::tokens::{check, is_generic, rename_lifetimes, source_text, type_arguments};

pub fn expand(Systems { root, systems, errors }: Systems) -> TokenStream {
    let systems = systems.iter().map(|system| handle(&root, system));
    quote!(#errors #(#systems)*)
}

/// What a message calls a parameter: its name, or if it has none its type.
fn param_name(param: &PatType) -> String {
    match &*param.pat {
        Pat::Ident(pattern) => pattern.ident.unraw().to_string(),
        Pat::Wild(_) => source_text(&param.ty),
        pattern => source_text(pattern),
    }
}

/// Whether an attribute is about how the body is compiled, and not about the item.
fn is_for_body(attribute: &Attribute) -> bool {
    ["inline", "cold", "track_caller"].iter().any(|name| attribute.path().is_ident(name))
}

fn handle(root: &TokenStream, system: &System) -> TokenStream {
    let System { visibility, signature, errors, .. } = system;
    let Signature { fn_token, ident: name, generics, .. } = signature;
    let attributes = system.attributes.iter().filter(|attribute| !is_for_body(attribute));
    let returned =
        if system.role == Role::Condition { quote!(#root::ConditionFn) } else { quote!(#root::SystemFn) };

    // Lifetimes belong to the body alone.
    let mut outer = generics.clone();
    outer.params =
        outer.params.into_iter().filter(|param| !matches!(param, GenericParam::Lifetime(_))).collect();
    let bounds = &outer.where_clause;
    let (parameters, bounds) =
        (rename_lifetimes(&outer, generics, "static"), rename_lifetimes(bounds, generics, "static"));

    let inside = if errors.is_empty() { inside(root, system) } else { quote!(#errors loop {}) };
    // The braces are the user's, so that lints treat the handle as theirs.
    let mut block = proc_macro2::Group::new(proc_macro2::Delimiter::Brace, inside);
    block.set_span(system.body.span());
    quote! {
        #(#attributes)*
        #visibility #fn_token #name #parameters() -> #returned #bounds #block
    }
}

fn inside(root: &TokenStream, system: &System) -> TokenStream {
    let System { signature, body, role, .. } = system;
    let (private, generics) = (quote!(#root::__private), &signature.generics);
    let title = signature.ident.unraw().to_string();
    let names: Vec<_> = system.params().map(param_name).collect();
    let types: Vec<_> = system.params().map(|param| rename_lifetimes(&param.ty, generics, "_")).collect();

    let variant = format_ident!("{role:?}");
    let site = quote! {
        #private::Site {
            role: #private::Role::#variant,
            name: #title,
            names: &[#(#names),*],
            params: &[#(<#types as #private::Param>::ACCESS),*],
        }
    };
    let mut places: Vec<_> =
        system.params().map(|PatType { pat, colon_token, ty, .. }| quote!(#pat #colon_token #ty)).collect();
    if places.is_empty() {
        places.push(signature.ident.to_token_stream());
    }
    let check = check(root, &site, &places, is_generic(generics));

    // The body is inlined into each version of the tuned loop, unless its author says otherwise.
    let mut attributes: TokenStream =
        system.attributes.iter().filter(|a| is_for_body(a)).map(|a| quote!(#a)).collect();
    if attributes.is_empty() {
        attributes = quote!(#[inline(always)]);
    }
    let function = Ident::new("__system", Span::call_site());
    let inner = Signature { ident: function.clone(), ..signature.clone() };
    let arguments: Vec<_> =
        (0..types.len()).map(|n| Ident::new(&format!("__{n}"), Span::mixed_site())).collect();
    let type_arguments = type_arguments(generics);
    let build = match (role, &signature.output) {
        (Role::Condition, _) => quote!(condition),
        (Role::Parallel, _) => quote!(parallel),
        (Role::System, ReturnType::Default) => quote!(system),
        (Role::System, ReturnType::Type(_, returned)) => {
            let returned = rename_lifetimes(returned, generics, "_");
            quote!(system::<#returned, _>)
        }
    };
    quote! {
        #attributes
        #[allow(clippy::needless_pass_by_value, clippy::trivially_copy_pass_by_ref, clippy::too_many_arguments)]
        #[allow(clippy::type_complexity, clippy::inline_always)]
        #inner #body

        #check
        use #private::NotAParam as _;
        #private::build::#build(
            &#title,
            &[#(#names),*],
            (#(#private::Probe::<#types>::SLOT,)*),
            #[inline(always)]
            |(#(#arguments,)*)| #function::<#(#type_arguments),*>(#(#arguments),*),
        )
    }
}
