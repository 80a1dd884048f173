//! Mistakes in the last file of the notes.

use std::ops::Range;

use itertools::Itertools;
use llvm_model::Models;
use td_records::Record;
use td_source::{Diagnostic, Error, Result};
use toml::Spanned;

use super::expression::Expression;
use super::format::Layer;
use super::hooks::{self, Hooks};
use super::template::Hole;
use super::{Notes, printer_variable, span};

#[derive(Clone, Copy)]
enum Scope {
    Table,
    Value,
    Instruction,
    Printer,
    Record,
}

impl Scope {
    fn has(self, name: &str) -> bool {
        match self {
            Scope::Table => false,
            Scope::Value => matches!(name, "x" | "width" | "run"),
            Scope::Instruction => name == "x",
            Scope::Printer => printer_variable(name).is_some(),
            Scope::Record => true,
        }
    }

    fn advice(self) -> &'static str {
        match self {
            Scope::Table | Scope::Record => "test a feature with `has(NAME)`",
            Scope::Value => "there are `x`, `width`, `run` and the key's parameters, as `N` in `\"read<N>\"`",
            Scope::Instruction => "there are `x`, which is the instruction, and the key's parameters",
            Scope::Printer => {
                "there are `x`, `x1`..., `field`, `field1`..., `op0`..., `register`, `aliases` and the key's parameters"
            }
        }
    }
}

/// The numbers and names in every expression, each with its entry's key and place.
fn leaves(layer: &Layer) -> Vec<(Scope, &str, Range<usize>, &Expression)> {
    let mut found = Vec::new();
    let mut add = |scope, key, place: Range<usize>, expression| {
        let leaves = Option::into_iter(expression).flat_map(Expression::leaves);
        found.extend(leaves.map(|leaf| (scope, key, place.clone(), leaf)));
    };
    layer.tables.iter().for_each(|note| add(Scope::Table, "", note.span(), note.get_ref().when.as_ref()));
    layer.implied.iter().for_each(|(key, condition)| add(Scope::Table, "", key.span(), Some(condition)));
    for note in layer.records.values() {
        for condition in [&note.get_ref().when, &note.get_ref().printed] {
            add(Scope::Record, "", note.span(), condition.as_ref());
        }
    }
    for (key, note) in [&layer.decoders, &layer.classes, &layer.encoders].into_iter().flat_map(entries) {
        for expression in [&note.value, &note.valid] {
            add(Scope::Value, key.get_ref(), key.span(), expression.as_ref());
        }
    }
    for (key, case) in entries(&layer.instructions) {
        add(Scope::Instruction, key.get_ref(), key.span(), case.when.as_ref());
    }
    for (key, case) in entries(&layer.printers) {
        add(Scope::Printer, key.get_ref(), key.span(), case.when.as_ref());
        for hole in &case.text.0 {
            if let Hole::Value(_, value) | Hole::Name(_, value) = hole {
                add(Scope::Printer, key.get_ref(), key.span(), Some(value));
            }
        }
    }
    found
}

fn entries<T>(hooks: &Hooks<T>) -> impl Iterator<Item = (&Spanned<String>, &T)> {
    hooks.iter().flat_map(|(key, entry)| entry.0.iter().map(move |part| (key, part)))
}

/// Names that mean nothing, whatever the description.
pub fn names(notes: &Notes) -> Result<()> {
    let Some((layer, start)) = notes.layers.last() else { return Ok(()) };
    let mut errors = Vec::new();
    for (scope, key, place, leaf) in leaves(layer) {
        if let Expression::Name(name) = leaf
            && !scope.has(name)
            && !hooks::parameters(key).contains(name.as_str())
        {
            let error =
                Diagnostic::error(span(*start, place), format!("`{name}` means nothing in this entry"));
            errors.push(error.note(None, scope.advice()));
        }
    }
    let lists = notes.layers.iter().flat_map(|(layer, _)| layer.names.keys().chain(layer.records.keys()));
    let lists = lists.map(String::as_str).collect_vec();
    for (key, case) in entries(&layer.printers) {
        for hole in &case.text.0 {
            if let Hole::Name(list, _) = hole
                && !lists.contains(&list.as_str())
            {
                let message = format!("neither `[names]` nor `[records]` has a list `{list}`");
                errors
                    .push(Diagnostic::error(span(*start, key.span()), message).suggest(list, lists.clone()));
            }
        }
    }
    errors.dedup();
    Error::if_any(errors)
}

/// Names that mean nothing in this description.
pub fn unmatched(notes: &Notes, models: &Models) -> Vec<Diagnostic> {
    let Some((layer, start)) = notes.layers.last() else { return Vec::new() };
    let records = models.records();
    let strings = |field: &'static str| {
        let field = records.field(field);
        records.unsorted_defs().filter_map(|def| def.get(field)?.as_str()).unique().collect_vec()
    };
    let defs = |class| records.defs_of_optional(class).into_iter().map(Record::name).collect_vec();
    let mut warnings = Vec::new();
    let mut require = |kind: &str, known: &[&str], name: &str, place: Range<usize>| {
        if !known.iter().any(|other| hooks::fit(name, other).is_some()) {
            let warning =
                Diagnostic::warning(span(*start, place), format!("the description has no {kind} `{name}`"));
            warnings.push(warning.suggest(name, known.iter().copied()));
        }
    };
    let (decoders, classes, opcodes) = (strings("DecoderMethod"), defs("RegisterClass"), defs("Instruction"));
    let printers = [strings("PrintMethod"), vec!["printOperand"]].concat();
    let sections = [
        ("`DecoderMethod`", &decoders, layer.decoders.keys().chain(layer.instructions.keys()).collect_vec()),
        (
            "`EncoderMethod` or operand type",
            &[strings("EncoderMethod"), defs("Operand")].concat(),
            layer.encoders.keys().collect(),
        ),
        ("`PrintMethod`", &printers, layer.printers.keys().collect()),
        ("register class", &classes, layer.classes.keys().collect()),
        ("`RegAltNameIndex`", &defs("RegAltNameIndex"), layer.register_names.iter().collect()),
    ];
    for (kind, known, keys) in sections {
        keys.iter().for_each(|key| require(kind, known, key.get_ref(), key.span()));
    }
    for (key, note) in [&layer.decoders, &layer.classes, &layer.encoders].into_iter().flat_map(entries) {
        note.class
            .iter()
            .filter(|class| !class.is_empty())
            .for_each(|class| require("register class", &classes, class, key.span()));
    }
    for (key, case) in entries(&layer.instructions) {
        case.opcode.iter().for_each(|opcode| require("instruction", &opcodes, opcode, key.span()));
    }
    let namespaces = strings("DecoderNamespace");
    for note in &layer.tables {
        let listed = note.get_ref().namespaces.iter();
        listed.for_each(|name| require("`DecoderNamespace`", &namespaces, name, note.span()));
    }
    let all_classes = records.classes().into_iter().map(|class| class.name()).collect_vec();
    layer
        .records
        .values()
        .for_each(|note| require("class", &all_classes, &note.get_ref().class, note.span()));
    let features = records.defs_of_optional("SubtargetFeature");
    let features = features.iter().filter_map(|def| def.string("Name").ok()).collect_vec();
    layer.implied.keys().for_each(|key| require("feature", &features, key.get_ref(), key.span()));
    for (_, _, place, leaf) in leaves(layer) {
        if let Expression::Feature(name) = leaf {
            require("feature", &features, name, place);
        }
    }
    warnings.dedup();
    warnings
}
