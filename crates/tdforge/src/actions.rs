//! Every action. A new backend is one module and one row here.

use std::sync::OnceLock;

use gen_api::Generate;

use crate::Backend;

#[doc(hidden)]
pub struct Action {
    pub flag: &'static str,
    /// What it writes.
    pub help: &'static str,
    pub generate: Generate,
    /// A fork's own, which runs in the place of that.
    pub own: Option<Backend>,
    /// If not, `verify` compares bytes.
    pub writes_cpp: bool,
    /// Those of the files that it writes beside the main one.
    pub extra_suffixes: &'static [&'static str],
}

const fn action(flag: &'static str, help: &'static str, generate: Generate) -> Action {
    Action { flag, help, generate, own: None, writes_cpp: true, extra_suffixes: &[] }
}

const fn text_action(flag: &'static str, help: &'static str, generate: Generate) -> Action {
    Action { writes_cpp: false, ..action(flag, help, generate) }
}

impl Action {
    /// Whether its format belongs to a release. A listing of records does not.
    pub fn needs_served_release(&self) -> bool {
        self.flag.starts_with("gen-") && self.flag != "gen-ctags"
    }

    /// The action whose sources in an LLVM tree it stands for. A fork's own stands only for the evaluator.
    pub fn stock_flag(&self) -> &'static str {
        if self.own.is_some() { "null-backend" } else { self.flag }
    }

    const fn with_files(self, extra_suffixes: &'static [&'static str]) -> Action {
        Action { extra_suffixes, ..self }
    }
}

static ADDED: OnceLock<Vec<Action>> = OnceLock::new();

pub fn add(actions: &[crate::Action]) {
    let adopt = |its: &crate::Action| Action {
        own: Some(its.backend),
        ..action(its.flag.trim_start_matches('-'), its.help, gen_dump::plain::nothing)
    };
    ADDED.get_or_init(|| actions.iter().map(adopt).collect());
}

/// Ours and a fork's. The first is the default.
pub fn all() -> impl Iterator<Item = &'static Action> + Clone {
    let added = ADDED.get().map_or(&[][..], Vec::as_slice);
    let ours = ACTIONS.iter().map(|ours| added.iter().find(|its| its.flag == ours.flag).unwrap_or(ours));
    ours.chain(added.iter().filter(|its| ACTIONS.iter().all(|ours| ours.flag != its.flag)))
}

/// The first is the default.
#[rustfmt::skip]
pub const ACTIONS: &[Action] = &[
    text_action("print-records", "Every class and def (the default)",
        gen_dump::plain::records),
    text_action("print-detailed-records", "Every class and def, with the places that set their fields",
        gen_dump::detailed::generate),
    text_action("dump-json", "Every def, as JSON",
        gen_dump::json::generate),
    text_action("print-enums", "The names of the defs of `-class`",
        gen_dump::plain::enums),
    text_action("print-sets", "The members of each def of class `Set`",
        gen_dump::plain::sets),
    text_action("null-backend", "Nothing: only evaluate and check",
        gen_dump::plain::nothing),
    action("gen-register-info", "Registers, register classes and sub-register indices",
        gen_target::register_info::generate).with_files(&gen_target::register_info::SUFFIXES),
    action("gen-emitter", "The instruction encoder",
        gen_mc::emitter::generate),
    action("gen-searchable-tables", "Generic tables and their lookup functions",
        gen_tables::searchable::generate),
    action("gen-asm-matcher", "The assembler's instruction matcher",
        gen_mc::asm_matcher::generate),
    action("gen-asm-writer", "The instruction printer",
        gen_mc::asm_writer::generate),
    action("gen-disassembler", "The instruction decoder",
        gen_mc::decoder::generate),
    action("gen-compress-inst-emitter", "Conversion to and from compressed instructions",
        gen_mc::compress::generate),
    action("gen-pseudo-lowering", "Expansion of simple pseudo instructions",
        gen_mc::pseudo_lowering::generate),
    action("gen-x86-instr-mapping", "X86: maps between related instructions",
        gen_mc::x86::instr_mapping::generate),
    action("gen-x86-fold-tables", "X86: register and memory forms of instructions",
        gen_mc::x86::fold_tables::generate),
    action("gen-x86-mnemonic-tables", "X86: tests for an instruction's mnemonic",
        gen_mc::x86::mnemonic_tables::generate),
    action("gen-dag-isel", "The SelectionDAG instruction selector",
        gen_sdag::dag_isel::generate),
    action("gen-fast-isel", "The FastISel instruction selector",
        gen_sdag::fast_isel::generate),
    action("gen-instr-info", "Instruction numbers, descriptions and mappings",
        gen_target::instr_info::generate),
    text_action("gen-instr-docs", "A reStructuredText page of instructions",
        gen_target::instr_docs::generate),
    action("gen-subtarget", "Features, processors and scheduling models",
        gen_subtarget::subtarget::generate),
    action("gen-sd-node-info", "The target's SelectionDAG nodes",
        gen_sdag::sd_node_info::generate),
    action("gen-callingconv", "Calling conventions",
        gen_target::calling_conv::generate),
    action("gen-register-bank", "Register banks",
        gen_gisel::register_bank::generate),
    action("gen-dfa-packetizer", "The automaton that packs VLIW bundles",
        gen_subtarget::automata::packetizer::generate),
    action("gen-macro-fusion-pred", "Tests for instruction pairs that fuse",
        gen_subtarget::macro_fusion::generate),
    action("gen-exegesis", "Performance counters for llvm-exegesis",
        gen_subtarget::exegesis::generate),
    action("gen-global-isel", "The GlobalISel instruction selector",
        gen_gisel::selector::generate),
    action("gen-global-isel-combiner", "GlobalISel combiners",
        gen_gisel::combiner::generate),
    action("gen-intrinsic-enums", "Intrinsic numbers",
        gen_ir::intrinsics::enums),
    action("gen-intrinsic-impl", "Intrinsic names, types and attributes",
        gen_ir::intrinsics::implementation),
    action("gen-attrs", "IR attributes",
        gen_ir::attributes::generate),
    action("gen-vt", "Value types",
        gen_ir::value_types::generate),
    action("gen-runtime-libcalls", "Runtime library calls",
        gen_ir::libcalls::generate),
    action("gen-target-library-info", "Known library functions",
        gen_ir::library_info::generate),
    action("gen-target-features", "Features and processors, for the target parser",
        gen_subtarget::target_parser::features::generate),
    action("gen-arm-target-def", "ARM and AArch64: architectures, processors and extensions",
        gen_subtarget::target_parser::arm::generate),
    action("gen-riscv-target-def", "RISC-V: processors, profiles and extensions",
        gen_subtarget::target_parser::riscv::generate),
    action("gen-directive-decl", "OpenMP and OpenACC directives: declarations",
        gen_tables::directives::declarations),
    action("gen-directive-impl", "OpenMP and OpenACC directives: definitions",
        gen_tables::directives::definitions),
    action("gen-dxil-operation", "DXIL operations",
        gen_ir::dxil::generate),
    action("gen-opt-parser-defs", "A command-line option table",
        gen_tables::options::table::generate),
    text_action("gen-opt-rst", "A reStructuredText page of command-line options",
        gen_tables::options::rst::generate),
    action("gen-automata", "Generic automata",
        gen_subtarget::automata::generic::generate),
    text_action("gen-ctags", "A tags file for editors",
        gen_dump::ctags::generate),
];
