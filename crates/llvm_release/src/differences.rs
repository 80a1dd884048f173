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
differences! {
    /// The mask of omitted operands has a bit for each parsed operand, the mnemonic too.
    counts_mnemonic_in_operand_mask since Llvm23;
    /// A `MatchEntry` has a 32-bit opcode.
    widens_matcher_opcodes since Llvm23;
    /// A row of the conversion table has at least three cells.
    pads_conversion_rows since Llvm23;
    /// With no near miss, the matcher reports the forms that miss in several operands.
    keeps_distant_near_misses since Llvm23;
    /// `MCContext::getAsmInfo` returns a reference.
    has_asm_info_by_reference since Llvm23;
    /// A string literal ends between an octal escape and a digit.
    splits_literals_after_octal since Llvm23;
    /// The decoder's fixed fields end after 64 bits.
    splits_wide_decoder_fields since Llvm23;
    /// A function returns an `MCRegisterClass`, where there was an array.
    has_register_class_getter since Llvm23;
    /// The X86 decoder's rarer opcode maps share their rows.
    shares_sparse_x86_maps since Llvm23;
    /// The X86 fold tables list the instructions whose masked load may not be folded.
    lists_unfoldable_masked_loads since Llvm23;
    /// llvm-tblgen never compresses an X86 instruction with `EVEX_NF`, so that is no correction.
    keeps_no_flags_uncompressed since Llvm23;
    /// X86's mnemonic tables open their namespace inside each section.
    nests_mnemonic_namespaces since Llvm23;
}

// Selection patterns and SelectionDAG.
differences! {
    /// The DAG selector has one entry for all hardware modes, and asks `getValueTypeForHwMode` for its types.
    selector_looks_up_types_by_mode since Llvm23;
    /// The operands of the DAG selector's new nodes stand in `OperandLists`, not in the matcher table.
    selector_has_operand_lists since Llvm23;
    /// The matcher table has no zero after its last entry.
    matcher_table_is_unterminated since Llvm23;
    /// The DAG selector extends the sign of a new constant itself, so its table has the number as written.
    selector_extends_new_constants since Llvm23;
    /// The matcher table spells `zero_reg` as `MCRegister::NoRegister`, not as 0.
    selector_names_no_register since Llvm23;
    /// Arms of the matcher table that are regrouped by type keep the choices that they end in.
    selector_keeps_inner_scopes since Llvm23;
    /// Type checks on two results of a node are not taken to exclude each other.
    selector_lets_results_differ since Llvm23;
}

// GlobalISel.
differences! {
    /// A low-level type can be an integer or a float. The list of types has a new order and spelling.
    has_extended_llts since Llvm23;
    /// An optimised table tests a nested instruction's result again if its type says more than a shape.
    retests_exact_result_types since Llvm23;
    /// A rule's features are tested by the opcode that starts it, `GIM_Try_CheckFeatures`.
    tests_features_in_try since Llvm23;
    /// Groups of rules nest to any depth, and a case of a switch takes every rule with its value.
    nests_rule_groups since Llvm23;
    /// Rules do not share a check that may read what they record, nor a combiner's C++.
    keeps_dependent_checks_in_rules since Llvm23;
    /// Rules share a comparison of two operands even if they name them differently.
    compares_operands_by_position since Llvm23;
    /// Of two matched instructions that are otherwise alike, the one with more tests comes first.
    ranks_rules_by_test_count since Llvm23;
    /// An operand with a leaf predicate ranks before an immediate one.
    ranks_leaf_predicates_first since Llvm23;
    /// `RegState` is a scoped enum, so a match table casts it.
    casts_register_states since Llvm23;
    /// A `GINodeEquiv` has `IfFPExtend` and `IfFPTrunc`, for accesses that convert a float.
    has_converting_accesses since Llvm23;
    /// The width operand of a saturating conversion is checked against the result's type, and then dropped.
    drops_saturation_width since Llvm23;
    /// A `G_BLOCK_ADDR` has an operand for its address, with the name of the node.
    matches_block_addresses since Llvm23;
    /// A metadata operand needs no test of its type.
    matches_metadata_operands since Llvm23;
    /// A `REG_SEQUENCE` with an index that its class lacks leaves the pattern out, and is no error.
    skips_unfit_reg_sequences since Llvm23;
    /// A combiner first tests whether any rule has the opcode, and takes its target's classes from `Helper`.
    filters_combiner_opcodes since Llvm23;
    /// The register banks are declared in `namespace llvm::Target`, not in two namespaces.
    joins_bank_namespaces since Llvm23;
    /// `-gen-register-bank` refuses a target without banks.
    requires_register_bank since Llvm23;
}

// Intrinsics and the rest of IR.
differences! {
    /// `TypeInfo` has `AllTypes`, where a dependent type stands for one of its `OverloadTypes`.
    resolves_dependent_intrinsic_types since Llvm23;
    /// An `ImmArg` may have a default value, and a table lists those.
    has_intrinsic_defaults since Llvm23;
    /// An intrinsic names the target features that it needs, and a table lists those.
    has_intrinsic_features since Llvm23;
    /// `IntrTriviallyScalarizable` exists, and has a table.
    has_scalarizable_intrinsics since Llvm23;
    /// `ArgMem` is a location for `IntrRead` and `IntrWrite`.
    names_argument_memory since Llvm23;
    /// Each section of the intrinsics' files undefines its macro.
    undefines_intrinsic_guards since Llvm23;
    /// Two enums of constraints on overloaded types replace `ArgKind`.
    has_any_kind_enums since Llvm23;
    /// The type table has the alias `FixedEncodingTy`, whose nibbles bound a packed signature.
    names_fixed_encoding_type since Llvm23;
    /// `printImmArg` prints no `=` for an argument without a name.
    skips_empty_argument_names since Llvm23;
    /// Attribute entries of more than 16 bits get no warning.
    accepts_wide_attribute_ids since Llvm23;
    /// llvm-tblgen leaves the function of an empty builtin map unclosed.
    omits_empty_builtin_brace since Llvm23;
    /// AArch64's target parser has a string table, and numbers its architectures.
    pools_arm_strings since Llvm23;
    /// RISC-V's target parser has tables of tuning directives, and undefines its last guard.
    has_riscv_tune_features since Llvm23;
    /// A table of strings that is written as characters has no last zero.
    omits_padding_of_characters since Llvm23;
    /// A `StringMap`, whose order some tables have, tries the next bucket after a collision.
    probes_string_maps_linearly since Llvm23;
}

// Searchable tables, options and directives.
differences! {
    /// A searchable table holds offsets into a string table, and text is taken without C++ escapes.
    pools_table_strings since Llvm23;
    /// A table may be indexed directly by a narrow primary key.
    has_sparse_tables since Llvm23;
    /// A `GenericEnum` may have an `UnderlyingType`.
    has_enum_underlying_types since Llvm23;
    /// A lookup's test of its bounds names the type once, as `std::clamp<T>`.
    names_clamp_type since Llvm23;
    /// A marshalled option has no `ValueMerger` and no `ValueExtractor`.
    drops_option_mergers since Llvm23;
    /// A directive language has loop modifiers.
    has_loop_modifiers since Llvm23;
    /// A directive's association, category and languages are `constexpr` in the header.
    inlines_directive_properties since Llvm23;
}
