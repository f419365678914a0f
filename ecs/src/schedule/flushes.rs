//! Keeps the promise of a flush: what was added after it sees the commands of what was added before it.
//!
//! Flushes cut the list of steps into *sections*, each of which starts with its flush. A *producer* is
//! a system that queues commands. A step *awaits* each producer of an earlier section, except those
//! that the constraints put after it. An order in which every step follows what it awaits is not changed.

use alloc::collections::BTreeSet;
use alloc::vec;
use alloc::vec::Vec;

use super::constraints::{Constraints, Sort};
use crate::access::Facts;
use crate::error::Result;
use crate::system::Step;

fn is_producer(step: &Step) -> bool {
    step.facts.has(Facts::QUEUES)
}

/// Copies `order`, with a flush before each system that would otherwise miss the commands of one of its
/// `predecessors`, and before that system's conditions. Each flush comes as late as it can, so no fewer
/// would do for this order. The new flushes are added to the nodes.
pub fn insert_automatic(steps: &[Step], order: &[usize], predecessors: &mut Vec<Vec<usize>>) -> Vec<usize> {
    let mut flushed = Vec::with_capacity(order.len());
    // For each node, the position in `flushed` of the last producer that it is or, as a junction, follows.
    let (mut produced, mut last_barrier) = (vec![None; predecessors.len()], None);
    let mut visited = vec![false; predecessors.len()];
    let is_condition = |node: usize| steps.get(node).is_some_and(|step| step.is_condition);
    let is_barrier = |node: usize| steps.get(node).is_none_or(Step::is_barrier);
    for group in order.split_inclusive(|&node| !is_condition(node)) {
        let mut awaited = None;
        for &earlier in group.iter().flat_map(|&node| &predecessors[node]) {
            if earlier >= steps.len() && !core::mem::replace(&mut visited[earlier], true) {
                produced[earlier] = predecessors[earlier].iter().filter_map(|&step| produced[step]).max();
            }
            awaited = awaited.max(produced[earlier]);
        }
        // A barrier's own commands are queued after it has applied the others.
        if awaited.is_some() && awaited >= last_barrier && !is_barrier(group[0]) {
            last_barrier = Some(flushed.len());
            flushed.push(predecessors.len());
            predecessors.push(Vec::new());
        }
        for &node in group {
            if is_barrier(node) {
                last_barrier = Some(flushed.len());
            }
            if steps.get(node).is_some_and(is_producer) {
                produced[node] = Some(flushed.len());
            }
            flushed.push(node);
        }
    }
    flushed
}

/// For each step, the index at which its section starts.
pub struct Sections(Vec<usize>);

impl Sections {
    /// Returns `None` if no flush comes after a producer, so that nothing is promised.
    pub fn of(steps: &[Step]) -> Option<Self> {
        steps.iter().skip_while(|step| !is_producer(step)).find(|step| step.is_flush())?;
        let starts = steps.iter().enumerate().scan(0, |start, (index, step)| {
            *start = if step.is_flush() { index } else { *start };
            Some(*start)
        });
        Some(Self(starts.collect()))
    }

    /// Sorts the nodes again, holding each step back until what it awaits has run. Otherwise they keep
    /// the order of `preferred`, which obeys the constraints.
    ///
    /// If steps await each other in a loop, the earliest producer wins: what it has to follow goes next.
    pub fn reorder(&self, steps: &[Step], graph: &Constraints, preferred: &[usize]) -> Result<Vec<usize>> {
        let mut rank = vec![0; graph.predecessors.len()];
        // For each node, the first producer among itself and all that has to follow it.
        let mut needed_by = vec![usize::MAX; rank.len()];
        for (position, &node) in preferred.iter().enumerate().rev() {
            rank[node] = position;
            let own = if steps.get(node).is_some_and(is_producer) { node } else { usize::MAX };
            needed_by[node] =
                graph.successors[node].iter().map(|&later| needed_by[later]).fold(own, usize::min);
        }
        let mut queue = AwaitQueue::new(&self.awaited(steps, graph, preferred));
        let (mut by_need, mut ready) = (BTreeSet::new(), Vec::new());
        let mut sort = Sort::new(graph, steps, |step| ready.push(step));
        loop {
            for step in ready.drain(..) {
                queue.set_rank(step, Some(rank[step]));
                by_need.insert((needed_by[step], rank[step]));
            }
            let Some(next) = queue.first_free().or_else(|| Some(by_need.first()?.1)) else {
                return sort.finish(steps);
            };
            let step = preferred[next];
            queue.set_rank(step, None);
            by_need.remove(&(needed_by[step], next));
            if is_producer(&steps[step]) {
                queue.count_down_from(self.0.partition_point(|&start| start <= step));
            }
            sort.place(step, &mut |later| ready.push(later));
        }
    }

    /// For each step, how many producers it awaits. `sorted` obeys the constraints.
    fn awaited(&self, steps: &[Step], graph: &Constraints, sorted: &[usize]) -> Vec<usize> {
        let producers: Vec<_> = (0..steps.len()).filter(|&step| is_producer(&steps[step])).collect();
        let mut awaited: Vec<_> =
            self.0.iter().map(|&start| producers.partition_point(|&producer| producer < start)).collect();

        // Only a producer that has to follow a step of a later section is an exception for any step.
        let mut latest = vec![0; graph.predecessors.len()];
        for &node in sorted {
            let own = self.0.get(node).copied().unwrap_or(0);
            latest[node] =
                graph.predecessors[node].iter().map(|&earlier| latest[earlier]).fold(own, usize::max);
        }
        let delayed: Vec<_> = producers.into_iter().filter(|&producer| latest[producer] > producer).collect();
        // One pass finds, for every node, which of 128 such producers have to follow it.
        for batch in delayed.chunks(u128::BITS as usize) {
            let mut followers = vec![0_u128; latest.len()];
            batch.iter().enumerate().for_each(|(bit, &producer)| followers[producer] = 1 << bit);
            for &node in sorted.iter().rev() {
                let bits = followers[node];
                if bits == 0 {
                    continue;
                }
                graph.predecessors[node].iter().for_each(|&earlier| followers[earlier] |= bits);
                if let Some(&start) = self.0.get(node) {
                    let earlier = batch.partition_point(|&producer| producer < start) as u32;
                    awaited[node] -= (bits & !u128::MAX.unbounded_shl(earlier)).count_ones() as usize;
                }
            }
        }
        awaited
    }

    /// Copies `order`, with a node from `new_flush` before each step that would otherwise miss the
    /// commands of an earlier section.
    pub fn insert_flushes(
        &self,
        steps: &[Step],
        order: &[usize],
        mut new_flush: impl FnMut() -> usize,
    ) -> Vec<usize> {
        let mut flushed = Vec::with_capacity(order.len());
        // The earliest section whose commands are still queued.
        let mut queued = usize::MAX;
        for &index in order {
            if steps[index].is_barrier() {
                queued = usize::MAX;
            } else if queued < self.0[index] {
                flushed.push(new_flush());
                queued = usize::MAX;
            }
            if is_producer(&steps[index]) {
                queued = queued.min(self.0[index]);
            }
            flushed.push(index);
        }
        flushed
    }
}

/// How many producers each step still awaits, and the rank of each that is ready.
///
/// It is a segment tree, so that one producer counts for all later steps in logarithmic time. The root is
/// node 1, and the second half of the nodes are the steps.
struct AwaitQueue(Vec<QueueNode>);

#[derive(Clone, Copy, Default)]
struct QueueNode {
    /// A step's count is the sum of these from its leaf to the root.
    offset: isize,
    /// The least count and rank of the ready steps below, with the offsets up to this node's.
    least: Option<(isize, usize)>,
}

impl AwaitQueue {
    fn new(counts: &[usize]) -> Self {
        // With a spare leaf, a range may start after the last step.
        let leaves = (counts.len() + 1).next_power_of_two();
        let mut nodes = vec![QueueNode::default(); 2 * leaves];
        nodes[leaves..].iter_mut().zip(counts).for_each(|(leaf, count)| leaf.offset = count.cast_signed());
        Self(nodes)
    }

    /// The least rank of a ready step that awaits nothing.
    fn first_free(&self) -> Option<usize> {
        self.0[1].least.filter(|&(count, _)| count == 0).map(|(_, rank)| rank)
    }

    /// A step has a rank from when it is ready until it is placed.
    fn set_rank(&mut self, step: usize, rank: Option<usize>) {
        let mut node = self.0.len() / 2 + step;
        self.0[node].least = rank.map(|rank| (self.0[node].offset, rank));
        while node > 1 {
            node /= 2;
            self.refresh(node);
        }
    }

    /// Lowers by one the count of `step`, and of all after it.
    fn count_down_from(&mut self, step: usize) {
        let mut node = self.0.len() / 2 + step;
        self.count_down(node);
        while node > 1 {
            if node.is_multiple_of(2) {
                self.count_down(node + 1);
            }
            node /= 2;
            self.refresh(node);
        }
    }

    fn count_down(&mut self, node: usize) {
        let QueueNode { offset, least } = &mut self.0[node];
        *offset -= 1;
        *least = least.map(|(count, rank)| (count - 1, rank));
    }

    fn refresh(&mut self, node: usize) {
        let least = match (self.0[2 * node].least, self.0[2 * node + 1].least) {
            (Some(left), Some(right)) => Some(left.min(right)),
            (left, right) => left.or(right),
        };
        self.0[node].least = least.map(|(count, rank)| (count + self.0[node].offset, rank));
    }
}
