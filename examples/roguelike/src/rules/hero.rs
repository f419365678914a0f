//! The hero's ways of getting about.

use ecs::app::prelude::*;

use super::dungeon;
use super::turn::Narrator;
use crate::model::{Attack, Descend, Dialog, Lying, Map, Monster, Standing, Step, Tile, Wait};

pub fn plugin(app: &mut App) {
    app.add_system(Update, (step, wait, descend));
}

/// What is where.
#[derive(SystemParam)]
pub struct Surroundings<'w> {
    map: Res<'w, Map>,
    creatures: Lookup<'w, Standing>,
    items: Lookup<'w, Lying>,
    names: Query<'w, &'static Name>,
}

system!(
    /// Walks, unless something stands in the way: a monster is attacked, anything else talked to.
    fn step(
        (hero, Standing(from), Step(direction)): (Entity, &Standing, &Step),
        around: Surroundings,
        mut others: Query<(&Name, Has<Monster>, Option<&mut Dialog>)>,
        mut attacks: EventWriter<Attack>,
        mut narrator: Narrator,
        mut commands: Commands,
    ) -> ecs::Result<()> {
        let to = *from + *direction;
        if let Some(other) = around.creatures.find_one(&Standing(to)) {
            match others.get_mut(other)? {
                (_, true, _) => {
                    attacks.send(Attack { attacker: hero, victim: other });
                    narrator.spend_turn();
                }
                (name, _, Some(Dialog(lines))) if !lines.is_empty() => {
                    narrator.say(format!("The {name}: \"{}\"", lines[0]));
                    lines.rotate_left(1);
                    narrator.spend_turn();
                }
                (name, ..) => narrator.say(format!("The {name} is in the way.")),
            }
        } else if around.map.is_open(to) {
            commands.add_component(hero, Standing(to));
            for item in around.items.find(&Lying(to)) {
                narrator.say(format!("Here lies the {}.", around.names.get(item)?));
            }
            narrator.spend_turn();
        }
        Ok(())
    }

    fn wait(_: With<Wait>, mut narrator: Narrator) {
        narrator.spend_turn();
    }

    fn descend(
        at: &Standing,
        _: With<Descend>,
        map: Res<Map>,
        mut narrator: Narrator,
        mut commands: Commands,
    ) {
        if map.tile(at.0) != Tile::Stairs {
            return narrator.say("There are no stairs here.");
        }
        commands.queue(dungeon::enter_next_level);
        narrator.say("You rest on the stairs, and go down stronger.");
        narrator.spend_turn();
    }
);
