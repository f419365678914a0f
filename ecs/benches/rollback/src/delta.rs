//! The size of a delta, and the time to make it and to apply it.

use std::collections::VecDeque;

use ecs::prelude::*;
use ecs::{Delta, Mirror, Selection};

use crate::harness::{best, row};
use crate::scene::{self, Awake, ENTITIES, Health, Position};

struct Case {
    name: &'static str,
    /// How many entities change in each frame.
    changed: usize,
    /// Whether those are the tagged ones, and not others in each frame.
    is_tagged: bool,
    /// How many frames old the base is.
    lag: usize,
    is_filtered: bool,
}

const SCATTERED: Case =
    Case { name: "1%", changed: ENTITIES / 100, is_tagged: false, lag: 1, is_filtered: false };
const CASES: [Case; 5] = [
    SCATTERED,
    Case { name: "1%_tagged", is_tagged: true, ..SCATTERED },
    Case { name: "0.01%", changed: ENTITIES / 10_000, ..SCATTERED },
    Case { name: "1%_lag_6", lag: 6, ..SCATTERED },
    Case { name: "1%_filtered", is_filtered: true, ..SCATTERED },
];

struct Line {
    sender: EntityManager,
    selection: Selection<'static>,
    /// The entities to change, in the order of their turns.
    turns: VecDeque<Entity>,
    /// The state at each of the last frames, oldest first.
    bases: VecDeque<Snapshot>,
    bytes: Vec<u8>,
    client: EntityManager,
    mirror: Mirror,
}

impl Line {
    fn new(sender: EntityManager, case: &Case) -> ecs::Result<Self> {
        let mut turns = Vec::from_iter(
            sender.entities().filter(|&e| !case.is_tagged || sender.has_component::<Awake>(e)),
        );
        turns.sort_by_key(|entity| {
            entity.index().wrapping_mul(0x9e37_79b9).rotate_left(16).wrapping_mul(0x85eb_ca6b)
        });
        let selection =
            if case.is_filtered { Selection::new().filter::<With<Health>>() } else { Selection::new() };
        let (bases, bytes, client, mirror) = Default::default();
        let mut line = Self { sender, selection, turns: turns.into(), bases, bytes, client, mirror };
        line.bases.resize_with(case.lag, Snapshot::default);
        for _ in 0..case.lag {
            line.make();
            line.apply();
            line.next_frame(case);
        }
        Ok(line)
    }

    /// Takes a snapshot, and changes one float of each entity whose turn it is.
    fn next_frame(&mut self, case: &Case) {
        self.sender.snapshot_into(&mut self.bases[0]).unwrap();
        self.bases.rotate_left(1);
        for &entity in self.turns.range(..case.changed) {
            let position = self.sender.get_component_mut::<Position>(entity).unwrap();
            position.y = (position.y * 7.3 + 0.7) % 1e4;
        }
        self.turns.rotate_left(case.changed);
    }

    fn make(&mut self) {
        self.bytes = self.sender.delta_of(&self.selection, &self.bases[0]).unwrap().to_bytes();
    }

    fn apply(&mut self) {
        assert!(self.mirror.apply(&mut self.client, &Delta::from_bytes(&self.bytes).unwrap()).unwrap());
    }

    fn check(&self) -> ecs::Result<()> {
        assert_eq!(self.client.len(), ENTITIES);
        self.mirror.iter().try_for_each(|(remote, local)| {
            assert_eq!(
                self.client.get_component::<Position>(local)?.y,
                self.sender.get_component::<Position>(remote)?.y
            );
            Ok(())
        })
    }

    fn print_size(&self, name: &str, entities: usize) {
        println!("{name:<32} {:>10.1} bytes for each entity", self.bytes.len() as f64 / entities as f64);
    }
}

pub fn run() -> ecs::Result<()> {
    for (scene, sender, cases) in
        [("plain", scene::plain()?, &CASES[..]), ("mixed", scene::mixed()?, &CASES[..1])]
    {
        let mut line = Line::new(sender.try_clone()?, &SCATTERED)?;
        line.bases[0] = Snapshot::default();
        row(&format!("delta_{scene}_first_make"), best(&mut line, |_| {}, Line::make));
        let start_afresh = |line: &mut Line| (line.client, line.mirror) = Default::default();
        row(&format!("delta_{scene}_first_apply"), best(&mut line, start_afresh, Line::apply));
        line.print_size(&format!("delta_{scene}_first_size"), ENTITIES);
        line.check()?;

        for case in cases {
            let (name, mut line) =
                (format!("delta_{scene}_{}", case.name), Line::new(sender.try_clone()?, case)?);
            line.make();
            let before_making = |line: &mut Line| {
                line.apply();
                line.next_frame(case);
            };
            row(&format!("{name}_make"), best(&mut line, before_making, Line::make));
            line.apply();
            let before_applying = |line: &mut Line| {
                line.next_frame(case);
                line.make();
            };
            row(&format!("{name}_apply"), best(&mut line, before_applying, Line::apply));
            line.print_size(&format!("{name}_size"), case.changed * case.lag);
            line.check()?;
        }
    }
    Ok(())
}
