//! The sentence that each error prints.

use alloc::string::String;
use core::fmt;

use super::{Error, short_name};

/// A query's type without the empty filters that `.filter::<F>()` builds on.
fn query_name(full: &str) -> String {
    let mut name = short_name(full).replace(", ())", ")");
    while let Some(start) = name.find("((), ") {
        name.replace_range(start..start + "((), ".len(), "(");
        unwrap_single(&mut name, start);
    }
    unwrap_single(&mut name, 0);
    name
}

/// Drops the parentheses that open at `start`, if they hold one type.
fn unwrap_single(name: &mut String, start: usize) {
    let Some(inner) = name[start..].strip_prefix('(') else { return };
    let mut depth = 0;
    let end = inner.find(|letter| {
        depth += i32::from("(<[".contains(letter)) - i32::from(")>]".contains(letter));
        depth < 0 || depth == 0 && letter == ','
    });
    if let Some(end) = end.filter(|&end| end > 0 && inner[end..].starts_with(')')) {
        name.remove(start + 1 + end);
        name.remove(start);
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Frozen => f.write_str("the manager is frozen; call `unfreeze` before changing it"),
            Self::NoSuchEntity { entity } => write!(f, "entity {entity} is not alive"),
            Self::WrongManager { entity, expected, found } => {
                match entity {
                    Some(entity) => write!(f, "entity {entity}")?,
                    None => f.write_str("this state")?,
                }
                write!(f, " belongs to a manager with tag {found}, and this manager has tag {expected}")
            }
            Self::InvalidId { text } => {
                write!(f, "{text:?} is not an entity id; write one as `12v1`, or `12v1@3` with a tag")
            }
            Self::MissingComponent { entity, component } => write!(f, "entity {entity} has no `{component}`"),
            Self::MissingResource { resource, system } => {
                match system {
                    Some(system) => write!(f, "system `{system}` needs the resource `{resource}`")?,
                    None => write!(f, "there is no resource `{resource}`")?,
                }
                f.write_str(match *resource {
                    "ecs::Time" => "; only the systems of an `App` have it",
                    name if name.starts_with("State<") => {
                        "; add a state with `App::add_state`, and any other resource with `insert_resource`"
                    }
                    _ => "; add it with `insert_resource`",
                })
            }
            Self::ResourceLent { resource } => {
                write!(f, "the resource `{resource}` is lent out; make this call outside `with_resource`")
            }
            Self::MissingNonSend { name } => {
                write!(
                    f,
                    "there is no non-`Send` value `{}`; add it with `insert_non_send`",
                    short_name(name)
                )
            }
            Self::WrongThread { name } => write!(
                f,
                "the non-`Send` value `{}` belongs to the thread that inserted it, and this is another; use \
                 it, and run the systems that take it, on that thread",
                short_name(name)
            ),
            Self::MissingRelation { source, relation, target } => {
                write!(f, "there is no `{relation}` link from {source} to {target}")
            }
            Self::UnknownComponent { name, suggestion } => {
                write!(f, "no component is named `{name}`")?;
                if let Some(nearest) = suggestion {
                    return write!(f, "; did you mean `{nearest}`?");
                }
                f.write_str(
                    " (A generic type, one from a crate that the program never refers to, and any type on a \
                     platform without start-up constructors needs `world.register::<T>()` first. The \
                     linker drops types from a static library unless it is linked with `--whole-archive`.)",
                )
            }
            Self::UnknownResource { name, suggestion } | Self::UnknownRelation { name, suggestion } => {
                let kind = if matches!(self, Self::UnknownResource { .. }) { "resource" } else { "relation" };
                write!(f, "no {kind} is named `{name}`")?;
                suggestion.map_or(Ok(()), |nearest| write!(f, "; did you mean `{nearest}`?"))
            }
            Self::AmbiguousName { name, candidates } => {
                write!(f, "several types are named `{name}`; use a full path: `{}`", candidates.join("`, `"))
            }
            Self::InvalidSpace { component, length } => {
                write!(
                    f,
                    "the space of `{component}` cannot have a cell or size of {length}: give a finite length above zero"
                )
            }
            Self::Conflict { message } | Self::Unsupported { message } => f.write_str(message),
            Self::NoMatch { entity, query, mismatch } => {
                write!(f, "entity {entity} does not match `{}`; {mismatch}", query_name(query))
            }
            Self::NotSingle { count, query } => {
                write!(f, "expected exactly one entity to match `{}`, but {count} do", query_name(query))
            }
            Self::RepeatedEntity { entity } => {
                write!(f, "entity {entity} is named twice, but the entities of this call must be distinct")
            }
            Self::Immutable { component } => {
                write!(f, "`{component}` is immutable or indexed; replace it with `add_component`")
            }
            Self::Excluded { entity, component, other } => {
                match entity {
                    Some(entity) => write!(f, "entity {entity}")?,
                    None => f.write_str("a new entity")?,
                }
                write!(f, " cannot have both `{component}` and `{other}`: one excludes the other")
            }
            Self::Required { entity, component, required_by } => write!(
                f,
                "`{component}` cannot be removed from entity {entity}, because its `{required_by}` requires it"
            ),
            Self::NotUnique { component, owner: Some(owner) } => {
                write!(f, "`{component}` is unique, and entity {owner} already has this value")
            }
            Self::NotUnique { component, owner: None } => {
                write!(f, "`{component}` is unique, and two entities of this call have the same value")
            }
            Self::RelationCycle { source, relation, target } => {
                write!(f, "`{relation}` is acyclic, and a link from {source} to {target} would close a loop")
            }
            Self::Capacity { what } => write!(f, "there is no room for {what}"),
            Self::ObserverFailed { observer, entity, error } => {
                write!(f, "the call was applied, but the observer `{observer}` failed for {entity}: {error}")
            }
            Self::NoSuchObserver => f.write_str(
                "this manager has no such observer: it was removed already, or is another manager's",
            ),
            Self::HookFailed { component, by_observer: true, error } => {
                write!(
                    f,
                    "the call was applied, but a command from the observer `{component}` failed: {error}"
                )
            }
            Self::HookLimit { component, by_observer: true } => write!(
                f,
                "the call was applied, but observers kept queueing commands past the limit, last `{component}`; \
                 the rest were discarded. Look for observers that trigger each other"
            ),
            Self::HookFailed { component, by_observer: false, error } => {
                write!(f, "the call was applied, but a command from a hook of `{component}` failed: {error}")
            }
            Self::HookLimit { component, by_observer: false } => write!(
                f,
                "the call was applied, but hooks kept queueing commands past the limit, last those of \
                 `{component}`; the rest were discarded. Look for hooks that trigger each other"
            ),
            Self::NotCloneable { name, for_snapshot: false } => write!(
                f,
                "`{name}` cannot be cloned; derive `Clone` (a generic type also needs the option `clone`), or \
                 copy the other components one by one with `ComponentRef::try_clone`"
            ),
            Self::NotCloneable { name, for_snapshot: true } => write!(
                f,
                "`{name}` cannot be cloned for a snapshot; derive `Clone` (a generic type also needs the \
                 option `clone`), or leave it out with the option `transient`"
            ),
            Self::NotRemappable { name } => write!(
                f,
                "`{name}` holds an `Entity` that a copy could not be pointed away from the original; derive \
                 `RemapEntities` for the types of your own inside it, or implement that trait for `{name}`"
            ),
            Self::NotSaveable { name } => write!(
                f,
                "`{name}` cannot be saved or loaded; derive `Serialize` and `Deserialize` (a generic type also \
                 needs the option `serde`), or leave it out with the option `no_save`"
            ),
            #[cfg(feature = "serde")]
            Self::Save { error } => super::save::describe("save", error, f),
            #[cfg(feature = "serde")]
            Self::Load { error } => super::save::describe("load", error, f),
            #[cfg(feature = "serde")]
            Self::Delta { error } => super::save::describe("use the delta", error, f),
            #[cfg(feature = "serde")]
            Self::UnknownBase => f.write_str(
                "the delta starts from a state that this mirror was not recently in; the sender can start \
                 again from `Snapshot::default()`",
            ),
            Self::InvalidData { message } => f.write_str(message),
            Self::AlreadyRunning { system } => write!(f, "system `{system}` cannot run inside itself"),
            Self::ScheduleCycle { systems } => {
                f.write_str("`before` and `after` order these systems in a cycle: ")?;
                systems.iter().try_for_each(|system| write!(f, "`{system}` -> "))?;
                systems.first().map_or(Ok(()), |first| write!(f, "`{first}`"))
            }
            Self::UnknownSystem { system, other } => {
                write!(
                    f,
                    "system `{system}` is ordered against `{other}`, which is not in the schedule; in an app, both must be in one phase"
                )
            }
            Self::CannotFuse { refusal } => write!(f, "{refusal}"),
            Self::TickFailed { report } => {
                write!(f, "the tick ran to its end and its other work stays done, but {report}")
            }
            Self::Other { error } => error.fmt(f),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::query_name;

    #[test]
    fn a_query_is_named_without_its_empty_filters() {
        assert_eq!(query_name("(&a::U, ())"), "&U");
        assert_eq!(query_name("((&U, &V), ())"), "(&U, &V)");
        assert_eq!(query_name("(&U, ((), Without<T>))"), "(&U, Without<T>)");
        assert_eq!(query_name("(&U, (((), With<P<A, B>>), With<C>))"), "(&U, (With<P<A, B>>, With<C>))");
    }
}
