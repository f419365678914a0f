//! Runs the program on small populations, as a user would.

use std::fs;
use std::io::Cursor;
use std::path::PathBuf;
use std::process::{Command, Output};

/// An empty folder to run the program in.
struct Folder(PathBuf);

impl Folder {
    fn new(name: &str) -> Self {
        let path =
            PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("swarm-{name}-{}", std::process::id()));
        fs::create_dir_all(&path).unwrap();
        Self(path)
    }

    fn start(&self, arguments: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_swarm"));
        command.args(arguments.split_whitespace()).current_dir(&self.0).output().unwrap()
    }

    /// What a run that succeeds prints.
    fn run(&self, arguments: &str) -> String {
        let output = self.start(arguments);
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{arguments}");
        assert!(output.status.success(), "{arguments}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn checksum(&self, arguments: &str) -> u64 {
        u64::from_str_radix(field(&self.run(arguments), "checksum"), 16).unwrap()
    }

    fn assert_refused(&self, arguments: &str, code: i32, reason: &str) {
        let output = self.start(arguments);
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(message.starts_with("swarm: ") && message.contains(reason), "{arguments}: {message}");
        assert_eq!((output.status.code(), output.stdout.len()), (Some(code), 0), "{arguments}");
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.join(name)).unwrap()
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.join(name), bytes).unwrap();
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

fn field<'a>(summary: &'a str, name: &str) -> &'a str {
    let value = summary.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
    value.unwrap_or_else(|| panic!("no `{name}` in:\n{summary}")).trim()
}

#[test]
fn the_summary_gives_speed_population_and_instruction_set() {
    let summary = Folder::new("summary").run("--entities 1_000 --ticks 1");
    assert!(field(&summary, "ticks per second").parse::<f64>().unwrap() > 0.0);
    assert!(field(&summary, "population").ends_with(" prey, 5 predators"));
    assert_eq!(field(&summary, "instruction set"), ecs::InstructionSet::best().to_string());
}

#[test]
fn the_seed_decides_the_run() {
    let folder = Folder::new("seed");
    let checksum = |seed| folder.checksum(&format!("--entities 200 --ticks 10 --seed {seed}"));
    assert_eq!(checksum(5), checksum(5));
    assert_ne!(checksum(5), checksum(6));
}

#[test]
fn a_saved_run_continues_like_a_straight_one_in_either_format_on_any_thread_count() {
    let folder = Folder::new("continue");
    let straight = folder.checksum("--entities 1000 --ticks 100 --threads 1");
    assert_eq!(folder.checksum("--entities 1000 --ticks 100 --threads 3"), straight);
    for (file, before, after) in [("a.json", 1, 4), ("a.bin", 4, 1), ("b.json", 0, 2), ("b.bin", 2, 0)] {
        let half = folder.checksum(&format!("--entities 1000 --ticks 50 --threads {before} --save {file}"));
        assert_ne!(half, straight);
        assert_eq!(
            folder.checksum(&format!("--load {file} --ticks 50 --threads {after}")),
            straight,
            "{file}"
        );
    }
    assert!(folder.read("a.json").starts_with(b"{") && !folder.read("a.bin").starts_with(b"{"));
    assert_eq!(folder.read("a.json"), folder.read("b.json"));
    assert_eq!(folder.read("a.bin"), folder.read("b.bin"));
}

#[test]
fn a_save_of_the_first_release_opens_whole_and_runs_on() {
    let folder = Folder::new("released");
    folder.write("old.json", include_bytes!("fixtures/run-0.1.0.json"));
    folder.write("old.bin", include_bytes!("fixtures/run-0.1.0.bin"));
    let summary = folder.run("--load old.bin --ticks 0 --save new.json");
    assert!(field(&summary, "ticks").ends_with("now at tick 40"));
    let animals = |file| {
        let text = String::from_utf8(folder.read(file)).unwrap();
        text.lines()
            .filter(|line| line.contains("\"Position\": {\"x\""))
            .map(String::from)
            .collect::<Vec<_>>()
    };
    assert!(animals("old.json").len() > 20);
    assert_eq!(animals("new.json"), animals("old.json"));
    assert_eq!(folder.checksum("--load old.json --ticks 40"), folder.checksum("--load old.bin --ticks 40"));
}

#[test]
fn a_save_can_replace_the_file_that_it_continues() {
    let folder = Folder::new("replace");
    folder.run("--entities 2 --ticks 3 --save run.bin");
    folder.run("--load run.bin --ticks 4 --save run.bin");
    assert!(field(&folder.run("--load run.bin --ticks 0"), "ticks").ends_with("now at tick 7"));
}

#[test]
fn the_picture_shows_both_species() {
    let folder = Folder::new("picture");
    folder.run("--entities 400 --ticks 5 --png last.png");
    let mut reader = png::Decoder::new(Cursor::new(folder.read("last.png"))).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut bytes).unwrap();
    let (pixels, _) = bytes.as_chunks::<3>();
    let prey = pixels.iter().filter(|&&[_, green, _]| green >= 150).count();
    let predators = pixels.iter().filter(|&&[red, green, _]| red == 255 && green < 150).count();
    assert!(0 < predators && predators < prey && prey < pixels.len() / 2, "{prey} and {predators}");
}

#[test]
fn the_profile_and_the_graph_name_the_systems() {
    let folder = Folder::new("profile");
    let output = folder.run("--entities 100 --ticks 7 --profile --dot tick.dot");
    let graph = String::from_utf8(folder.read("tick.dot")).unwrap();
    assert!(graph.starts_with("digraph"));
    for system in ["flock", "hunt", "travel", "breed_prey"] {
        assert!(output.lines().any(|line| line.split_whitespace().take(2).eq([system, "7"])), "{output}");
        assert!(graph.contains(system), "{graph}");
    }
}

#[test]
#[cfg(not(feature = "inspect"))]
fn inspect_names_the_feature_that_it_needs() {
    Folder::new("inspect").assert_refused("--inspect", 2, "--features inspect");
}

#[test]
#[cfg(feature = "inspect")]
fn inspect_prints_an_address_and_leaves_the_result_alone() {
    let folder = Folder::new("inspect");
    let output = folder.start("--entities 300 --ticks 5 --inspect=0");
    assert!(String::from_utf8_lossy(&output.stderr).contains(" http://127.0.0.1:"), "{output:?}");
    let plain = folder.run("--entities 300 --ticks 5");
    assert_eq!(field(&String::from_utf8_lossy(&output.stdout), "checksum"), field(&plain, "checksum"));

    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    folder.assert_refused(&format!("--entities 300 --inspect={port}"), 1, "the port is in use");
    folder.assert_refused("--inspect=70000", 2, "a port from 0 to 65535");
    folder.assert_refused("--inspect=0 --save end.bin", 2, "give --ticks");
}

#[test]
fn help_lists_every_flag() {
    let help = Folder::new("help").run("--help");
    for flag in ["entities", "ticks", "seed", "png", "threads", "profile", "dot", "save", "load"] {
        assert!(help.contains(&format!("\n  --{flag} ")), "{flag}");
    }
}

#[test]
fn a_bad_flag_is_refused_before_the_run() {
    let folder = Folder::new("flags");
    for (arguments, reason) in [
        ("--entites 5", "--entites"),
        ("500", "500"),
        ("--ticks", "--ticks"),
        ("--profile=yes", "--profile"),
        ("--ticks many", "--ticks takes a whole number"),
        ("--seed -1", "not `-1`"),
        ("--entities 0", "from 2 to 10000000"),
        ("--entities 99999999999999999999999", "from 2 to 10000000"),
        ("--threads 100000", "from 0 to 256"),
        ("--png --profile", "--png takes a file name"),
        ("--save .", "is a folder"),
        ("--dot nowhere/tick.dot", "there is no folder nowhere"),
        ("--load a --seed 1", "--load cannot go with"),
        ("--png a --save ./a", "--png and --save both name"),
        ("--load a --dot a", "--dot and --load both name"),
    ] {
        folder.assert_refused(arguments, 2, reason);
    }
}

#[test]
fn a_bad_save_is_named_and_left_as_it_is() {
    let folder = Folder::new("files");
    folder.assert_refused("--load missing.json", 1, "missing.json");

    folder.run("--entities 200 --ticks 0 --save good.bin");
    let good = folder.read("good.bin");
    let cut = &good[..good.len() / 2];
    folder.write("cut.bin", cut);
    folder.assert_refused("--load cut.bin --save cut.bin", 1, "cut.bin");
    assert_eq!(folder.read("cut.bin"), cut);

    folder.write("other.json", r#"{ "entities": [] }"#);
    folder.assert_refused("--load other.json", 1, "other.json is not a run of swarm");

    folder.run("--entities 200 --ticks 0 --save good.json");
    let good = String::from_utf8(folder.read("good.json")).unwrap();
    for (cells, reason) in [("0", "must be 3 to 4096 cells wide"), ("3", "is outside the arena")] {
        let (before, after) = good.split_once(r#""cells":"#).unwrap();
        let after = after.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
        folder.write("edited.json", format!(r#"{before}"cells":{cells}{after}"#));
        folder.assert_refused("--load edited.json", 1, reason);
    }
}
