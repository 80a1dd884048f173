//! From an edit to its diagnostic, and memory, beside tblgen-lsp-server's. It reads memory from Linux's `/proc`.
//!
//! `LLVM_SOURCE=/path/to/llvm-project/llvm TBLGEN_LSP_SERVER=/path/to/tblgen-lsp-server cargo bench --bench editor`

#[path = "../tests/it/editor/client.rs"]
mod client;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};

use client::{Buffer, Client, uri};
use serde_json::json;

/// Each with one of its included files. tblgen-lsp-server can open only the root.
const TARGETS: [(&str, &str); 5] = [
    ("Lanai", "LanaiInstrInfo.td"),
    ("Mips", "MipsInstrFPU.td"),
    ("X86", "X86InstrSSE.td"),
    ("RISCV", "RISCVInstrInfoZb.td"),
    ("AMDGPU", "SOPInstructions.td"),
];
const ROUNDS: usize = 5;
const MANY_EDITS: usize = 1000;
/// The last line of the file, in turn.
const LINES: [&str; 2] = ["def BenchProbe;", "def BenchProbe : Absent;"];

struct Session {
    client: Client,
    buffer: Buffer,
    /// For each edit, the seconds until its diagnostic, and until a request about the new text is answered.
    times: Vec<[f64; 2]>,
}

fn megabytes(process: &str, field: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix(field))?;
    Some(line.split_whitespace().nth(1)?.parse::<f64>().ok()? / 1024.0)
}

impl Session {
    fn new(command: &mut Command, file: &Path) -> Session {
        let mut client = Client::start(command).initialized();
        let buffer = client.open(uri(file), fs::read_to_string(file).unwrap() + LINES[0]);
        assert!(
            client.diagnostics(&buffer).iter().all(|it| it["severity"] != 1),
            "{} has errors",
            file.display()
        );
        Session { client, buffer, times: Vec::new() }
    }

    /// Makes the error, or mends it.
    fn edit(&mut self) {
        let Session { client, buffer, times } = self;
        let (turn, start) = (times.len() % 2, Instant::now());
        client.edit(buffer, LINES[turn], LINES[1 - turn]);
        assert_eq!(client.diagnostics(buffer).iter().any(|it| it["severity"] == 1), turn == 0);
        let (diagnosed, position) = (start.elapsed(), buffer.position(buffer.text.len() - 1));
        client.request(
            "textDocument/hover",
            json!({ "textDocument": { "uri": buffer.uri }, "position": position }),
        );
        times.push([diagnosed, start.elapsed()].map(|time| time.as_secs_f64()));
        client.unread.clear();
    }

    fn memory(&self, field: &str) -> f64 {
        megabytes(&self.client.server.id().to_string(), field).unwrap_or(f64::NAN)
    }

    /// The medians of the edits that make the error, and the peak of memory.
    fn figures(&self) -> [f64; 3] {
        let median = |part: usize| {
            let mut times: Vec<f64> = self.times.iter().step_by(2).map(|times| times[part]).collect();
            times.sort_by(f64::total_cmp);
            times[times.len() / 2]
        };
        [median(0), median(1), self.memory("VmHWM")]
    }

    /// The seconds that the next second stage takes, and the peak of its memory and the server's together.
    fn second_stage(&mut self) -> [f64; 2] {
        self.client.wait_for(|message| message["params"]["value"]["kind"] == "begin");
        let (start, server, mut peak) = (Instant::now(), self.client.server.id(), 0.0_f64);
        let child =
            || fs::read_to_string(format!("/proc/{server}/task/{server}/children")).unwrap_or_default();
        while let Some(own) = megabytes(child().trim(), "VmHWM") {
            peak = peak.max(own + self.memory("VmRSS"));
            std::thread::sleep(Duration::from_millis(5));
        }
        [start.elapsed().as_secs_f64(), peak]
    }
}

fn ours(file: &Path) -> Session {
    Session::new(Command::new(env!("CARGO_BIN_EXE_tdforge")).arg("lsp"), file)
}

fn main() {
    let [Some(llvm), Some(peer)] =
        ["LLVM_SOURCE", "TBLGEN_LSP_SERVER"].map(|name| env::var_os(name).map(PathBuf::from))
    else {
        return println!("skipped: set LLVM_SOURCE and TBLGEN_LSP_SERVER");
    };
    let wanted: Vec<String> = env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let llvm = llvm.canonicalize().unwrap();
    for (target, included) in
        TARGETS.iter().filter(|(target, _)| wanted.is_empty() || wanted.iter().any(|it| it == target))
    {
        let folder = llvm.join("lib/Target").join(target);
        let (root, included) = (folder.join(format!("{target}.td")), folder.join(included));
        let mut command = Command::new(&peer);
        command.args(
            ["include", "lib/Target"]
                .map(|part| format!("--tablegen-extra-dir={}", llvm.join(part).display())),
        );
        let mut theirs = Session::new(command.arg("--log=error"), &root);
        let mut sessions = [("the root", &root), ("an included file", &included)].map(|(what, file)| {
            let mut session = ours(file);
            session.edit();
            (what, session)
        });
        for _ in 0..ROUNDS {
            // Ours end on the error, so that no second stage runs beside another server.
            for session in sessions.iter_mut().map(|(_, session)| session).chain([&mut theirs]) {
                session.edit();
                session.edit();
            }
        }
        for (what, mut session) in sessions {
            let ([diagnostic, answer, memory], [their_time, _, their_memory]) =
                (session.figures(), theirs.figures());
            session.edit();
            let [check, with_check] = session.second_stage();
            println!(
                "{target}, {what}: diagnostic {diagnostic:.3} s ({:.1}x), answers {answer:.3} s ({:.1}x), {memory:.0} MB \
                    ({:.1}x); second stage {check:.1} s, {with_check:.0} MB in all ({:.1}x); \
                    tblgen-lsp-server {their_time:.2} s, {their_memory:.0} MB",
                their_time / diagnostic,
                their_time / answer,
                their_memory / memory,
                their_memory / with_check,
            );
        }
    }
    if wanted.is_empty() || wanted.iter().any(|it| it == "flat") {
        let mut session = ours(&llvm.join("lib/Target").join(TARGETS[1].0).join(TARGETS[1].1));
        for edits in 1..=MANY_EDITS {
            session.edit();
            if edits == 10 || edits % (MANY_EDITS / 4) == 0 {
                println!(
                    "after {edits} edits: {:.0} MB, at most {:.0}",
                    session.memory("VmRSS"),
                    session.memory("VmHWM")
                );
            }
        }
    }
}
