//! A seeded network whose time is counted in ticks.

use std::sync::{Arc, Mutex};

use ecs_ggrs::Transport;

struct Datagram {
    due: u64,
    from: usize,
    to: usize,
    bytes: Vec<u8>,
}

#[derive(Default)]
struct Shared {
    now: u64,
    /// `None` while the line is perfect.
    dice: Option<fastrand::Rng>,
    drops: Option<fn(&[u8]) -> bool>,
    flying: Vec<Datagram>,
}

#[derive(Clone, Default)]
pub struct Line(Arc<Mutex<Shared>>);

impl Line {
    /// From now on it loses one datagram in ten, repeats one in ten, and delays each by one to four ticks.
    pub fn worsen(&self, seed: u64) {
        self.0.lock().unwrap().dice = Some(fastrand::Rng::with_seed(seed));
    }

    pub fn drop_all(&self, drops: fn(&[u8]) -> bool) {
        self.0.lock().unwrap().drops = Some(drops);
    }

    pub fn tick(&self) {
        self.0.lock().unwrap().now += 1;
    }

    pub fn end(&self, address: usize) -> End {
        End(self.clone(), address)
    }
}

pub struct End(Line, usize);

impl Transport<usize> for End {
    fn send(&mut self, &to: &usize, bytes: &[u8]) {
        let Shared { now, dice, drops, flying } = &mut *self.0.0.lock().unwrap();
        let copies = match dice.as_mut().map(|dice| dice.u8(..10)) {
            _ if drops.is_some_and(|drops| drops(bytes)) => 0,
            Some(0) => 0,
            Some(1) => 2,
            _ => 1,
        };
        for _ in 0..copies {
            let due = *now + dice.as_mut().map_or(0, |dice| dice.u64(1..=4));
            flying.push(Datagram { due, from: self.1, to, bytes: bytes.to_vec() });
        }
    }

    fn receive(&mut self) -> Option<(usize, Vec<u8>)> {
        let Shared { now, flying, .. } = &mut *self.0.0.lock().unwrap();
        let index = flying.iter().position(|datagram| datagram.to == self.1 && datagram.due <= *now)?;
        let Datagram { from, bytes, .. } = flying.remove(index);
        Some((from, bytes))
    }
}
