//! A closure inside `system!`, which is described as the function that it would be.

use proc_macro2::{Delimiter, Ident, Span, TokenStream};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Pat, Result, ReturnType, Token, Type, Visibility, parse_quote};

use super::attributes::Attributes;
use super::system::{System, Systems, crate_path};
use crate::root;
use crate::tokens::{group, source_text};

/// What `system!` is given.
pub enum Input {
    Functions(Systems),
    Closure(Box<Closure>),
}

pub struct Closure {
    pub root: TokenStream,
    /// The closure as it was written.
    pub expression: TokenStream,
    pub system: System,
}

fn root_path(input: ParseStream<'_>) -> Result<Option<TokenStream>> {
    (input.peek(Token![#]) && input.peek2(Token![!])).then(|| crate_path(input)).transpose()
}

fn is_closure(input: ParseStream<'_>) -> bool {
    root_path(input).is_ok()
        && input.call(Attribute::parse_outer).is_ok()
        && input.parse::<Option<Token![async]>>().is_ok()
        && (input.peek(Token![move]) || input.peek(Token![|]))
}

impl Parse for Input {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        if is_closure(&input.fork()) {
            input.parse().map(Self::Closure)
        } else {
            input.parse().map(Self::Functions)
        }
    }
}

impl Parse for Closure {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let root = root_path(input)?.unwrap_or_else(root::find);
        let mut attributes = Attributes::default();
        for attribute in input.call(Attribute::parse_outer)? {
            if !["parallel", "observer", "top_down"].iter().any(|name| attribute.path().is_ident(name)) {
                let words = "a closure can be `#[parallel]`, `#[top_down(…)]` or an `#[observer]`. For other attributes, write a `fn`";
                return Err(syn::Error::new_spanned(attribute, words));
            }
            attributes.add(attribute);
        }
        let expression = input.cursor().token_stream();
        let (asyncness, _) =
            (input.parse::<Option<Token![async]>>()?, input.parse::<Option<Token![move]>>()?);
        let name = Ident::new("closure", Span::call_site().located_at(input.parse::<Token![|]>()?.span));
        let mut params = Vec::new();
        while !input.peek(Token![|]) {
            let pattern = Pat::parse_single(input)?;
            if input.parse::<Option<Token![:]>>()?.is_none() {
                let words = format!(
                    "a system's parameters are told apart by their types. Write the type: `{}: &Position`",
                    source_text(&pattern)
                );
                return Err(syn::Error::new_spanned(pattern, words));
            }
            let ty: Type = input.parse()?;
            params.push(quote!(#pattern: #ty));
            if !input.peek(Token![|]) {
                input.parse::<Token![,]>()?;
            }
        }
        input.parse::<Token![|]>()?;
        let returned: ReturnType = input.parse()?;
        let body = group(Delimiter::Brace, input.parse()?, Span::call_site());
        let signature = parse_quote!(#asyncness fn #name(#(#params),*) #returned);
        Ok(Self { root, expression, system: System::new(attributes, Visibility::Inherited, signature, body) })
    }
}
