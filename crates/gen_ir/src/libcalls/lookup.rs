//! The hash table that finds a function by its symbol. Every bucket has the same number of slots.

use cpp_writer::{CppWriter, put, wln};
use itertools::Itertools;
use td_source::text::to_bytes;
use xxhash_rust::xxh3::xxh3_64;

use super::Function;

pub(super) fn write(out: &mut CppWriter, functions: &[Function]) {
    // Of the functions that share a symbol, the table holds the first.
    let firsts = functions.iter().zip(1usize..).dedup_by(|a, b| a.0.symbol == b.0.symbol);
    let entries: Vec<(usize, usize)> = firsts
        .map(|(function, number)| (xxh3_64(&to_bytes(function.symbol)) as u32 as usize, number))
        .collect();
    let fullest = |buckets: usize| {
        let mut loads = vec![0; buckets];
        entries.iter().for_each(|(hash, _)| loads[hash % buckets] += 1);
        loads.into_iter().fold(1, usize::max)
    };
    let fewest = entries.len().next_power_of_two();
    let (slots, buckets) = (fullest(fewest), fewest).min((fullest(2 * fewest), 2 * fewest));
    let mut table = vec![0; buckets * slots];
    let mut loads = vec![0; buckets];
    for (hash, number) in entries {
        let bucket = hash % buckets;
        table[bucket * slots + loads[bucket]] = number;
        loads[bucket] += 1;
    }

    let longest = functions.iter().map(|function| to_bytes(function.symbol).len()).max().unwrap_or(0);
    out.section("GET_LOOKUP_LIBCALL_IMPL_NAME_BODY", |out| {
        wln!(out, "  size_t Size = Name.size();\n  if (Size == 0 || Size > {longest})");
        wln!(out, "    return enum_seq(RTLIB::Unsupported, RTLIB::Unsupported);");
        wln!(out, "  return lookupLibcallImplNameImpl(Name);");
    });
    out.section("DEFINE_GET_LOOKUP_LIBCALL_IMPL_NAME", |out| {
        wln!(
            out,
            "static inline uint64_t hash(StringRef Str) {{\n  return \
            static_cast<uint32_t>(xxh3_64bits(Str));\n}}\n"
        );
        wln!(
            out,
            "iota_range<RTLIB::LibcallImpl> \
            RTLIB::RuntimeLibcallsInfo::lookupLibcallImplNameImpl(StringRef Name) {{"
        );
        wln!(out, "  static constexpr uint16_t HashTableNameToEnum[{}] = {{", table.len());
        for bucket in table.chunks(slots) {
            out.push_str("   ");
            bucket.iter().for_each(|number| put!(out, ' ', number, ','));
            out.push('\n');
        }
        wln!(
            out,
            "  }};

  unsigned Idx = (hash(Name) % {buckets}) * {slots};
  for (int I = 0; I != {slots}; ++I) {{
    const uint16_t Entry = HashTableNameToEnum[Idx + I];
    const uint16_t StrOffset = RuntimeLibcallNameOffsetTable[Entry];
    const uint8_t StrSize = RuntimeLibcallNameSizeTable[Entry];
    StringRef Str(&RTLIB::RuntimeLibcallsInfo::RuntimeLibcallImplNameTableStorage[StrOffset], StrSize);
    if (Str == Name)
      return libcallImplNameHit(Entry, StrOffset);
  }}
  return enum_seq(RTLIB::Unsupported, RTLIB::Unsupported);
}}"
        );
    });
}
