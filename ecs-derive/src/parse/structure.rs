//! A struct whose fields are the parts of a bundle, of query data or of a system parameter.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Data, DeriveInput, Member, Path, Type};

use super::options;
use crate::root;
use crate::tokens::{Errors, has_macro};

pub struct Structure<'a> {
    pub root: TokenStream,
    pub members: Vec<Member>,
    pub types: Vec<&'a Type>,
    /// If not, it has no members or types here.
    pub is_valid: bool,
}

impl<'a> Structure<'a> {
    pub fn parse(input: &'a DeriveInput, derive: &str, attribute: &str, errors: &mut Errors) -> Self {
        let mut root = None;
        options::parse(&input.attrs, attribute, &["crate"], errors, |_, meta| {
            root = Some(meta.value()?.parse::<Path>()?.into_token_stream());
            Ok(())
        });
        let root = root.unwrap_or_else(root::find);
        let invalid = |root| Self { root, members: Vec::new(), types: Vec::new(), is_valid: false };
        let Data::Struct(data) = &input.data else {
            errors.add(
                &input.ident,
                format!("`{derive}` can be derived only for a struct, whose fields are its parts"),
            );
            return invalid(root);
        };
        let types: Vec<_> = data.fields.iter().map(|field| &field.ty).collect();
        // Generated code names each type more than once, in one scope. Only a macro could make
        // the same tokens mean two types there.
        if let Some(ty) = types.iter().find(|ty| has_macro(ty)) {
            let why = "cannot have a macro in its type. Name it with a type alias";
            errors.add(ty, format!("a field of a `{derive}` struct {why}"));
            return invalid(root);
        }
        Self { root, members: data.fields.members().collect(), types, is_valid: true }
    }
}
