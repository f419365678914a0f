//! The pack. An item is in it when it is linked to the hero by `CarriedBy`.

use ecs::app::prelude::*;

use super::turn::Narrator;
use crate::model::{
    Blasts, CarriedBy, Damage, Discard, EquippedBy, Gear, Heals, Health, Lying, Monster, Outcome, PickUp,
    Prize, Progress, Sight, Standing, Use,
};

/// How many items the hero can carry.
pub const PACK_SIZE: usize = 12;

pub fn plugin(app: &mut App) {
    app.add_system(Update, (pick_up, consume, equip, discard));
}

system!(
    fn pick_up(
        (hero, Standing(at)): (Entity, &Standing),
        _: With<PickUp>,
        floor: Lookup<Lying>,
        packs: Relations<CarriedBy>,
        items: Query<(&Name, Has<Prize>)>,
        mut progress: ResMut<Progress>,
        mut narrator: Narrator,
        mut commands: Commands,
    ) -> ecs::Result<()> {
        let Some(item) = floor.find_one(&Lying(*at)) else {
            narrator.say("There is nothing here.");
            return Ok(());
        };
        let (name, is_prize) = items.get(item)?;
        if packs.sources(hero).count() >= PACK_SIZE {
            narrator.say("Your pack is full.");
            return Ok(());
        }
        commands.remove_component::<Lying>(item);
        commands.relate(item, CarriedBy, hero);
        narrator.say(format!("You take the {name}."));
        narrator.spend_turn();
        if is_prize {
            progress.outcome = Some(Outcome::Won);
        }
        Ok(())
    }

    /// Uses up an item that is not gear.
    fn consume(
        (&Use(item), health): (&Use, &mut Health),
        items: Query<(&Name, Option<&Heals>, Option<&Blasts>), Without<Gear>>,
        monsters: Query<(Entity, &Standing), With<Monster>>,
        sight: Res<Sight>,
        mut damage: EventWriter<Damage>,
        mut narrator: Narrator,
        mut commands: Commands,
    ) {
        let Ok((name, heals, blasts)) = items.get(item) else { return };
        if heals.is_none() && blasts.is_none() {
            return narrator.say(format!("You find no use for the {name}."));
        }
        if let Some(&Heals(amount)) = heals {
            let gain = amount.min(health.max.saturating_sub(health.now));
            health.now += gain;
            narrator.say(format!("The {name} heals you for {gain}."));
        }
        if let Some(&Blasts(amount)) = blasts {
            narrator.say(format!("The {name} roars."));
            for (victim, _) in monsters.iter().filter(|(_, at)| sight.0.contains(&at.0)) {
                damage.send(Damage { victim, amount });
            }
        }
        commands.kill_entity(item);
        narrator.spend_turn();
    }

    /// Equips gear in place of what has its slot, or puts it away if it is equipped already.
    fn equip(
        (hero, &Use(item)): (Entity, &Use),
        gear: Query<(&Name, &Gear)>,
        equipped: Relations<EquippedBy>,
        mut narrator: Narrator,
        mut commands: Commands,
    ) {
        let Ok((name, Gear { slot, .. })) = gear.get(item) else { return };
        for (old, _) in equipped.sources(hero) {
            if let Ok((old_name, old_gear)) = gear.get(old)
                && old_gear.slot == *slot
            {
                commands.unrelate::<EquippedBy>(old, hero);
                narrator.say(format!("You put away the {old_name}."));
            }
        }
        if !equipped.contains(item, hero) {
            commands.relate(item, EquippedBy, hero);
            narrator.say(format!("You equip the {name}."));
        }
        narrator.spend_turn();
    }

    fn discard(
        (hero, Standing(at), &Discard(item)): (Entity, &Standing, &Discard),
        names: Query<&Name>,
        mut narrator: Narrator,
        mut commands: Commands,
    ) -> ecs::Result<()> {
        narrator.say(format!("You drop the {}.", names.get(item)?));
        narrator.spend_turn();
        // If the item is not equipped, this command is left out.
        commands.unrelate::<EquippedBy>(item, hero);
        commands.unrelate::<CarriedBy>(item, hero);
        commands.add_component(item, Lying(*at));
        Ok(())
    }
);
