//! The member functions around the table.

use cpp_writer::{Comment, CppWriter, Escaped, w, wln};
use llvm_model::NodeProperties;
use llvm_model::hw_modes::HwModeId;
use llvm_model::patterns::ComplexPattern;
use td_source::Result;

use super::context::Context;
use super::numbering::{NodePredicate, Numbering};
use super::table::Table;

const USAGE: &str = "\
// Include this file inside the selector's class to define its functions there. Or include it there with
// GET_DAGISEL_DECL defined, and again outside with GET_DAGISEL_BODY defined as the name of the class.
";

const PROLOGUE: &str = r#"
#if defined(GET_DAGISEL_DECL) && defined(GET_DAGISEL_BODY)
#error Define GET_DAGISEL_DECL or GET_DAGISEL_BODY or neither, but not both
#endif

#ifdef GET_DAGISEL_BODY
#define LOCAL_DAGISEL_STRINGIZE(X) LOCAL_DAGISEL_STRINGIZE_(X)
#define LOCAL_DAGISEL_STRINGIZE_(X) #X
static_assert(sizeof(LOCAL_DAGISEL_STRINGIZE(GET_DAGISEL_BODY)) > 1, "GET_DAGISEL_BODY must name the selector's class");
#undef LOCAL_DAGISEL_STRINGIZE_
#undef LOCAL_DAGISEL_STRINGIZE
#endif

#if !defined(GET_DAGISEL_DECL) && !defined(GET_DAGISEL_BODY)
#define DAGISEL_INLINE 1
#else
#define DAGISEL_INLINE 0
#endif

#if !DAGISEL_INLINE
#define DAGISEL_CLASS_COLONCOLON GET_DAGISEL_BODY ::
#else
#define DAGISEL_CLASS_COLONCOLON
#endif

"#;

const BEFORE_TABLE: &str = "  // These split a number into bytes, lowest first.
  #define TARGET_VAL(X) X & 255, unsigned(X) >> 8
  #define COVERAGE_IDX_VAL(X) X & 255, (unsigned(X) >> 8) & 255, (unsigned(X) >> 16) & 255, (unsigned(X) >> 24) & 255
";

const AFTER_TABLE: &str = "  #undef COVERAGE_IDX_VAL
  #undef TARGET_VAL
";

pub fn write_file(
    context: &Context,
    numbering: &Numbering,
    table: &Table,
    out: &mut CppWriter,
) -> Result<()> {
    out.push_str(USAGE);
    out.push_str(PROLOGUE);
    function(out, "void", "SelectCode(SDNode *N)", false, |out| {
        out.push_str(BEFORE_TABLE);
        table.write(out);
        numbering.operand_lists.iter().for_each(|lists| out.push_str(&lists.text));
        out.push_str(AFTER_TABLE);
        let lists = if numbering.operand_lists.is_some() { ", OperandLists" } else { "" };
        wln!(out, "  SelectCodeCommon(N, MatcherTable, sizeof(MatcherTable){lists});");
    });

    let conditions = numbering
        .conditions
        .iter()
        .map(|id| format!("return {};", context.patterns.conditions()[id.index()].code));
    dispatcher(out, "bool", "CheckPatternPredicate(unsigned PredNo) const", ("", "PredNo"), conditions);
    for (signature, predicates) in [
        ("CheckNodePredicate(SDValue Op, unsigned PredNo) const", &numbering.predicates),
        (
            "CheckNodePredicateWithOperands(SDValue Op, unsigned PredNo, ArrayRef<SDValue> Operands) const",
            &numbering.predicates_with_operands,
        ),
    ] {
        dispatcher(
            out,
            "bool",
            signature,
            ("", "PredNo"),
            predicates.iter().map(|it| predicate_case(context, it)),
        );
    }
    dispatcher(
        out,
        "bool",
        "CheckComplexPattern(SDNode *Root, SDNode *Parent, SDValue N, unsigned PatternNo,\n    \
         SmallVectorImpl<std::pair<SDValue, SDNode *>> &Result)",
        ("  unsigned NextRes = Result.size();\n", "PatternNo"),
        numbering.complex.values().map(|complex| complex_case(complex, table.coverage.is_some())),
    );
    let transforms = transform_cases(context, numbering)?.into_iter();
    dispatcher(out, "SDValue", "RunSDNodeXForm(SDValue V, unsigned XFormNo)", ("", "XFormNo"), transforms);
    type_lookup(context, numbering, out);

    if let Some(coverage) = &table.coverage {
        string_lookup(out, "getPatternForIndex", "PATTERN_MATCH_TABLE", coverage.entries.keys());
        string_lookup(out, "getIncludePathForIndex", "INCLUDE_PATH_TABLE", coverage.entries.values());
    }
    for name in ["DAGISEL_INLINE", "DAGISEL_CLASS_COLONCOLON", "GET_DAGISEL_DECL", "GET_DAGISEL_BODY"] {
        wln!(out, "#ifdef {name}\n#undef {name}\n#endif");
    }
    Ok(())
}

fn function(
    out: &mut CppWriter,
    result: &str,
    signature: &str,
    overrides: bool,
    body: impl FnOnce(&mut CppWriter),
) {
    let (declared, defined) =
        if overrides { (" override", "#if DAGISEL_INLINE\n  override\n#endif\n") } else { ("", "") };
    wln!(out, "#ifdef GET_DAGISEL_DECL\n{result} {signature}{declared};\n#endif");
    wln!(out, "#if defined(GET_DAGISEL_BODY) || DAGISEL_INLINE");
    wln!(out, "{result} DAGISEL_CLASS_COLONCOLON {signature}\n{defined}{{");
    body(out);
    wln!(out, "}}\n#endif\n");
}

/// A function that switches on a number from the table; nothing if there are no cases.
fn dispatcher(
    out: &mut CppWriter,
    result: &str,
    signature: &str,
    (prologue, number): (&str, &str),
    cases: impl ExactSizeIterator<Item = String>,
) {
    if cases.len() > 0 {
        function(out, result, signature, true, |out| {
            wln!(out, "{prologue}  switch ({number}) {{");
            wln!(out, "  default: llvm_unreachable(\"the matcher table has no such {number}\");");
            cases.enumerate().for_each(|(index, case)| wln!(out, "  case {index}: {case}"));
            wln!(out, "  }}");
        });
    }
}

fn predicate_case(context: &Context, predicate: &NodePredicate) -> String {
    let mut out = CppWriter::new();
    w!(out, "{{ // ");
    let vocabulary = context.patterns.vocabulary();
    out.join(&predicate.fragments, ", ", |out, &id| {
        w!(out, "{}", Comment(vocabulary.fragment(id).def.name()))
    });
    w!(out, "\n{}\n  }}", predicate.code);
    out.into_string()
}

fn complex_case(complex: &ComplexPattern, reports: bool) -> String {
    let count = complex.operand_count + usize::from(complex.properties.has(NodeProperties::HAS_CHAIN));
    let (root, parent) =
        (if complex.wants_root { "Root, " } else { "" }, if complex.wants_parent { "Parent, " } else { "" });
    let results: String = (0..count).map(|index| format!(", Result[NextRes + {index}].first")).collect();
    let call = format!("{}({root}{parent}N{results})", complex.function);
    let resize = format!("// {}\n    Result.resize(NextRes + {count});", Comment(complex.def.name()));
    if !reports {
        return format!("{resize}\n    return {call};");
    }
    let report = format!("dbgs() << \"\\nCOMPLEX_PATTERN: {}\\n\";", Escaped(complex.function));
    format!(
        "{{ {resize}\n    bool Succeeded = {call};\n    if (Succeeded)\n      {report}\n    return Succeeded;\n  }}"
    )
}

pub fn transform_cases(context: &Context, numbering: &Numbering) -> Result<Vec<String>> {
    numbering.transforms.iter().map(|&id| transform_case(context.records.record(id))).collect()
}

fn transform_case(transform: td_records::Record) -> Result<String> {
    let node = match transform.def("Opcode")?.string("SDClass")? {
        "SDNode" => "SDNode *N = V.getNode();".into(),
        class => format!("{class} *N = cast<{class}>(V.getNode());"),
    };
    Ok(format!(
        "{{ // {}\n    {node}\n{}\n  }}",
        Comment(transform.name()),
        transform.string("XFormFunction")?
    ))
}

fn type_lookup(context: &Context, numbering: &Numbering, out: &mut CppWriter) {
    let mut cases: Vec<_> =
        numbering.types.iter().map(|&ty| context.modal_types.by_mode(ty)).zip(0..).collect();
    if cases.is_empty() {
        return;
    }
    cases.sort_unstable();
    function(out, "MVT", "getValueTypeForHwMode(unsigned Index) const", true, |out| {
        wln!(
            out,
            "  switch (Index) {{\n  default: llvm_unreachable(\"the matcher table has no such type\");"
        );
        for (choice, number) in cases {
            if let Some(&ty) = choice.as_uniform() {
                wln!(out, "  case {number}: return MVT::{};", context.types[ty].name);
                continue;
            }
            wln!(out, "  case {number}:\n    switch (HwMode) {{");
            match choice.exactly(HwModeId::DEFAULT) {
                Some(&ty) => wln!(out, "    default: return MVT::{};", context.types[ty].name),
                None => wln!(out, "    default: return MVT();"),
            }
            for &(mode, ty) in choice.entries().iter().filter(|entry| entry.0 != HwModeId::DEFAULT) {
                let name = Comment(context.modes.name(mode));
                wln!(out, "    case {}: return MVT::{}; // {name}", mode.0, context.types[ty].name);
            }
            wln!(out, "    }}\n    break;");
        }
        wln!(out, "  }}");
    });
}

fn string_lookup<'s>(
    out: &mut CppWriter,
    name: &str,
    array: &str,
    strings: impl Iterator<Item = &'s String>,
) {
    function(out, "StringRef", &format!("{name}(unsigned Index)"), true, |out| {
        wln!(out, "  static const char *{array}[] = {{");
        strings.for_each(|text| wln!(out, "    \"{}\",", Escaped(text)));
        wln!(out, "  }};\n  return StringRef({array}[Index]);");
    });
}
