//! The component types of the whole program, by name.
//!
//! Each derive on a type that is not generic registers it before `main` starts. A generic type is
//! known only to the managers that have used it, or were told of it by
//! [`register`](crate::EntityManager::register), unless [`name_instance!`](crate::name_instance) names it.

use alloc::vec::Vec;

use crate::error::{Error, Result};
use crate::support::OnceMap;
use crate::types::{ComponentInfo, Kind};

type Info = &'static ComponentInfo;

/// What a derive submits.
#[doc(hidden)]
pub struct Registration(pub fn() -> &'static ComponentInfo);

inventory::collect!(Registration);

/// The registered types of one kind.
struct Catalogue {
    types: Vec<Info>,
    /// Every name, alias and path, sorted.
    names: Vec<(&'static str, Info)>,
}

fn catalogue(kind: Kind) -> &'static Catalogue {
    static CATALOGUES: OnceMap<u64, Catalogue, 4> = OnceMap::new();
    CATALOGUES.get(kind as u64).unwrap_or_else(|| {
        let all = inventory::iter::<Registration>().map(|registration| (registration.0)());
        let mut types: Vec<Info> =
            all.chain(super::instance::named()).filter(|info| info.kind() == kind).collect();
        types.sort_unstable_by(|a, b| a.order(b));
        types.dedup();
        let mut names: Vec<_> =
            types.iter().flat_map(|&info| names_of(info).map(move |name| (name, info))).collect();
        names.sort_by_key(|&(name, _)| name);
        CATALOGUES.insert(kind as u64, Catalogue { types, names })
    })
}

fn names_of(info: Info) -> impl Iterator<Item = &'static str> {
    [info.name(), info.path(), info.subject.name].into_iter().chain(info.aliases().iter().copied())
}

/// The arguments of a generic type may follow an alias, as they follow its name.
fn is_named(info: Info, name: &str) -> bool {
    let bare = info.name().strip_prefix(info.subject.name).and_then(|arguments| name.strip_suffix(arguments));
    names_of(info).any(|own| own == name) || bare.is_some_and(|bare| info.aliases().contains(&bare))
}

/// Every registered component type, sorted by name.
///
/// [`Disabled`](crate::Disabled), which is a state of an entity and not its data, is left out. [`find`] knows it.
pub fn components() -> impl ExactSizeIterator<Item = &'static ComponentInfo> + Clone {
    Vec::from_iter(all(Kind::Component).filter(|info| !info.subject.is_disabled())).into_iter()
}

/// The registered component type with this name, alias or full path.
///
/// # Errors
/// [`Error::UnknownComponent`] or [`Error::AmbiguousName`].
pub fn find(name: &str) -> Result<&'static ComponentInfo> {
    resolve(Kind::Component, name, &[])
}

pub(crate) fn all(kind: Kind) -> impl ExactSizeIterator<Item = Info> + Clone {
    catalogue(kind).types.iter().copied()
}

/// The types that are called `name`, among those of the registry and those that a manager has `used`.
/// One may come several times.
pub(crate) fn candidates<'a>(
    kind: Kind,
    name: &'a str,
    used: &'a [Info],
) -> impl Iterator<Item = Info> + Clone {
    let names = &catalogue(kind).names;
    let from = &names[names.partition_point(|&(other, _)| other < name)..];
    let registered = from.iter().take_while(move |&&(other, _)| other == name).map(|&(_, info)| info);
    // What a manager has used is in the registry too, unless it is generic or registration is absent.
    let unregistered = registered.clone().all(ComponentInfo::is_built_in);
    let used = used.iter().copied().filter(move |info| unregistered || info.is_generic());
    registered.chain(used.filter(move |&info| is_named(info, name)))
}

/// A user's type wins over a built-in one, and a name over an alias.
pub(crate) fn resolve(kind: Kind, name: &str, used: &[Info]) -> Result<Info> {
    let rank = |info: &Info| (info.is_built_in(), info.name() != name && info.path() != name);
    let found = candidates(kind, name, used);
    let Some(best) = found.clone().min_by_key(rank) else {
        let names = all(kind).chain(used.iter().copied()).map(ComponentInfo::name);
        return Err(Error::UnknownComponent { name: name.into(), suggestion: nearest(name, names) });
    };
    let tied = found.filter(|info| rank(info) == rank(&best));
    if tied.clone().all(|info| info == best) {
        return Ok(best);
    }
    let mut tied: Vec<_> = tied.collect();
    tied.sort_unstable_by(|a, b| a.order(b));
    tied.dedup();
    Err(Error::AmbiguousName { name: name.into(), candidates: tied.iter().map(|info| info.path()).collect() })
}

/// The name that is fewest edits from `name`, ignoring ASCII case, if it is near enough to be a slip.
pub(crate) fn nearest<'a>(name: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let (limit, name) = ((name.len() / 3).max(2), name.to_ascii_lowercase());
    let near = names.filter(|other| other.len().abs_diff(name.len()) <= limit);
    near.map(|other| (textdistance::str::levenshtein(&name, &other.to_ascii_lowercase()), other))
        .filter(|&(edits, _)| edits <= limit)
        .min()
        .map(|(_, other)| other)
}
