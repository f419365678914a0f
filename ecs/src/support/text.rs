//! A string that can be composed in a `const fn`.

const CAPACITY: usize = 768;

/// Text of bounded length. What does not fit is cut off.
pub struct Text {
    bytes: [u8; CAPACITY],
    len: usize,
}

impl Text {
    pub const fn new() -> Self {
        Self { bytes: [0; CAPACITY], len: 0 }
    }

    pub const fn push(&mut self, mut parts: &[&str]) {
        while let [part, rest @ ..] = parts {
            let mut bytes = part.as_bytes();
            while let [byte, later @ ..] = bytes {
                if self.len < CAPACITY {
                    self.bytes[self.len] = *byte;
                    self.len += 1;
                }
                bytes = later;
            }
            parts = rest;
        }
    }

    pub const fn as_str(&self) -> &str {
        let mut len = self.len;
        loop {
            // The cut may have fallen inside a character.
            match str::from_utf8(self.bytes.split_at(len).0) {
                Ok(text) => return text,
                Err(error) => len = error.valid_up_to(),
            }
        }
    }
}

/// Fails the build with a message made of `parts`. The error is shown at the caller.
#[track_caller]
pub const fn refuse(parts: &[&str]) {
    let mut text = Text::new();
    text.push(parts);
    panic!("{}", text.as_str());
}
