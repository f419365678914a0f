//! Which entities and types a delta or a partial save holds.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;
use core::fmt;

use crate::access::Access;
use crate::component::Disabled;
use crate::entity::Entity;
use crate::manager::EntityManager;
use crate::query::{Has, QueryFilter};
use crate::relation::Relation;
use crate::resource::Resource;
use crate::storage::bundle::{Bundle, BundleType};
use crate::types::{ComponentInfo, Kind};

type Info = &'static ComponentInfo;
type Test<'a> = Box<dyn Fn(&EntityManager, Entity) -> bool + Send + Sync + 'a>;

struct Filter {
    access: &'static Access,
    apply: fn(&EntityManager, &mut Members),
}

/// A part of a manager, for [`delta_of`](EntityManager::delta_of) and
/// [`save_part`](EntityManager::save_part). It needs the `serde` feature.
///
/// A new one has every entity, component and relation, and no resource. It has a link if it has both ends.
/// `transient` and `no_save` types are always left out.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Position(f32);
/// # #[derive(Component)] struct Health(u32);
/// # #[derive(Component)] struct Hidden;
/// # #[derive(Resource)] struct Score(u32);
/// let on_screen = ecs::Selection::new()
///     .only::<(Position, Health)>()
///     .only_relation::<ChildOf>()
///     .resource::<Score>()
///     .filter::<Without<Hidden>>()
///     .filter_by(|world, entity| world.get_component::<Position>(entity).is_ok_and(|at| at.0 < 800.0));
/// ```
#[derive(Default)]
#[must_use = "each method returns the changed selection"]
pub struct Selection<'a> {
    only: Option<Vec<Info>>,
    except: Vec<Info>,
    resources: Vec<Info>,
    filters: Vec<Filter>,
    tests: Vec<Test<'a>>,
}

impl<'a> Selection<'a> {
    /// Every entity, component and relation.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps only the entities that pass `F` too. Unlike a query it keeps disabled ones, unless `F` has
    /// `Without<Disabled>`. A delta refuses an `F` that names a `transient` type, since its base has none.
    pub fn filter<F: QueryFilter>(mut self) -> Self {
        let apply = |world: &EntityManager, members: &mut Members| {
            let passing = world.query::<(Entity, Has<Disabled>)>().filter::<F>();
            members.retain(world, passing.iter().map(|(entity, _)| entity));
        };
        self.filters.push(Filter { access: F::ACCESS, apply });
        self
    }

    /// Keeps only the entities for which `test` holds too.
    ///
    /// A delta also calls it on its base, to learn what the mirror has. So it should decide by the manager
    /// that it is given, and by nothing that changes outside it or is `transient`.
    pub fn filter_by(mut self, test: impl Fn(&EntityManager, Entity) -> bool + Send + Sync + 'a) -> Self {
        self.tests.push(Box::new(test));
        self
    }

    /// Leaves out every component and relation that neither this nor [`only_relation`](Self::only_relation)
    /// names, except [`Disabled`]. Calls add up.
    pub fn only<B: Bundle>(mut self) -> Self {
        self.only.get_or_insert_default().extend(BundleType::of::<B>().infos());
        self
    }

    /// As [`only`](Self::only), for a relation.
    pub fn only_relation<R: Relation>(mut self) -> Self {
        self.only.get_or_insert_default().push(R::__INFO.get());
        self
    }

    /// Leaves out the components of a bundle.
    pub fn except<B: Bundle>(mut self) -> Self {
        self.except.extend(BundleType::of::<B>().infos());
        self
    }

    /// Leaves out a relation.
    pub fn except_relation<R: Relation>(mut self) -> Self {
        self.except.push(R::__INFO.get());
        self
    }

    /// Adds a resource.
    pub fn resource<R: Resource>(mut self) -> Self {
        self.resources.push(R::__INFO.get());
        self
    }

    pub(super) fn has_type(&self, info: Info) -> bool {
        let is_named = match &self.only {
            _ if info.kind() == Kind::Resource => self.resources.contains(&info),
            Some(only) => only.contains(&info) || info.subject.is_disabled(),
            None => true,
        };
        is_named && info.is_saved() && !self.except.contains(&info)
    }

    /// A type of this manager that a filter names, and that no snapshot has.
    pub(super) fn transient_in_filter(&self, world: &EntityManager) -> Option<Info> {
        let types = world.state.storage.components().iter().chain(world.state.links.types());
        let is_named = |info: &Info| self.filters.iter().any(|filter| filter.access.names(info.id()));
        types.copied().filter(|info| info.is_transient()).find(is_named)
    }

    pub(super) fn members(&self, world: &EntityManager) -> Members {
        let mut members = Members::ALL;
        self.filters.iter().for_each(|filter| (filter.apply)(world, &mut members));
        if !self.tests.is_empty() {
            let passes =
                |&entity: &Entity| members.has(entity) && self.tests.iter().all(|test| test(world, entity));
            let passing = Vec::from_iter(world.entities().filter(passes));
            members.retain(world, passing.into_iter());
        }
        members
    }
}

impl fmt::Debug for Selection<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = |types: &Vec<Info>| Vec::from_iter(types.iter().map(|info| info.name()));
        f.debug_struct("Selection")
            .field("only", &self.only.as_ref().map(names))
            .field("except", &names(&self.except))
            .field("resources", &names(&self.resources))
            .field("filters", &(self.filters.len() + self.tests.len()))
            .finish()
    }
}

/// The selected entities of one manager: a bit for each slot, or `None` for all.
pub(super) struct Members(Option<Vec<u64>>);

impl Members {
    pub const ALL: Self = Self(None);

    pub fn is_all(&self) -> bool {
        self.0.is_none()
    }

    /// Whether an entity that is known to be alive is selected.
    #[inline]
    pub fn has(&self, entity: Entity) -> bool {
        let slot = entity.index() as usize;
        self.0.as_ref().is_none_or(|bits| bits[slot / 64] >> (slot % 64) & 1 == 1)
    }

    fn retain(&mut self, world: &EntityManager, passing: impl Iterator<Item = Entity>) {
        let mut bits = vec![0; world.state.storage.entities().slot_count().div_ceil(64)];
        passing.filter(|&entity| self.has(entity)).for_each(|entity| {
            bits[entity.index() as usize / 64] |= 1 << (entity.index() % 64);
        });
        self.0 = Some(bits);
    }
}
