//! Follows every path through a generated match table, as LLVM's executor would.
//!
//! An operand is known by its path from the root: `/2/1` is operand 1 of the instruction that defines the root's
//! operand 2. That instruction's path is `/2`, and the root's is empty.

use std::collections::HashMap;

#[derive(Default)]
struct Entry {
    name: String,
    arguments: Vec<String>,
    size: usize,
    comment: String,
}

/// A check that has passed.
#[derive(Clone, Debug)]
pub struct Fact {
    /// The opcode without `GIM_`, `Root` and `Check`.
    pub kind: String,
    pub path: String,
    pub arguments: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum Value {
    /// A matched operand, or something computed from it.
    Matched(String),
    /// One part of what a complex pattern made of an operand.
    Part(String, usize),
    Temporary(String),
    Fixed(String),
}

#[derive(Clone, Default)]
pub struct Built {
    pub opcode: String,
    pub operands: Vec<Value>,
    pub defined_temporaries: Vec<String>,
    pub keeps_operands: bool,
}

/// All that has happened on the way to the end of a rule.
#[derive(Clone, Default)]
pub struct Path {
    /// The comment before the actions.
    pub description: String,
    pub facts: Vec<Fact>,
    pub built: Vec<(String, Built)>,
    /// What has been recorded, by names such as `MI 1`, `slot 0` and `type 255`.
    recorded: HashMap<String, String>,
    pub faults: Vec<String>,
}

impl Path {
    fn read(&mut self, kind: &str, number: &str) -> String {
        self.recorded.get(&format!("{kind} {number}")).cloned().unwrap_or_else(|| {
            self.faults.push(format!("reads {kind} {number} before it is recorded"));
            "?".into()
        })
    }

    fn operand(&mut self, instruction: &str, index: &str) -> String {
        format!("{}/{index}", self.read("MI", instruction))
    }

    fn read_type(&mut self, ty: &str) {
        if !ty.starts_with("GILLT") {
            self.read("type", ty);
        }
    }

    fn add_fact(&mut self, kind: &str, path: String, arguments: &[String]) {
        self.facts.push(Fact { kind: kind.into(), path, arguments: arguments.to_vec() });
    }
}

/// Adds the bytes of one line, such as `GIM_CheckOpcode, /*MI*/0, GIMT_Encode2(G_ADD),`.
fn add_bytes(entries: &mut Vec<Entry>, line: &str, comment: &mut String) {
    let code: String =
        line.split("/*").map(|piece| piece.split_once("*/").map_or(piece, |it| it.1)).collect();
    let (mut number, mut shift) = (0, 0);
    for word in code.split(',').map(str::trim).filter(|word| !word.is_empty()) {
        if word.starts_with("GIM_") || word.starts_with("GIR_") {
            entries.push(Entry {
                name: word.into(),
                size: 1,
                comment: std::mem::take(comment),
                ..Entry::default()
            });
            continue;
        }
        let entry = entries.last_mut().unwrap();
        if let Some((size, value)) = word.strip_prefix("GIMT_Encode").and_then(|rest| rest.split_once('(')) {
            entry.size += size.parse::<usize>().unwrap();
            let value = value.trim_end_matches(')');
            let unsigned = value.strip_suffix('u').filter(|digits| digits.parse::<u64>().is_ok());
            entry.arguments.push(unsigned.unwrap_or(value).into());
            continue;
        }
        entry.size += 1;
        let Some(digits) = word.strip_prefix("0x") else {
            entry.arguments.push(word.into());
            continue;
        };
        let byte = u64::from_str_radix(digits, 16).unwrap();
        (number, shift) = (number | (byte & 127) << shift, shift + 7);
        if byte < 128 {
            entry.arguments.push(number.to_string());
            (number, shift) = (0, 0);
        }
    }
}

struct Walker<'a> {
    /// The C++ before the table.
    code: &'a str,
    /// By offset.
    entries: HashMap<usize, Entry>,
    visit: &'a mut dyn FnMut(Path),
    /// Each operand slot that has been filled, on any path.
    filled_slots: Vec<String>,
}

/// Calls `visit` for each rule of the table in a generated file.
pub fn walk(file: &str, visit: &mut dyn FnMut(Path)) {
    let (code, table) = file.split_once("MatchTable0[] = {").unwrap();
    let (mut list, mut comment) = (Vec::new(), String::new());
    for line in table.lines().take_while(|line| !line.starts_with("  };")) {
        match line.trim().strip_prefix("// ") {
            Some(text) => comment = text.into(),
            None => add_bytes(&mut list, line.split("//").next().unwrap(), &mut comment),
        }
    }
    let mut end = 0;
    let place = |entry: Entry| {
        end += entry.size;
        (end - entry.size, entry)
    };
    let entries = list.into_iter().map(place).collect();
    let start = Path { recorded: [("MI 0".into(), String::new())].into(), ..Path::default() };
    Walker { code, entries, visit, filled_slots: Vec::new() }.run(0, start);
}

impl Walker<'_> {
    fn run(&mut self, mut at: usize, mut path: Path) {
        loop {
            let entry =
                self.entries.remove(&at).unwrap_or_else(|| panic!("no unvisited entry starts at {at}"));
            let number = |index: usize| entry.arguments[index].parse::<usize>().unwrap();
            at += entry.size;
            path.description += &entry.comment;
            match entry.name.as_str() {
                "GIM_Reject" => return,
                "GIM_Try" | "GIM_Try_CheckFeatures" => {
                    self.attempt(at, &mut path, |_| ());
                    at = number(0);
                }
                "GIM_SwitchOpcode" | "GIM_SwitchType" | "GIM_SwitchTypeShape" => {
                    let is_type = entry.name != "GIM_SwitchOpcode";
                    let first = 1 + usize::from(is_type);
                    let mut subject = path.read("MI", &entry.arguments[0]);
                    subject.extend(is_type.then(|| format!("/{}", number(1))));
                    for (case, target) in
                        (number(first)..).zip((first + 3..entry.arguments.len()).map(number))
                    {
                        let (kind, value) = if is_type {
                            ("Type", self.type_name(case))
                        } else {
                            ("Opcode", case.to_string())
                        };
                        if target != 0 {
                            self.attempt(target, &mut path, |path| {
                                path.add_fact(kind, subject.clone(), &[value])
                            });
                        }
                    }
                    at = number(first + 2);
                }
                name if name.contains("Done") => {
                    entry.arguments.iter().for_each(|action| self.read_instructions(action, &mut path));
                    return (self.visit)(path);
                }
                name if name.starts_with("GIM_") => self.check(&name[4..], &entry.arguments, &mut path),
                name => act(&name[4..], &entry.arguments, &mut path),
            }
        }
    }

    /// A block that fails may have overwritten what was recorded before it.
    fn attempt(&mut self, at: usize, path: &mut Path, prepare: impl FnOnce(&mut Path)) {
        let (mut inner, earlier) = (path.clone(), self.filled_slots.len());
        prepare(&mut inner);
        self.run(at, inner);
        self.filled_slots[earlier..].iter().for_each(|slot| _ = path.recorded.remove(slot));
    }

    fn type_name(&self, number: usize) -> String {
        let names = &self.code[self.code.find("  GILLT_").unwrap()..];
        names.split(',').nth(number).unwrap().trim().into()
    }

    /// The matched instructions that a combiner's C++ looks at.
    fn read_instructions(&self, enumerator: &str, path: &mut Path) {
        let Some((_, code)) = self.code.split_once(&format!("case {enumerator}: {{")) else { return };
        for rest in code.split("\n  }\n").next().unwrap().split("State.MIs[").skip(1) {
            path.read("MI", rest.split(']').next().unwrap());
        }
    }

    fn check(&mut self, name: &str, arguments: &[String], path: &mut Path) {
        let with_root = [&["0".to_owned()], arguments].concat();
        let (name, a) = name.strip_prefix("Root").map_or((name, arguments), |name| (name, &with_root));
        let kind = name.trim_start_matches("Check").trim_end_matches("IgnoreCopies").trim_end_matches('8');
        match kind {
            "Features" | "SimplePredicate" => {}
            "IsSafeToFold" => {
                (1..=a[0].parse().unwrap()).for_each(|id: u8| _ = path.read("MI", &id.to_string()))
            }
            "RecordInsn" => {
                let operand = path.operand(&a[1], &a[2]);
                path.recorded.insert(format!("MI {}", a[0]), operand);
            }
            "RecordNamedOperand" | "RecordRegType" | "ComplexPattern" => {
                let what = [("RecordRegType", "type"), ("ComplexPattern", "renderer")];
                let key =
                    format!("{} {}", what.iter().find(|it| it.0 == kind).map_or("slot", |it| it.1), a[2]);
                let operand = path.operand(&a[0], &a[1]);
                self.filled_slots.extend(key.starts_with("slot").then(|| key.clone()));
                path.add_fact(kind, operand.clone(), &a[3..]);
                path.recorded.insert(key, operand);
            }
            "IsSameOperand" | "CanReplaceReg" => {
                let (operand, other) = (path.operand(&a[0], &a[1]), path.operand(&a[2], &a[3]));
                path.add_fact(kind, operand, &[other]);
            }
            // Its arguments are the predicate, and then what is in each slot.
            "CxxInsnPredicate" => {
                if a[1].contains("GICombiner") {
                    self.read_instructions(&a[1], path);
                }
                let slots = (0..3)
                    .map(|slot| path.recorded.get(&format!("slot {slot}")).cloned().unwrap_or_default());
                let arguments: Vec<String> = [a[1].clone()].into_iter().chain(slots).collect();
                let instruction = path.read("MI", &a[0]);
                path.add_fact(kind, instruction, &arguments);
            }
            "Type"
            | "PointerToAny"
            | "RegBankForClass"
            | "ConstantInt"
            | "LiteralInt"
            | "IntrinsicID"
            | "CmpPredicate"
            | "IsMBB"
            | "IsImm"
            | "ImmOperandPredicate"
            | "LeafOperandPredicate" => {
                let operand = path.operand(&a[0], &a[1]);
                let rest = if name.ends_with('8') { &[signed_byte(&a[2])] } else { &a[2..] };
                path.add_fact(kind, operand, rest);
            }
            _ => {
                let instruction = path.read("MI", &a[0]);
                path.add_fact(kind, instruction, &a[1..]);
            }
        }
    }
}

/// As the table spells the same number in eight bytes.
fn signed_byte(byte: &str) -> String {
    (i64::from(byte.parse::<u8>().unwrap() as i8) as u64).to_string()
}

fn act(name: &str, arguments: &[String], path: &mut Path) {
    let roots = if name == "RootToRootCopy" { 2 } else { usize::from(name == "BuildRootMI") };
    let a = [&vec!["0".to_owned(); roots], arguments].concat();
    let value = match name {
        "MakeTempReg" => {
            path.read_type(&a[1]);
            path.recorded.insert(format!("temporary {}", a[0]), String::new());
            return;
        }
        "BuildMI" | "BuildRootMI" | "MutateOpcode" => {
            let opcode = a.last().unwrap().rsplit("::").next().unwrap().into();
            let built = Built { opcode, keeps_operands: name == "MutateOpcode", ..Built::default() };
            return path.built.push((a[0].clone(), built));
        }
        "BuildConstant" => {
            path.read("temporary", &a[0]);
            path.recorded.insert(format!("value {}", a[0]), String::new());
            return;
        }
        "AddTempRegister" if a[2].contains("Define") => {
            path.read("temporary", &a[1]);
            path.recorded.insert(format!("value {}", a[1]), String::new());
            let built = path.built.iter_mut().find(|built| built.0 == a[0]).unwrap();
            return built.1.defined_temporaries.push(a[1].clone());
        }
        "AddTempRegister" | "AddSimpleTempRegister" | "AddTempSubRegister" => {
            path.read("value", &a[1]);
            Value::Temporary(a[1].clone())
        }
        "RootToRootCopy"
        | "Copy"
        | "CopyRemaining"
        | "CopyOrAddZeroReg"
        | "CopySubReg"
        | "CustomOperandRenderer" => Value::Matched(path.operand(&a[1], &a[2])),
        "CopyConstantAsSImm" | "CopyFConstantAsFPImm" | "CustomRenderer" => {
            Value::Matched(path.read("MI", &a[1]))
        }
        "ComplexRenderer" => Value::Matched(path.read("renderer", &a[1])),
        "ComplexSubOperandRenderer" | "ComplexSubOperandSubRegRenderer" => {
            Value::Part(path.read("renderer", &a[1]), a[2].parse().unwrap())
        }
        "AddImm8" => Value::Fixed(signed_byte(&a[1])),
        "AddImm" | "AddRegister" | "AddIntrinsicID" => Value::Fixed(a[1].rsplit("::").next().unwrap().into()),
        "AddCImm" => {
            path.faults
                .extend((!a[1].starts_with("GILLT")).then(|| "gives `AddCImm` a recorded type".into()));
            Value::Fixed(a[2].clone())
        }
        "ReplaceReg" => return drop((path.read("MI", &a[0]), path.read("MI", &a[2]))),
        "ReplaceRegWithTempReg" => return drop((path.read("MI", &a[0]), path.read("value", &a[2]))),
        "CopyMIFlags" => return drop(path.read("MI", &a[1])),
        "MergeMemOperands" => return a[2..].iter().for_each(|id| _ = path.read("MI", id)),
        _ => return,
    };
    path.built.iter_mut().find(|built| built.0 == a[0]).unwrap().1.operands.push(value);
}
