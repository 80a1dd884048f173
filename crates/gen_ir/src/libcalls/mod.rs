//! `-gen-runtime-libcalls`: the operations that code generation may turn into calls, and the functions that
//! provide them.

mod lookup;
mod systems;

use cpp_writer::{Comment, CppWriter, StringPool, wln};
use gen_api::{Job, Output};
use rustc_hash::FxHashMap;
use td_records::{Record, Records};
use td_source::{Result, bail, collect_all};

use crate::function_names::add_function_name;

struct Function<'r> {
    def: Record<'r>,
    symbol: &'r str,
    /// A position in [`Libcalls::operations`].
    provides: usize,
}

struct Libcalls<'r> {
    operations: Vec<Record<'r>>,
    /// By symbol. A function's number is its position plus one.
    functions: Vec<Function<'r>>,
    positions: FxHashMap<Record<'r>, usize>,
}

impl<'r> Libcalls<'r> {
    fn read(records: &'r Records) -> Result<Self> {
        let operations = records.defs_of("RuntimeLibcall")?;
        let numbers: FxHashMap<Record, usize> = operations.iter().copied().zip(0..).collect();
        let read = |def: Record<'r>| {
            let Some(&provides) = numbers.get(&def.def("Provides")?) else {
                bail!(def, "what `{def}` provides must be a def of class `RuntimeLibcall`");
            };
            Ok(Function { def, symbol: def.string("LibCallFuncName")?, provides })
        };
        let mut functions = collect_all(records.defs_of("RuntimeLibcallImpl")?.into_iter().map(read))?;
        if operations.len().max(functions.len()) > usize::from(u16::MAX) {
            bail!(records, "there are too many runtime library calls to number in 16 bits");
        }
        functions.sort_unstable_by_key(|function| (function.symbol, function.def.name()));
        let positions = functions.iter().map(|function| function.def).zip(0..).collect();
        Ok(Libcalls { operations, functions, positions })
    }

    fn write_enums(&self, out: &mut CppWriter) {
        wln!(out, "enum Libcall : unsigned short {{");
        for (number, operation) in self.operations.iter().enumerate() {
            wln!(out, "  {operation} = {number},");
        }
        wln!(out, "  UNKNOWN_LIBCALL = {}\n}};\n", self.operations.len());
        wln!(out, "enum LibcallImpl : unsigned short {{\n  Unsupported = 0,");
        for (function, number) in self.functions.iter().zip(1..) {
            wln!(out, "  impl_{} = {number}, // {}", function.def, Comment(function.symbol));
        }
        wln!(out, "}};\nconstexpr size_t NumLibcallImpls = {};", self.functions.len() + 1);
    }

    fn write_names(&self, out: &mut CppWriter, long_literals: bool) -> Result<()> {
        const CLASS: &str = "RTLIB::RuntimeLibcallsInfo::";
        let mut pool = StringPool::new();
        let names =
            collect_all(self.functions.iter().map(|it| add_function_name(&mut pool, it.def, it.symbol)))?;
        pool.write_member_table(out, CLASS, "RuntimeLibcallImplNameTable", true, long_literals);
        wln!(out, "const uint16_t {CLASS}RuntimeLibcallNameOffsetTable[] = {{\n  0,");
        for (Function { def, symbol, .. }, &(offset, _)) in self.functions.iter().zip(&names) {
            if offset > usize::from(u16::MAX) {
                bail!(
                    def,
                    "the name of `{def}` lies at offset {offset}, past the reach of the 16-bit name table"
                );
            }
            wln!(out, "  {offset}, // {}", Comment(symbol));
        }
        wln!(out, "}};\n\nconst uint8_t {CLASS}RuntimeLibcallNameSizeTable[] = {{\n  0,");
        names.iter().for_each(|(_, length)| wln!(out, "  {length},"));
        wln!(out, "}};\n\nconst RTLIB::Libcall llvm::{CLASS}ImplToLibcall[RTLIB::NumLibcallImpls] = {{");
        wln!(out, "  RTLIB::UNKNOWN_LIBCALL,");
        for function in &self.functions {
            let operation = self.operations[function.provides].string("Name")?;
            wln!(out, "  RTLIB::{operation}, // {}", Comment(function.symbol));
        }
        wln!(out, "}};");
        Ok(())
    }
}

pub fn generate(job: &Job, output: &mut Output) -> Result<()> {
    let (records, out) = (job.records, &mut output.main);
    let libcalls = Libcalls::read(records)?;
    out.banner("Runtime library calls", records.input_name());
    out.section("GET_RUNTIME_LIBCALL_ENUM", |out| {
        out.namespace("llvm", |out| out.namespace("RTLIB", |out| libcalls.write_enums(out)));
    });
    out.section("GET_INIT_RUNTIME_LIBCALL_NAMES", |out| {
        libcalls.write_names(out, job.options.long_string_literals)
    })?;
    lookup::write(out, &libcalls.functions);
    out.section("GET_RUNTIME_LIBCALLS_INFO", |out| {
        systems::write(out, records, &libcalls, &mut output.diagnostics)
    })
}
