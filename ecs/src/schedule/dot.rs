//! A schedule as a Graphviz graph.
//!
//! Each step gets arrows from the nearest steps that it waits for. Those that repeat a path are then
//! left out, except the arrow from a condition.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::fmt::{Display, Write};

use super::Schedule;
use super::describe::{Thing, Uses, names};
use super::order::Order;
use crate::system::Step;

const HEADER: &str = "digraph schedule {\n    node [shape=box];\n";

struct Vertex<'a> {
    /// Its node in the [`Order`].
    node: usize,
    /// `None` for a junction.
    step: Option<&'a Step>,
    uses: Uses,
    /// The positions of the vertices that it waits for, ascending. Its condition may be missing.
    waits: Vec<usize>,
}

impl Vertex<'_> {
    fn is_barrier(&self) -> bool {
        self.step.is_some_and(Step::is_barrier)
    }
}

/// The vertices in serial order, each waiting for what `before`, `after` and its condition put ahead of it.
fn vertices<'a>(steps: &'a [Step], order: &Order, flush: &'a Step) -> (Vec<Vertex<'a>>, Vec<usize>) {
    let mut fan_out = vec![0; order.predecessors.len()];
    order.predecessors.iter().flatten().for_each(|&earlier| fan_out[earlier] += 1);
    let (mut vertices, mut positions) = (Vec::new(), vec![usize::MAX; fan_out.len()]);
    for &node in &order.steps {
        let step = steps.get(node).unwrap_or(flush);
        let mut waits = Vec::new();
        for &earlier in order.predecessors[node].iter().chain(&step.condition) {
            if positions[earlier] == usize::MAX {
                // A junction. It is drawn only where many wait for many.
                let members = order.predecessors[earlier].iter().map(|&member| positions[member]);
                if members.len().min(fan_out[earlier]) <= 4 {
                    waits.extend(members);
                    continue;
                }
                let waits = members.collect();
                positions[earlier] = vertices.len();
                vertices.push(Vertex { node: earlier, step: None, uses: Uses::default(), waits });
            }
            waits.push(positions[earlier]);
        }
        positions[node] = vertices.len();
        vertices.push(Vertex { node, step: Some(step), uses: Uses::of(step), waits });
    }
    (vertices, positions)
}

/// Adds the waits that come from barriers and from what the steps use, and drops those that cross a barrier.
fn add_conflicts(vertices: &mut [Vertex<'_>]) {
    // For each thing: its last writer, and its readers since.
    let mut users = BTreeMap::<Thing, (Option<usize>, Vec<usize>)>::new();
    let (mut barrier, mut awaited) = (None, vec![false; vertices.len()]);
    for (position, vertex) in vertices.iter_mut().enumerate() {
        if vertex.is_barrier() {
            vertex.waits = (barrier.unwrap_or(0)..position).filter(|&earlier| !awaited[earlier]).collect();
            barrier = Some(position);
            continue;
        }
        for &thing in &vertex.uses.reads {
            let (writer, readers) = users.entry(thing).or_default();
            vertex.waits.extend(*writer);
            readers.push(position);
        }
        for &thing in &vertex.uses.writes {
            let (writer, readers) = users.entry(thing).or_default();
            vertex.waits.extend(writer.replace(position));
            vertex.waits.append(readers);
        }
        vertex.waits.retain(|&earlier| Some(earlier) > barrier);
        if vertex.waits.is_empty() {
            vertex.waits.extend(barrier);
        }
        vertex.waits.sort_unstable();
        vertex.waits.dedup();
        vertex.waits.iter().for_each(|&earlier| awaited[earlier] = true);
    }
}

/// Removes each wait that a longer path implies. One pass follows the paths from 128 adjacent vertices,
/// as far as the last vertex that waits for one of them and for a later one too.
fn remove_implied(vertices: &mut [Vertex<'_>]) {
    const BATCH: usize = u128::BITS as usize;
    let mut ends = vec![0; vertices.len().div_ceil(BATCH)];
    for (position, vertex) in vertices.iter().enumerate().filter(|(_, vertex)| !vertex.is_barrier()) {
        vertex.waits.iter().rev().skip(1).for_each(|&earlier| ends[earlier / BATCH] = position + 1);
    }
    for (start, end) in (0..).step_by(BATCH).zip(ends).filter(|&(_, end)| end > 0) {
        let bit =
            |position: usize| if position / BATCH == start / BATCH { 1 << (position - start) } else { 0 };
        // For each vertex from `start` on, those of the batch that it is or waits for.
        let mut reached = Vec::<u128>::with_capacity(end - start);
        for (vertex, position) in vertices[start..end].iter_mut().zip(start..) {
            let (mut direct, mut indirect) = (0, 0);
            for &earlier in vertex.waits.iter().rev().take_while(|&&earlier| earlier >= start) {
                direct |= bit(earlier);
                indirect |= reached[earlier - start] & !bit(earlier);
            }
            if direct & indirect != 0 {
                vertex.waits.retain(|&earlier| bit(earlier) & indirect == 0);
            }
            reached.push(direct | indirect | bit(position));
        }
    }
}

fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

impl Schedule {
    /// The schedule as a Graphviz graph. An arrow leads from a step to one that has to wait for
    /// it, and is labelled with the reason; steps with no path between them can run side by side.
    /// Where many steps are ordered against many, their arrows meet in a point. A fused group is in a box.
    #[must_use]
    pub fn to_dot(&self) -> String {
        format!("{HEADER}{}}}\n", self.dot_statements(""))
    }

    /// Several schedules as one Graphviz graph: each is drawn as by [`to_dot`](Self::to_dot), in a box
    /// with its name.
    #[must_use]
    pub fn join_dot<'a>(parts: impl IntoIterator<Item = (impl Display, &'a Self)>) -> String {
        let mut dot = String::from(HEADER);
        for (number, (name, schedule)) in parts.into_iter().enumerate() {
            _ = writeln!(
                dot,
                "    subgraph cluster_{number} {{\n        label={};",
                quote(&format!("{name}"))
            );
            for line in schedule.dot_statements(&format!("c{number}_")).lines() {
                _ = writeln!(dot, "    {line}");
            }
            dot += "    }\n";
        }
        dot + "}\n"
    }

    /// The nodes and arrows, one on each line. The id of each node starts with `prefix`.
    fn dot_statements(&self, prefix: &str) -> String {
        let mut dot = String::new();
        let order = match Order::of(&self.steps, &self.rules) {
            Ok(order) => order,
            Err(error) => return format!("    {prefix}error [label={}];\n", quote(&format!("{error}"))),
        };
        let flush = Step::flush();
        let (mut vertices, positions) = vertices(&self.steps, &order, &flush);
        add_conflicts(&mut vertices);
        remove_implied(&mut vertices);
        for vertex in &vertices {
            let node = vertex.node;
            if let Some(step) = vertex.step {
                let label: Vec<_> =
                    [step.label.name.clone().into()].into_iter().chain(vertex.uses.parts()).collect();
                let shape = match () {
                    () if step.is_condition => ", shape=diamond",
                    () if step.is_flush() => ", shape=oval",
                    () => "",
                };
                _ = writeln!(dot, "    {prefix}s{node} [label={}{shape}];", quote(&label.join("\n")));
            } else {
                _ = writeln!(dot, "    {prefix}s{node} [shape=point];");
            }
            let condition = vertex.step.and_then(|step| step.condition).map(|index| positions[index]);
            let mut waits: Vec<_> = vertex.waits.iter().copied().chain(condition).collect();
            waits.sort_unstable();
            waits.dedup();
            for position in waits.into_iter().rev() {
                let earlier = &vertices[position];
                let shared = earlier.uses.shared_with(&vertex.uses);
                let reason = match () {
                    () if condition == Some(position) => "if".into(),
                    () if vertex.is_barrier() || earlier.is_barrier() => String::new(),
                    () if shared.is_empty() => "order".into(),
                    () => names(&shared),
                };
                _ = writeln!(
                    dot,
                    "    {prefix}s{} -> {prefix}s{node} [label={}];",
                    earlier.node,
                    quote(&reason)
                );
            }
        }
        for (number, group) in order.fuse(&self.steps).0.iter().enumerate() {
            _ = write!(dot, "    subgraph cluster_{prefix}fused{number} {{ label=\"fused\";");
            group.members().iter().for_each(|member| _ = write!(dot, " {prefix}s{member};"));
            dot += " }\n";
        }
        dot
    }
}
