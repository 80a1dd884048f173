//! Subtarget features, and conditions on them.

use std::fmt;

use itertools::Itertools;
use llvm_model::predicates::FeatureTest;
use serde::Serialize;
use td_records::{Record, Records};
use td_source::Result;

use crate::owned;

/// A def of class `SubtargetFeature`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Feature {
    /// As `-mattr` takes it.
    pub name: String,
    /// The name of its def.
    pub record: String,
    /// Its line of help.
    pub description: String,
    /// The names of the features that it turns on directly.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub implies: Vec<String>,
}

fn name(def: Record) -> Result<String> {
    def.string("Name").map(owned)
}

pub(crate) fn features(records: &Records) -> Result<Vec<Feature>> {
    let feature = |def: Record| {
        let implies = def.defs("Implies")?.into_iter().map(name).try_collect()?;
        Ok(Feature {
            name: name(def)?,
            record: owned(def.name()),
            description: owned(def.string("Desc")?),
            implies,
        })
    };
    records.defs_of_optional("SubtargetFeature").into_iter().map(feature).collect()
}

/// What the assembler and the disassembler ask of the features. It displays as `a & (b | !c)`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Condition {
    /// The inner one does not hold.
    Not(Box<Condition>),
    /// At least one holds.
    AnyOf(Vec<Condition>),
    /// Each holds, which is so if there are none.
    AllOf(Vec<Condition>),
    /// The feature with this [`name`](Feature::name) is on.
    #[serde(untagged)]
    Has(String),
}

impl Condition {
    pub(crate) fn all_of(tests: &[FeatureTest]) -> Result<Condition> {
        Condition::joined(tests, Condition::AllOf)
    }

    fn joined(tests: &[FeatureTest], join: fn(Vec<Condition>) -> Condition) -> Result<Condition> {
        let one = |test: &FeatureTest| match test {
            FeatureTest::Has(feature) => name(*feature).map(Condition::Has),
            FeatureTest::Not(inner) => {
                Ok(Condition::Not(Box::new(Condition::all_of(std::slice::from_ref(inner))?)))
            }
            FeatureTest::AnyOf(parts) => Condition::joined(parts, Condition::AnyOf),
            FeatureTest::AllOf(parts) => Condition::all_of(parts),
        };
        let parts: Vec<Condition> = tests.iter().map(one).try_collect()?;
        Ok(parts.into_iter().exactly_one().unwrap_or_else(|parts| join(parts.collect())))
    }

    /// Whether it holds, given a test for a feature's name.
    pub fn holds(&self, has: &impl Fn(&str) -> bool) -> bool {
        match self {
            Condition::Has(name) => has(name),
            Condition::Not(inner) => !inner.holds(has),
            Condition::AnyOf(parts) => parts.iter().any(|part| part.holds(has)),
            Condition::AllOf(parts) => parts.iter().all(|part| part.holds(has)),
        }
    }

    /// The features that it asks for, and not those that it rules out.
    pub fn features(&self) -> Vec<&str> {
        self.named(true).into_iter().unique().collect()
    }

    fn named(&self, is_wanted: bool) -> Vec<&str> {
        match self {
            Condition::Has(name) => is_wanted.then_some(&**name).into_iter().collect(),
            Condition::Not(inner) => inner.named(!is_wanted),
            Condition::AnyOf(parts) | Condition::AllOf(parts) => {
                parts.iter().flat_map(|it| it.named(is_wanted)).collect()
            }
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let nested = |part: &Condition| match part {
            Condition::AnyOf(_) | Condition::AllOf(_) => format!("({part})"),
            _ => part.to_string(),
        };
        match self {
            Condition::Has(name) => f.write_str(name),
            Condition::Not(inner) => write!(f, "!{}", nested(inner)),
            Condition::AnyOf(parts) => f.write_str(&parts.iter().map(nested).join(" | ")),
            Condition::AllOf(parts) => f.write_str(&parts.iter().map(nested).join(" & ")),
        }
    }
}
