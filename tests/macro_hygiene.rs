//! The macros work wherever a plain item would: beside hostile names, without the prelude, inside
//! other macros, and in a library that knows `ecs` by another name.
#![forbid(unsafe_code)]
#![deny(warnings)]

use ecs::prelude::*;

#[derive(Component, Debug, Default, PartialEq)]
struct Count(u32);

/// What `system` makes of one entity that has a `Count(0)` and `rest`.
fn count_after<M>(system: impl IntoSystem<M>, rest: impl Bundle) -> u32 {
    let mut world = EntityManager::new();
    let entity = world.spawn((Count(0), rest)).unwrap();
    world.run(system).unwrap();
    world.get_component::<Count>(entity).unwrap().0
}

#[allow(dead_code, non_camel_case_types, non_upper_case_globals, unused_macros)]
mod hostile {
    #![no_implicit_prelude]

    struct Result;
    struct Option;
    struct Some;
    struct None;
    struct Ok;
    struct Box;
    struct Vec;
    struct Entity;
    struct Send;
    struct Clone;
    struct world;
    struct value;
    struct fault;
    struct usize;
    struct str;
    struct u128;
    mod ecs {}
    mod core {}
    mod std {}
    macro_rules! module_path {
        () => {};
    }
    macro_rules! line {
        () => {};
    }
    macro_rules! panic {
        () => {};
    }

    pub trait Talk {}
    impl Talk for CELL {}
    fn hook(_: &CELL, _: &mut ::ecs::Hook<'_>) {}

    #[derive(::ecs::Component)]
    #[component(track, requires(super::Count), excludes(RULES), implements(Talk), on_add = hook)]
    #[allow(clippy::upper_case_acronyms)]
    pub struct CELL;

    #[derive(
        ::ecs::Component, ::core::clone::Clone, ::core::cmp::PartialEq, ::core::cmp::Eq, ::core::hash::Hash,
    )]
    #[component(index)]
    #[allow(clippy::upper_case_acronyms)]
    pub struct RULES;

    #[derive(::ecs::Component)]
    pub struct Sized<T, const N: u8>(pub T);

    #[derive(::ecs::Resource, ::ecs::Event, ::ecs::Relation)]
    struct Everything(u8);

    #[derive(::ecs::Bundle)]
    pub struct Both(pub CELL, pub Sized<u8, 2>);

    #[derive(::ecs::QueryData)]
    struct State<'a>(&'a mut super::Count, &'a Sized<u8, 2>);

    #[derive(::ecs::SystemParam)]
    struct Item<'a>(::ecs::Local<'a, u8>);

    ::ecs::system!(
        pub fn add(state: State<'_>, _: Item<'_>, _: ::ecs::With<CELL>) {
            state.0.0 += state.1.0 as u32;
        }
    );
}

#[test]
fn user_items_may_have_any_name_and_need_no_prelude() {
    assert_eq!(count_after(hostile::add, hostile::Both(hostile::CELL, hostile::Sized(7))), 7);
}

#[test]
fn a_system_can_be_made_by_a_macro_inside_a_function() {
    macro_rules! adder {
        ($(#[$meta:meta])* $vis:vis $name:ident($count:ident: $ty:ty, $($rest:tt)*) -> $out:ty $body:block) => {
            system!($(#[$meta])* $vis fn $name($count: $ty, $($rest)*) -> $out $body);
        };
    }
    macro_rules! whole {
        ($($item:item)*) => { system!($($item)*); };
    }
    macro_rules! markers {
        ($($name:ident)*) => { $(#[derive(Component)] struct $name(u32);)* };
    }
    markers!(Left Right);
    adder!(#[inline] add(count: &mut Count, left: &mut Left, right: &Right) -> () { count.0 += left.0 + right.0; });
    whole!(
        /// Documented.
        #[parallel]
        fn set(count: &mut Count) {
            count.0 = 9;
        }
        fn always() -> bool {
            true
        }
    );
    assert_eq!(count_after(add, (Left(1), Right(2))), 3);
    assert_eq!(count_after(set.run_if(always), ()), 9);
}

#[test]
fn one_macro_call_can_make_two_components_of_one_name() {
    macro_rules! twins {
        () => {{
            #[derive(Component)]
            struct Twin(u32);
            type Elder = Twin;
            {
                #[derive(Component)]
                struct Twin(u32);
                system!(
                    fn add(count: &mut Count, elder: &mut Elder, younger: &Twin) {
                        count.0 = elder.0 + younger.0;
                    }
                );
                count_after(add, (Elder { 0: 1 }, Twin(2)))
            }
        }};
    }
    #[allow(clippy::init_numbered_fields, reason = "an alias has no constructor")]
    let count = twins!();
    assert_eq!(count, 3);
}

#[test]
fn raw_identifiers_lose_their_prefix_in_names() {
    #[derive(Component)]
    #[allow(non_camel_case_types)]
    struct r#type {
        r#fn: u32,
    }
    #[derive(QueryData)]
    struct Raw<'a> {
        r#ref: &'a r#type,
    }
    system!(
        fn r#loop(r#mut: &mut Count, r#in: Raw) {
            r#mut.0 = r#in.r#ref.r#fn;
        }
    );
    assert_eq!(r#type::NAME, "type");
    assert_eq!(format!("{:?}", r#loop.into_config()), r#"["loop"]"#);
    assert_eq!(count_after(r#loop, r#type { r#fn: 4 }), 4);
}

#[test]
fn cfg_removes_fields_parameters_and_systems() {
    #[derive(Component)]
    struct Step {
        #[cfg(false)]
        gone: Missing,
        size: u32,
    }
    #[derive(Bundle)]
    struct Parts(#[cfg(false)] Missing, Step);
    #[derive(QueryData)]
    struct Data<'a> {
        #[cfg(false)]
        again: &'a mut Count,
        step: &'a Step,
    }
    system!(
        #[cfg(false)]
        fn add(a: &mut Missing, b: &Missing) {}

        #[cfg(true)]
        #[cfg_attr(true, inline)]
        fn add(
            count: &mut Count,
            #[cfg(false)] again: &mut Count,
            #[cfg(true)] data: Data,
            #[cfg(true)]
            #[cfg(false)]
            missing: Missing,
        ) {
            count.0 += data.step.size;
        }
    );
    assert_eq!(count_after(add, Parts(Step { size: 5 })), 5);
}

#[test]
fn lint_attributes_reach_the_body() {
    system!(
        #[expect(unused_variables)]
        fn outer(count: &mut Count, entity: Entity) {
            count.0 += 1;
        }

        fn inner(count: &mut Count, #[expect(unused_variables)] entity: Entity) {
            #![allow(unused_mut)]
            let mut step = 2;
            count.0 += step;
        }

        #[expect(dead_code)]
        fn never_used() {}
    );
    assert_eq!((count_after(outer, ()), count_after(inner, ())), (1, 2));
}

#[test]
fn a_body_can_name_its_own_system_and_items_of_the_same_name() {
    system!(
        fn count(count: &mut Count) {
            count.0 = self::Count(3).0;
        }
        fn again(world: &mut EntityManager) -> ecs::Result<()> {
            let _ = again.into_config();
            world.run(count).map(drop)
        }
    );
    assert_eq!(count_after(again, ()), 3);
}

#[test]
fn the_macros_can_be_told_where_ecs_is() {
    #[derive(Component)]
    #[component(crate = garden::engine)]
    struct Step(u32);
    #[derive(Bundle)]
    #[bundle(crate = garden::engine)]
    struct Parts(Step);
    #[derive(QueryData)]
    #[query_data(crate = garden::engine)]
    struct Data<'a>(&'a Step);
    system! {
        #![crate = garden::engine]
        fn add(count: &mut Count, data: Data) {
            count.0 += data.0.0;
        }
    }
    assert_eq!(count_after(add, Parts(Step(6))), 6);
}

#[test]
fn a_library_that_renames_ecs_exports_components_and_systems() -> ecs::Result<()> {
    use garden::{Height, Rain, Seedling, Weed, grow, mow, raining, uproot};

    let mut world = EntityManager::new();
    world.insert_resource(Rain(3));
    let weed = world.spawn(Seedling { height: Height(0), weed: Weed })?;
    let mut schedule = Schedule::new();
    schedule.add_system(grow.run_if(raining)).add_system(mow::<5>);
    for expected in [3, 5] {
        schedule.run(&mut world)?;
        assert_eq!(world.get_component_by_name(weed, "Size")?.downcast(), Some(&Height(expected)));
    }
    world.run(uproot::<Weed>)?;
    assert!(world.is_empty());
    Ok(())
}

/// Items with the names that the macros use for their own.
#[allow(non_upper_case_globals)]
mod namesakes {
    use ecs::prelude::*;

    use super::Count;

    pub mod __ecs {
        pub struct Access;
        pub const STEP: u32 = 3;
    }
    const __RULES: usize = 0;
    const __RECORD: usize = 0;
    const __VALID: usize = 0;

    fn __describe(_: &Shy, hook: &mut ecs::Hook<'_>) {
        hook.commands().insert_resource(Hooked);
    }

    fn __body_of_add() -> u32 {
        10
    }

    macro_rules! hidden {
        (type) => { Tag<{ size_of::<__ecs::Access>() }> };
        (step) => { __ecs::STEP };
    }

    #[derive(Resource)]
    pub struct Hooked;

    #[derive(Component)]
    pub struct Tag<const N: usize>;

    #[derive(Component)]
    #[component(excludes(Tag<{ size_of::<__ecs::Access>() + __RULES + __RECORD }>), on_add = __describe)]
    pub struct Shy;

    #[derive(Component)]
    pub struct __Columns(pub u32);

    #[derive(QueryData)]
    struct __Fields<'a>(&'a __Columns, #[expect(dead_code)] &'a Tag<__VALID>);

    system!(
        pub fn add(count: &mut Count, data: __Fields, _: With<Tag<{ size_of::<__ecs::Access>() }>>) {
            count.0 += hidden!(step) + __body_of_add() + data.0.0;
        }

        pub fn add_one(count: &mut Count, _: With<hidden!(type)>) {
            count.0 += 1;
        }
    );
}

#[test]
fn no_item_of_a_macro_captures_a_name_of_the_users() {
    use namesakes::{__Columns, Hooked, Shy, Tag, add, add_one};

    let mut world = EntityManager::new();
    let shy = world.spawn(Shy).unwrap();
    assert!(matches!(world.add_component(shy, Tag::<0>), Err(ecs::Error::Excluded { .. })));
    assert!(world.has_resource::<Hooked>());
    assert_eq!(count_after(add, (Tag::<0>, __Columns(100))), 113);
    assert_eq!(count_after(add_one, Tag::<0>), 1);
}
