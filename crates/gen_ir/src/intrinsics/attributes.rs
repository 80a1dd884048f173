//! The attributes of intrinsics. Equal sets are stored once, and numbered in the order of first use.

use cpp_writer::{Comment, CppWriter, SequenceTable, put, w, wln};
use gen_api::Job;
use indexmap::{IndexMap, IndexSet};
use llvm_model::intrinsics::{ArgumentAttribute, FunctionAttribute, IntrinsicDetails, MemoryEffects};
use llvm_tree::data::MemoryLocations;
use rustc_hash::FxBuildHasher;
use td_records::Records;
use td_source::{Diagnostic, Result, Span, bail};

use super::Described;

/// The attributes that become a plain IR attribute, in the order of printing.
const PLAIN: [(FunctionAttribute, &str); 12] = [
    (FunctionAttribute::NoReturn, "NoReturn"),
    (FunctionAttribute::NoCallback, "NoCallback"),
    (FunctionAttribute::NoSync, "NoSync"),
    (FunctionAttribute::NoFree, "NoFree"),
    (FunctionAttribute::WillReturn, "WillReturn"),
    (FunctionAttribute::Cold, "Cold"),
    (FunctionAttribute::NoDuplicate, "NoDuplicate"),
    (FunctionAttribute::NoMerge, "NoMerge"),
    (FunctionAttribute::Convergent, "Convergent"),
    (FunctionAttribute::Speculatable, "Speculatable"),
    (FunctionAttribute::StrictFp, "StrictFP"),
    (FunctionAttribute::NoCreateUndefOrPoison, "NoCreateUndefOrPoison"),
];

#[derive(PartialEq, Eq, Hash)]
struct FunctionSet {
    plain: [bool; PLAIN.len()],
    throws: bool,
    /// It has no attribute of its own, but the format numbers sets that differ in it apart.
    side_effects: bool,
    /// In LLVM's integer form. `None` if the function may do anything.
    memory: Option<u32>,
}

impl FunctionSet {
    /// `None` if the function has no attributes.
    fn of(details: &IntrinsicDetails, locations: &MemoryLocations) -> Option<Self> {
        let side_effects = details.has(FunctionAttribute::HasSideEffects);
        // IR has no other way to say that a call without memory accesses must stay.
        let hides_effects = side_effects && details.memory == MemoryEffects::NONE;
        let is_limited = !hides_effects && details.memory != MemoryEffects::ANY;
        let memory = is_limited.then(|| details.memory.bits(locations));
        let plain = PLAIN.map(|(attribute, _)| details.has(attribute));
        let throws = details.has(FunctionAttribute::Throws);
        (!throws || plain.contains(&true) || is_limited).then_some(FunctionSet {
            plain,
            throws,
            side_effects,
            memory,
        })
    }
}

/// For all the arguments of an intrinsic: the position and the set of each that has attributes.
type ArgumentList = Vec<(usize, usize)>;

#[derive(Default)]
pub(super) struct Tables<'a> {
    argument_sets: IndexSet<&'a [ArgumentAttribute], FxBuildHasher>,
    /// Each with the name of its first user.
    function_sets: IndexMap<FunctionSet, &'a str, FxBuildHasher>,
    argument_lists: IndexMap<&'a [Vec<ArgumentAttribute>], ArgumentList, FxBuildHasher>,
    /// Each intrinsic's function set and argument list.
    uses: Vec<(Option<usize>, usize)>,
    /// The largest number of sets that one intrinsic has.
    most_sets: usize,
}

fn bits_to_number(count: usize) -> u32 {
    count.next_power_of_two().ilog2()
}

impl<'a> Tables<'a> {
    pub fn plan(job: &Job, all: &'a [Described], warnings: &mut Vec<Diagnostic>) -> Result<Self> {
        let mut tables = Tables::default();
        for (intrinsic, details) in all {
            let function = FunctionSet::of(details, &job.compiled_in.memory_locations).map(|set| {
                let entry = tables.function_sets.entry(set);
                let number = entry.index();
                entry.or_insert(&intrinsic.name);
                number
            });
            let entry = tables.argument_lists.entry(&details.argument_attributes);
            let number = entry.index();
            let list = entry.or_insert_with(|| {
                let sets = details.argument_attributes.iter().enumerate().filter(|(_, set)| !set.is_empty());
                sets.map(|(position, set)| (position, tables.argument_sets.insert_full(set).0)).collect()
            });
            tables.most_sets = tables.most_sets.max(list.len() + usize::from(function.is_some()));
            tables.uses.push((function, number));
        }
        match tables.entry_bits() {
            ..=16 => {}
            17..=32 if job.release.accepts_wide_attribute_ids() => {}
            17..=32 => warnings.push(Diagnostic::warning(
                Span::default(),
                "the intrinsics have so many different attributes that their table needs 32 bits an entry, not 16",
            )),
            _ => bail!(job.records, "the intrinsics have too many different attributes to number in 32 bits"),
        }
        Ok(tables)
    }

    fn argument_bits(&self) -> u32 {
        bits_to_number(self.argument_lists.len())
    }

    /// One more number stands for no attributes.
    fn function_bits(&self) -> u32 {
        bits_to_number(self.function_sets.len() + 1)
    }

    fn entry_bits(&self) -> u32 {
        (self.argument_bits() + self.function_bits()).next_power_of_two().max(8)
    }

    pub fn write(&self, out: &mut CppWriter, records: &Records, all: &[Described]) -> Result<()> {
        self.write_argument_sets(out);
        self.write_function_sets(out);
        let (shift, none) = (self.argument_bits(), (1 << self.function_bits()) - 1);
        wln!(out, "static constexpr uint{}_t IntrinsicsToAttributesMap[] = {{", self.entry_bits());
        for (&(function, arguments), (intrinsic, _)) in self.uses.iter().zip(all) {
            put!(out, "  ", function.unwrap_or(none), " << ", shift, " | ", arguments);
            put!(out, ", // ", Comment(&intrinsic.name), '\n');
        }
        wln!(out, "}};\n");
        self.write_argument_lists(out, records)?;
        write_accessors(out, shift, self.most_sets, none);
        Ok(())
    }

    fn write_argument_sets(&self, out: &mut CppWriter) {
        wln!(
            out,
            "static AttributeSet getIntrinsicArgAttributeSet(LLVMContext &C, unsigned ID, Type *ArgType) {{"
        );
        wln!(out, "  unsigned BitWidth = ArgType->getScalarSizeInBits();\n  switch (ID) {{");
        wln!(out, "  default: llvm_unreachable(\"no set of argument attributes has this number\");");
        for (number, set) in self.argument_sets.iter().enumerate() {
            wln!(out, "  case {number}:\n    return AttributeSet::get(C, {{");
            set.iter().for_each(|&attribute| wln!(out, "      Attribute::{},", constructor(attribute)));
            wln!(out, "    }});");
        }
        wln!(out, "  }}\n}}\n");
    }

    fn write_function_sets(&self, out: &mut CppWriter) {
        wln!(
            out,
            "static AttributeSet getIntrinsicFnAttributeSet(LLVMContext &C, unsigned ID) {{\n  switch (ID) {{"
        );
        wln!(out, "  default: llvm_unreachable(\"no set of function attributes has this number\");");
        for (number, (set, user)) in self.function_sets.iter().enumerate() {
            wln!(out, "  case {number}: // As for {}\n    return AttributeSet::get(C, {{", Comment(user));
            let plain = PLAIN.iter().zip(set.plain).filter_map(|((_, name), has)| has.then_some(*name));
            for name in (!set.throws).then_some("NoUnwind").into_iter().chain(plain) {
                wln!(out, "      Attribute::get(C, Attribute::{name}),");
            }
            if let Some(bits) = set.memory {
                wln!(
                    out,
                    "      Attribute::getWithMemoryEffects(C, MemoryEffects::createFromIntValue({bits})),"
                );
            }
            wln!(out, "    }});");
        }
        wln!(out, "  }}\n}}\n");
    }

    fn write_argument_lists(&self, out: &mut CppWriter, records: &Records) -> Result<()> {
        let lists = || self.argument_lists.values().map(Vec::as_slice);
        let table = SequenceTable::new(lists(), None);
        if table.len() >= usize::from(u16::MAX) {
            bail!(
                records,
                "the attributes of arguments take {} entries, too many for 16-bit offsets",
                table.len()
            );
        }
        wln!(
            out,
            "namespace {{\nstruct ArgNoAttrIDPair {{\n  uint16_t ArgNo, ArgAttrID;\n}};\n}} // namespace\n"
        );
        wln!(out, "static constexpr ArgNoAttrIDPair ArgAttrIdTable[] = {{");
        table.write(out, "{0, 0}", |out, (position, set)| w!(out, "{{{position}, {set}}}"));
        wln!(
            out,
            "}};\n\nnamespace {{\nstruct ArgAttributesInfo {{\n  uint16_t StartIndex;\n  uint16_t NumAttrs;\n}};"
        );
        wln!(out, "}} // namespace\n\nstatic constexpr ArgAttributesInfo ArgAttributesInfoTable[] = {{");
        for (number, list) in lists().enumerate() {
            wln!(out, "  {{{}, {}}},", if list.is_empty() { 0 } else { table.offset(number) }, list.len());
        }
        wln!(out, "}};\n");
        Ok(())
    }
}

fn constructor(attribute: ArgumentAttribute) -> String {
    let bound =
        |value: u64| format!("APInt(BitWidth, {}, /*isSigned=*/true, /*implicitTrunc=*/true)", value as i64);
    let arguments = match attribute {
        ArgumentAttribute::NoCapture => return "getWithCaptureInfo(C, CaptureInfo::none())".into(),
        ArgumentAttribute::NoAlias => "NoAlias",
        ArgumentAttribute::NoUndef => "NoUndef",
        ArgumentAttribute::NonNull => "NonNull",
        ArgumentAttribute::Returned => "Returned",
        ArgumentAttribute::ReadOnly => "ReadOnly",
        ArgumentAttribute::WriteOnly => "WriteOnly",
        ArgumentAttribute::ReadNone => "ReadNone",
        ArgumentAttribute::Immediate => "ImmArg",
        ArgumentAttribute::Alignment(bytes) => &format!("Alignment, {bytes}"),
        ArgumentAttribute::Dereferenceable(bytes) => &format!("Dereferenceable, {bytes}"),
        ArgumentAttribute::Range(low, high) => {
            &format!("Range, ConstantRange({}, {})", bound(low), bound(high))
        }
    };
    format!("get(C, Attribute::{arguments})")
}

fn write_accessors(out: &mut CppWriter, argument_bits: u32, most_sets: usize, none: usize) {
    wln!(
        out,
        r#"template <typename IDTy>
inline std::pair<uint32_t, uint32_t> unpackID(const IDTy PackedID) {{
  constexpr uint8_t UniqAttributesBitSize = {argument_bits};
  const uint32_t FnAttrID = PackedID >> UniqAttributesBitSize;
  const uint32_t ArgAttrID = PackedID & maskTrailingOnes<uint32_t>(UniqAttributesBitSize);
  return {{FnAttrID, ArgAttrID}};
}}

AttributeList Intrinsic::getAttributes(LLVMContext &C, ID id, FunctionType *FT) {{
  if (id == 0)
    return AttributeList();
  auto [FnAttrID, ArgAttrID] = unpackID(IntrinsicsToAttributesMap[id - 1]);
  using PairTy = std::pair<unsigned, AttributeSet>;
  alignas(PairTy) char ASStorage[sizeof(PairTy) * {most_sets}];
  PairTy *AS = reinterpret_cast<PairTy *>(ASStorage);

  ArrayRef<ArgAttributesInfo> ArgAttributesInfoTableAR(ArgAttributesInfoTable);
  if (ArgAttrID >= ArgAttributesInfoTableAR.size())
    llvm_unreachable("no list of argument attributes has this number");
  auto [StartIndex, NumAttrs] = ArgAttributesInfoTableAR[ArgAttrID];
  for (unsigned Idx = 0; Idx < NumAttrs; ++Idx) {{
    auto [ArgNo, ArgAttrID] = ArgAttrIdTable[StartIndex + Idx];
    AS[Idx] = {{ArgNo, getIntrinsicArgAttributeSet(C, ArgAttrID, FT->getContainedType(ArgNo))}};
  }}
  if (FnAttrID != {none}) {{
    AS[NumAttrs++] = {{AttributeList::FunctionIndex, getIntrinsicFnAttributeSet(C, FnAttrID)}};
  }}
  return AttributeList::get(C, ArrayRef(AS, NumAttrs));
}}

AttributeSet Intrinsic::getFnAttributes(LLVMContext &C, ID id) {{
  if (id == 0)
    return AttributeSet();
  auto [FnAttrID, _] = unpackID(IntrinsicsToAttributesMap[id - 1]);
  if (FnAttrID == {none})
    return AttributeSet();
  return getIntrinsicFnAttributeSet(C, FnAttrID);
}}"#
    );
}
