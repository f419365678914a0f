//! The real program on a pseudo-terminal: however it ends, the terminal is as it was.
#![cfg(unix)]

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus};

use roguelike::ui::terminal::with_screen;
use rustix::fs::OFlags;
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};

const ENTER_SCREEN: &str = "\x1b[?1049h";
const LEAVE_SCREEN: &str = "\x1b[?1049l";
const HIDE_CURSOR: &str = "\x1b[?25l";
const SHOW_CURSOR: &str = "\x1b[?25h";

fn game() -> Command {
    Command::new(env!("CARGO_BIN_EXE_roguelike"))
}

/// A program on a terminal of its own.
struct Running {
    child: Child,
    keyboard: File,
    output: Vec<u8>,
}

impl Running {
    /// Returns once the first screen is drawn.
    fn start(mut command: Command) -> Self {
        let keyboard = File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
        fcntl_setfd(&keyboard, FdFlags::CLOEXEC).unwrap();
        grantpt(&keyboard).and_then(|()| unlockpt(&keyboard)).unwrap();
        let path = ptsname(&keyboard, []).unwrap().into_string().unwrap();
        let no_control = OFlags::NOCTTY.bits().cast_signed();
        let open = || File::options().read(true).write(true).custom_flags(no_control).open(&path).unwrap();
        let input = open();
        tcsetwinsize(&input, Winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();

        let child = command.stdin(input).stdout(open()).stderr(open()).spawn().unwrap();
        drop(command);
        let mut running = Self { child, keyboard, output: Vec::new() };
        while !running.output.ends_with(HIDE_CURSOR.as_bytes()) {
            let mut byte = [0];
            running.keyboard.read_exact(&mut byte).unwrap();
            running.output.extend(byte);
        }
        assert!(running.is_raw());
        running
    }

    fn is_raw(&self) -> bool {
        !tcgetattr(&self.keyboard).unwrap().local_modes.contains(LocalModes::ICANON | LocalModes::ECHO)
    }

    fn keys(mut self, keys: &str) -> Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Checks the terminal after the end. Returns the status, and what was printed on the plain screen.
    fn restored(mut self) -> (ExitStatus, String) {
        // Linux reports the end of a terminal's output as an error.
        _ = self.keyboard.read_to_end(&mut self.output);
        let status = self.child.wait().unwrap();
        let output = String::from_utf8_lossy(&self.output);
        assert!(!self.is_raw());
        assert!(output.rfind(SHOW_CURSOR) > output.rfind(HIDE_CURSOR), "{output:?}");
        assert!(output.rfind(LEAVE_SCREEN) > output.rfind(ENTER_SCREEN), "{output:?}");
        (status, output.rsplit(LEAVE_SCREEN).next().unwrap().into())
    }
}

#[test]
fn quitting_and_control_c_restore_the_terminal() {
    for keys in ["lqy", "i\x03"] {
        assert!(Running::start(game()).keys(keys).restored().0.success());
    }
}

#[test]
fn signals_restore_the_terminal_and_still_end_the_program() {
    for signal in [Signal::TERM, Signal::HUP, Signal::INT] {
        let running = Running::start(game());
        kill_process(Pid::from_child(&running.child), signal).unwrap();
        assert_eq!(running.restored().0.signal(), Some(signal.as_raw()));
    }
}

#[test]
fn hang_up_ends_the_program_though_the_terminal_is_gone() {
    let Running { mut child, keyboard, .. } = Running::start(game());
    drop(keyboard);
    kill_process(Pid::from_child(&child), Signal::HUP).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::HUP.as_raw()));
}

/// No key makes the game fail, so this test starts itself on a terminal, to fail in its place.
#[test]
fn errors_and_panics_restore_the_terminal_before_they_are_printed() {
    const FAIL_BY: &str = "ROGUELIKE_TEST_FAIL_BY";
    if let Ok(way) = std::env::var(FAIL_BY) {
        let result = with_screen(|terminal| {
            terminal.draw(|_| {})?;
            std::io::stdin().read_exact(&mut [0])?;
            assert_ne!(way, "panic", "the last words");
            Err("the last words".into())
        });
        return eprintln!("{result:?}");
    }
    for way in ["error", "panic"] {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["errors_and_panics", "--nocapture"]).env(FAIL_BY, way);
        let (status, printed) = Running::start(command).keys(" ").restored();
        assert!(printed.contains("the last words"), "{printed:?}");
        assert_eq!(status.success(), way == "error");
    }
}

#[test]
fn bad_start_gets_a_message_and_leaves_the_terminal_alone() {
    let cases: [(&[&str], &str); 5] = [
        (&["--seed", "many"], "--seed"),
        (&["--seed"], "--seed"),
        (&["--sed", "1"], "Usage"),
        (&["--content", "no-such-file.json"], "no-such-file.json"),
        (&["--seed", "1"], "needs a terminal"),
    ];
    for (arguments, reason) in cases {
        let output = game().args(arguments).output().unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
        assert!(String::from_utf8_lossy(&output.stderr).contains(reason), "{output:?}");
    }
}
