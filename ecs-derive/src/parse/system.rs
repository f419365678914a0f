//! The functions inside `system!`.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, FnArg, PatType, Path, Result, ReturnType, Safety, Signature, Token, Type, Visibility};

use crate::root;
use crate::tokens::Errors;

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
}

pub struct System {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub signature: Signature,
    /// Left as tokens, so that rustc and editors treat it as they would in a plain `fn`.
    pub body: TokenTree,
    pub role: Role,
    /// If there are any, only a stand-in is emitted.
    pub errors: Errors,
}

impl Parse for Systems {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let root =
            if input.peek(Token![#]) && input.peek2(Token![!]) { crate_path(input)? } else { root::find() };
        let (mut systems, mut errors) = (Vec::new(), Errors::default());
        while !input.is_empty() {
            let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
            let start = input.fork();
            match input.parse().and_then(|signature| Ok((signature, body(input)?))) {
                Ok((signature, body)) => systems.push(System::new(attributes, visibility, signature, body)),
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
fn crate_path(input: ParseStream<'_>) -> Result<TokenStream> {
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

/// A type as it is written, without the wrapping of a `macro_rules!` fragment.
fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}

impl System {
    fn new(
        mut attributes: Vec<Attribute>,
        visibility: Visibility,
        signature: Signature,
        body: TokenTree,
    ) -> Self {
        let mut errors = Errors::default();
        let parallel = attributes.extract_if(.., |attribute| attribute.path().is_ident("parallel")).last();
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
            _ if is_bool => Role::Condition,
            Some(_) => Role::Parallel,
            None => Role::System,
        };
        validate(&signature, &mut errors);
        Self { attributes, visibility, signature, body, role, errors }
    }

    pub fn params(&self) -> impl Iterator<Item = &PatType> {
        self.signature.inputs.iter().filter_map(|input| match input {
            FnArg::Typed(param) => Some(param),
            FnArg::Receiver(_) => None,
        })
    }
}

fn validate(signature: &Signature, errors: &mut Errors) {
    let name = &signature.ident;
    let mut refuse = |at: &dyn ToTokens, why: &str| errors.add(at, format!("system `{name}`: {why}"));
    if let Some(word) = &signature.asyncness {
        refuse(word, "a system is a plain `fn` that ends within its tick; it cannot be `async`");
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
            FnArg::Typed(param) if matches!(bare(&param.ty), Type::ImplTrait(_)) => {
                refuse(
                    &param.ty,
                    "a parameter cannot be `impl Trait`. Name a type parameter: `fn name<T: Component>(…)`",
                );
            }
            FnArg::Typed(param) if param.attrs.iter().any(|attribute| attribute.path().is_ident("cfg")) => {
                refuse(
                    param,
                    "a parameter cannot have `#[cfg]`. Put it on the system, or on a field of a `SystemParam` struct",
                );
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
