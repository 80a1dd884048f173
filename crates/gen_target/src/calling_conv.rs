//! `-gen-callingconv`: a function for each calling convention, which assigns one value its place.

use std::collections::{BTreeMap, BTreeSet};

use cpp_writer::{CppWriter, w, wln};
use gen_api::{Job, Output};
use itertools::Itertools;
use llvm_model::bounded::int_within;
use llvm_model::registers::{Qualified, RegisterId};
use rustc_hash::FxHashMap;
use td_records::{Record, Value};
use td_source::{Diagnostic, Result, bail, collect_all};

const MAX_NESTING: usize = 256;

enum Condition<'r> {
    TypeIn(Vec<&'r str>),
    Code(&'r str),
}

/// Size and alignment in bytes; 0 takes the type's own.
type Slot = (i32, i32);

enum CcAction<'r> {
    Delegate(&'r str),
    Custom(&'r str),
    /// The first free register. It may also take the matching one of `shadows`, or a stack slot.
    Register {
        choices: Vec<String>,
        shadows: Option<Vec<String>>,
        slot: Option<Slot>,
    },
    Stack {
        slot: Slot,
        shadows: Option<Vec<String>>,
    },
    ByValue(Slot),
    Convert {
        to: &'r str,
        how: &'static str,
    },
    /// `suffix` completes `SExt`, `ZExt` and `AExt`.
    Extend {
        to: &'r str,
        suffix: &'static str,
    },
}

struct Rule<'r> {
    conditions: Vec<Condition<'r>>,
    step: CcAction<'r>,
    for_swift: bool,
}

struct Convention<'r> {
    name: &'r str,
    is_public: bool,
    rules: Vec<Rule<'r>>,
}

pub fn generate(job: &Job, output: &mut Output) -> Result<()> {
    job.models.target()?;
    let mut reader = Reader { job, by_name: None, corrections: Vec::new() };
    let mut defs = Vec::new();
    for def in job.records.defs_of("CallingConv")? {
        defs.extend((!def.bit("Custom")?).then_some(def));
    }
    let conventions = collect_all(defs.into_iter().map(|def| reader.convention(def)))?;
    output.diagnostics.append(&mut reader.corrections);

    let out = &mut output.main;
    out.banner("Calling conventions", job.records.input_name());
    let functions = |out: &mut CppWriter| {
        wln!(out, "// Each function returns false once it has placed the value, and true if it cannot.");
        conventions.iter().for_each(|convention| wln!(out, "{};", signature(convention)));
        conventions.iter().for_each(|convention| define(convention, out));
    };
    if job.release.guards_calling_conventions() {
        out.section("GET_CALLING_CONV_IMPL", functions);
        if !conventions.is_empty() {
            out.section("GET_CC_REGISTER_LISTS", |out| register_lists(&conventions, out));
        }
        return Ok(());
    }
    out.conditional("!defined(GET_CC_REGISTER_LISTS)", |out| {
        functions(out);
        if !conventions.is_empty() {
            wln!(out, "\n#else\n");
            register_lists(&conventions, out);
        }
    });
    Ok(())
}

struct Reader<'j, 'a, 'r> {
    job: &'j Job<'a, 'r>,
    /// Built only if some tuple is named.
    by_name: Option<FxHashMap<&'a str, RegisterId>>,
    corrections: Vec<Diagnostic>,
}

impl<'r> Reader<'_, '_, 'r> {
    fn convention(&mut self, def: Record<'r>) -> Result<Convention<'r>> {
        let rules =
            def.defs("Actions")?.into_iter().map(|action| self.rule(action)).collect::<Result<_>>()?;
        Ok(Convention { name: def.name(), is_public: def.bit("Entry")?, rules })
    }

    fn type_name(&self, def: Record<'r>) -> Result<&'r str> {
        let types = self.job.models.value_types()?;
        Ok(types[types.of(def)?].name)
    }

    fn rule(&mut self, mut action: Record<'r>) -> Result<Rule<'r>> {
        let for_swift = action.ancestors().iter().any(|class| class.name().starts_with("CCIfSwift"));
        let mut conditions = Vec::new();
        while action.is_a("CCPredicateAction") {
            conditions.push(if action.is_a("CCIfType") {
                if action.list("VTs")?.is_empty() {
                    bail!(action, "this `CCIfType` lists no type");
                }
                Condition::TypeIn(
                    action
                        .defs("VTs")?
                        .into_iter()
                        .map(|each| self.type_name(each))
                        .collect::<Result<_>>()?,
                )
            } else if action.is_a("CCIf") {
                Condition::Code(action.string("Predicate")?)
            } else {
                bail!(action, "this condition is neither a `CCIf` nor a `CCIfType`");
            });
            if conditions.len() > MAX_NESTING {
                bail!(action, "this action contains itself, or has more than {MAX_NESTING} conditions");
            }
            action = action.def("SubAction")?;
        }
        Ok(Rule { conditions, step: self.step(action)?, for_swift })
    }

    fn step(&mut self, action: Record<'r>) -> Result<CcAction<'r>> {
        let bytes = |field| int_within(action, field, 0..=i32::MAX.into()).map(|bytes| bytes as i32);
        let slot = || -> Result<Slot> {
            let (size, alignment) = (bytes("Size")?, bytes("Align")?);
            // A value that is passed as a copy has no type to take an alignment from.
            if alignment.count_ones() > 1 || alignment == 0 && action.is_a("CCPassByVal") {
                bail!(action, "an alignment is a power of two, so it cannot be {alignment}");
            }
            Ok((size, alignment))
        };
        for class in action.ancestors().into_iter().rev() {
            let convert = |how| Ok(CcAction::Convert { to: self.type_name(action.def("DestTy")?)?, how });
            return match class.name() {
                "CCDelegateTo" => Ok(CcAction::Delegate(action.def("CC")?.name())),
                "CCCustom" => Ok(CcAction::Custom(action.string("FuncName")?)),
                "CCPassByVal" => Ok(CcAction::ByValue(slot()?)),
                "CCBitConvertToType" => convert("BCvt"),
                "CCTruncToType" => convert("Trunc"),
                "CCPassIndirect" => convert("Indirect"),
                "CCPromoteToType" => self.promotion(action, ""),
                "CCPromoteToUpperBitsInType" => self.promotion(action, "Upper"),
                "CCAssignToStack" => Ok(CcAction::Stack { slot: slot()?, shadows: None }),
                "CCAssignToStackWithShadow" => {
                    let slot @ (size, alignment) = slot()?;
                    if size == 0 || alignment == 0 {
                        self.corrections.push(Diagnostic::correction("shadowed-stack-slot", action.span()));
                    }
                    Ok(CcAction::Stack { slot, shadows: Some(self.registers(action, "ShadowRegList")?) })
                }
                name @ ("CCAssignToReg" | "CCAssignToRegTuple" | "CCAssignToRegAndStack") => {
                    let slot = (name == "CCAssignToRegAndStack").then(slot).transpose()?;
                    Ok(CcAction::Register {
                        choices: self.registers(action, "RegList")?,
                        shadows: None,
                        slot,
                    })
                }
                "CCAssignToRegWithShadow" => {
                    let (choices, shadows) =
                        (self.registers(action, "RegList")?, self.registers(action, "ShadowRegList")?);
                    if choices.len() != shadows.len() {
                        bail!(
                            action,
                            "this action lists {} registers but {} shadows for them",
                            choices.len(),
                            shadows.len()
                        );
                    }
                    Ok(CcAction::Register { choices, shadows: Some(shadows), slot: None })
                }
                _ => continue,
            };
        }
        bail!(action, "`{action}` is not a kind of calling convention action that LLVM 22 knows")
    }

    fn promotion(&self, action: Record<'r>, suffix: &'static str) -> Result<CcAction<'r>> {
        let types = self.job.models.value_types()?;
        let wider = &types[types.of(action.def("DestTy")?)?];
        match (wider.is_float, suffix) {
            (false, _) => Ok(CcAction::Extend { to: wider.name, suffix }),
            (true, "") => Ok(CcAction::Convert { to: wider.name, how: "FPExt" }),
            (true, _) => bail!(
                action,
                "only integers can go in the upper bits of a type, and `{}` is floating-point",
                wider.name
            ),
        }
    }

    fn registers(&mut self, action: Record<'r>, field: &str) -> Result<Vec<String>> {
        action.list(field)?.iter().map(|entry| self.register(entry, action)).collect()
    }

    fn register(&mut self, entry: Value<'r>, action: Record<'r>) -> Result<String> {
        if let Some(def) = entry.as_def() {
            return Ok(Qualified::of(def)?.to_string());
        }
        let registers = self.job.models.registers()?;
        let by_name = self
            .by_name
            .get_or_insert_with(|| registers.ids().map(|id| (&*registers[id].name, id)).collect());
        let name = entry.unquoted();
        match by_name.get(&*name) {
            Some(&id) => Ok(registers[id].qualified().to_string()),
            None => Err(action
                .error(format!("there is no register called `{name}`"))
                .suggest(&name, by_name.keys().copied())
                .into()),
        }
    }
}

fn signature(convention: &Convention) -> String {
    format!(
        "{}{}(unsigned ValNo, MVT ValVT, MVT LocVT, CCValAssign::LocInfo LocInfo,
    ISD::ArgFlagsTy ArgFlags, Type *OrigTy, CCState &State)",
        if convention.is_public { "bool llvm::" } else { "static bool " },
        convention.name
    )
}

fn define(convention: &Convention, out: &mut CppWriter) {
    wln!(out, "\n{} {{", signature(convention));
    let mut locals = 0;
    for rule in &convention.rules {
        let mut indent = 2;
        for condition in &rule.conditions {
            out.indent(indent);
            match condition {
                Condition::Code(code) => wln!(out, "if ({code}) {{"),
                Condition::TypeIn(types) => {
                    wln!(
                        out,
                        "if ({}) {{",
                        types.iter().map(|name| format!("LocVT == MVT::{name}")).format(" || ")
                    );
                }
            }
            indent += 2;
        }
        let mut body = CppWriter::new();
        write_step(&rule.step, &mut locals, &mut body);
        body.lines().for_each(|line| wln!(out, "{:indent$}{line}", ""));
        (2..indent).step_by(2).rev().for_each(|indent| wln!(out, "{:indent$}}}", ""));
    }
    wln!(out, "  return true;\n}}");
}

/// Declares an array, numbered apart from the function's other locals, and returns its name.
fn declare_list(stem: &str, registers: &[String], locals: &mut usize, out: &mut CppWriter) -> String {
    *locals += 1;
    wln!(out, "static const MCPhysReg {stem}{locals}[] = {{ {} }};", registers.join(", "));
    format!("{stem}{locals}")
}

fn allocate_stack((size, alignment): Slot, shadows: Option<String>) -> String {
    let of_type = |query| {
        format!(
            "State.getMachineFunction().getDataLayout().{query}(EVT(LocVT).getTypeForEVT(State.getContext()))"
        )
    };
    let size = if size == 0 { of_type("getTypeAllocSize") } else { size.to_string() };
    let alignment = if alignment == 0 { of_type("getABITypeAlign") } else { format!("Align({alignment})") };
    format!("State.AllocateStack({})", [size, alignment].into_iter().chain(shadows).format(", "))
}

fn write_step(step: &CcAction, locals: &mut usize, out: &mut CppWriter) {
    match step {
        CcAction::Delegate(other) => {
            wln!(out, "if (!{other}(ValNo, ValVT, LocVT, LocInfo, ArgFlags, OrigTy, State))\n  return false;")
        }
        CcAction::Custom(function) => {
            wln!(out, "if ({function}(ValNo, ValVT, LocVT, LocInfo, ArgFlags, State))\n  return false;")
        }
        CcAction::Register { choices, shadows, slot } => {
            let mut argument = |list: &Vec<String>| match &list[..] {
                [only] => only.clone(),
                all => declare_list("RegList", all, locals, out),
            };
            let arguments = [choices].into_iter().chain(shadows).map(&mut argument).join(", ");
            wln!(out, "if (MCRegister Reg = State.AllocateReg({arguments})) {{");
            wln!(out, "  State.addLoc(CCValAssign::getReg(ValNo, ValVT, Reg, LocVT, LocInfo));");
            slot.iter().for_each(|&slot| wln!(out, "  (void){};", allocate_stack(slot, None)));
            wln!(out, "  return false;\n}}");
        }
        CcAction::Stack { slot, shadows } => {
            let shadows = shadows.as_ref().map(|shadows| declare_list("ShadowRegList", shadows, locals, out));
            let allocation = allocate_stack(*slot, shadows);
            *locals += 1;
            wln!(out, "int64_t Offset{locals} = {allocation};");
            wln!(
                out,
                "State.addLoc(CCValAssign::getMem(ValNo, ValVT, Offset{locals}, LocVT, LocInfo));\nreturn false;"
            );
        }
        CcAction::ByValue((size, alignment)) => {
            wln!(
                out,
                "State.HandleByVal(ValNo, ValVT, LocVT, LocInfo, {size}, Align({alignment}), ArgFlags);\nreturn false;"
            );
        }
        CcAction::Convert { to, how } => wln!(out, "LocVT = MVT::{to};\nLocInfo = CCValAssign::{how};"),
        CcAction::Extend { to, suffix } => w!(
            out,
            "LocVT = MVT::{to};
if (ArgFlags.isSExt())
  LocInfo = CCValAssign::SExt{suffix};
else if (ArgFlags.isZExt())
  LocInfo = CCValAssign::ZExt{suffix};
else
  LocInfo = CCValAssign::AExt{suffix};"
        ),
    }
}

fn register_lists(conventions: &[Convention], out: &mut CppWriter) {
    let (mut ordinary, mut swift) = (BTreeMap::new(), BTreeMap::new());
    for convention in conventions {
        ordinary.insert(convention.name, BTreeSet::new());
        for rule in &convention.rules {
            if let CcAction::Register { choices, shadows: None, .. } = &rule.step {
                let lists = if rule.for_swift { &mut swift } else { &mut ordinary };
                choices
                    .iter()
                    .for_each(|register| _ = lists.entry(convention.name).or_default().insert(register));
            }
        }
    }
    wln!(out, "// The registers that each convention assigns itself.");
    for (suffix, lists) in [("ArgRegs", ordinary), ("Swift_ArgRegs", swift)] {
        for (name, registers) in lists {
            let list = if registers.is_empty() { "0".into() } else { registers.iter().join(", ") };
            wln!(out, "const MCRegister {name}_{suffix}[] = {{ {list} }};");
        }
    }
}
