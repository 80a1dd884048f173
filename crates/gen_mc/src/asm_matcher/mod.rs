//! `-gen-asm-matcher`: finds the instruction that a parsed statement spells, and builds its `MCInst`.

mod class_code;
mod classes;
mod conversions;
mod names;
mod tables;

use cpp_writer::{CppWriter, unsigned_type_for, wln};
use gen_api::{Job, Output};
use llvm_model::instructions::Instructions;
use llvm_model::matcher::{Forms, MatcherOptions, Settings};
use td_records::Record;
use td_source::{Diagnostic, Result};

use crate::template::Template;
use classes::Classes;
use conversions::Conversions;
use tables::Tables;

struct Plan<'a, 'r> {
    forms: &'a Forms<'r>,
    classes: Classes<'a, 'r>,
    operand_classes: &'a [Vec<usize>],
    instructions: &'a Instructions<'r>,
}

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    let options =
        MatcherOptions { parser: job.options.asm_parser_number, prefix: job.options.match_prefix.clone() };
    let matcher = job.models.matcher(&options)?;
    let settings = &matcher.settings;
    let plan = Plan {
        forms: &matcher.forms,
        classes: Classes::name(&matcher.classes),
        operand_classes: &matcher.operand_classes,
        instructions: job.models.instructions()?,
    };
    let parser_class = [job.models.target()?.name, settings.def.string("AsmParserClassName")?].concat();
    let conversions = Conversions::plan(&plan, settings)?;
    if !settings.mnemonic_first && !job.release.counts_mnemonic_in_operand_mask() {
        let places = conversions.defaulted(&plan.classes.all).map(|class| class.def.map(Record::span));
        out.diagnostics.extend(places.map(|place| Diagnostic::correction("omitted-operand-mask", place)));
    }
    let tables = Tables::new(&plan, settings);
    let template = template(job, &parser_class, settings, &plan, &conversions, &tables)?;
    let (target, features) = (job.models.target()?.name, job.models.assembler_features()?);

    let out = &mut out.main;
    out.reserve(tables.estimated_size());
    out.banner("Assembly matcher", job.records.input_name());
    out.push_str(&template.render(include_str!("cpp/header.cpp.in")));
    out.section("GET_OPERAND_DIAGNOSTIC_TYPES", |out| class_code::write_diagnostic_types(out, &plan.classes));
    out.section("GET_REGISTER_MATCHER", |out| {
        features.write_enum(out, &[]);
        names::write_register_matchers(job, out, settings.def)
    })?;
    out.section("GET_SUBTARGET_FEATURE_NAME", |out| names::write_feature_names(out, features))?;
    out.section("GET_MATCHER_IMPLEMENTATION", |out| -> Result<()> {
        if !settings.mnemonic_aliases.is_empty() {
            names::write_mnemonic_aliases(out, &settings.mnemonic_aliases, &settings.syntaxes, features)?;
        }
        conversions.write_tables(out, job.release);
        out.push_str(&template.render(include_str!("cpp/convert.cpp.in")));
        class_code::write(job, out, &plan.classes)?;
        features.write_from_features(out, target, &parser_class, "ComputeAvailableFeatures")?;
        if !settings.near_misses {
            out.push_str(&template.render(include_str!("cpp/tied_operands.cpp.in")));
        }
        tables.write_mnemonics_and_features(out, job.release);
        out.push_str(&template.render(include_str!("cpp/match_entry.cpp.in")));
        tables.write_forms(out, &conversions, settings);
        out.push_str(&template.render(include_str!("cpp/match.cpp.in")));
        if tables.has_custom_parsers() {
            out.push_str(&template.render(include_str!("cpp/operand_entry.cpp.in")));
            tables.write_custom_parsed(out);
            out.push_str(&template.render(include_str!("cpp/operand_parser.cpp.in")));
        }
        Ok(())
    })?;
    out.push_str(&template.render(include_str!("cpp/mnemonic_checks.cpp.in")));
    Ok(())
}

/// Fills the holes of the files in `cpp/`.
fn template<'r>(
    job: &Job<'_, 'r>,
    parser_class: &str,
    settings: &Settings,
    plan: &Plan,
    conversions: &Conversions<'r>,
    tables: &Tables,
) -> Result<Template> {
    let (target, classes, optional) =
        (job.models.target()?.name, &plan.classes.all, plan.classes.has_optional());
    let (convert_cases, constraint_cases) = conversions.cases(job, classes, settings.mnemonic_first)?;
    let release = job.release;
    let masks_mnemonic = settings.mnemonic_first && release.counts_mnemonic_in_operand_mask();
    let mut parser_cases = CppWriter::new();
    for class in classes.iter().filter(|class| !class.parser_method.is_empty()) {
        wln!(parser_cases, "  case MCK_{}:\n    return {}(Operands);", class.name, class.parser_method);
    }
    let mut select_table = CppWriter::new();
    wln!(select_table, "  const MatchEntry *First, *Last;\n  switch (VariantID) {{");
    for (index, syntax) in settings.syntaxes.iter().enumerate() {
        let number = syntax.number;
        wln!(
            select_table,
            "  case {number}: First = std::begin(MatchTable{index}); Last = std::end(MatchTable{index}); break;"
        );
    }
    wln!(
        select_table,
        "  default: llvm_unreachable(\"not one of the target's AssemblyParserVariants\");\n  }}"
    );
    let (cleanup, operand_parser) =
        (settings.def.string("AsmParserInstCleanup")?, settings.def.string("OperandParserMethod")?);

    let mut template = Template::default();
    template
        .flag("mnemonic_first", settings.mnemonic_first)
        .flag("near_misses", settings.near_misses)
        .flag("distant_misses", settings.near_misses && release.keeps_distant_near_misses())
        .flag("mnemonic_aliases", !settings.mnemonic_aliases.is_empty())
        .flag("variants", !settings.syntaxes.is_empty())
        .flag("optional_operands", optional)
        .flag("custom_parsers", tables.has_custom_parsers())
        .flag("deprecation", plan.forms.has_deprecation)
        .flag("cleanup", !cleanup.is_empty())
        .value("Target", target)
        .value("Parser", parser_class)
        .value("Cleanup", cleanup)
        .value(
            "AsmInfo",
            if release.has_asm_info_by_reference() {
                "getContext().getAsmInfo()"
            } else {
                "*getContext().getAsmInfo()"
            },
        )
        .value("MaskShift", if masks_mnemonic { " + 1" } else { "" })
        .value("OpcodeType", if release.widens_matcher_opcodes() { "uint32_t" } else { "uint16_t" })
        .value(
            "OperandParser",
            if operand_parser.is_empty() { "tryCustomParseOperand" } else { operand_parser },
        )
        .value("MaxOperands", tables.most_operands())
        .value("LongestStatement", tables.most_operands() + usize::from(settings.mnemonic_first))
        .value("OmittedArguments", if optional { ", Omitted, Shift" } else { "" })
        .value("ShiftCount", conversions.tie_count().max(tables.most_operands() + 1))
        .value("ShiftArgument", if optional { ", Shift" } else { "" })
        .value("MnemonicType", tables.mnemonic_type())
        .value("FeaturesType", tables.features_type())
        .value("MaskType", tables.mask_type())
        .value("ConverterType", unsigned_type_for(conversions.row_count()))
        .value("ClassType", unsigned_type_for(classes.len() + class_code::RESERVED_CLASSES))
        .value("ConvertCases", convert_cases)
        .value("ConstraintCases", constraint_cases)
        .value("ParserCases", parser_cases.into_string())
        .value("SelectTable", select_table.into_string());
    Ok(template)
}
