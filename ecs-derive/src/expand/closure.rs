//! `system!` around a closure: an expression that checks the closure, and builds a system that owns it.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ReturnType;

use super::system::{add_top_down, argument, places};
use crate::parse::closure::Closure;
use crate::parse::system::{Role, param_name};
use crate::tokens::{Place, check, local};

pub fn expand(Closure { root, expression, system }: &Closure) -> TokenStream {
    let (private, role, errors) = (quote!(#root::__private), system.role, &system.errors);
    if !errors.is_empty() {
        return quote!({ #errors });
    }
    let mut names: Vec<_> = system.params().map(param_name).collect();
    let mut types: Vec<_> = system.params().map(|param| param.ty.to_token_stream()).collect();
    add_top_down(system, &private, &mut names, &mut types);
    let variant = format_ident!("{role:?}");
    let site = quote! {
        #private::Site {
            role: #private::Role::#variant,
            name: "closure",
            names: &[#(#names),*],
            params: &[#(<#types as #private::Param>::ACCESS),*],
        }
    };
    let (places, arguments) = places(system, &types);
    // Its types may name the parameters of the function around it, which only an inline constant can see.
    let check = check(&private, &site, &places, true);

    let slots: Vec<_> = types.iter().map(|ty| quote!(#private::Probe::<#ty>::SLOT)).collect();
    let passed = (system.params().zip(&slots).zip(&arguments))
        .map(|((param, slot), name)| argument(&private, &param.ty, &system.signature.generics, slot, name));
    // The copies of a manager share their observers, and may be on different threads.
    let is_shared = matches!(role, Role::Parallel | Role::Observer);
    // If a shared closure changes a capture, the error shows this name.
    let (closure, function) =
        (local("__closure"), local(if is_shared { "closure_that_threads_share" } else { "__function" }));
    let (holder, borrow) = if is_shared {
        (quote!(SharedClosure), quote!(#closure.get()))
    } else {
        // A system that is not parallel is called once at a time, and this borrow ends with the call.
        (quote!(SerialClosure), quote!(unsafe { #closure.get_mut() }))
    };
    let held = Place::of(expression).call(quote!(#private::build::#holder::new), expression.clone());
    let build = match (role, &system.signature.output) {
        (Role::Condition, _) => quote!(condition),
        (Role::Parallel, _) => quote!(parallel),
        (Role::Observer, ReturnType::Default) => quote!(observer),
        (Role::Observer, ReturnType::Type(_, returned)) => quote!(observer::<#returned, _>),
        (Role::System, ReturnType::Default) => quote!(system),
        (Role::System, ReturnType::Type(_, returned)) => quote!(system::<#returned, _>),
    };
    let at_start = Span::call_site().located_at(system.signature.ident.span());
    let call = quote_spanned!(at_start=> #function(#(#passed),*));
    let mut built = quote! {
        #private::build::#build(
            &::core::concat!("closure at ", ::core::file!(), ":", ::core::line!()),
            &[#(#names),*],
            (#(#slots,)*),
            #[inline(always)]
            // With `let`, that error would suggest an edit inside the macro.
            move |(#(#arguments,)*)| match #borrow {
                #function => #call,
            },
        )
    };
    // Each use of an observer has its own state already.
    if role != Role::Observer {
        built = quote!(#private::build::from_closure(::core::mem::size_of_val(&#closure) != 0, #built));
    }
    // The inner block keeps the closure out of the scope of the `use`.
    quote!({
        let #closure = #held;
        {
            #check
            use #private::NotAParam as _;
            #built
        }
    })
}
