//! Command-line options, as LLVM's `Option` library describes them.

mod marshalling;
pub mod rst;
pub mod table;

use std::cmp::Ordering;

use gen_api::defs::clash;
use td_records::{Record, Records};
use td_source::{Error, Result, collect_all};

struct Opt<'r> {
    def: Record<'r>,
    name: &'r str,
    prefixes: Vec<&'r str>,
    kind: Record<'r>,
    /// It stands for input files or for unknown options.
    sentinel: bool,
    precedence: i64,
}

impl<'r> Opt<'r> {
    fn read(def: Record<'r>) -> Result<Self> {
        let kind = def.def("Kind")?;
        let (sentinel, precedence) = (kind.bit("Sentinel")?, kind.int("Precedence")?);
        Ok(Opt {
            def,
            name: def.string("Name")?,
            prefixes: def.strings("Prefixes")?,
            kind,
            sentinel,
            precedence,
        })
    }

    /// The name after its first prefix.
    fn spelling(&self) -> String {
        [self.prefixes.first().unwrap_or(&""), self.name].concat()
    }

    fn compare(&self, other: &Self) -> Ordering {
        let spelled = || {
            let prefixes = self.prefixes.iter().zip(&other.prefixes);
            let mut orders =
                [(&self.name, &other.name)].into_iter().chain(prefixes).map(|(a, b)| compare_names(a, b));
            orders.find(|order| order.is_ne() && !self.sentinel).unwrap_or(Ordering::Equal)
        };
        other.sentinel.cmp(&self.sentinel).then_with(spelled).then(self.precedence.cmp(&other.precedence))
    }
}

/// Ignores case unless nothing else differs. A name comes after those that extend it, so the longest matches first.
fn compare_names(a: &str, b: &str) -> Ordering {
    let mut folded =
        a.bytes().zip(b.bytes()).map(|(a, b)| a.to_ascii_lowercase().cmp(&b.to_ascii_lowercase()));
    folded.find(|order| order.is_ne()).unwrap_or_else(|| b.len().cmp(&a.len()).then_with(|| a.cmp(b)))
}

/// Every option, in the order that the parser searches them.
fn sorted_options<'r>(records: &'r Records) -> Result<Vec<Opt<'r>>> {
    let mut options = collect_all(records.defs_of("Option")?.into_iter().map(Opt::read))?;
    cpp_writer::std_sort(&mut options, |a, b| a.compare(b).is_lt());
    let mut errors = Vec::new();
    for alike in options.chunk_by(|a, b| a.sentinel == b.sentinel && (a.sentinel || a.name == b.name)) {
        for (index, option) in alike.iter().enumerate() {
            let same =
                |other: &&Opt| other.precedence == option.precedence && other.prefixes == option.prefixes;
            if let Some(other) = alike[..index].iter().rfind(same) {
                let message = format!(
                    "`{}` and `{}` are both the option `{}`",
                    other.def,
                    option.def,
                    option.spelling()
                );
                errors.push(clash(other.def, option.def, message));
            }
        }
    }
    Error::if_any(errors).map(|()| options)
}

/// The enumerator of an option or a group.
fn identifier<'r>(def: Record<'r>) -> Result<&'r str> {
    Ok(def.optional_string("EnumName")?.unwrap_or(def.name()))
}

/// The words of a `Values` field.
fn split_values(values: &str) -> Vec<&str> {
    values.split(',').filter(|value| !value.is_empty()).collect()
}
