//! An instruction's one-bit properties.

use records::{Field, Record, Records};
use source::Result;

macro_rules! flags {
    ($($flag:ident = $field:literal,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Flag {
            $(#[doc = concat!("`", $field, "`")] $flag,)+
            /// `mayLoad` is `?`.
            MayLoadUnset,
            /// `mayStore` is `?`.
            MayStoreUnset,
            /// `hasSideEffects` is `?`.
            SideEffectsUnset,
        }

        const FIELDS: &[(Flag, &str)] = &[$((Flag::$flag, $field),)+];
    };
}

flags! {
    Add = "isAdd",
    AsCheapAsAMove = "isAsCheapAsAMove",
    AsmParserOnly = "isAsmParserOnly",
    Authenticated = "isAuthenticated",
    Barrier = "isBarrier",
    Bitcast = "isBitcast",
    Branch = "isBranch",
    Call = "isCall",
    CodeGenOnly = "isCodeGenOnly",
    Commutable = "isCommutable",
    Compare = "isCompare",
    Convergent = "isConvergent",
    ConvertibleToThreeAddress = "isConvertibleToThreeAddress",
    CtrlDep = "hasCtrlDep",
    CustomInserter = "usesCustomInserter",
    DelaySlot = "hasDelaySlot",
    EhScopeReturn = "isEHScopeReturn",
    ExtraDefRegAllocReq = "hasExtraDefRegAllocReq",
    ExtraSrcRegAllocReq = "hasExtraSrcRegAllocReq",
    ExtractSubreg = "isExtractSubreg",
    FastIselShouldIgnore = "FastISelShouldIgnore",
    FoldableAsLoad = "canFoldAsLoad",
    IndirectBranch = "isIndirectBranch",
    InsertSubreg = "isInsertSubreg",
    MayLoad = "mayLoad",
    MayRaiseFpException = "mayRaiseFPException",
    MayStore = "mayStore",
    Meta = "isMeta",
    MoveImm = "isMoveImm",
    MoveReg = "isMoveReg",
    NoSchedulingInfo = "hasNoSchedulingInfo",
    NotDuplicable = "isNotDuplicable",
    PostIselHook = "hasPostISelHook",
    PreIselOpcode = "isPreISelOpcode",
    Predicable = "isPredicable",
    Pseudo = "isPseudo",
    RegSequence = "isRegSequence",
    Rematerializable = "isReMaterializable",
    Return = "isReturn",
    Select = "isSelect",
    SideEffects = "hasSideEffects",
    Terminator = "isTerminator",
    Trap = "isTrap",
    Unpredicable = "isUnpredicable",
    VariadicOpsAreDefs = "variadicOpsAreDefs",
}

/// [`Flag::Predicable`] also counts a predicate operand, and yields to [`Flag::Unpredicable`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(u64);

impl Flags {
    #[inline]
    pub fn has(self, flag: Flag) -> bool {
        self.0 >> flag as u32 & 1 == 1
    }

    #[inline]
    pub fn set(&mut self, flag: Flag, on: bool) {
        self.0 = self.0 & !(1 << flag as u32) | u64::from(on) << flag as u32;
    }

    /// Whether `mayLoad`, `mayStore` or `hasSideEffects` is left to be inferred.
    pub fn any_unset(self) -> bool {
        self.has(Flag::MayLoadUnset) || self.has(Flag::MayStoreUnset) || self.has(Flag::SideEffectsUnset)
    }
}

pub(super) struct Reader(Vec<(Flag, Field)>);

impl Reader {
    pub fn new(records: &Records) -> Self {
        Reader(FIELDS.iter().map(|&(flag, name)| (flag, records.field(name))).collect())
    }

    pub fn read(&self, def: Record, has_predicate_operand: bool) -> Result<Flags> {
        let mut flags = Flags::default();
        for &(flag, field) in &self.0 {
            let value = def.value(field)?;
            match (value.as_bit(), flag) {
                (Some(on), _) => flags.set(flag, on),
                (None, Flag::MayLoad) if value.is_unset() => flags.set(Flag::MayLoadUnset, true),
                (None, Flag::MayStore) if value.is_unset() => flags.set(Flag::MayStoreUnset, true),
                (None, Flag::SideEffects) if value.is_unset() => flags.set(Flag::SideEffectsUnset, true),
                (None, _) => flags.set(flag, def.bit(field)?),
            }
        }
        let predicable = has_predicate_operand || flags.has(Flag::Predicable);
        flags.set(Flag::Predicable, predicable && !flags.has(Flag::Unpredicable));
        Ok(flags)
    }
}
