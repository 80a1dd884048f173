//! Checks each entry of a DAG selector's table against the pattern that it is for, without llvm-tblgen.

mod interpreter;
mod meaning;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use llvm_model::Models;
use llvm_model::patterns::ModalTypes;
use llvm_release::{Evidence, Release, evidence_in};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use td_source::{FileSystem, Found};

use crate::run::{Folder, Run, examples};
use interpreter::Table;
use meaning::Meaning;

struct Description {
    main: PathBuf,
    include_path: Vec<PathBuf>,
    release: Release,
}

impl FileSystem for Description {
    fn find(&self, name: &str) -> std::io::Result<Option<Found>> {
        let path = self.include_path.iter().map(|folder| folder.join(name)).find(|path| path.is_file());
        path.map(|path| Ok(Found { bytes: std::fs::read(&path)?, path: path.display().to_string() }))
            .transpose()
    }
}

impl Description {
    fn selector(&self, flags: &str) -> String {
        let folder = Folder::new();
        let mut command = folder.command(&format!("-gen-dag-isel --llvm={} {flags}", self.release.major()));
        command
            .args(self.include_path.iter().map(|folder| format!("-I{}", folder.display())))
            .arg(&self.main);
        Run::from(command.output().unwrap()).output()
    }

    /// The number of entries in a selector, and what is wrong with them.
    fn judge(&self, selector: &str) -> (usize, Vec<String>) {
        let work = || {
            let main =
                Found { path: self.main.display().to_string(), bytes: std::fs::read(&self.main).unwrap() };
            let evaluated = td_eval::evaluate(
                td_eval::Input { dialect: driver::dialect(self.release), main, defines: &[], files: self },
                Default::default(),
            );
            judge(&Models::new(&evaluated.records, self, self.release), selector)
        };
        let thread = std::thread::Builder::new().stack_size(td_eval::STACK_BYTES);
        std::thread::scope(|scope| thread.spawn_scoped(scope, work).unwrap().join().unwrap())
    }
}

fn enumerators(models: &Models) -> HashMap<String, u64> {
    let (records, types) = (models.records(), models.value_types().unwrap());
    let (classes, registers) = (models.register_classes().unwrap(), models.registers().unwrap());
    let mut numbers = HashMap::new();
    for id in records.defs_of("ValueType").unwrap().into_iter().filter_map(|def| types.of(def).ok()) {
        numbers.insert(format!("MVT::{}", types[id].name), id.0.into());
    }
    for id in classes.ids() {
        numbers.insert(format!("{}RegClassID", classes[id].qualified()), id.index() as u64);
    }
    for def in records.defs_of("SubRegIndex").unwrap() {
        numbers.insert(llvm_model::qualified_name(def), registers.index_id(def).unwrap().number() as u64);
    }
    numbers
}

fn judge(models: &Models, selector: &str) -> (usize, Vec<String>) {
    let (release, numbers) = (models.release(), enumerators(models));
    let patterns = if release.selector_looks_up_types_by_mode() {
        models.patterns_for_all_modes()
    } else {
        models.patterns()
    };
    let patterns = patterns.unwrap();
    let types = ModalTypes::new(patterns.vocabulary());
    let mut by_text = HashMap::<String, Vec<_>>::new();
    for pattern in patterns.all() {
        let text = format!("{} => {}", patterns.source(pattern), patterns.result(pattern));
        by_text.entry(text).or_default().push(pattern);
    }
    let (mut count, mut faults) = (0, Vec::new());
    Table::read(selector, &numbers, release).for_each_entry(&mut |entry| {
        count += 1;
        // Patterns that read alike may differ in their conditions.
        let alike = by_text[&entry.pattern].iter();
        let departures =
            alike.map(|pattern| Meaning::compare(models, patterns, &types, pattern, entry).err());
        if let Some(departures) = departures.collect::<Option<Vec<String>>>() {
            faults.push(format!(
                "{}\n  {}",
                entry.pattern,
                departures.iter().min_by_key(|it| it.len()).unwrap()
            ));
        }
    });
    (count, faults)
}

const VOCABULARY: &str = r#"
include "wren/Wren.td"
def plain : SDNode<"WrenISD::PLAIN", IntegerPair>;
def swaps : SDNode<"WrenISD::SWAPS", IntegerPair, [SDNPCommutative]>;
def glued : SDNode<"WrenISD::GLUED", IntegerPair, [SDNPOutGlue]>;
def ordered : SDNode<"WrenISD::ORDERED", IntegerPair, [SDNPHasChain]>;
def both : SDNode<"WrenISD::BOTH", IntegerPair, [SDNPHasChain, SDNPOutGlue, SDNPOptInGlue]>;
def open : SDNode<"WrenISD::OPEN", IntegerPair, [SDNPVariadic]>;
def sorted : PatFrag<(ops node:$a, node:$b), (swaps node:$a, node:$b), "return Operands[0] < Operands[1];"> {
  bit PredicateCodeUsesOperands = 1;
}
def Split : ComplexPattern<i32, 2, "split">;
def Fetch : ComplexPattern<i32, 1, "fetch"> { let Properties = [SDNPHasChain]; }
def LIST : WrenInst<0x70, (outs GPR:$d), (ins variable_ops), "list">;
def TWO : WrenInst<0x71, (outs GPR:$d, GPR:$e), (ins GPR:$a), "two">;
def FLAGS : WrenInst<0x72, (outs GPR:$d), (ins GPR:$a), "flags"> { let Defs = [R15]; }
"#;

/// The same nodes on values whose type depends on the hardware mode.
const WORDS: &str = r#"
def Wide : HwMode<[HasWide]>;
def Word : ValueTypeByHwMode<[DefaultMode, Wide], [i32, i64]>;
def Half : ValueTypeByHwMode<[DefaultMode, Wide], [i16, i32]>;
def Words : RegisterClass<"Wren", [Word], 32, (add R3, R4)> { let Size = 32; }
def Halves : RegisterClass<"Wren", [Half], 32, (add R5, R6)> { let Size = 32; }
def mixed : SDNode<"WrenISD::MIXED", SDTypeProfile<1, 2>>;
def WORD : WrenInst<0x73, (outs Words:$d), (ins variable_ops), "word">;
def HALF : WrenInst<0x74, (outs Halves:$d), (ins variable_ops), "half">;
"#;

/// Writes random patterns.
struct Author {
    dice: std::vec::IntoIter<u8>,
    /// How the result spells each value that the source has named.
    operands: Vec<String>,
}

impl Author {
    fn roll(&mut self, sides: usize) -> usize {
        usize::from(self.dice.next().unwrap_or(0)) % sides
    }

    fn operator(&mut self, depth: usize) -> String {
        let operator = ["plain", "swaps", "glued", "ordered", "both", "open", "xor"][self.roll(7)];
        format!("({operator} {}, {})", self.source(depth + 1), self.source(depth + 1))
    }

    fn source(&mut self, depth: usize) -> String {
        let name = format!("$v{}", self.operands.len());
        let (source, operand) = match self.roll(if depth < 3 { 16 } else { 10 }) {
            0 => return self.roll(200).to_string(),
            1 => return "R1".into(),
            2 => (["signed16:$k", "unsigned16:$k"][self.roll(2)].into(), "imm:$k".into()),
            3 => ("GPR:$r".into(), "$r".into()),
            4 => (format!("imm:{name}"), format!("(i32 (UpperHalf imm:{name}))")),
            5 => (format!("Split:{name}"), format!("Split:{name}")),
            6 => (format!("(Fetch i32:{name})"), name),
            7 => {
                self.operands.push(format!("{name}b"));
                (format!("(sorted GPR:{name}b, Split:{name})"), format!("Split:{name}"))
            }
            8 | 9 => (format!("GPR:{name}"), name),
            _ => return self.operator(depth),
        };
        self.operands.push(operand);
        source
    }

    fn pattern(&mut self) -> String {
        let (source, mut operands) = (self.operator(0), Vec::new());
        while !self.operands.is_empty() {
            let at = self.roll(self.operands.len());
            let operand = self.operands.swap_remove(at);
            operands.push(match self.roll(6) {
                0 => format!("(TWO (LIST {operand}))"),
                1 => format!("(FLAGS (LIST R2, {operand}, (i32 -70)))"),
                _ => operand,
            });
        }
        format!("def : Pat<(i32 {source}), (LIST {})>;\n", operands.join(", "))
    }

    fn pattern_by_mode(&mut self) -> String {
        let kinds = [("i32", "LIST"), ("Word", "WORD"), ("Half", "HALF")];
        let [(root, outer), (a, inner), (b, _)] = [(); 3].map(|()| kinds[self.roll(3)]);
        let second = ["$b", "7", "0x8000"][self.roll(3)];
        let source = format!("({root} (mixed {a}:$a, ({b} {})))", second.replace('$', &format!("{b}:$")));
        format!("def : Pat<{source}, ({outer} ({inner} $a, ({a} zero_reg)), ({b} {second}))>;\n")
    }
}

fn wren_with(folder: &Folder, release: Release, patterns: &str) -> Description {
    folder.write("test.td", format!("{VOCABULARY}{patterns}"));
    Description { main: folder.path("test.td"), include_path: vec![examples()], release }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 16,
        rng_seed: RngSeed::Fixed(22),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn each_entry_builds_its_result_from_the_operands_it_names(
        dice in prop::collection::vec(any::<u8>(), 2000),
        covers: bool,
        release in prop::sample::select(&Release::ALL[..]),
    ) {
        let (folder, mut author) = (Folder::new(), Author { dice: dice.into_iter(), operands: Vec::new() });
        let mut patterns: String = (0..20).map(|_| author.pattern_by_mode()).collect();
        patterns.extend((0..60).map(|_| author.pattern()));
        let description = wren_with(&folder, release, &format!("{WORDS}{patterns}"));
        let selector = description.selector(if covers { "-instrument-coverage" } else { "" });
        let (count, faults) = description.judge(&selector);
        assert!(count > 60 && faults.is_empty(), "of {count} entries:\n{}", faults.join("\n"));
    }
}

#[test]
fn the_oracle_notices_shifted_operands() {
    let folder = Folder::new();
    let description =
        wren_with(&folder, Release::Llvm22, "def : Pat<(plain (glued GPR:$a, 1), GPR:$b), (LIST $a, $b)>;");
    let selector = description.selector("");
    assert_eq!(description.judge(&selector).1, [""; 0]);
    let shifted = selector.replace("Wren::LIST), MVT::i32, 2, 1,2,", "Wren::LIST), MVT::i32, 2, 0,1,");
    assert!(
        description.judge(&shifted).1.concat().ends_with("builds LIST(n.0, n.0.0), not LIST(n.0.0, n.1)")
    );
}

#[test]
fn the_oracle_reads_a_mask_without_a_sign() {
    let folder = Folder::new();
    let description = wren_with(&folder, Release::Llvm22, "def : Pat<(and GPR:$a, 0xffff0000), (LIST $a)>;");
    assert_eq!(description.judge(&description.selector("")).1, [""; 0]);
}

#[test]
fn the_oracle_notices_a_wrong_type_in_one_mode() {
    let folder = Folder::new();
    let pattern = "def : Pat<(Word (mixed Half:$a, i32:$b)), (WORD $a, $b)>;";
    let description = wren_with(&folder, Release::Llvm23, &format!("{WORDS}{pattern}"));
    let selector = description.selector("");
    assert_eq!(description.judge(&selector).1, [""; 0]);
    let narrowed = selector.replace("case 1: return MVT::i64;", "case 1: return MVT::i32;");
    assert!(description.judge(&narrowed).1.concat().ends_with("wants another type for result 0 of n"));
}

/// `LLVM_SOURCE=path/to/llvm-project/llvm cargo test --test it every_target -- --ignored --nocapture`
#[test]
#[ignore = "needs LLVM's descriptions"]
fn every_target_of_llvm() {
    let llvm = Path::new(&std::env::var_os("LLVM_SOURCE").expect("set LLVM_SOURCE")).canonicalize().unwrap();
    let (targets, mut judged, mut faulty) = (llvm.join("lib/Target"), 0, Vec::new());
    let path = llvm.join("include/llvm/Target/Target.td");
    let text = std::fs::read_to_string(&path).unwrap();
    let Some(Evidence::Of(release)) = evidence_in(&path, |mark| text.contains(mark)) else {
        panic!("{} is of no release that is served", path.display())
    };
    let folders =
        std::fs::read_dir(&targets).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut mains: Vec<PathBuf> = folders.map(|name| targets.join(&name).join(name + ".td")).collect();
    mains.extend(["PowerPC/PPC.td", "AMDGPU/R600.td"].map(|main| targets.join(main)));
    // These two have no DAG selector.
    mains.retain(|main| main.is_file() && !main.ends_with("DirectX.td") && !main.ends_with("SPIRV.td"));
    mains.sort();
    for main in mains {
        let include_path = vec![main.parent().unwrap().into(), llvm.join("include"), targets.clone()];
        let description = Description { main, include_path, release };
        let (count, mut faults) = description.judge(&description.selector(""));
        // Its custom inserter needs the whole address in place of the base.
        faults.retain(|fault| !fault.contains("=> (ST_F16 "));
        println!(
            "{}: {count} entries, {} faulty",
            description.main.file_name().unwrap().display(),
            faults.len()
        );
        faults.iter().take(10).for_each(|fault| println!("{fault}"));
        judged += count;
        faulty.extend((!faults.is_empty()).then_some(description.main));
    }
    assert!(judged > 0 && faulty.is_empty(), "{faulty:?}");
}
