//! The backends' options. Any of them is accepted with any action.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionKind {
    /// Takes `=true` or `=false`; alone it is true. Holds the default.
    Switch(bool),
    Number,
    Text,
    /// Comma-separated, and repeatable.
    List,
    /// One of these; the first is the default.
    Choice(&'static [&'static str]),
}

pub struct OptionSpec {
    pub flag: &'static str,
    pub kind: OptionKind,
    /// The actions that read it.
    pub action: &'static str,
    pub help: &'static str,
}

/// Declares [`Options`] and [`OPTIONS`] from one row per option.
macro_rules! options {
    ($($field:ident: $ty:ty = $flag:literal, $kind:expr, $action:literal, $help:literal;)+) => {
        #[derive(Clone, Debug)]
        pub struct Options {
            $(#[doc = $help] pub $field: $ty,)+
        }

        pub const OPTIONS: &[OptionSpec] =
            &[$(OptionSpec { flag: $flag, kind: $kind, action: $action, help: $help },)+];

        impl Default for Options {
            fn default() -> Self {
                Options { $($field: Setting::initial($kind),)+ }
            }
        }

        impl Options {
            /// Stores a value that has been checked against the option's kind.
            pub fn set(&mut self, flag: &str, value: &str) {
                match flag {
                    $($flag => self.$field.set(value),)+
                    _ => {}
                }
            }
        }
    };
}

use OptionKind::{Choice, List, Number, Switch, Text};

options! {
    long_string_literals: bool = "long-string-literals", Switch(true), "several",
        "Write string tables as literals, not as lists of characters";
    class: String = "class", Text, "print-enums",
        "The class whose defs to list";
    register_info_debug: bool = "register-info-debug", Switch(false), "gen-register-info",
        "Describe the register model on standard error";
    match_prefix: String = "match-prefix", Text, "gen-asm-matcher",
        "Match only instructions whose names start with this";
    asm_parser_number: usize = "asmparsernum", Number, "gen-asm-matcher",
        "Which of the target's AssemblyParsers to use";
    asm_writer_number: usize = "asmwriternum", Number, "gen-asm-writer",
        "Which of the target's AssemblyWriters to use";
    ignore_fully_defined_operands: bool = "ignore-fully-defined-operands", Switch(false), "gen-disassembler",
        "Leave out operands whose bits are all constant";
    ignore_non_decodable_operands: bool = "ignore-non-decodable-operands", Switch(false), "gen-disassembler",
        "Leave out operands that have no encoding, without an error";
    specialize_decoders_per_bitwidth: bool = "specialize-decoders-per-bitwidth", Switch(false), "gen-disassembler",
        "Write one decodeToMCInst for each instruction width";
    suppress_per_hwmode_duplicates: String = "suppress-per-hwmode-duplicates", Choice(&["O0", "O1", "O2"]),
        "gen-disassembler", "How far to avoid repeating instructions in each hardware mode's table";
    use_fn_table_in_decode_to_mcinst: bool = "use-fn-table-in-decode-to-mcinst", Switch(false), "gen-disassembler",
        "Dispatch decoders through a table of functions, not a switch";
    x86_exceptions: String = "x86-exceptions", Text, "gen-x86-fold-tables, gen-x86-instr-mapping",
        "A list of special cases to use in place of the built-in one";
    instrument_coverage: bool = "instrument-coverage", Switch(false), "gen-dag-isel",
        "Add tables that tell which pattern matched";
    omit_comments: bool = "omit-comments", Switch(false), "gen-dag-isel",
        "Leave the comments out of the matcher table";
    instr_info_expand_mi_operand_info: bool = "instr-info-expand-mi-operand-info", Switch(true), "gen-instr-info",
        "List the types of sub-operands, not of whole operands";
    sdnode_namespace: Option<String> = "sdnode-namespace", Text, "gen-sd-node-info",
        "The namespace of the target's nodes (default: the target's name and ISD)";
    warn_on_skipped_nodes: bool = "warn-on-skipped-nodes", Switch(true), "gen-sd-node-info",
        "Say why each node is left out";
    gisel_coverage_file: String = "gisel-coverage-file", Text, "gen-global-isel",
        "Warn about rules that this coverage file does not list";
    gisel_extended_llt: bool = "gisel-extended-llt", Switch(false), "gen-global-isel",
        "Tell integers from floats in the match table's types, also in a combiner's (LLVM 23)";
    instrument_gisel_coverage: bool = "instrument-gisel-coverage", Switch(false), "gen-global-isel",
        "Make the selector record which rules it uses";
    optimize_match_table: bool = "optimize-match-table", Switch(true), "gen-global-isel",
        "Share the checks that rules have in common";
    warn_on_skipped_patterns: bool = "warn-on-skipped-patterns", Switch(false), "gen-global-isel",
        "Say why each pattern is left out, and count the reasons";
    combiners: Vec<String> = "combiners", List, "gen-global-isel-combiner",
        "The combiners to write";
    gicombiner_debug_cxxpreds: bool = "gicombiner-debug-cxxpreds", Switch(false), "gen-global-isel-combiner",
        "Comment each C++ predicate with its context";
    gicombiner_debug_typeinfer: bool = "gicombiner-debug-typeinfer", Switch(false), "gen-global-isel-combiner",
        "Describe type inference on standard error";
    gicombiner_stop_after_parse: bool = "gicombiner-stop-after-parse", Switch(false), "gen-global-isel-combiner",
        "Describe the parsed rules and stop";
    intrinsic_prefix: String = "intrinsic-prefix", Text, "gen-intrinsic-enums",
        "Write the intrinsics of the target with this prefix";
}

trait Setting: Default {
    fn initial(_: OptionKind) -> Self {
        Self::default()
    }

    fn set(&mut self, value: &str);
}

impl Setting for bool {
    fn initial(kind: OptionKind) -> Self {
        kind == Switch(true)
    }

    fn set(&mut self, value: &str) {
        *self = value == "true";
    }
}

impl Setting for usize {
    fn set(&mut self, value: &str) {
        *self = value.parse().unwrap_or_default();
    }
}

impl Setting for String {
    fn initial(kind: OptionKind) -> Self {
        if let Choice([default, ..]) = kind { (*default).into() } else { String::new() }
    }

    fn set(&mut self, value: &str) {
        value.clone_into(self);
    }
}

impl Setting for Option<String> {
    fn set(&mut self, value: &str) {
        *self = Some(value.into());
    }
}

impl Setting for Vec<String> {
    fn set(&mut self, value: &str) {
        self.extend(value.split(',').map(str::to_owned));
    }
}
