//! An intrinsic's signature and attributes.

use llvm_release::Release;
use td_records::{Record, Value};
use td_source::{Result, bail};

use super::{MemoryEffects, MemoryLocation, signature};
use crate::NodeProperties;

/// The type table stores the number of results, less two, in a byte.
const MAX_RESULTS: usize = 257;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionAttribute {
    Commutative,
    Throws,
    NoDuplicate,
    NoMerge,
    NoReturn,
    NoCallback,
    NoSync,
    NoFree,
    WillReturn,
    Cold,
    Convergent,
    HasSideEffects,
    Speculatable,
    StrictFp,
    NoCreateUndefOrPoison,
    TriviallyScalarizable,
}

impl FunctionAttribute {
    fn from_def_name(name: &str, release: Release) -> Option<Self> {
        Some(match name {
            "Commutative" => Self::Commutative,
            "Throws" => Self::Throws,
            "IntrNoDuplicate" => Self::NoDuplicate,
            "IntrNoMerge" => Self::NoMerge,
            "IntrNoReturn" => Self::NoReturn,
            "IntrNoCallback" => Self::NoCallback,
            "IntrNoSync" => Self::NoSync,
            "IntrNoFree" => Self::NoFree,
            "IntrWillReturn" => Self::WillReturn,
            "IntrCold" => Self::Cold,
            "IntrConvergent" => Self::Convergent,
            "IntrHasSideEffects" => Self::HasSideEffects,
            "IntrSpeculatable" => Self::Speculatable,
            "IntrStrictFP" => Self::StrictFp,
            "IntrNoCreateUndefOrPoison" => Self::NoCreateUndefOrPoison,
            "IntrTriviallyScalarizable" if release.has_scalarizable_intrinsics() => {
                Self::TriviallyScalarizable
            }
            _ => return None,
        })
    }
}

/// The order of the variants is the order in LLVM's attribute tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ArgumentAttribute {
    NoCapture,
    NoAlias,
    NoUndef,
    NonNull,
    Returned,
    ReadOnly,
    WriteOnly,
    ReadNone,
    Immediate,
    Alignment(u64),
    Dereferenceable(u64),
    /// The two's-complement bounds; the upper is excluded.
    Range(u64, u64),
}

/// How to print one argument of a call.
#[derive(Clone, Copy, Debug)]
pub struct ArgumentInfo<'r> {
    /// Counted from 0.
    pub parameter: usize,
    pub name: &'r str,
    pub printer: &'r str,
}

pub struct IntrinsicDetails<'r> {
    /// Defs of class `LLVMType`.
    pub results: Vec<Record<'r>>,
    pub parameters: Vec<Record<'r>>,
    pub is_overloaded: bool,
    pub memory: MemoryEffects,
    pub node_properties: NodeProperties,
    /// Sorted lists: first for the result, then for each parameter up to the last that has any.
    pub argument_attributes: Vec<Vec<ArgumentAttribute>>,
    pub argument_info: Vec<ArgumentInfo<'r>>,
    pub clang_builtin: &'r str,
    pub ms_builtin: &'r str,
    /// The target features that it needs, as an expression; empty for none.
    pub target_features: &'r str,
    /// The default values of its last parameters.
    pub defaults: Vec<u64>,
    function_attributes: u16,
    release: Release,
}

impl<'r> IntrinsicDetails<'r> {
    pub(super) fn read(
        record: Record<'r>,
        default_properties: &[Record<'r>],
        release: Release,
    ) -> Result<Self> {
        let result_count = record.list("RetTypes")?.len();
        if result_count > MAX_RESULTS {
            bail!(
                record,
                "`{record}` has {result_count} results, but an intrinsic can have at most {MAX_RESULTS}"
            );
        }
        let type_info = record.def("TypeInfo")?;
        let mut results = signature::types(record, type_info, release)?;
        if results.len() < result_count {
            let message = format!("the `TypeInfo` of `{record}` lists fewer types than its `RetTypes`");
            return Err(record.field_error("TypeInfo", message).into());
        }
        let parameters = results.split_off(result_count);
        let is_vararg =
            |ty: &Record| ty.get("VT").and_then(Value::as_def).is_some_and(|vt| vt.name() == "isVoid");
        if results.iter().chain(parameters.iter().rev().skip(1)).any(is_vararg) {
            bail!(record, "only the last parameter of `{record}` can stand for variable arguments");
        }
        let mut details = IntrinsicDetails {
            results,
            parameters,
            is_overloaded: type_info.bit("isOverloaded")?,
            memory: MemoryEffects::ANY,
            node_properties: NodeProperties::read(record)?,
            argument_attributes: Vec::new(),
            argument_info: Vec::new(),
            clang_builtin: record.optional_string("ClangBuiltinName")?.unwrap_or_default(),
            ms_builtin: record.optional_string("MSBuiltinName")?.unwrap_or_default(),
            target_features: if release.has_intrinsic_features() {
                record.string("TargetFeatures")?
            } else {
                ""
            },
            defaults: Vec::new(),
            function_attributes: 0,
            release,
        };
        let defaults = if record.bit("DisableDefaultAttributes")? { &[] } else { default_properties };
        let properties = record.defs("IntrProperties")?;
        for &property in properties.iter().chain(defaults) {
            details.apply(record, property)?;
        }
        if release.has_intrinsic_defaults() && !details.argument_attributes.is_empty() {
            details.defaults =
                signature::defaults(record, &properties, &details.parameters, details.is_overloaded)?;
        }
        details.argument_attributes.iter_mut().for_each(|attributes| attributes.sort_unstable());
        Ok(details)
    }

    pub fn has(&self, attribute: FunctionAttribute) -> bool {
        self.function_attributes & (1 << attribute as u16) != 0
    }

    pub fn parameter_is_pointer(&self, index: usize) -> bool {
        let is_pointer = |ty: &Record| ty.is_a("LLVMQualPointerType") || ty.is_a("LLVMAnyPointerType");
        self.parameters.get(index).is_some_and(is_pointer)
    }

    pub fn parameter_is_immediate(&self, index: usize) -> bool {
        self.argument_attributes.get(index + 1).is_some_and(|its| its.contains(&ArgumentAttribute::Immediate))
    }

    fn apply(&mut self, record: Record<'r>, property: Record<'r>) -> Result<()> {
        use MemoryLocation::{Arguments, Inaccessible};
        if let Some(attribute) = FunctionAttribute::from_def_name(property.name(), self.release) {
            let bit = 1 << attribute as u16;
            if attribute == FunctionAttribute::WillReturn && self.has(FunctionAttribute::NoReturn) {
                self.function_attributes &= !bit;
            } else {
                self.function_attributes |= bit;
            }
            return Ok(());
        }
        let allowed = match property.name() {
            "IntrNoMem" => MemoryEffects::NONE,
            "IntrReadMem" if self.memory.reads() => MemoryEffects::READ,
            "IntrWriteMem" if self.memory.writes() => MemoryEffects::WRITE,
            "IntrReadMem" | "IntrWriteMem" => {
                let message = format!("`{property}` contradicts an earlier memory property of `{record}`");
                let help = "an intrinsic with no memory property both reads and writes";
                return Err(record.error(message).note(None, help).into());
            }
            "IntrArgMemOnly" => MemoryEffects::only(Arguments),
            "IntrInaccessibleMemOnly" => MemoryEffects::only(Inaccessible),
            "IntrInaccessibleMemOrArgMemOnly" => {
                MemoryEffects::only(Arguments) | MemoryEffects::only(Inaccessible)
            }
            _ => return self.apply_parameterised(record, property),
        };
        self.memory = self.memory & allowed;
        Ok(())
    }

    fn apply_parameterised(&mut self, record: Record<'r>, property: Record<'r>) -> Result<()> {
        let number = |field: &str| property.int(field).map(|value| value as u64);
        for class in property.ancestors().iter().rev() {
            let attribute = match class.name() {
                "IntrRead" => return self.limit_locations(property, MemoryEffects::WRITE),
                "IntrWrite" => return self.limit_locations(property, MemoryEffects::READ),
                "ArgInfo" => return self.add_argument_info(record, property),
                "NoCapture" => ArgumentAttribute::NoCapture,
                "NoAlias" => ArgumentAttribute::NoAlias,
                "NoUndef" => ArgumentAttribute::NoUndef,
                "NonNull" => ArgumentAttribute::NonNull,
                "Returned" => ArgumentAttribute::Returned,
                "ReadOnly" => ArgumentAttribute::ReadOnly,
                "WriteOnly" => ArgumentAttribute::WriteOnly,
                "ReadNone" => ArgumentAttribute::ReadNone,
                "ImmArg" => ArgumentAttribute::Immediate,
                "Align" => ArgumentAttribute::Alignment(number("Align")?),
                "Dereferenceable" => ArgumentAttribute::Dereferenceable(number("Bytes")?),
                "Range" => ArgumentAttribute::Range(number("Lower")?, number("Upper")?),
                _ => continue,
            };
            let Ok(position) = u16::try_from(property.int("ArgNo")?).map(usize::from) else {
                bail!(
                    record,
                    "the `{class}` property of `{record}` has an argument number that is out of range"
                );
            };
            if self.argument_attributes.len() <= position {
                self.argument_attributes.resize(position + 1, Vec::new());
            }
            self.argument_attributes[position].push(attribute);
            return Ok(());
        }
        let message =
            format!("`{record}` has the property `{property}`, which this release of LLVM does not know");
        Err(record.error(message).note(property.span(), "it is defined here").into())
    }

    /// Keeps `everywhere`, and both kinds of access at the property's locations.
    fn limit_locations(&mut self, property: Record, everywhere: MemoryEffects) -> Result<()> {
        let mut allowed = everywhere;
        for location in property.defs("MemLoc")? {
            allowed = allowed
                | MemoryEffects::only(match location.name() {
                    "ArgMem" if self.release.names_argument_memory() => MemoryLocation::Arguments,
                    "TargetMem0" => MemoryLocation::Target0,
                    "TargetMem1" => MemoryLocation::Target1,
                    "InaccessibleMem" => MemoryLocation::Inaccessible,
                    _ => bail!(
                        location,
                        "`{location}` is not a memory location that this release of LLVM knows"
                    ),
                });
        }
        self.memory = self.memory & allowed;
        Ok(())
    }

    fn add_argument_info(&mut self, record: Record<'r>, property: Record<'r>) -> Result<()> {
        let Ok(parameter) = usize::try_from(property.int("ArgNo")?.saturating_sub(1)) else {
            bail!(record, "`ArgInfo` describes a parameter, but `{record}` applies it to the result");
        };
        if self.argument_info.iter().any(|info| info.parameter == parameter) {
            bail!(record, "`{record}` has more than one `ArgInfo` for parameter {parameter}");
        }
        let mut info = ArgumentInfo { parameter, name: "", printer: "" };
        for item in property.list("Properties")?.iter().filter_map(|item| item.as_def()) {
            if item.is_a("ArgName") {
                info.name = item.string("Name")?;
            } else if item.is_a("ImmArgPrinter") {
                info.printer = item.string("FuncName")?;
            } else {
                bail!(item, "`ArgInfo` takes an `ArgName` or an `ImmArgPrinter`, and `{item}` is neither");
            }
        }
        self.argument_info.push(info);
        Ok(())
    }
}
