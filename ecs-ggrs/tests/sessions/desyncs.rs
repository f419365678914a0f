//! Peers that differ.

use ecs_ggrs::{Desync, Transport};

use crate::game::{Age, Total};
use crate::*;

system!(
    fn miscount(time: Res<Time>, mut total: ResMut<Total>) {
        total.0 ^= u64::from(time.steps() == 20);
    }

    fn spawn_extra(time: Res<Time>, mut commands: Commands) {
        if time.steps() == 20 {
            commands.spawn(Age(0));
        }
    }
);

fn desyncs(events: &[SessionEvent<usize>]) -> Vec<(usize, &Desync)> {
    let found = events.iter().filter_map(|event| match event {
        SessionEvent::Desynced { peer, desync, .. } => Some((*peer, desync)),
        _ => None,
    });
    found.collect()
}

#[test]
fn both_peers_learn_the_step_and_the_types_once() {
    let mut party = Party::pair();
    party.apps[1].add_system(FixedUpdate, (miscount, spawn_extra));
    party.connect().confirm(100);
    for (own, events) in party.events.iter().enumerate() {
        let [(peer, desync)] = desyncs(events)[..] else { panic!("{events:?}") };
        assert_eq!(peer, 1 - own);
        assert_eq!(desync.to_string(), "the games differ after 21 steps, in `(entities)`, `Age`, `Total`");
    }
}

#[test]
fn peers_that_start_from_different_states_differ_at_once() {
    let mut party = Party::pair();
    party.apps[1].world_mut().insert_resource(Total(5));
    party.connect().confirm(20);
    assert_eq!(desyncs(&party.events[0])[0].1.to_string(), "the games differ after 1 step, in `Total`");
}

#[test]
fn both_learn_the_types_on_a_bad_line() {
    for seed in 0..8 {
        let mut party = Party::pair();
        party.apps[0].add_system(FixedUpdate, miscount);
        party.connect().line.worsen(seed);
        party.play_until(|party| party.events.iter().all(|events| !desyncs(events).is_empty()));
        for (_, desync) in party.events.iter().flat_map(|events| desyncs(events)) {
            assert_eq!(desync.types(), ["Total"]);
            assert!(desync.step() >= 21);
        }
    }
}

#[test]
fn desync_is_reported_even_if_no_digest_gets_through() {
    let mut party = Party::pair();
    party.apps[0].add_system(FixedUpdate, miscount);
    party.line.drop_all(|datagram| datagram[1] == 1);
    party.connect().confirm(300);
    let [(1, desync)] = desyncs(&party.events[0])[..] else { panic!("{:?}", party.events) };
    assert_eq!(desync.to_string(), "the games differ after 21 steps");
}

/// Format 1, which never changes: after 3 steps, with a reply wanted, one part called "\x1b[2J" has the hash 7.
const REQUEST: &[u8] = b"\x01\x01\x93\x03\xc3\x81\xa4\x1b[2J\x07";

#[test]
fn request_in_format_1_is_answered_and_its_names_stay_text() {
    let mut party = Party::pair();
    party.connect().confirm(10);
    party.line.end(1).send(&0, REQUEST);
    party.apps.pop();
    party.run(Duration::ZERO, |party| !desyncs(&party.events[0]).is_empty());
    assert!(
        desyncs(&party.events[0])[0].1.to_string().starts_with("the games differ after 3 steps, in `?[2J`, ")
    );

    let mut end = party.line.end(1);
    assert!(
        std::iter::from_fn(|| end.receive()).any(|(_, reply)| reply.starts_with(b"\x01\x01\x93\x03\xc2"))
    );
}

#[test]
fn stranger_gets_no_answer_and_causes_no_report() {
    let mut party = Party::pair();
    party.connect().confirm(10);
    party.line.end(9).send(&0, REQUEST);
    party.confirm(20);
    assert_eq!((desyncs(&party.events[0]), party.line.end(9).receive()), (vec![], None));
}
