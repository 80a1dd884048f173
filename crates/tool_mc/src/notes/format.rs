//! A notes file, as docs/decode.md describes it.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use super::expression::Expression;
use super::hooks::Hooks;
use super::template::Template;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Endian {
    Little,
    Big,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Layer {
    #[serde(rename = "version")]
    _version: i64,
    pub inherit: Option<bool>,
    pub endian: Option<Endian>,
    pub cpu: Option<String>,
    pub comment: Option<String>,
    pub register_prefix: Option<String>,
    pub register_names: Option<Spanned<String>>,
    pub prints_aliases: Option<bool>,
    pub compresses: Option<bool>,
    pub printed_by_hand: Vec<String>,
    pub implied: BTreeMap<Spanned<String>, Expression>,
    pub tables: Vec<Spanned<TableNote>>,
    pub decoders: Hooks<ValueNote>,
    pub classes: Hooks<ValueNote>,
    pub encoders: Hooks<ValueNote>,
    pub instructions: Hooks<InstructionCase>,
    pub printers: Hooks<PrintCase>,
    pub names: BTreeMap<String, Vec<String>>,
    pub records: BTreeMap<String, Spanned<RecordNames>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TableNote {
    pub namespaces: Vec<String>,
    pub size: Option<usize>,
    pub when: Option<Expression>,
    #[serde(default)]
    pub units: Vec<std::num::NonZeroU8>,
}

/// How bits become one part of an operand.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ValueNote {
    pub value: Option<Expression>,
    pub valid: Option<Expression>,
    pub class: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct InstructionCase {
    pub when: Option<Expression>,
    pub opcode: Option<String>,
    /// Whether the function reads the operands as their fields and types say.
    pub plain: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PrintCase {
    pub when: Option<Expression>,
    pub text: Template,
}

/// A list of names that the description has as defs.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RecordNames {
    pub class: String,
    pub name: String,
    pub value: String,
    /// A field whose code names the features that a def needs.
    pub features: Option<String>,
    pub when: Option<Expression>,
    pub printed: Option<Expression>,
}

impl TryFrom<String> for ValueNote {
    type Error = String;

    fn try_from(value: String) -> Result<Self, String> {
        Ok(ValueNote { value: Some(value.try_into()?), ..Self::default() })
    }
}

impl TryFrom<String> for InstructionCase {
    type Error = String;

    fn try_from(opcode: String) -> Result<Self, String> {
        Ok(InstructionCase { opcode: Some(opcode), ..Self::default() })
    }
}

impl TryFrom<String> for PrintCase {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Ok(PrintCase { when: None, text: text.try_into()? })
    }
}

/// A table, a string that stands for its main key, or a list of these.
pub struct Several<T>(pub Vec<T>);

impl<'de, T: Deserialize<'de> + TryFrom<String, Error = String>> Deserialize<'de> for Several<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(SeveralVisitor(PhantomData)).map(Several)
    }
}

struct SeveralVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de> + TryFrom<String, Error = String>> Visitor<'de> for SeveralVisitor<T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string, a table, or a list of these")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Vec<T>, E> {
        Ok(vec![T::try_from(text.into()).map_err(E::custom)?])
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Vec<T>, A::Error> {
        Ok(vec![T::deserialize(MapAccessDeserializer::new(map))?])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<T>, A::Error> {
        let mut all = Vec::new();
        while let Some(Several(more)) = list.next_element()? {
            all.extend(more);
        }
        Ok(all)
    }
}
