//! `-gen-dxil-operation`: the operations of DirectX's intermediate language.

use cpp_writer::{CppWriter, SequenceTable, default_macro, w, wln};
use gen_api::defs::{clash, sorted_by};
use gen_api::{Job, Output};
use itertools::Itertools;
use td_records::{Record, Records};
use td_source::{Error, Result, bail, collect_all};

type Version = (i64, i64);

struct Operation<'r> {
    def: Record<'r>,
    opcode: i64,
    class: Record<'r>,
    /// The result, then the arguments.
    types: Vec<Record<'r>>,
    /// The position in `types` that tells overloads apart.
    overloaded: Option<usize>,
    /// Initialisers that give a mask for each version.
    overloads: String,
    stages: String,
}

fn version(def: Record) -> Result<Version> {
    Ok((def.int("Major")?, def.int("Minor")?))
}

/// The records in a field that hold from some version on, oldest first.
fn by_version<'r>(operation: Record<'r>, field: &str) -> Result<Vec<(Version, Record<'r>)>> {
    sorted_by(operation.defs(field)?, |def| version(def.def("dxil_version")?))
}

fn versioned_masks(rows: &[(Version, String)]) -> String {
    format!(
        "{{{}}}",
        rows.iter().map(|((major, minor), mask)| format!("{{{{{major}, {minor}}}, {mask}}}")).join(", ")
    )
}

impl<'r> Operation<'r> {
    fn read(def: Record<'r>) -> Result<Self> {
        let class = def.def("OpClass")?;
        if class.name() == "UnknownOpClass" {
            bail!(def, "the operation `{def}` needs an `OpClass`");
        }
        let mut types = def.defs("arguments")?;
        types.insert(0, def.def("result")?);
        let mut variable = Vec::new();
        for (position, ty) in types.iter().enumerate() {
            if ty.int("isOverload")? != 0 {
                variable.push(position);
            }
        }
        if !variable.iter().map(|&position| types[position]).all_equal() {
            bail!(def, "`{def}` has several different overloaded types, but an operation can have only one");
        }
        // An argument is preferred to the result.
        let overloaded = variable.iter().find(|&&position| position > 0).or(variable.first()).copied();
        let (overloads, stages) = (overload_masks(def)?, stage_masks(def)?);
        Ok(Operation { def, opcode: def.int("OpCode")?, class, types, overloaded, overloads, stages })
    }
}

fn overload_masks(operation: Record) -> Result<String> {
    const NONE: &str = "OverloadKind::UNDEFINED";
    let kind = |ty: Record| {
        let scalar = ["ResRet", "CBufRet"].iter().find_map(|wrapper| ty.name().strip_prefix(wrapper));
        Ok(match scalar.unwrap_or(ty.name()) {
            "HalfTy" => "OverloadKind::HALF",
            "FloatTy" => "OverloadKind::FLOAT",
            "DoubleTy" => "OverloadKind::DOUBLE",
            "Int1Ty" => "OverloadKind::I1",
            "Int8Ty" => "OverloadKind::I8",
            "Int16Ty" => "OverloadKind::I16",
            "Int32Ty" => "OverloadKind::I32",
            "Int64Ty" => "OverloadKind::I64",
            _ => {
                bail!(operation, "`{operation}` cannot be overloaded on `{ty}`, which is not a numeric type")
            }
        })
    };
    let mut rows = Vec::new();
    for (version, overloads) in by_version(operation, "overloads")? {
        let kinds = collect_all(overloads.defs("overload_types")?.into_iter().map(kind))?;
        rows.push((version, if kinds.is_empty() { NONE.into() } else { kinds.join(" | ") }));
    }
    if rows.is_empty() {
        rows.push(((1, 0), NONE.into()));
    }
    Ok(versioned_masks(&rows))
}

fn stage_masks(operation: Record) -> Result<String> {
    let mut rows = Vec::new();
    for (version, stages) in by_version(operation, "stages")? {
        let mask =
            stages.defs("shader_stages")?.iter().map(|stage| format!("ShaderKind::{stage}")).join(" | ");
        rows.push((version, mask));
    }
    if rows.is_empty() || rows.iter().any(|(_, mask)| mask.is_empty()) {
        let message = format!("`{operation}` must list the shader stages that it is valid in");
        return Err(operation.field_error("stages", message).into());
    }
    Ok(versioned_masks(&rows))
}

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    let (records, out) = (job.records, &mut out.main);
    let mut operations = collect_all(records.defs_of("DXILOp")?.into_iter().map(Operation::read))?;
    operations.sort_by_key(|operation| operation.opcode);
    let repeats = operations.iter().tuple_windows().filter(|(a, b)| a.opcode == b.opcode);
    let error = |(a, b): (&Operation, &Operation)| {
        clash(a.def, b.def, format!("`{}` and `{}` both have the opcode {}", a.def, b.def, a.opcode))
    };
    Error::if_any(repeats.map(error).collect())?;

    out.banner("DXIL operations", records.input_name());
    let versions = collect_all(records.defs_of("Version")?.into_iter().map(version))?;
    write_list(out, "DXIL_VERSION", versions.iter().map(|(major, minor)| format!("{major}, {minor}")));
    write_list(out, "DXIL_OPCODE", operations.iter().map(|it| format!("{}, {}", it.opcode, it.def)));
    write_list(out, "DXIL_OPCLASS", records.defs_of("DXILOpClass")?);
    write_list(out, "DXIL_OP_PARAM_TYPE", records.defs_of("DXILOpParamType")?);
    let attributes = records.defs_of("DXILAttribute")?;
    write_list(out, "DXIL_ATTRIBUTE", &attributes);
    write_list(out, "DXIL_OP_ATTRIBUTES", attribute_rows(&operations, &attributes)?);

    default_macro(out, "DXIL_OP_FUNCTION_TYPE", "(OpCode, RetType, ...)");
    for Operation { def, types, .. } in &operations {
        w!(out, "DXIL_OP_FUNCTION_TYPE(dxil::OpCode::{def}");
        types.iter().for_each(|ty| w!(out, ", dxil::OpParamType::{ty}"));
        out.push_str(if types.len() == 1 { ", )\n" } else { ")\n" });
    }
    wln!(out, "#undef DXIL_OP_FUNCTION_TYPE\n");

    let selectors = collect_all(records.defs_of("IntrinArgSelectType")?.into_iter().map(selector_name))?;
    write_list(out, "DXIL_OP_INTRINSIC_ARG_SELECT_TYPE", selectors);
    write_list(out, "DXIL_OP_INTRINSIC", intrinsic_rows(&operations)?);
    out.section_late_undef("DXIL_OP_OPERATION_TABLE", |out| {
        write_stages(out, records)?;
        write_properties(out, &operations, job);
        Ok(())
    })
}

/// One use of a macro for each row, if the macro is defined.
fn write_list(out: &mut CppWriter, name: &str, rows: impl IntoIterator<Item = impl std::fmt::Display>) {
    out.section_late_undef(name, |out| rows.into_iter().for_each(|row| wln!(out, "{name}({row})")));
}

fn attribute_rows(operations: &[Operation], attributes: &[Record]) -> Result<Vec<String>> {
    let mut rows = Vec::new();
    for operation in operations {
        for ((major, minor), set) in by_version(operation.def, "attributes")? {
            let present = set.defs("fn_attrs")?;
            let flags =
                attributes.iter().map(|it| if present.contains(it) { ", true" } else { ", false" }).join("");
            rows.push(format!("dxil::OpCode::{}, {major}, {minor}{flags}", operation.def));
        }
    }
    Ok(rows)
}

fn without_prefix<'r>(def: Record<'r>, prefix: &str) -> Result<&'r str> {
    def.name()
        .strip_prefix(prefix)
        .ok_or_else(|| def.error(format!("the name of `{def}` must start with `{prefix}`")).into())
}

fn selector_name<'r>(selector: Record<'r>) -> Result<&'r str> {
    without_prefix(selector, "IntrinArgSelect_")
}

fn intrinsic_rows(operations: &[Operation]) -> Result<Vec<String>> {
    let mut rows = Vec::new();
    for operation in operations {
        for mapping in operation.def.defs("intrinsics")? {
            let intrinsic = without_prefix(mapping.def("intrinsic")?, "int_")?;
            let mut row = CppWriter::new();
            w!(row, "dxil::OpCode::{}, Intrinsic::{intrinsic}, ", operation.def);
            for argument in mapping.defs("arg_selects")? {
                let (selector, value) =
                    (selector_name(argument.def("type")?)?, argument.int("value")? as i32);
                w!(row, "(IntrinArgSelect{{IntrinArgSelect::Type::{selector}, {value}}}), ");
            }
            rows.push(row.into_string());
        }
    }
    Ok(rows)
}

fn write_stages(out: &mut CppWriter, records: &Records) -> Result<()> {
    let mut stages = records.defs_of("DXILShaderStage")?;
    stages.sort_by_key(|stage| stage.name());
    if let Some(extra) = stages.get(31) {
        bail!(extra, "there are {} shader stages, but a mask holds at most 31", stages.len());
    }
    wln!(out, "enum ShaderKind : uint{}_t {{", (stages.len() + 1).next_power_of_two().max(8));
    let mut shift = 0;
    for stage in &stages {
        match stage.name() {
            "removed" => wln!(out, "  removed = 0,"),
            "all_stages" => wln!(out, "  all_stages = {:#X},", (1u32 << stages.len()) - 1),
            name => {
                shift += 1;
                wln!(out, "  {name} = 1 << {shift},");
            }
        }
    }
    wln!(out, "}};\n");
    Ok(())
}

fn write_properties(out: &mut CppWriter, operations: &[Operation], job: &Job) {
    let long_literals = job.options.long_string_literals;
    let names = SequenceTable::of_strings(operations.iter().map(|it| it.def.name().as_bytes()));
    let classes = SequenceTable::of_strings(operations.iter().map(|it| it.class.name().as_bytes()));
    wln!(out, "static const OpCodeProperty *getOpCodeProperty(dxil::OpCode Op) {{");
    wln!(out, "  static const OpCodeProperty OpCodeProps[] = {{");
    for (row, Operation { def, class, overloads, stages, overloaded, .. }) in operations.iter().enumerate() {
        w!(
            out,
            "    {{ dxil::OpCode::{def}, {}, OpCodeClass::{class}, {}, ",
            names.offset(row),
            classes.offset(row)
        );
        wln!(out, "{overloads}, {stages}, {} }},", overloaded.map_or(-1, |position| position as i64));
    }
    out.push_str(
        "  };
  OpCodeProperty TmpProp;
  TmpProp.OpCode = Op;
  const OpCodeProperty *Prop = llvm::lower_bound(
      OpCodeProps, TmpProp, [](const OpCodeProperty &A, const OpCodeProperty &B) { return A.OpCode < B.OpCode; });
  assert(Prop != std::end(OpCodeProps) && \"no operation has this opcode\");
  return Prop;
}

static const char *getOpCodeName(dxil::OpCode Op) {
",
    );
    names.write_strings(out, "  static const char DXILOpCodeNameTable[]", long_literals, job.release);
    wln!(out, "  auto *Prop = getOpCodeProperty(Op);\n  unsigned Index = Prop->OpCodeNameOffset;");
    wln!(out, "  return DXILOpCodeNameTable + Index;\n}}\n");
    wln!(out, "static const char *getOpCodeClassName(const OpCodeProperty &Prop) {{");
    classes.write_strings(out, "  static const char DXILOpCodeClassNameTable[]", long_literals, job.release);
    wln!(
        out,
        "  unsigned Index = Prop.OpCodeClassNameOffset;\n  return DXILOpCodeClassNameTable + Index;\n}}"
    );
}
