//! Each intrinsic's type, as a string of codes: packed into its table entry if short, else in a shared array.

use cpp_writer::{CppWriter, SequenceTable, put, w, wln};
use gen_api::Job;
use indexmap::IndexSet;
use llvm_model::intrinsics::Intrinsic;
use rustc_hash::FxBuildHasher;
use td_records::Record;
use td_source::{Result, bail};

/// The top bit of an entry marks an offset.
const LARGEST_ENTRY: usize = 0x7FFF;

pub(super) fn write(job: &Job, out: &mut CppWriter, all: &[Intrinsic]) -> Result<()> {
    let has_alias = job.release.names_fixed_encoding_type();
    let pack = |codes: &[u8]| pack(codes, if has_alias { 4 } else { 8 });
    // Intrinsics of one type share their `TypeInfo`.
    let mut infos: IndexSet<Record, FxBuildHasher> = IndexSet::default();
    let mut signatures = Vec::new();
    let mut numbers = Vec::with_capacity(all.len());
    for intrinsic in all {
        let info = intrinsic.record.def("TypeInfo")?;
        let (number, is_new) = infos.insert_full(info);
        if is_new {
            signatures.push(codes(intrinsic.record, info)?);
        }
        numbers.push(number);
    }
    let long = SequenceTable::new(
        signatures.iter().map(Vec::as_slice).filter(|codes| pack(codes).is_none()),
        Some(0),
    );
    let mut long_count = 0;
    let mut entry = |codes: &Vec<u8>| {
        pack(codes).ok_or_else(|| {
            long_count += 1;
            long.offset(long_count - 1)
        })
    };
    let entries: Vec<Result<usize, usize>> = signatures.iter().map(&mut entry).collect();

    out.push_str(match has_alias {
        true => "using FixedEncodingTy = uint16_t;\nstatic constexpr FixedEncodingTy IIT_Table[] = {",
        false => "static constexpr uint16_t IIT_Table[] = {",
    });
    for (index, (number, intrinsic)) in numbers.into_iter().zip(all).enumerate() {
        out.push_str(if index % 8 == 0 { "\n  " } else { " " });
        match entries[number] {
            Ok(packed) => w!(out, "{packed:#x},"),
            Err(offset @ ..=LARGEST_ENTRY) => put!(out, "(1U<<15) | ", offset, ','),
            Err(offset) => bail!(
                intrinsic.record,
                "the type of `{}` lies at offset {offset} of the type table, past the limit of {LARGEST_ENTRY}",
                intrinsic.record
            ),
        }
    }
    wln!(out, "\n  0\n}};\n\nstatic constexpr unsigned char IIT_LongEncodingTable[] = {{");
    if !long.is_empty() {
        long.write(out, "0", |out, code| put!(out, code));
    }
    wln!(out, "  255\n}};");
    Ok(())
}

fn codes(intrinsic: Record, info: Record) -> Result<Vec<u8>> {
    let narrow = |code: i64| {
        u8::try_from(code).map_err(|_| {
            let message = format!("the type of `{intrinsic}` needs the code {code}, but a code is one byte");
            let causes = "there may be too many overloaded types, or an address space above 255";
            intrinsic.error(message).note(None, causes).into()
        })
    };
    info.ints("TypeSig")?.into_iter().map(narrow).collect()
}

/// Four bits a code, the first lowest.
fn pack(codes: &[u8], most: usize) -> Option<usize> {
    let fits = codes.len() <= most && codes.iter().all(|&code| code < 16);
    let packed = || codes.iter().rev().fold(0, |packed, &code| packed << 4 | usize::from(code));
    fits.then(packed).filter(|&packed| packed <= LARGEST_ENTRY)
}
