//! `system!`: for each function, a handle that holds the function itself, the compile-time check,
//! and the call that builds the system.

use proc_macro2::{Delimiter, Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{GenericParam, Generics, ReturnType, Signature, Type};

use crate::parse::attributes::{Attributes, always_applies, any_applies};
use crate::parse::system::{Role, System, Systems, bare, param_name};
use crate::tokens::{
    FreshNames, Place, check, group, has_macro, is_generic, rename_lifetimes, source_text, type_arguments,
};

pub fn expand(Systems { root, systems, errors }: Systems) -> TokenStream {
    let systems = systems.iter().map(|system| handle(&root, system));
    quote!(#errors #(#systems)*)
}

/// Whether a type may tie a query's data to its borrow, as `Query<'w, &'w T>` does, perhaps behind
/// an alias. The common types that cannot are spared the compiler's work on `build::cast_lifetimes`.
fn may_be_tied(ty: &Type, generics: &Generics) -> bool {
    const PLAIN: &[&str] = &["Entity", "Query", "Res", "ResMut", "Local", "Commands", "With", "Without"];
    match bare(ty) {
        Type::Reference(_) => false,
        Type::Path(ty) if generics.lifetimes().next().is_none() => {
            !ty.path.segments.first().is_some_and(|first| PLAIN.contains(&&*first.ident.to_string()))
        }
        _ => true,
    }
}

/// The user's function as an item, and the path that calls it.
fn body_function(system: &System, fresh: &FreshNames) -> (TokenStream, TokenStream) {
    let System { signature, body, attributes: Attributes { codegen, macros, .. }, .. } = system;
    // The body is inlined into each version of the tuned loop, unless its author says otherwise.
    let inline = if codegen.is_empty() {
        Some(quote!(#[inline(always)]))
    } else {
        let chosen = any_applies(codegen);
        (!always_applies(codegen)).then(|| quote!(#[cfg_attr(not(#chosen), inline(always))]))
    };
    let attributes = quote! {
        #(#macros)* #(#codegen)* #inline
        #[allow(clippy::needless_pass_by_value, clippy::trivially_copy_pass_by_ref, clippy::too_many_arguments,
            clippy::type_complexity, clippy::inline_always)]
    };
    // A macro in the body could expand to any name, so this one is not a name that it would choose.
    let wanted = format!("__body_of_{}", signature.ident.unraw());
    let mut name = fresh.get(&wanted);
    name.set_span(Span::call_site().located_at(signature.ident.span()));
    if macros.is_empty() {
        let inner = Signature { ident: name.clone(), ..signature.clone() };
        return (quote!(#attributes #inner #body), quote!(#name));
    }
    // An attribute macro must see the system's own name, which in the body still means the handle.
    let own_name = &signature.ident;
    let item = quote! {
        enum #name {}
        impl #name { #attributes #signature #body }
    };
    (item, quote!(#name::#own_name))
}

fn handle(root: &TokenStream, system: &System) -> TokenStream {
    let System { visibility, signature, errors, .. } = system;
    let Signature { fn_token, ident: name, generics, .. } = signature;
    let attributes = &system.attributes.handle;
    let returned = match system.role {
        Role::System | Role::Parallel => quote!(#root::SystemFn),
        Role::Condition => quote!(#root::ConditionFn),
        Role::Observer => quote!(#root::ObserverFn),
    };

    // Lifetimes belong to the body alone.
    let mut outer = generics.clone();
    outer.params =
        outer.params.into_iter().filter(|param| !matches!(param, GenericParam::Lifetime(_))).collect();
    let bounds = &outer.where_clause;
    let (parameters, bounds) =
        (rename_lifetimes(&outer.params, generics, "static"), rename_lifetimes(bounds, generics, "static"));

    let inside = if errors.is_empty() { inside(root, system) } else { quote!(#errors loop {}) };
    // The braces are the user's, so that lints treat the handle as theirs.
    let block = group(Delimiter::Brace, inside, system.body.span());
    // The angle brackets are ours, or a misspelt type would be reported again with advice to add to them.
    quote! {
        #(#attributes)*
        #visibility #fn_token #name<#parameters>() -> #returned #bounds #block
    }
}

/// Adds the parameter that `#[top_down]` stands for. The user's function does not take it.
pub fn add_top_down(
    system: &System,
    private: &TokenStream,
    names: &mut Vec<String>,
    types: &mut Vec<TokenStream>,
) {
    for relation in &system.top_down {
        names.push(format!("#[top_down({})]", source_text(relation)));
        // Placed at the relation, where an error in it is then reported.
        let at = Place::of(relation).0;
        let path = quote!(#private::TopDown).into_iter().map(|mut token| {
            token.set_span(token.span().located_at(at));
            token
        });
        types.push(quote_spanned!(at=> #(#path)*<#relation>));
    }
}

/// Where a fault in each parameter is reported, and the name of its argument.
pub fn places(system: &System, types: &[TokenStream]) -> (Vec<Place>, Vec<Ident>) {
    let mut places: Vec<_> = system
        .params()
        .zip(types)
        .map(|(param, ty)| Place(Place::of(&param.pat).0, Place::of(ty).1))
        .chain(system.top_down.iter().map(Place::of))
        .collect();
    // Placed at the parameters, where a borrow that escapes is then reported.
    let arguments: Vec<_> = (places.iter().enumerate())
        .map(|(n, at)| Ident::new(&format!("__{n}"), Span::mixed_site().located_at(at.0)))
        .collect();
    if places.is_empty() {
        places.push(Place::of(&system.signature.ident));
    }
    (places, arguments)
}

/// The argument `name`, as the user's parameter of the type `ty` takes it.
pub fn argument(
    private: &TokenStream,
    ty: &Type,
    generics: &Generics,
    slot: &TokenStream,
    name: &Ident,
) -> TokenStream {
    if may_be_tied(ty, generics) && !has_macro(ty) {
        quote!(unsafe { #private::build::cast_lifetimes(#slot, #slot, #name) })
    } else {
        quote!(#name)
    }
}

fn inside(root: &TokenStream, system: &System) -> TokenStream {
    let System { signature, role, body, attributes: Attributes { macros, .. }, .. } = system;
    let signature_tokens = quote!(#signature);
    let fresh = FreshNames::beside(quote!(#root #(#macros)* #signature_tokens #body));
    let generics = &signature.generics;
    // A short name, because `cargo check` pays for each segment of each path. The types of the
    // signature stand under it, so there is none if a macro hides which names they use.
    let (private, alias) = if has_macro(signature_tokens) {
        (quote!(#root::__private), None)
    } else {
        let alias = fresh.get("__ecs");
        (quote!(#alias), Some(quote!(self as #alias,)))
    };
    let title = signature.ident.unraw().to_string();
    let mut names: Vec<_> = system.params().map(param_name).collect();
    let mut types: Vec<_> = system.params().map(|param| rename_lifetimes(&param.ty, generics, "_")).collect();
    add_top_down(system, &private, &mut names, &mut types);

    let variant = format_ident!("{role:?}");
    let site = quote! {
        #private::Site {
            role: #private::Role::#variant,
            name: #title,
            names: &[#(#names),*],
            params: &[#(<#types as #private::Param>::ACCESS),*],
        }
    };
    let (places, arguments) = places(system, &types);
    let check = check(&private, &site, &places, is_generic(generics));

    let (function, path) = body_function(system, &fresh);
    let at_name = Span::call_site().located_at(signature.ident.span());
    let type_arguments = type_arguments(generics);
    let slots: Vec<_> = types.iter().map(|ty| quote!(#private::Probe::<#ty>::SLOT)).collect();
    let passed = (system.params().zip(&slots).zip(&arguments))
        .map(|((param, slot), name)| argument(&private, &param.ty, generics, slot, name));
    let call = quote_spanned!(at_name=> #path::<#(#type_arguments),*>(#(#passed),*));
    let build = match (role, &signature.output) {
        (Role::Condition, _) => quote!(condition),
        (Role::Parallel, _) => quote!(parallel),
        (Role::Observer, ReturnType::Default) => quote!(observer),
        (Role::Observer, ReturnType::Type(_, returned)) => {
            let returned = rename_lifetimes(returned, generics, "_");
            quote!(observer::<#returned, _>)
        }
        (Role::System, ReturnType::Default) => quote!(system),
        (Role::System, ReturnType::Type(_, returned)) => {
            let returned = rename_lifetimes(returned, generics, "_");
            quote!(system::<#returned, _>)
        }
    };
    // The inner block keeps the body out of the scope of the `use`.
    quote! {
        #function
        {
            #check
            use #root::__private::{#alias NotAParam as _};
            #private::build::#build(
                &#title,
                &[#(#names),*],
                (#(#slots,)*),
                #[inline(always)]
                |(#(#arguments,)*)| #call,
            )
        }
    }
}
