//! Which kinds of parameter go together, whatever types they name.

use super::check::Violation;
use super::{Access, Facts, Role, Site, names_no_type};

impl Site {
    pub(super) const fn check_kinds(&self) -> Option<Violation> {
        let (all, mut earlier, mut param) = (Access::All(self.params).facts(), Facts::NONE, 0);
        // This spares the compiler the loop for most systems.
        if matches!(self.role, Role::System)
            && !all.has(
                const {
                    Facts::WHOLE_MANAGER
                        .or(Facts::QUEUES)
                        .or(Facts::READS_EVENTS)
                        .or(Facts::TRIGGER)
                        .or(Facts::TOP_DOWN)
                        .or(Facts::COPIES_CHANGES)
                },
            )
            && (all.has(Facts::SELECTS) || !all.has(Facts::PER_ENTITY))
        {
            return None;
        }
        if (matches!(self.role, Role::Observer) || all.has(Facts::TRIGGER))
            && let Some(violation) = self.check_observer()
        {
            return Some(violation);
        }
        while param < self.params.len() {
            let own = self.params[param].facts();
            if own.has(Facts::TOP_DOWN)
                && let Some(violation) = self.check_top_down(param, earlier, all)
            {
                return Some(violation);
            }
            if let Some(problem) = self.problem_with(param, own, earlier, all) {
                return self.violation(param, &["@", problem]);
            }
            earlier = earlier.or(own);
            param += 1;
        }
        if matches!(self.role, Role::Parallel) && !all.has(Facts::PER_ENTITY) {
            return self.violation(
                0,
                &["`#[parallel]` splits a system's entities over threads, but this one has no per-entity \
                   parameter and runs once.\nTake components as parameters, or remove `#[parallel]` and call \
                   `par_for_each` on a query."],
            );
        }
        None
    }

    /// `own` is of this parameter, `earlier` of those before it, and `all` of every one.
    const fn problem_with(
        &self,
        param: usize,
        own: Facts,
        earlier: Facts,
        all: Facts,
    ) -> Option<&'static str> {
        let writes = const { Facts::WRITES_COMPONENTS.or(Facts::WRITES_SHARED) };
        let access = self.params[param];
        let borrows_manager = own
            .has(const { Facts::PER_ENTITY.or(Facts::QUERY_OR_SHARED).or(Facts::QUEUES).or(Facts::MANAGER) });
        Some(match self.role {
            Role::Bundle | Role::Rules => return None,
            Role::Query if own.has(Facts::TRACKS) => {
                " has `Added`, `Changed` or `Relinked`, which compare with a system's last run, and it is not in a \
                 system.\nMove it into a `system!`; `world.run(…)` runs one on the spot."
            }
            Role::Query => return None,
            _ if own.has(Facts::COPIES_CHANGES) => {
                " filters on what changed since this system last ran, but a `Near` is shared between systems.\n\
                 Drop that filter, and test each neighbour with `contains` on a `Query` that has it."
            }
            Role::Condition if own.has(Facts::PER_ENTITY) => {
                " is per-entity, but a system that returns `bool` is a condition, which runs once and only \
                 reads.\nTake a `Query` instead."
            }
            Role::Condition if own.has(writes.or(Facts::QUEUES).or(Facts::MANAGER_MUT)) => {
                " can write, but a system that returns `bool` is a condition, which runs once and only \
                 reads.\nMake it read-only, or move the change into the system that the condition guards."
            }
            Role::Parallel if own.has(Facts::NON_SEND) => {
                " must stay on one thread, so the threads of a `#[parallel]` system cannot share it.\n\
                 Copy what they need into a resource, or remove `#[parallel]`."
            }
            Role::Parallel if own.has(Facts::COMMANDS) => {
                " hands out ids in order, so the threads of a `#[parallel]` system cannot share it.\n\
                 Take `ParCommands` instead."
            }
            Role::Parallel if own.has(Facts::LOCAL.or(Facts::WRITES_SHARED).or(Facts::WRITES_IN_QUERY)) => {
                " can write, so the threads of a `#[parallel]` system cannot share it.\nWrite only this \
                 entity's components, queue the change with `ParCommands`, or remove `#[parallel]`."
            }
            Role::Parallel if own.has(Facts::WHOLE_MANAGER) => {
                " is the whole manager, which keeps a system on the calling thread.\nTake a `Query` or \
                 `Res` instead, or remove `#[parallel]`."
            }
            _ if all.has(Facts::MANAGER_MUT) && borrows_manager => {
                " cannot stand beside `&mut EntityManager`, which already borrows everything.\nDrop this \
                 parameter and go through the manager; only `Local` can be taken with it."
            }
            _ if own.has(Facts::MANAGER_MUT) && count(access, Facts::MANAGER_MUT, earlier) > 1 => {
                " takes `&mut EntityManager` a second time.\nDrop this parameter."
            }
            _ if all.has(Facts::MANAGER) && own.has(writes) => {
                " writes, but `&EntityManager` reads everything.\nDrop this parameter and take \
                 `&mut EntityManager`, or drop the manager and take what you read as parameters."
            }
            _ if own.has(Facts::QUEUES) && count(access, Facts::QUEUES, earlier) > 1 => {
                " takes `Commands` a second time, and a system has one queue.\nDrop one of the two."
            }
            _ if own.has(Facts::READS_EVENTS) && all.has(Facts::PER_ENTITY) => {
                " is a queue, and this system runs once per entity, so the first entity would drain it.\n\
                 Take the components through a `Query`, so that the system runs once."
            }
            // It runs for the one entity that it is told of.
            Role::Observer => return None,
            _ if own.has(Facts::PER_ENTITY) && !all.has(Facts::SELECTS) => {
                " requires no component, nor does any other parameter, so this system would run for every \
                 entity.\nAdd `&T` or `With<T>` to narrow it, or add `Entity` if every entity is meant."
            }
            Role::System | Role::Parallel | Role::Condition => return None,
        })
    }
}

/// How many leaves of `access` have one of `facts`, and one more if an earlier parameter does.
pub(super) const fn count(access: &Access, facts: Facts, earlier: Facts) -> usize {
    let mut sum = earlier.has(facts) as usize;
    match *access {
        Access::All(mut parts) | Access::Any(mut parts) | Access::Set(mut parts) => {
            while let [part, rest @ ..] = parts {
                sum += count(part, facts, Facts::NONE);
                parts = rest;
            }
            sum
        }
        Access::Optional(inner) => count(inner, facts, earlier),
        Access::Entity
        | Access::Term(..)
        | Access::Join(..)
        | Access::Query(_)
        | Access::Copied(_)
        | Access::Shared(..)
        | names_no_type!() => sum + access.facts().has(facts) as usize,
    }
}
