//! The `TargetRegisterClass` objects and the tables that relate them.

use cpp_writer::{CppWriter, SequenceTable, put, unsigned_type_for, w, wln};
use llvm_model::registers::{RegClassId, RegisterClass, SubRegIndexId};
use llvm_model::value_types::ValueTypeId;

use super::class_storage::ORDER_PARAMETERS;
use super::{BitWords, Mask, Plan};

/// Each class's types in each mode, mode by mode.
pub fn type_lists(plan: &Plan) -> Vec<Vec<ValueTypeId>> {
    let in_mode = |mode, class: &RegisterClass| {
        class.types().iter().filter_map(|each| each.get(mode).copied()).collect()
    };
    plan.modes
        .ids()
        .flat_map(|mode| plan.classes.all().iter().map(move |class| in_mode(mode, class)))
        .collect()
}

pub fn sizes(plan: &Plan, type_lists: &SequenceTable<ValueTypeId>, out: &mut CppWriter) {
    wln!(out, "// Width, spill size, spill alignment, offset in VTLists.");
    wln!(out, "static const TargetRegisterInfo::RegClassInfo {}RegClassInfos[] = {{", plan.prefix);
    for mode in plan.modes.ids() {
        wln!(out, "  // {}", cpp_writer::Comment(plan.modes.name(mode)));
        for (at, class) in plan.classes.all().iter().enumerate() {
            let (size, types) = (class.size(mode), type_lists.offset(mode.index() * plan.classes.len() + at));
            put!(out, "  { ", size.register, ", ", size.spill_size, ", ", size.spill_alignment, ", ", types);
            put!(out, " }, // ", *class.name, '\n');
        }
    }
    wln!(out, "}};\n");
}

pub fn objects(plan: &Plan, out: &mut CppWriter) {
    let classes = plan.classes;
    let index_lists = plan.part_index_table();

    masks(plan, out);
    wln!(out, "static const uint16_t SuperRegIdxSeqs[] = {{");
    index_lists.write(out, "0", |out, number| put!(out, number));
    wln!(out, "}};\n");
    for id in classes.ids().filter(|&id| !classes.super_classes(id).is_empty()) {
        wln!(out, "static unsigned const {}Superclasses[] = {{", classes[id].name);
        classes
            .super_classes(id)
            .iter()
            .for_each(|&each| put!(out, "  ", classes[each].qualified(), "RegClassID,\n"));
        wln!(out, "}};\n");
    }
    plan.chosen_orders().for_each(|class| allocation_orders(plan, class, out));

    wln!(out, "namespace {} {{", classes.namespace());
    for id in classes.ids() {
        object(plan, id, index_lists.offset(id.index()), out);
    }
    wln!(out, "}}\n\nnamespace {{\n  const TargetRegisterClass *const RegisterClasses[] = {{");
    classes.all().iter().for_each(|class| put!(out, "    &", class.qualified(), "RegClass,\n"));
    wln!(out, "  }};\n}} // namespace\n");
}

pub const MASKS_COMMENT: &str =
    "// Sets of classes: a class's subclasses, then for each index those whose parts there lie in the class.";

fn masks(plan: &Plan, out: &mut CppWriter) {
    wln!(out, "{MASKS_COMMENT}");
    for id in plan.classes.ids() {
        w!(out, "static const uint32_t {}SubClassMask[] = {{\n  ", plan.classes[id].name);
        masks_of(plan, id, "\n  ", out);
        wln!(out, "\n}};\n");
    }
}

pub fn masks_of(plan: &Plan, id: RegClassId, new_line: &str, out: &mut CppWriter) {
    let classes = plan.classes;
    BitWords::<4>::new(classes.len(), classes.sub_classes(id).ones()).write(out);
    for (index, wholes) in plan.projections.wholes_of(id) {
        out.push_str(new_line);
        BitWords::<4>::from_words(classes.len(), wholes).write(out);
        put!(out, "// ", *plan.subs.index(index).name);
    }
}

pub fn allocation_orders(plan: &Plan, class: &RegisterClass, out: &mut CppWriter) {
    let (name, selector) = (&class.name, class.traits.order_selector);
    wln!(
        out,
        "static inline unsigned {name}AltOrderSelect(const MachineFunction &MF, bool Rev) {{{selector}\n}}\n"
    );
    let is_given_class = plan.release.has_class_storage();
    let parameters = if is_given_class { ORDER_PARAMETERS } else { "const MachineFunction &MF, bool Rev" };
    wln!(out, "static ArrayRef<MCPhysReg> {name}GetRawAllocationOrder({parameters}) {{");
    let alternatives = || class.orders.iter().enumerate().skip(1);
    for (number, order) in alternatives().filter(|entry| !entry.1.is_empty()) {
        w!(out, "  static const MCPhysReg AltOrder{number}[] = {{ ");
        out.join(order, ", ", |out, &member| put!(out, plan.registers[member].qualified()));
        wln!(out, " }};");
    }
    let members = if is_given_class {
        "RC.getRegisters()"
    } else {
        let (t, class) = (plan.target, class.qualified());
        wln!(out, "  const MCRegisterClass &MCR = {t}MCRegisterClasses[{class}RegClassID];");
        "ArrayRef(MCR.begin(), MCR.getNumRegs())"
    };
    wln!(out, "  const ArrayRef<MCPhysReg> Order[] = {{\n    {members},");
    for (number, order) in alternatives() {
        match order.len() {
            0 => wln!(out, "    ArrayRef<MCPhysReg>(),"),
            _ => wln!(out, "    ArrayRef(AltOrder{number}),"),
        }
    }
    wln!(
        out,
        "  }};
  const unsigned Select = {name}AltOrderSelect(MF, Rev);
  assert(Select < std::size(Order) && \"AltOrderSelect chose an order that does not exist\");
  return Order[Select];
}}
"
    );
}

fn object(plan: &Plan, id: RegClassId, index_list: usize, out: &mut CppWriter) {
    let class = &plan.classes[id];
    let (t, name, traits) = (plan.target, &class.name, &class.traits);
    let (disjoint, covered) = plan.class_structure(id);
    let super_count = plan.classes.super_classes(id).len();
    let optional =
        |present: bool, suffix: &str| if present { format!("{name}{suffix}") } else { "nullptr".into() };
    wln!(
        out,
        "  extern const TargetRegisterClass {name}RegClass = {{
    &{t}MCRegisterClasses[{name}RegClassID],
    {name}SubClassMask,
    SuperRegIdxSeqs + {index_list},
    {lanes},
    /*AllocationPriority=*/{priority}, /*GlobalPriority=*/{global}, /*TSFlags=*/0x{flags:02x},
    /*HasDisjunctSubRegs=*/{disjoint}, /*CoveredBySubRegs=*/{covered},
    {supers}, {super_count},
    {orders}
  }};
",
        lanes = Mask(plan.class_lanes(id)),
        priority = traits.allocation_priority,
        global = traits.global_priority,
        flags = traits.target_flags,
        supers = optional(super_count > 0, "Superclasses"),
        orders = optional(!traits.order_selector.is_empty(), "GetRawAllocationOrder"),
    );
}

/// The two functions from a class and an index to a class.
pub fn sub_register_lookups(plan: &Plan, out: &mut CppWriter) {
    wln!(out, "// The members of a class that have a given sub-register.");
    lookup(plan, "getSubClassWithSubReg", out, |_, _, holders| Some(holders));
    wln!(out, "// The class that holds those sub-registers.");
    lookup(plan, "getSubRegisterClass", out, |class, index, _| {
        plan.projections.matching_sub_class(plan.classes, class, index).map(|(_, parts)| parts)
    });
}

/// `answer` is asked only where some members have the index, and is given their class too.
fn lookup(
    plan: &Plan,
    function: &str,
    out: &mut CppWriter,
    answer: impl Fn(RegClassId, SubRegIndexId, RegClassId) -> Option<RegClassId>,
) {
    let (t, classes, indices) = (plan.target, plan.classes, plan.subs.indices().len());
    wln!(
        out,
        "const TargetRegisterClass *{t}GenRegisterInfo::{function}(const TargetRegisterClass *RC, \
         unsigned Idx) const {{"
    );
    wln!(
        out,
        "  // A row for each class, a column for each index. An entry is a class's id plus one, or 0 for none."
    );
    let (constant, spare) =
        if plan.release.has_constexpr_class_lookups() { ("constexpr", 1) } else { ("const", 0) };
    let entry = unsigned_type_for(classes.len() + spare);
    wln!(out, "  static {constant} {entry} Table[{}][{indices}] = {{", classes.len());
    let zeros = "0, ".repeat(indices);
    for class in classes.ids() {
        out.push_str("    { ");
        let mut written = 0;
        for &(index, holders) in classes.sub_classes_by_index(class) {
            if let Some(found) = answer(class, index, holders) {
                put!(out, zeros[..3 * (index.index() - written)], found.index() + 1, ", ");
                written = index.number();
            }
        }
        put!(out, zeros[3 * written..], "}, // ", *classes[class].name, '\n');
    }
    wln!(
        out,
        "  }};
  assert(RC && \"no register class\");
  if (!Idx) return RC;
  --Idx;
  assert(Idx < {indices} && \"no such sub-register index\");
  unsigned TV = Table[RC->getID()][Idx];
  return TV ? getRegClass(TV - 1) : nullptr;
}}
"
    );
}

pub fn base_class_lookup(plan: &Plan, out: &mut CppWriter) {
    let mut bases = vec![None; plan.registers.len()];
    for &class in plan.base_classes.iter().rev() {
        plan.classes[class].members.iter().for_each(|member| bases[member.index()] = Some(class));
    }
    class_of_register(plan, "getPhysRegBaseClass", bases, out);
}

pub fn minimal_class_lookup(plan: &Plan, out: &mut CppWriter) {
    let mut narrowest = vec![None; plan.registers.len()];
    for class in plan.classes.ids() {
        for member in &plan.classes[class].members {
            let best = &mut narrowest[member.index()];
            if best.is_none_or(|best| plan.classes.has_sub_class(best, class)) {
                *best = Some(class);
            }
        }
    }
    class_of_register(plan, "getMinimalPhysRegClass", narrowest, out);
}

fn class_of_register(plan: &Plan, function: &str, answers: Vec<Option<RegClassId>>, out: &mut CppWriter) {
    let (t, registers) = (plan.target, plan.registers);
    wln!(
        out,
        "const TargetRegisterClass *{t}GenRegisterInfo::{function}(MCRegister Reg) const {{
  static const uint16_t InvalidRegClassID = UINT16_MAX;
  static const uint16_t Mapping[{}] = {{
    InvalidRegClassID, // NoRegister",
        registers.len() + 1
    );
    for (register, answer) in registers.all().iter().zip(answers) {
        match answer {
            Some(class) => put!(out, "    ", plan.classes[class].qualified(), "RegClassID"),
            None => out.push_str("    InvalidRegClassID"),
        }
        put!(out, ", // ", *register.name, '\n');
    }
    out.push_str(
        "  };
  assert(Reg.id() < std::size(Mapping) && \"no such register\");
  unsigned RCID = Mapping[Reg.id()];
  if (RCID == InvalidRegClassID)
    return nullptr;
",
    );
    match plan.release.has_class_storage() {
        true => wln!(out, "  return &{t}MCRegisterClassStorage.Classes[RCID];\n}}\n"),
        false => wln!(out, "  return RegisterClasses[RCID];\n}}\n"),
    }
}
