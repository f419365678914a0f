//! Plugins, and how an app tells whether it already has one.

use core::any::{Any, TypeId, type_name};

use super::App;

/// A part of a game, which adds its systems, states and resources to an [`App`].
///
/// A function `fn(&mut App)` is a plugin. Implement the trait for one that has settings.
///
/// ```
/// # use ecs::app::prelude::*;
/// #[derive(Resource)]
/// struct Gravity(f32);
///
/// struct Physics {
///     gravity: f32,
/// }
///
/// impl Plugin for Physics {
///     fn build(&self, app: &mut App) {
///         app.insert_resource(Gravity(self.gravity));
///     }
/// }
///
/// let mut app = App::new();
/// app.add_plugin(Physics { gravity: 1.6 }).add_plugin(Physics { gravity: 9.8 });
/// assert_eq!(app.world().get_resource::<Gravity>()?.0, 1.6);
/// # Ok::<(), ecs::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a plugin",
    label = "not a plugin",
    note = "a plugin is a function `fn(app: &mut App)`, or a type that implements `Plugin`; add one at a time",
    note = "a system is added with `add_system(Update, …)`"
)]
pub trait Plugin: 'static {
    /// Adds the plugin's parts.
    fn build(&self, app: &mut App);
}

#[diagnostic::do_not_recommend]
impl<F: Fn(&mut App) + 'static> Plugin for F {
    fn build(&self, app: &mut App) {
        self(app);
    }
}

/// What makes two plugins the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PluginId {
    Type(TypeId),
    /// All function pointers have one type, so they go by address.
    Address(usize),
}

impl PluginId {
    /// `None` for a `dyn Fn` behind a pointer, whose type says nothing about which function it is.
    pub fn of<P: Plugin>(plugin: &P) -> Option<Self> {
        match (plugin as &dyn Any).downcast_ref::<fn(&mut App)>() {
            Some(&function) => Some(Self::Address(function as usize)),
            None if ["&dyn ", "alloc::boxed::Box<dyn "]
                .iter()
                .any(|erased| type_name::<P>().starts_with(erased)) =>
            {
                None
            }
            None => Some(Self::Type(TypeId::of::<P>())),
        }
    }
}
