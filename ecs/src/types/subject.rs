//! A type as the conflict analysis sees it: a constant that the compiler can read.

use super::{ComponentInfo, PushDefault, TypeIndex};
use crate::erased::ValueRef;
use crate::error::Result;

/// What a derive made of a type. One type can be several of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// `#[derive(Component)]`.
    Component,
    /// `#[derive(Resource)]`.
    Resource,
    /// `#[derive(Event)]`.
    Event,
    /// `#[derive(Relation)]`.
    Relation,
}

/// The options of a relation.
#[derive(Clone, Copy)]
pub struct LinkRules {
    /// One target per source.
    pub single: bool,
    /// No loops.
    pub acyclic: bool,
    /// Killing a target kills its sources.
    pub cascade: bool,
}

impl LinkRules {
    /// Whether the links form trees, so that following targets ends at one root.
    pub const fn is_forest(self) -> bool {
        self.single && self.acyclic
    }
}

/// The components that one requires and excludes.
pub struct Rules {
    /// `requires(…)`.
    pub requires: &'static [&'static Subject],
    /// `excludes(…)`.
    pub excludes: &'static [&'static Subject],
}

/// A `&'static Rules` that the compiler does not follow when it validates a constant, so that
/// components can require and exclude each other in a cycle.
#[derive(Clone, Copy)]
struct RulesRef(*const Rules);

// SAFETY: it is a `&'static Rules`, and those are never written.
unsafe impl Sync for RulesRef {}

/// What a manager needs of a component that a rule names. It travels with the subject, so the
/// analysis and the manager cannot disagree about which type that is.
#[derive(Clone, Copy)]
pub(crate) struct RuleTarget {
    pub info: fn() -> &'static ComponentInfo,
    /// `None` for an excluded component.
    pub push_default: Option<PushDefault>,
}

/// Given the resource that holds a non-`Send` value, if there is one, says why this thread cannot use it.
pub(crate) type ThreadCheck = fn(Option<ValueRef<'_>>) -> Result<()>;

/// The compile-time facts about a component, resource, event or relation.
#[derive(Clone, Copy)]
pub struct Subject {
    pub(crate) kind: Kind,
    pub(crate) name: &'static str,
    pub(crate) module: &'static str,
    /// Stands for the type in the compiler.
    pub(crate) key: u64,
    /// Whether `key` is this type's alone; the instances of a generic type share one.
    pub(crate) exact: bool,
    /// The index of the real type.
    index: fn() -> u32,
    /// Set in the copy that another component's rule names.
    pub(super) rule_target: Option<RuleTarget>,
    pub(crate) sparse: bool,
    pub(crate) tracked: bool,
    pub(crate) immutable: bool,
    /// `transient` or `no_save`.
    pub(crate) unsaved: bool,
    pub(crate) link_rules: LinkRules,
    /// Set in the copy that `NonSend` and `NonSendMut` name.
    pub(crate) non_send: Option<ThreadCheck>,
    rules: RulesRef,
}

impl Subject {
    /// `seed` hashes the definition; the module and the caller's place tell apart the copies that
    /// one macro makes.
    #[track_caller]
    pub const fn new(
        kind: Kind,
        name: &'static str,
        seed: u64,
        module: &'static str,
        index: fn() -> u32,
    ) -> Self {
        const NO_RULES: &Rules = &Rules { requires: &[], excludes: &[] };
        let place = core::panic::Location::caller();
        let mut key = mix(seed ^ kind as u64, (place.line() as u64) << 32 | place.column() as u64);
        let mut bytes = module.as_bytes();
        while let Some((word, rest)) = bytes.split_first_chunk() {
            key = mix(key, u64::from_le_bytes(*word));
            bytes = rest;
        }
        while let [byte, rest @ ..] = bytes {
            key = mix(key, *byte as u64);
            bytes = rest;
        }
        Self {
            kind,
            name,
            module,
            key,
            exact: true,
            index,
            rule_target: None,
            sparse: false,
            tracked: false,
            immutable: false,
            unsaved: false,
            link_rules: LinkRules { single: false, acyclic: false, cascade: false },
            non_send: None,
            rules: RulesRef(NO_RULES),
        }
    }

    /// Takes the value of a const parameter into the key.
    pub const fn with_const(mut self, value: u128) -> Self {
        self.key = mix(mix(self.key, value as u64), (value >> 64) as u64);
        self
    }

    /// The type has type parameters, which the compiler cannot compare.
    pub const fn generic(mut self) -> Self {
        self.exact = false;
        self
    }

    /// `sparse`.
    pub const fn sparse(mut self) -> Self {
        self.sparse = true;
        self
    }

    /// `track`.
    pub const fn tracked(mut self) -> Self {
        self.tracked = true;
        self
    }

    /// `immutable` or `index`.
    pub const fn immutable(mut self) -> Self {
        self.immutable = true;
        self
    }

    /// `transient` or `no_save`.
    pub const fn unsaved(mut self) -> Self {
        self.unsaved = true;
        self
    }

    /// The options of a relation.
    pub const fn link_rules(mut self, single: bool, acyclic: bool, cascade: bool) -> Self {
        self.link_rules = LinkRules { single, acyclic, cascade };
        self
    }

    /// `requires` or `excludes`, of a generic type. They go into the key, so that instances with
    /// different rules are not taken for one.
    #[track_caller]
    pub const fn with_rules(mut self, rules: &'static Rules) -> Self {
        let mut lists: &[&[&Subject]] = &[rules.requires, rules.excludes];
        while let [list, others @ ..] = lists {
            let mut subjects = *list;
            while let [subject, rest @ ..] = subjects {
                if subject.unsaved {
                    let why =
                        "`, which is `transient` or `no_save`: a restore or a load could then break the rule";
                    crate::support::refuse(&[
                        "`",
                        self.name,
                        "` cannot require or exclude `",
                        subject.name,
                        why,
                    ]);
                }
                self.key = mix(self.key, subject.key);
                subjects = rest;
            }
            lists = others;
        }
        self.rules = RulesRef(rules);
        self
    }

    /// `requires` or `excludes`, which may lead back to this subject.
    ///
    /// # Safety
    /// `rules` points to a value that lives for ever and is never written.
    pub const unsafe fn with_rules_at(mut self, rules: *const Rules) -> Self {
        self.rules = RulesRef(rules);
        self
    }

    pub(crate) const fn rules(&self) -> &'static Rules {
        // SAFETY: the pointer is a `&'static Rules`, or `with_rules_at` required one as good.
        unsafe { &*self.rules.0 }
    }

    /// Whether it is the built-in `Disabled`, which has a module to itself.
    pub(crate) const fn is_disabled(&self) -> bool {
        matches!(self.module.as_bytes(), b"ecs::component::disabled")
    }

    pub(crate) const fn has_rules(&self) -> bool {
        !matches!(self.rules(), Rules { requires: [], excludes: [] })
    }

    /// The copy that a `requires` or `excludes` names.
    pub(crate) const fn in_rule(mut self, target: RuleTarget) -> Self {
        self.rule_target = Some(target);
        self
    }

    /// The copy that `NonSend` and `NonSendMut` name.
    #[cfg(feature = "std")]
    pub(crate) const fn non_send(mut self, check: ThreadCheck) -> Self {
        self.non_send = Some(check);
        self
    }

    pub(crate) fn index(&self) -> TypeIndex {
        TypeIndex((self.index)())
    }

    /// What `key` stands for: equal only for one type of one kind.
    pub(crate) fn identity(&self) -> u64 {
        (self.kind as u64) << 32 | u64::from(self.index().0)
    }
}

const fn mix(hash: u64, value: u64) -> u64 {
    let product = (hash ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 32
}
