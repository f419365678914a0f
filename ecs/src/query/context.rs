//! What a system or query is run with, and the check that it must pass first.
//!
//! A *run* is one execution of a system, or the life of a query outside any system. During a run no
//! entity changes its row, and nothing else uses what the system or query accesses.

use core::ptr::NonNull;

use super::Workers;
use crate::access::{Access, Site};
use crate::error::Result;
use crate::manager::{CommandQueue, EntityManager, Notice};
use crate::relation::store::Climbs;
use crate::storage::{ChangeTick, Storage, WriteStamp};
use crate::support::OnceMap;

/// What a system or query is run with. Its pointers hold for the whole run.
#[derive(Clone, Copy)]
pub struct RunContext {
    /// Written through only by a `&mut EntityManager` parameter.
    pub(crate) world: NonNull<EntityManager>,
    /// The system's last run.
    pub(crate) last_run: ChangeTick,
    pub(crate) stamp: WriteStamp,
    pub(crate) workers: NonNull<Workers>,
    /// Null outside a system.
    pub(crate) commands: *mut CommandQueue,
    /// Null outside an observer.
    pub(crate) notice: *mut Notice<'static>,
    pub(crate) name: &'static &'static str,
    /// Whether columns are looked up as if the tables of disabled entities had none. Each query sets it.
    pub(crate) hides_disabled: bool,
    /// Set by a join that looks its columns up for each entity, so that an `Above` among them keeps its memos.
    pub(crate) climbs: Option<Climbs>,
}

impl RunContext {
    /// For a query outside any system.
    #[inline(always)]
    pub(crate) fn outside(world: &EntityManager) -> Self {
        Self {
            world: world.into(),
            last_run: ChangeTick::NEVER,
            stamp: WriteStamp { now: world.state.clock, shared: false },
            workers: NonNull::from(const { &Workers::Current }),
            commands: core::ptr::null_mut(),
            notice: core::ptr::null_mut(),
            name: &"",
            hides_disabled: false,
            climbs: None,
        }
    }

    /// # Safety
    /// The run lasts for `'w`.
    #[inline(always)]
    pub(crate) unsafe fn world<'w>(&self) -> &'w EntityManager {
        // SAFETY: the manager outlives the run, which lasts for `'w`.
        unsafe { self.world.as_ref() }
    }

    /// # Safety
    /// The run lasts for `'w`.
    #[inline(always)]
    pub(crate) unsafe fn storage<'w>(&self) -> &'w Storage {
        // SAFETY: the manager outlives the run, which lasts for `'w`.
        unsafe { &self.world().state.storage }
    }
}

/// Runs the analysis on real types, once per process. `access` is the whole of `site.params`.
#[inline]
pub(crate) fn verify(access: &'static Access, site: &Site) -> Result<()> {
    static PASSED: OnceMap<(usize, u64), (), 512> = OnceMap::new();
    let key = (core::ptr::from_ref(access).addr(), site.role as u64);
    if PASSED.get(key).is_none() {
        site.verify()?;
        PASSED.insert(key, ());
    }
    Ok(())
}
