//! The names of the instances of generic types.
//!
//! An instance is named after `core::any::type_name`, which may differ between compilers, unless
//! [`name_instance!`](crate::name_instance) has named it.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::TypeId;

use super::{ComponentInfo, InfoSource};
use crate::error::short_name;
use crate::support::OnceMap;

/// What [`name_instance!`](crate::name_instance) submits.
pub struct InstanceName {
    source: &'static InfoSource,
    name: &'static str,
    aliases: &'static [&'static str],
}

inventory::collect!(InstanceName);

impl InstanceName {
    /// Fails the build unless `source` is that of a generic type, and there is a name.
    pub const fn new(
        source: &'static InfoSource,
        name: &'static str,
        aliases: &'static [&'static str],
    ) -> Self {
        assert!(
            source.generic_key().is_some(),
            "this type is not generic; give it the option `name = \"…\"`"
        );
        assert!(!name.is_empty(), "a name cannot be empty");
        Self { source, name, aliases }
    }
}

/// The instances that have been named. One may come several times.
pub(super) fn named() -> impl Iterator<Item = &'static ComponentInfo> {
    inventory::iter::<InstanceName>().map(|named| named.source.get())
}

/// Gives the new record of an instance its name. `key` is its [`InfoSource::generic_key`].
pub(super) fn set_name(info: &mut ComponentInfo, key: (TypeId, u64)) {
    // These own the text, so that a thread that loses the race to make the record leaks none.
    static WITH_ARGUMENTS: OnceMap<(TypeId, u64), Vec<String>, 64> = OnceMap::new();
    static ALIASES: OnceMap<(TypeId, u64), Vec<&str>, 64> = OnceMap::new();

    let arguments = short_name(info.path().find('<').map_or("", |start| &info.path()[start..]));
    let names = [&info.name].into_iter().chain(info.aliases);
    let with_arguments = WITH_ARGUMENTS.insert(key, names.map(|name| format!("{name}{arguments}")).collect());
    info.name = &with_arguments[0];

    let given = inventory::iter::<InstanceName>().filter(|named| named.source.generic_key() == Some(key));
    let Some(name) = given.clone().map(|named| named.name).min() else { return };
    // Every name that the instance would have had is still accepted.
    let mut aliases = info.aliases.to_vec();
    aliases.extend(with_arguments.iter().map(String::as_str));
    aliases.extend(given.flat_map(|named| named.aliases.iter().copied().chain([named.name])));
    aliases.retain(|&alias| alias != name);
    aliases.sort_unstable();
    aliases.dedup();
    (info.name, info.aliases) = (name, ALIASES.insert(key, aliases));
}
