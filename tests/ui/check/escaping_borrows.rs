#![allow(unused)]

use ecs::prelude::*;

#[derive(Component)]
struct Health(u32);

type Forever = Query<'static, &'static Health>;

system!(
    //~
    fn forever(health: &'static Health) {}

    //~
    fn forever_in_an_option(_: Entity, health: Option<&'static Health>) {}

    //~
    fn forever_behind_an_alias(all: Forever) {}

    fn kept(health: &Health, mut last: Local<Option<&'static Health>>) {
        //~
        *last = Some(health);
    }

    fn kept_from_a_query(all: Query<&'static Health>, mut last: Local<Option<&'static Health>>) {
        //~
        //~
        *last = all.iter().next();
    }

    fn two_at_once(mut all: Query<&mut Health>, pair: Local<Vec<Entity>>) -> ecs::Result<()> {
        let first = all.get_mut(pair[0])?;
        //~
        let second = all.get_mut(pair[1])?;
        first.0 += second.0;
        Ok(())
    }

    fn two_of_a_set(mut set: QuerySet<(Query<&mut Health>, Query<&Health>)>) {
        let mut writer = set.q0();
        //~
        let reader = set.q1();
        writer.for_each(|health| health.0 = reader.count() as u32);
    }
);

//~
#[derive(QueryData)] struct Kept { health: &'static Health }

//~
#[derive(SystemParam)] struct Held { all: Forever }

#[derive(QueryData)]
struct KeptOf<T: 'static> { value: Option<&'static T> }

//~
system!(fn generic(_: Entity, kept: KeptOf<Health>) {});

macro_rules! borrow {
    ($life:lifetime) => { &$life Health };
}

//~
#[derive(QueryData)] struct Unclear<'a> { health: borrow!('a) }

fn main() {}
