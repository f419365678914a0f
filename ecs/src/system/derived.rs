//! What the derives call in place of code of their own.
//!
//! It is checked once, here, and not in each user's crate. Where an option needs several bounds,
//! one trait stands for them all, so that one error says what the option needs.

use core::any::Any;
use core::hash::Hash;

use crate::access::{Access, Facts, Role, Site, Term, blame};
use crate::event::Event;
use crate::manager::HookFn;
use crate::query::{Param, QueryData, QueryFilter, SystemParam};
use crate::relation::Relation;
use crate::resource::Resource;
pub use crate::types::describe;
use crate::types::{Cast, Component, ComponentInfo, Kind, RuleTarget, Rules, Subject};

macro_rules! accessors {
    ($($Kind:ident: $info:ident, $subject:ident, $Assumed:ident;)*) => {$(
        /// As a bound, lets a function take `Send + Sync` for granted, so that their absence is
        /// reported only on the impl. The lifetime keeps the compiler from testing that early.
        pub trait $Assumed<'a>: $Kind {}

        impl<T: $Kind> $Assumed<'_> for T {}

        /// The record of `T`.
        pub fn $info<T: $Kind>() -> &'static ComponentInfo {
            T::__INFO.get()
        }

        /// The subject of `T`, before its options. The caller's place goes into its key.
        #[track_caller]
        pub const fn $subject<T: $Kind>(name: &'static str, seed: u64, module: &'static str) -> Subject {
            Subject::new(Kind::$Kind, name, seed, module, || T::__INFO.get().id().0)
        }
    )*};
}

accessors! {
    Component: component, component_subject, AssumeComponent;
    Resource: resource, resource_subject, AssumeResource;
    Event: event, event_subject, AssumeEvent;
    Relation: relation, relation_subject, AssumeRelation;
}

/// How a type is saved; `None` without the `serde` feature.
pub type ErasedSaving = Option<&'static (dyn Any + Send + Sync)>;

/// The options of a derive that hold types or expressions of the user's. In an impl they are
/// resolved in the user's scope, with no item of the derive's beside them. `KIND` tells apart the
/// derives of one type.
pub trait UserCode<const KIND: u8> {
    /// `requires` and `excludes`.
    const RULES: Rules = Rules { requires: &[], excludes: &[] };
    /// `on_add`.
    const ON_ADD: Option<&'static HookFn> = None;
    /// `on_remove`.
    const ON_REMOVE: Option<&'static HookFn> = None;
    /// `implements`.
    const CASTS: &'static [Cast] = &[];
    /// How it is saved, if it has `from`.
    const SAVING: ErasedSaving = None;
}

/// Fails the build if the rules of `T`, with those of the components they lead to, contradict
/// each other.
#[track_caller]
pub const fn assert_possible<T: Component>() {
    let params = const { &[&Access::Term(Term::With, T::__SUBJECT)] };
    blame(&Site { role: Role::Rules, name: T::NAME, names: &[""], params }.check(), 0);
}

/// Fails the build if a bundle implements `Drop`, which would run while a row is half written.
/// With a field that needs dropping, the compiler itself refuses to take it apart.
#[track_caller]
pub const fn assert_no_drop<B>(mut fields_drop: &[bool]) {
    while let [false, rest @ ..] = fields_drop {
        fields_drop = rest;
    }
    assert!(
        !core::mem::needs_drop::<B>() || !fields_drop.is_empty(),
        "a bundle cannot implement `Drop`: it is taken apart into its components. Implement it on one of those."
    );
}

/// Compiles only for a field that a `QueryData` struct can have. With the `Option`, the error
/// speaks of the part of `D` that is wrong.
pub const fn query_data_field<D>()
where
    Option<D>: QueryData,
{
}

/// Whether query data writes a component.
pub const fn writes<D: Param>() -> bool {
    D::ACCESS.facts().has(Facts::WRITES_OWN)
}

/// Compiles only for a field that a `QueryFilter` struct can have.
pub const fn query_filter_field<F: QueryFilter>() {}

/// Compiles only for a field that a `SystemParam` struct can have.
pub const fn system_param_field<P: SystemParam>() {}

/// What `requires` can name.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be required: it must be a component, and have a default value",
    label = "needs `Component + Default`",
    note = "where it is missing it is added from `Default`: give it `#[derive(Component, Default)]`"
)]
pub trait Required {
    /// Its subject, as the rule names it.
    const SUBJECT: &'static Subject;
}

#[diagnostic::do_not_recommend]
impl<T: Component + Default> Required for T {
    const SUBJECT: &'static Subject = &T::__SUBJECT.in_rule(RuleTarget {
        info: component::<T>,
        push_default: Some(|pending| pending.push(T::default())),
    });
}

/// What `excludes` can name.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be excluded: it is not a component",
    label = "not a component",
    note = "add `#[derive(Component)]` to `{Self}`"
)]
pub trait Excluded {
    /// Its subject, as the rule names it.
    const SUBJECT: &'static Subject;
}

#[diagnostic::do_not_recommend]
impl<T: Component> Excluded for T {
    const SUBJECT: &'static Subject =
        &T::__SUBJECT.in_rule(RuleTarget { info: component::<T>, push_default: None });
}

/// What can have `index`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be indexed without `Hash`, `Eq` and `Clone`",
    label = "the index keeps a copy of each value, in a hash table",
    note = "give it `#[derive(Clone, PartialEq, Eq, Hash)]`"
)]
pub trait HashKey: Hash + Eq + Clone {}

#[diagnostic::do_not_recommend]
impl<T: Hash + Eq + Clone> HashKey for T {}

/// What can have `index(ordered)`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot have an ordered index without `Ord` and `Clone`",
    label = "the index keeps a copy of each value, in order",
    note = "give it `#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]`"
)]
pub trait OrderedKey: Ord + Clone {}

#[diagnostic::do_not_recommend]
impl<T: Ord + Clone> OrderedKey for T {}
