//! The options of a component, resource, event or relation.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::parse::Parse;
use syn::{Data, DeriveInput, Expr, LitInt, LitStr, Path, Result, Token, Type};

use super::options;
use crate::root;
use crate::tokens::{Errors, has_macro, source_text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Component,
    Resource,
    Event,
    Relation,
}

impl Kind {
    /// The name of its attribute, and its noun.
    pub fn word(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    #[rustfmt::skip]
    fn options(self) -> &'static [&'static str] {
        match self {
            Self::Component => &[
                "name", "alias", "sparse", "track", "requires", "excludes", "index", "immutable", "on_add", "on_remove",
                "implements", "deref", "transient", "no_save", "version", "from", "clone", "debug", "serde", "crate",
            ],
            Self::Resource => &[
                "name", "alias", "track", "deref", "transient", "no_save", "version", "from", "clone", "debug", "serde",
                "crate",
            ],
            Self::Event => &["name", "bubbles", "keep", "expires", "transient", "clone", "debug", "crate"],
            Self::Relation => &[
                "single", "acyclic", "cascade", "track", "name", "alias", "no_save", "version", "from", "clone", "debug",
                "serde", "crate",
            ],
        }
    }
}

#[derive(Default)]
pub struct Options {
    pub root: TokenStream,
    pub name: String,
    pub aliases: Vec<LitStr>,
    pub requires: Vec<Type>,
    pub excludes: Vec<Type>,
    pub implements: Vec<Path>,
    pub on_add: Option<Expr>,
    pub on_remove: Option<Expr>,
    /// The relation along which a triggered event goes on.
    pub bubbles: Option<Type>,
    /// How many read events stay in the queue.
    pub keep: Option<u32>,
    pub version: Option<LitInt>,
    /// Older versions, each with the type that it was saved as.
    pub from: Vec<(LitInt, Type)>,
    /// The options that have no value, `ordered` and `unique` among them, and where each stands.
    flags: Vec<(&'static str, Path)>,
}

fn list<T: Parse>(name: &str, meta: &ParseNestedMeta<'_>) -> Result<Vec<T>> {
    if !meta.input.peek(syn::token::Paren) {
        return Err(meta.error(format!("`{name}` takes a list in parentheses: `{name}(…)`")));
    }
    let content;
    syn::parenthesized!(content in meta.input);
    Ok(content.parse_terminated(T::parse, Token![,])?.into_iter().collect())
}

pub(super) fn value<T: Parse>(example: &str, meta: &ParseNestedMeta<'_>) -> Result<T> {
    let name = source_text(&meta.path);
    meta.value()
        .and_then(|value| value.parse())
        .map_err(|_| meta.error(format!("write this as `{name} = {example}`")))
}

pub(super) fn name(meta: &ParseNestedMeta<'_>) -> Result<LitStr> {
    let name: LitStr = value("\"Text\"", meta)?;
    if name.value().trim().is_empty() {
        return Err(syn::Error::new_spanned(
            name,
            "a name cannot be empty; it is how the type is looked up and saved",
        ));
    }
    Ok(name)
}

fn count(meta: &ParseNestedMeta<'_>) -> Result<u32> {
    let count: LitInt = value("100", meta)?;
    let message = format!("write a number of events, from 0 to {}", u32::MAX);
    count.base10_parse().map_err(|_| syn::Error::new_spanned(count, message))
}

struct Migration(LitInt, Type);

impl Parse for Migration {
    fn parse(input: syn::parse::ParseStream<'_>) -> Result<Self> {
        let version = input.parse().map_err(|_| input.error("write this as `from(1 = OldType)`"))?;
        input.parse::<Token![=]>()?;
        Ok(Self(version, input.parse()?))
    }
}

impl Options {
    pub fn parse(kind: Kind, input: &DeriveInput, errors: &mut Errors) -> Self {
        let mut parsed = Self { name: input.ident.unraw().to_string(), ..Self::default() };
        options::parse(&input.attrs, &kind.word(), kind.options(), errors, |option, meta| {
            parsed.read(option, meta)
        });
        if parsed.root.is_empty() {
            parsed.root = root::find();
        }
        parsed.validate(kind, input, errors);
        parsed
    }

    /// Where an option that has no value stands, if it is given.
    pub fn flag(&self, name: &str) -> Option<&Path> {
        self.flags.iter().find(|flag| flag.0 == name).map(|flag| &flag.1)
    }

    pub fn has(&self, name: &str) -> bool {
        self.flag(name).is_some()
    }

    pub fn is_unsaved(&self) -> bool {
        self.has("transient") || self.has("no_save")
    }

    fn read(&mut self, option: &'static str, meta: &ParseNestedMeta<'_>) -> Result<()> {
        match option {
            "name" => self.name = name(meta)?.value(),
            "alias" => self.aliases.push(name(meta)?),
            "requires" => self.requires.extend(list(option, meta)?),
            "excludes" => self.excludes.extend(list(option, meta)?),
            "implements" => self.implements.extend(list(option, meta)?),
            "on_add" => self.on_add = Some(value("function", meta)?),
            "on_remove" => self.on_remove = Some(value("function", meta)?),
            "bubbles" => self.bubbles = Some(value("ChildOf", meta)?),
            "keep" => self.keep = Some(count(meta)?),
            "version" => self.version = Some(value("2", meta)?),
            "from" => self
                .from
                .extend(list(option, meta)?.into_iter().map(|Migration(version, old)| (version, old))),
            "crate" => self.root = value::<Path>("path", meta)?.into_token_stream(),
            "index" if meta.input.peek(syn::token::Paren) => {
                self.flags.push((option, meta.path.clone()));
                for path in list::<Path>(option, meta)? {
                    const KINDS: &[&str] = &["ordered", "unique"];
                    let written = source_text(&path);
                    let kind = options::nearest(&written, KINDS);
                    self.flags.push((kind, path.clone()));
                    if kind != written {
                        return Err(syn::Error::new_spanned(
                            path,
                            options::unknown(&written, "index(…)", KINDS),
                        ));
                    }
                }
            }
            _ => {
                self.flags.push((option, meta.path.clone()));
                if !meta.input.is_empty() && !meta.input.peek(Token![,]) {
                    return Err(meta.error(format!("`{option}` takes no value")));
                }
            }
        }
        Ok(())
    }

    fn validate(&mut self, kind: Kind, input: &DeriveInput, errors: &mut Errors) {
        let (noun, name) = (kind.word(), &input.ident);
        if let Some(lifetime) = input.generics.lifetimes().next() {
            let why =
                "the manager keeps it for as long as it likes. Own the data, or hold an `Entity` or an `Arc`";
            errors.add(lifetime, format!("the {noun} `{name}` cannot borrow: {why}"));
        }
        if let Data::Union(data) = &input.data {
            let why = "it cannot be printed, cloned or saved without knowing its field. Use an enum, or wrap it in a struct";
            errors.add(data.union_token, format!("the {noun} `{name}` cannot be a union: {why}"));
        }
        if let (true, Some(at)) = (self.has("transient"), self.flag("no_save")) {
            errors.add(
                at,
                "`transient` already leaves it out of saves, and of snapshots too; keep one of the two",
            );
        }
        self.validate_rules(input, errors);
        self.validate_versions(errors);
    }

    fn validate_rules(&mut self, input: &DeriveInput, errors: &mut Errors) {
        let name = &input.ident;
        let before = errors.count();
        if let (true, Some(at)) = (self.is_unsaved(), self.requires.iter().chain(&self.excludes).next()) {
            let why = "a restore or a load could then break the rule";
            errors.add(
                at,
                format!("`{name}` is `transient` or `no_save`, so it cannot require or exclude: {why}"),
            );
        }
        // A generic type names it in its bounds too.
        for unclear in self.requires.iter().chain(&self.excludes).filter(|ty| has_macro(ty)) {
            errors.add(unclear, "a rule cannot have a macro in its type. Name it with a type alias");
        }
        for excluded in &self.excludes {
            let text = source_text(excluded);
            if self.requires.iter().any(|required| source_text(required) == text) {
                errors.add(
                    excluded,
                    format!("`{name}` both requires and excludes `{text}`; remove one of the two"),
                );
            } else if *name == text || text == "Self" {
                errors.add(excluded, format!("`{name}` excludes itself, so no entity could have it"));
            }
        }
        if errors.count() > before {
            self.requires.clear();
            self.excludes.clear();
        }
    }

    fn validate_versions(&mut self, errors: &mut Errors) {
        let number = |literal: &LitInt| literal.base10_parse::<u32>().ok().filter(|&version| version > 0);
        let (before, current) = (errors.count(), self.version.as_ref().map_or(Some(1), number));
        for (position, (version, _)) in self.from.iter().enumerate().filter(|_| current.is_some()) {
            if number(version).is_none() || number(version) >= current {
                errors.add(version, "`from` names an older version: at least 1, and below `version = …`");
            } else if self.from[..position].iter().any(|(other, _)| number(other) == number(version)) {
                errors.add(version, format!("version {version} is given twice; remove one"));
            }
        }
        if current.is_none() {
            errors.add(&self.version, "versions count from 1");
        }
        if errors.count() > before {
            (self.version, self.from) = (None, Vec::new());
        }
    }
}
