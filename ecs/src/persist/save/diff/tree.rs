//! A value as a tree of texts, to print it and to find the fields in which two values differ.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

use hashbrown::HashMap;
use serde::{Serialize, Serializer, ser};

use crate::persist::save::Loader;
use crate::persist::save::encoder::{EncodeError, refuse};

/// How the parts of a value are printed and reached.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Scalar,
    Tuple,
    Struct,
    List,
    Map,
}

pub struct Tree {
    form: Form,
    /// The text of a scalar, or the name of a struct or variant.
    head: String,
    /// Each with its field, position or key. Those of a map are sorted.
    parts: Vec<(String, Tree)>,
}

/// Called with the path of a field and its two values, of which one may be absent.
pub type Found<'a> = &'a mut dyn FnMut(&str, [Option<&Tree>; 2]);

impl Tree {
    /// `readable` is what the value's `Serialize` is told about the format.
    pub fn of(value: &dyn erased_serde::Serialize, readable: bool) -> Option<Self> {
        value.serialize(Grower { readable, depth: 0 }).ok()
    }

    fn scalar(text: impl ToString) -> Self {
        Self { form: Form::Scalar, head: text.to_string(), parts: Vec::new() }
    }

    /// Reports the innermost parts that differ. `path` leads to these two trees.
    pub fn compare(&self, other: &Self, path: &str, found: Found<'_>) {
        if (self.form, &self.head) != (other.form, &other.head) {
            return found(path, [Some(self), Some(other)]);
        }
        let inner = |key: &str| match self.form {
            Form::List | Form::Map => format!("{path}[{key}]"),
            _ if path.is_empty() => key.into(),
            _ => format!("{path}.{key}"),
        };
        let mut theirs: HashMap<&str, &Tree> = other.parts.iter().map(|(key, part)| (&**key, part)).collect();
        for (key, part) in &self.parts {
            match theirs.remove(&**key) {
                Some(their_part) => part.compare(their_part, &inner(key), found),
                None => found(&inner(key), [Some(part), None]),
            }
        }
        for (key, part) in other.parts.iter().filter(|(key, _)| theirs.contains_key(&**key)) {
            found(&inner(key), [None, Some(part)]);
        }
    }
}

/// Much as `Debug` would print the value.
impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [open, close] = match self.form {
            Form::Scalar => ["", ""],
            Form::Tuple => ["(", ")"],
            Form::Struct => [" { ", " }"],
            Form::List => ["[", "]"],
            Form::Map => ["{", "}"],
        };
        write!(f, "{}{open}", self.head)?;
        for (position, (key, part)) in self.parts.iter().enumerate() {
            f.write_str(if position == 0 { "" } else { ", " })?;
            if matches!(self.form, Form::Struct | Form::Map) {
                write!(f, "{key}: ")?;
            }
            part.fmt(f)?;
        }
        f.write_str(close)
    }
}

type Grown<T = Tree> = Result<T, EncodeError>;

#[derive(Clone, Copy)]
struct Grower {
    readable: bool,
    depth: usize,
}

impl Grower {
    fn open(self, form: Form, head: &str) -> Grown<Branch> {
        if self.depth > Loader::MAX_DEPTH {
            return refuse("it nests too deeply");
        }
        let tree = Tree { form, head: head.into(), parts: Vec::new() };
        Ok(Branch { tree, grower: Self { depth: self.depth + 1, ..self }, key: String::new() })
    }

    fn wrap<T: Serialize + ?Sized>(self, head: &str, value: &T) -> Grown {
        let mut branch = self.open(Form::Tuple, head)?;
        branch.add(None, value)?;
        Ok(branch.tree)
    }
}

struct Branch {
    tree: Tree,
    grower: Grower,
    /// In a map, the key whose value comes next.
    key: String,
}

impl Branch {
    fn add<T: Serialize + ?Sized>(&mut self, key: Option<&str>, value: &T) -> Grown<()> {
        let key = key.map_or_else(|| self.tree.parts.len().to_string(), String::from);
        self.tree.parts.push((key, value.serialize(self.grower)?));
        Ok(())
    }
}

macro_rules! scalars {
    ($($method:ident($Type:ty))*) => {$(
        fn $method(self, value: $Type) -> Grown {
            Ok(Tree::scalar(format_args!("{value:?}")))
        }
    )*};
}

impl Serializer for Grower {
    type Ok = Tree;
    type Error = EncodeError;
    type SerializeSeq = Branch;
    type SerializeTuple = Branch;
    type SerializeTupleStruct = Branch;
    type SerializeTupleVariant = Branch;
    type SerializeMap = Branch;
    type SerializeStruct = Branch;
    type SerializeStructVariant = Branch;

    fn is_human_readable(&self) -> bool {
        self.readable
    }

    scalars! {
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_f32(f32) serialize_f64(f64)
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
    }

    /// An id, for one, is printed without quotes.
    fn collect_str<T: fmt::Display + ?Sized>(self, value: &T) -> Grown {
        Ok(Tree::scalar(value.to_string().escape_debug()))
    }

    fn serialize_bytes(self, value: &[u8]) -> Grown {
        self.collect_seq(value)
    }

    fn serialize_none(self) -> Grown {
        Ok(Tree::scalar("None"))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Grown {
        self.wrap("Some", value)
    }

    fn serialize_unit(self) -> Grown {
        Ok(Tree::scalar("()"))
    }

    fn serialize_unit_struct(self, name: &str) -> Grown {
        Ok(Tree::scalar(name))
    }

    fn serialize_unit_variant(self, _: &str, _: u32, name: &str) -> Grown {
        Ok(Tree::scalar(name))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &str, value: &T) -> Grown {
        self.wrap(name, value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        name: &str,
        value: &T,
    ) -> Grown {
        self.wrap(name, value)
    }

    fn serialize_seq(self, _: Option<usize>) -> Grown<Branch> {
        self.open(Form::List, "")
    }

    /// An array comes here too, and is more common than a tuple.
    fn serialize_tuple(self, _: usize) -> Grown<Branch> {
        self.open(Form::List, "")
    }

    fn serialize_tuple_struct(self, name: &str, _: usize) -> Grown<Branch> {
        self.open(Form::Tuple, name)
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, name: &str, _: usize) -> Grown<Branch> {
        self.open(Form::Tuple, name)
    }

    fn serialize_map(self, _: Option<usize>) -> Grown<Branch> {
        self.open(Form::Map, "")
    }

    fn serialize_struct(self, name: &str, _: usize) -> Grown<Branch> {
        self.open(Form::Struct, name)
    }

    fn serialize_struct_variant(self, _: &str, _: u32, name: &str, _: usize) -> Grown<Branch> {
        self.open(Form::Struct, name)
    }
}

macro_rules! branches {
    ($($Trait:ident::$method:ident($($name:ident)?);)*) => {$(
        impl ser::$Trait for Branch {
            type Ok = Tree;
            type Error = EncodeError;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Grown<()> {
                self.add(None$(.or(Some($name)))?, value)
            }

            fn end(self) -> Grown {
                Ok(self.tree)
            }
        }
    )*};
}

branches! {
    SerializeSeq::serialize_element();
    SerializeTuple::serialize_element();
    SerializeTupleStruct::serialize_field();
    SerializeTupleVariant::serialize_field();
    SerializeStruct::serialize_field(name);
    SerializeStructVariant::serialize_field(name);
}

impl ser::SerializeMap for Branch {
    type Ok = Tree;
    type Error = EncodeError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Grown<()> {
        self.key = key.serialize(self.grower)?.to_string();
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Grown<()> {
        let key = core::mem::take(&mut self.key);
        self.add(Some(&key), value)
    }

    fn end(mut self) -> Grown {
        self.tree.parts.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(self.tree)
    }
}
