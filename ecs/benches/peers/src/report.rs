//! From the rows of one run to the table and the chart of the documentation.

use std::fmt::Write;
use std::path::Path;

/// The rows that stand for "the fastest peer": all but ours and the plain `Vec`s.
const ANY: &[&str] = &["bevy", "hecs", "shipyard", "legion", "sparsey", "flecs", "entt"];
const HECS_OR_BEVY: &[&str] = &["hecs", "bevy"];

/// A workload, our row, and the beginnings of the rows whose fastest it is compared with.
const COMPARISONS: &[(&str, &str, &[&str])] = &[
    ("frame_5k", "ecs", ANY),
    ("frame_5k", "ecs/released", ANY),
    ("frame_100k", "ecs", ANY),
    ("frame_100k", "ecs/released", ANY),
    ("systems_5k", "ecs", ANY),
    ("systems_5k", "ecs/released", ANY),
    ("systems_100k", "ecs", ANY),
    ("systems_100k", "ecs/released", ANY),
    ("systems_1m", "ecs", ANY),
    ("systems_1m", "ecs/released", ANY),
    ("fused_1m", "ecs", ANY),
    ("fused_1m", "ecs/released", ANY),
    ("iter_10k", "ecs", ANY),
    ("heavy_10k", "ecs", ANY),
    ("bounce_10k", "ecs", ANY),
    ("steer_10k", "ecs", ANY),
    ("iter_1m", "ecs", ANY),
    ("par_heavy_1m_t2", "ecs", ANY),
    ("frag_26x20", "ecs", &["hecs"]),
    ("frag_1024x16", "ecs", &["hecs"]),
    ("frag_26x20", "ecs/sparse", &["sparsey"]),
    ("frag_1024x16", "ecs/sparse", &["sparsey"]),
    ("scalar_10k", "ecs", HECS_OR_BEVY),
    ("one_field_10k", "ecs", HECS_OR_BEVY),
    ("branch_10k", "ecs", HECS_OR_BEVY),
    ("optional_10k", "ecs", HECS_OR_BEVY),
    ("for_loop_10k", "ecs", HECS_OR_BEVY),
    ("get_100k", "ecs", &["hecs"]),
    ("get_100k", "ecs/get_component", &["hecs"]),
    ("get_100k", "ecs/iter_many", &["sparsey"]),
    ("get_1m", "ecs", &["hecs"]),
    ("get_1m", "ecs/get_component", &["hecs"]),
    ("get_1m", "ecs/iter_many", &["sparsey"]),
    ("spawn_batch", "ecs", ANY),
    ("spawn_single", "ecs", ANY),
    ("add_remove", "ecs", HECS_OR_BEVY),
    ("add_remove_sparse", "ecs", ANY),
    ("despawn_10k", "ecs", ANY),
    ("commands_10k", "ecs", ANY),
    ("tick_100_systems_single", "ecs", &["bevy"]),
    ("tick_100_systems_default", "ecs/threads_2", ANY),
    ("changed_1m", "ecs", &["bevy"]),
    ("tracked_write_10k", "ecs", &["bevy"]),
    ("tracked_write_10k", "ecs/for_loop", &["bevy"]),
    ("events_100k", "ecs", &["bevy"]),
    ("tree_build_100k", "ecs", &["bevy"]),
    ("tree_walk_100k", "ecs", &["bevy"]),
    ("tree_kill_100k", "ecs", &["bevy"]),
    ("find_100k", "ecs", &["plain"]),
    ("frame_empty", "ecs", ANY),
    ("frame_100_systems", "ecs", ANY),
    ("observer_trigger_10k", "ecs", ANY),
    ("observer_spawn_10k", "ecs", ANY),
    ("prefab_1k", "ecs", &["bevy/cloner", "flecs"]),
    ("prefab_1k", "ecs", &["bevy/by_hand"]),
    ("join_parent_200k", "ecs", ANY),
    ("join_parent_churn_200k", "ecs", ANY),
    ("join_parent_after_churn_200k", "ecs", ANY),
    ("join_target_100k", "ecs", ANY),
    ("join_target_churn_100k", "ecs", ANY),
    ("join_target_after_churn_100k", "ecs", ANY),
    ("propagate_wide_100k", "ecs", ANY),
    ("propagate_bushy_100k", "ecs", ANY),
    ("propagate_shuffled_100k", "ecs", ANY),
    ("propagate_deep_100k", "ecs", ANY),
    ("near_even_100k", "ecs", &["kiddo", "rstar"]),
    ("near_even_100k", "ecs", &["grid"]),
    ("near_sorted_100k", "ecs", &["kiddo", "rstar"]),
    ("near_sorted_100k", "ecs", &["grid"]),
    ("near_clustered_100k", "ecs", &["kiddo", "rstar"]),
    ("near_clustered_100k", "ecs", &["grid"]),
    ("clone_100k", "ecs", &["shipyard", "hecs/column_batch_same_ids"]),
    ("snapshot_into_100k", "ecs", &["plain"]),
    ("restore_100k", "ecs", &["plain"]),
    ("save_json_1m", "ecs", &["hecs/rows"]),
    ("save_json_1m", "ecs", &["hecs/columns"]),
    ("load_json_1m", "ecs", &["hecs/rows"]),
    ("load_json_1m", "ecs", &["hecs/columns"]),
    ("save_binary_1m", "ecs", &["hecs/rows"]),
    ("save_binary_1m", "ecs", &["hecs/columns"]),
    ("load_binary_1m", "ecs", &["hecs/rows"]),
    ("load_binary_1m", "ecs", &["hecs/columns"]),
];

struct Row<'a> {
    workload: &'a str,
    name: &'a str,
    minimum: f64,
}

struct Comparison<'a> {
    label: String,
    ours: f64,
    other: &'a Row<'a>,
}

impl Comparison<'_> {
    fn ratio(&self) -> f64 {
        self.other.minimum / self.ours
    }
}

fn parse(line: &str) -> Result<Row<'_>, String> {
    let row = || {
        let mut fields = line.split('\t');
        Some(Row { workload: fields.next()?, name: fields.next()?, minimum: fields.next()?.parse().ok()? })
    };
    row().ok_or_else(|| format!("not a row of results: {line:?}"))
}

/// Prints the table for the results of a run, and writes their chart.
pub fn write(results: &Path, chart_file: &Path) -> Result<(), String> {
    let text = std::fs::read_to_string(results).map_err(|error| format!("{}: {error}", results.display()))?;
    let rows = text.lines().skip(1).map(parse).collect::<Result<Vec<_>, _>>()?;
    let compare = |&(workload, name, others): &(&str, &str, &[&str])| {
        let rows = rows.iter().filter(|row| row.workload == workload);
        let ours = rows.clone().find(|row| row.name == name)?.minimum;
        let others = rows.filter(|row| others.iter().any(|other| row.name.starts_with(other)));
        let label = format!("{workload}{}", name.trim_start_matches("ecs"));
        Some(Comparison { label, ours, other: others.min_by(|a, b| a.minimum.total_cmp(&b.minimum))? })
    };
    let comparisons: Vec<_> = COMPARISONS.iter().filter_map(compare).collect();
    println!("| Workload | ecs, ns | Against | ns | Times faster |\n| --- | ---: | --- | ---: | ---: |");
    for comparison @ Comparison { label, ours, other } in &comparisons {
        println!(
            "| `{label}` | {ours:.3} | {} | {:.3} | {:.2} |",
            other.name,
            other.minimum,
            comparison.ratio()
        );
    }
    std::fs::write(chart_file, chart(&comparisons))
        .map_err(|error| format!("{}: {error}", chart_file.display()))
}

/// A bar for each ratio, from 1 on a logarithmic axis.
fn chart(comparisons: &[Comparison]) -> String {
    let x = |ratio: f64| 330.0 + 50.0 * ratio.clamp(0.25, 128.0).log2();
    let bottom = 50 + 18 * comparisons.len();
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='860' height='{}' font-family='sans-serif' font-size='12'>\n\
         <rect width='100%' height='100%' fill='white'/>\n\
         <text x='10' y='20' font-size='14'>How many times faster ecs is than the row named</text>\n",
        bottom + 10
    );
    for mark in [0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0] {
        let (x, stroke) = (x(mark), if mark == 1.0 { "#333" } else { "#ddd" });
        _ = writeln!(svg, "<path d='M{x} 46V{bottom}' stroke='{stroke}'/>");
        _ = writeln!(svg, "<text x='{x}' y='42' text-anchor='middle'>{mark}×</text>");
    }
    for (comparison, y) in comparisons.iter().zip((50..).step_by(18)) {
        let (ratio, line) = (comparison.ratio(), y + 11);
        let (left, right) = (x(ratio.min(1.0)), x(ratio.max(1.0)));
        let fill = if ratio < 1.0 { "#c9552e" } else { "#2f6fb0" };
        _ = writeln!(svg, "<text x='225' y='{line}' text-anchor='end'>{}</text>", comparison.label);
        _ = writeln!(
            svg,
            "<rect x='{left:.1}' y='{y}' width='{:.1}' height='13' fill='{fill}'/>",
            right - left
        );
        _ = writeln!(
            svg,
            "<text x='{:.1}' y='{line}'>{ratio:.2}× {}</text>",
            right + 5.0,
            comparison.other.name
        );
    }
    svg + "</svg>\n"
}
