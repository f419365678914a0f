//! `#[observer]` on a function inside `system!`.

use syn::Ident;

use super::attributes::{Attributes, always_applies};
use crate::tokens::Errors;

/// Whether the function is an observer. What an observer cannot be goes into `errors`.
pub fn is_observer(attributes: &Attributes, name: &Ident, returns_bool: bool, errors: &mut Errors) -> bool {
    let Some(mark) = attributes.observer.last().map(|mark| &mark.attribute) else { return false };
    let problem = if mark.meta.require_path_only().is_err() {
        "`#[observer]` takes no options. A parameter such as `On<E>` or `OnAdd<T>` says what it observes"
    } else if !always_applies(&attributes.observer) {
        "`#[observer]` cannot be under `cfg_attr`, since a system has other parameters. Put `#[cfg]` on the function"
    } else if !attributes.parallel.is_empty() {
        "it runs for one entity at a time, so it cannot be `#[parallel]`. Remove that"
    } else if returns_bool {
        "it returns `()` or a `Result`, not `bool`. To keep an event from bubbling, call `stop()` on it"
    } else {
        return true;
    };
    errors.add(mark, format!("observer `{name}`: {problem}"));
    true
}
