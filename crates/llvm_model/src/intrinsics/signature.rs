//! The types of an intrinsic's results and parameters, and the parameters' default values.

use std::collections::BTreeMap;

use llvm_release::Release;
use td_records::Record;
use td_source::{Error, Result, bail};

/// The results' types, then the parameters'. One that depends on an overloaded type is given as that.
pub(super) fn types<'r>(
    intrinsic: Record<'r>,
    type_info: Record<'r>,
    release: Release,
) -> Result<Vec<Record<'r>>> {
    if !release.resolves_dependent_intrinsic_types() {
        return type_info.defs("Types").map_err(|error| unmatched(intrinsic, type_info).unwrap_or(error));
    }
    let mut types = type_info.defs("AllTypes")?;
    if !type_info.bit("isOverloaded")? {
        return Ok(types);
    }
    let (overloaded, dependent) =
        (type_info.list("OverloadTypes")?, intrinsic.records().class("LLVMDependentType"));
    for ty in types.iter_mut().filter(|ty| ty.is(dependent)) {
        let (index, count) = (ty.int("OverloadIndex")?, overloaded.len());
        *ty = match usize::try_from(index).ok().and_then(|index| overloaded.get(index)?.as_def()) {
            Some(meant) if meant.is_a("LLVMAnyType") => meant,
            Some(_) => {
                let problem = "which itself depends on another; it must be an `llvm_any` type";
                return Err(bad_dependence(intrinsic, *ty, index, problem));
            }
            None => return Err(past_last(intrinsic, *ty, index, count)),
        };
    }
    Ok(types)
}

fn bad_dependence(intrinsic: Record, ty: Record, index: i64, problem: &str) -> Error {
    let class = ty.parents().last().filter(|_| ty.is_anonymous()).map_or(ty.name(), |class| class.name());
    let error = intrinsic
        .error(format!("the `{class}` of `{intrinsic}` depends on its overloaded type {index}, {problem}"));
    // Any earlier intrinsic may have been the first to write that type.
    let file = |def: Record| def.records().sources().file_index(def.span());
    if file(ty) == file(intrinsic) { error.note(ty.span(), "that type is first written here") } else { error }
        .into()
}

fn past_last(intrinsic: Record, ty: Record, index: i64, count: usize) -> Error {
    let problem = match count {
        0 => "but it has none, such as `llvm_anyint_ty`".into(),
        _ => format!("but it has only {count}, counted from 0"),
    };
    bad_dependence(intrinsic, ty, index, &problem)
}

/// Why a description that resolves dependent types itself could not.
#[cold]
fn unmatched(intrinsic: Record, type_info: Record) -> Option<Error> {
    let types = type_info.defs("AllTypes").ok()?;
    let count = types.iter().filter(|ty| ty.is_a("LLVMAnyType")).count();
    types.into_iter().filter(|ty| ty.is_a("LLVMMatchType")).find_map(|ty| {
        let index = ty.int("Number").ok().filter(|index| !(0..count as i64).contains(index))?;
        Some(past_last(intrinsic, ty, index, count))
    })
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
