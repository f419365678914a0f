//! Small operations on tokens that several macros need.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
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
    if generics.lifetimes().next().is_none() {
        return tokens.into_token_stream();
    }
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
            TokenTree::Group(old) => {
                group(old.delimiter(), rename_lifetimes(old.stream(), generics, name), old.span())
            }
            other => other,
        }
    });
    renamed.collect()
}

/// Names for the items that a macro emits beside tokens of the user's. Items are not hygienic, so
/// each name is one that those tokens do not contain.
pub struct FreshNames(String);

impl FreshNames {
    pub fn beside(tokens: impl ToTokens) -> Self {
        Self(tokens.into_token_stream().to_string())
    }

    /// `wanted`, made longer if the user's tokens have it.
    pub fn get(&self, wanted: &str) -> Ident {
        let mut name = wanted.to_owned();
        while self.0.contains(&name) {
            name.push('0');
        }
        Ident::new(&name, Span::call_site())
    }
}

/// The name of a local variable that no token of the user's can refer to.
pub fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// The name of a field or a variant, which lints then take for generated code. It is then read in this
/// crate's edition, so a name that is a keyword only there is made raw.
pub fn as_ours(name: &Ident) -> Ident {
    let mut name = if name == "gen" || name == "async" || name == "await" || name == "dyn" || name == "try" {
        Ident::new_raw(&name.to_string(), name.span())
    } else {
        name.clone()
    };
    name.set_span(Span::call_site());
    name
}

/// Whether `tokens` may call a macro, which need not expand to the same thing twice. An attribute
/// counts: a block in a const argument can hold items, with derives and attribute macros.
pub fn has_macro(tokens: impl ToTokens) -> bool {
    let mut after_bang = false;
    tokens.into_token_stream().into_iter().any(|token| {
        let is_bang = matches!(&token, TokenTree::Punct(punct) if matches!(punct.as_char(), '!' | '#'));
        let is_arguments = std::mem::replace(&mut after_bang, is_bang);
        matches!(token, TokenTree::Group(group) if is_arguments || has_macro(group.stream()))
    })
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

/// `tokens` with `ty` for each `Self`.
pub fn replace_self(tokens: TokenStream, ty: &Ident) -> TokenStream {
    let replaced = tokens.into_iter().map(|token| match token {
        TokenTree::Ident(ident) if ident == "Self" => {
            let mut own = ty.clone();
            own.set_span(ty.span().located_at(ident.span()));
            own.into()
        }
        TokenTree::Group(old) => group(old.delimiter(), replace_self(old.stream(), ty), old.span()),
        other => other,
    });
    replaced.collect()
}

/// `tokens` with what `replacement` gives for each of `names` that starts a path.
pub fn replace_names(
    tokens: impl ToTokens,
    names: &[&Ident],
    replacement: &dyn Fn(&Ident) -> TokenStream,
) -> TokenStream {
    let (mut colons, mut after_quote) = (0, false);
    let replaced = tokens.into_token_stream().into_iter().map(|token| {
        let starts_path = colons < 2 && !after_quote;
        let is = |wanted| matches!(&token, TokenTree::Punct(punct) if punct.as_char() == wanted);
        (colons, after_quote) = (if is(':') { colons + 1 } else { 0 }, is('\''));
        match token {
            TokenTree::Ident(ident) if starts_path && names.contains(&&ident) => replacement(&ident),
            TokenTree::Group(old) => {
                group(old.delimiter(), replace_names(old.stream(), names, replacement), old.span()).into()
            }
            other => other.into(),
        }
    });
    replaced.collect()
}

/// `inside` in brackets that the compiler takes to be at `span`.
pub fn group(delimiter: Delimiter, inside: TokenStream, span: Span) -> TokenTree {
    let mut group = Group::new(delimiter, inside);
    group.set_span(span);
    group.into()
}

/// The first and the last token of a part of the source.
#[derive(Clone, Copy)]
pub struct Place(pub Span, pub Span);

impl Place {
    pub fn of(tokens: impl ToTokens) -> Self {
        let mut spans = tokens.into_token_stream().into_iter().map(|token| token.span());
        let first = spans.next().unwrap_or_else(Span::call_site);
        Self(first, spans.last().unwrap_or(first))
    }

    /// The call `function(arguments)`, made so that an error in it underlines all of this place.
    pub fn call(self, function: TokenStream, arguments: TokenStream) -> TokenStream {
        let parts = [(function, self.0), (arguments, self.1)];
        parts.into_iter().map(|(inside, span)| group(Delimiter::Parenthesis, inside, span)).collect()
    }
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
pub fn check(private: &TokenStream, site: &TokenStream, places: &[Place], generic: bool) -> TokenStream {
    let blame = quote!(#private::blame);
    let blames = places.iter().enumerate().map(|(index, at)| at.call(blame.clone(), quote!(__fault, #index)));
    let body = quote!({
        let __fault = &#site.check();
        #(#blames;)*
    });
    if generic { quote!(const #body;) } else { quote!(const _: () = #body;) }
}
