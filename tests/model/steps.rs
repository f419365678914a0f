//! The steps of a sequence, and how often each is drawn.

use ecs::{Format, Tiling};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::calls::{KINDS, LINKS, SHAPES, SWEEPS, WRITERS};
use crate::driver::bundles::{BundleCall, bundle_call};
use crate::driver::joins::INHERITANCES;
use crate::driver::near::{SPACES, Search};
use crate::driver::reflect::ByName;
use crate::driver::sorting::SORTS;

/// An entity, named so that the name means something in every state.
#[derive(Clone, Copy, Debug)]
pub enum Pick {
    /// Counted round the live ones.
    Live(usize),
    /// Counted back round every id that was ever seen, dead or rolled back too.
    Any(usize),
}

/// A change that can be made directly or by a command. A `usize` is a position in a table of calls.
#[derive(Clone, Debug)]
pub enum Edit {
    Spawn(usize, u8),
    Kill(Pick),
    Add(Pick, usize, u8),
    AddBundle(Pick, usize, u8),
    Remove(Pick, usize),
    RemoveBundle(Pick, usize),
    Relate(usize, Pick, u8, Pick),
    Unrelate(usize, Pick, Pick),
    /// A child, its parent, and its place among its siblings.
    PlaceChild(Pick, Pick, usize),
}

#[derive(Clone, Debug)]
pub enum Step {
    Direct(Edit),
    Commands(Vec<Edit>),
    Bundle(usize, BundleCall),
    ByName(ByName),
    Create,
    /// With values that count up, and perhaps with no size hint.
    SpawnBatch {
        shape: usize,
        first: u8,
        count: u8,
        hinted: bool,
    },
    SpawnBoxed(Vec<usize>, u8),
    AddBoxed(Pick, usize, u8),
    RemoveByName(Pick, usize),
    RemoveAll(Pick),
    KillAll(usize),
    Clear,
    CloneTree(Pick),
    Write(Pick, usize, u8),
    WriteByName(Pick, usize, u8),
    WriteLink(usize, Pick, u8, Pick),
    Sweep(usize, u8),
    Reserve(usize, usize),
    Shrink,
    /// In one of the ways of [`SORTS`], and perhaps descending.
    Sort(usize, bool),
    SortBySpace,
    /// Runs a fused group.
    Fused,
    /// Runs a system that can have tiles.
    Tiled(Tiling),
    SetSpace(usize),
    /// Runs the system that searches by place, perhaps while a tree is disabled.
    LookAround(Search, Option<Pick>),
    /// Makes many links of one relation.
    Weave(usize, usize),
    /// Runs the systems of some joins, one for each bit, perhaps while a tree is disabled.
    Join(u16, Option<Pick>),
    /// Runs the system that reads `Relinked`.
    WatchLinks,
    /// Runs a `#[top_down]` system.
    HandDown(usize),
    SetScore(Option<u8>),
    LendScore(u8),
    Send(u8),
    /// Runs the system that reads changes, removals and events.
    Watch,
    Snapshot {
        reuse: bool,
    },
    Restore,
    Rewind,
    /// Takes a digest, and a diff against the snapshot.
    Compare,
    /// Goes on with a clone of the manager.
    Fork,
    /// Goes on with a manager that spawned these bundles, and then restored a snapshot of this one.
    Transplant(Vec<usize>),
    Save(Format),
    /// Goes on with a new manager, loaded from the last save.
    Load,
    LoadFrom,
    Merge,
    /// Moves a manager that was loaded from the last save into this one.
    MergeFrom,
    SavePart(Format),
    /// Sends deltas to a mirror, perhaps of some entities only.
    Mirror(bool),
}

/// Mostly the same few entities, so that steps meet.
pub fn pick() -> impl Strategy<Value = Pick> {
    prop_oneof![6 => (0..4usize).prop_map(Pick::Live), 3 => (0..256usize).prop_map(Pick::Live), 1 => (0..16usize).prop_map(Pick::Any)]
}

pub const VALUE: std::ops::Range<u8> = 0..5;

fn edit() -> impl Strategy<Value = Edit> {
    let (kind, shape, link) = (|| 0..KINDS.len(), || 0..SHAPES.len(), || 0..LINKS.len());
    let named = |name| KINDS.iter().position(|kind| kind.name == name).unwrap();
    prop_oneof![
        // By chance alone, a component is seldom removed while another requires it.
        1 => (pick(), VALUE).prop_map(move |(pick, value)| Edit::Add(pick, named("Needy"), value)),
        1 => pick().prop_map(move |pick| Edit::Remove(pick, named("Base"))),
        6 => (shape(), VALUE).prop_map(|(shape, value)| Edit::Spawn(shape, value)),
        2 => pick().prop_map(Edit::Kill),
        8 => (pick(), kind(), VALUE).prop_map(|(pick, kind, value)| Edit::Add(pick, kind, value)),
        3 => (pick(), shape(), VALUE).prop_map(|(pick, shape, value)| Edit::AddBundle(pick, shape, value)),
        7 => (pick(), kind()).prop_map(|(pick, kind)| Edit::Remove(pick, kind)),
        2 => (pick(), shape()).prop_map(|(pick, shape)| Edit::RemoveBundle(pick, shape)),
        6 => (link(), pick(), VALUE, pick()).prop_map(|(link, a, value, b)| Edit::Relate(link, a, value, b)),
        2 => (link(), pick(), pick()).prop_map(|(link, from, to)| Edit::Unrelate(link, from, to)),
        2 => (pick(), pick(), 0..4usize).prop_map(|(child, parent, index)| Edit::PlaceChild(child, parent, index)),
    ]
}

fn by_name() -> impl Strategy<Value = ByName> {
    let (shape, link) = (|| 0..SHAPES.len(), || 0..LINKS.len());
    prop_oneof![
        2 => (pick(), shape(), VALUE).prop_map(|(pick, shape, value)| ByName::AddAll(pick, shape, value)),
        2 => (pick(), shape()).prop_map(|(pick, shape)| ByName::RemoveAll(pick, shape)),
        3 => (link(), pick(), VALUE, pick()).prop_map(|(link, a, value, b)| ByName::Relate(link, a, value, b)),
        3 => (link(), pick(), pick()).prop_map(|(link, from, to)| ByName::Unrelate(link, from, to)),
        1 => proptest::option::of(VALUE).prop_map(ByName::SetScore),
    ]
}

/// A step that reaches other entities, by link or by place, or that changes what is there to reach.
fn reaching_step() -> impl Strategy<Value = Step> {
    let disabled = || proptest::option::weighted(0.25, pick());
    let radius = proptest::sample::select(&[-1.0, 0.0, 1.0, 2.0, 2.5, 5.0][..]);
    prop_oneof![
        5 => (0..LINKS.len(), prop_oneof![Just(1), 0..90usize]).prop_map(|(link, stride)| Step::Weave(link, stride)),
        8 => (any::<u16>(), disabled()).prop_map(|(chosen, disabled)| Step::Join(chosen, disabled)),
        3 => Just(Step::WatchLinks),
        4 => (0..INHERITANCES.len()).prop_map(Step::HandDown),
        3 => (0..12u8, radius, disabled()).prop_map(|(at, radius, disabled)| Step::LookAround(Search(at, radius), disabled)),
        2 => (0..SPACES.len()).prop_map(Step::SetSpace),
        1 => Just(Step::SortBySpace),
        2 => Just(Step::Fused),
    ]
}

fn step() -> impl Strategy<Value = Step> {
    let (kind, shape) = (|| 0..KINDS.len(), || 0..SHAPES.len());
    // The larger batches cross a block of the change logs, which is 64 rows.
    let count = prop_oneof![12 => 0..7u8, u32::from(!cfg!(miri)) => 60..80u8];
    prop_oneof![
        70 => edit().prop_map(Step::Direct),
        8 => vec(edit(), 0..8).prop_map(Step::Commands),
        16 => bundle_call().prop_map(|(pair, call)| Step::Bundle(pair, call)),
        10 => by_name().prop_map(Step::ByName),
        1 => Just(Step::Create),
        5 => (shape(), VALUE, count, any::<bool>())
            .prop_map(|(shape, first, count, hinted)| Step::SpawnBatch { shape, first, count, hinted }),
        2 => (proptest::sample::subsequence(Vec::from_iter(kind()), 0..6), VALUE)
            .prop_map(|(kinds, value)| Step::SpawnBoxed(kinds, value)),
        2 => (pick(), kind(), VALUE).prop_map(|(pick, kind, value)| Step::AddBoxed(pick, kind, value)),
        3 => (pick(), kind()).prop_map(|(pick, kind)| Step::RemoveByName(pick, kind)),
        1 => pick().prop_map(Step::RemoveAll),
        3 => pick().prop_map(Step::CloneTree),
        2 => prop_oneof![4 => kind().prop_map(Step::KillAll), 1 => Just(Step::Clear)],
        8 => (pick(), 0..WRITERS.len(), VALUE).prop_map(|(pick, way, value)| Step::Write(pick, way, value)),
        3 => (pick(), kind(), VALUE).prop_map(|(pick, kind, value)| Step::WriteByName(pick, kind, value)),
        2 => (0..LINKS.len(), pick(), VALUE, pick()).prop_map(|(link, a, v, b)| Step::WriteLink(link, a, v, b)),
        4 => (0..SWEEPS.len(), VALUE).prop_map(|(way, value)| Step::Sweep(way, value)),
        1 => (shape(), 0..100usize).prop_map(|(shape, count)| Step::Reserve(shape, count)),
        2 => Just(Step::Shrink),
        10 => reaching_step(),
        5 => (0..SORTS.len(), any::<bool>()).prop_map(|(way, descending)| Step::Sort(way, descending)),
        1 => proptest::option::of(VALUE).prop_map(Step::SetScore),
        1 => VALUE.prop_map(Step::LendScore),
        1 => VALUE.prop_map(Step::Send),
        12 => Just(Step::Watch),
        3 => any::<bool>().prop_map(|reuse| Step::Snapshot { reuse }),
        2 => Just(Step::Restore),
        2 => Just(Step::Rewind),
        3 => Just(Step::Compare),
        1 => Just(Step::Fork),
        3 => prop_oneof![Just(Format::Json), Just(Format::Binary)].prop_map(Step::Save),
        1 => Just(Step::Load),
        1 => Just(Step::LoadFrom),
        2 => Just(Step::Merge),
        1 => Just(Step::MergeFrom),
        1 => prop_oneof![Just(Format::Json), Just(Format::Binary)].prop_map(Step::SavePart),
        3 => any::<bool>().prop_map(Step::Mirror),
        1 => vec(shape(), 0..4).prop_map(Step::Transplant),
    ]
}

/// Steps, each with whether the manager is frozen during it.
pub fn sequence(longest: usize) -> impl Strategy<Value = Vec<(bool, Step)>> {
    vec((proptest::bool::weighted(0.07), step()), 1..longest)
}

/// The same for joins and neighbours: it starts with some entities, and a third of its steps reach others.
pub fn reaching_sequence(longest: usize) -> impl Strategy<Value = Vec<(bool, Step)>> {
    let batch = |shape, count| Step::SpawnBatch { shape, first: 0, count, hinted: true };
    let batches = vec((0..6usize, 0..8u8).prop_map(move |(shape, count)| batch(shape, count)), 0..6);
    // `Above` remembers what it found only after a climb of more than 16 links. The entities that are
    // picked most are near the top of this chain.
    let chain = [batch(3, 1), batch(0, 23), Step::Weave(0, 23)].to_vec();
    let rest =
        vec((proptest::bool::weighted(0.03), prop_oneof![2 => step(), 1 => reaching_step()]), 1..longest);
    (prop_oneof![2 => batches, 1 => Just(chain)], rest)
        .prop_map(|(start, rest)| start.into_iter().map(|step| (false, step)).chain(rest).collect())
}

/// The same for tiles: it starts with a table that is long enough for them, and often runs a system over it.
pub fn tiled_sequence(longest: usize) -> impl Strategy<Value = Vec<(bool, Step)>> {
    let shape = SHAPES.iter().position(|shape| shape.names.contains(&"Lanes")).unwrap();
    let batch = move |count| (false, Step::SpawnBatch { shape, first: 0, count, hinted: true });
    let tiled = prop_oneof![3 => Just(Tiling::Always), 1 => Just(Tiling::Timed)].prop_map(Step::Tiled);
    let rest =
        vec((proptest::bool::weighted(0.03), prop_oneof![4 => step(), 1 => tiled]), longest / 2..longest);
    (8..80u8, rest).prop_map(move |(more, rest)| [batch(250), batch(more)].into_iter().chain(rest).collect())
}
