//! Where JSON's numbers and Rust's differ: floats that JSON lacks, integers written as floats, and the
//! digits of a `serde_json::Number`.

use alloc::format;
use alloc::string::String;

use serde::de::{Error, Visitor};
use serde::{Serialize, Serializer};

use super::encoder::{EncodeError, Encoder, refuse};
use super::json::{FLOAT_KEY, NOT_FINITE};

/// With serde_json's feature `arbitrary_precision`, a `Number` is a struct of this name. Its one field has
/// the same name, and holds the digits.
pub const NUMBER: &str = "$serde_json::private::Number";

/// The `f32` whose shortest digits give its neighbour when they are read as an `f64` and then narrowed,
/// as serde does inside a tagged enum. It is written with the digits of an `f64`.
pub const ROUNDS_TWICE: f32 = 7.038531e-26;

/// Writes a float that JSON's shortest number would not bring back.
#[cold]
pub fn write_awkward(value: f64, encoder: &mut Encoder) -> Result<(), EncodeError> {
    let same = |named: f64| named == value || named.is_nan() && value.is_nan();
    let Some((name, _)) = NOT_FINITE.into_iter().find(|named| same(named.1)) else {
        encoder.json(&value);
        return Ok(());
    };
    encoder.require_extended()?;
    encoder.hash_shape(b'F', 0);
    encoder.put(&format!("{{\"{FLOAT_KEY}\": \"{name}\"}}"));
    Ok(())
}

/// Splits a JSON number into its digits, with no zero at either end, and the power of ten of the last.
fn decimal(text: &str) -> Option<(String, i64)> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let mantissa = mantissa.trim_start_matches('-');
    let (integer, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = [integer, fraction].concat();
    let digits = all.trim_end_matches('0');
    if digits.is_empty() {
        return Some((String::new(), 0));
    }
    let shift = integer.len() as i64 - digits.len() as i64;
    Some((digits.trim_start_matches('0').into(), exponent.parse::<i64>().ok()?.checked_add(shift)?))
}

/// A whole number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Whole {
    Unsigned(u128),
    /// Written with a minus sign. It may be zero.
    Negative(i128),
}

impl Whole {
    /// The exact value of a JSON number, if it is whole. No float is involved, so nothing is rounded.
    pub fn parse(text: &str) -> Option<Self> {
        let (digits, power) = decimal(text)?;
        let digits: u128 = if digits.is_empty() { 0 } else { digits.parse().ok()? };
        let size = digits.checked_mul(10_u128.checked_pow(power.try_into().ok()?)?)?;
        if text.starts_with('-') {
            0_i128.checked_sub_unsigned(size).map(Self::Negative)
        } else {
            Some(Self::Unsigned(size))
        }
    }

    /// Whether it fits in 64 bits, and an integer holds all that the float did: `-0.0` has a sign.
    pub fn can_replace_float(self) -> bool {
        match self {
            Self::Unsigned(value) => u64::try_from(value).is_ok(),
            Self::Negative(value) => value != 0 && i64::try_from(value).is_ok(),
        }
    }

    pub fn visit<'de, V: Visitor<'de>, E: Error>(self, visitor: V) -> Result<V::Value, E> {
        match self {
            Self::Unsigned(wide) => match u64::try_from(wide) {
                Ok(value) => visitor.visit_u64(value),
                Err(_) => visitor.visit_u128(wide),
            },
            Self::Negative(wide) => match i64::try_from(wide) {
                Ok(value) => visitor.visit_i64(value),
                Err(_) => visitor.visit_i128(wide),
            },
        }
    }
}

/// Writes the field of a [`NUMBER`] as the number would be written without `arbitrary_precision`.
pub fn write(field: &(impl Serialize + ?Sized), encoder: &mut Encoder) -> Result<(), EncodeError> {
    let Ok(serde_json::Value::String(text)) = serde_json::to_value(field) else {
        return refuse("a `serde_json::Number` does not hold its digits as a text");
    };
    match (text.parse(), text.parse(), text.parse::<f64>()) {
        (Ok(unsigned), ..) => encoder.serialize_u64(unsigned),
        (_, Ok(negative @ ..0), _) => encoder.serialize_i64(negative),
        (.., Ok(float)) if float.is_finite() && is_exact(float, &text) => encoder.serialize_f64(float),
        _ => refuse(&format!(
            "the number {text} has more digits than 64 bits hold, which only serde_json's feature \
             `arbitrary_precision` allows; hold it as a text"
        )),
    }
}

/// Whether `text` has the digits that serde_json gives `float`.
fn is_exact(float: f64, text: &str) -> bool {
    serde_json::to_string(&float).is_ok_and(|shortest| decimal(&shortest) == decimal(text))
}
