//! `#[derive(Component)]`, `Resource`, `Event` and `Relation`: a subject for the compile-time
//! check, a descriptor for run time, and a registration.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Fields, Generics, Member, parse_quote};

use super::saving;
use crate::parse::described::{Kind, Options};
use crate::tokens::{Errors, call_at, is_generic, source_text};

struct Described<'a> {
    kind: Kind,
    input: &'a DeriveInput,
    options: Options,
    /// `Component`, or the like.
    own_trait: TokenStream,
    private: TokenStream,
    generic: bool,
}

pub fn expand(kind: Kind, input: &DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let options = Options::parse(kind, input, &mut errors);
    let (root, own_trait) = (options.root.clone(), format_ident!("{kind:?}"));
    let generic = !input.generics.params.is_empty();
    let own_trait = quote!(#root::#own_trait);
    let described = Described { kind, input, options, own_trait, private: quote!(#root::__private), generic };

    let Described { own_trait, private, .. } = &described;
    let generics = described.generics();
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let name = &input.ident;
    let (subject, descriptor) = (described.subject(), described.descriptor());
    let (rules, index) = (described.rule_checks(), described.index(&generics));
    let registration = (!generic)
        .then(|| quote!(#private::submit!(#private::Registration(|| <#name as #own_trait>::__DESCRIPTOR));));
    quote! {
        #errors
        const _: () = {
            #[automatically_derived]
            unsafe impl #parameters #own_trait for #name #arguments #bounds {
                const __SUBJECT: &'static #private::Subject = #subject;
                const __DESCRIPTOR: &'static #private::Descriptor = #descriptor;
            }
            #rules
            #index
            #registration
        };
    }
}

impl Described<'_> {
    /// A generic type is described only where its arguments allow it.
    fn generics(&self) -> Generics {
        let mut generics = self.input.generics.clone();
        if !self.generic {
            return generics;
        }
        let (options, root) = (&self.options, &self.options.root);
        let bounds = &mut generics.make_where_clause().predicates;
        bounds.push(parse_quote!(Self: ::core::marker::Send + ::core::marker::Sync + 'static));
        for param in self.input.generics.type_params().map(|param| &param.ident) {
            bounds.push(parse_quote!(#param: 'static));
        }
        if options.has("clone") || options.has("index") {
            bounds.push(parse_quote!(Self: ::core::clone::Clone));
        }
        if options.has("debug") {
            bounds.push(parse_quote!(Self: ::core::fmt::Debug));
        }
        if options.has("ordered") {
            bounds.push(parse_quote!(Self: ::core::cmp::Ord));
        } else if options.has("index") {
            bounds.push(parse_quote!(Self: ::core::hash::Hash + ::core::cmp::Eq));
        }
        bounds.extend(saving::bounds(options));
        for required in &options.requires {
            bounds.push(parse_quote!(#required: #root::Component + ::core::default::Default));
        }
        for excluded in &options.excludes {
            bounds.push(parse_quote!(#excluded: #root::Component));
        }
        for implemented in &options.implements {
            bounds.push(parse_quote!(Self: #implemented));
        }
        generics
    }

    fn subject(&self) -> TokenStream {
        let Self { options, private, own_trait, input, .. } = self;
        let (kind, name, root) =
            (format_ident!("{}", format!("{:?}", self.kind)), &options.name, &options.root);
        let mut hasher = DefaultHasher::new();
        (kind.to_string(), input.ident.to_string(), std::env::var("CARGO_PKG_VERSION").ok())
            .hash(&mut hasher);
        let seed = proc_macro2::Literal::u64_unsuffixed(hasher.finish());
        let mut subject = quote! {
            #private::Subject::new(
                #private::Kind::#kind,
                #name,
                #seed,
                (::core::module_path!(), ::core::line!(), ::core::column!()),
                || <Self as #own_trait>::__DESCRIPTOR.number(),
            )
        };
        for param in input.generics.const_params().map(|param| &param.ident) {
            subject.extend(quote!(.with_const(#param as ::core::primitive::u128)));
        }
        let flags = [
            (input.generics.type_params().next().is_some(), quote!(.generic())),
            (
                self.kind == Kind::Component && (options.has("sparse") || options.is_unsaved()),
                quote!(.sparse()),
            ),
            (options.has("track"), quote!(.tracked())),
            (options.has("immutable") || options.has("index"), quote!(.immutable())),
            (options.is_unsaved(), quote!(.unsaved())),
        ];
        subject.extend(flags.into_iter().filter(|flag| flag.0).map(|flag| flag.1));
        let (requires, excludes) = (&options.requires, &options.excludes);
        if requires.is_empty() && excludes.is_empty() {
            return quote!(&#subject);
        }
        let rules = quote! {
            #private::Rules {
                requires: &[#(<#requires as #root::Component>::__SUBJECT),*],
                excludes: &[#(<#excludes as #root::Component>::__SUBJECT),*],
            }
        };
        if self.generic {
            return quote!(&#subject.with_rules(const { &#rules }));
        }
        // In a static, so that rules can form a cycle.
        quote!({
            static RULES: #private::Rules = #rules;
            &unsafe { #private::Subject::with_rules_at(const { #subject }, &raw const RULES) }
        })
    }

    fn descriptor(&self) -> TokenStream {
        let Self { options, private, own_trait, .. } = self;
        let fields = match &self.input.data {
            Data::Struct(data) => Some(&data.fields),
            _ => None,
        };
        let names = fields.into_iter().flat_map(Fields::members).map(|member| match member {
            Member::Named(name) => name.unraw().to_string(),
            Member::Unnamed(index) => index.index.to_string(),
        });
        let unit = fields.is_some_and(Fields::is_empty);
        let forced = |flag: &str, forced: TokenStream, detected: TokenStream| match options.flag(flag) {
            Some(at) => quote_spanned!(at.span()=> #forced),
            None => detected,
        };
        let clone =
            forced("clone", quote!(#private::Cloner::<Self>::CLONE), quote!(#private::Detect::<Self>::CLONE));
        let debug = forced(
            "debug",
            quote!(#private::Debugger::<Self>::DEBUG),
            quote!(#private::Detect::<Self>::DEBUG),
        );
        let as_unit = unit.then(|| quote!(.or(#private::Cloner::unit(|| Self {}))));
        let mut descriptor = quote! {
            #private::Describe::<Self>::new(
                <Self as #own_trait>::__SUBJECT,
                ::core::module_path!(),
                (::core::file!(), ::core::line!(), ::core::column!(), ::core::option_env!("CARGO_PKG_VERSION")),
                &[#(#names),*],
                #private::Detect::<Self>::COPY.or(#clone) #as_unit,
                #debug,
            )
        };
        descriptor.extend(self.settings(unit));
        descriptor.extend(saving::settings(self.kind, options, unit));
        if self.generic {
            return quote!({
                use #private::NotDetected as _;
                &#descriptor.finish()
            });
        }
        quote!({
            use #private::NotDetected as _;
            static CELL: #private::InfoCell = #private::InfoCell::new();
            &unsafe { #private::Describe::cell(const { #descriptor }, &CELL) }.finish()
        })
    }

    /// The calls on `Describe` for the options that are given.
    fn settings(&self, unit: bool) -> TokenStream {
        let Self { options, private, .. } = self;
        let Options { aliases, requires, excludes, implements, .. } = options;
        let (unique, links) =
            (options.has("unique"), ["single", "acyclic", "cascade"].map(|flag| options.has(flag)));
        let casts = quote!(const { &[#(#private::Cast::new::<Self, dyn #implements>(|value| value, |value| value)),*] });
        let rules = quote! {
            const { &[#(#private::Requirement::of::<#requires>()),*] },
            &[#(#private::Descriptor::of::<#excludes>),*],
        };
        let (on_add, on_remove) = (&options.on_add, &options.on_remove);
        let settings = [
            (unit, quote!(.unit())),
            (!aliases.is_empty(), quote!(.aliases(&[#(#aliases),*]))),
            (options.has("transient"), quote!(.transient())),
            (!requires.is_empty() || !excludes.is_empty(), quote!(.rules(#rules))),
            (on_add.is_some(), quote!(.on_add(#on_add))),
            (on_remove.is_some(), quote!(.on_remove(#on_remove))),
            (options.has("index"), quote!(.index(#unique))),
            (!implements.is_empty(), quote!(.casts(#casts))),
            (self.kind == Kind::Relation, quote!(.link_rules(#(#links),*))),
        ];
        settings.into_iter().filter(|setting| setting.0).map(|setting| setting.1).collect()
    }

    /// What only the compiler can see of the rules: the options of the types that they name.
    fn rule_checks(&self) -> Option<TokenStream> {
        let Self { options, private, .. } = self;
        let (name, root) = (&self.input.ident, &options.root);
        let named: Vec<_> = options.requires.iter().chain(&options.excludes).collect();
        let checks = named.iter().map(|other| {
            let message = format!(
                "`{name}` cannot require or exclude `{}`, which is `transient` or `no_save`: a restore or a load \
                 could then break the rule",
                source_text(other)
            );
            call_at(other, "__ecs_check", quote!(<#other as #root::Component>::__SUBJECT, #message))
        });
        (!named.is_empty() && !is_generic(&self.input.generics)).then(|| {
            quote!(const _: () = {
                use #private::assert_saved as __ecs_check;
                #(#checks;)*
            };)
        })
    }

    fn index(&self, generics: &Generics) -> Option<TokenStream> {
        let Self { options, private, .. } = self;
        let (name, root) = (&self.input.ident, &options.root);
        let (parameters, arguments, bounds) = generics.split_for_impl();
        let span = options.flag("index")?.span();
        let index = if options.has("ordered") {
            quote_spanned!(span=> OrderedIndex)
        } else {
            quote_spanned!(span=> HashIndex)
        };
        let ordered = options
            .has("ordered")
            .then(|| quote!(impl #parameters #root::Ordered for #name #arguments #bounds {}));
        Some(quote! {
            impl #parameters #root::Indexed for #name #arguments #bounds {
                type __Index = #private::#index<Self>;
            }
            #ordered
        })
    }
}
