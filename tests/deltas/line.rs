//! A sender that does everything, and clients with different filters on lines that lose, repeat and reorder.

use std::collections::BTreeMap;

use ecs::prelude::*;
use ecs::{Delta, Error, Mirror, Result, Selection};

use crate::common::{Dice, sorted};
use crate::game::{self, *};
use crate::{mirrored, sent};

const HISTORY: usize = 5;

/// Some of these calls break a rule, and fail.
fn play(world: &mut EntityManager, dice: &mut Dice) {
    let all = sorted(world.entities());
    let [a, b] = [(); 2].map(|()| all.get(dice.below(all.len().max(1))).copied().unwrap_or(Entity::DEAD));
    let n = dice.below(4) as u8;
    let _: Result<()> = match dice.below(24) {
        0..4 if all.len() < 14 => world.spawn(Position { x: n.into(), y: 0.0 }).map(drop),
        0 | 4 => world.kill_entity(a),
        5 | 6 => world.get_component_mut::<Position>(a).map(|at| at.x = n.into()),
        7 => world.add_component(a, Speed(n.into())).map(drop),
        8 => world.add_component(a, Wall).map(drop),
        9 => world.add_component(a, Burning(n)).map(drop),
        10 | 11 => world.add_component(a, Seat(n.into())).map(drop),
        12 => world.add_components(a, (Follows(b), Tagged(n))),
        13 => world.add_component(a, Plan::Steps(vec![Plan::Chase(b); n.into()])).map(drop),
        14 => world.remove_components::<(Speed, Position, Burning)>(a),
        15 => world.remove_components::<(Wall, Seat, Follows)>(a),
        16 | 17 => world.relate_at(a, ChildOf, b, n.into()).map(drop),
        18 => world.relate(a, Likes(n.into()), b).map(drop),
        19 => world.relate(a, Needs, b).map(drop),
        20 => world.unrelate::<ChildOf>(a, world.target::<ChildOf>(a).unwrap_or(b)).map(drop),
        21 => world.unrelate::<Needs>(a, world.target::<Needs>(a).unwrap_or(b)).map(drop),
        22 if n < 2 => world.disable(a),
        22 => world.enable(a),
        _ => world.sort_by_key(|at: &Position| at.x as u8),
    };
}

/// Messages on their way, each with the frame in which it arrives.
struct Line<T>(Vec<(usize, T)>);

impl<T: Clone> Line<T> {
    fn send(&mut self, message: T, frame: usize, dice: &mut Dice) {
        for _ in 0..[0, 0, 1, 1, 1, 2][dice.below(6)] {
            self.0.push((frame + dice.below(6), message.clone()));
        }
    }

    fn receive(&mut self, frame: usize) -> Vec<T> {
        self.0.extract_if(.., |message| message.0 <= frame).map(|message| message.1).collect()
    }
}

type Filter = Option<fn(&EntityManager, Entity) -> bool>;

struct Client {
    filter: Filter,
    /// The sender's side: the state at each delta since the latest that was acknowledged, and that one.
    unacknowledged: BTreeMap<u64, Snapshot>,
    base: Snapshot,
    deltas: Line<(Vec<u8>, Vec<String>)>,
    /// `None` asks for everything.
    answers: Line<Option<u64>>,
    world: EntityManager,
    mirror: Mirror,
    past: Snapshot,
    applied_since_past: usize,
}

impl Client {
    fn new(filter: Filter) -> Result<Self> {
        let (mut world, mirror) = (game::empty(0), Mirror::new().max_history(HISTORY));
        world.spawn_batch([(); 3])?;
        let (unacknowledged, base, past) = (BTreeMap::new(), Snapshot::default(), world.snapshot()?);
        Ok(Self {
            filter,
            unacknowledged,
            base,
            deltas: Line(vec![]),
            answers: Line(vec![]),
            world,
            mirror,
            past,
            applied_since_past: 0,
        })
    }

    fn send(&mut self, sender: &EntityManager, frame: usize, dice: &mut Dice) -> Result<()> {
        for answer in self.answers.receive(frame) {
            let base = answer.map_or(Some(Snapshot::default()), |number| self.unacknowledged.remove(&number));
            if let Some(base) = base {
                self.base = base;
                self.unacknowledged.retain(|&number, _| Some(number) > answer);
            }
        }
        let delta = match self.filter {
            Some(filter) => sender.delta_of(&Selection::new().filter_by(filter), &self.base)?,
            None => sender.delta_since(&self.base)?,
        };
        self.unacknowledged.insert(delta.number(), sender.snapshot()?);
        self.deltas.send(
            (delta.to_bytes(), sent(sender, |id| self.filter.is_none_or(|filter| filter(sender, id)))),
            frame,
            dice,
        );
        Ok(())
    }

    /// Counts the deltas that were applied, were late, and had an unknown base.
    fn receive(&mut self, frame: usize, dice: &mut Dice, counts: &mut [usize; 3]) -> Result<()> {
        let mut is_current = false;
        for (bytes, expected) in self.deltas.receive(frame) {
            let before = self.world.checksum()?;
            let outcome = match self.mirror.apply(&mut self.world, &Delta::from_bytes(&bytes)?) {
                Err(Error::UnknownBase { .. }) => 2,
                applied => usize::from(!applied?),
            };
            counts[outcome] += 1;
            if outcome == 0 {
                (is_current, self.applied_since_past) = (true, self.applied_since_past + 1);
                assert_eq!(mirrored(&self.world, &self.mirror), expected);
                assert_eq!(self.world.len(), self.mirror.len() + 3, "nothing is left behind");
                assert_eq!(self.world.check_invariants(), Ok(()));
            } else {
                assert_eq!(self.world.checksum()?, before);
            }
            self.answers.send(self.mirror.latest().filter(|_| outcome != 2), frame, dice);
        }
        match (dice.below(8), self.mirror.iter().nth(dice.below(8))) {
            (0, Some((_, local))) => _ = self.world.kill_entity(local),
            // It rolls back no further than the mirror remembers.
            (1, _) if self.applied_since_past <= HISTORY => self.world.restore(&self.past)?,
            (2..5, _) if is_current => (self.past, self.applied_since_past) = (self.world.snapshot()?, 0),
            _ => {}
        }
        Ok(())
    }
}

#[test]
fn each_applied_delta_leaves_the_mirror_as_the_sender_was() -> Result<()> {
    let filters: [Filter; 3] = [
        None,
        Some(|world, entity| world.get_component::<Position>(entity).is_ok_and(|at| at.x < 3.0)),
        Some(|world, entity| !world.has_component::<Burning>(entity)),
    ];
    let seeds = std::env::var("ECS_MODEL_CASES").map_or(2, |cases| cases.parse().unwrap());
    let mut counts = [0; 3];
    for seed in 0..seeds {
        let (mut sender, dice, mut past) = (game::empty(0), &mut Dice(seed << 32), Snapshot::default());
        let mut clients = filters.into_iter().map(Client::new).collect::<Result<Vec<_>>>()?;
        for frame in 0..120 {
            (0..dice.below(6)).for_each(|_| play(&mut sender, dice));
            match dice.below(40) {
                0..4 => sender.snapshot_into(&mut past)?,
                4 | 5 => sender.restore(&past)?,
                6 => sender.shrink_to_fit(),
                _ => {}
            }
            for client in &mut clients {
                client.send(&sender, frame, dice)?;
                client.receive(frame, dice, &mut counts)?;
            }
        }
    }
    assert!(counts[0] > 200 && counts[1] > 50 && counts[2] > 0, "{counts:?}");
    Ok(())
}
