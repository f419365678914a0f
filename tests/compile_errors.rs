//! Each mistake is one compile error, on its own line, and the manual quotes those errors truly.
//!
//! The cases are in `tests/ui/`: those in `check/` fail `cargo check`, and those in `build/` fail
//! `cargo build`. A line `//~` announces one error on the next line of code. The `.stderr`
//! snapshots are from [`SNAPSHOT_COMPILER`]; another compiler only has to refuse each case, unless
//! `ECS_EXACT_ERRORS=1`. To rewrite them: `TRYBUILD=overwrite cargo test --test compile_errors`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const SNAPSHOT_COMPILER: &str = "rustc 1.95.0 ";
const STAGES: [&str; 2] = ["check", "build"];
/// Set by the test for its own second run: the folder that holds copies of the cases.
const COPIES: &str = "ECS_UI_COPIES";

fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn cases(stage: &str) -> Vec<PathBuf> {
    let files = fs::read_dir(in_checkout("tests/ui").join(stage)).unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<_> = files.filter(|path| path.extension().is_some_and(|end| end == "rs")).collect();
    assert!(!cases.is_empty());
    cases
}

fn read(path: impl AsRef<Path>) -> String {
    let path = path.as_ref();
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn compile(folder: &Path) {
    // Each set runs when it is dropped, and builds only if it has a passing case.
    trybuild::TestCases::new().compile_fail(folder.join("check/*.rs"));
    let built = trybuild::TestCases::new();
    built.compile_fail(folder.join("build/*.rs"));
    built.pass("tests/ui/largest_system.rs");
}

fn compares_exactly() -> bool {
    let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let version = Command::new(rustc).arg("--version").output().unwrap().stdout;
    env::var_os("ECS_EXACT_ERRORS").is_some_and(|value| value == "1")
        || version.starts_with(SNAPSHOT_COMPILER.as_bytes())
}

#[test]
#[cfg_attr(miri, ignore = "runs the compiler")]
fn mistakes_do_not_compile() {
    if let Some(copies) = env::var_os(COPIES) {
        return compile(Path::new(&copies));
    }
    if compares_exactly() {
        return compile(Path::new("tests/ui"));
    }
    // trybuild ignores wording only when it may overwrite snapshots, and reads that from the
    // environment. So this test runs again, with that setting, on copies.
    let copies = Path::new(env!("CARGO_TARGET_TMPDIR")).join("ui");
    if copies.exists() {
        fs::remove_dir_all(&copies).unwrap();
    }
    for stage in STAGES {
        fs::create_dir_all(copies.join(stage)).unwrap();
        for case in cases(stage) {
            fs::copy(&case, copies.join(stage).join(case.file_name().unwrap())).unwrap();
        }
    }
    let mut again = Command::new(env::current_exe().unwrap());
    again.args(["--exact", "mistakes_do_not_compile"]).env(COPIES, &copies).env("TRYBUILD", "overwrite");
    let output = again.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(copies.join("build/queries.stderr").exists(), "the second run compiled nothing");
}

/// For each error of a snapshot, the first line of `case` that it points at.
fn reported_lines(case: &Path) -> Vec<usize> {
    let place = format!("/{}:", case.file_name().unwrap().display());
    let snapshot = format!("\n{}", read(case.with_extension("stderr")));
    let errors = snapshot.split("\nerror").skip(1).map(|error| {
        let (_, position) =
            error.split_once(&place).unwrap_or_else(|| panic!("not in the user's file:{error}"));
        position.split(':').next().unwrap().parse().unwrap()
    });
    let mut lines: Vec<_> = errors.collect();
    lines.sort_unstable();
    lines
}

#[test]
#[cfg_attr(miri, ignore = "reads files")]
fn each_mistake_has_one_error_on_its_own_line() {
    for case in STAGES.into_iter().flat_map(cases) {
        let (mut announced, mut waiting) = (Vec::new(), 0);
        for (line, number) in read(&case).lines().zip(1..) {
            if line.trim() == "//~" {
                waiting += 1;
            } else {
                announced.extend(std::iter::repeat_n(number, std::mem::take(&mut waiting)));
            }
        }
        assert_eq!(reported_lines(&case), announced, "{}", case.display());
    }
}

#[test]
#[cfg_attr(miri, ignore = "reads files")]
fn no_snapshot_depends_on_the_source_of_the_standard_library() {
    for case in STAGES.into_iter().flat_map(cases) {
        assert!(!read(case.with_extension("stderr")).contains("$RUST"), "{}", case.display());
    }
}

/// The lines of an error without their indentation and line numbers, which a page need not keep.
fn essence(error: &str) -> Vec<String> {
    let lines = error.lines().map(|line| line.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit()));
    lines.filter(|line| !line.starts_with("-->") && *line != "|").map(str::to_owned).collect()
}

#[test]
#[cfg_attr(miri, ignore = "reads files")]
fn the_manual_quotes_real_errors_under_the_stage_that_finds_them() {
    let page = read(in_checkout("docs/compile-errors.md"));
    for stage in STAGES {
        let (_, section) = page.split_once(&format!("\n## Found by `cargo {stage}`")).unwrap();
        let section = section.split("\n## ").next().unwrap();
        let snapshots: String = cases(stage).iter().map(|case| read(case.with_extension("stderr"))).collect();
        let errors: Vec<_> = snapshots.replace("\nerror", "\0error").split('\0').map(essence).collect();
        let quotes: Vec<_> = section.split("```text\n").skip(1).collect();
        assert!(!quotes.is_empty());
        for quote in quotes.iter().flat_map(|block| block.split("```").next().unwrap().split("\n\n")) {
            // A quote may leave lines out.
            let is_from = |error: &Vec<String>| {
                let mut lines = error.iter();
                essence(quote).iter().all(|quoted| lines.any(|line| line == quoted))
            };
            assert!(errors.iter().any(is_from), "`cargo {stage}` does not say:\n{quote}");
        }
    }
}

#[test]
#[cfg_attr(miri, ignore = "reads files")]
fn the_readme_quotes_a_real_error() {
    let readme = read(in_checkout("README.md"));
    let (_, quote) = readme.split_once("```text\nerror").unwrap();
    let (message, _) = quote.split_once("-->").unwrap();
    let snapshot = read(in_checkout("tests/ui/check/conflicting_borrows.stderr"));
    assert!(snapshot.contains(message.trim_end()), "the compiler does not say:\n{message}");
}
