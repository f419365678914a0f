//! What monsters do: rest until they see the hero, then hunt for good.

use ecs::app::prelude::*;

use super::Turn;
use crate::model::{Attack, Hunting, Map, Message, Monster, Player, Progress, Sight, Standing};

pub fn plugin(app: &mut App) {
    app.add_system(Update, (notice, hunt).run_if(in_state(Turn::Monsters)));
}

system!(
    /// The command applies after `hunt`, so noticing takes a monster its turn.
    fn notice(
        (monster, name, at): (Entity, &Name, &Standing),
        _: (With<Monster>, Without<Hunting>),
        sight: Res<Sight>,
        mut messages: EventWriter<Message>,
        mut commands: Commands,
    ) {
        if sight.0.contains(&at.0) {
            commands.add_component(monster, Hunting);
            messages.send(Message(format!("The {name} notices you.")));
        }
    }

    /// Runs once, not once per monster, so that one search of the map serves them all.
    fn hunt(
        heroes: Query<(Entity, &Standing), With<Player>>,
        hunters: Query<(Entity, &Standing), (With<Monster>, With<Hunting>)>,
        obstacles: Query<&Standing, Without<Monster>>,
        map: Res<Map>,
        progress: Res<Progress>,
        mut attacks: EventWriter<Attack>,
        mut commands: Commands,
    ) -> ecs::Result<()> {
        if hunters.is_empty() || progress.outcome.is_some() {
            return Ok(());
        }
        let (hero, &Standing(goal)) = heroes.single()?;
        let steps = map.steps_to(goal, |at| obstacles.iter().any(|obstacle| obstacle.0 == at));

        // The nearest go first, and so make room for those behind them.
        let mut pack: Vec<_> =
            hunters.iter().filter_map(|(monster, at)| Some((*steps.get(&at.0)?, monster, at.0))).collect();
        pack.sort();
        for (distance, monster, at) in pack {
            if distance == 1 {
                attacks.send(Attack { attacker: monster, victim: hero });
                continue;
            }
            let mut closer = Vec::from(at.neighbours());
            closer.retain(|next| steps.get(next).is_some_and(|&steps| steps < distance));
            closer.sort_by_key(|next| next.distance_squared(goal));
            // Which tile is free is known only once the monsters before this one have moved.
            commands.queue(move |world| {
                let free = closer.into_iter().map(Standing).find(|to| world.find_one(to).is_none());
                free.map_or(Ok(()), |to| world.add_component(monster, to).map(drop))
            });
        }
        Ok(())
    }
);
