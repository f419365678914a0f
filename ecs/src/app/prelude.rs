//! What a game on an [`App`] needs: `use ecs::app::prelude::*;`. It includes [`ecs::prelude`](crate::prelude).

#[doc(no_inline)]
pub use super::{
    App, FixedUpdate, OnEnter, OnExit, Phase, Plugin, PostUpdate, PreUpdate, Render, Scoped, SetState,
    Startup, State, States, Time, Timer, Update, every, in_state,
};
#[doc(no_inline)]
pub use crate::prelude::*;
#[doc(no_inline)]
pub use crate::spatial::{Near, Space, Spatial};
#[doc(no_inline)]
pub use crate::{
    Above, ConfigureSystems, Disabled, EntityCommands, Linked, ObserverId, On, OnAdd, OnRelate, OnRemove,
    OnUnrelate, QueryFilter, RelationsMut, Relinked, RemapEntities, Single, Sources, SystemSet, Targets,
    Unlinked, Via, resource_changed,
};
#[cfg(feature = "std")]
#[doc(no_inline)]
pub use crate::{NonSend, NonSendMut};
