use std::cell::Cell;
use std::rc::Rc;

use ecs::prelude::*;

#[derive(Component)] struct Position(u32);
struct Plain;

fn not_send(step: Rc<u32>) {
    //~
    let _ = system!(move |position: &mut Position| position.0 += *step);
}

fn not_sync(step: Cell<u32>) {
    //~
    let _ = system!(#[parallel] move |position: &mut Position| position.0 += step.get());
}

fn not_moved(step: u32) {
    //~
    let _ = system!(|position: &mut Position| position.0 += step);
}

fn untyped() {
    //~
    let _ = system!(|position| {});
}

fn underived() {
    //~
    let _ = system!(|plain: &Plain| {});
}

fn unmarked_condition() {
    //~
    let _ = system!(|all: Query<&Position>| all.is_empty());
}

fn keeps_a_borrow(mut kept: Vec<&'static Position>) {
    //~
    let _ = system!(move |position: &Position| kept.push(position));
}

fn counts_on_threads(mut count: u32) {
    //~
    let _ = system!(#[parallel] move |_: &Position| count += 1);
}

fn main() {}
