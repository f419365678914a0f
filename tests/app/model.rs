//! Random frames, steps, requests, restores and loads, on an app and on a plain model of it.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const MAX_STEPS: u64 = 4;

#[derive(Clone, Debug)]
enum Op {
    Frame(u64),
    Step,
    Ask(Mode),
    Spawn(Mode),
    Remember,
    Restore(usize),
    Load(usize),
}

/// What rolls back.
#[derive(Clone, Default)]
struct Game {
    /// `None` before the start.
    mode: Option<Mode>,
    request: Option<Mode>,
    steps: u64,
    scoped: Vec<Mode>,
}

#[derive(Default)]
struct Model {
    game: Game,
    unused_millis: u64,
    trace: Vec<String>,
}

impl Model {
    fn enter(&mut self, mode: Mode) {
        self.trace.push(format!("+{mode:?}").to_lowercase());
        self.game.mode = Some(mode);
        if mode == Mode::Over {
            self.game.request = Some(Mode::Menu);
        }
    }

    fn settle(&mut self) {
        if self.game.mode.is_none() {
            self.trace.push("startup".into());
            self.enter(Mode::Menu);
        }
        while let Some((old, new)) =
            self.game.mode.zip(self.game.request.take()).filter(|(old, new)| old != new)
        {
            self.trace.push(format!("-{old:?}").to_lowercase());
            self.game.scoped.retain(|&mode| mode != old);
            self.enter(new);
        }
    }

    fn step(&mut self) {
        self.game.steps += 1;
        if self.game.mode == Some(Mode::Playing) {
            self.game.scoped.push(Mode::Playing);
            self.game.request = self.game.steps.is_multiple_of(5).then_some(Mode::Over);
        }
        self.settle();
    }

    fn frame(&mut self, millis: u64) {
        let total = self.unused_millis + millis;
        (0..MAX_STEPS.min(total / 10)).for_each(|_| self.step());
        self.unused_millis = total % 10;
        self.trace.extend((self.game.mode == Some(Mode::Menu)).then(|| "menu".into()));
    }
}

system!(
    fn shoot(mut commands: Commands) {
        commands.spawn(Scoped(Mode::Playing));
    }
);

fn modelled_app(threads: usize) -> App {
    let mut app = app_with_modes();
    app.threads(threads).set_max_steps(MAX_STEPS as u32).add_system(OnEnter(Mode::Over), go_to(Mode::Menu));
    app.add_system(
        FixedUpdate,
        (shoot, go_to(Mode::Over).run_if(every(5 * STEP))).run_if(in_state(Mode::Playing)),
    );
    app.add_system(Update, note("menu").run_if(in_state(Mode::Menu)));
    app
}

fn op() -> impl Strategy<Value = Op> {
    let mode = || prop::sample::select(&[Mode::Menu, Mode::Playing, Mode::Playing, Mode::Over]);
    prop_oneof![
        3 => (0..70_u64).prop_map(Op::Frame),
        2 => Just(Op::Step),
        2 => mode().prop_map(Op::Ask),
        1 => mode().prop_map(Op::Spawn),
        1 => Just(Op::Remember),
        1 => (0..8_usize).prop_map(Op::Restore),
        1 => (0..8_usize).prop_map(Op::Load),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 96, rng_seed: RngSeed::Fixed(13), failure_persistence: None, ..Config::default() })]

    #[test]
    fn app_agrees_with_its_model(ops in prop::collection::vec(op(), 0..60), threads in 1..3_usize) {
        let (mut app, mut model, mut past) = (modelled_app(threads), Model::default(), Vec::new());
        for op in [Op::Remember].into_iter().chain(ops) {
            match op {
                Op::Frame(millis) => {
                    app.update(Duration::from_millis(millis)).unwrap();
                    model.settle();
                    model.frame(millis);
                }
                Op::Step => {
                    app.step().unwrap();
                    model.settle();
                    model.step();
                }
                Op::Ask(mode) => {
                    app.world_mut().set_state(mode).unwrap();
                    model.game.request = Some(mode);
                }
                Op::Spawn(mode) => {
                    app.world_mut().spawn(Scoped(mode)).unwrap();
                    model.game.scoped.push(mode);
                }
                Op::Remember => {
                    let (world, format) = (app.world(), [Format::Json, Format::Binary][past.len() % 2]);
                    past.push((world.snapshot().unwrap(), save(world, format), world.checksum().unwrap(), model.game.clone()));
                }
                Op::Restore(which) | Op::Load(which) => {
                    let (snapshot, saved, checksum, game) = &past[which % past.len()];
                    match op {
                        Op::Restore(_) => app.world_mut().restore(snapshot).unwrap(),
                        _ => app.world_mut().load_from(&saved[..]).unwrap(),
                    }
                    prop_assert_eq!(app.world().checksum().unwrap(), *checksum);
                    model.game = game.clone();
                }
            }
            prop_assert_eq!(trace(&mut app), std::mem::take(&mut model.trace).join(" "));
            prop_assert_eq!(state::<Mode>(app.world()), model.game.mode.unwrap_or(Mode::Menu));
            prop_assert_eq!(time(&app).steps(), model.game.steps);
            let mut scoped: Vec<_> = app.world().query::<&Scoped<Mode>>().iter().map(|scoped| scoped.0).collect();
            scoped.sort_by_key(|&mode| mode as u8);
            model.game.scoped.sort_by_key(|&mode| mode as u8);
            prop_assert_eq!(&scoped, &model.game.scoped);
        }
    }
}
