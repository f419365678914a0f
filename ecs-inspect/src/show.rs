//! Values as text: through serde, else through `Debug`, else by name. Each text has a limit, so that a huge
//! value costs no more than a small one.

use std::fmt;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use ecs::reflect::AnyRef;

/// Why a value cannot be had as JSON.
pub enum NoJson {
    NoSerde,
    TooLong(usize),
    Failed(String),
}

impl fmt::Display for NoJson {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSerde => f.write_str("it lacks `Serialize` and `Deserialize`"),
            Self::TooLong(limit) => write!(f, "it is longer than {limit} bytes"),
            Self::Failed(why) => f.write_str(why),
        }
    }
}

/// Takes bytes up to a limit, and then fails.
struct Limited {
    bytes: Vec<u8>,
    limit: usize,
    is_cut: bool,
}

impl Write for Limited {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let room = self.limit - self.bytes.len();
        self.bytes.extend_from_slice(&bytes[..bytes.len().min(room)]);
        self.is_cut |= bytes.len() > room;
        if self.is_cut { Err(io::ErrorKind::StorageFull.into()) } else { Ok(bytes.len()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// What `write` wrote, and why it stopped early if it did. A panic in the game's code is such a reason.
fn limited(limit: usize, write: impl FnOnce(&mut Limited) -> io::Result<()>) -> (String, Option<NoJson>) {
    let mut out = Limited { bytes: Vec::with_capacity(limit.min(64)), limit, is_cut: false };
    let problem = match catch_unwind(AssertUnwindSafe(|| write(&mut out))) {
        _ if out.is_cut => Some(NoJson::TooLong(limit)),
        Ok(result) => result.err().map(|error| NoJson::Failed(error.to_string())),
        Err(_) => Some(NoJson::Failed("its code panicked".into())),
    };
    (
        String::from_utf8(out.bytes).unwrap_or_else(|cut| String::from_utf8_lossy(cut.as_bytes()).into()),
        problem,
    )
}

/// The value as JSON of at most `limit` bytes, or why there is none.
pub fn json(value: AnyRef<'_>, limit: usize) -> Result<String, NoJson> {
    if !value.info().has_serde() {
        return Err(NoJson::NoSerde);
    }
    let (text, problem) = limited(limit, |out| Ok(serde_json::to_writer(out, &value)?));
    problem.map_or(Ok(text), Err)
}

/// The value through `Debug`, or its name. It ends in `…` if it is cut short.
pub fn debug(value: AnyRef<'_>, limit: usize) -> String {
    let (text, problem) = limited(limit, |out| write!(out, "{value:?}"));
    if problem.is_some() { text + "…" } else { text }
}

/// A value in the best form that it has.
#[derive(Clone, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub enum Shown {
    /// It stays text on its way to the page, which keeps the order of its fields and every digit.
    Json {
        json: String,
    },
    Debug {
        debug: String,
        why: String,
    },
}

impl Shown {
    pub fn new(value: AnyRef<'_>, limit: usize) -> Self {
        match json(value, limit) {
            Ok(json) => Self::Json { json },
            Err(why) => Self::Debug { debug: debug(value, limit), why: why.to_string() },
        }
    }

    pub fn heap_bytes(&self) -> usize {
        match self {
            Self::Json { json } => json.capacity(),
            Self::Debug { debug, why } => debug.capacity() + why.capacity(),
        }
    }
}
