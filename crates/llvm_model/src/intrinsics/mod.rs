//! Intrinsics: their names and order, which are cheap, and their properties, which are read on request.

mod checks;
mod memory;
mod properties;
mod signature;

use std::io::Write;

use llvm_release::Release;
use rustc_hash::FxHashMap;
use td_records::{FieldKey, Record, RecordId};
use td_source::{Result, bail, collect_all, id_type, image};

pub use memory::{Access, MemoryEffects, MemoryLocation};
pub use properties::{ArgumentAttribute, ArgumentInfo, FunctionAttribute, IntrinsicDetails};

use crate::Models;

id_type! {
    /// A position in [`Intrinsics`]. LLVM's `Intrinsic::ID` is one more.
    pub IntrinsicId
}

const NAME_FIELDS: [&str; 2] = ["TargetPrefix", "LLVMName"];

#[doc(alias = "CodeGenIntrinsic")]
pub struct Intrinsic<'r> {
    pub record: Record<'r>,
    /// As in IR: `llvm.x86.sse.rcp.ps`.
    pub name: String,
    /// The def's name without `int_`.
    pub enum_name: &'r str,
    /// Empty if it belongs to no target.
    pub target_prefix: &'r str,
}

impl<'r> Intrinsic<'r> {
    /// Reads the names of one def of class `Intrinsic`.
    pub fn read(record: Record<'r>) -> Result<Self> {
        Self::read_fields(record, NAME_FIELDS)
    }

    fn read_fields(record: Record<'r>, [prefix_field, name_field]: [impl FieldKey; 2]) -> Result<Self> {
        let Some(enum_name) = record.name().strip_prefix("int_") else {
            bail!(record, "the name of the intrinsic `{record}` must start with `int_`");
        };
        let target_prefix = record.string(prefix_field)?;
        let name = match record.string(name_field)? {
            "" => default_name(enum_name),
            name => name.to_owned(),
        };
        let Some(rest) = name.strip_prefix("llvm.") else {
            let message = format!("the IR name of `{record}` is `{name}`, but it must start with `llvm.`");
            return Err(record.field_error("LLVMName", message).into());
        };
        let has_prefix = rest.strip_prefix(target_prefix).is_some_and(|rest| rest.starts_with('.'));
        if !target_prefix.is_empty() && !has_prefix {
            let message = format!(
                "`{record}` belongs to the target `{target_prefix}`, so its IR name `{name}` must start with \
                 `llvm.{target_prefix}.`"
            );
            return Err(record.field_error("TargetPrefix", message).into());
        }
        Ok(Intrinsic { record, name, enum_name, target_prefix })
    }

    /// Whether `LLVMName` spells out the name that the intrinsic would have had anyway.
    pub fn repeats_default_name(&self) -> bool {
        self.record.string("LLVMName").is_ok_and(|name| name == default_name(self.enum_name))
    }

    pub fn is_overloaded(&self) -> Result<bool> {
        self.record.def("TypeInfo")?.bit("isOverloaded")
    }
}

fn default_name(enum_name: &str) -> String {
    ["llvm.", enum_name].concat().replace('_', ".")
}

/// The intrinsics of one target, which are adjacent.
pub struct IntrinsicGroup<'r> {
    pub target_prefix: &'r str,
    pub range: std::ops::Range<usize>,
}

pub struct Intrinsics<'r> {
    all: Vec<Intrinsic<'r>>,
    groups: Vec<IntrinsicGroup<'r>>,
    ids: FxHashMap<RecordId, IntrinsicId>,
    default_properties: Vec<Record<'r>>,
    release: Release,
}

impl<'r> Intrinsics<'r> {
    pub(crate) fn build(models: &Models<'r>) -> Result<Self> {
        let records = models.records();
        let summarize = |model: &Self, out: &mut dyn Write| {
            let rows = model.all.iter().map(|its| (its.record.id(), &its.name, its.target_prefix.len()));
            image::write(&rows.collect::<Vec<_>>(), out)
        };
        let restore = |rows: Vec<(RecordId, String, usize)>| {
            let (prefix_field, mut last_prefix) = (records.field("TargetPrefix"), "");
            let restore = |(id, name, prefix_length): (RecordId, String, usize)| {
                let record = records.record(id);
                if name["llvm.".len()..][..prefix_length] != *last_prefix {
                    last_prefix = record.string(prefix_field)?;
                }
                Ok(Intrinsic {
                    record,
                    name,
                    enum_name: &record.name()["int_".len()..],
                    target_prefix: last_prefix,
                })
            };
            Self::of_sorted(rows.into_iter().map(restore).collect::<Result<_>>()?, models)
        };
        models.remembered_as(("intrinsics", ()), || Self::read(models), summarize, restore)
    }

    fn read(models: &Models<'r>) -> Result<Self> {
        let records = models.records();
        let (class, fields) = (records.class("Intrinsic"), NAME_FIELDS.map(|name| records.field(name)));
        let defs = records.unsorted_defs().filter(|def| def.is(class));
        let mut all = collect_all(defs.map(|def| Intrinsic::read_fields(def, fields)))?;
        all.sort_unstable_by(|a, b| {
            (!a.target_prefix.is_empty(), &a.name, a.record.serial()).cmp(&(
                !b.target_prefix.is_empty(),
                &b.name,
                b.record.serial(),
            ))
        });
        let intrinsics = Self::of_sorted(all, models)?;
        checks::check_names(&intrinsics).map(|()| intrinsics)
    }

    fn of_sorted(all: Vec<Intrinsic<'r>>, models: &Models<'r>) -> Result<Self> {
        let records = models.records();
        let mut groups = vec![IntrinsicGroup { target_prefix: "", range: 0..0 }];
        for (index, intrinsic) in all.iter().enumerate() {
            match groups.last_mut() {
                Some(group) if group.target_prefix == intrinsic.target_prefix => group.range.end += 1,
                _ => groups
                    .push(IntrinsicGroup { target_prefix: intrinsic.target_prefix, range: index..index + 1 }),
            }
        }

        let mut default_properties = Vec::new();
        for property in records.defs_of_optional("IntrinsicProperty") {
            if property.bit("IsDefault")? {
                default_properties.push(property);
            }
        }
        let ids =
            all.iter().enumerate().map(|(index, it)| (it.record.id(), IntrinsicId::new(index))).collect();
        Ok(Intrinsics { all, groups, ids, default_properties, release: models.release() })
    }

    /// Those of no target first; otherwise by IR name.
    pub fn all(&self) -> &[Intrinsic<'r>] {
        &self.all
    }

    /// The first group, which may be empty, holds the intrinsics of no target.
    pub fn groups(&self) -> &[IntrinsicGroup<'r>] {
        &self.groups
    }

    pub fn id_of(&self, record: Record) -> Option<IntrinsicId> {
        self.ids.get(&record.id()).copied()
    }

    /// Reads an intrinsic's signature and properties. The result is not kept.
    pub fn details(&self, id: IntrinsicId) -> Result<IntrinsicDetails<'r>> {
        IntrinsicDetails::read(self[id].record, &self.default_properties, self.release)
    }

    /// The details of each of [`all`](Self::all), or every mistake in them.
    pub fn all_details(&self) -> Result<Vec<IntrinsicDetails<'r>>> {
        collect_all((0..self.all.len()).map(|index| self.details(IntrinsicId::new(index))))
    }
}

impl<'r> std::ops::Index<IntrinsicId> for Intrinsics<'r> {
    type Output = Intrinsic<'r>;

    fn index(&self, id: IntrinsicId) -> &Intrinsic<'r> {
        &self.all[id.index()]
    }
}
