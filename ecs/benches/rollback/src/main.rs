//! Runs the groups of rows that the arguments name, or all. README.md describes them.

#[cfg(feature = "bevy")]
mod bevy_ggrs;
mod delta;
mod digest;
mod harness;
mod resimulate;
mod scene;
mod snapshot;

type Group = (&'static str, fn() -> ecs::Result<()>);

const GROUPS: &[Group] = &[
    ("digest", digest::run),
    ("snapshot", snapshot::run),
    ("resimulate", resimulate::run),
    ("delta", delta::run),
];

fn main() -> Result<(), ecs::BoxError> {
    let wanted = Vec::from_iter(std::env::args().skip(1));
    let names = Vec::from_iter(GROUPS.iter().map(|group| group.0));
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        return Err(format!("there is no group `{unknown}`; the groups are {}", names.join(", ")).into());
    }
    for (_, run) in
        GROUPS.iter().filter(|group| wanted.is_empty() || wanted.iter().any(|name| name == group.0))
    {
        run()?;
    }
    Ok(())
}
