//! The classes that mean something to a generator. Any other is only a way to give fields their values.

use rustc_hash::FxHashSet;
use serde::Serialize;
use td_records::{Class, Record, Records};

/// Generators go through all the defs of these, so one counts even if it has no name and nothing refers to it.
const LISTED: &str = "AdditionalEncoding Architecture64 AsmOperandClass Association Attr CalleeSavedRegs CallingConv \
    Category Clause ComboFuncUnits CompatRule ComplexStrAttr CompressPat DXILAttribute DXILOp DXILOpClass \
    DXILOpParamType DXILShaderStage Directive DirectiveLanguage Extension FMVExtension FuncArgType Fusion GICombiner \
    GIComplexOperandMatcher GIComplexPatternEquiv GICustomOperandRenderer GINodeEquiv GISDNodeXFormEquiv \
    GenericAutomaton GenericEnum GenericTable HwMode HwModePredicateProlog HwModeSelect IIT_Base InstAlias InstRW \
    InstrMapping Instruction InstructionEquivalenceClass IntrinArgSelectType Intrinsic ItinRW LoadQueue LoopModifier \
    MergeRule MnemonicAlias Operand OperandWithDefaultOps Option OptionGroup Pattern PfmCountersBinding Predicate \
    PredicateProlog ProcPfmCounters ProcResGroup ProcResourceUnits Processor ProcessorAlias ProcessorModel \
    PseudoInstExpansion RISCVExtension RISCVExtensionBitmask RISCVProcessorModel RISCVProfile RISCVTuneFeature \
    RISCVTuneProcessorModel ReadAdvance RegAltNameIndex RegClassByHwMode Register RegisterBank RegisterByHwMode \
    RegisterCategory RegisterClass RegisterFile RegisterOperand RegisterTuples RetireControlUnit RuntimeLibcall \
    RuntimeLibcallImpl SDNode STIPredicate STIPredicateDecl SchedAlias SchedReadAdvance SchedWriteRes SearchIndex \
    SearchableTable Set SourceLanguage StoreQueue StrBoolAttr SubCommand SubRegIndex SubtargetFeature \
    SystemRuntimeLibrary TIIPredicate Target TargetLibCall TokenAlias ValueType Version WriteRes X86MemOperand";

/// Generators test for these. Their defs count only where something uses them, or if they have names.
const TESTED: &str = "Align AllOfSchedPreds AnyOfSchedPreds ArgInfo ArgName BranchTargetOperand CCAssignToReg \
    CCAssignToRegAndStack CCAssignToRegTuple CCAssignToRegWithShadow CCAssignToStack CCAssignToStackWithShadow \
    CCBitConvertToType CCCustom CCDelegateTo CCIf CCIfType CCPassByVal CCPassIndirect CCPredicateAction \
    CCPromoteToType CCPromoteToUpperBitsInType CCTruncToType CheckAll CheckAny CheckFunctionPredicate \
    CheckFunctionPredicateWithTII CheckImmOperand CheckImmOperandGT CheckImmOperandLT CheckImmOperandSimple \
    CheckImmOperand_s CheckInvalidRegOperand CheckIsImmOperand CheckIsRegOperand CheckIsVRegOperand CheckNonPortable \
    CheckNot CheckNumOperands CheckOpcode CheckPseudo CheckRegOperand CheckRegOperandSimple CheckSameRegOperand \
    ComplexDeprecationPredicate ComplexPattern CondCode ConstantRangeAttr ConstantRangeListAttr Dereferenceable \
    EnumAttr ExtensionWithMArch FeatureSchedPredicate FirstInstHasSameReg FusionPredicateWithCode \
    FusionPredicateWithMCInstPredicate GICombinePatFrag GIDefMatchData GISelFlags GITypeOf GIVariadic ImmArg \
    ImmArgPrinter InstrInfo InstructionEncoding IntAttr IntrRead IntrWrite IntrinsicProperty IsCommutable \
    LLVMAnyPointerType LLVMAnyType LLVMDependentType LLVMMatchType LLVMQualPointerType LibcallImpls MCFalse \
    MCOpcodeSwitchStatement MCOperandPredicate MCReturnStatement MCSchedPredicate MCTrue MIFlagEnum NoAlias \
    NoCapture NoUndef NonNull NotSchedPred OneUsePred OptionalDefOperand OutPatFrag PatFrag PatFrags \
    PointerLikeRegClass PredicateOp PtrValueType Range ReadNone ReadOnly RegInfo RegisterClassLike Returned \
    SDNodeXForm SDTCVecEltisVT SDTCisEltOfVec SDTCisFP SDTCisInt SDTCisOpSmallerThanOp SDTCisPtrTy SDTCisSameAs \
    SDTCisSameNumEltsAs SDTCisSameSizeAs SDTCisSubVecOfVec SDTCisVT SDTCisVTSmallerThanOp SDTCisVec \
    SchedMachineModel SchedPredicateCombiner SchedVariant SchedWrite SecondInstHasSameReg SubRegRange \
    TargetSpecializedStandardPseudoInstruction TieReg TypeAttr TypedOperand WildcardPred WriteOnly WriteSequence \
    X86Inst X86Reg unknown_class";

/// A string in one of these fields names a class whose defs make a table.
const NAMING_FIELDS: [&str; 2] = ["FilterClass", "TransitionClass"];

pub struct Classes<'r> {
    listed: FxHashSet<&'r str>,
    tested: FxHashSet<&'r str>,
    /// Those whose defs are the rows of a table.
    tabled: FxHashSet<&'r str>,
}

impl<'r> Classes<'r> {
    pub fn new(records: &'r Records) -> Self {
        let naming = NAMING_FIELDS.map(|name| records.field(name));
        let named =
            records.unsorted_defs().flat_map(|def| naming.map(|field| def.get(field)?.as_str())).flatten();
        let tabled = named.chain(old_style_tables(records).map(Class::name)).collect();
        Classes {
            listed: LISTED.split_whitespace().collect(),
            tested: TESTED.split_whitespace().collect(),
            tabled,
        }
    }

    pub fn is_tabled(&self, class: Class) -> bool {
        self.tabled.contains(class.name())
    }

    pub fn is_listed(&self, class: Class) -> bool {
        self.listed.contains(class.name()) || self.is_tabled(class)
    }

    pub fn is_read(&self, class: Class) -> bool {
        self.is_listed(class) || self.tested.contains(class.name())
    }
}

/// Each class that derives from `SearchableTable` alone is a table.
pub fn old_style_tables(records: &Records) -> impl Iterator<Item = Class<'_>> {
    let base = records.class("SearchableTable");
    let is_table =
        move |class: &Class| class.parents().count() == 1 && base.is_some_and(|base| class.is_a(base));
    records.classes().into_iter().filter(is_table)
}

/// What users call a record.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Instruction,
    Pattern,
    Alias,
    Register,
    RegisterClass,
    Feature,
    Processor,
    Record,
}

impl Kind {
    pub fn of(def: Record) -> Kind {
        const KINDS: [(&str, Kind); 12] = [
            ("Instruction", Kind::Instruction),
            ("Pattern", Kind::Pattern),
            ("InstAlias", Kind::Alias),
            ("MnemonicAlias", Kind::Alias),
            ("TokenAlias", Kind::Alias),
            ("Register", Kind::Register),
            ("RegisterTuples", Kind::Register),
            ("RegisterClass", Kind::RegisterClass),
            ("RegClassByHwMode", Kind::RegisterClass),
            ("SubtargetFeature", Kind::Feature),
            ("Processor", Kind::Processor),
            ("ProcessorAlias", Kind::Processor),
        ];
        KINDS.iter().find(|(class, _)| def.is_a(class)).map_or(Kind::Record, |&(_, kind)| kind)
    }

    pub fn noun(self, count: usize) -> &'static str {
        let (one, many) = match self {
            Kind::Instruction => ("instruction", "instructions"),
            Kind::Pattern => ("pattern", "patterns"),
            Kind::Alias => ("alias", "aliases"),
            Kind::Register => ("register", "registers"),
            Kind::RegisterClass => ("register class", "register classes"),
            Kind::Feature => ("feature", "features"),
            Kind::Processor => ("processor", "processors"),
            Kind::Record => ("other record", "other records"),
        };
        if count == 1 { one } else { many }
    }
}

#[cfg(test)]
mod tests {
    use std::path::{Path, PathBuf};

    use super::*;

    fn files_under(path: &Path) -> Vec<PathBuf> {
        match path.read_dir() {
            Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
            Err(_) => vec![path.to_owned()],
        }
    }

    #[test]
    fn each_class_that_a_generator_asks_for_is_known() {
        let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
        let request =
            regex::Regex::new(r#"(?-u)(?:defs_of|defs_of_optional|is_a|\.class|require_class)\("(\w+)""#)
                .unwrap();
        let known: FxHashSet<&str> = LISTED.split_whitespace().chain(TESTED.split_whitespace()).collect();
        let readers =
            crates.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let readers = readers.filter(|name| name.starts_with("gen_") || name == "llvm_model");
        let mut requests = 0;
        for file in readers.flat_map(|name| files_under(&crates.join(name).join("src"))) {
            for found in request.captures_iter(&std::fs::read_to_string(&file).unwrap()) {
                assert!(known.contains(&found[1]), "{} reads `{}`", file.display(), &found[1]);
                requests += 1;
            }
        }
        assert!(requests > 100);
    }
}
