//! The list of workloads.

use crate::data::{CHANGES, SYSTEMS};

/// What a library implements. Workloads that differ only in size share a kind.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Battle,
    Systems,
    Fusion,
    SpawnBatch,
    SpawnSingle,
    Iter,
    Heavy,
    Frag,
    Get,
    AddRemove,
    AddRemoveSparse,
    Despawn,
    TickSingle,
    TickDefault,
    Changed,
    Commands,
    ParHeavy,
    Bounce,
    Steer,
    CloneWorld,
    Scalar,
    OneField,
    Branch,
    Optional,
    ForLoop,
    TrackedWrite,
    Events,
    TreeBuild,
    TreeWalk,
    TreeKill,
    Find,
    NewTables,
    ChainLinks,
    Snapshot,
    Restore,
    SaveJson,
    SaveBinary,
    LoadJson,
    LoadBinary,
    Unmatched,
    ScheduleIndependent,
    ScheduleChain,
    ScheduleWriters,
    ScheduleFlushes,
    Frame,
    Trigger,
    SpawnObserved,
    Prefab,
    JoinParent,
    JoinTarget,
    Propagate,
    Near,
    /// With the percentage of rows that are out of place.
    Sort(u64),
}

pub const CHILDREN_PER_PARENT: usize = 4;

/// Whether 1% of the links change, and 1% of the entities change table, before each step of a join.
#[derive(Clone, Copy, PartialEq)]
pub enum Churn {
    None,
    /// Making those changes is part of the step.
    Timed,
    Untimed,
}

/// The shape of a hierarchy.
#[derive(Clone, Copy, PartialEq)]
pub enum Tree {
    /// With that many children to a node, spawned level by level.
    Branching(usize),
    /// With four children to a node, spawned in a random order.
    Shuffled,
    /// Chains of that length below one root, spawned one after the other.
    Chains(usize),
}

/// Where points are, and in which order they are spawned.
#[derive(Clone, Copy, PartialEq)]
pub enum Spread {
    Even,
    /// The same points, cell by cell.
    Sorted,
    Clustered,
}

pub struct Workload {
    pub name: &'static str,
    pub kind: Kind,
    /// Number of entities, or of systems.
    pub n: usize,
    /// Operations per step: the divisor of the reported times.
    pub ops: usize,
    pub archetypes: usize,
    pub threads: usize,
    /// Whether it is there to show how `ecs` scales, and runs no peer.
    pub growth: bool,
    pub churn: Churn,
    pub tree: Tree,
    pub spread: Spread,
}

const fn workload(name: &'static str, kind: Kind, n: usize) -> Workload {
    let (churn, tree, spread) = (Churn::None, Tree::Branching(4), Spread::Even);
    Workload { name, kind, n, ops: n, archetypes: 1, threads: 1, growth: false, churn, tree, spread }
}

const fn growth(name: &'static str, kind: Kind, n: usize) -> Workload {
    Workload { growth: true, ..workload(name, kind, n) }
}

impl Workload {
    /// How many entities it has. In a join, `n` counts only the sources.
    pub fn entities(&self) -> usize {
        match self.kind {
            Kind::JoinParent => self.n + self.n / CHILDREN_PER_PARENT,
            Kind::JoinTarget => 2 * self.n,
            _ => self.n,
        }
    }

    pub fn is_slow(&self) -> bool {
        self.n > 1_000_000
            || self.growth && matches!(self.kind, Kind::JoinTarget | Kind::Propagate | Kind::Near)
            || matches!(self.kind, Kind::SaveJson | Kind::SaveBinary | Kind::LoadJson | Kind::LoadBinary)
    }
}

pub const ITER_1M: Workload = workload("iter_1m", Kind::Iter, 1_000_000);

pub const WORKLOADS: &[Workload] = &[
    workload("frame_5k", Kind::Battle, 5_000),
    workload("frame_100k", Kind::Battle, 100_000),
    workload("systems_5k", Kind::Systems, 5_000),
    workload("systems_100k", Kind::Systems, 100_000),
    workload("systems_1m", Kind::Systems, 1_000_000),
    workload("fused_1m", Kind::Fusion, 1_000_000),
    workload("spawn_batch", Kind::SpawnBatch, 10_000),
    workload("spawn_single", Kind::SpawnSingle, 10_000),
    workload("iter_10k", Kind::Iter, 10_000),
    ITER_1M,
    workload("heavy_10k", Kind::Heavy, 10_000),
    workload("bounce_10k", Kind::Bounce, 10_000),
    workload("steer_10k", Kind::Steer, 10_000),
    Workload { archetypes: 26, ..workload("frag_26x20", Kind::Frag, 26 * 20) },
    Workload { archetypes: 1024, ..workload("frag_1024x16", Kind::Frag, 1024 * 16) },
    workload("get_100k", Kind::Get, 100_000),
    workload("get_1m", Kind::Get, 1_000_000),
    workload("add_remove", Kind::AddRemove, 10_000),
    workload("add_remove_sparse", Kind::AddRemoveSparse, 10_000),
    workload("despawn_10k", Kind::Despawn, 10_000),
    Workload { ops: SYSTEMS, ..workload("tick_100_systems_single", Kind::TickSingle, 10) },
    Workload { ops: SYSTEMS, ..workload("tick_100_systems_default", Kind::TickDefault, 10) },
    Workload { ops: CHANGES, ..workload("changed_1m", Kind::Changed, 1_000_000) },
    workload("commands_10k", Kind::Commands, 10_000),
    workload("par_heavy_1m_t1", Kind::ParHeavy, 1_000_000),
    Workload { threads: 2, ..workload("par_heavy_1m_t2", Kind::ParHeavy, 1_000_000) },
    workload("clone_100k", Kind::CloneWorld, 100_000),
    workload("scalar_10k", Kind::Scalar, 10_000),
    workload("one_field_10k", Kind::OneField, 10_000),
    workload("branch_10k", Kind::Branch, 10_000),
    workload("optional_10k", Kind::Optional, 10_000),
    workload("for_loop_10k", Kind::ForLoop, 10_000),
    workload("tracked_write_10k", Kind::TrackedWrite, 10_000),
    workload("events_100k", Kind::Events, 100_000),
    workload("tree_build_100k", Kind::TreeBuild, 100_000),
    workload("tree_walk_100k", Kind::TreeWalk, 100_000),
    workload("tree_kill_100k", Kind::TreeKill, 100_000),
    workload("find_100k", Kind::Find, 100_000),
    workload("snapshot_into_100k", Kind::Snapshot, 100_000),
    workload("restore_100k", Kind::Restore, 100_000),
    workload("save_json_1m", Kind::SaveJson, 1_000_000),
    workload("save_binary_1m", Kind::SaveBinary, 1_000_000),
    workload("load_json_1m", Kind::LoadJson, 1_000_000),
    workload("load_binary_1m", Kind::LoadBinary, 1_000_000),
    Workload { ops: 1, ..workload("frame_empty", Kind::Frame, 0) },
    Workload { ops: 1, ..workload("frame_100_systems", Kind::Frame, SYSTEMS) },
    workload("observer_trigger_10k", Kind::Trigger, 10_000),
    workload("observer_spawn_10k", Kind::SpawnObserved, 10_000),
    workload("prefab_1k", Kind::Prefab, 1_000),
    workload("join_parent_200k", Kind::JoinParent, 200_000),
    Workload { churn: Churn::Timed, ..workload("join_parent_churn_200k", Kind::JoinParent, 200_000) },
    Workload { churn: Churn::Untimed, ..workload("join_parent_after_churn_200k", Kind::JoinParent, 200_000) },
    workload("join_target_100k", Kind::JoinTarget, 100_000),
    Workload { churn: Churn::Timed, ..workload("join_target_churn_100k", Kind::JoinTarget, 100_000) },
    Workload { churn: Churn::Untimed, ..workload("join_target_after_churn_100k", Kind::JoinTarget, 100_000) },
    Workload { tree: Tree::Branching(1000), ..workload("propagate_wide_100k", Kind::Propagate, 100_000) },
    workload("propagate_bushy_100k", Kind::Propagate, 100_000),
    Workload { tree: Tree::Shuffled, ..workload("propagate_shuffled_100k", Kind::Propagate, 100_000) },
    Workload { tree: Tree::Chains(125), ..workload("propagate_deep_100k", Kind::Propagate, 100_000) },
    workload("near_even_100k", Kind::Near, 100_000),
    Workload { spread: Spread::Sorted, ..workload("near_sorted_100k", Kind::Near, 100_000) },
    Workload { spread: Spread::Clustered, ..workload("near_clustered_100k", Kind::Near, 100_000) },
    growth("grow_tables_2k", Kind::NewTables, 2_000),
    growth("grow_tables_20k", Kind::NewTables, 20_000),
    growth("grow_chain_2k", Kind::ChainLinks, 2_000),
    growth("grow_chain_20k", Kind::ChainLinks, 20_000),
    growth("grow_iter_100k", Kind::Iter, 100_000),
    growth("grow_iter_10m", Kind::Iter, 10_000_000),
    growth("grow_get_10m", Kind::Get, 10_000_000),
    growth("grow_spawn_100k", Kind::SpawnSingle, 100_000),
    growth("grow_spawn_10m", Kind::SpawnSingle, 10_000_000),
    growth("grow_despawn_100k", Kind::Despawn, 100_000),
    growth("grow_despawn_10m", Kind::Despawn, 10_000_000),
    Workload { ops: CHANGES, ..growth("grow_changed_10m", Kind::Changed, 10_000_000) },
    Workload { archetypes: 10_000, ..growth("grow_frag_10000x16", Kind::Frag, 10_000 * 16) },
    Workload { archetypes: 1_000, ops: 1, ..growth("grow_unmatched_1000", Kind::Unmatched, 1_000) },
    Workload { archetypes: 10_000, ops: 1, ..growth("grow_unmatched_10000", Kind::Unmatched, 10_000) },
    growth("grow_schedule_independent_500", Kind::ScheduleIndependent, 500),
    growth("grow_schedule_independent_5000", Kind::ScheduleIndependent, 5_000),
    growth("grow_schedule_chain_100", Kind::ScheduleChain, 100),
    growth("grow_schedule_chain_1000", Kind::ScheduleChain, 1_000),
    growth("grow_schedule_writers_500", Kind::ScheduleWriters, 500),
    growth("grow_schedule_writers_5000", Kind::ScheduleWriters, 5_000),
    growth("grow_schedule_flushes_500", Kind::ScheduleFlushes, 500),
    growth("grow_schedule_flushes_5000", Kind::ScheduleFlushes, 5_000),
    growth("grow_save_json_100k", Kind::SaveJson, 100_000),
    growth("grow_save_binary_100k", Kind::SaveBinary, 100_000),
    growth("grow_load_json_100k", Kind::LoadJson, 100_000),
    growth("grow_load_binary_100k", Kind::LoadBinary, 100_000),
    growth("grow_join_parent_2m", Kind::JoinParent, 2_000_000),
    Workload { churn: Churn::Timed, ..growth("grow_join_parent_churn_2m", Kind::JoinParent, 2_000_000) },
    growth("grow_join_target_1m", Kind::JoinTarget, 1_000_000),
    Workload { churn: Churn::Timed, ..growth("grow_join_target_churn_1m", Kind::JoinTarget, 1_000_000) },
    Workload { tree: Tree::Branching(1000), ..growth("grow_propagate_wide_1m", Kind::Propagate, 1_000_000) },
    growth("grow_propagate_bushy_1m", Kind::Propagate, 1_000_000),
    Workload { tree: Tree::Shuffled, ..growth("grow_propagate_shuffled_1m", Kind::Propagate, 1_000_000) },
    Workload { tree: Tree::Chains(125), ..growth("grow_propagate_deep_1m", Kind::Propagate, 1_000_000) },
    Workload {
        tree: Tree::Chains(1_000_000),
        ..growth("grow_propagate_chain_1m", Kind::Propagate, 1_000_000)
    },
    growth("grow_near_even_1m", Kind::Near, 1_000_000),
    Workload { spread: Spread::Sorted, ..growth("grow_near_sorted_1m", Kind::Near, 1_000_000) },
    Workload { spread: Spread::Clustered, ..growth("grow_near_clustered_1m", Kind::Near, 1_000_000) },
    growth("grow_sort_unchanged_1m", Kind::Sort(0), 1_000_000),
    growth("grow_sort_nearly_100k", Kind::Sort(1), 100_000),
    growth("grow_sort_nearly_1m", Kind::Sort(1), 1_000_000),
    growth("grow_sort_random_1m", Kind::Sort(100), 1_000_000),
];
