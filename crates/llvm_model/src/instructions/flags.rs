//! An instruction's one-bit properties.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use td_records::{Field, Record, Records};
use td_source::Result;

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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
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

    /// The names of the fields whose flags are set.
    pub fn fields(self) -> impl Iterator<Item = &'static str> {
        FIELDS.iter().filter(move |(flag, _)| self.has(*flag)).map(|(_, name)| *name)
    }

    /// Whether `mayLoad`, `mayStore` or `hasSideEffects` is left to be inferred.
    pub fn any_unset(self) -> bool {
        self.has(Flag::MayLoadUnset) || self.has(Flag::MayStoreUnset) || self.has(Flag::SideEffectsUnset)
    }
}

pub(super) struct Reader {
    fields: Vec<(Flag, Field)>,
    /// By layout: each field's position in a record.
    positions: FxHashMap<u32, Vec<usize>>,
}

impl Reader {
    pub fn new(records: &Records) -> Self {
        let fields = FIELDS.iter().map(|&(flag, name)| (flag, records.field(name))).collect();
        Reader { fields, positions: FxHashMap::default() }
    }

    pub fn read(&mut self, def: Record, has_predicate_operand: bool) -> Result<Flags> {
        let positions = match self.positions.entry(def.layout_number()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let position = |&(_, field): &(Flag, Field)| {
                    def.value(field).map(|_| def.field_entry(field).map_or(0, |(position, _)| position))
                };
                new.insert(self.fields.iter().map(position).collect::<Result<_>>()?)
            }
        };
        let (records, mut flags) = (def.records(), Flags::default());
        let row = records.store().row(def.id());
        for (&(flag, field), &position) in self.fields.iter().zip(positions.iter()) {
            let value = records.value(row[position]);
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
