//! Tests against the LLVM whose llvm-tblgen `LLVM_TBLGEN` names. Without that variable they do nothing.

#![cfg(unix)]

mod every_action;
mod wren_tools;

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::run::{Folder, Run, examples};

struct Llvm {
    tblgen: PathBuf,
    headers: PathBuf,
}

fn opcodes(include: &Path) -> Vec<String> {
    let path = include.join("llvm/Support/TargetOpcodes.def");
    let list = std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let name = |line: &str| Some(line.strip_prefix("HANDLE_TARGET_OPCODE(")?.split_once(')')?.0.to_owned());
    list.lines().filter_map(name).collect()
}

impl Llvm {
    fn from_environment(test: &str) -> Option<Llvm> {
        let Some(named) = std::env::var_os("LLVM_TBLGEN").filter(|path| !path.is_empty()) else {
            // The harness would hide an `eprintln!`.
            _ = writeln!(std::io::stderr(), "skipped {test}: LLVM_TBLGEN is not set");
            return None;
        };
        // A link such as `/usr/bin/llvm-tblgen-22` leads to the folder that holds llvm-config.
        let tblgen = std::fs::canonicalize(&named)
            .unwrap_or_else(|error| panic!("LLVM_TBLGEN names {}: {error}", named.display()));
        let llvm = Llvm { tblgen, headers: PathBuf::new() };
        Some(Llvm { headers: llvm.config(&["--includedir"]).trim_end().into(), ..llvm })
    }

    fn config(&self, arguments: &[&str]) -> String {
        let output = Command::new(self.tblgen.with_file_name("llvm-config")).args(arguments).output();
        Run::from(output.expect("llvm-config must be beside the file that LLVM_TBLGEN names")).output()
    }

    /// The `-I` flags, shell-quoted. LLVM's headers come first, so that tdforge takes their order of opcodes.
    fn include_flags(&self) -> String {
        let folders = [&self.headers, &examples()].map(|folder| format!("-I{}", folder.display()));
        shlex::try_join(folders.iter().map(String::as_str)).unwrap()
    }

    /// Writes `description` with a stand-in for each shared opcode that the prelude lacks.
    /// llvm-tblgen has the whole list compiled in, and refuses a target without one of them.
    fn write_target(&self, folder: &Folder, name: &str, description: &str) {
        let ours: HashSet<String> = opcodes(&examples()).into_iter().collect();
        let missing = opcodes(&self.headers).into_iter().filter(|opcode| !ours.contains(opcode));
        let stand_ins: String =
            missing.map(|opcode| format!("def {opcode} : SharedOpcode<(ins)>;\n")).collect();
        folder.write(name, format!("{description}\n{stand_ins}"));
    }
}
