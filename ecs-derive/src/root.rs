//! The path by which the user's crate knows `ecs`.

use std::path::Path;

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

/// `::ecs`, or the name that the crate's manifest gives it.
pub fn find() -> TokenStream {
    let name = std::env::var_os("CARGO_MANIFEST_DIR").and_then(|folder| renamed(Path::new(&folder)));
    let name = Ident::new(name.as_deref().unwrap_or("ecs"), Span::call_site());
    quote!(::#name)
}

/// Looks in the crate's manifest, and in its workspace's if it inherits dependencies.
fn renamed(folder: &Path) -> Option<String> {
    let read = |folder: &Path| std::fs::read_to_string(folder.join("Cargo.toml")).ok();
    let own = read(folder)?;
    let inherited = || {
        let workspace =
            folder.ancestors().skip(1).filter_map(read).find(|text| text.contains("[workspace"))?;
        rename_in(&workspace).filter(|name| keys(&own).any(|(key, _)| key == *name))
    };
    let name = rename_in(&own).or_else(|| own.contains("workspace").then(inherited)?)?;
    let plain = keys(&own).any(|(key, rest)| key == "ecs" && !rest.contains("package="));
    (!plain).then(|| name.replace('-', "_"))
}

fn rename_in(manifest: &str) -> Option<String> {
    // Every use of a macro comes here, and few manifests need the closer look.
    if !["package =", "package=", "package  ", "package\t"].iter().any(|key| manifest.contains(key)) {
        return None;
    }
    let names_us = |rest: &str| rest.contains("package=\"ecs\"") || rest.contains("package='ecs'");
    keys(manifest).find(|(_, rest)| names_us(rest)).map(|(key, _)| key)
}

/// For each line of a dependency, its name and the line without white space. This reads the forms
/// that dependencies are written in, not all of TOML: a parser for that would double our build time.
fn keys(manifest: &str) -> impl Iterator<Item = (String, String)> {
    let (mut table, mut open) = (String::new(), None::<String>);
    manifest.lines().filter_map(move |line| {
        let line: String = line.split('#').next()?.split_whitespace().collect();
        if let Some(header) = line.strip_prefix('[').filter(|_| open.is_none()) {
            table = header.trim_matches(['[', ']']).into();
            return None;
        }
        let own_table = table.rsplit_once("dependencies")?.1.strip_prefix('.');
        let key = own_table
            .or(open.as_deref())
            .or(line.split(['=', '.']).next())?
            .trim_matches(['"', '\''])
            .to_owned();
        if line.contains('{') != line.contains('}') {
            open = line.contains('{').then(|| key.clone());
        }
        Some((key, line))
    })
}

#[cfg(test)]
mod tests {
    use super::rename_in;

    #[test]
    fn a_rename_is_found_in_every_usual_form() {
        for manifest in [
            "[dependencies]\nmy-ecs = { package = \"ecs\", path = \"..\" }",
            "[dev-dependencies]\nother = \"1\"\n\"my-ecs\" = { path = '..', package = 'ecs' } # ours",
            "[dependencies.my-ecs]\npath = \"..\"\npackage = \"ecs\"",
            "[target.'cfg(unix)'.dependencies]\nmy-ecs.package = \"ecs\"",
            "[workspace.dependencies]\nmy-ecs = {\n  features = [\"serde\"],\n  package = \"ecs\",\n}",
        ] {
            assert_eq!(rename_in(manifest).as_deref(), Some("my-ecs"), "{manifest}");
        }
    }

    #[test]
    fn comments_and_other_tables_are_not_renames() {
        assert_eq!(
            rename_in("[dependencies]\n# a = { package = \"ecs\" }\n[package.metadata]\npackage = \"ecs\""),
            None
        );
    }
}
