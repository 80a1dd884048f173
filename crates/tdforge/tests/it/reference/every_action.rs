//! Every action writes what llvm-tblgen does, by the rules of `tdforge verify`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Llvm;
use crate::run::{Folder, Run, examples};

const WREN: &str = "wren/Compact.td";
/// Wren with the rarer features.
const EXTRAS: &str = "extras.td";
const X86: &str = "x86/X86.td";
const X86_FOLDS: &str = "folds.td";

/// An action with its options, and the descriptions that it runs on.
const CALLS: &[(&str, &[&str])] = &[
    ("-print-records", &[WREN, EXTRAS]),
    ("-print-detailed-records", &[WREN]),
    ("-dump-json", &[WREN, EXTRAS]),
    ("-print-enums -class=Register", &[WREN]),
    ("-print-sets", &["standalone/Sets.td"]),
    ("-null-backend", &[WREN]),
    ("-gen-register-info", &[WREN, EXTRAS]),
    ("-gen-emitter", &[WREN, EXTRAS]),
    ("-gen-searchable-tables", &[WREN, EXTRAS]),
    ("-gen-asm-matcher", &[WREN, EXTRAS]),
    ("-gen-asm-writer", &[WREN, EXTRAS]),
    ("-gen-disassembler", &[WREN, EXTRAS, X86]),
    ("-gen-compress-inst-emitter", &[WREN]),
    ("-gen-pseudo-lowering", &[WREN, EXTRAS]),
    ("-gen-x86-instr-mapping", &[X86]),
    ("-gen-x86-fold-tables", &[X86_FOLDS]),
    ("-gen-x86-mnemonic-tables", &[X86]),
    ("-gen-dag-isel", &[WREN, EXTRAS]),
    ("-gen-fast-isel", &[WREN, EXTRAS]),
    ("-gen-instr-info", &[WREN, EXTRAS]),
    ("-gen-instr-docs", &[WREN, EXTRAS]),
    ("-gen-subtarget", &[WREN, EXTRAS]),
    ("-gen-sd-node-info", &[EXTRAS]),
    ("-gen-callingconv", &[WREN, EXTRAS]),
    ("-gen-register-bank", &[WREN, EXTRAS]),
    ("-gen-dfa-packetizer", &[WREN]),
    ("-gen-macro-fusion-pred", &[WREN]),
    ("-gen-exegesis", &[WREN]),
    ("-gen-global-isel", &[WREN, EXTRAS]),
    ("-gen-global-isel-combiner -combiners=WrenCombiner", &[WREN]),
    ("-gen-global-isel-combiner -combiners=ExtraCombiner", &[EXTRAS]),
    ("-gen-intrinsic-enums", &["standalone/Intrinsics.td"]),
    ("-gen-intrinsic-enums -intrinsic-prefix=wren", &["standalone/Intrinsics.td"]),
    ("-gen-intrinsic-impl", &["standalone/Intrinsics.td"]),
    ("-gen-attrs", &["standalone/Attributes.td"]),
    ("-gen-vt", &["prelude/ValueTypes.td"]),
    ("-gen-runtime-libcalls", &["standalone/Libcalls.td"]),
    ("-gen-target-library-info", &["standalone/LibraryFunctions.td"]),
    ("-gen-target-features", &[WREN]),
    ("-gen-arm-target-def", &["standalone/ArmProcessors.td"]),
    ("-gen-riscv-target-def", &["standalone/RiscvProcessors.td"]),
    ("-gen-directive-decl", &["standalone/Directives.td"]),
    ("-gen-directive-impl", &["standalone/Directives.td"]),
    ("-gen-dxil-operation", &["standalone/ShaderOperations.td"]),
    ("-gen-opt-parser-defs", &["standalone/Options.td"]),
    ("-gen-opt-rst", &["standalone/Options.td"]),
    ("-gen-automata", &["standalone/Automaton.td"]),
    ("-gen-ctags", &[WREN]),
];

/// The one action whose layout is tdforge's own.
const OWN_LAYOUT: &str = "-print-detailed-records";

#[test]
fn every_action_has_an_example() {
    let help = Folder::new().run("-help").output();
    let listed = help.lines().skip_while(|line| *line != "Actions:").skip(1);
    let actions: BTreeSet<&str> = listed.map_while(|line| line.split_whitespace().next()).collect();
    let called = CALLS.iter().filter(|(_, descriptions)| !descriptions.is_empty());
    let tried: BTreeSet<&str> = called.filter_map(|(call, _)| call.split(' ').next()).collect();
    let unmatched: Vec<_> = actions.symmetric_difference(&tried).collect();
    assert!(unmatched.is_empty(), "`CALLS` and the actions in `-help` differ by {unmatched:?}");
}

fn find(folder: &Path, name: &str) -> Option<PathBuf> {
    let mut entries = std::fs::read_dir(folder).ok()?.map(|entry| entry.unwrap().path());
    entries.find_map(|path| if path.ends_with(name) { Some(path) } else { find(&path, name) })
}

/// A stand-in for each instruction that tdforge's built-in list folds. llvm-tblgen crashes without one of its own list.
fn listed_folds() -> String {
    let list =
        find(&examples().with_file_name("crates"), "exceptions.txt").expect("the X86 exceptions have moved");
    let list = std::fs::read_to_string(list).unwrap();
    let pairs = list.lines().filter_map(|line| line.strip_prefix("fold "));
    let stand_ins = pairs.flat_map(|pair| pair.split(' ').zip(["GR32", "i32mem"])).collect::<BTreeSet<_>>();
    let def = |(name, source)| {
        format!("def {name} : X86Inst<0, 0, \"\", (outs GR32:$to), (ins {source}:$from)>;\n")
    };
    stand_ins.into_iter().map(def).collect()
}

/// A folder with each description that `CALLS` names, in a form that both tools accept.
fn descriptions(llvm: &Llvm) -> Folder {
    let folder = Folder::new();
    for name in CALLS.iter().flat_map(|(_, descriptions)| *descriptions).collect::<BTreeSet<_>>() {
        let (root, include) = (format!("roots/{name}"), format!("include \"{name}\"\n"));
        match *name {
            WREN | X86 => llvm.write_target(&folder, &root, &include),
            EXTRAS => llvm.write_target(&folder, &root, include_str!("../extras.td")),
            X86_FOLDS => llvm.write_target(&folder, &root, &format!("include \"{X86}\"\n{}", listed_folds())),
            _ => folder.write(&root, include),
        }
    }
    folder
}

#[test]
fn every_action_matches_the_reference() {
    let Some(llvm) = Llvm::from_environment("the comparison of every action") else { return };
    let (folder, mut build) = (descriptions(&llvm), Vec::new());
    for (call, descriptions) in CALLS {
        for description in *descriptions {
            let output = format!("{description}{}.out", call.replace(' ', "")).replace('/', "-");
            let arguments = format!("{call} {} roots/{description} -o {output}", llvm.include_flags());
            if *call == OWN_LAYOUT {
                folder.run(&arguments).output();
                let mut reference = Command::new(&llvm.tblgen);
                reference.args(shlex::split(&arguments).unwrap()).current_dir(folder.path(""));
                Run::from(reference.output().unwrap()).output();
            } else {
                build.push(format!("llvm-tblgen {arguments}").replace('$', "$$"));
            }
        }
    }
    folder.write("build.ninja", crate::verify::ninja_file(&build));
    let run = Run::from(folder.command("verify . --reference").arg(&llvm.tblgen).output().unwrap());
    let faults: Vec<&str> = run.stdout.lines().filter(|line| !line.starts_with("equivalent")).collect();
    let all = format!("{0} of {0} calls are equivalent", build.len());
    assert!(run.status == 0 && run.stdout.contains(&all), "{}\n{}", faults.join("\n"), run.stderr);
}
