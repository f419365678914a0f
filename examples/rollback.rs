//! Rollback netcode. Two peers play one game, and each hears the other's input some frames late.
//!
//! A peer guesses what it has not heard. When a guess proves wrong, it restores the snapshot of
//! that frame and plays the frames since again. Both end with the same checksum for every frame,
//! which is also that of a game with no delay.

use std::collections::VecDeque;

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

const FRAMES: usize = 120;
/// How many frames late each peer hears the other.
const DELAYS: [usize; 2] = [3, 7];
const TRACK: i32 = 40;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Input {
    step: i32,
    fire: bool,
}

/// What each player does in this frame.
#[derive(Resource, Clone, Serialize, Deserialize)]
struct Inputs([Input; 2]);

#[derive(Component, Clone, Serialize, Deserialize)]
struct Position(i32);

#[derive(Component, Clone, Serialize, Deserialize)]
struct Player {
    seat: usize,
    hits: u32,
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Bullet {
    shooter: Entity,
    speed: i32,
}

system!(
    fn act(shooter: Entity, player: &Player, at: &mut Position, inputs: Res<Inputs>, mut commands: Commands) {
        let input = inputs.0[player.seat];
        at.0 = (at.0 + input.step).clamp(0, TRACK);
        if input.fire {
            commands.spawn((Bullet { shooter, speed: [2, -2][player.seat] }, Position(at.0)));
        }
    }

    fn fly(entity: Entity, bullet: &Bullet, at: &mut Position, mut commands: Commands) {
        at.0 += bullet.speed;
        if !(0..=TRACK).contains(&at.0) {
            commands.kill_entity(entity);
        }
    }

    fn strike(
        (target, player, at): (Entity, &mut Player, &Position),
        bullets: Query<(Entity, &Bullet, &Position)>,
        mut commands: Commands,
    ) {
        for (entity, bullet, bullet_at) in &bullets {
            if bullet.shooter != target && bullet_at.0.abs_diff(at.0) <= 1 {
                player.hits += 1;
                commands.kill_entity(entity);
            }
        }
    }
);

/// The game knows nothing of the network.
struct Game {
    world: EntityManager,
    schedule: Schedule,
}

impl Game {
    fn new() -> ecs::Result<Self> {
        let mut world = EntityManager::new();
        world.spawn((Player { seat: 0, hits: 0 }, Position(10)))?;
        world.spawn((Player { seat: 1, hits: 0 }, Position(TRACK - 10)))?;
        let mut schedule = Schedule::new();
        schedule.add_system((act, fly, strike));
        Ok(Self { world, schedule })
    }

    /// Plays one frame, and returns the checksum after it.
    fn play(&mut self, inputs: [Input; 2]) -> ecs::Result<u64> {
        self.world.insert_resource(Inputs(inputs));
        self.schedule.run(&mut self.world)?;
        self.world.checksum()
    }
}

/// A frame that was played on a guess.
struct Unconfirmed {
    before: Snapshot,
    inputs: [Input; 2],
    checksum: u64,
}

struct Peer {
    game: Game,
    /// The other player's seat, and the last that was heard from it.
    remote: usize,
    last_heard: Input,
    /// Oldest first.
    unconfirmed: VecDeque<Unconfirmed>,
    /// The checksum of each frame whose inputs are all known.
    confirmed: Vec<u64>,
    rollbacks: usize,
}

impl Peer {
    fn new(seat: usize) -> ecs::Result<Self> {
        Ok(Self {
            game: Game::new()?,
            remote: 1 - seat,
            last_heard: Input::default(),
            unconfirmed: VecDeque::new(),
            confirmed: Vec::new(),
            rollbacks: 0,
        })
    }

    /// Plays the next frame, guessing that the other player goes on as last heard.
    fn advance(&mut self, own: Input) -> ecs::Result<()> {
        let mut inputs = [own; 2];
        inputs[self.remote] = self.last_heard;
        let before = self.game.world.snapshot()?;
        let checksum = self.game.play(inputs)?;
        self.unconfirmed.push_back(Unconfirmed { before, inputs, checksum });
        Ok(())
    }

    /// Takes the other player's input for the oldest unconfirmed frame.
    fn hear(&mut self, input: Input) -> ecs::Result<()> {
        self.last_heard = input;
        if self.unconfirmed[0].inputs[self.remote] != input {
            self.rollbacks += 1;
            self.game.world.restore(&self.unconfirmed[0].before)?;
            for frame in &mut self.unconfirmed {
                frame.inputs[self.remote] = input;
                self.game.world.snapshot_into(&mut frame.before)?;
                frame.checksum = self.game.play(frame.inputs)?;
            }
        }
        self.confirmed.extend(self.unconfirmed.pop_front().map(|frame| frame.checksum));
        Ok(())
    }
}

/// Stands in for two people at their keyboards.
fn pressed(seat: usize, frame: usize) -> Input {
    Input { step: [1, 0, -1][frame / (5 + 3 * seat) % 3], fire: frame.is_multiple_of(11 + 2 * seat) }
}

fn main() -> ecs::Result<()> {
    let mut local = Game::new()?;
    let checksums = (0..FRAMES).map(|frame| local.play([pressed(0, frame), pressed(1, frame)]));
    let expected = checksums.collect::<ecs::Result<Vec<_>>>()?;
    assert!(local.world.query::<&Player>().iter().all(|player| player.hits > 0));

    let mut peers = [Peer::new(0)?, Peer::new(1)?];
    for now in 0..FRAMES + DELAYS[0].max(DELAYS[1]) {
        for (seat, peer) in peers.iter_mut().enumerate() {
            if now < FRAMES {
                peer.advance(pressed(seat, now))?;
            }
            if let Some(sent) = now.checked_sub(DELAYS[seat]).filter(|&sent| sent < FRAMES) {
                peer.hear(pressed(peer.remote, sent))?;
            }
        }
    }

    for (seat, peer) in peers.iter().enumerate() {
        assert!(peer.rollbacks > 0);
        assert_eq!(peer.confirmed, expected);
        let (rollbacks, last) = (peer.rollbacks, peer.confirmed[FRAMES - 1]);
        println!(
            "Peer {seat} confirmed {FRAMES} frames after {rollbacks} rollbacks, and ends on {last:016x}."
        );
    }
    Ok(())
}
