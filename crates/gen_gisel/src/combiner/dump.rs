//! Describes a parsed rule, for `-gicombiner-stop-after-parse`.

use cpp_writer::{CppWriter, w, wln};
use itertools::Itertools;

use super::mir::{Body, Fragment, Operator, Pattern, Patterns};
use super::rule::CombineRule;

pub fn rule(rule: &CombineRule, number: u32, out: &mut CppWriter) {
    wln!(out, "rule {number}: {}\n  root: ${}", rule.def, rule.root_name);
    rule.data.iter().for_each(|data| wln!(out, "  match data: {} ${}", data.ty, data.name));
    let used = rule.matched.operations().filter_map(|operation| match &operation.operator {
        Operator::Fragment(fragment) => Some(fragment),
        _ => None,
    });
    used.unique_by(|it| it.def).for_each(|it| fragment(it, out));
    wln!(out, "  match:");
    patterns(&rule.matched, &[rule.root], "    ", out);
    wln!(out, "  apply:");
    patterns(&rule.applied, &rule.replacements, "    ", out);
    if rule.forms.len() > 1 {
        wln!(out, "  forms, as the alternative of each match pattern:");
        rule.forms
            .iter()
            .for_each(|form| wln!(out, "    {}", form.iter().map(|choice| choice + 1).format(" ")));
    }
    wln!(out);
}

fn fragment(fragment: &Fragment, out: &mut CppWriter) {
    let parameters = fragment.parameters.iter().enumerate().map(|(position, parameter)| {
        let kind = match position < fragment.output_count {
            true if parameter.is_root => "root",
            true => "out",
            false if parameter.is_constant => "constant",
            false => "in",
        };
        format!("{kind} ${}", parameter.name)
    });
    wln!(out, "  fragment {}({}):", fragment.def, parameters.format(", "));
    for (index, alternative) in fragment.alternatives.iter().enumerate() {
        wln!(out, "    alternative {}:", index + 1);
        patterns(alternative, &[], "      ", out);
    }
}

fn patterns(patterns: &Patterns, roots: &[usize], indent: &str, out: &mut CppWriter) {
    for (position, its) in patterns.list.iter().enumerate() {
        w!(out, "{indent}{}: ", its.name);
        pattern(its, out);
        wln!(out, "{}", if roots.contains(&position) { " (root)" } else { "" });
    }
    let inputs = patterns
        .operands
        .iter()
        .filter(|entry| entry.1.is_none())
        .map(|entry| format!("${}", entry.0))
        .join(", ");
    if !inputs.is_empty() {
        wln!(out, "{indent}defined elsewhere: {inputs}");
    }
}

fn pattern(pattern: &Pattern, out: &mut CppWriter) {
    match &pattern.body {
        Body::Code(code) => w!(out, "C++ {code:?}"),
        Body::AnyOpcode(opcodes) => {
            w!(out, "any of {}", opcodes.iter().map(|opcode| opcode.name).format(", "))
        }
        Body::Operation(operation) => {
            let (outputs, inputs) = operation.operands.split_at(operation.outputs().len());
            w!(
                out,
                "{}{}{}",
                outputs.iter().format(", "),
                if outputs.is_empty() { "" } else { " = " },
                operation.def
            );
            w!(out, "{}{}", if inputs.is_empty() { "" } else { " " }, inputs.iter().format(", "));
            let lists = operation
                .flags
                .iter()
                .flat_map(|it| [("with", &it.set), ("without", &it.cleared), ("flags of", &it.copied)]);
            lists
                .filter(|list| !list.1.is_empty())
                .for_each(|(what, names)| w!(out, " [{what} {}]", names.iter().format(", ")));
        }
    }
}
