//! Writes values, and reads them back to check that a load will return them as they are.
//!
//! Reading every value back would triple the time of a save. For a plain type, the *shape* of a value (its
//! fields, variants and lengths) decides how it is read, so the first value of each shape stands for the
//! rest. Once a type is seen to guess from the data or to convert it, every value of that type is read.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use hashbrown::HashSet;

use super::Loader;
use super::codec::BinaryDeserializer;
use super::encoder::{Encoder, Purpose};
use super::error::{ErrorContext, SaveResult, invalid};
use super::json::JsonDeserializer;
use super::outline::{Entry, Outline};
use super::strict::{Observed, StrictState};
use crate::erased::{ValueQueue, ValueRef};

/// Past this many shapes of one type, no more are remembered.
const MAX_SHAPES: usize = 4096;

const DIFFERS: &str = "it would load as a different value. In an untagged enum, an earlier variant may accept \
                       what this one writes: reorder the variants, or give the enum a tag. A skipped field \
                       must equal its default";

/// The shapes of one type's values that are known to load, whatever their numbers and texts.
#[derive(Default)]
struct Proven {
    last: Option<u64>,
    all: HashSet<u64>,
    /// Whether the shape proves nothing for this type.
    never: bool,
}

/// An encoder, and what is known of each type of the outline.
pub struct Output<'a> {
    pub encoder: Encoder,
    types: &'a [Entry],
    proven: Vec<Proven>,
}

impl<'a> Output<'a> {
    pub fn new(outline: &'a Outline<'_>, purpose: Purpose) -> Self {
        Self::of_types(&outline.types, purpose)
    }

    pub fn of_types(types: &'a [Entry], purpose: Purpose) -> Self {
        let proven = types.iter().map(|_| Proven::default()).collect();
        Self { encoder: Encoder::new(purpose), types, proven }
    }

    #[inline]
    pub fn value(&mut self, position: usize, value: ValueRef<'_>) -> SaveResult {
        let (entry, start) = (&self.types[position], self.encoder.out.len());
        (self.encoder.shape, self.encoder.flattened, self.encoder.extension_helps) = (0, false, false);
        if let Err(error) = (entry.codec.encode)(value, &mut self.encoder) {
            return invalid(error.0).for_type(entry.key);
        }
        if self.encoder.purpose == Purpose::Checksum || self.proven[position].last == Some(self.encoder.shape)
        {
            return Ok(());
        }
        self.prove(position, value, start).for_type(entry.key)
    }

    /// Checks `value`, whose bytes begin at `start`, unless its shape is proven.
    #[inline(never)]
    fn prove(&mut self, position: usize, value: ValueRef<'_>, start: usize) -> SaveResult {
        let (entry, proven, shape) = (&self.types[position], &mut self.proven[position], self.encoder.shape);
        let Some(fingerprint) =
            entry.codec.fingerprint.filter(|_| proven.never || !proven.all.contains(&shape))
        else {
            proven.last = Some(shape);
            return Ok(());
        };
        let (original, mut queue) = (fingerprint(value), ValueQueue::new(&entry.info.vtable));
        let observed =
            read_back(&self.encoder, start, entry, original.type_name, &mut queue).or_else(|why| {
                invalid(format!("its `Deserialize` does not accept what its `Serialize` writes: {why}"))
            })?;
        let copy = fingerprint(queue.take_owned().as_ref());
        let guesses = observed.guesses || self.encoder.flattened;
        // Where nothing is guessed, another number or text is the work of the type's own conversion.
        if copy.structure != original.structure || guesses && copy.content != original.content {
            // The copy says nothing of a value that has changed since it was written.
            return if has_changed(&self.encoder, start, entry, value) { Ok(()) } else { invalid(DIFFERS) };
        }
        let converts = observed.converts || original.converts || observed.names != original.names;
        proven.never |= guesses || converts;
        proven.last = (!proven.never).then_some(shape);
        if !proven.never && proven.all.len() < MAX_SHAPES {
            proven.all.insert(shape);
        }
        Ok(())
    }
}

/// Whether `value` no longer gives the bytes from `start`. It may hold a clock, or a lock that another
/// thread writes through.
#[cold]
fn has_changed(encoder: &Encoder, start: usize, entry: &Entry, value: ValueRef<'_>) -> bool {
    let mut again = Encoder { extended: encoder.extended, ..Encoder::new(encoder.purpose) };
    (entry.codec.encode)(value, &mut again).is_err() || again.out != encoder.out[start..]
}

/// Reads the bytes from `start` onto `queue`, as a load with the default options would.
fn read_back(
    encoder: &Encoder,
    start: usize,
    entry: &Entry,
    type_name: &'static str,
    queue: &mut ValueQueue,
) -> Result<Observed, String> {
    let (bytes, decoder) = (&encoder.out[start..], &entry.codec.decoder);
    let mut strict = StrictState::new(Loader::MAX_DEPTH, false);
    strict.observed = Some(Observed { wanted: Some(type_name), ..Observed::default() });
    if encoder.is_json() {
        let mut source =
            JsonDeserializer::of_text(str::from_utf8(bytes).expect("JSON is text"), encoder.extended);
        decoder.json(strict.wrap(&mut source), queue).map_err(|error| error.to_string())?;
        if !source.is_finished() {
            return Err("it leaves the value unread".into());
        }
    } else {
        let mut source = BinaryDeserializer::from_read_ref(bytes);
        decoder.binary(strict.wrap(&mut source), queue).map_err(|error| error.to_string())?;
    }
    Ok(strict.observed.unwrap_or_default())
}
