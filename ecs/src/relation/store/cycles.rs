//! Checking many new links for a cycle at once, in linear time.

use alloc::vec;
use alloc::vec::Vec;

/// Returns an edge that is part of a cycle, if there is one. The search is depth first and does not
/// recurse, so a long chain cannot overflow the stack.
pub fn edge_in_loop(nodes: usize, edges: &[[usize; 2]]) -> Option<usize> {
    const END: usize = usize::MAX;
    // The edges of each node that are still to follow, as linked lists.
    let (mut first, mut next) = (vec![END; nodes], vec![END; edges.len()]);
    for (edge, &[source, _]) in edges.iter().enumerate().rev() {
        next[edge] = core::mem::replace(&mut first[source], edge);
    }
    let (mut on_path, mut path) = (vec![false; nodes], Vec::new());
    for &[start, _] in edges {
        path.push(start);
        while let Some(&node) = path.last() {
            let edge = first[node];
            on_path[node] = edge != END;
            if edge == END {
                path.pop();
            } else if on_path[edges[edge][1]] {
                return Some(edge);
            } else {
                first[node] = next[edge];
                path.push(edges[edge][1]);
            }
        }
    }
    None
}
