//! The rules for joins: terms that reach the entities at the other ends of an entity's links.
//!
//! A link can lead to any entity, so no filter keeps a join apart from a write. The one exception is
//! `#[top_down]`: in a forest an ancestor is never the entity itself, and calls do not overlap.

use super::check::Violation;
use super::formula::{Formula, Index, NIL, Node, Op};
use super::{Access, Facts, Role, Site, names_no_type};
use crate::types::Subject;

/// How a query term uses its relation. Each is named after its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Join {
    /// `Via<R, D>`.
    Via,
    /// `Above<R, D>`.
    Above,
    /// `Targets<R, D>`.
    Targets,
    /// `Sources<R, D>`.
    Sources,
    /// `Linked<R, F>`.
    Linked,
    /// `Unlinked<R>`.
    Unlinked,
    /// `Relinked<R>`.
    Relinked,
    /// The parameter that `#[top_down(R)]` adds.
    TopDown,
}

impl Join {
    /// Whether its item borrows the values of links.
    pub(super) const fn yields_links(self) -> bool {
        match self {
            Self::Via | Self::Targets | Self::Sources => true,
            Self::Above | Self::Linked | Self::Unlinked | Self::Relinked | Self::TopDown => false,
        }
    }

    /// Whether every entity matches.
    pub(super) const fn always_matches(self) -> bool {
        match self {
            Self::Targets | Self::Sources | Self::TopDown => true,
            Self::Via | Self::Above | Self::Linked | Self::Unlinked | Self::Relinked => false,
        }
    }

    /// Whether it reaches only ancestors.
    const fn leads_up(self) -> bool {
        match self {
            Self::Via | Self::Above | Self::Targets | Self::Linked => true,
            Self::Sources | Self::Unlinked | Self::Relinked | Self::TopDown => false,
        }
    }

    /// If the relation lacks an option that this needs: the words before and after its name. Else empty.
    pub(super) const fn missing_option(self, relation: &Subject) -> (&'static str, &'static str) {
        match self {
            Self::Via if !relation.link_rules.single => (
                " takes the one target of `",
                "`, which can have several.\nAdd `#[relation(single)]` to it, or take `Targets` instead of `Via`.",
            ),
            Self::Relinked if matches!(relation.module.as_bytes(), b"ecs::relation") => (
                " asks whether the links of `",
                "` changed, which are not tracked.\nObserve `OnRelate` and `OnUnrelate` instead.",
            ),
            Self::Relinked if !relation.tracked => (
                " asks whether the links of `",
                "` changed, which are not tracked.\nAdd `#[relation(track)]` to it, or observe `OnRelate` and `OnUnrelate`.",
            ),
            Self::TopDown if !relation.link_rules.is_forest() => (
                " needs trees, but the links of `",
                "` can branch or loop.\nAdd `#[relation(single, acyclic)]` to it.",
            ),
            Self::Via
            | Self::Above
            | Self::Targets
            | Self::Sources
            | Self::Linked
            | Self::Unlinked
            | Self::Relinked
            | Self::TopDown => ("", ""),
        }
    }
}

impl Access {
    /// Calls `visit` for each join, those inside queries and other joins included.
    pub(crate) fn for_each_join(&self, visit: &mut dyn FnMut(Join, &'static Subject)) {
        match *self {
            Self::Join(join, relation, inner) => {
                visit(join, relation);
                inner.for_each_join(visit);
            }
            Self::All(parts) | Self::Any(parts) | Self::Set(parts) => {
                parts.iter().for_each(|part| part.for_each_join(visit));
            }
            Self::Optional(inner) | Self::Query(inner) | Self::Copied(inner) => inner.for_each_join(visit),
            Self::Entity | Self::Term(..) | Self::Shared(..) | names_no_type!() => {}
        }
    }

    /// The relation of `#[top_down]`, given all the parameters of a system.
    pub(crate) const fn top_down(&self) -> Option<&'static Subject> {
        if let Self::All([.., Self::Join(Join::TopDown, relation, _)]) = *self {
            Some(relation)
        } else {
            None
        }
    }
}

impl Formula<'_> {
    /// The query or per-entity parameters that hold `query`, perhaps through several joins.
    const fn owner(&self, mut query: u8) -> u8 {
        while let Some(near_side) = self.roots[query as usize].near_side {
            query = near_side;
        }
        query
    }

    /// The node of the join whose far side is `query`.
    const fn join_of(&self, query: u8) -> &Node {
        &self.nodes[self.roots[query as usize].node as usize - 1]
    }

    /// Whether `query` is reached from the per-entity parameters by going up the relation of `variable`.
    const fn is_above(&self, mut query: u8, variable: Index) -> bool {
        while let Some(near_side) = self.roots[query as usize].near_side {
            let node = self.join_of(query);
            if node.variable != variable || !matches!(node.op, Op::Join(join) if join.leads_up()) {
                return false;
            }
            query = near_side;
        }
        query == 0
    }

    /// Whether a write and a read in a join, in either order, can be on one entity at one time.
    pub(super) const fn join_collides(&self, a: Node, b: Node) -> bool {
        let (write, read) = if a.op.writes() { (a.query, b.query) } else { (b.query, a.query) };
        if write == 0
            && self.top_down != NIL
            && self.is_above(read, self.nodes[self.top_down as usize].variable)
        {
            return false;
        }
        // A `QuerySet` borrows one query at a time.
        write == self.owner(read)
            || self.roots[write as usize].query_set != self.roots[read as usize].query_set
    }
}

impl Site {
    pub(super) const fn join_collision(
        &self,
        formula: &Formula<'_>,
        earlier: Node,
        later: Node,
    ) -> Option<Violation> {
        let (write, read) = if earlier.op.writes() { (earlier, later) } else { (later, earlier) };
        let (component, join) = (formula.name(read.variable), formula.join_of(read.query));
        let relation = formula.name(join.variable);
        let writer = if write.param == read.param {
            ["", "it also", ""]
        } else {
            ["`", self.names[write.param as usize], "`"]
        };
        let is_tree = matches!(join.subject, Some(relation) if relation.link_rules.is_forest());
        let fix = if matches!(self.role, Role::Query) {
            ["Write another component, or use a system that is `#[top_down]`.", "", ""]
        } else if write.query != 0 || !formula.is_above(read.query, join.variable) {
            ["Write another component, or read and write in turn through a `QuerySet`.", "", ""]
        } else if is_tree {
            ["Mark the system `#[top_down(", relation, ")]`, which visits each target before its sources."]
        } else {
            [
                "Write another component, or make the relation `single, acyclic` and the system `#[top_down(",
                relation,
                ")]`.",
            ]
        };
        self.violation(
            read.param as usize,
            &[
                "@",
                " reads `",
                component,
                "` through a `",
                relation,
                "` link, and ",
                writer[0],
                writer[1],
                writer[2],
                " writes `",
                component,
                "`. A link can lead to any entity, whatever the filters.\n",
                fix[0],
                fix[1],
                fix[2],
            ],
        )
    }

    /// The rules for the parameter of `#[top_down]`. `earlier` is of those before it, and `all` of every one.
    pub(super) const fn check_top_down(&self, param: usize, earlier: Facts, all: Facts) -> Option<Violation> {
        let is_last = param + 1 == self.params.len() && Access::All(self.params).top_down().is_some();
        let problem = match self.role {
            Role::Parallel => {
                " visits entities one after another, so it cannot be `#[parallel]`.\nRemove one of the two."
            }
            Role::Observer => " orders a system's entities, but an observer runs for one.\nRemove it.",
            Role::System if !is_last || earlier.has(Facts::TOP_DOWN) => {
                " comes twice, and a system has one order.\nKeep one."
            }
            Role::System if all.has(Facts::PER_ENTITY) => return None,
            Role::System | Role::Condition | Role::Query | Role::Bundle | Role::Rules => {
                " orders a system's entities, but this one runs once.\nTake components as parameters, or remove it."
            }
        };
        self.violation(param, &["@", problem])
    }
}
