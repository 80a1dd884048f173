//! Tables and functions about sub-register indices.

use cpp_writer::{CppWriter, Escaped, SequenceTable, put, unsigned_type_for, w, wln};
use indexmap::IndexMap;
use llvm_model::registers::{LaneStep, SubRegIndexId};
use td_source::text::to_bytes;

use super::{Mask, Plan};

fn pooled_names(plan: &Plan, out: &mut CppWriter) {
    let (t, indices) = (plan.prefix, plan.subs.indices());
    let names: Vec<_> = indices.iter().map(|index| to_bytes(&index.name)).collect();
    let names = SequenceTable::of_strings(names.iter().map(|name| &**name));
    let declaration = format!("static constexpr char {t}SubRegIndexStrings[]");
    // C++ has no empty arrays.
    if indices.is_empty() {
        return wln!(
            out,
            "{declaration} = {{ 0 }};\nstatic constexpr uint32_t {t}SubRegIndexNameOffsets[] = {{ 0 }};"
        );
    }
    plan.write_strings(&names, &declaration, out);
    wln!(out, "static constexpr uint32_t {t}SubRegIndexNameOffsets[] = {{");
    (0..indices.len()).for_each(|at| put!(out, "  ", names.offset(at), ", // ", *indices[at].name, '\n'));
    wln!(out, "}};");
}

pub fn descriptions(plan: &Plan, out: &mut CppWriter) {
    let (prefix, subs, unknown) = (plan.prefix, plan.subs, plan.lanes.compositions.unknown);
    if plan.release.pools_index_names() {
        pooled_names(plan, out);
    } else {
        wln!(out, "static const char *SubRegIndexNameTable[] = {{");
        subs.indices().iter().for_each(|index| put!(out, "  \"", Escaped(&index.name), "\",\n"));
        wln!(out, "  \"\"\n}};");
    }
    wln!(out, "\n// Offset and size in bits; {unknown} is unknown.");
    wln!(out, "static const TargetRegisterInfo::SubRegCoveredBits {prefix}SubRegIdxRangeTable[] = {{");
    for mode in plan.modes.ids() {
        wln!(out, "  // {}\n  {{ {unknown}, {unknown} }},", cpp_writer::Comment(plan.modes.name(mode)));
        for index in subs.index_ids() {
            let range = plan.lanes.compositions.range(index, mode);
            wln!(out, "  {{ {}, {} }}, // {}", range.offset, range.size, subs.index(index).name);
        }
    }
    wln!(
        out,
        "}};\n\nstatic const LaneBitmask {prefix}SubRegIndexLaneMaskTable[] = {{\n  LaneBitmask::getAll(),"
    );
    for (index, &mask) in subs.indices().iter().zip(&plan.lanes.masks) {
        wln!(out, "  {}, // {}", Mask(mask), index.name);
    }
    wln!(out, "}};\n");
}

type Row = Vec<Option<SubRegIndexId>>;

/// Rows of compositions, and each index's row. Indices share a row if they agree wherever both have an answer.
fn share_rows(plan: &Plan) -> (Vec<Row>, Vec<usize>) {
    let mut rows: Vec<Row> = Vec::new();
    let place = |outer| {
        let entries: Vec<_> = plan.lanes.compositions.of(outer).collect();
        let agrees = |row: &Row| {
            entries.iter().all(|&(inner, composed)| row[inner.index()].is_none_or(|known| known == composed))
        };
        let at = rows.iter().position(agrees).unwrap_or_else(|| {
            rows.push(vec![None; plan.subs.indices().len()]);
            rows.len() - 1
        });
        entries.iter().for_each(|&(inner, composed)| rows[at][inner.index()] = Some(composed));
        at
    };
    let row_of = plan.subs.index_ids().map(place).collect();
    (rows, row_of)
}

fn row_text(plan: &Plan, row: &Row) -> CppWriter {
    let mut out = CppWriter::new();
    out.push_str("    { ");
    for entry in row {
        match entry {
            Some(index) => put!(out, plan.subs.index(*index).qualified(), ", "),
            None => out.push_str("0, "),
        }
    }
    out.push_str("},\n");
    out
}

pub fn compositions(plan: &Plan, out: &mut CppWriter) {
    let (t, count) = (plan.target, plan.subs.indices().len());
    let (rows, row_of) = share_rows(plan);
    let entry = unsigned_type_for(count + 1);
    let check = format!("assert(IdxA < {count} && IdxB < {count} && \"no such sub-register index\");");

    wln!(out, "unsigned {t}GenRegisterInfo::composeSubRegIndicesImpl(unsigned IdxA, unsigned IdxB) const {{");
    if rows.len() > 1 {
        w!(out, "  static const {} RowMap[{count}] = {{\n    ", unsigned_type_for(rows.len()));
        row_of.iter().for_each(|row| put!(out, row, ", "));
        wln!(out, "\n  }};");
    }
    wln!(out, "  static const {entry} Rows[{}][{count}] = {{", rows.len());
    rows.iter().for_each(|row| out.push_str(&row_text(plan, row)));
    let row = if rows.len() > 1 { "RowMap[IdxA]" } else { "0" };
    wln!(out, "  }};\n  --IdxA; (void) IdxA;\n  --IdxB;\n  {check}\n  return Rows[{row}][IdxB];\n}}\n");

    let inverse = |row: &Row| {
        let mut inverse = vec![None; count];
        for (inner, composed) in
            plan.subs.index_ids().zip(row).filter_map(|(inner, entry)| Some((inner, (*entry)?)))
        {
            inverse[composed.index()].get_or_insert(inner);
        }
        row_text(plan, &inverse)
    };
    let inverses: Vec<_> = rows.iter().map(inverse).collect();
    wln!(
        out,
        "unsigned {t}GenRegisterInfo::reverseComposeSubRegIndicesImpl(unsigned IdxA, unsigned IdxB) const {{"
    );
    wln!(out, "  static const {entry} Table[{count}][{count}] = {{");
    row_of.iter().for_each(|&row| out.push_str(&inverses[row]));
    wln!(out, "  }};\n  --IdxA;\n  --IdxB;\n  {check}\n  return Table[IdxA][IdxB];\n}}\n");
}

pub fn lane_compositions(plan: &Plan, out: &mut CppWriter) {
    let (t, count) = (plan.target, plan.subs.indices().len());
    let mut offsets: IndexMap<&[LaneStep], usize> = IndexMap::new();
    let mut len = 0;
    for steps in &plan.lanes.steps {
        offsets.entry(steps).or_insert_with(|| {
            len += steps.len() + 1;
            len - steps.len() - 1
        });
    }

    wln!(
        out,
        "// Steps that move a part's lanes to their places in the whole. An empty mask ends a sequence."
    );
    wln!(out, "struct MaskRolOp {{\n  LaneBitmask Mask;\n  uint8_t RotateLeft;\n}};");
    wln!(out, "static const MaskRolOp LaneMaskComposeSequences[] = {{");
    for (steps, offset) in &offsets {
        w!(out, "  /* {offset} */ ");
        steps.iter().for_each(|step| w!(out, "{{ {}, {} }}, ", Mask(step.mask), step.rotate_left));
        wln!(out, "{{ LaneBitmask::getNone(), 0 }},");
    }
    let largest = offsets.last().map_or(0, |entry| *entry.1);
    wln!(out, "}};\nstatic const {} CompositeSequences[] = {{", unsigned_type_for(largest));
    for (index, steps) in plan.subs.indices().iter().zip(&plan.lanes.steps) {
        wln!(out, "  {}, // {}", offsets[&steps[..]], index.name);
    }
    wln!(out, "}};\n");

    let directions = [
        ("compose", "", " & Ops->Mask.getAsInteger()", "<<", ">>"),
        ("reverseCompose", "\n  LaneMask &= getSubRegIndexLaneMask(IdxA);", "", ">>", "<<"),
    ];
    for (verb, restrict, keep, shift, wrap) in directions {
        wln!(
            out,
            "LaneBitmask {t}GenRegisterInfo::{verb}SubRegIndexLaneMaskImpl(unsigned IdxA, \
             LaneBitmask LaneMask) const {{{restrict}
  --IdxA;
  assert(IdxA < {count} && \"no such sub-register index\");
  LaneBitmask Result;
  for (const MaskRolOp *Ops = &LaneMaskComposeSequences[CompositeSequences[IdxA]]; Ops->Mask.any(); ++Ops) {{
    LaneBitmask::Type M = LaneMask.getAsInteger(){keep};
    if (unsigned S = Ops->RotateLeft)
      Result |= LaneBitmask((M {shift} S) | (M {wrap} (LaneBitmask::BitWidth - S)));
    else
      Result |= LaneBitmask(M);
  }}
  return Result;
}}
"
        );
    }
}
