//! LLVM's own targets: `LLVM_SOURCE=path/to/llvm-project/llvm cargo test --test it check::llvm -- --ignored`

use std::path::{Path, PathBuf};

use super::places;
use crate::run::Folder;

fn llvm() -> PathBuf {
    Path::new(&std::env::var_os("LLVM_SOURCE").expect("set LLVM_SOURCE")).canonicalize().unwrap()
}

fn check(file: &Path, flags: &str) -> Vec<String> {
    places(&Folder::new().command(&format!("check --json {flags}")).arg(file).output().unwrap().into())
}

#[test]
#[ignore = "needs LLVM's source"]
fn every_target_is_free_of_errors_and_every_rule_runs() {
    let targets = llvm().join("lib/Target");
    let folders = targets.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut roots: Vec<PathBuf> = folders.map(|name| targets.join(&name).join(name + ".td")).collect();
    roots.extend(["PowerPC/PPC.td", "AMDGPU/R600.td"].map(|root| targets.join(root)));
    roots.retain(|root| root.is_file());
    assert!(roots.len() >= 26);
    for root in roots {
        assert!(root.with_file_name("CMakeLists.txt").is_file(), "{} has no build", root.display());
        let mut found = check(&root, "--warn all");
        found.retain(|it| it.ends_with(" error") || it.ends_with(" note"));
        assert_eq!(found, [""; 0], "{}", root.display());
    }
}

#[test]
#[ignore = "needs LLVM 22.1.8's source"]
fn the_known_mistakes_of_llvm_22_are_found() {
    for (target, place, rule) in [
        ("PowerPC", "PPCInstrVSX.td:1339", "discarded-requires"),
        ("RISCV", "RISCVInstrInfo.td:1152", "alias-lacks-feature"),
        ("Mips", "MicroMipsInstrInfo.td:1296", "duplicate-pattern"),
        ("ARM", "ARMInstrThumb2.td:5263", "duplicate-alias"),
        ("LoongArch", "LoongArchInstrInfo.td:1332", "shadowed-pattern"),
        ("Mips", "Mips16InstrInfo.td:845", "duplicate-encoding"),
        ("X86", "X86InstrAVX512.td:2730", "untyped-pattern"),
    ] {
        let file = llvm().join("lib/Target").join(target).join(place.split(':').next().unwrap());
        assert!(check(&file, "").contains(&format!("{place} {rule}")), "{place}");
    }
}

/// An extension with one mistake a line, and the rule that is to find it.
const EXTENSION: &str = r#"include "RISCV.td"
def FeatureToy : SubtargetFeature<"xtoy", "HasToy", "true", "">;
def HasToy : Predicate<"Subtarget->hasToy()">, AssemblerPredicate<(all_of FeatureToy)>;
def HasToy2 : Predicate<"Subtarget->hasToy()">, AssemblerPredicate<(all_of FeatureStdExtZbb)>; // mismatched-predicate
let Predicates = [HasToy], DecoderNamespace = "Toy", hasSideEffects = 0, mayLoad = 0, mayStore = 0 in {
class ToyR<bits<7> funct7, string name> : RVInstR<funct7, 0, OPC_OP_V, (outs GPR:$rd), (ins GPR:$rs1, GPR:$rs2), name, "$rd, $rs1, $rs2">, Sched<[]>;
def TOY_A : ToyR<2, "toy.a">;
def TOY_W : ToyR<3, "toy.w">, Requires<[IsRV64]>; // discarded-requires
def TOY_B : ToyR<6, "toy.a">; // duplicate-syntax
def TOY_ANDN : ALU_rr<0b0100000, 0b111, "toy.andn">, Sched<[]>; // duplicate-encoding
def TOY_C : ToyR<7, "toy.c"> { let Inst{25-24} = 0b11; } // overwritten-operand
def TOY_D : RVInstI<1, OPC_OP_V, (outs GPR:$rd), (ins GPR:$rs1, uimm16:$imm12), "toy.d", "$rd, $rs1, $imm12">, Sched<[]>; // narrow-immediate-field
def TOY_E : RVInst<(outs GPR:$rd), (ins), "toy.e", "$rd", [], InstFormatR>, Sched<[]> { bits<5> rd; let Inst = 0x7f; let Inst{11-7} = {rd{4-2}, rd{2}, rd{0}}; } // unencoded-operand
def TOY_F : RVInst<(outs GPR:$rd), (ins), "toy.f", "$rd", [], InstFormatR>, Sched<[]> { bits<4> rd; let Inst = 0x107f; let Inst{10-7} = rd; } // narrow-register-field
def TOY_G : ToyR<14, "toy.g"> { let AsmString = "toy.g $rd, $rs1"; } // unprinted-operand
def TOY_BEQ : BranchCC_rri<0b010, "toy.beq"> { let isBarrier = 1; let Inst{6-0} = 0b1101011; } // contradictory-flags
}
def : InstAlias<"toy.z $rd", (TOY_A GPR:$rd, X0, X0)>; // alias-lacks-feature
let Predicates = [HasToy] in {
def : InstAlias<"toy.mv $rd, $rs", (TOY_A GPR:$rd, GPR:$rs, X0)>;
def : InstAlias<"toy.mv $a, $b", (TOY_A GPR:$a, GPR:$b, X0)>; // duplicate-alias
def : PatGprGpr<avgceilu, TOY_A>;
def : PatGprGpr<avgceilu, TOY_A>; // duplicate-pattern
def : PatGprGpr<xor, TOY_A>; // shadowed-pattern
def : Pat<(XLenVT (mul GPR:$a, imm:$b)), (ADDI $a, imm:$b)>; // immediate-out-of-range
def : Pat<(i64 (ctpop (i64 (ctlz (i64 GPR:$a))))), (COPY_TO_REGCLASS (COPY_TO_REGCLASS $a, GPRC), GPR)>; // untyped-pattern
}
def : PatGprGpr<avgceils, TOY_A>, Requires<[HasToy, IsRV32, IsRV64]>; // contradictory-predicates
"#;

#[test]
#[ignore = "needs LLVM's source"]
fn the_mistakes_of_a_new_riscv_extension_are_found() {
    let (folder, target) = (Folder::with(EXTENSION), llvm().join("lib/Target/RISCV"));
    let build = std::fs::read_to_string(target.join("CMakeLists.txt")).unwrap();
    folder.write("CMakeLists.txt", build.replace("DEFINITIONS RISCV.td", "DEFINITIONS test.td"));
    let mut command = folder.command("check test.td --json -I");
    let mut found =
        places(&command.arg(&target).arg("-I").arg(llvm().join("include")).output().unwrap().into());
    found.retain(|it| it.starts_with("test.td") || it.ends_with(" error") || it.ends_with(" note"));
    let marked =
        EXTENSION.lines().zip(1..).filter_map(|(line, number)| Some((number, line.split_once(" // ")?.1)));
    assert_eq!(found, marked.map(|(number, rule)| format!("test.td:{number} {rule}")).collect::<Vec<_>>());
}
