//! `#[derive(Component)]`, `Resource`, `Event` and `Relation`: a subject for the compile-time
//! check, a record for run time, and a registration.
//!
//! The record and the rules need items of their own, which could capture a name. So the types and
//! expressions in the options stand in an impl of `UserCode`, in the user's scope, and those items
//! refer to its constants.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Fields, Generics, Member, parse_quote};

use super::{deref, freeze, remap, saving};
use crate::parse::described::{Kind, Options};
use crate::tokens::{Errors, FreshNames, Place, replace_self, source_text};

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
    let deref = deref::expand(input, &options, &mut errors);
    let (root, own_trait) = (options.root.clone(), format_ident!("{kind:?}"));
    let generic = !input.generics.params.is_empty();
    let own_trait = quote!(#root::#own_trait);
    let described = Described { kind, input, options, own_trait, private: quote!(#root::__private), generic };

    let Described { own_trait, private, .. } = &described;
    let generics = described.generics();
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let name = &input.ident;
    let (subject, record) = (described.subject(), described.record());
    let (rules, index) = (described.rule_checks(), described.index(&generics));
    let user_code = described.user_code(&generics);
    let tracked = (kind == Kind::Resource && described.options.has("track")).then(|| {
        quote! {
            #[automatically_derived]
            impl #parameters #root::TrackedResource for #name #arguments #bounds { const __DERIVED: () = (); }
        }
    });
    let bubbles = described.options.bubbles.as_ref().map(|relation| {
        let root = &described.options.root;
        quote! {
            const __BUBBLES: ::core::option::Option<&'static #private::InfoSource> =
                ::core::option::Option::Some(<#relation as #root::Relation>::__INFO);
        }
    });
    let registration = (!generic).then(|| {
        let record = format_ident!("{}", kind.word());
        quote!(#private::submit!(#private::Registration(#private::build::#record::<#name>));)
    });
    quote! {
        #errors
        #[automatically_derived]
        unsafe impl #parameters #own_trait for #name #arguments #bounds {
            const __SUBJECT: &'static #private::Subject = #subject;
            const __INFO: &'static #private::InfoSource = #record;
            #bubbles
        }
        #user_code
        #rules
        #index
        #tracked
        #deref
        #registration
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
        if let Some(relation) = &options.bubbles {
            bounds.push(parse_quote!(#relation: #root::Relation));
        }
        for implemented in &options.implements {
            bounds.push(parse_quote!(Self: #implemented));
        }
        generics
    }

    /// The trait whose constants hold the user's types and expressions.
    fn user_trait(&self) -> TokenStream {
        let (private, kind) = (&self.private, self.kind as u8);
        quote!(#private::build::UserCode<#kind>)
    }

    fn user_code(&self, generics: &Generics) -> Option<TokenStream> {
        let Self { options, private, .. } = self;
        let Options { requires, excludes, implements, .. } = options;
        let mut constants = TokenStream::new();
        if !requires.is_empty() || !excludes.is_empty() {
            constants.extend(quote! {
                const RULES: #private::Rules = #private::Rules {
                    requires: &[#(<#requires as #private::build::Required>::SUBJECT),*],
                    excludes: &[#(<#excludes as #private::build::Excluded>::SUBJECT),*],
                };
            });
        }
        for (name, hook) in [(quote!(ON_ADD), &options.on_add), (quote!(ON_REMOVE), &options.on_remove)] {
            constants.extend(hook.iter().map(|hook| {
                quote! {
                    const #name: ::core::option::Option<&'static #private::HookFn> = ::core::option::Option::Some(
                        &#private::HookFn::new(const { &#private::HookFn::typed::<Self>(#hook) })
                    );
                }
            }));
        }
        if !implements.is_empty() {
            let casts = implements.iter().map(|implemented| {
                let cast = quote_spanned!(implemented.span()=> |__value| __value);
                quote!(#private::Cast::new::<Self, dyn #implemented>(#cast, #cast))
            });
            constants.extend(quote!(const CASTS: &'static [#private::Cast] = &[#(#casts),*];));
        }
        if !options.from.is_empty() {
            let saving = saving::value(self.kind, options, self.is_free_unit(), |at| Ident::new("Self", at));
            constants.extend(quote!(const SAVING: #private::build::ErasedSaving = #saving;));
        }
        (!constants.is_empty()).then(|| {
            let (parameters, arguments, bounds) = generics.split_for_impl();
            let (name, user_trait) = (&self.input.ident, self.user_trait());
            quote! {
                #[automatically_derived]
                impl #parameters #user_trait for #name #arguments #bounds { #constants }
            }
        })
    }

    /// Whether it is a struct with no fields that any code which can name it can make. Whether it
    /// has a `Drop` is left to the compiler.
    fn is_free_unit(&self) -> bool {
        matches!(&self.input.data, Data::Struct(data) if data.fields.is_empty())
            && !self.input.attrs.iter().any(|attribute| attribute.path().is_ident("non_exhaustive"))
    }

    fn subject(&self) -> TokenStream {
        let Self { options, private, input, .. } = self;
        let name = &options.name;
        let (mut hasher, place) = (DefaultHasher::new(), input.ident.span().unwrap());
        (self.kind as u8, input.ident.to_string(), place.line(), place.column(), version()).hash(&mut hasher);
        let seed = proc_macro2::Literal::u64_unsuffixed(hasher.finish());
        let function = format_ident!("{}_subject", self.kind.word());
        let mut subject = quote!(#private::build::#function::<Self>(#name, #seed, ::core::module_path!()));
        for param in input.generics.const_params().map(|param| &param.ident) {
            subject.extend(quote!(.with_const(#param as ::core::primitive::u128)));
        }
        let flags = [
            ("generic", input.generics.type_params().next().is_some()),
            ("sparse", self.kind == Kind::Component && (options.has("sparse") || options.is_unsaved())),
            ("tracked", options.has("track")),
            ("immutable", options.has("immutable") || options.has("index")),
            ("unsaved", options.is_unsaved()),
        ];
        for flag in flags.into_iter().filter(|flag| flag.1).map(|flag| format_ident!("{}", flag.0)) {
            subject.extend(quote!(.#flag()));
        }
        if self.kind == Kind::Relation {
            let rules = ["single", "acyclic", "cascade"].map(|flag| options.has(flag));
            subject.extend(quote!(.link_rules(#(#rules),*)));
        }
        let (requires, excludes) = (&options.requires, &options.excludes);
        if requires.is_empty() && excludes.is_empty() {
            return quote!(&#subject);
        }
        let user_trait = self.user_trait();
        let rules = quote!(<Self as #user_trait>::RULES);
        if self.generic {
            return quote!(&#subject.with_rules(const { &#rules }));
        }
        // In a static, so that rules can form a cycle.
        let rules = replace_self(rules, &input.ident);
        quote!({
            static __RULES: #private::Rules = #rules;
            let __subject = #subject;
            &unsafe { __subject.with_rules_at(&raw const __RULES) }
        })
    }

    /// The type as its record names it, with errors reported `at` a place. Unless the type is
    /// generic, the record is built in a function of its own, which has no `Self`.
    fn own_type(&self, at: Span) -> Ident {
        let mut name = if self.generic { Ident::new("Self", at) } else { self.input.ident.clone() };
        name.set_span(name.span().located_at(at));
        name
    }

    fn record(&self) -> TokenStream {
        // A short name, because `cargo check` pays for each segment of each path.
        let Self { options, own_trait, private: full, input: DeriveInput { ident, generics, .. }, .. } = self;
        let private = FreshNames::beside(quote!(#ident #generics #full)).get("__ecs");
        let this = self.own_type(Span::call_site());
        let fields = match &self.input.data {
            Data::Struct(data) => Some(&data.fields),
            _ => None,
        };
        let names = fields.into_iter().flat_map(Fields::members).map(|member| match member {
            Member::Named(name) => name.unraw().to_string(),
            Member::Unnamed(index) => index.index.to_string(),
        });
        let unit = fields.is_some_and(Fields::is_empty);
        let clone = match options.flag("clone") {
            Some(at) => {
                let own = self.own_type(at.span());
                quote!(#private::Cloner::<#own>::CLONE)
            }
            None => quote!(#private::Detect::<#this>::CLONE),
        };
        let debug = match options.flag("debug") {
            Some(at) => {
                let own = self.own_type(at.span());
                quote!(#private::Debugger::<#own>::DEBUG)
            }
            None => quote!(#private::Detect::<#this>::DEBUG),
        };
        let as_unit = self.is_free_unit().then(|| quote!(.or(#private::Cloner::unit(|| #this {}))));
        let version = version();
        let mut record = quote! {
            #private::build::describe(
                <#this as #own_trait>::__SUBJECT, #version, &[#(#names),*],
                #private::Detect::<#this>::COPY, #clone #as_unit, #debug,
            )
        };
        record.extend(self.settings(unit));
        if matches!(self.kind, Kind::Component | Kind::Relation) {
            record.extend(remap::setting(self.input, &quote!(#this), &quote!(#private)));
            record.extend(freeze::setting(self.input, &quote!(#this), &quote!(#private)));
        }
        if !options.from.is_empty() {
            let user_trait = self.user_trait();
            record.extend(quote!(.saving(<#this as #user_trait>::SAVING)));
        } else if self.kind != Kind::Event {
            let saving = saving::value(self.kind, options, self.is_free_unit(), |at| self.own_type(at));
            record.extend(quote!(.saving(#saving)));
        }
        // Only a struct with fields is worth splitting into lanes.
        let may_be_tiled = self.kind == Kind::Component && fields.is_some() && !unit;
        let not_plain = may_be_tiled.then(|| quote!(, NotPlain as _));
        let lanes = may_be_tiled.then(|| quote!(.with_lanes(#private::Plain::<#this>::LANES)));
        if self.generic {
            let kind = format_ident!("{}", format!("{:?}", self.kind));
            return quote!({
                use #full::{self as #private, NotDetected as _ #not_plain};
                let __describe: fn() -> #private::ComponentInfo = || {
                    let __described = #record;
                    unsafe { __described.finish() }
                };
                &unsafe { #private::InfoSource::generic::<#this>(#private::Kind::#kind, __describe) #lanes }
            });
        }
        // Inside the function its bounds hold, so a type that lacks one gets one error, at the call.
        let (name, assumed) = (&self.input.ident, format_ident!("Assume{}", format!("{:?}", self.kind)));
        let key = self.index_types().map(|(key, _)| quote!(+ #private::build::#key));
        let call = match options.flag("index") {
            Some(at) => quote_spanned!(at.span()=> __describe()),
            None => quote!(__describe()),
        };
        quote!({
            use #full::{self as #private, NotDetected as _ #not_plain};
            const fn __describe<'__a>() -> #private::ComponentInfo
            where for<'__b> #name: #private::build::#assumed<'__a> #key {
                let __described = #record;
                unsafe { __described.finish() }
            }
            static __RECORD: #private::ComponentInfo = #call;
            &unsafe { #private::InfoSource::in_static(&__RECORD) #lanes }
        })
    }

    /// The calls on `Describe` for the options that are given.
    fn settings(&self, unit: bool) -> TokenStream {
        let (options, user_trait) = (&self.options, self.user_trait());
        let this = self.own_type(Span::call_site());
        let Options { aliases, implements, .. } = options;
        let unique = options.has("unique");
        let mut settings = TokenStream::new();
        if unit {
            settings.extend(quote!(.unit()));
        }
        if !aliases.is_empty() {
            settings.extend(quote!(.aliases(&[#(#aliases),*])));
        }
        settings.extend(options.keep.map(|count| quote!(.keep(#count))));
        if options.has("expires") {
            settings.extend(quote!(.expires()));
        }
        if options.has("transient") {
            settings.extend(quote!(.transient()));
        }
        if options.on_add.is_some() {
            settings.extend(quote!(.on_add(<#this as #user_trait>::ON_ADD.unwrap())));
        }
        if options.on_remove.is_some() {
            settings.extend(quote!(.on_remove(<#this as #user_trait>::ON_REMOVE.unwrap())));
        }
        if options.has("index") {
            settings.extend(quote!(.index(#unique)));
        }
        if !implements.is_empty() {
            settings.extend(quote!(.casts(<#this as #user_trait>::CASTS)));
        }
        settings
    }

    /// What only the compiler can see of the rules: the options and rules of the types they name.
    fn rule_checks(&self) -> Option<TokenStream> {
        let Self { options, private, .. } = self;
        let name = &self.input.ident;
        let first = options.requires.iter().chain(&options.excludes).next().filter(|_| !self.generic)?;
        let required = options.requires.iter().enumerate().map(|other| (other, "require", quote!(requires)));
        let excluded = options.excludes.iter().enumerate().map(|other| (other, "exclude", quote!(excludes)));
        let user_trait = self.user_trait();
        let saved = required.chain(excluded).map(|((position, other), verb, list)| {
            let message = format!(
                "`{name}` cannot {verb} `{}`, which is `transient` or `no_save`: a restore or a load could \
                 then break the rule",
                source_text(other)
            );
            let arguments = quote!(<#name as #user_trait>::RULES.#list[#position], #message);
            Place::of(other).call(quote!(#private::assert_saved), arguments)
        });
        let possible = Place::of(options.excludes.first().unwrap_or(first))
            .call(quote!(#private::build::assert_possible::<#name>), quote!());
        Some(quote!(const _: () = { #(#saved;)* #possible; };))
    }

    /// The trait that the type's index needs, and the index.
    fn index_types(&self) -> Option<(TokenStream, TokenStream)> {
        match (self.options.has("index"), self.options.has("ordered")) {
            (false, _) => None,
            (true, false) => Some((quote!(HashKey), quote!(HashIndex))),
            (true, true) => Some((quote!(OrderedKey), quote!(OrderedIndex))),
        }
    }

    fn index(&self, generics: &Generics) -> Option<TokenStream> {
        let (name, root, private) = (&self.input.ident, &self.options.root, &self.private);
        let (key, index) = self.index_types()?;
        // Under `for`, a false bound is no error here; the record reports it, once.
        let mut generics = generics.clone();
        generics.make_where_clause().predicates.push(parse_quote!(for<'__a> Self: #private::build::#key));
        let (parameters, arguments, bounds) = generics.split_for_impl();
        Some(quote! {
            #[automatically_derived]
            impl #parameters #root::Indexed for #name #arguments #bounds {
                type __Index = #private::#index<Self>;
            }
        })
    }
}

/// The version of the user's crate, which tells apart the types of two versions in one program.
fn version() -> String {
    std::env::var("CARGO_PKG_VERSION").unwrap_or_default()
}
