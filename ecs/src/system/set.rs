//! Sets of systems, and what `before` and `after` can name.

use alloc::vec;
use alloc::vec::Vec;
use core::any::TypeId;
use core::sync::atomic::{AtomicU64, Ordering};

use super::fusion::FusionId;
use super::step::Label;
use super::{IntoSystem, SystemConfig};

/// A name for a group of systems, so that others can be ordered against them without naming each.
///
/// Derive it for a unit struct, or for an enum without fields, of which each variant is a set. Systems
/// join with [`in_set`](ConfigureSystems::in_set). A set may be empty.
///
/// ```
/// # use ecs::prelude::*;
/// use ecs::{ConfigureSystems, SystemSet};
/// # system!(fn integrate() {} fn collide() {} fn steer() {});
///
/// #[derive(SystemSet)]
/// struct Physics;
///
/// let mut schedule = Schedule::new();
/// schedule.add_system((integrate, collide).in_set(Physics)).add_system(steer.before(Physics));
/// assert_eq!(schedule.to_string(), "  1. steer\n  2. integrate\n  3. collide\n");
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system set",
    label = "not a set",
    note = "put `#[derive(SystemSet)]` on a unit struct, or on an enum without fields"
)]
pub trait SystemSet: OrderTarget<SetMarker> + 'static {}

/// A tuple of 2 to 16 [`SystemSet`]s, for [`Schedule::order_sets`](crate::Schedule::order_sets).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple of system sets",
    label = "not a tuple of sets",
    note = "pass two or more values of types with `#[derive(SystemSet)]`, as in `(Input, Physics)`",
    note = "to order systems, write `(a, b).chain()`"
)]
pub trait SystemSets: OrderTarget<SetMarker> {}

/// What [`before`](IntoSystem::before) and [`after`](IntoSystem::after) take: a system, a
/// [`SystemSet`], a tuple of systems or a tuple of sets.
///
/// `Marker` only tells the implementations apart; leave it to inference.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system or a system set",
    label = "not a system or a set",
    note = "declare a system inside `system!( … );`, and a set with `#[derive(SystemSet)]`",
    note = "a tuple holds only systems or only sets: for both, write `.after(system).after(Set)`"
)]
pub trait OrderTarget<Marker> {
    /// The systems and sets that it names.
    #[doc(hidden)]
    fn into_targets(self) -> Targets;
}

/// The marker of sets. The derive implements [`OrderTarget`] with it, because an implementation for
/// every set here would overlap with the one for every system.
pub struct SetMarker;

/// Identifies a set.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SetId {
    /// A user's type, and the name of the type or of one of its variants.
    Named(TypeId, &'static str),
    /// One element of a chained tuple. The number is unique, and has no effect on the order.
    ChainPart(u64),
}

/// One thing that `before` or `after` names.
#[derive(Clone)]
pub enum Target {
    System(Label),
    Set(SetId),
}

/// What an [`OrderTarget`] names, in the order written.
pub struct Targets(pub(super) Vec<Target>);

impl Targets {
    /// The set of type `S` with that name.
    #[must_use]
    pub fn set<S: 'static>(name: &'static str) -> Self {
        Self(vec![Target::Set(SetId::Named(TypeId::of::<S>(), name))])
    }

    pub(crate) fn sets(self) -> impl Iterator<Item = SetId> {
        self.0.into_iter().filter_map(|target| match target {
            Target::Set(set) => Some(set),
            Target::System(_) => None,
        })
    }
}

#[diagnostic::do_not_recommend]
impl<M, S: IntoSystem<M>> OrderTarget<M> for S {
    fn into_targets(self) -> Targets {
        let systems = self.into_config().steps.into_iter().filter(|step| !step.is_condition);
        Targets(systems.map(|step| Target::System(step.label)).collect())
    }
}

macro_rules! tuple_of_sets {
    () => {};
    ($S:ident $n:tt) => {};
    ($($S:ident $n:tt),+) => {
        #[diagnostic::do_not_recommend]
        impl<$($S: SystemSet),+> OrderTarget<SetMarker> for ($($S,)+) {
            fn into_targets(self) -> Targets {
                Targets([$(self.$n.into_targets().0),+].concat())
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($S: SystemSet),+> SystemSets for ($($S,)+) {}
    };
}
for_tuples!(tuple_of_sets);

/// `in_set`, `chain` and `fused`, for everything that is [`IntoSystem`]. It cannot be implemented for anything else.
///
/// It is not in `ecs::prelude`: import it by name.
pub trait ConfigureSystems<Marker>: IntoSystem<Marker> {
    /// Puts these uses of the systems into `set`. A system can be in several sets.
    fn in_set(self, set: impl SystemSet) -> SystemConfig {
        let sets: Vec<_> = set.into_targets().sets().collect();
        self.into_config().each_system(|step| step.sets.extend(&sets))
    }

    /// Runs each element of a tuple after the one before it, wherever `before` and `after` move them.
    /// The systems within one element are not ordered against each other.
    ///
    /// An element sees the commands of the earlier ones only if the schedule has
    /// [`auto_flush`](crate::Schedule::auto_flush).
    fn chain(self) -> SystemConfig {
        static PARTS: AtomicU64 = AtomicU64::new(0);
        let mut config = self.into_config();
        let (mut start, mut previous) = (0, None);
        for &end in &config.part_ends {
            let part = SetId::ChainPart(PARTS.fetch_add(1, Ordering::Relaxed));
            for step in config.steps[start..end].iter_mut().filter(|step| !step.is_condition) {
                step.sets.push(part);
                step.after.extend(previous.map(Target::Set));
            }
            (start, previous) = (end, Some(part));
        }
        config
    }

    /// Lets a tuple of per-entity systems take turns on each block of entities while it is in the cache, so that
    /// memory is read once for all of them. The result is exactly that of running them one after the other.
    ///
    /// If it would not be, [`Schedule::check`](crate::Schedule::check) and `run` return
    /// [`Error::CannotFuse`](crate::Error::CannotFuse). Fusing changes no order: whatever has to run between two of
    /// the systems divides the group, as the schedule's `Display` shows. After a panic in one of them, each has
    /// done only some of its entities.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// use ecs::ConfigureSystems;
    /// # #[derive(Component)] struct Height(f32);
    /// # #[derive(Component)] struct Speed(f32);
    /// system!(
    ///     fn fall(speed: &mut Speed) {
    ///         speed.0 -= 1.0;
    ///     }
    ///
    ///     fn advance(height: &mut Height, speed: &Speed) {
    ///         height.0 += speed.0;
    ///     }
    /// );
    ///
    /// let mut world = EntityManager::new();
    /// let stone = world.spawn((Height(10.0), Speed(0.0)))?;
    /// world.run((fall, advance).fused())?;
    /// assert_eq!(world.get_component::<Height>(stone)?.0, 9.0);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    fn fused(self) -> SystemConfig {
        static GROUPS: AtomicU64 = AtomicU64::new(0);
        let id = FusionId(GROUPS.fetch_add(1, Ordering::Relaxed));
        self.into_config().each_system(|step| step.fusion = Some(id))
    }
}

impl<M, S: IntoSystem<M>> ConfigureSystems<M> for S {}
