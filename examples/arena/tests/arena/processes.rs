//! The program, as a user starts it. Every socket is on loopback, at a port that the system has chosen.

use std::io::{BufRead, BufReader, read_to_string};
use std::net::UdpSocket;
use std::process::{Child, ChildStdout, Command, Stdio};

struct Process {
    child: Child,
    output: BufReader<ChildStdout>,
}

struct Ended {
    code: Option<i32>,
    output: String,
    errors: String,
}

impl Process {
    fn start(flags: &str) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_arena"));
        command
            .args(flags.split_whitespace())
            .env_remove("DISPLAY")
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        Self { output: BufReader::new(child.stdout.take().unwrap()), child }
    }

    /// Starts a host, and returns the flag that joins it.
    fn host(flags: &str) -> (Self, String) {
        let mut host = Self::start(&format!("--headless --host 127.0.0.1:0 {flags}"));
        let port = host.wait_for("waiting for a player on port ");
        (host, format!("--headless --join 127.0.0.1:{port}"))
    }

    /// Returns the rest of the line that starts so.
    fn wait_for(&mut self, start: &str) -> String {
        let mut lines = (&mut self.output).lines().map(Result::unwrap);
        lines.find_map(|line| line.strip_prefix(start).map(String::from)).expect(start)
    }

    fn end(mut self) -> Ended {
        let output = read_to_string(&mut self.output).unwrap();
        let errors = read_to_string(self.child.stderr.take().unwrap()).unwrap();
        Ended { code: self.child.wait().unwrap().code(), output, errors }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Ended {
    fn value(&self, label: &str) -> &str {
        assert_eq!(self.code, Some(0), "{}", self.errors);
        self.output.lines().find_map(|line| line.strip_prefix(label)).expect(label)
    }

    fn assert_failed(&self, code: i32, message: &str) {
        assert!(self.errors.starts_with("arena: ") && self.errors.contains(message), "{}", self.errors);
        assert_eq!(self.code, Some(code));
    }
}

#[test]
fn two_processes_on_a_bad_line_roll_back_and_end_on_one_digest() {
    let flags = "--steps 2400 --delay 10 --loss 5 --timeout 60";
    let (host, join) = Process::host(flags);
    let guest = Process::start(&format!("{join} {flags}"));
    let [host, guest] = [host, guest].map(Process::end);
    assert_eq!(host.value("digest after 2400 steps: "), guest.value("digest after 2400 steps: "));
    // A peer that lags has the other's inputs in time, so on a busy machine one of them may do all the guessing.
    let rollbacks = [host, guest].map(|peer| peer.value("rollbacks: ").parse::<u32>().unwrap());
    assert!(rollbacks[0] + rollbacks[1] > 100, "{rollbacks:?}");
}

#[test]
fn game_between_bots_is_the_same_each_time_and_passes_its_own_check() {
    let [plain, checked] =
        ["", "--check"].map(|flag| Process::start(&format!("--headless --steps 300 {flag}")).end());
    assert_eq!(plain.value("digest after 300 steps: "), checked.value("digest after 300 steps: "));
}

#[test]
fn player_who_leaves_is_reported() {
    let (mut host, join) = Process::host("--steps 1000000 --timeout 2");
    let guest = Process::start(&format!("{join} --steps 1000000"));
    host.wait_for("connected");
    drop(guest);
    host.end().assert_failed(1, "the other player has left");
}

#[test]
fn player_who_never_comes_is_reported_and_a_stray_datagram_is_no_player() {
    let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap();
    let guest = Process::start(&format!("--headless --join {address} --wait 1"));
    let (host, join) = Process::host("--wait 1");
    let stray = UdpSocket::bind("127.0.0.1:0").unwrap();
    stray.send_to(b"hello", join.rsplit(' ').next().unwrap()).unwrap();

    host.end().assert_failed(1, "nobody came to port");
    guest.end().assert_failed(1, &format!("no game answered at {address}"));
    stray.set_nonblocking(true).unwrap();
    assert!(stray.recv(&mut [0; 64]).is_err());
}

#[test]
fn port_in_use_is_reported() {
    let taken = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    Process::start(&format!("--host {address}"))
        .end()
        .assert_failed(1, &format!("cannot listen at {address}"));
}

#[test]
#[cfg(target_os = "linux")]
fn missing_display_is_reported() {
    Process::start("").end().assert_failed(1, "try --headless");
}

#[test]
fn bad_flags_are_refused() {
    for (flags, message) in [
        ("--fast", "invalid option '--fast'"),
        ("--host", "missing argument"),
        ("--host 70000", "--host takes a port"),
        ("--join 7000", "--join takes an address"),
        ("--join 127.0.0.1:0", "--join takes an address"),
        ("--host 127.0.0.1:0 --host 127.0.0.1:0", "only one"),
        ("--host 127.0.0.1:0 --loss 100", "--loss takes a whole number from 0 to 90, not `100`"),
        ("--delay 5", "go with --host or --join"),
        ("--steps 5", "goes with --headless"),
        ("--inspect=x", "--inspect "),
    ] {
        Process::start(flags).end().assert_failed(2, message);
    }
    assert_eq!(Process::start("--help").end().value("Usage: "), "arena [FLAGS]");
}
