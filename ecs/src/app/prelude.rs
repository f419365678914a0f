//! What a game on an [`App`] needs: `use ecs::app::prelude::*;`. It includes [`ecs::prelude`](crate::prelude).

#[doc(no_inline)]
pub use super::{
    App, FixedUpdate, OnEnter, OnExit, Phase, Plugin, PostUpdate, PreUpdate, Render, Scoped, SetState,
    Startup, State, States, Time, Timer, Update, every, in_state,
};
#[doc(no_inline)]
pub use crate::prelude::*;
#[doc(no_inline)]
pub use crate::{
    ConfigureSystems, Disabled, NonSend, NonSendMut, On, OnAdd, OnRelate, OnRemove, OnUnrelate, SystemSet,
    resource_changed,
};
