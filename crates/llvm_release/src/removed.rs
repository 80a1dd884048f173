//! What LLVM has removed or changed since release 15, for someone who ports a description.
//!
//! The rows come from comparing each release's `.td` files with those of the release before.

/// What a description may still use.
#[derive(Clone, Copy, Debug)]
pub enum Old {
    /// The defs, classes and operators whose names match this regular expression.
    Name(&'static str),
    /// A class, and a regular expression for its fields.
    Field(&'static str, &'static str),
    /// The former template arguments of the classes whose names match.
    Arguments(&'static str),
}

/// In each text, `${1}` stands for what the first group of the regular expression matched.
#[derive(Clone, Copy, Debug)]
pub enum Remedy {
    /// The new name.
    Use(&'static str),
    Advice(&'static str),
    /// Advice that holds only if the description has the def or class that is named first.
    Beside(&'static str, &'static str),
}

#[derive(Clone, Copy, Debug)]
pub struct Removal {
    /// The first release without it; `None` if that is before 15.
    pub release: Option<u32>,
    pub old: Old,
    pub remedy: Remedy,
}

use Old::{Arguments, Field, Name};
use Remedy::{Advice, Beside, Use};

const fn gone(release: u32, old: Old, remedy: Remedy) -> Removal {
    Removal { release: Some(release), old, remedy }
}

const DROP_RULE: Remedy = Beside("all_combines", "take it out of the list of rules");

#[rustfmt::skip]
pub const REMOVALS: &[Removal] = &[
    Removal { release: None, old: Name(".*#NAME#.*"),
        remedy: Advice("write `NAME`, with no `#` before it and outside any quotes, as in `NAME#_rr`") },

    gone(15, Name("GCCBuiltin"), Use("ClangBuiltin")),
    gone(15, Name("int_experimental_vector_(extract|insert)"), Use("int_vector_${1}")),

    gone(16, Name("int_flt_rounds"), Use("int_get_rounding")),
    gone(16, Name("SDTMemBarrier"), Beside("SDTypeProfile", "give the node an `SDTypeProfile` of its own")),
    gone(16, Name("fabs_fabs_fold"), Use("idempotent_prop")),
    gone(16, Name("trunc_shl"), Use("trunc_shift")),

    gone(17, Name("LLVMPointer(Type|To|ToElt)|llvm_(ptrptr|ptrx86mmx|descriptor)_ty"), Use("llvm_ptr_ty")),
    gone(17, Name("LLVMAnyPointerToElt"), Use("llvm_anyptr_ty")),
    gone(17, Arguments("LLVMAnyPointerType"), Advice("pointers have no element type, so use `llvm_anyptr_ty`")),
    gone(17, Arguments("LLVMQualPointerType"), Advice("it takes only the address space")),
    gone(17, Field("InstrInfo", "(useDeprecated|decode|noNamed)PositionallyEncodedOperands"),
        Advice("delete it, and give each field of an encoding the name of its operand")),
    gone(17, Field("SubtargetFeature", "Attribute"), Use("FieldName")),
    gone(17, Name("constant_fp_op"), Use("constant_fold_fp_ops")),
    gone(17, Name("truncstore_merge"), DROP_RULE),

    gone(18, Field("ProcWriteResources", "ResourceCycles"), Use("ReleaseAtCycles")),
    gone(18, Field("ProcWriteResources", "StartAtCycles"), Use("AcquireAtCycles")),
    gone(18, Name("atomic_store_(8|16|32|64)_(monotonic|acquire|release|acq_rel|seq_cst)"),
        Beside("atomic_store_${1}", "test the ordering in a `PatFrag` around `atomic_store_${1}`, which now takes \
            the value before the address")),
    gone(18, Name("GICombinerHelper"), Use("GICombiner")),
    gone(18, Name("GICombinerHelperArg"), Beside("GICombiner", "make the value a member of the combiner's C++ class")),
    gone(18, Name("constant_fold"), Use("constant_fold_binop")),
    gone(18, Name("select_to_logical"), Use("match_selects")),

    gone(19, Name("(atomic_(?:load_[a-z]+|swap|cmp_swap))_(8|16|32|64)(_[a-z_]+)?"), Use("${1}_i${2}${3}")),
    gone(19, Name("FlagVT"), Use("Glue")),
    gone(19, Name("EponymousProcResourceKind"), Beside("ProcResource", "derive the def from `ProcResource`")),
    gone(19, Name("int_experimental_vector_(reverse|interleave2|deinterleave2)"), Use("int_vector_${1}")),
    gone(19, Name("int_experimental_vector_splice"),
        Beside("int_vector_splice_left", "use `int_vector_splice_left` or `int_vector_splice_right`")),
    gone(19, Name("int_experimental_patchpoint_i64"), Use("int_experimental_patchpoint")),
    gone(19, Name("addo_by_0"), Use("match_addos")),

    gone(20, Name("SDNPWant(Parent|Root)"),
        Beside("ComplexPattern", "write `let Wants${1} = true` on the `ComplexPattern`")),
    gone(20, Name("iPTRAny"), Use("pAny")),
    gone(20, Name("int_experimental_stepvector"), Use("int_stepvector")),
    gone(20, Field("Intrinsic", "(isOverloaded|TypeSig)"), Advice("read `TypeInfo.${1}`")),
    gone(20, Arguments("(Enum|Int|Type|ConstantRange|ConstantRangeList)Attr"),
        Beside("IntersectPreserve", "its second argument is a rule for intersection, such as `IntersectPreserve`")),
    gone(20, Name("(ext|trunc)_ext_fold"), Use("cast_combines")),
    gone(20, Name("double_icmp_zero_and_or_combine"),
        Beside("all_combines", "list `double_icmp_zero_and_combine` and `double_icmp_zero_or_combine`")),

    gone(21, Name("atomic_load_az_(8|16)"), Use("atomic_load_azext_${1}")),
    gone(21, Name("LLVMHalfElementsVectorType"),
        Beside("LLVMOneNthElementsVectorType", "use `LLVMOneNthElementsVectorType<index, 2>`")),
    gone(21, Name("SameReg"), Use("SecondInstHasSameReg")),
    gone(21, Name("ClauseVal"), Use("EnumVal")),
    gone(21, Arguments("Clause|Directive"),
        Beside("Spelling", "it takes a list of spellings, as in `[Spelling<\"name\">]`")),
    gone(21, Field("Clause", "name|alternativeName|aliases"), Beside("Spelling", "list each name in `spellings`")),
    gone(21, Field("Directive", "name|alternativeName"), Beside("Spelling", "list each name in `spellings`")),

    gone(22, Name("implicit"),
        Beside("SDNode", "delete it and list the register in `Defs`; if the node gives that register's value, \
            name it in the `set` too")),
    gone(22, Field("Instruction", "DisableEncoding"), Advice("delete it, since it had no effect")),
    gone(22, Arguments("HwMode"), Advice("it takes only a list of predicates, and no string of features")),
    gone(22, Field("HwMode", "Features"), Advice("list the mode's conditions in `Predicates`")),
    gone(22, Arguments("ValueType|VT(Any|Int|FP|Vec|ScalableVec|VecTup)"),
        Beside("VTAny", "a value type is no longer given its number")),
    gone(22, Field("ValueType", "Value"), Beside("VTAny", "compare the types themselves, with `!eq`")),
    gone(22, Name("((?:int_)?vector_splice)"), Beside("${1}_left", "use `${1}_left` or `${1}_right`")),
    gone(22, Name("int_experimental_vector_partial_reduce_add"), Use("int_vector_partial_reduce_add")),
    gone(22, Name("shuffle_to_extract"), DROP_RULE),
    gone(22, Name("AS_Loop"), Use("AS_LoopNest")),
    gone(22, Name("!(get|set)op"), Advice("use `!${1}dagop`")),

    gone(23, Name("(ctlz|cttz)_zero_undef"), Use("${1}_zero_poison")),
    gone(23, Name("G_(CTLZ|CTTZ)_ZERO_UNDEF"), Use("G_${1}_ZERO_POISON")),
    gone(23, Name("(fp_to_[su]int_sat)_gi"), Use("${1}")),
    gone(23, Field("LLVMType", "isAny"), Beside("LLVMAnyType", "ask `!isa<LLVMAnyType>(...)`")),
];
