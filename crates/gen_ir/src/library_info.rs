//! `-gen-target-library-info`: the library functions that the optimiser knows.

use cpp_writer::{Comment, CppWriter, SequenceTable, StringPool, wln};
use gen_api::defs::defs_in_written_order;
use gen_api::{Job, Output};
use td_records::{Record, Records};
use td_source::{Result, bail, collect_all};

use crate::function_names::add_function_name;

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    let (records, out) = (job.records, &mut out.main);
    let functions = defs_in_written_order(records, "TargetLibCall")?;
    let mut pool = StringPool::new();
    let names =
        collect_all(functions.iter().map(|&def| add_function_name(&mut pool, def, def.string("String")?)))?;
    let rows = functions.len() + 1;

    out.banner("Known library functions", records.input_name());
    out.section("GET_TARGET_LIBRARY_INFO_ENUM", |out| {
        wln!(out, "enum LibFunc : unsigned {{\n  NotLibFunc = 0,");
        functions.iter().for_each(|function| wln!(out, "  LibFunc_{function},"));
        let first = functions.first().map_or("NotLibFunc".into(), |first| format!("LibFunc_{first}"));
        wln!(out, "  NumLibFuncs,\n  End_LibFunc = NumLibFuncs,\n  Begin_LibFunc = {first},\n}};");
    });
    out.section("GET_TARGET_LIBRARY_INFO_STRING_TABLE", |out| {
        let class = "TargetLibraryInfoImpl::";
        pool.write_member_table(out, class, "StandardNamesStrTable", false, job.options.long_string_literals);
        wln!(out, "const llvm::StringTable::Offset {class}StandardNamesOffsets[{rows}] = {{\n  0,");
        for (function, (offset, _)) in functions.iter().zip(&names) {
            wln!(out, "  {offset}, // {}", Comment(function.name()));
        }
        wln!(out, "}};\nconst uint8_t {class}StandardNamesSizeTable[{rows}] = {{\n  0,");
        names.iter().for_each(|(_, length)| wln!(out, "  {length},"));
        wln!(out, "}};");
    });
    out.section("GET_TARGET_LIBRARY_INFO_IMPL_DECL", |out| {
        wln!(out, "LLVM_ABI static const llvm::StringTable StandardNamesStrTable;");
        wln!(out, "LLVM_ABI static const llvm::StringTable::Offset StandardNamesOffsets[{rows}];");
        wln!(out, "LLVM_ABI static const uint8_t StandardNamesSizeTable[{rows}];");
    });
    out.section("GET_TARGET_LIBRARY_INFO_SIGNATURE_TABLE", |out| write_signatures(out, records, &functions))
}

fn write_signatures(out: &mut CppWriter, records: &Records, functions: &[Record]) -> Result<()> {
    let mut signatures = vec![vec!["Void"]];
    for function in functions {
        let types = function.optional_def("ReturnType")?.into_iter().chain(function.defs("ArgumentTypes")?);
        signatures.push(types.map(Record::name).collect());
    }
    let table = SequenceTable::new(signatures.iter().map(Vec::as_slice), Some("NoFuncArgType"));
    if table.len() > 1 << 16 {
        bail!(records, "the signatures take {} entries, too many for 16-bit offsets", table.len());
    }

    wln!(out, "enum FuncArgTypeID : char {{\n  NoFuncArgType = 0,");
    defs_in_written_order(records, "FuncArgType")?.iter().for_each(|ty| wln!(out, "  {ty},"));
    wln!(out, "}};\nstatic const FuncArgTypeID SignatureTable[] = {{");
    table.write(out, "NoFuncArgType", |out, ty| out.push_str(ty));
    wln!(out, "}};\nstatic const uint16_t SignatureOffset[] = {{");
    for (row, name) in ["NotLibFunc"].into_iter().chain(functions.iter().map(|def| def.name())).enumerate() {
        wln!(out, "  {}, // {}", table.offset(row), Comment(name));
    }
    wln!(out, "}};");
    Ok(())
}
