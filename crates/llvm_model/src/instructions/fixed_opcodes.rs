//! The opcodes that precede a target's own. Forks of LLVM add to them, so the list is an input.

use llvm_release::Release;
use td_source::{Diagnostic, Result};

use crate::Models;

pub const PATH: &str = "llvm/Support/TargetOpcodes.def";

pub fn load(models: &Models) -> Result<Vec<String>> {
    let found = models.files().find(PATH);
    let unreadable = |why: String| models.records().error(format!("cannot read {PATH}: {why}"));
    let mut names = match found.map_err(|error| unreadable(error.to_string()))? {
        Some(file) => {
            parse(&td_source::text::of_listing(file.bytes).map_err(|why| unreadable(why.to_string()))?)
        }
        None => {
            let lines = built_in(models.release()).lines().filter(|line| !line.starts_with('#'));
            lines.flat_map(str::split_whitespace).map(str::to_owned).collect()
        }
    };
    let mut seen = rustc_hash::FxHashSet::default();
    names.retain(|name| seen.insert(name.clone()));
    Ok(names)
}

fn built_in(release: Release) -> &'static str {
    match release {
        Release::Llvm22 => include_str!("fixed_opcodes/22.txt"),
        Release::Llvm23 => include_str!("fixed_opcodes/23.txt"),
    }
}

pub fn missing(models: &Models, name: &str) -> Diagnostic {
    let version = models.release().reference_version();
    models
        .records()
        .error(format!("every target has the instruction `{name}`, but the description does not define it"))
        .note(None, format!("the list comes from {PATH} on the include path, or else is LLVM {version}'s"))
}

/// The arguments of `HANDLE_TARGET_OPCODE`, outside comments and directives.
fn parse(text: &str) -> Vec<String> {
    let mut code = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(at) = rest.find(['/', '#']) {
        code.push_str(&rest[..at]);
        rest = &rest[at..];
        let end = if rest.starts_with("/*") { "*/" } else { "\n" };
        rest = rest[1..].split_once(end).map_or("", |(_, after)| after);
    }
    code.push_str(rest);
    let calls = code.split("HANDLE_TARGET_OPCODE").skip(1);
    let argument =
        |call: &str| Some(call.trim_start().strip_prefix('(')?.split_once(')')?.0.trim().to_owned());
    calls.filter_map(argument).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_only_real_calls() {
        let text = "#define HANDLE_TARGET_OPCODE(X)\nHANDLE_TARGET_OPCODE(A) // HANDLE_TARGET_OPCODE(NO)\n\
                    /* HANDLE_TARGET_OPCODE(NO)\n*/ HANDLE_TARGET_OPCODE ( B )\nHANDLE_TARGET_OPCODE_MARKER(M, B)";
        assert_eq!(super::parse(text), ["A", "B"]);
    }
}
