//! `LLVM_SOURCE=/path/to/llvm-project/llvm cargo test --test it editor::real_target -- --ignored`

use std::path::PathBuf;

use serde_json::json;

use super::*;

const ADDED: &str = r#"
multiclass Twirl<bits<3> kind, string text> {
  def _A : ALU_rr<0b1111101, kind, text # ".a">, Sched<[]>;
  def _B : ALU_rr<0b1111110, kind, text # ".b">, Sched<[]>;
}
defm TWIRL : Twirl<0b101, "twirl">;
def TwirlList { list<Instruction> All = [TWIRL_A, !cast<Instruction>("TWIRL" # "_B"), ANDN]; }
"#;

fn llvm() -> PathBuf {
    Path::new(&std::env::var_os("LLVM_SOURCE").expect("set LLVM_SOURCE")).canonicalize().unwrap()
}

#[test]
#[ignore = "needs LLVM's descriptions"]
fn every_feature_works_in_an_included_file_of_riscv() {
    let (folder, target) = (Folder::new(), llvm().join("lib/Target/RISCV"));
    let mut client = start(&folder, "");
    let mut file = client.open_file(&target.join("RISCVInstrInfoZb.td"));
    let saved = file.text.clone();
    assert_eq!(messages(&client.diagnostics(&file)), "");

    // Syntax and evaluation, with a quick fix.
    client.edit(
        &mut file,
        &saved,
        &format!("{saved}def Cut : ALU_rr<1,;\n{}", ADDED.replace(", ANDN]", ", ANDNN]")),
    );
    let errors = client.diagnostics(&file);
    assert!(errors.len() == 2 && messages(&errors).contains("did you mean `ANDN`?"), "{errors:?}");
    assert!(client.hover(&file, "defm TW‸IRL").contains("TWIRL_A\nTWIRL_B"));
    let fixes = client.ask("codeAction", &file, json!({ "range": errors[1]["range"], "context": {} }));
    assert!(file.edited(&fixes[0]["edit"]["changes"][&file.uri]).ends_with(ADDED));

    // A generator's error, and a rule's finding.
    let faulty = "def : Pat<(add GPR:$a, GPR:$b), (TWIRL_A GPR:$a)>;";
    let broken = file.text.clone();
    client.edit(&mut file, &broken, &format!("{saved}{ADDED}{faulty}"));
    let last_line = file.text.lines().count() - 1;
    let on_last_line =
        |all: Vec<Value>| all.into_iter().find(|it| it["range"]["start"]["line"] == last_line).unwrap();
    assert_eq!(on_last_line(client.checked(&file))["severity"], 1);
    let doubtful = "let Predicates = [IsRV64] in def TWIRLW : ALU_rr<0b1111111, 5, \"w\">, Sched<[]>, Requires<[HasStdExtZbb]>;";
    client.edit(&mut file, faulty, doubtful);
    assert_eq!(on_last_line(client.checked(&file))["code"], "discarded-requires");

    // Navigation.
    assert!(locations(&client.ask_at("definition", &file, "_A : AL‸U_rr")).starts_with("RISCVInstrInfo.td:"));
    for pasted in ["[TWI‸RL_A", "\"TWI‸RL\" #"] {
        let makers = client.ask_at("definition", &file, pasted);
        assert_eq!(list(&makers).len(), 2);
        assert!(file.text[file.offset(&makers[0]["range"]["start"])..].starts_with("TWIRL : Twirl"));
    }
    assert_eq!(list(&client.ask_at("references", &file, "defm TW‸IRL")).len(), 3);
    assert!(locations(&client.ask_at("references", &file, "_A : AL‸U_rr")).contains("RISCVInstrInfoM.td:"));
    let class = client.ask_at("prepareTypeHierarchy", &file, "_A : AL‸U_rr")[0].take();
    let mut relatives = |way: &str| {
        client.request(&format!("typeHierarchy/{way}"), json!({ "item": class }))["result"].take()
    };
    assert_eq!(relatives("supertypes")[0]["name"], "RVInstR");
    assert!(list(&relatives("subtypes")).iter().any(|item| item["name"] == "TWIRL_B"));
    let symbols = client.ask("documentSymbol", &file, json!({}));
    assert!(list(&symbols).iter().any(|it| it["name"] == "Twirl" && it["children"][1]["name"] == "_B"));
    let found = client.request("workspace/symbol", json!({ "query": "PseudoVADD_VV_M1" }));
    assert_eq!(file_name(&found["result"][0]["location"]["uri"]), "RISCVInstrInfoVPseudos.td");
    let includer = client.open_file(&target.join("RISCVInstrInfo.td"));
    assert!(
        list(&client.ask("documentLink", &includer, json!({})))
            .iter()
            .any(|link| link["target"] == *file.uri)
    );

    // Hover.
    let hover = client.hover(&file, "[TWI‸RL_A");
    assert!(hover.contains("| 1111101 | rs2{4...0} | rs1{4...0} | 101 | rd{4...0} | 0110011 |"), "{hover}");
    assert!(hover.contains("mayLoad = 0  // ALU_rr, RISCVInstrInfo.td:"), "{hover}");
    assert!(client.hover(&file, "_A : AL‸U_rr").contains("bits<7> funct7"));

    // Typing.
    let texts = [
        ("def X : ALU_r‸", "ALU_rr"),
        ("def X : Pat<(add GPRNoX‸", "GPRNoX0"),
        ("def X : ALU_rr<1, 1, \"x\"> { let isComm‸", "isCommutable"),
        ("def X : ALU_rr<1, 1, \"x\", Commuta‸", "Commutable"),
        ("defvar x = !strc‸", "!strconcat"),
        ("include \"llvm/Target/TargetSch‸", "TargetSchedule.td"),
    ];
    for (text, wanted) in texts {
        assert!(client.completions(&mut file, text).iter().take(3).any(|label| label == wanted), "{text}");
    }
    let help = client.ask_while_typing("signatureHelp", &mut file, "def X : ALU_rr<1, ‸");
    assert_eq!(
        (&help["signatures"][0]["parameters"][1]["label"], &help["activeParameter"]),
        (&json!("bits<3> funct3"), &json!(1))
    );
    let added = json!({ "start": file.position(saved.len()), "end": file.position(file.text.len()) });
    assert_eq!(client.ask("inlayHint", &file, json!({ "range": added }))[0]["label"], "funct7:");

    // Rename.
    let renamed = client.ask_with("rename", &file, "_A : AL‸U_rr", json!({ "newName": "Binary" }));
    assert!(renamed["changes"].as_object().unwrap().len() > 1);
    assert!(file.edited(&renamed["changes"][&file.uri]).contains("def _B : Binary<"));
    assert!(string(&client.ask_at("prepareRename", &file, "[TWI‸RL_A")).contains("pasted together"));

    // Tokens, folds and formatting.
    let tokens = client.ask("semanticTokens/range", &file, json!({ "range": added }));
    let first_line = saved.lines().count() + 1;
    assert_eq!(list(&tokens["data"])[..10], *list(&json!([first_line, 0, 10, 7, 0, 0, 11, 5, 1, 1])));
    let fold = json!({ "startLine": first_line, "endLine": first_line + 2 });
    assert!(list(&client.ask("foldingRange", &file, json!({}))).contains(&fold));
    client.edit(&mut file, "  def _B :", "def  _B:");
    let formatted = file.edited(&client.ask("rangeFormatting", &file, json!({ "range": added })));
    assert!(formatted.starts_with(&saved) && formatted.contains("\n  def _B : ALU_rr"));
}

/// Of those that the checkout has.
#[test]
#[ignore = "needs LLVM's descriptions"]
fn files_of_other_projects_and_targets_open_without_errors() {
    let names = [
        "llvm/lib/Target/X86/X86InstrSSE.td",
        "llvm/lib/Target/AMDGPU/R600Instructions.td",
        "llvm/lib/Target/M68k/GISel/M68kRegisterBanks.td",
        "llvm/include/llvm/IR/IntrinsicsRISCV.td",
        "llvm/include/llvm/Target/TargetSelectionDAG.td",
        "clang/include/clang/Basic/DiagnosticSemaKinds.td",
        "clang/include/clang/Basic/Attr.td",
        "mlir/include/mlir/Dialect/Arith/IR/ArithOps.td",
        "mlir/include/mlir/Dialect/SPIRV/IR/SPIRVBitOps.td",
        "mlir/lib/Dialect/Arith/IR/ArithCanonicalization.td",
    ];
    let (folder, checkout) = (Folder::new(), llvm().with_file_name(""));
    for path in names.iter().map(|name| checkout.join(name)).filter(|path| path.is_file()) {
        let mut client = start(&folder, "--no-check");
        let file = client.open_file(&path);
        assert_eq!(messages(&client.diagnostics(&file)), "", "{}", path.display());
        let def = file.text.rfind("\ndef ").unwrap();
        let parent = def + file.text[def..].find(':').unwrap() + 1;
        let position = file.position(file.text.len() - file.text[parent..].trim_start().len());
        assert_eq!(
            list(&client.ask("definition", &file, json!({ "position": position }))).len(),
            1,
            "{}",
            path.display()
        );
    }
}
