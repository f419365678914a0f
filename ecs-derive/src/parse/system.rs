//! The functions inside `system!`.

use std::slice;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{
    Attribute, FnArg, GenericArgument, Pat, PatType, Path, PathArguments, Result, ReturnType, Safety,
    Signature, Token, Type, Visibility, parse_quote,
};

use super::attributes::{Attributes, always_applies, any_applies};
use super::observer::is_observer;
use crate::root;
use crate::tokens::{Errors, source_text};

const MAX_PARAMS: usize = 16;

pub struct Systems {
    pub root: TokenStream,
    pub systems: Vec<System>,
    pub errors: Errors,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    System,
    Parallel,
    Condition,
    Observer,
}

pub struct System {
    pub attributes: Attributes,
    pub visibility: Visibility,
    pub signature: Signature,
    /// Left as tokens, so that rustc and editors treat it as they would in a plain `fn`.
    pub body: TokenTree,
    pub role: Role,
    /// The relation of each `#[top_down]`. The analysis refuses a second.
    pub top_down: Vec<Type>,
    /// If there are any, only a stand-in is emitted.
    pub errors: Errors,
}

impl Parse for Systems {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let root =
            if input.peek(Token![#]) && input.peek2(Token![!]) { crate_path(input)? } else { root::find() };
        let (mut systems, mut errors) = (Vec::new(), Errors::default());
        while !input.is_empty() {
            let (attributes, visibility) =
                (input.call(Attribute::parse_outer)?, input.parse::<Visibility>()?);
            let start = input.fork();
            match input.parse().and_then(|signature| Ok((signature, body(input)?))) {
                Ok((signature, body)) => {
                    for (conditions, signature) in configurations(signature) {
                        let mut sorted = Attributes::default();
                        attributes.iter().cloned().chain(conditions).for_each(|one| sorted.add(one));
                        for attributes in parallel_or_not(sorted) {
                            systems.push(System::new(
                                attributes,
                                visibility.clone(),
                                signature.clone(),
                                body.clone(),
                            ));
                        }
                    }
                }
                Err(error) => {
                    let words =
                        "`system!` takes only functions: `fn name(parameters) { … }`. Move this outside it";
                    errors.push(if start.peek(Token![fn]) { error } else { start.error(words) });
                    skip_item(input)?;
                }
            }
        }
        Ok(Self { root, systems, errors })
    }
}

/// `#![crate = path]`.
pub fn crate_path(input: ParseStream<'_>) -> Result<TokenStream> {
    let content;
    (input.parse::<Token![#]>()?, input.parse::<Token![!]>()?, syn::bracketed!(content in input));
    content
        .parse::<Token![crate]>()
        .map_err(|_| content.error("the one option here is `#![crate = path]`"))?;
    content.parse::<Token![=]>()?;
    Ok(content.parse::<Path>()?.into_token_stream())
}

fn body(input: ParseStream<'_>) -> Result<TokenTree> {
    if input.peek(syn::token::Brace) {
        input.parse()
    } else {
        Err(input.error("a system needs a body: `{ … }`"))
    }
}

fn skip_item(input: ParseStream<'_>) -> Result<()> {
    while !input.is_empty() {
        let ends = input.peek(Token![;]) || input.peek(syn::token::Brace);
        input.parse::<TokenTree>()?;
        if ends {
            input.parse::<Option<Token![;]>>()?;
            break;
        }
    }
    Ok(())
}

/// The signature for each outcome of the `#[cfg]`s on its parameters, with the attributes that
/// select it. A macro is not told which of them hold.
fn configurations(signature: Signature) -> Vec<(Vec<Attribute>, Signature)> {
    fn condition(attribute: &Attribute) -> Option<&TokenStream> {
        attribute.meta.require_list().ok().filter(|list| list.path.is_ident("cfg")).map(|list| &list.tokens)
    }
    let first = signature.inputs.iter().find_map(|input| match input {
        FnArg::Typed(param) => param.attrs.iter().find_map(condition).cloned(),
        FnArg::Receiver(_) => None,
    });
    let Some(first) = first else { return vec![(Vec::new(), signature)] };
    let is_first =
        |attribute: &Attribute| condition(attribute).is_some_and(|own| own.to_string() == first.to_string());
    let mut all = Vec::new();
    for (holds, selector) in
        [(true, parse_quote!(#[cfg(#first)])), (false, parse_quote!(#[cfg(not(#first))]))]
    {
        let inputs = signature.inputs.iter().cloned().filter_map(|mut input| {
            let FnArg::Typed(param) = &mut input else { return Some(input) };
            let depends = param.attrs.extract_if(.., |attribute| is_first(attribute)).count() > 0;
            (holds || !depends).then_some(input)
        });
        for (mut selectors, signature) in
            configurations(Signature { inputs: inputs.collect(), ..signature.clone() })
        {
            selectors.push(Attribute::clone(&selector));
            all.push((selectors, signature));
        }
    }
    all
}

/// The attributes for each outcome of `#[cfg_attr(…, parallel)]`, with the `cfg` that selects it.
fn parallel_or_not(mut attributes: Attributes) -> Vec<Attributes> {
    if attributes.parallel.is_empty() || always_applies(&attributes.parallel) {
        return vec![attributes];
    }
    let predicate = any_applies(&attributes.parallel);
    let mut serial = Attributes { parallel: Vec::new(), ..attributes.clone() };
    serial.add(parse_quote!(#[cfg(not(#predicate))]));
    attributes.add(parse_quote!(#[cfg(#predicate)]));
    vec![attributes, serial]
}

/// A type as it is written, without the wrapping of a `macro_rules!` fragment.
pub fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}

impl System {
    pub fn new(
        attributes: Attributes,
        visibility: Visibility,
        signature: Signature,
        body: TokenTree,
    ) -> Self {
        let mut errors = Errors::default();
        let parallel = attributes.parallel.last().map(|parallel| &parallel.attribute);
        let returned = match &signature.output {
            ReturnType::Type(_, ty) => {
                Some(bare(ty)).filter(|ty| !matches!(ty, Type::Tuple(unit) if unit.elems.is_empty()))
            }
            ReturnType::Default => None,
        };
        let is_bool = matches!(returned, Some(Type::Path(ty)) if ty.path.segments.last().is_some_and(|s| s.ident == "bool"));
        let name = &signature.ident;
        if let Some(attribute) =
            parallel.as_ref().filter(|attribute| attribute.meta.require_path_only().is_err())
        {
            errors.add(attribute, "`#[parallel]` takes no options");
        }
        if let (Some(_), Some(ty)) = (&parallel, returned) {
            errors.add(ty, format!("system `{name}`: a `#[parallel]` system returns `()`. Report through `ParCommands`, or remove `#[parallel]`"));
        }
        let role = match parallel {
            _ if is_observer(&attributes, name, is_bool, &mut errors) => Role::Observer,
            _ if is_bool => Role::Condition,
            Some(_) => Role::Parallel,
            None => Role::System,
        };
        validate(&signature, &mut errors);
        let top_down = top_down(&attributes, &signature, &mut errors);
        let mut system = Self { attributes, visibility, signature, body, role, top_down, errors };
        if let Some(error) = system.generic_conflict().filter(|_| system.errors.is_empty()) {
            system.errors.push(error);
        }
        system
    }

    /// The compile-time check cannot compare type arguments, but two that are spelt alike are equal.
    fn generic_conflict(&self) -> Option<syn::Error> {
        let borrows: Vec<_> =
            self.params().filter_map(|param| Some((param, generic_borrow(&param.ty)?))).collect();
        let verb = |writes| if writes { "writes" } else { "reads" };
        borrows.iter().enumerate().find_map(|(position, (later, (ty, writes)))| {
            let (earlier, (_, wrote)) =
                borrows[..position].iter().find(|(_, other)| other.0 == *ty && (other.1 || *writes))?;
            let message = format!(
                "system `{}`: `{}` {} `{ty}` and `{}` {} it{}, on the same entity.\nTake it once: `&mut` reads too.",
                self.signature.ident.unraw(),
                param_name(earlier),
                verb(*wrote),
                param_name(later),
                verb(*writes),
                if wrote == writes { " too" } else { "" },
            );
            Some(syn::Error::new_spanned(later, message))
        })
    }

    pub fn params(&self) -> impl Iterator<Item = &PatType> {
        self.signature.inputs.iter().filter_map(|input| match input {
            FnArg::Typed(param) => Some(param),
            FnArg::Receiver(_) => None,
        })
    }
}

/// The relations of `#[top_down(R)]`, each of which becomes a parameter.
fn top_down(attributes: &Attributes, signature: &Signature, errors: &mut Errors) -> Vec<Type> {
    let mut relations = Vec::new();
    for conditional in &attributes.top_down {
        let problem = match conditional.attribute.parse_args() {
            _ if !always_applies(slice::from_ref(conditional)) => {
                "`#[top_down]` cannot stand in `cfg_attr`. Put `#[cfg]` on two versions of the system"
            }
            _ if signature.inputs.len() + relations.len() == MAX_PARAMS => {
                "a `#[top_down]` system takes at most 15 parameters. Group some in a tuple or a `SystemParam` struct"
            }
            Ok(relation) => {
                relations.push(relation);
                continue;
            }
            Err(_) => "`#[top_down]` takes one relation, as in `#[top_down(ChildOf)]`",
        };
        errors.add(&conditional.attribute, format!("system `{}`: {problem}", signature.ident));
    }
    relations
}

/// What a message calls a parameter: its name, or if it has none its type.
pub fn param_name(param: &PatType) -> String {
    match &*param.pat {
        Pat::Ident(pattern) => pattern.ident.unraw().to_string(),
        Pat::Wild(_) => source_text(&param.ty),
        pattern => source_text(pattern),
    }
}

/// For `&T<…>` or `&mut T<…>`: the borrowed type, and whether it is written.
fn generic_borrow(ty: &Type) -> Option<(String, bool)> {
    let Type::Reference(reference) = bare(ty) else { return None };
    let Type::Path(target) = bare(&reference.elem) else { return None };
    let text = (!target.path.segments.last()?.arguments.is_none()).then(|| source_text(target))?;
    // `$crate` is spelt alike in every crate.
    (!text.contains('$')).then(|| (text, reference.mutability.is_some()))
}

pub fn is_static_borrow(ty: &Type) -> bool {
    matches!(bare(ty), Type::Reference(to) if to.lifetime.as_ref().is_some_and(|life| life.ident == "static"))
}

fn has_impl_trait(ty: &Type) -> bool {
    match bare(ty) {
        Type::ImplTrait(_) => true,
        Type::Reference(reference) => has_impl_trait(&reference.elem),
        Type::Tuple(tuple) => tuple.elems.iter().any(has_impl_trait),
        Type::Path(path) => path.path.segments.iter().any(|segment| {
            let PathArguments::AngleBracketed(list) = &segment.arguments else { return false };
            list.args
                .iter()
                .any(|argument| matches!(argument, GenericArgument::Type(ty) if has_impl_trait(ty)))
        }),
        _ => false,
    }
}

fn validate(signature: &Signature, errors: &mut Errors) {
    let name = &signature.ident;
    let mut refuse = |at: &dyn ToTokens, why: &str| errors.add(at, format!("system `{name}`: {why}"));
    if let Some(word) = &signature.asyncness {
        refuse(
            word,
            "a system is a plain `fn` that ends within its tick; it cannot be `async`. Poll the work from a resource",
        );
    }
    if let Safety::Unsafe(word) = &signature.safety {
        refuse(
            word,
            "a system is a plain `fn` that a schedule calls; it cannot be `unsafe`. Use an `unsafe` block inside",
        );
    }
    if let Some(word) = &signature.constness {
        refuse(word, "a system is a plain `fn`; it cannot be `const`");
    }
    if let Some(abi) = &signature.abi {
        refuse(abi, "a system is a plain `fn`; it cannot be `extern`");
    }
    for (position, input) in signature.inputs.iter().enumerate() {
        match input {
            FnArg::Receiver(receiver) => {
                refuse(
                    receiver,
                    "a system has no `self`. Keep its state in a `Local<T>`, or implement the `System` trait",
                );
            }
            FnArg::Typed(param) if has_impl_trait(&param.ty) => {
                refuse(
                    &param.ty,
                    "a parameter cannot be `impl Trait`. Name a type parameter: `fn name<T: Component>(…)`",
                );
            }
            FnArg::Typed(param) if is_static_borrow(&param.ty) => {
                refuse(&param.ty, "a parameter is lent for one call, not for `'static`. Remove the lifetime");
            }
            _ if position == MAX_PARAMS => {
                refuse(
                    input,
                    "a system takes at most 16 parameters. Group some in a tuple or a `SystemParam` struct",
                );
            }
            FnArg::Typed(_) => {}
        }
    }
}
