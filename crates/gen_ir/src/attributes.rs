//! `-gen-attrs`: the attributes of LLVM IR.

use cpp_writer::{CppWriter, LiteralBody, default_macro, w, wln};
use gen_api::{Job, Output};
use td_records::{Record, Records};
use td_source::{Error, Result};

/// The classes whose defs are numbered, in the order of their numbers.
const NUMBERED: [&str; 5] = ["EnumAttr", "TypeAttr", "IntAttr", "ConstantRangeAttr", "ConstantRangeListAttr"];

type Kind<'r> = (&'static str, Vec<Record<'r>>);

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    let (records, out) = (job.records, &mut out.main);
    let kinds: Vec<Kind> =
        NUMBERED.into_iter().map(|class| Ok((class, records.defs_of(class)?))).collect::<Result<_>>()?;
    check_kinds(records)?;
    out.banner("IR attributes", records.input_name());
    out.section("GET_ATTR_NAMES", |out| write_names(out, records, &kinds))?;
    out.section("GET_ATTR_ENUM", |out| write_numbers(out, &kinds));
    out.section("GET_ATTR_COMPAT_FUNC", |out| write_inlining_rules(out, records))?;
    out.section("GET_ATTR_PROP_TABLE", |out| write_properties(out, &kinds))
}

/// An attribute of no kind would be in no table, and one of two kinds would get two numbers.
fn check_kinds(records: &Records) -> Result<()> {
    let kinds = [&NUMBERED[..], &["StrBoolAttr", "ComplexStrAttr"]].concat();
    let misfit = |attribute: &Record| kinds.iter().filter(|kind| attribute.is_a(kind)).count() != 1;
    let error = |attribute: Record| {
        attribute.error(format!("the attribute `{attribute}` must be of exactly one of {}", kinds.join(", ")))
    };
    Error::if_any(records.defs_of_optional("Attr").into_iter().filter(misfit).map(error).collect())
}

fn write_names(out: &mut CppWriter, records: &Records, kinds: &[Kind]) -> Result<()> {
    default_macro(out, "ATTRIBUTE_ALL", "(FIRST, SECOND)");
    for (name, attributes) in [
        ("ATTRIBUTE_ENUM", kinds.iter().flat_map(|(_, defs)| defs).copied().collect()),
        ("ATTRIBUTE_STRBOOL", records.defs_of("StrBoolAttr")?),
        ("ATTRIBUTE_COMPLEXSTR", records.defs_of("ComplexStrAttr")?),
    ] {
        default_macro(out, name, "(FIRST, SECOND) ATTRIBUTE_ALL(FIRST, SECOND)");
        for attribute in attributes {
            wln!(out, "{name}({attribute},{})", attribute.string("AttrString")?);
        }
        wln!(out, "#undef {name}\n");
    }
    wln!(out, "#undef ATTRIBUTE_ALL");
    Ok(())
}

fn write_numbers(out: &mut CppWriter, kinds: &[Kind]) {
    let mut last = 0;
    for (class, attributes) in kinds {
        wln!(out, "First{class} = {},", last + 1);
        for attribute in attributes {
            last += 1;
            wln!(out, "{attribute} = {last},");
        }
        wln!(out, "Last{class} = {last},");
    }
}

fn write_inlining_rules(out: &mut CppWriter, records: &Records) -> Result<()> {
    wln!(out, "static inline bool hasCompatibleFnAttrs(const Function &Caller, const Function &Callee) {{");
    wln!(out, "  bool Ret = true;");
    for rule in records.defs_of("CompatRule")? {
        w!(out, "  Ret &= {}(Caller, Callee", rule.string("CompatFunc")?);
        match rule.string("AttrName")? {
            "" => wln!(out, ");"),
            name => wln!(out, ", \"{}\");", LiteralBody(name)),
        }
    }
    wln!(out, "  return Ret;\n}}\n");
    wln!(out, "static inline void mergeFnAttrs(Function &Caller, const Function &Callee) {{");
    for rule in records.defs_of("MergeRule")? {
        wln!(out, "  {}(Caller, Callee);", rule.string("MergeFunc")?);
    }
    wln!(out, "}}");
    Ok(())
}

fn write_properties(out: &mut CppWriter, kinds: &[Kind]) -> Result<()> {
    let mut errors = Vec::new();
    wln!(out, "static const uint8_t AttrPropTable[] = {{");
    for (class, attributes) in kinds {
        for attribute in attributes {
            out.push_str("  0");
            for property in attribute.defs("Properties")? {
                let needed = match property.name() {
                    "IntersectAnd" => "EnumAttr",
                    "IntersectMin" => "IntAttr",
                    _ => class,
                };
                if needed != *class {
                    let message = format!(
                        "`{property}` is only for an `{needed}`, but `{attribute}` is of class `{class}`"
                    );
                    errors.push(attribute.error(message));
                }
                w!(out, " | AttributeProperty::{property}");
            }
            wln!(out, ", // {}", cpp_writer::Comment(attribute.name()));
        }
    }
    wln!(out, "}};");
    Error::if_any(errors)
}
