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
#[cfg(not(feature = "inspect"))]
fn inspect_names_the_feature_that_it_needs() {
    let output = game().arg("--inspect").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("--features inspect"), "{output:?}");
    assert_eq!(output.status.code(), Some(1));
}

#[test]
#[cfg(feature = "inspect")]
fn inspector_is_answered_between_keys_and_its_edits_are_drawn() {
    fn wait_for(running: &mut Running, text: &str) {
        let start = running.output.len();
        while !running.output[start..].ends_with(text.as_bytes()) {
            let mut byte = [0];
            running.keyboard.read_exact(&mut byte).unwrap();
            running.output.extend(byte);
            assert!(running.output.len() - start < 20_000, "`{text}` was never drawn");
        }
    }

    let mut command = game();
    command.args(["--seed", "1", "--inspect=0"]);
    let mut running = Running::start(command);
    let screen = String::from_utf8_lossy(&running.output).into_owned();
    let on_screen = screen.split_once(ENTER_SCREEN).unwrap().1;
    let address = on_screen.split_once("http://").unwrap().1.split_once('/').unwrap().0;
    let ask = |method: &str, params: &str| {
        let body = format!(r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{params}}}"#);
        let mut stream = std::net::TcpStream::connect(address).unwrap();
        let head = format!("Host: {address}\r\nConnection: close\r\nContent-Length: {}", body.len());
        write!(stream, "POST / HTTP/1.1\r\n{head}\r\n\r\n{body}").unwrap();
        let response = std::io::read_to_string(stream).unwrap();
        assert!(response.contains(r#""result""#), "{response}");
    };

    ask("world.mutate_resources", r#"{"resource":"Progress","path":"seed","value":987654}"#);
    wait_for(&mut running, "987654");
    ask("inspect.pause", "{}");
    running = running.keys(".");
    wait_for(&mut running, "paused");
    assert!(running.keys("qy").restored().0.success());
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
