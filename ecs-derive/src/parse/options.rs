//! The options in a derive's attribute: which are known, and that each comes once.

use syn::meta::ParseNestedMeta;
use syn::{Attribute, Result};

use crate::tokens::{Errors, source_text};

/// Options that can be given several times.
const REPEATABLE: &[&str] = &["alias", "requires", "excludes", "implements", "from"];

/// Calls `read` with each option of `#[attribute(…)]` that is one of `valid`.
pub fn parse(
    attributes: &[Attribute],
    attribute: &str,
    valid: &[&'static str],
    errors: &mut Errors,
    mut read: impl FnMut(&'static str, &ParseNestedMeta<'_>) -> Result<()>,
) {
    let mut seen = Vec::new();
    for list in attributes.iter().filter(|list| list.path().is_ident(attribute)) {
        let before = errors.count();
        let parsed = list.parse_nested_meta(|meta| {
            let name = source_text(&meta.path);
            match valid.iter().find(|valid| **valid == name) {
                Some(name) if seen.contains(name) && !REPEATABLE.contains(name) => {
                    errors.add(&meta.path, format!("`{name}` is given twice; remove one"));
                }
                Some(&name) => {
                    seen.push(name);
                    match read(name, &meta) {
                        Ok(()) => return Ok(()),
                        Err(error) => errors.push(error),
                    }
                }
                None => errors.add(&meta.path, unknown(&name, &format!("#[{attribute}(…)]"), valid)),
            }
            // Pass over its value, so that the other options still take effect.
            while !meta.input.is_empty() && !meta.input.peek(syn::Token![,]) {
                meta.input.parse::<proc_macro2::TokenTree>()?;
            }
            Ok(())
        });
        // After an error, syn also complains of the tokens that were left unread.
        if let (Err(error), true) = (parsed, errors.count() == before) {
            errors.push(error);
        }
    }
}

/// The option that `name` most likely stands for.
pub fn nearest<'a>(name: &str, valid: &[&'a str]) -> &'a str {
    valid.iter().min_by_key(|option| edits(name, option)).unwrap_or(&"")
}

/// The message for an unknown option, with the valid ones, nearest first.
pub fn unknown(name: &str, place: &str, valid: &[&str]) -> String {
    let mut valid = valid.to_vec();
    valid.sort_by_key(|option| edits(name, option));
    format!("`{name}` is not an option of `{place}`; its options are `{}`", valid.join("`, `"))
}

/// How many letters are left over when the longest sequence common to both is taken out.
fn edits(a: &str, b: &str) -> usize {
    a.chars().count() + b.chars().count() - 2 * textdistance::str::lcsseq(a, b)
}
