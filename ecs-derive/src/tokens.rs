//! Small operations on tokens that several macros need.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::Generics;

/// Errors so far. Expansion goes on after one.
#[derive(Default)]
pub struct Errors(Vec<syn::Error>);

impl Errors {
    pub fn add(&mut self, at: impl ToTokens, message: impl std::fmt::Display) {
        self.0.push(syn::Error::new_spanned(at, message));
    }

    pub fn push(&mut self, error: syn::Error) {
        self.0.push(error);
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl ToTokens for Errors {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.0.iter().map(syn::Error::to_compile_error));
    }
}

/// `tokens` with each lifetime parameter of `generics` renamed to `'name`.
pub fn rename_lifetimes(tokens: impl ToTokens, generics: &Generics, name: &str) -> TokenStream {
    let mut after_quote = false;
    let renamed = tokens.into_token_stream().into_iter().map(|token| {
        let is_lifetime =
            std::mem::replace(&mut after_quote, matches!(&token, TokenTree::Punct(p) if p.as_char() == '\''));
        match token {
            TokenTree::Ident(ident)
                if is_lifetime && generics.lifetimes().any(|param| param.lifetime.ident == ident) =>
            {
                Ident::new(name, ident.span()).into()
            }
            TokenTree::Group(group) => {
                let mut renamed =
                    Group::new(group.delimiter(), rename_lifetimes(group.stream(), generics, name));
                renamed.set_span(group.span());
                renamed.into()
            }
            other => other,
        }
    });
    renamed.collect()
}

/// Whether `generics` has a type or const parameter.
pub fn is_generic(generics: &Generics) -> bool {
    generics.type_params().next().is_some() || generics.const_params().next().is_some()
}

/// The type and const parameters of `generics`, as arguments.
pub fn type_arguments(generics: &Generics) -> Vec<&Ident> {
    let names = generics.params.iter().filter_map(|param| match param {
        syn::GenericParam::Type(param) => Some(&param.ident),
        syn::GenericParam::Const(param) => Some(&param.ident),
        syn::GenericParam::Lifetime(_) => None,
    });
    names.collect()
}

/// The call `function(arguments)`, placed so that an error in it underlines all of `at`.
pub fn call_at(at: impl ToTokens, function: &str, arguments: TokenStream) -> TokenStream {
    let spans: Vec<Span> = at.into_token_stream().into_iter().map(|token| token.span()).collect();
    let span = |end: Option<&Span>| end.copied().unwrap_or_else(Span::call_site);
    let function = Ident::new(function, span(spans.first()));
    let mut arguments = Group::new(proc_macro2::Delimiter::Parenthesis, arguments);
    arguments.set_span(span(spans.last()));
    quote!(#function #arguments)
}

/// A type or pattern as its author would write it.
pub fn source_text(tokens: impl ToTokens) -> String {
    let text = tokens.to_token_stream().to_string().replace('\n', " ");
    let tight =
        [(" <", "<"), ("< ", "<"), (" >", ">"), (" ,", ","), ("& ", "&"), (" ::", "::"), (":: ", "::")];
    tight.into_iter().fold(text, |text, (from, to)| text.replace(from, to))
}

/// Items that run the compile-time check on a site, and report a fault at the part of the source
/// that `places` gives for its parameter. Generic code is checked when it is instantiated.
pub fn check(root: &TokenStream, site: &TokenStream, places: &[TokenStream], generic: bool) -> TokenStream {
    let fault = Ident::new("fault", Span::mixed_site());
    let blames =
        places.iter().enumerate().map(|(index, at)| call_at(at, "__ecs_check", quote!(&#fault, #index)));
    let body = quote!({
        use #root::__private::blame as __ecs_check;
        let #fault = #site.check();
        #(#blames;)*
    });
    if generic { quote!(const #body;) } else { quote!(const _: () = #body;) }
}
