//! Blows and deaths, the same for the hero and the monsters.

use ecs::app::prelude::*;

use crate::model::{
    Attack, Damage, Dice, EquippedBy, Fighter, Gear, Health, Message, Outcome, Player, Progress,
};

/// The systems that settle the attacks of a move, for other plugins to order theirs against.
#[derive(SystemSet)]
pub struct Combat;

pub fn plugin(app: &mut App) {
    app.add_system(PostUpdate, (strike, wound).in_set(Combat));
}

/// What decides how well a creature fights.
#[derive(SystemParam)]
pub struct Arms<'w> {
    fighters: Query<'w, &'static Fighter>,
    gear: Query<'w, &'static Gear>,
    equipped: Relations<'w, EquippedBy>,
}

impl Arms<'_> {
    /// A creature's skill, with the gear that it has equipped.
    fn of(&self, creature: Entity) -> ecs::Result<Fighter> {
        let gear = self.equipped.sources(creature).filter_map(|(item, _)| self.gear.get(item).ok());
        Ok(self.fighters.get(creature)?.with(gear))
    }
}

system!(
    /// Turns attacks into damage.
    fn strike(
        mut attacks: EventReader<Attack>,
        arms: Arms,
        names: Query<&Name, Without<Player>>,
        mut dice: ResMut<Dice>,
        mut damage: EventWriter<Damage>,
        mut messages: EventWriter<Message>,
    ) -> ecs::Result<()> {
        for &Attack { attacker, victim } in attacks.read() {
            let attack = arms.of(attacker)?.attack;
            let amount = dice.roll(attack.div_ceil(2)..=attack).saturating_sub(arms.of(victim)?.defense);
            damage.send(Damage { victim, amount });
            messages.send(Message(match (names.get(attacker), amount) {
                (Ok(monster), 0) => format!("The {monster} fails to hurt you."),
                (Ok(monster), _) => format!("The {monster} hits you for {amount}."),
                (Err(_), 0) => format!("You fail to hurt the {}.", names.get(victim)?),
                (Err(_), _) => format!("You hit the {} for {amount}.", names.get(victim)?),
            }));
        }
        Ok(())
    }

    /// Applies damage. A dead hero stays on the map, for the last screen.
    fn wound(
        mut damage: EventReader<Damage>,
        mut creatures: Query<(&mut Health, &Name, Has<Player>)>,
        mut progress: ResMut<Progress>,
        mut messages: EventWriter<Message>,
        mut commands: Commands,
    ) {
        for &Damage { victim, amount } in damage.read() {
            let Ok((health, name, is_hero)) = creatures.get_mut(victim) else { continue };
            health.now = health.now.saturating_sub(amount);
            if health.now > 0 {
                continue;
            }
            if !is_hero {
                messages.send(Message(format!("The {name} dies.")));
                commands.kill_entity(victim);
            } else if progress.outcome.is_none() {
                messages.send(Message("You die.".into()));
                progress.outcome = Some(Outcome::Died);
            }
        }
    }
);
