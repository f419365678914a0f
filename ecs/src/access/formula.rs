//! The trees of one system, flattened into an array that `const` code can search.
//!
//! Nodes are in pre-order. Node 0 is the root of the per-entity parameters, and each query has a
//! root of its own, as does the far side of each join. The first node that names a type is that type's *variable*; the rules of a
//! variable are appended as further nodes.

use super::{Access, Join, SharedUse, Term, names_no_type};
use crate::types::Subject;

pub type Index = u16;
pub const NIL: Index = Index::MAX;
/// How many queries one system can have, its per-entity parameters counting as one.
pub const MAX_QUERIES: usize = 128;
const BUCKETS: usize = 64;

/// What a node stands for.
#[derive(Clone, Copy)]
pub enum Op {
    All,
    Any,
    Optional,
    Term(Term),
    Shared(SharedUse),
    /// A join, as a term on the variable that says whether the entity has a target.
    Join(Join),
    /// A rule of the variable `owner`.
    Requires {
        owner: Index,
    },
    Excludes {
        owner: Index,
    },
}

impl Op {
    pub const fn writes(self) -> bool {
        match self {
            Self::Term(Term::Write)
            | Self::Shared(SharedUse::ResMut | SharedUse::EventWriter | SharedUse::LinksMut) => true,
            Self::Term(Term::Read | Term::With | Term::Without | Term::Has | Term::Added | Term::Changed)
            | Self::Shared(
                SharedUse::Res
                | SharedUse::EventReader
                | SharedUse::Removed
                | SharedUse::View
                | SharedUse::Links,
            )
            | Self::Join(_)
            | Self::All
            | Self::Any
            | Self::Optional
            | Self::Requires { .. }
            | Self::Excludes { .. } => false,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Node {
    pub op: Op,
    pub subject: Option<&'static Subject>,
    /// The node after this one's subtree.
    pub end: Index,
    pub param: u8,
    /// Which query it belongs to.
    pub query: u8,
    /// The nearest `Optional` around it.
    pub optional: Index,
    /// The first node that names the same type.
    pub variable: Index,
    /// The previous node with the same variable.
    pub previous: Index,
    /// The previous one of those that writes.
    pub previous_writer: Index,

    // On a variable:
    identity: u64,
    /// How many variables come before it.
    pub ordinal: Index,
    next_in_bucket: Index,
    /// The last node that has this variable.
    latest: Index,
    /// The range of nodes that hold its rules.
    pub rules: (Index, Index),
    /// The node that made it true or false, or `NIL` while it has no value.
    pub cause: Index,
    /// Its value; on an `Any`, whether a branch is chosen.
    pub value: bool,
}

const BLANK: Node = Node {
    op: Op::All,
    subject: None,
    end: 0,
    param: 0,
    query: 0,
    optional: NIL,
    variable: NIL,
    previous: NIL,
    previous_writer: NIL,
    identity: 0,
    ordinal: NIL,
    next_in_bucket: NIL,
    latest: NIL,
    rules: (0, 0),
    cause: NIL,
    value: false,
};

/// Where a query starts.
#[derive(Clone, Copy)]
pub struct Root {
    pub node: Index,
    /// The first query of its `QuerySet`, or its own number.
    pub query_set: u8,
    /// Whether it is an [`Access::Copied`], or a join inside one.
    pub copied: bool,
    /// For the far side of a join: the query or join that holds it. The node before `node` is then the join's.
    pub near_side: Option<u8>,
}

pub struct Formula<'a> {
    pub nodes: &'a mut [Node],
    pub len: usize,
    pub roots: [Root; MAX_QUERIES],
    pub queries: usize,
    /// Whether something did not fit.
    pub overflowed: bool,
    /// The node of `#[top_down]`, or `NIL`.
    pub top_down: Index,
    /// Whether there is a `Without`, an `Unlinked` or an exclusion; if not, every query can match.
    pub has_negation: bool,
    /// The nodes before this one have their variables.
    assigned: usize,
    variables: Index,
    buckets: [Index; BUCKETS],
}

impl<'a> Formula<'a> {
    pub const fn blank_nodes<const N: usize>() -> [Node; N] {
        [BLANK; N]
    }

    pub const fn new(nodes: &'a mut [Node], params: &[&Access]) -> Self {
        let mut formula = Self {
            nodes,
            len: 1,
            roots: [Root { node: 0, query_set: 0, copied: false, near_side: None }; MAX_QUERIES],
            queries: 1,
            overflowed: false,
            top_down: NIL,
            has_negation: false,
            assigned: 0,
            variables: 0,
            buckets: [NIL; BUCKETS],
        };
        let mut param = 0;
        while param < params.len() {
            formula.add_terms(params[param], param as u8, 0, NIL);
            param += 1;
        }
        formula.nodes[0].end = formula.len as Index;
        param = 0;
        while param < params.len() {
            formula.add_queries_and_shared(params[param], param as u8, 0, None);
            param += 1;
        }
        formula
    }

    const fn push(
        &mut self,
        op: Op,
        subject: Option<&'static Subject>,
        param: u8,
        query: u8,
        optional: Index,
    ) -> Index {
        if self.len == self.nodes.len() {
            self.overflowed = true;
            self.len -= 1;
        }
        self.nodes[self.len] =
            Node { op, subject, param, query, optional, end: self.len as Index + 1, ..BLANK };
        self.len += 1;
        self.len as Index - 1
    }

    /// Adds what `access` asks of the entity itself.
    const fn add_terms(&mut self, access: &Access, param: u8, query: u8, optional: Index) {
        let node = match *access {
            Access::Term(term, subject) => {
                match term {
                    Term::Without => self.has_negation = true,
                    Term::Read | Term::Write | Term::With | Term::Has | Term::Added | Term::Changed => {}
                }
                self.push(Op::Term(term), Some(subject), param, query, optional)
            }
            Access::Join(join, relation, _) => {
                let node = self.push(Op::Join(join), Some(relation), param, query, optional);
                match join {
                    Join::Unlinked => self.has_negation = true,
                    Join::TopDown => self.top_down = node,
                    Join::Via
                    | Join::Above
                    | Join::Targets
                    | Join::Sources
                    | Join::Linked
                    | Join::Relinked => {}
                }
                node
            }
            Access::All(mut parts) => {
                let node = self.push(Op::All, None, param, query, optional);
                while let [part, rest @ ..] = parts {
                    self.add_terms(part, param, query, optional);
                    parts = rest;
                }
                node
            }
            Access::Any(mut parts) => {
                let node = self.push(Op::Any, None, param, query, optional);
                while let [part, rest @ ..] = parts {
                    self.add_terms(part, param, query, optional);
                    parts = rest;
                }
                node
            }
            Access::Optional(inner) => {
                let node = self.push(Op::Optional, None, param, query, optional);
                self.add_terms(inner, param, query, node);
                node
            }
            // `add_queries_and_shared` adds these.
            Access::Query(_) | Access::Copied(_) | Access::Set(_) | Access::Shared(..) => return,
            // These name no type: `check_kinds` has their rules.
            Access::Entity | names_no_type!() => return,
        };
        self.nodes[node as usize].end = self.len as Index;
    }

    /// Adds a query, or the far side of a join, with the joins that it holds.
    const fn add_root(&mut self, access: &Access, param: u8, root: Root) {
        let query = self.queries as u8;
        let node = self.push(Op::All, None, param, query, NIL);
        self.roots[self.queries] = Root { node, ..root };
        self.queries += 1;
        self.add_terms(access, param, query, NIL);
        self.nodes[node as usize].end = self.len as Index;
        self.add_queries_and_shared(access, param, query, None);
    }

    /// Adds the queries and joins in `access`, which is part of `query`, and what belongs to no entity.
    const fn add_queries_and_shared(&mut self, access: &Access, param: u8, query: u8, set: Option<u8>) {
        match *access {
            Access::All(mut parts) | Access::Any(mut parts) | Access::Set(mut parts) => {
                let set = if matches!(access, Access::Set(_)) { Some(self.queries as u8) } else { set };
                while let [part, rest @ ..] = parts {
                    self.add_queries_and_shared(part, param, query, set);
                    parts = rest;
                }
            }
            Access::Optional(inner) => self.add_queries_and_shared(inner, param, query, set),
            Access::Query(_) | Access::Copied(_) | Access::Join(..) if self.queries == MAX_QUERIES => {
                self.overflowed = true
            }
            Access::Query(inner) | Access::Copied(inner) => {
                let query_set = if let Some(set) = set { set } else { self.queries as u8 };
                let copied = matches!(access, Access::Copied(_));
                self.add_root(inner, param, Root { node: NIL, query_set, copied, near_side: None });
            }
            Access::Join(join, relation, inner) => {
                if join.yields_links() {
                    self.push(Op::Shared(SharedUse::Links), Some(relation), param, 0, NIL);
                }
                self.push(Op::Join(join), Some(relation), param, query, NIL);
                self.add_root(inner, param, Root { near_side: Some(query), ..self.roots[query as usize] });
            }
            Access::Shared(share, subject) => _ = self.push(Op::Shared(share), Some(subject), param, 0, NIL),
            // `add_terms` has added it.
            Access::Term(..) => {}
            Access::Entity | names_no_type!() => {}
        }
    }

    /// The type of the next node that has no variable yet. The caller passes its identity to
    /// [`assign_variable`](Self::assign_variable). The two runs differ only in that identity.
    pub const fn next_subject(&mut self) -> Option<&'static Subject> {
        while self.assigned < self.len && !self.overflowed {
            if let Some(subject) = self.nodes[self.assigned].subject {
                return Some(subject);
            }
            self.assigned += 1;
        }
        None
    }

    pub const fn assign_variable(&mut self, subject: &Subject, identity: u64) {
        let node = self.assigned;
        self.assigned += 1;
        let bucket = identity as usize % BUCKETS;
        let mut variable = self.buckets[bucket];
        while variable != NIL && self.nodes[variable as usize].identity != identity {
            variable = self.nodes[variable as usize].next_in_bucket;
        }
        if variable == NIL {
            variable = node as Index;
            self.nodes[node].identity = identity;
            self.nodes[node].ordinal = self.variables;
            self.variables += 1;
            self.nodes[node].next_in_bucket = self.buckets[bucket];
            self.buckets[bucket] = variable;
            let (rules, start) = (subject.rules(), self.len as Index);
            self.add_rules(Op::Requires { owner: variable }, rules.requires);
            self.add_rules(Op::Excludes { owner: variable }, rules.excludes);
            if let [_, ..] = rules.excludes {
                self.has_negation = true;
            }
            self.nodes[node].rules = (start, self.len as Index);
        }
        self.nodes[node].variable = variable;
        let previous = self.nodes[variable as usize].latest;
        self.nodes[node].previous = previous;
        if previous != NIL {
            let before = &self.nodes[previous as usize];
            self.nodes[node].previous_writer =
                if before.op.writes() { previous } else { before.previous_writer };
        }
        self.nodes[variable as usize].latest = node as Index;
    }

    const fn add_rules(&mut self, op: Op, mut subjects: &[&'static Subject]) {
        while let [subject, rest @ ..] = subjects {
            self.push(op, Some(subject), 0, 0, NIL);
            subjects = rest;
        }
    }

    pub const fn name(&self, node: Index) -> &'static str {
        match self.nodes[node as usize].subject {
            Some(subject) => subject.name,
            None => "",
        }
    }
}
