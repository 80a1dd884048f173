//! Each difference between releases: a line of explanation, a name, and the release that brought it.

use crate::Release;

macro_rules! differences {
    ($($(#[$explanation:meta])+ $name:ident since $first:ident;)*) => {
        impl Release {
            $(
                $(#[$explanation])+
                #[inline]
                pub fn $name(self) -> bool {
                    self >= Release::$first
                }
            )*
        }
    };
}

// The language.
differences! {
    /// `!sort` and `!switch` exist.
    has_sort_and_switch since Llvm23;
    /// `let append` and `let prepend` exist.
    has_let_append since Llvm23;
    /// A top-level `let` names bits as `{3...0}`, not as `<3...0>`.
    writes_let_ranges_in_braces since Llvm23;
    /// An `int` for a parent multiclass's `bit` becomes a `bit`, which decides which anonymous records are shared.
    converts_parent_arguments since Llvm23;
    /// A `!cond` or `!foldl` of type `bit` is printed among bits without `{0}`.
    prints_bit_operators_bare since Llvm23;
}

// Registers, instructions and calling conventions.
differences! {
    /// Artificial members do not count when classes are inferred, compared or weighed.
    ignores_artificial_members since Llvm23;
    /// An inferred class whose short name is taken gets the long one.
    lengthens_taken_class_names since Llvm23;
    /// `BaseClassOrder` decides between classes of one size that could hold a sub-register.
    ranks_classes_by_base_order since Llvm23;
    /// A sub-register's offset and size have 32 bits, not 16.
    has_wide_sub_register_ranges since Llvm23;
    /// A register class has a `SpillStackID`.
    has_spill_stack_ids since Llvm23;
    /// `RegistersAreIntervals` makes each register's units consecutive, and the MC layer takes a table of them.
    has_unit_intervals since Llvm23;
    /// `RegisterByHwMode` exists.
    has_registers_by_hw_mode since Llvm23;
    /// The MC layer holds all that is known of register classes in one `MCRegisterClassStorage`.
    has_class_storage since Llvm23;
    /// The register tables for code generation are named after the target.
    prefixes_register_tables since Llvm23;
    /// The names of sub-register indices are offsets into one string.
    pools_index_names since Llvm23;
    /// The tables from a class and an index to a class are `constexpr`, with cells that have a value to spare.
    has_constexpr_class_lookups since Llvm23;
    /// `getMinimalPhysRegClass` is generated.
    has_minimal_class_table since Llvm23;
    /// The functions of `-gen-instr-info` take opcodes of 32 bits, not 16.
    has_wide_opcode_parameters since Llvm23;
    /// An `InstrMapping` gives `INSTRUCTION_LIST_END` for an empty cell, and takes only the columns that it has.
    marks_unmapped_with_list_end since Llvm23;
    /// One function, not a table of them, tests the `ComplexDeprecationPredicate`s.
    has_deprecation_switch since Llvm23;
    /// The functions of calling conventions need `GET_CALLING_CONV_IMPL`.
    guards_calling_conventions since Llvm23;
}

// Subtargets and scheduling.
differences! {
    /// The tables of features and processors hold their strings, and refer to them by offset.
    has_subtarget_storage since Llvm23;
    /// Machine models form one array, and a processor has an index into it.
    has_machine_model_array since Llvm23;
    /// A subtarget's generated methods are `final`, not `override`.
    has_final_subtarget_methods since Llvm23;
    /// A feature has an `InlineBehavior`, and a subtarget lists the features of each.
    has_inline_behaviors since Llvm23;
    /// `getHwMode` returns 0 at once for a kind of value that no mode changes.
    skips_unused_mode_kinds since Llvm23;
    /// Packetizers come in the order of a `StringMap`, and number their itineraries' units in name order.
    orders_packetizers_by_string_map since Llvm23;
    /// A fusion's `MI` is `[[maybe_unused]]`.
    marks_fused_instruction_unused since Llvm23;
    /// A counter of cycles or micro-ops can be a raw `EventSelect` and `UMask`.
    has_raw_counters since Llvm23;
}

// Machine code.
differences! {}

// Selection patterns and SelectionDAG.
differences! {}

// GlobalISel.
differences! {}

// Intrinsics and the rest of IR.
differences! {}

// Searchable tables, options and directives.
differences! {}
