//! The types of an intrinsic's results and parameters, and the parameters' default values.

use std::collections::BTreeMap;

use llvm_release::Release;
use td_records::Record;
use td_source::{Result, bail};

/// The results' types, then the parameters'. One that depends on an overloaded type is given as that.
pub(super) fn types<'r>(
    intrinsic: Record<'r>,
    type_info: Record<'r>,
    release: Release,
) -> Result<Vec<Record<'r>>> {
    if !release.resolves_dependent_intrinsic_types() {
        return type_info.defs("Types");
    }
    let mut types = type_info.defs("AllTypes")?;
    if !type_info.bit("isOverloaded")? {
        return Ok(types);
    }
    let (overloaded, dependent) =
        (type_info.list("OverloadTypes")?, intrinsic.records().class("LLVMDependentType"));
    for ty in types.iter_mut().filter(|ty| ty.is(dependent)) {
        let (index, count) = (ty.int("OverloadIndex")?, overloaded.len());
        let error = |problem: String| {
            let message =
                format!("a type of `{intrinsic}` depends on its overloaded type {index}, {problem}");
            intrinsic.error(message).note(ty.span(), "that type is first written here")
        };
        *ty = match usize::try_from(index).ok().and_then(|index| overloaded.get(index)?.as_def()) {
            Some(meant) if meant.is_a("LLVMAnyType") => meant,
            Some(_) => {
                return Err(
                    error("which itself depends on another; it must be an `llvm_any` type".into()).into()
                );
            }
            None => return Err(error(format!("but it has only {count}, counted from 0")).into()),
        };
    }
    Ok(types)
}

/// The values that `ImmArg` properties give to the last parameters.
pub(super) fn defaults(
    intrinsic: Record,
    properties: &[Record],
    parameters: &[Record],
    is_overloaded: bool,
) -> Result<Vec<u64>> {
    let (mut values, immediate) = (BTreeMap::new(), intrinsic.records().class("ImmArg"));
    for property in properties.iter().filter(|property| property.is(immediate)) {
        let Some(value) = property.def("Default")?.optional_int("Value")? else { continue };
        let number = property.int("ArgNo")? - 1;
        let Some(parameter) = usize::try_from(number).ok().and_then(|number| parameters.get(number)) else {
            bail!(
                intrinsic,
                "`{intrinsic}` gives a default value to something that is not one of its parameters"
            );
        };
        let (ty, subject) = (parameter.def("VT")?, format!("parameter {number} of `{intrinsic}`"));
        if is_overloaded {
            bail!(intrinsic, "{subject} cannot have a default value, since the intrinsic is overloaded");
        }
        if !ty.bit("isInteger")? {
            bail!(intrinsic, "{subject} cannot have a default value, since `{ty}` is not an integer type");
        }
        let width = ty.int("Size")?;
        if value < 0 || width < 63 && value >> width != 0 {
            bail!(
                intrinsic,
                "the default value {value} of {subject} is not an unsigned number of {width} bits"
            );
        }
        if values.insert(number as usize, value as u64).is_some() {
            bail!(intrinsic, "{subject} has two default values");
        }
    }
    let first = values.keys().next().copied().unwrap_or(parameters.len());
    if let Some(gap) = (first..parameters.len()).find(|number| !values.contains_key(number)) {
        bail!(
            intrinsic,
            "parameter {gap} of `{intrinsic}` needs a default value, since parameter {first} has one"
        );
    }
    Ok(values.into_values().collect())
}
