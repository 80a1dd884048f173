//! A decision tree as the bytes that `decodeInstruction` runs.

use cpp_writer::{CppWriter, put, wln};
use gen_api::Options;
use indexmap::{IndexMap, IndexSet};
use llvm_model::decoder::{Branch, Choice, Decoder, EncodingId, SoftFail};
use llvm_model::encodings::BitRange;
use llvm_model::predicates::conjunction;
use rustc_hash::FxBuildHasher;
use smallvec::{SmallVec, smallvec};

use super::operands::Routines;

/// Numbers the C++ of predicates and decoders in the order of their first use.
pub struct Numbering {
    /// By condition of the model.
    conditions: Vec<String>,
    pub routines: Routines,
    pub predicates: IndexSet<String, FxBuildHasher>,
    /// Indexes into the routines' code, each with the encoding that used it first.
    pub decoders: IndexMap<usize, EncodingId, FxBuildHasher>,
}

impl Numbering {
    pub fn new(target: &str, decoder: &Decoder, options: &Options) -> Self {
        Numbering {
            conditions: decoder.conditions.iter().map(|tests| conjunction(target, tests)).collect(),
            routines: Routines::write(decoder, options),
            predicates: IndexSet::default(),
            decoders: IndexMap::default(),
        }
    }

    fn predicate(&mut self, condition: usize) -> usize {
        let code = &self.conditions[condition];
        self.predicates.get_index_of(code).unwrap_or_else(|| self.predicates.insert_full(code.clone()).0)
    }
}

#[derive(Clone, Copy)]
enum DecoderOp {
    Width(usize),
    /// With the size of its contents.
    Scope(usize),
    Switch(BitRange),
    /// The last case of a switch has size 0.
    Case {
        value: u64,
        size: usize,
    },
    Check(BitRange, u64),
    Predicate(usize),
    SoftFail(SoftFail),
    Decode {
        opcode: u32,
        decoder: usize,
        encoding: EncodingId,
    },
}

impl DecoderOp {
    /// The operation's name, if it starts with one, and its numbers. Each is stored as ULEB128; a field's width is a
    /// plain byte, which comes to the same.
    fn parts(self) -> (Option<&'static str>, SmallVec<[u64; 3]>) {
        match self {
            DecoderOp::Width(width) => (None, smallvec![width as u64]),
            DecoderOp::Scope(size) => (Some("OPC_Scope"), smallvec![size as u64]),
            DecoderOp::Switch(field) => {
                (Some("OPC_SwitchField"), smallvec![field.low as u64, field.width as u64])
            }
            DecoderOp::Case { value, size } => (None, smallvec![value, size as u64]),
            DecoderOp::Check(field, value) => {
                (Some("OPC_CheckField"), smallvec![field.low as u64, field.width as u64, value])
            }
            DecoderOp::Predicate(number) => (Some("OPC_CheckPredicate"), smallvec![number as u64]),
            DecoderOp::SoftFail(masks) => {
                (Some("OPC_SoftFail"), smallvec![masks.should_be_zero, masks.should_be_one])
            }
            DecoderOp::Decode { opcode, decoder, .. } => {
                (Some("OPC_Decode"), smallvec![opcode.into(), decoder as u64])
            }
        }
    }

    fn size(self) -> usize {
        let (name, numbers) = self.parts();
        usize::from(name.is_some())
            + numbers.iter().map(|number| (number | 1).ilog2() as usize / 7 + 1).sum::<usize>()
    }
}

pub struct Program {
    /// Each with its depth of nesting.
    steps: Vec<(DecoderOp, usize)>,
    size: usize,
}

struct Compiler<'c, 'r> {
    program: Program,
    model: &'c Decoder<'r>,
    numbering: &'c mut Numbering,
}

impl Compiler<'_, '_> {
    fn push(&mut self, step: DecoderOp, depth: usize) {
        self.program.steps.push((step, depth));
        self.program.size += step.size();
    }

    /// A step that holds the size of the code after it.
    fn sized(&mut self, depth: usize, head: impl Fn(usize) -> DecoderOp, body: impl FnOnce(&mut Self)) {
        let (position, start) = (self.program.steps.len(), self.program.size);
        self.program.steps.push((head(0), depth));
        body(self);
        let step = head(self.program.size - start);
        self.program.steps[position].0 = step;
        self.program.size += step.size();
    }

    fn choice(&mut self, choice: &Choice, depth: usize) {
        let Some((last, earlier)) = choice.split_last() else { return };
        for branch in earlier {
            self.sized(depth, DecoderOp::Scope, |this| this.branch(branch, depth + 1));
        }
        self.branch(last, depth);
    }

    fn branch(&mut self, branch: &Branch, depth: usize) {
        match branch {
            Branch::Leaf { encoding, checks } => self.leaf(*encoding, checks, depth),
            Branch::Switch { field, cases } if cases.len() == 1 => {
                self.push(DecoderOp::Check(*field, cases[0].0), depth);
                self.choice(&cases[0].1, depth);
            }
            Branch::Switch { field, cases } => {
                self.push(DecoderOp::Switch(*field), depth);
                for (index, &(value, ref body)) in cases.iter().enumerate() {
                    let head = |size| DecoderOp::Case {
                        value,
                        size: if index + 1 == cases.len() { 0 } else { size },
                    };
                    self.sized(depth, head, |this| this.choice(body, depth + 1));
                }
            }
        }
    }

    fn leaf(&mut self, id: EncodingId, checks: &[(BitRange, u64)], depth: usize) {
        let encoding = &self.model.encodings[id as usize];
        if let Some(condition) = encoding.condition {
            let number = self.numbering.predicate(condition);
            self.push(DecoderOp::Predicate(number), depth);
        }
        checks.iter().for_each(|&(field, value)| self.push(DecoderOp::Check(field, value), depth));
        if let Some(masks) = encoding.soft_fail {
            self.push(DecoderOp::SoftFail(masks), depth);
        }
        let entry = self.numbering.decoders.entry(self.numbering.routines.of_recipe[encoding.recipe]);
        let decoder = entry.index();
        entry.or_insert(id);
        self.push(DecoderOp::Decode { opcode: encoding.opcode.0, decoder, encoding: id }, depth);
    }
}

impl Program {
    pub fn compile(tree: &Choice, width: Option<usize>, model: &Decoder, numbering: &mut Numbering) -> Self {
        let mut compiler = Compiler { program: Program { steps: Vec::new(), size: 0 }, model, numbering };
        if let Some(width) = width {
            compiler.push(DecoderOp::Width(width), 0);
        }
        compiler.choice(tree, 0);
        compiler.program
    }

    pub fn write(&self, out: &mut CppWriter, name: &str, model: &Decoder) {
        wln!(out, "static const uint8_t {name}[{}] = {{", self.size);
        let mut offset = 0;
        for &(step, depth) in &self.steps {
            out.indent(2 + depth);
            let (operation, numbers) = step.parts();
            if let Some(operation) = operation {
                put!(out, operation, ", ");
            }
            for mut number in numbers {
                while number >= 0x80 {
                    put!(out, number as u8 | 0x80, ", ");
                    number >>= 7;
                }
                put!(out, number, ", ");
            }
            put!(out, "// ", offset, ": ");
            describe(out, step, model);
            out.push('\n');
            offset += step.size();
        }
        wln!(out, "}};\n");
    }
}

fn describe(out: &mut CppWriter, step: DecoderOp, model: &Decoder) {
    let field =
        |out: &mut CppWriter, BitRange { low, width }| put!(out, "Inst{", low + width - 1, "...", low, "}");
    match step {
        DecoderOp::Width(width) => put!(out, width, "-bit instructions"),
        DecoderOp::Scope(_) => out.push_str("try first"),
        DecoderOp::Switch(range) => field(out, range),
        DecoderOp::Case { value, .. } => put!(out, "case ", value),
        DecoderOp::Check(range, value) => {
            field(out, range);
            put!(out, " == ", value);
        }
        DecoderOp::Predicate(number) => put!(out, "predicate ", number),
        DecoderOp::SoftFail(_) => out.push_str("bits that should be 0, and 1"),
        DecoderOp::Decode { decoder, encoding, .. } => {
            put!(out, model.encodings[encoding as usize].name, ", by decoder ", decoder);
        }
    }
}
