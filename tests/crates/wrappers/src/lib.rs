//! Procedural macros that stand in for those of other libraries.

use proc_macro::{Delimiter, Group, TokenStream, TokenTree};

/// Makes a function call `entered("its name")` first, as a tracing attribute does.
#[proc_macro_attribute]
pub fn traced(_: TokenStream, function: TokenStream) -> TokenStream {
    let mut tokens: Vec<_> = function.into_iter().collect();
    let name = tokens.iter().skip_while(|token| token.to_string() != "fn").nth(1).expect("a function");
    let mut body: TokenStream = format!("entered(\"{name}\");").parse().expect("a statement");
    let Some(TokenTree::Group(own)) = tokens.pop() else { panic!("a function ends with its body") };
    body.extend(own.stream());
    tokens.push(TokenTree::Group(Group::new(Delimiter::Brace, body)));
    tokens.into_iter().collect()
}
