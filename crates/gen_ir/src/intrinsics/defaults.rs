//! The default values of intrinsics' last parameters.

use cpp_writer::{Comment, CppWriter, SequenceTable, put, wln};

use super::Described;

pub(super) fn write(out: &mut CppWriter, all: &[Described]) {
    let row = |(_, details): &Described| {
        let (count, first) = (details.defaults.len(), details.parameters.len() - details.defaults.len());
        (count > 0).then(|| [&[(count as u64) << 32 | first as u64], &details.defaults[..]].concat())
    };
    let rows: Vec<Option<Vec<u64>>> = all.iter().map(row).collect();
    let table = SequenceTable::new(rows.iter().flatten().map(Vec::as_slice), Some(0));
    wln!(
        out,
        "// A row starts with its length in the high half and its first parameter in the low. Row 0 is empty."
    );
    wln!(out, "static constexpr uint64_t DefaultArgValuesTable[] = {{\n  0,");
    table.write(out, "0", |out, value| put!(out, value));
    wln!(out, "}};\n\nstatic constexpr uint32_t DefaultArgValuesTableOffset[] = {{\n  0, // not_intrinsic");
    let mut offsets = (0..).map(|position| table.offset(position) + 1);
    for (row, (intrinsic, _)) in rows.iter().zip(all) {
        let offset = row.as_ref().and_then(|_| offsets.next()).unwrap_or(0);
        put!(out, "  ", offset, ", // ", Comment(&intrinsic.name), '\n');
    }
    out.push_str(
        "};

std::pair<unsigned, ArrayRef<uint64_t>> Intrinsic::getAllDefaultArgValues(ID IID) {
  uint32_t Offset = DefaultArgValuesTableOffset[IID];
  uint64_t Header = DefaultArgValuesTable[Offset];
  uint32_t FirstDefault = Header & 0xFFFFFFFFu;
  uint32_t NumDefaults = (Header >> 32) & 0xFFFFFFFFu;
  if (NumDefaults == 0)
    return {0, {}};
  return {FirstDefault, ArrayRef(&DefaultArgValuesTable[Offset + 1], NumDefaults)};
}
",
    );
}
