//! The order and the flags of the instructions, so that a later call need not visit each record.

use std::io::{self, Write};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use td_records::store::ValueId;
use td_records::{RecordId, Records};
use td_source::{Result, image};

use super::{Flags, Instruction, Instructions, OpcodeId, operands, read_operands};

#[derive(Serialize, Deserialize)]
struct Row {
    def: RecordId,
    opcode: OpcodeId,
    flags: Flags,
    /// The namespace and the assembly string.
    texts: [Option<ValueId>; 2],
    /// The position of the first row with the same operands.
    twin: usize,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Memo {
    rows: Vec<Row>,
    ends: [usize; 3],
}

pub(super) fn write(model: &Instructions, out: &mut dyn Write) -> io::Result<()> {
    let fields =
        model.list.first().map(|first| ["Namespace", "AsmString"].map(|it| first.def.records().field(it)));
    let mut twins = FxHashMap::default();
    let rows = model.list.iter().enumerate().map(|(position, its)| Row {
        def: its.def.id(),
        opcode: its.opcode,
        flags: its.flags,
        texts: [0, 1].map(|at| Some(its.def.get(fields?[at])?.id())),
        twin: *twins.entry(Arc::as_ptr(&its.operands)).or_insert(position),
    });
    let ends = [model.fixed_end, model.pseudo_end, model.numbered_end];
    image::write(&Memo { rows: rows.collect(), ends }, out)
}

pub(super) fn restore(Memo { rows, ends }: Memo, records: &Records) -> Result<Instructions<'_>> {
    let (mut reader, mut positions) = (operands::Reader::new(records), vec![u32::MAX; records.id_limit()]);
    let mut list: Vec<Instruction> = Vec::with_capacity(rows.len());
    for Row { def, opcode, flags, texts, twin } in rows {
        positions[def.index()] = list.len() as u32;
        let def = records.record(def);
        let [namespace, asm_string] =
            texts.map(|text| text.and_then(|id| records.value(id).as_str()).unwrap_or(""));
        let operands = match list.get(twin) {
            Some(twin) => Arc::clone(&twin.operands),
            None => read_operands(&mut reader, def)?,
        };
        list.push(Instruction { def, name: def.name(), opcode, namespace, asm_string, operands, flags });
    }
    let [fixed_end, pseudo_end, numbered_end] = ends;
    let namespace = list[fixed_end..numbered_end].first().map_or("", |first| first.namespace);
    Ok(Instructions { list, fixed_end, pseudo_end, numbered_end, positions, namespace })
}
