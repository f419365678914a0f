//! What the libraries share in `join_*` and `propagate_*`: who is linked to whom, what changes, and the bodies.

use crate::data::{Position, Two, Velocity, hash, mix, shuffled, two};
use crate::harness::{Case, case, case_with_reset};
use crate::workloads::{CHILDREN_PER_PARENT, Churn, Kind, Tree, Workload};

/// It adds up, so that the checksum depends on every tick.
#[inline]
pub fn aim(own: &Position, heading: &mut Velocity, other: &Position) {
    heading.x += other.x - own.x;
    heading.y += other.y - own.y;
    heading.z += other.z - own.z;
}

/// Numbers below a limit, the same for every library.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 += 1;
        (mix(self.0) % limit as u64) as usize
    }
}

/// Whether the `i`-th entity is a target. A parent comes just before its children, and all prey before the hunters.
fn is_target(w: &Workload, i: usize) -> bool {
    if w.kind == Kind::JoinParent { i.is_multiple_of(CHILDREN_PER_PARENT + 1) } else { i < w.n }
}

/// Spawns the entities of a `join_*` workload. A target has only the position; a source is given its target.
pub fn spawn_linked<Id: Copy>(w: &Workload, mut spawn: impl FnMut(Two, Option<Id>) -> Id) -> Vec<Id> {
    let (mut ids, mut dice) = (Vec::with_capacity(w.entities()), Dice(0));
    for i in 0..w.entities() {
        let target = (!is_target(w, i)).then(|| match w.kind {
            Kind::JoinParent => ids[i - i % (CHILDREN_PER_PARENT + 1)],
            _ => ids[dice.below(w.n)],
        });
        ids.push(spawn(two(i), target));
    }
    ids
}

/// One library's world in a `join_*` workload.
pub trait Joined: 'static {
    type Id: Copy;
    fn relink(&mut self, source: Self::Id, target: Self::Id);
    /// Adds or removes a marker, which moves the entity to another table.
    fn mark(&mut self, entity: Self::Id, present: bool);
    /// Calls [`aim`] for every source.
    fn aim(&mut self);
    fn checksum(&mut self) -> u64;
}

/// A world, and the changes of its next tick.
struct Churning<J: Joined> {
    world: J,
    sources: Vec<J::Id>,
    targets: Vec<J::Id>,
    /// Every entity, with whether it has the marker.
    all: Vec<(J::Id, bool)>,
    dice: Dice,
    links: Vec<(J::Id, J::Id)>,
    marks: Vec<(J::Id, bool)>,
}

impl<J: Joined> Churning<J> {
    fn draw(&mut self) {
        let Self { sources, targets, all, dice, links, marks, .. } = self;
        let mut any = |ids: &[J::Id]| ids[dice.below(ids.len())];
        *links = (0..sources.len() / 100).map(|_| (any(sources), any(targets))).collect();
        marks.clear();
        for _ in 0..all.len() / 100 {
            let i = dice.below(all.len());
            all[i].1 ^= true;
            marks.push(all[i]);
        }
    }

    fn change(&mut self) {
        self.links.iter().for_each(|&(source, target)| self.world.relink(source, target));
        self.marks.iter().for_each(|&(entity, present)| self.world.mark(entity, present));
    }
}

/// `ids` are those of [`spawn_linked`].
pub fn join_case<J: Joined>(w: &Workload, world: J, ids: Vec<J::Id>) -> Case {
    let churn = w.churn;
    if churn == Churn::None {
        return case(world, J::aim, J::checksum);
    }
    let among = |targets| (0..ids.len()).filter(|&i| is_target(w, i) == targets).map(|i| ids[i]).collect();
    let (all, dice) = (ids.iter().map(|&id| (id, false)).collect(), Dice(1 << 32));
    case_with_reset(
        Churning {
            world,
            sources: among(false),
            targets: among(true),
            all,
            dice,
            links: vec![],
            marks: vec![],
        },
        move |state| {
            state.draw();
            if churn == Churn::Untimed {
                state.change();
            }
        },
        move |state| {
            if churn == Churn::Timed {
                state.change();
            }
            state.world.aim();
        },
        |state| state.world.checksum(),
    )
}

/// A translation and a scale.
#[derive(Clone, Copy)]
pub struct Pose {
    pub at: [f32; 3],
    pub scale: f32,
}

impl Pose {
    pub const IDENTITY: Self = Self { at: [0.0; 3], scale: 1.0 };

    /// The pose of a child at `local`.
    #[inline]
    pub fn then(&self, local: &Self) -> Self {
        let at = std::array::from_fn(|axis| self.at[axis] + self.scale * local.at[axis]);
        Self { at, scale: self.scale * local.scale }
    }

    pub fn hash(&self) -> u64 {
        hash(&[self.at[0], self.at[1], self.at[2], self.scale])
    }
}

/// Spawns the nodes of a `propagate_*` workload, each with its local pose. Returns the root, and then
/// each other node with its parent.
pub fn spawn_tree<Id: Copy>(w: &Workload, mut spawn: impl FnMut(Pose) -> Id) -> (Id, Vec<(Id, Id)>) {
    let parent_of = |i: usize| match w.tree {
        Tree::Branching(children) => (i - 1) / children,
        Tree::Shuffled => (i - 1) / 4,
        Tree::Chains(len) if (i - 1).is_multiple_of(len) => 0,
        Tree::Chains(_) => i - 1,
    };
    let order = if w.tree == Tree::Shuffled { shuffled(0..w.n) } else { (0..w.n).collect() };
    let mut ids = vec![None; w.n];
    for &i in &order {
        ids[i] = Some(spawn(Pose { at: [(i % 97) as f32, 1.0, -2.0], scale: [0.5, 2.0][i % 2] }));
    }
    let id = |i: usize| ids[i].unwrap();
    (id(0), order.into_iter().filter(|&i| i > 0).map(|i| (id(i), id(parent_of(i)))).collect())
}

/// The checksum is taken one step after the root has moved, so a child that is visited before its parent shows.
pub fn propagate_case<S: 'static>(
    state: S,
    step: fn(&mut S),
    set_root: impl Fn(&mut S, Pose) + 'static,
    checksum: fn(&mut S) -> u64,
) -> Case {
    case(state, step, move |state| {
        set_root(state, Pose { at: [7.0; 3], scale: 4.0 });
        step(state);
        checksum(state)
    })
}
