//! The attributes of a system, sorted by what they apply to.
//!
//! A system becomes two functions: the handle, which other code names, and the body. What describes
//! the item stays on the handle. All else goes to the body, where an attribute macro expects to be.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Attribute, Meta};

/// The built-in attributes that are about an item. Lint levels reach the body from there.
#[rustfmt::skip]
const FOR_HANDLE: &[&str] = &[
    "doc", "cfg", "cfg_attr", "allow", "expect", "warn", "deny", "forbid", "deprecated", "must_use", "unsafe",
    "no_mangle", "export_name", "link_section", "target_feature",
];
const TOOLS: &[&str] = &["rustfmt", "clippy", "diagnostic", "rust_analyzer", "miri"];
/// The built-in attributes that say how the body is compiled.
const FOR_CODEGEN: &[&str] = &["inline", "cold", "track_caller"];

/// An attribute, with the predicates of the `cfg_attr`s around it.
#[derive(Clone)]
pub struct Conditional {
    predicates: Vec<TokenStream>,
    pub attribute: Attribute,
}

impl ToTokens for Conditional {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { predicates, attribute } = self;
        let meta = &attribute.meta;
        if predicates.is_empty() {
            attribute.to_tokens(tokens);
        } else {
            tokens.extend(quote!(#[cfg_attr(all(#(#predicates),*), #meta)]));
        }
    }
}

/// Whether one of `attributes` applies in every configuration.
pub fn always_applies(attributes: &[Conditional]) -> bool {
    attributes.iter().any(|one| one.predicates.is_empty())
}

/// The `cfg` predicate under which one of `attributes` applies.
pub fn any_applies(attributes: &[Conditional]) -> TokenStream {
    let each = attributes.iter().map(|Conditional { predicates, .. }| quote!(all(#(#predicates),*)));
    quote!(any(#(#each),*))
}

#[derive(Clone, Default)]
pub struct Attributes {
    pub handle: Vec<Conditional>,
    pub codegen: Vec<Conditional>,
    pub macros: Vec<Conditional>,
    pub parallel: Vec<Conditional>,
    pub observer: Vec<Conditional>,
    pub top_down: Vec<Conditional>,
}

impl Attributes {
    pub fn add(&mut self, attribute: Attribute) {
        self.add_under(Vec::new(), attribute);
    }

    fn add_under(&mut self, mut predicates: Vec<TokenStream>, attribute: Attribute) {
        if let Some((predicate, metas)) = cfg_attr(&attribute.meta) {
            predicates.push(predicate);
            for meta in metas {
                self.add_under(predicates.clone(), Attribute { meta, ..attribute.clone() });
            }
            return;
        }
        let path = attribute.path();
        let is_among = |names: &[&str]| names.iter().any(|name| path.is_ident(name));
        let is_for_tool = path.segments.len() > 1 && TOOLS.iter().any(|tool| path.segments[0].ident == tool);
        let list = if is_among(FOR_HANDLE) || is_for_tool {
            &mut self.handle
        } else if is_among(FOR_CODEGEN) {
            &mut self.codegen
        } else if path.is_ident("parallel") {
            &mut self.parallel
        } else if path.is_ident("observer") {
            &mut self.observer
        } else if path.is_ident("top_down") {
            &mut self.top_down
        } else {
            &mut self.macros
        };
        list.push(Conditional { predicates, attribute });
    }
}

/// The predicate and the attributes of a `cfg_attr`. A malformed one is left for the compiler to report.
fn cfg_attr(meta: &Meta) -> Option<(TokenStream, Vec<Meta>)> {
    let list = meta.require_list().ok().filter(|list| list.path.is_ident("cfg_attr"))?;
    let tokens: Vec<_> = list.tokens.clone().into_iter().collect();
    let mut parts = tokens
        .split(|token| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ','))
        .map(|part| part.iter().cloned().collect::<TokenStream>());
    let predicate = parts.next().filter(|predicate| !predicate.is_empty())?;
    let metas = parts.filter(|part| !part.is_empty()).map(|part| syn::parse2(part).ok());
    Some((predicate, metas.collect::<Option<_>>()?))
}
