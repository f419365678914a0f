//! Why a group of systems cannot be fused.

use alloc::boxed::Box;
use core::fmt;

/// What keeps a group from being [fused](crate::ConfigureSystems::fused).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FusionProblem {
    /// The system has no per-entity parameter.
    RunsOnce,
    /// The system takes the whole manager.
    WholeManager,
    /// The system is `#[top_down]`, so it does not visit its entities in the order of their rows.
    TopDown,
    /// The system reaches a component through a `Query`, a `Single` or a join, and the other uses it too. One of
    /// them writes it.
    OtherEntities,
    /// The system's `Near` copies a component that the other writes before it.
    Near,
    /// The system writes a resource, or the values of links, and the other uses them too.
    Shared,
    /// Both systems send one type of event.
    Events,
    /// Both systems take `Commands`.
    Commands,
}

/// Why a group cannot be fused: the content of [`Error::CannotFuse`](super::Error::CannotFuse).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FusionRefusal {
    pub(crate) problem: FusionProblem,
    pub(crate) system: Box<str>,
    /// The second system, and the type that both use.
    pub(crate) clash: Option<(Box<str>, &'static str)>,
}

impl FusionRefusal {
    /// What is wrong.
    #[must_use]
    pub fn problem(&self) -> FusionProblem {
        self.problem
    }

    /// The name of the system that the problem is about.
    #[must_use]
    pub fn system(&self) -> &str {
        &self.system
    }

    /// The name of the second system, if the problem is between two.
    #[must_use]
    pub fn other(&self) -> Option<&str> {
        self.clash.as_ref().map(|clash| &*clash.0)
    }

    /// The name of the type that both use, if the problem is between two.
    #[must_use]
    pub fn type_name(&self) -> Option<&'static str> {
        self.clash.as_ref().map(|clash| clash.1)
    }
}

impl fmt::Display for FusionRefusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (system, other, name) =
            (self.system(), self.other().unwrap_or(""), self.type_name().unwrap_or(""));
        match self.clash {
            Some(_) => write!(f, "`{system}` and `{other}` cannot be fused: ")?,
            None => write!(f, "`{system}` cannot be fused: ")?,
        }
        match self.problem {
            FusionProblem::RunsOnce => {
                f.write_str("it runs once, not for each entity. Move it out of the group, or take its components as parameters")
            }
            FusionProblem::WholeManager => f.write_str("it takes the whole manager, so it runs alone. Move it out of the group"),
            FusionProblem::TopDown => {
                f.write_str("it is `#[top_down]`, so it has an order of its own. Move it out of the group")
            }
            FusionProblem::OtherEntities => write!(
                f,
                "`{system}` reaches the `{name}` of other entities, `{other}` uses `{name}` too, and one of them writes \
                 it, so the other would see half of that work. Move one out of the group or, if there is no join, \
                 separate their entities with `With`/`Without`"
            ),
            FusionProblem::Near => write!(
                f,
                "the `Near` of `{system}` would copy `{name}` before `{other}` has written it. End the group between the two"
            ),
            FusionProblem::Shared => write!(
                f,
                "`{system}` writes `{name}` and `{other}` uses it too, so their calls cannot alternate. Move one out of the group"
            ),
            FusionProblem::Events => write!(
                f,
                "both send `{name}`, so the events would come in another order. Move one out of the group, or send \
                 through `ParCommands`"
            ),
            FusionProblem::Commands => f.write_str(
                "both take `Commands`, which hands out ids in order. Give all but one of them `ParCommands`, or move one \
                 out of the group",
            ),
        }
    }
}
