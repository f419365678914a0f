//! Peers that agree.

use ecs_ggrs::{Transport, Udp};

use crate::game::{Abandoned, Handle, outside, reference};
use crate::*;

fn assert_all_match_one_machine(party: &mut Party, players: usize, steps: u64) {
    party.confirm(steps);
    for (app, events) in party.apps.iter().zip(&party.events) {
        assert_eq!(session(app).digest(steps), Some(&reference(players, steps)));
        assert!(events.iter().all(|event| matches!(event, SessionEvent::Connected { .. })), "{events:?}");
    }
}

#[test]
fn peers_on_a_bad_line_end_as_one_machine_does() {
    for (seed, players) in [(1, 2), (2, 2), (3, 3)] {
        let mut party = Party::new(players, |_, builder| builder);
        party.connect().line.worsen(seed);
        assert_all_match_one_machine(&mut party, players, 300);
        assert!(party.apps.iter().map(|app| session(app).rollbacks()).sum::<u64>() > 40);
        assert!(party.events.iter().all(|events| events.len() == players - 1));
    }
}

#[test]
fn so_they_do_with_sparse_saving_and_in_lockstep() {
    let mut sparse = Party::new(2, |_, builder| builder.with_sparse_saving_mode(true));
    sparse.connect().line.worsen(4);
    assert_all_match_one_machine(&mut sparse, 2, 150);

    let mut lockstep = Party::new(2, |_, builder| builder.with_max_prediction_window(0));
    assert_all_match_one_machine(lockstep.connect(), 2, 50);
    assert_eq!(session(&lockstep.apps[0]).rollbacks(), 0);
}

#[test]
fn spectator_sees_the_same_game_and_reads_no_input() {
    let host = |builder: SessionBuilder<Net>| builder.add_player(PlayerType::Spectator(2), 2).unwrap();
    let mut party = Party::new(2, |own, builder| if own == 0 { host(builder) } else { builder });
    party.add(Session::spectator(builder(2, 2), 0, party.line.end(2)));
    party.connect().line.worsen(5);
    assert_all_match_one_machine(&mut party, 2, 150);
    assert_eq!((session(&party.apps[2]).local_players(), session(&party.apps[2]).rollbacks()), (&[][..], 0));
}

#[test]
fn each_step_is_read_for_once_and_is_new_once() {
    let mut party = Party::new(2, |_, builder| builder.with_max_prediction_window(2));
    party.connect().line.worsen(6);
    party.confirm(30);
    assert!(party.apps.iter().any(|app| outside(app).oversteps.contains(&1.0)), "nobody had to wait");
    for app in &party.apps {
        assert!(outside(app).reads.iter().copied().eq(0..outside(app).reads.len() as u64));
        assert!(outside(app).first_runs.iter().copied().eq(0..steps(app)));
    }
}

#[test]
fn rollbacks_leak_no_handles() {
    let mut party = Party::pair();
    party.connect().line.worsen(7);
    party.confirm(200);
    for app in &party.apps {
        assert_eq!(outside(app).open_handles, app.world().query::<&Handle>().count());
    }
}

#[test]
fn only_recent_and_confirmed_steps_have_digests() {
    let mut party = Party::pair();
    party.connect().confirm(300);
    (0..5).for_each(|_| drop(party.apps[0].step().unwrap()));
    let (session, last) = (session(&party.apps[0]), session(&party.apps[0]).confirmed_steps());
    assert!(steps(&party.apps[0]) > last + 1);
    let kept = [0, last - 255, last, last + 1, u64::MAX].map(|step| session.digest(step).is_some());
    assert_eq!(kept, [false, true, true, false, false]);
}

#[test]
fn frames_are_drawn_but_no_step_runs_while_a_peer_is_missing() {
    let mut app = Party::pair().apps.remove(0);
    (0..3).for_each(|_| drop(app.update(STEP).unwrap()));
    assert_eq!((session(&app).is_running(), steps(&app), outside(&app).oversteps.len()), (false, 0, 3));
}

#[test]
fn peer_that_is_ahead_waits_for_the_other() {
    let mut party = Party::new(2, |_, builder| builder.with_max_prediction_window(24));
    party.connect().apps[0].update(STEP * 12).unwrap();
    let lead = |party: &Party| steps(&party.apps[0]).abs_diff(steps(&party.apps[1]));
    assert_eq!(lead(&party), 12);
    party.play_until(|party| lead(party) <= 4);
}

#[test]
fn silent_peer_is_reported_and_the_game_goes_on() {
    let (notice, timeout) = (Duration::from_millis(100), Duration::from_secs(1));
    let mut party = Party::new(2, |_, builder| {
        builder.with_disconnect_notify_delay(notice).with_disconnect_timeout(timeout)
    });
    party.connect().apps.pop();
    party.play_until(|party| steps(&party.apps[0]) > 40);
    assert!(party.apps[0].world().get_resource::<Abandoned>().unwrap().0);
    let [.., SessionEvent::Interrupted { remaining, .. }, SessionEvent::Disconnected { peer: 1, .. }] =
        party.events[0][..]
    else {
        panic!("{:?}", party.events[0]);
    };
    assert_eq!(remaining, timeout - notice);
}

#[test]
fn damaged_datagrams_are_passed_over() {
    let mut party = Party::pair();
    party.connect();
    let (mut end, mut dice) = (party.line.end(1), fastrand::Rng::with_seed(8));
    for length in 0..600 {
        let start = [[1, 0], [1, 1], [2, 0]][length % 3];
        let bytes = start.into_iter().chain(std::iter::repeat_with(|| dice.u8(..))).take(length % 40);
        end.send(&0, &bytes.collect::<Vec<_>>());
    }
    // A digest that claims four billion parts.
    end.send(&0, &[1, 1, 0x93, 0, 0xc3, 0xdf, 0xff, 0xff, 0xff, 0xff]);
    assert_all_match_one_machine(&mut party, 2, 30);
}

#[test]
fn udp_carries_datagrams_and_does_not_block() {
    let [mut here, mut there] = [(); 2].map(|()| Udp::bind("127.0.0.1:0").unwrap());
    assert_eq!(there.receive(), None);
    assert!(Udp::bind(here.address().unwrap()).is_err());
    here.send(&there.address().unwrap(), &[7; 5_000]);
    let start = Instant::now();
    let received = std::iter::repeat_with(|| there.receive())
        .take_while(|_| start.elapsed() < PATIENCE)
        .flatten()
        .next();
    assert_eq!(received, Some((here.address().unwrap(), vec![7; 5_000])));
}
