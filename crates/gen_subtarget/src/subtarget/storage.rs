//! Tables of features and processors that carry their strings, so that a row needs no pointer.

use cpp_writer::{CppWriter, StringPool};
use llvm_model::scheduling::Processors;
use td_records::Record;
use td_source::{Result, bail};

use super::features::Features;

/// Rows, followed by the strings that they refer to.
pub struct Table {
    row_type: &'static str,
    /// The table's name, after the target's.
    name: &'static str,
    rows: usize,
    strings: StringPool,
}

pub struct Storage {
    pub features: Table,
    pub processors: Table,
}

impl Storage {
    pub fn new(features: &Features, processors: &Processors) -> Result<Self> {
        let table = |row_type, name, rows| Table { row_type, name, rows, strings: StringPool::new() };
        let mut storage = Storage {
            features: table("SubtargetFeatureKV", "FeatureKVStorage", features.named.len()),
            processors: table("SubtargetSubTypeKV", "SubTypeKVStorage", processors.all.len()),
        };
        // A row has 8 bytes and its masks.
        for (row, &feature) in features.named.iter().enumerate() {
            for field in ["Name", "Desc"] {
                storage.features.add(row, 8 + 8 * features.words, feature, field)?;
            }
        }
        features.cpu_names.iter().for_each(|name| _ = storage.processors.strings.add(name));
        for (row, &(processor, _)) in processors.all.iter().enumerate() {
            storage.processors.add(row, 8 + 16 * features.words, processor, "Name")?;
        }
        Ok(storage)
    }
}

impl Table {
    fn add(&mut self, row: usize, row_size: usize, def: Record, field: &str) -> Result<()> {
        let distance = (self.rows - row) * row_size + self.strings.add(def.string(field)?);
        if distance > u16::MAX.into() {
            bail!(
                def,
                "the `{field}` of `{def}` would lie {distance} bytes after its row, and LLVM has room for 65535: \
                 shorten the names and descriptions before it"
            );
        }
        Ok(())
    }

    pub fn declaration(&self, target: &str) -> String {
        let Table { row_type, name, rows, strings } = self;
        // The literal has a zero of its own.
        format!("extern const llvm::{row_type}Storage<{rows}, {}> {target}{name}", strings.size() + 1)
    }

    /// C++ for the distance from a row to one of its strings.
    pub fn distance(&self, row: usize, text: &str) -> String {
        let offset = self.strings.offset(text).unwrap_or_default();
        format!("sizeof({}) * {} + {offset}", self.row_type, self.rows - row)
    }

    /// What follows the last row.
    pub fn finish(&self, out: &mut CppWriter, release: llvm_release::Release) {
        out.push_str("  },\n");
        self.strings.write_literals(out, release);
        out.push_str("\n};\n\n");
    }
}
