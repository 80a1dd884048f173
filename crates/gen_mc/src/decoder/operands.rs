//! The C++ that extracts an encoding's operands and appends them to the `MCInst`.

use std::fmt;

use cpp_writer::{CppWriter, put, w};
use gen_api::Options;
use indexmap::IndexSet;
use llvm_model::decoder::{Decoder, OperandStep, Reading, Recipe};
use llvm_model::encodings::Piece;
use rustc_hash::FxBuildHasher;

/// The name of the function that decodes an operand; empty for a plain immediate.
pub struct Function<'r>(pub Reading<'r>);

impl fmt::Display for Function<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            Reading::Immediate => Ok(()),
            Reading::Method(name) => f.write_str(name),
            Reading::Class(class) => write!(f, "Decode{class}RegisterClass"),
            Reading::ClassByMode(class) => write!(f, "Decode{class}RegClassByHwMode"),
        }
    }
}

/// Recipes with the same code share it.
pub struct Routines {
    pub code: IndexSet<String, FxBuildHasher>,
    /// Indexes into `code`.
    pub of_recipe: Vec<usize>,
}

impl Routines {
    pub fn write(decoder: &Decoder, options: &Options) -> Self {
        let indent = if options.use_fn_table_in_decode_to_mcinst { "  " } else { "    " };
        let (mut code, mut out) = (IndexSet::<String, _>::default(), CppWriter::new());
        let write = |recipe: &Recipe| {
            out.clear();
            match recipe {
                Recipe::Method { name, complete } => {
                    write_call(&mut out, indent, Function(Reading::Method(name)), "insn", *complete)
                }
                Recipe::Operands(steps) => steps.iter().for_each(|step| write_step(&mut out, indent, step)),
            }
            code.get_index_of(&*out).unwrap_or_else(|| code.insert_full(out.to_string()).0)
        };
        let of_recipe = decoder.recipes.iter().map(write).collect();
        Routines { code, of_recipe }
    }
}

fn write_step(out: &mut CppWriter, indent: &str, step: &OperandStep) {
    let function = Function(step.reading);
    match (&step.pieces[..], step.constant) {
        ([], None) => {
            w!(out, "{indent}if (!Check(S, {function}(MI, Decoder)))\n");
            return put!(out, indent, "  return MCDisassembler::Fail;\n");
        }
        ([piece], None | Some(0)) => write_extraction(out, indent, "=", piece),
        (pieces, constant) => {
            w!(out, "{indent}tmp = {:#x};\n", constant.unwrap_or(0));
            pieces.iter().for_each(|piece| write_extraction(out, indent, "|=", piece));
        }
    }
    match step.reading {
        Reading::Immediate => put!(out, indent, "MI.addOperand(MCOperand::createImm(tmp));\n"),
        _ => write_call(out, indent, function, "tmp", step.complete),
    }
}

fn write_extraction(out: &mut CppWriter, indent: &str, operator: &str, piece: &Piece) {
    put!(out, indent, "tmp ", operator, " fieldFromInstruction(insn, ", piece.at, ", ", piece.width, ")");
    if piece.from != 0 {
        put!(out, " << ", piece.from);
    }
    out.push_str(";\n");
}

fn write_call(out: &mut CppWriter, indent: &str, function: Function, bits: &str, complete: bool) {
    put!(out, indent, "if (!Check(S, ");
    w!(out, "{function}");
    put!(out, "(MI, ", bits, ", Address, Decoder))) { ");
    put!(out, if complete { "" } else { "DecodeComplete = false; " }, "return MCDisassembler::Fail; }\n");
}
