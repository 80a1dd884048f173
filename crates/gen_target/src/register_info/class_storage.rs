//! `MCRegisterClassStorage`: the classes and all their lists in one object, linked by offsets instead of pointers.

use cpp_writer::{CppWriter, SequenceTable, put, wln};
use llvm_model::registers::RegClassId;

use super::{BitWords, Mask, Plan, class_tables};

pub const ORDER_PARAMETERS: &str = "const TargetRegisterClass &RC, const MachineFunction &MF, bool Rev";

/// A position in each of the arrays in which every class has a list of its own.
#[derive(Clone, Copy, Default)]
struct Places {
    members: usize,
    member_bytes: usize,
    mask_words: usize,
    super_classes: usize,
}

/// Where each class's lists start, and then where the last one's end.
fn starts(plan: &Plan) -> Vec<Places> {
    let mut next = Places::default();
    let mut starts = vec![next];
    for id in plan.classes.ids() {
        let members = &plan.classes[id].members;
        next.members += members.len();
        next.member_bytes += members.last().map_or(0, |last| last.number() / 8 + 1);
        next.mask_words += (1 + plan.part_indices[id.index()].len()) * plan.classes.len().div_ceil(32);
        next.super_classes += plan.classes.super_classes(id).len();
        starts.push(next);
    }
    starts
}

fn storage_type(starts: &[Places], part_indices: &SequenceTable<usize>) -> String {
    let (classes, indices) = (starts.len() - 1, part_indices.len());
    let Places { members, member_bytes, mask_words, super_classes } = starts[classes];
    format!(
        "MCRegisterClassStorage<{classes}, {members}, {member_bytes}, {mask_words}, {indices}, {super_classes}>"
    )
}

pub fn declaration(plan: &Plan) -> String {
    let storage = storage_type(&starts(plan), &plan.part_index_table());
    format!("extern const {storage} {}MCRegisterClassStorage", plan.target)
}

pub fn references(plan: &Plan, out: &mut CppWriter) {
    out.namespace(plan.classes.namespace(), |out| {
        for (at, class) in plan.classes.all().iter().enumerate() {
            put!(out, "static constexpr const TargetRegisterClass &", *class.name, "RegClass = ");
            put!(out, plan.target, "MCRegisterClassStorage.Classes[", at, "];\n");
        }
    });
}

pub fn define(plan: &Plan, names: &SequenceTable<u8>, out: &mut CppWriter) {
    let (t, classes) = (plan.target, plan.classes);
    let (starts, part_indices) = (starts(plan), plan.part_index_table());
    let storage = storage_type(&starts, &part_indices);
    wln!(out, "using {t}RegisterClassStorage = {storage};");
    wln!(out, "extern const {storage} {t}MCRegisterClassStorage = {{");
    wln!(out, "  // The classes. Each finds its lists by their distance from itself.\n  {{");
    for id in classes.ids() {
        let at = id.index();
        class(plan, id, names.offset(at), &starts[at..at + 2], part_indices.offset(at), out);
    }

    let filled = || classes.all().iter().filter_map(|class| Some((class, class.members.last()?)));
    wln!(out, "  }},\n  // Their members, in allocation order.\n  {{");
    for (class, _) in filled() {
        out.push_str("    ");
        class.orders[0].iter().for_each(|&member| put!(out, plan.registers[member].qualified(), ", "));
        put!(out, "// ", *class.name, '\n');
    }
    wln!(out, "  }},\n  // Their members, as bit sets.\n  {{");
    for (class, last) in filled() {
        out.push_str("    ");
        BitWords::<1>::new(last.number() + 1, class.members.iter().map(|member| member.number())).write(out);
        put!(out, "// ", *class.name, '\n');
    }
    wln!(out, "  }},\n  {}\n  {{", class_tables::MASKS_COMMENT);
    for id in classes.ids() {
        put!(out, "    // ", *classes[id].name, "\n    ");
        class_tables::masks_of(plan, id, "\n    ", out);
        out.push('\n');
    }
    wln!(out, "  }},\n  // Those indices. 0 ends a list.\n  {{");
    part_indices.write(out, "0", |out, number| put!(out, number));
    wln!(out, "  }},\n  // Superclasses.\n  {{");
    for id in classes.ids().filter(|&id| !classes.super_classes(id).is_empty()) {
        out.push_str("    ");
        classes
            .super_classes(id)
            .iter()
            .for_each(|&each| put!(out, classes[each].qualified(), "RegClassID, "));
        put!(out, "// ", *classes[id].name, '\n');
    }
    wln!(out, "  }}\n}};\n\nconst MCRegisterClass &get{t}MCRegisterClass(unsigned RC) {{");
    wln!(out, "  return {t}MCRegisterClassStorage.Classes[RC];\n}}\n");
}

/// `bounds` are the start and the end of the class's lists.
fn class(
    plan: &Plan,
    id: RegClassId,
    name: usize,
    bounds: &[Places],
    part_indices: usize,
    out: &mut CppWriter,
) {
    let (class, start, end) = (&plan.classes[id], bounds[0], bounds[1]);
    let distance = |out: &mut CppWriter, array: &str, at: usize| {
        put!(out, "      offsetof(", plan.target, "RegisterClassStorage, ", array, '[', at, "]) - ");
        put!(out, id.index(), " * sizeof(MCRegisterClass),\n");
    };
    let (traits, (disjoint, covered)) = (&class.traits, plan.class_structure(id));
    put!(out, "    { // ", *class.name, '\n');
    distance(out, "Regs", start.members);
    distance(out, "BitSets", start.member_bytes);
    wln!(
        out,
        "      /*NameIdx=*/{name}, /*RegSizeInBits=*/{width}, /*RegsSize=*/{count}, /*RegSetSize=*/{bytes},
      {id}RegClassID, /*CopyCost=*/{cost}, /*Allocatable=*/{allocatable}, /*BaseClass=*/{base},",
        width = class.sizes.as_uniform().map_or(0, |size| size.register),
        count = class.members.len(),
        bytes = end.member_bytes - start.member_bytes,
        id = class.qualified(),
        cost = traits.copy_cost,
        allocatable = traits.allocatable,
        base = plan.base_classes.contains(&id),
    );
    distance(out, "SubClassMasks", start.mask_words);
    distance(out, "SuperRegIdxSeqs", part_indices);
    wln!(
        out,
        "      {lanes}, /*AllocationPriority=*/{priority}, /*GlobalPriority=*/{global},
      /*TSFlags=*/0x{flags:02x}, /*SpillStackID=*/{stack},
      /*HasDisjunctSubRegs=*/{disjoint}, /*CoveredBySubRegs=*/{covered},",
        lanes = Mask(plan.class_lanes(id)),
        priority = traits.allocation_priority,
        global = traits.global_priority,
        flags = traits.target_flags,
        stack = traits.spill_stack,
    );
    distance(out, "SuperClasses", start.super_classes);
    put!(out, "      ", end.super_classes - start.super_classes, "\n    },\n");
}

/// A class in the storage has no pointer to the function that chooses its order, so this finds it.
pub fn order_lookup(plan: &Plan, out: &mut CppWriter) {
    if plan.chosen_orders().next().is_none() {
        return;
    }
    wln!(out, "ArrayRef<MCPhysReg> {}GenRegisterInfo::getRawAllocationOrder(", plan.target);
    wln!(out, "    {ORDER_PARAMETERS}) const {{\n  switch (RC.getID()) {{");
    for class in plan.chosen_orders() {
        wln!(out, "  case {}RegClassID:", class.qualified());
        wln!(out, "    return {}GetRawAllocationOrder(RC, MF, Rev);", class.name);
    }
    wln!(out, "  }}\n  return RC.getRegisters();\n}}\n");
}
