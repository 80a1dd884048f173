//! Runs every path through a generated matcher table on an unknown DAG, with the meanings that LLVM gives its opcodes.
//!
//! A value of the DAG is known by its place: `n` is the matched node, and `n.1.0` the first operand of its second.

use std::collections::{BTreeSet, HashMap};

use llvm_release::Release;

/// The number of a type for each hardware mode that is listed, in order. Mode 0 is the default.
pub type Type = Vec<(u32, u64)>;

/// What a path has tested or done: a place, and a statement about it.
pub type Fact = (String, String);

/// One path, and in the end one entry of the table.
#[derive(Clone, Default)]
pub struct Entry {
    /// The pattern that the table's comment names.
    pub pattern: String,
    pub facts: BTreeSet<Fact>,
    /// Places that hold one value.
    pub same: Vec<(String, String)>,
    /// Places of constants that are tested as masks, in the width of their type.
    pub masks: Vec<String>,
    /// A place, a result's number and its type.
    pub types: Vec<(String, usize, Type)>,
    /// The last instruction built, and whether it has a chain.
    pub built: (String, bool),
    /// Those of the last instruction built.
    pub built_types: Vec<Type>,
    /// The values that replace the matched node's.
    pub results: Vec<String>,
    pub is_morphed: bool,
    place: String,
    slots: Vec<String>,
}

pub struct Table<'t> {
    /// Each byte's text; the later bytes of a macro are empty.
    bytes: Vec<&'t str>,
    /// By the position after an entry.
    patterns: HashMap<usize, &'t str>,
    /// The text after `case N:` in each function.
    cases: HashMap<(&'t str, u64), &'t str>,
    /// The values of enumerators.
    numbers: &'t HashMap<String, u64>,
    operand_lists: Option<Vec<u8>>,
    /// What `getValueTypeForHwMode` gives.
    types: HashMap<u64, Type>,
    release: Release,
}

struct Cursor<'c, 't>(&'c Table<'t>, usize);

impl<'t> Cursor<'_, 't> {
    fn word(&mut self) -> &'t str {
        self.1 += 1;
        self.0.bytes[self.1 - 1]
    }

    fn wide_word(&mut self) -> &'t str {
        let word = self.word();
        self.1 += 1;
        word.strip_prefix("TARGET_VAL(").unwrap().strip_suffix(')').unwrap()
    }

    fn byte(&mut self) -> u64 {
        let word = self.word();
        let value = |part: &str| part.parse::<u8>().map_or_else(|_| self.0.numbers[part], u64::from);
        word.split('|').map(value).sum()
    }

    /// A number in groups of seven bits, and how many bits it has.
    fn groups(&mut self) -> (u64, u32) {
        let (mut value, mut width) = (0, 0);
        loop {
            let byte = self.byte();
            (value, width) = (value | (byte & 127) << width, width + 7);
            if byte < 128 {
                return (value, width);
            }
        }
    }

    fn unsigned(&mut self) -> u64 {
        self.groups().0
    }

    fn signed(&mut self) -> i64 {
        let (value, width) = self.groups();
        let spare = 64 - width.min(64);
        (value << spare) as i64 >> spare
    }

    /// The type that ends an opcode's name, or else follows it.
    fn ty(&mut self, opcode: &str) -> Type {
        let width = opcode.rsplit_once('I').and_then(|it| it.1.parse::<u64>().ok());
        match width {
            Some(width) => vec![(0, self.0.numbers[&format!("MVT::i{width}")])],
            None if opcode.ends_with("ByHwMode0") => self.0.types[&0].clone(),
            None if opcode.contains("ByHwMode") => self.0.types[&self.byte()].clone(),
            None => vec![(0, self.unsigned())],
        }
    }

    /// The slots of a new node's operands.
    fn operands(&mut self) -> Vec<u64> {
        let count = self.byte() as usize;
        let Some(lists) = self.0.operand_lists.as_ref().filter(|_| count > 0) else {
            return (0..count).map(|_| self.unsigned()).collect();
        };
        let numbers = lists[self.unsigned() as usize..].split_inclusive(|&byte| byte < 128).take(count);
        numbers.map(|bytes| bytes.iter().rfold(0, |high, &byte| high << 7 | u64::from(byte & 127))).collect()
    }
}

fn read_operand_lists(functions: &str) -> Option<Vec<u8>> {
    let rows = functions.split_once("OperandLists[] = {")?.1.split_once("};")?.0.lines();
    let words = rows.filter_map(|row| row.split_once("*/")).flat_map(|row| row.1.split_terminator(','));
    Some(words.map(|word| word.trim().parse().unwrap()).collect())
}

fn read_types(functions: &str, numbers: &HashMap<String, u64>) -> HashMap<u64, Type> {
    let function = functions.split("COLONCOLON getValueTypeForHwMode").nth(1).unwrap_or_default();
    let case = |case: &str| {
        let (number, body) = case.split_once(':').unwrap();
        let choice = |line: &str| {
            let (label, ty) = line.split_once(" return MVT::")?;
            let mode =
                label.trim().strip_prefix("case ").map_or(0, |it| it.trim_end_matches(':').parse().unwrap());
            Some((mode, numbers[&format!("MVT::{}", ty.split_once(';')?.0)]))
        };
        (number.parse().unwrap(), body.lines().filter_map(choice).collect())
    };
    function.split("\n#endif\n\n").next().unwrap().split("\n  case ").skip(1).map(case).collect()
}

pub fn unqualified(name: &str) -> &str {
    name.rsplit("::").next().unwrap()
}

impl<'t> Table<'t> {
    pub fn read(output: &'t str, numbers: &'t HashMap<String, u64>, release: Release) -> Self {
        let (table, functions) = output.split_once("MatcherTable[] = {").unwrap().1.split_once("};").unwrap();
        let (mut bytes, mut patterns, mut cases) = (Vec::new(), HashMap::new(), HashMap::new());
        for line in table.lines() {
            if let Some(comment) = line.trim_start().strip_prefix("// ") {
                patterns.insert(bytes.len(), comment.rsplit_once(", complexity").unwrap().0);
            }
            let code = line.split("//").next().unwrap().split("/*").map(|it| it.rsplit("*/").next().unwrap());
            for word in code.flat_map(|code| code.split(',')).map(str::trim).filter(|word| !word.is_empty()) {
                bytes.push(word);
                match word.split('(').next() {
                    Some("TARGET_VAL") => bytes.push(""),
                    Some("COVERAGE_IDX_VAL") => bytes.extend([""; 3]),
                    _ => {}
                }
            }
        }
        for function in functions.split("DAGISEL_CLASS_COLONCOLON ").skip(1) {
            let name = function.split('(').next().unwrap();
            let mut rest = function;
            for number in 0.. {
                let Some((_, case)) = rest.split_once(&format!("\n  case {number}: ")) else { break };
                cases.insert((name, number), case);
                rest = case;
            }
        }
        let (operand_lists, types) = (read_operand_lists(functions), read_types(functions, numbers));
        Table { bytes, patterns, cases, numbers, operand_lists, types, release }
    }

    pub fn for_each_entry(&self, visit: &mut dyn FnMut(&Entry)) {
        let end = self.run(0, Entry { place: "n".into(), ..Entry::default() }, visit);
        let rest: &[&str] = if self.release.matcher_table_is_unterminated() { &[] } else { &["0"] };
        assert_eq!(&self.bytes[end..], rest, "the table goes on after its last entry");
    }

    /// The defs that a case of a function is for.
    fn names(&self, function: &str, number: u64) -> &'t str {
        self.cases[&(function, number)].lines().next().unwrap().split_once("// ").unwrap().1
    }

    /// Returns the position after the last path from `start`.
    fn run(&self, start: usize, mut entry: Entry, visit: &mut dyn FnMut(&Entry)) -> usize {
        let mut code = Cursor(self, start);
        loop {
            let word = code.word();
            let opcode = word.strip_prefix("OPC_").unwrap_or_else(|| panic!("`{word}` at {}", code.1 - 1));
            if matches!(opcode, "Scope" | "SwitchOpcode" | "SwitchType") {
                while let size @ 1.. = code.unsigned() as usize {
                    let (mut arm, place) = (entry.clone(), entry.place.clone());
                    match opcode {
                        "SwitchOpcode" => _ = arm.facts.insert((place, format!("is {}", code.wide_word()))),
                        "SwitchType" => arm.types.push((place, 0, code.ty(opcode))),
                        _ => {}
                    }
                    let end = self.run(code.1, arm, visit);
                    assert_eq!(end - code.1, size, "the size of the arm at {}", code.1);
                    code.1 = end;
                }
                return code.1;
            }
            self.step(opcode, &mut code, &mut entry);
            if opcode == "CompleteMatch" || entry.is_morphed {
                entry.pattern = self.patterns[&code.1].into();
                visit(&entry);
                return code.1;
            }
        }
    }

    fn step(&self, opcode: &str, code: &mut Cursor, entry: &mut Entry) {
        // Short forms have their arguments in their names: `CheckChild1TypeI32`.
        let name = opcode.replace(|c: char| c.is_ascii_digit(), "").replace("ByHwMode", "");
        let mut in_name = opcode.split(|c: char| !c.is_ascii_digit()).filter_map(|it| it.parse::<u64>().ok());
        let mut argument = |code: &mut Cursor| in_name.next().unwrap_or_else(|| code.byte());
        let (name, place) = match name.split_once("Child").filter(|_| !name.starts_with("Move")) {
            Some((verb, what)) => (format!("{verb}{what}"), format!("{}.{}", entry.place, argument(code))),
            None => (name, entry.place.clone()),
        };
        let parent = place.rsplit_once('.').map_or("", |it| it.0).to_owned();
        let slot = |number: u64| {
            entry.slots.get(number as usize).cloned().unwrap_or_else(|| format!("<empty slot {number}>"))
        };
        let mut note = |place: &str, fact: String| _ = entry.facts.insert((place.into(), fact));
        match &*name {
            "Record" | "RecordNode" => entry.slots.push(place),
            "MoveChild" => entry.place = format!("{place}.{}", argument(code)),
            "MoveSibling" => entry.place = format!("{parent}.{}", argument(code)),
            "MoveParent" => entry.place = parent,
            "RecordMemRef" | "CaptureGlueInput" | "CaptureDeactivationSymbol" | "CheckFoldableChainNode" => {}
            "Coverage" => code.1 += 4,
            "CheckSame" => entry.same.push((place, slot(code.byte()))),
            "CheckOpcode" => note(&place, format!("is {}", code.wide_word())),
            "CheckInteger" => note(&place, format!("equals {}", code.signed())),
            "CheckCondCode" => note(&place, format!("equals {}", unqualified(code.word()))),
            "CheckValueType" => note(&place, format!("equals type {}", code.unsigned())),
            "CheckImmAllOnesV" => note(&place, "equals immAllOnesV".into()),
            "CheckImmAllZerosV" => note(&place, "equals immAllZerosV".into()),
            "CheckAndImm" | "CheckOrImm" => {
                note(&place, if name == "CheckAndImm" { "is ISD::AND" } else { "is ISD::OR" }.into());
                note(&format!("{place}.1"), format!("equals {}", code.unsigned() as i64));
                entry.masks.push(format!("{place}.1"));
            }
            "CheckType" | "CheckTypeI" => entry.types.push((place, 0, code.ty(opcode))),
            "CheckTypeRes" => entry.types.push((place, code.byte() as usize, code.ty(opcode))),
            "CheckPatternPredicate" | "CheckPatternPredicateTwoByte" => {
                let is_wide = name.ends_with("Byte");
                let number = if is_wide { code.wide_word().parse().unwrap() } else { argument(code) };
                let case = self.cases[&("CheckPatternPredicate", number)];
                let end = case.find(";\n  case ").or(case.find(";\n  }")).unwrap();
                note("n", format!("requires {}", &case["return ".len()..end]));
            }
            "CheckPredicate" => {
                note(&place, format!("passes {}()", self.names("CheckNodePredicate", argument(code))))
            }
            "CheckPredicateWithOperands" => {
                let operands: Vec<String> = (0..code.byte()).map(|_| slot(code.byte())).collect();
                let names = self.names("CheckNodePredicateWithOperands", code.byte());
                note(&place, format!("passes {names}({})", operands.join(", ")));
            }
            "CheckComplexPat" => {
                let (number, input) = (argument(code), slot(code.byte()));
                let (def, case) =
                    (self.names("CheckComplexPattern", number), self.cases[&("CheckComplexPattern", number)]);
                let count = case.split_once("NextRes + ").unwrap().1.split_once(')').unwrap().0;
                note(&input, format!("matches {def}"));
                entry.slots.extend((0..count.parse().unwrap()).map(|at: u32| format!("{def}({input})#{at}")));
            }
            "EmitInteger" | "EmitIntegerI" => {
                code.ty(opcode);
                entry.slots.push(code.signed().to_string());
            }
            "EmitRegister" | "EmitRegisterI" => {
                code.ty(opcode);
                let register = if matches!(opcode, "EmitRegister2" | "EmitRegisterByHwMode2") {
                    code.wide_word()
                } else {
                    code.word()
                };
                let register = if register == "MCRegister::NoRegister" { "0" } else { register };
                entry.slots.push(format!("%{}", unqualified(register)));
            }
            "EmitConvertToTarget" => entry.slots.push(format!("target({})", slot(argument(code)))),
            "EmitNodeXForm" => {
                let def = self.names("RunSDNodeXForm", code.byte());
                entry.slots.push(format!("{def}({})", slot(code.byte())));
            }
            "EmitMergeInputChains" | "EmitMergeInputChains_" => {
                (0..argument(code)).for_each(|_| note(&slot(argument(code)), "gives its chain".into()));
            }
            "EmitCopyToReg" | "EmitCopyToRegTwoByte" => {
                let value = slot(argument(code));
                let register = if name.ends_with("Byte") { code.wide_word() } else { code.word() };
                note(&value, format!("goes to {}", unqualified(register)));
            }
            "CompleteMatch" => entry.results = (0..code.byte()).map(|_| slot(code.unsigned())).collect(),
            _ => {
                let form = name.strip_prefix("EmitNode").or(name.strip_prefix("MorphNodeTo")).expect(opcode);
                let instruction = unqualified(code.wide_word());
                let flags = if form.is_empty() { code.word() } else { form };
                let types: Vec<Type> = (0..argument(code)).map(|_| code.ty(opcode)).collect();
                let mut operands: Vec<String> = code.operands().into_iter().map(slot).collect();
                let has_chain = flags.contains("Chain");
                if let Some((_, fixed)) = flags.split_once("Variadic") {
                    operands
                        .push(format!("n.{}..", fixed.parse::<usize>().unwrap() + usize::from(has_chain)));
                }
                let node = format!("{instruction}({})", operands.join(", "));
                let ends = ["MVT::Other", "MVT::Glue"].map(|name| self.numbers.get(name));
                let count = types.iter().take_while(|ty| !ends.contains(&Some(&ty[0].1))).count();
                entry.built_types = types;
                entry.results = (0..count).map(|at| format!("{node}#{at}")).collect();
                entry.slots.extend(entry.results.clone());
                (entry.built, entry.is_morphed) = ((node, has_chain), name.starts_with("Morph"));
            }
        }
    }
}
