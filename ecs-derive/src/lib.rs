//! The macros of `ecs`. Depend on that crate, which re-exports them.
//!
//! Each goes parse → validate → expand. After an error it still emits a usable item, so that one
//! mistake gives one message.
#![forbid(unsafe_code)]

mod expand;
mod parse;
mod root;
mod tokens;

use parse::closure::Input;
use parse::described::Kind;
use proc_macro::TokenStream;
use syn::parse_macro_input;

/// Makes a struct or enum a component: data that belongs to an entity.
///
/// The type must be `Send + Sync + 'static`. `Debug`, `Clone` and serde's traits are detected, and
/// a unit struct needs none of them, unless it has a `Drop` or is `#[non_exhaustive]`.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component, Default)]
/// #[component(track)]
/// struct Health(u32);
///
/// #[derive(Component)]
/// #[component(requires(Health))]
/// struct Player;
///
/// let mut world = EntityManager::new();
/// let player = world.spawn(Player)?;
/// assert_eq!(world.get_component::<Health>(player)?.0, 0);
/// # Ok::<(), ecs::Error>(())
/// ```
///
/// | `#[component(…)]` | Meaning |
/// | --- | --- |
/// | `name = "Dialog"`, `alias = "Old"` | the name, and further names that look-up and loading accept |
/// | `sparse` | stored outside the tables: cheap to add and remove |
/// | `track` | enables `Added`, `Changed` and `Removed` |
/// | `requires(A, B)` | missing ones are added from `Default`, and cannot be removed while this is present |
/// | `excludes(C)` | never on one entity with `C` |
/// | `index` | look-up by value; needs `Hash + Eq + Clone`, and implies `immutable` |
/// | `index(ordered)` | look-up by range too; needs `Ord + Clone` instead |
/// | `index(unique)`, `index(ordered, unique)` | no two entities have equal values |
/// | `immutable` | never lent as `&mut`; changed only by `add_component` |
/// | `on_add = f`, `on_remove = f` | hooks, `fn(&T, &mut Hook)` |
/// | `implements(Talk)` | can be reached as `dyn Talk` |
/// | `deref` | implements `Deref`, `DerefMut` and `From` for a struct with one field |
/// | `transient` | left out of snapshots, saves and checksums; implies `sparse` |
/// | `no_save` | left out of saves and checksums; implies `sparse` |
/// | `version = 2`, `from(1 = HealthV1)` | older saves migrate through `From` |
/// | `clone`, `debug`, `serde` | for a generic type, where detection cannot see |
/// | `crate = path` | where `ecs` is, if it is re-exported |
#[proc_macro_derive(Component, attributes(component))]
pub fn component(input: TokenStream) -> TokenStream {
    expand::described::expand(Kind::Component, &parse_macro_input!(input)).into()
}

/// Makes a struct or enum a resource: a value of which a manager holds at most one.
///
/// `#[resource(…)]` takes `name`, `alias`, `deref`, `transient`, `no_save`, `version`, `from`, `clone`,
/// `debug`, `serde` and `crate`, which mean what they do for a [`Component`]. `track` enables
/// `Res::is_changed` and the condition `resource_changed`.
#[proc_macro_derive(Resource, attributes(resource))]
pub fn resource(input: TokenStream) -> TokenStream {
    expand::described::expand(Kind::Resource, &parse_macro_input!(input)).into()
}

/// Makes a struct or enum an event.
///
/// `#[event(…)]` takes `name`, `transient`, `clone`, `debug` and `crate`, which mean what they do
/// for a [`Component`]. A restore empties the queue of a transient event.
///
/// `keep = 100` sets how many events stay in the queue after they were read, for readers that start
/// late. The default is the last 16,384.
///
/// `bubbles = ChildOf` passes a triggered event on from its entity along that relation: to each
/// ancestor once, nearest first, until an observer stops it.
///
/// With `expires`, an app drops an event once a whole frame and a fixed step have passed, read or not.
#[proc_macro_derive(Event, attributes(event))]
pub fn event(input: TokenStream) -> TokenStream {
    expand::described::expand(Kind::Event, &parse_macro_input!(input)).into()
}

/// Makes a struct or enum a relation: the value of a link from one entity to another.
///
/// | `#[relation(…)]` | Meaning |
/// | --- | --- |
/// | `single` | one target per source; a new one replaces it |
/// | `acyclic` | no loops |
/// | `cascade` | killing a target kills its sources |
/// | `track` | enables the filter `Relinked` |
///
/// It also takes `name`, `alias`, `no_save`, `version`, `from`, `clone`, `debug`, `serde` and
/// `crate`, which mean what they do for a [`Component`].
#[proc_macro_derive(Relation, attributes(relation))]
pub fn relation(input: TokenStream) -> TokenStream {
    expand::described::expand(Kind::Relation, &parse_macro_input!(input)).into()
}

/// Makes an enum or struct a state of an app. It also needs `Clone`, `Debug` and `PartialEq`.
///
/// The state is saved through its own serde traits if it has them, and else field by field, as their
/// derives would save it. `#[states(…)]` takes `name`, `alias` and `crate`, which mean what they do
/// for a [`Component`].
///
/// ```
/// # use ecs::app::prelude::*;
/// #[derive(States, Clone, Debug, PartialEq)]
/// enum Mode {
///     Menu,
///     Level(u32),
/// }
///
/// let mut app = App::new();
/// app.add_state(Mode::Menu).world_mut().set_state(Mode::Level(1))?;
/// app.step()?;
/// assert_eq!(app.world().get_resource::<State<Mode>>()?.get(), &Mode::Level(1));
/// # Ok::<(), ecs::Error>(())
/// ```
#[proc_macro_derive(States, attributes(states))]
pub fn states(input: TokenStream) -> TokenStream {
    expand::states::expand(&parse_macro_input!(input)).into()
}

/// Makes a unit struct a phase of an app, or each variant of an enum without fields. It takes
/// `#[phase(crate = path)]`.
///
/// ```
/// # use ecs::app::prelude::*;
/// # system!(fn follow_player() {});
/// #[derive(Phase)]
/// struct Camera;
///
/// App::new().add_phase_before(Camera, Render).add_system(Camera, follow_player).check()?;
/// # Ok::<(), ecs::Error>(())
/// ```
#[proc_macro_derive(Phase, attributes(phase))]
pub fn phase(input: TokenStream) -> TokenStream {
    expand::phase::expand(&parse_macro_input!(input)).into()
}

/// Makes a struct of components, or of other bundles, a bundle. It takes `#[bundle(crate = path)]`.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Health(u32);
/// #[derive(Bundle)]
/// struct Monster {
///     name: Name,
///     health: Health,
/// }
///
/// EntityManager::new().spawn(Monster { name: Name::new("rat"), health: Health(3) })?;
/// # Ok::<(), ecs::Error>(())
/// ```
#[proc_macro_derive(Bundle, attributes(bundle))]
pub fn bundle(input: TokenStream) -> TokenStream {
    expand::bundle::expand(&parse_macro_input!(input)).into()
}

/// Makes a struct of query data usable as query data, and as a per-entity parameter.
///
/// It has one lifetime, for its borrows. If a field writes, `iter`, `get` and `single` of a `Query`
/// yield a struct with the same fields, and `&T` for each `&mut T`. It takes `#[query_data(crate = path)]`.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Health(u32);
/// # #[derive(Component)] struct Armour(u32);
/// #[derive(QueryData)]
/// struct Target<'a> {
///     health: &'a mut Health,
///     armour: Option<&'a Armour>,
/// }
///
/// system!(
///     fn burn(target: Target) {
///         target.health.0 = target.health.0.saturating_sub(u32::from(target.armour.is_none()));
///     }
/// );
/// ```
#[proc_macro_derive(QueryData, attributes(query_data))]
pub fn query_data(input: TokenStream) -> TokenStream {
    expand::group::expand(expand::group::Group::QueryData, &parse_macro_input!(input)).into()
}

/// Makes a struct of filters a filter, which passes what all of its fields do.
///
/// It takes `#[query_filter(crate = path)]`. It is not in the prelude: import `ecs::QueryFilter`.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Wolf;
/// # #[derive(Component)] struct Asleep;
/// #[derive(ecs::QueryFilter)]
/// struct Hunting {
///     wolf: With<Wolf>,
///     awake: Without<Asleep>,
/// }
///
/// let mut world = EntityManager::new();
/// world.spawn(Wolf)?;
/// world.spawn((Wolf, Asleep))?;
/// assert_eq!(world.query::<Entity>().filter::<Hunting>().count(), 1);
/// # Ok::<(), ecs::Error>(())
/// ```
#[proc_macro_derive(QueryFilter, attributes(query_filter))]
pub fn query_filter(input: TokenStream) -> TokenStream {
    expand::group::expand(expand::group::Group::QueryFilter, &parse_macro_input!(input)).into()
}

/// Makes a struct of once-per-run parameters usable as one.
///
/// It has one lifetime, for its borrows. A type parameter with the bound `SystemParam` stands for
/// another parameter. It takes `#[system_param(crate = path)]`.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(SystemParam)]
/// struct Spawner<'w> {
///     commands: Commands<'w>,
///     count: Local<'w, u32>,
/// }
///
/// system!(
///     fn breed(mut spawner: Spawner) {
///         *spawner.count += 1;
///         spawner.commands.spawn(Name::new(format!("rat {}", spawner.count)));
///     }
/// );
/// ```
#[proc_macro_derive(SystemParam, attributes(system_param))]
pub fn system_param(input: TokenStream) -> TokenStream {
    expand::group::expand(expand::group::Group::SystemParam, &parse_macro_input!(input)).into()
}

/// Makes a unit struct a set of systems, or each variant of an enum without fields.
///
/// It needs no other derive, and takes `#[system_set(crate = path)]`.
#[proc_macro_derive(SystemSet, attributes(system_set))]
pub fn system_set(input: TokenStream) -> TokenStream {
    expand::set::expand(&parse_macro_input!(input)).into()
}

/// Declares systems from plain functions, and checks their parameters at compile time.
///
/// With query data or a filter among its parameters, a body runs once for each matching entity;
/// with none, once per run. It returns `()`, `Result<(), E>` with `E: Into<BoxError>`, or `bool`,
/// which makes it a condition. `#[parallel]` splits the entities over threads. `#[observer]` makes it
/// an observer, for `EntityManager::observe`. `#[top_down(R)]` visits each target in the relation `R`
/// before its sources.
///
/// Each function becomes one of the same name and visibility, which is the system's handle for
/// `Schedule::add_system`. If `ecs` is re-exported, begin with `#![crate = path]`.
///
/// Given one closure with typed parameters, it is an expression: the system itself, which owns the
/// closure's captures. `system!(move |health: &mut Health| health.0 += amount)`.
///
/// Doc comments, `cfg`, lint levels and `deprecated` apply to the handle. Attribute macros, such as
/// `#[tracing::instrument]`, apply to the body. Any of them, and `parallel`, can be in a `cfg_attr`.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Health(u32);
/// # #[derive(Component)] struct Poisoned;
/// # #[derive(Resource)] struct Paused;
/// system!(
///     fn heal(health: &mut Health, _: Without<Poisoned>) {
///         health.0 += 1;
///     }
///
///     fn paused(paused: Option<Res<Paused>>) -> bool {
///         paused.is_some()
///     }
/// );
///
/// let mut world = EntityManager::new();
/// let rat = world.spawn(Health(3))?;
/// Schedule::new().add_system(heal.run_unless(paused)).run(&mut world)?;
/// assert_eq!(world.get_component::<Health>(rat)?.0, 4);
/// # Ok::<(), ecs::Error>(())
/// ```
#[proc_macro]
pub fn system(input: TokenStream) -> TokenStream {
    match parse_macro_input!(input) {
        Input::Functions(systems) => expand::system::expand(systems).into(),
        Input::Closure(closure) => expand::closure::expand(&closure).into(),
    }
}

/// Lets `clone_tree` reach the ids in a struct or enum that a component holds.
///
/// It goes through the fields, as the derive of a component does. It takes `#[remap_entities(crate = path)]`.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Clone, ecs::RemapEntities)]
/// struct Seat {
///     passenger: Option<Entity>,
/// }
///
/// #[derive(Component, Clone)]
/// struct Cabin(Vec<Seat>);
/// ```
#[proc_macro_derive(RemapEntities, attributes(remap_entities))]
pub fn remap_entities(input: TokenStream) -> TokenStream {
    expand::remap::expand(&parse_macro_input!(input)).into()
}
