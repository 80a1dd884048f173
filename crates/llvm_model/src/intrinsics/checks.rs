//! Names that LLVM could not tell apart when it looks an intrinsic up.

use td_source::{Diagnostic, Error, Result};

use super::{Intrinsic, Intrinsics};

pub(super) fn check_names(intrinsics: &Intrinsics) -> Result<()> {
    let mut errors = Vec::new();
    for pair in intrinsics.all.windows(2) {
        if let [first, second] = pair
            && first.name == second.name
        {
            let message = format!("`{}` is a second intrinsic named `{}`", second.record, second.name);
            errors.push(
                second
                    .record
                    .error(message)
                    .note(first.record.span(), format!("`{}` is the first", first.record)),
            );
        }
    }
    let (shared, targets) = (&intrinsics.groups[0], &intrinsics.groups[1..]);
    for Intrinsic { record, name, .. } in &intrinsics.all[shared.range.clone()] {
        let prefix = name.split('.').nth(1).unwrap_or_default();
        if targets.iter().any(|group| group.target_prefix == prefix) {
            errors.push(record.error(format!(
                "`{name}` has no `TargetPrefix`, but names that start with `llvm.{prefix}.` belong to the target \
                 `{prefix}`"
            )));
        }
    }
    for group in &intrinsics.groups {
        check_overloads(&intrinsics.all[group.range.clone()], &mut errors)?;
    }
    Error::if_any(errors)
}

/// A use of an overloaded intrinsic appends type names, so `llvm.f.i32` must not stand beside `llvm.f`.
fn check_overloads(sorted: &[Intrinsic], errors: &mut Vec<Diagnostic>) -> Result<()> {
    let mut overloaded: Option<&Intrinsic> = None;
    for intrinsic in sorted {
        let Some(base) = overloaded else {
            overloaded = intrinsic.is_overloaded()?.then_some(intrinsic);
            continue;
        };
        let Some(rest) = intrinsic.name.strip_prefix(&base.name).and_then(|rest| rest.strip_prefix('.'))
        else {
            overloaded = None;
            continue;
        };
        let suffix = rest.split('.').next().unwrap_or_default();
        if could_name_a_type(suffix) {
            let message = format!(
                "`{}` could be read as the overloaded intrinsic `{}` with the type suffix `.{suffix}`",
                intrinsic.name, base.name
            );
            let note = format!("`{}` is defined here", base.name);
            errors.push(intrinsic.record.error(message).note(base.record.span(), note));
        }
    }
    Ok(())
}

fn could_name_a_type(suffix: &str) -> bool {
    const NAMED: [&str; 10] =
        ["isVoid", "Metadata", "f16", "f32", "f64", "f80", "f128", "bf16", "ppcf128", "x86amx"];
    match suffix.as_bytes() {
        [b'a' | b'v', digit, ..] | [b'n', b'x', b'v', digit, ..] if digit.is_ascii_digit() => true,
        [b'p' | b'i', digits @ ..] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) => true,
        _ => suffix.contains('_') || NAMED.contains(&suffix),
    }
}
