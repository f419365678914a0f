//! The options of a state or a phase.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{DeriveInput, Path};

use super::described::{name, value};
use super::options;
use crate::root;
use crate::tokens::Errors;

pub struct Options {
    pub root: TokenStream,
    pub name: String,
    pub aliases: Vec<String>,
}

impl Options {
    /// Reads `#[attribute(…)]`, which takes the options in `valid`.
    pub fn parse(input: &DeriveInput, attribute: &str, valid: &[&'static str], errors: &mut Errors) -> Self {
        let (mut root, mut own_name, mut aliases) = (None, input.ident.unraw().to_string(), Vec::new());
        options::parse(&input.attrs, attribute, valid, errors, |option, meta| {
            match option {
                "name" => own_name = name(meta)?.value(),
                "alias" => aliases.push(name(meta)?.value()),
                _ => root = Some(value::<Path>("path", meta)?.into_token_stream()),
            }
            Ok(())
        });
        Self { root: root.unwrap_or_else(root::find), name: own_name, aliases }
    }
}
