//! Which functions each system's library has, and on what conditions.

use std::cell::RefCell;
use std::rc::Rc;

use cpp_writer::{Comment, CppWriter, put, w, wln};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use td_records::{Record, Records, Sets};
use td_source::{Diagnostic, Error, Result, bail, collect_all};

use super::Libcalls;

/// What a `LibcallImpls` says about its members.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Terms<'r> {
    predicate: Option<Record<'r>>,
    /// Empty if the functions are always there.
    condition: &'r str,
    convention: Option<Record<'r>>,
}

struct System<'r> {
    def: Record<'r>,
    /// A bit for each function number that needs no condition.
    always: Vec<u64>,
    /// Positions of functions, one for each operation.
    groups: Vec<(Terms<'r>, Vec<usize>)>,
}

pub(super) fn write<'r>(
    out: &mut CppWriter,
    records: &'r Records,
    libcalls: &Libcalls<'r>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<()> {
    let defs = records.defs_of("SystemRuntimeLibrary")?;
    let systems = collect_all(defs.into_iter().map(|def| System::plan(def, libcalls, warnings)))?;
    wln!(
        out,
        "void llvm::RTLIB::RuntimeLibcallsInfo::setTargetRuntimeLibcallSets(
    const llvm::Triple &TT, ExceptionHandling ExceptionModel, FloatABI::ABIType FloatABI, EABI EABIVersion,
    StringRef ABIName) {{"
    );
    systems.iter().try_for_each(|system| system.write(out, libcalls))?;
    wln!(out, "  LLVM_DEBUG(dbgs() << \"no runtime library is described for \" << TT.str() << '\\n');\n}}");
    Ok(())
}

/// Every member of a system's library, with its terms.
fn members<'r>(system: Record<'r>) -> Result<Vec<(Record<'r>, Terms<'r>)>> {
    let governed: RefCell<FxHashMap<Record, (Record, Terms)>> = RefCell::default();
    let expand = |sets: &mut Sets<'r, '_>, set: Record<'r>| -> Result<Vec<Record<'r>>> {
        let members: Vec<Record> = sets.evaluate(set.value("MemberList")?, set)?.into_iter().collect();
        let predicate = set.def("AvailabilityPredicate")?;
        let (condition, convention) = (predicate.string("Cond")?, set.optional_def("CallingConv")?);
        if condition.is_empty() && convention.is_none() {
            return Ok(members);
        }
        let terms = Terms { predicate: Some(predicate), condition, convention };
        for &member in &members {
            if let Some((other, _)) = governed.borrow_mut().insert(member, (set, terms)) {
                let message =
                    format!("in `{system}`, two sets give `{member}` a predicate or a calling convention");
                let error = set.error(message).note(other.span(), "the other set is here");
                return Err(error
                    .note(None, "they are not combined: use one set, with a predicate that tests both")
                    .into());
            }
        }
        Ok(members)
    };
    let mut sets = Sets::new(system.records()).with_generator("LibcallImpls", Rc::new(expand));
    let Some(members) = sets.expand(system.def("MemberList")?)? else {
        bail!(system, "the `MemberList` of `{system}` must be of class `LibcallImpls`");
    };
    let governed = governed.borrow();
    Ok(members
        .iter()
        .map(|member| (*member, governed.get(member).map(|it| it.1).unwrap_or_default()))
        .collect())
}

impl<'r> System<'r> {
    fn plan(def: Record<'r>, libcalls: &Libcalls<'r>, warnings: &mut Vec<Diagnostic>) -> Result<Self> {
        let functions = &libcalls.functions;
        let mut always = vec![0; (functions.len() + 1).div_ceil(64)];
        let mut groups: IndexMap<Terms, Vec<usize>, FxBuildHasher> =
            IndexMap::from_iter([Default::default()]);
        let mut errors = Vec::new();
        for (member, terms) in members(def)? {
            let Some(&position) = libcalls.positions.get(&member) else {
                let error =
                    def.error(format!("`{def}` lists `{member}`, which is not a `RuntimeLibcallImpl`"));
                errors.push(error.note(member.span(), format!("`{member}` is defined here")));
                continue;
            };
            always[(position + 1) / 64] |= u64::from(terms.condition.is_empty()) << ((position + 1) % 64);
            groups.entry(terms).or_default().push(position);
        }
        Error::if_any(errors)?;

        let mut groups = Vec::from_iter(groups);
        let name = |terms: &Terms<'r>| terms.predicate.map_or("", Record::name);
        cpp_writer::std_sort(&mut groups, |a, b| name(&a.0) < name(&b.0));
        groups.retain(|(_, group)| !group.is_empty());
        for (_, group) in &mut groups {
            group.sort_by_key(|&position| functions[position].provides);
            group.dedup_by(|later, kept| {
                let (later, kept) = (&functions[*later], &functions[*kept]);
                if later.provides == kept.provides {
                    let operation = libcalls.operations[kept.provides];
                    warnings.push(def.warning(format!(
                        "`{def}` lists both `{}` and `{}` for `{operation}`; the first is preferred",
                        kept.symbol, later.symbol
                    )));
                }
                later.provides == kept.provides
            });
        }
        Ok(System { def, always, groups })
    }

    fn write(&self, out: &mut CppWriter, libcalls: &Libcalls) -> Result<()> {
        wln!(
            out,
            "  // {}\n  if ({}) {{",
            Comment(self.def.name()),
            self.def.def("TriplePred")?.string("Cond")?
        );
        let convention = self.def.def("DefaultLibcallCallingConv")?.string("CallingConv")?.trim();
        if !convention.is_empty() {
            wln!(out, "    const CallingConv::ID DefaultCC = {convention};");
            wln!(
                out,
                "    for (CallingConv::ID &Entry : LibcallImplCallingConvs) {{\n      Entry = DefaultCC;\n    }}"
            );
        }
        out.push_str("    static constexpr LibcallImplBitset SystemAvailableImpls({");
        for (index, word) in self.always.iter().enumerate() {
            w!(out, "{}{word:#016x},", if index % 4 == 0 { "\n      " } else { " " });
        }
        wln!(out, "\n    }});\n    AvailableLibcallImpls = SystemAvailableImpls;\n");
        for (terms, group) in &self.groups {
            let conditional = !terms.condition.is_empty();
            let pad = if conditional { "      " } else { "    " };
            if conditional {
                wln!(out, "    if ({}) {{", terms.condition);
            }
            let mut table = String::from("LibraryCalls");
            table.extend(terms.predicate.iter().chain(&terms.convention).flat_map(|def| ["_", def.name()]));
            wln!(out, "{pad}static const RTLIB::LibcallImpl {table}[] = {{");
            for &position in group {
                put!(out, pad, "  RTLIB::impl_", libcalls.functions[position].def.name(), ",\n");
            }
            wln!(
                out,
                "{pad}}};\n{pad}for (const RTLIB::LibcallImpl Impl : {table}) {{\n{pad}  setAvailable(Impl);"
            );
            if let Some(convention) = terms.convention {
                wln!(out, "{pad}  setLibcallImplCallingConv(Impl, {});", convention.string("CallingConv")?);
            }
            wln!(out, "{pad}}}\n{}", if conditional { "    }\n" } else { "" });
        }
        wln!(out, "    return;\n  }}\n");
        Ok(())
    }
}
