//! How time and memory grow when a description has ten times the instructions, registers, patterns or other items.
//!
//! `cargo bench --bench scaling -- [ACTION-OR-DIMENSION...]` prints each ratio beside that of the output's size.

use std::fmt::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, io};

use wait4::Wait4;

const TUPLE_WIDTHS: [usize; 4] = [2, 3, 4, 8];
/// The two sizes take turns, so that a slow spell of the machine meets both.
const ROUNDS: usize = 7;

struct Dimension {
    name: &'static str,
    base: usize,
    /// An action without its dash, or a subcommand with its arguments.
    actions: &'static [&'static str],
    /// The text to add to the example processor for this many items.
    describe: fn(usize) -> String,
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).fold(String::new(), |mut text, index| {
        let _ = writeln!(text, "{}", line(index));
        text
    })
}

fn instructions(count: usize) -> String {
    let class =
        "class Many<int n> : WrenInst<0xF0, (outs GPR:$rd), (ins GPR:$ra), \"op\" # n # \" $rd, $ra\"> {
        bits<4> rd; bits<4> ra; let Inst{23...20} = rd; let Inst{19...16} = ra; let Inst{15...0} = n; }\n";
    class.to_owned() + &lines(count, |n| format!("def OP{n} : Many<{n}>;"))
}

/// LLVM's tables have room for 4,096 registers without parts, so most of these are tuples.
fn registers(count: usize) -> String {
    let singles = count / (1 + TUPLE_WIDTHS.len());
    let mut text = lines(singles, |n| format!("let Namespace = \"Wren\" in def X{n} : Register<\"x{n}\">;"));
    text += &lines(8, |n| format!("def part{n} : SubRegIndex<32, {}>;", n * 32));
    text +=
        &format!("def Wide : RegisterClass<\"Wren\", [i32], 32, (sequence \"X%u\", 0, {})>;\n", singles - 1);
    for width in TUPLE_WIDTHS {
        let list = |item: &dyn Fn(usize) -> String| (0..width).map(item).collect::<Vec<_>>().join(", ");
        let (parts, columns) = (list(&|n| format!("part{n}")), list(&|n| format!("(shl Wide, {n})")));
        text += &format!(
            "def Tuples{width} : RegisterTuples<[{parts}], [{columns}]>;
             def Wide{width} : RegisterClass<\"Wren\", [untyped], 32, (add Tuples{width})>;\n"
        );
    }
    text
}

fn patterns(count: usize) -> String {
    lines(count, |n| {
        format!("def : Pat<(add (xor GPR:$a, (i32 {n})), GPR:$b), (ADD (XORI GPR:$a, {}), GPR:$b)>;", n % 999)
    })
}

/// Wren's own patterns for `xor` stand beside these in one scope.
fn siblings(count: usize) -> String {
    lines(count, |n| format!("def : Pat<(xor GPR:$a, (i32 {n})), (XORI GPR:$a, {})>;", n % 999))
}

fn arguments(count: usize) -> String {
    let (declared, given) =
        (lines(count, |n| format!(", int a{n}")), lines(count, |n| format!(", a{n} = {n}")));
    let fields = lines(count, |n| format!("int f{n} = a{n};"));
    format!("class Wide<int first {declared}> {{ int f = first; {fields} }} def W : Wide<0 {given}>;")
}

/// Each class holds the one before it, so together they have a hundred times the members.
fn nested_classes(count: usize) -> String {
    lines(count, |n| {
        format!(
            "let Namespace = \"Wren\" in def X{n} : Register<\"x{n}\">;
             def Nest{n} : RegisterClass<\"Wren\", [i32], 32, (sequence \"X%u\", 0, {n})>;"
        )
    })
}

fn tables(count: usize) -> String {
    lines(count, |n| {
        format!(
            "class Row{n}<int key> {{ bits<8> Key = key; }} def : Row{n}<1>; def : Row{n}<2>;
             def Table{n} : GenericTable {{ let FilterClass = \"Row{n}\"; let Fields = [\"Key\"]; }}
             def find{n} : SearchIndex {{ let Table = Table{n}; let Key = [\"Key\"]; }}"
        )
    })
}

fn classes(count: usize) -> String {
    "class Base;\n".to_owned() + &lines(count, |n| format!("class Kind{n} : Base; def One{n} : Kind{n};"))
}

fn one_line(count: usize) -> String {
    "class Base;".to_owned() + &lines(count, |n| format!("def One{n} : Base;")).replace('\n', " ")
}

const DIMENSIONS: [Dimension; 9] = [
    Dimension {
        name: "instructions",
        base: 5000,
        actions: &[
            "null-backend",
            "gen-instr-info",
            "gen-emitter",
            "gen-asm-matcher",
            "gen-asm-writer",
            "gen-disassembler",
            "gen-subtarget",
        ],
        describe: instructions,
    },
    Dimension {
        name: "registers",
        base: 2000,
        actions: &["gen-register-info", "gen-asm-matcher"],
        describe: registers,
    },
    Dimension {
        name: "patterns",
        base: 5000,
        actions: &["gen-dag-isel", "gen-fast-isel", "gen-global-isel"],
        describe: patterns,
    },
    Dimension { name: "siblings", base: 5000, actions: &["gen-dag-isel"], describe: siblings },
    Dimension { name: "arguments", base: 5000, actions: &["null-backend"], describe: arguments },
    Dimension { name: "nested-classes", base: 100, actions: &["gen-asm-matcher"], describe: nested_classes },
    Dimension { name: "tables", base: 1000, actions: &["gen-searchable-tables"], describe: tables },
    Dimension { name: "classes", base: 2000, actions: &["browse"], describe: classes },
    Dimension { name: "one-line", base: 5000, actions: &["xref Base"], describe: one_line },
];

/// The CPU time and peak memory of one run, and the size of the output.
fn measure(action: &str, description: &str) -> io::Result<[f64; 3]> {
    let (scratch, examples) =
        (tempfile::tempdir()?, Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples"));
    let (input, outputs) = (scratch.path().join("Scaled.td"), scratch.path().join("out"));
    fs::write(&input, format!("include \"wren/Wren.td\"\n{description}"))?;
    fs::create_dir(&outputs)?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_tdforge"));
    match action.split_once(' ') {
        Some((subcommand, name)) => {
            command.args([subcommand, name]).stdout(fs::File::create(outputs.join("answer"))?)
        }
        None if action == "browse" => command.arg(action).arg("-o").arg(&outputs).stdout(Stdio::null()),
        None => command.arg(format!("-{action}")).arg("-o").arg(outputs.join("Scaled.inc")),
    };
    command.arg("-I").arg(examples).arg(input);
    let ended = command.env_remove("TDFORGE_CACHE").spawn()?.wait4()?;
    if !ended.status.success() {
        return Err(io::Error::other(format!("-{action} failed")));
    }
    let (seconds, bytes) =
        ((ended.rusage.utime + ended.rusage.stime).as_secs_f64(), ended.rusage.maxrss as f64);
    Ok([seconds, bytes, size_of_tree(&outputs)?.max(1) as f64])
}

fn size_of_tree(path: &Path) -> io::Result<u64> {
    if !path.is_dir() {
        return Ok(path.metadata()?.len());
    }
    fs::read_dir(path)?.map(|entry| size_of_tree(&entry?.path())).sum()
}

fn main() -> io::Result<()> {
    let filters: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    println!("{:31} {:21} {:>8} {:>8} {:>8}", "ten times the", "action", "CPU time", "memory", "output");
    for Dimension { name, base, actions, describe } in DIMENSIONS {
        for action in actions
            .iter()
            .filter(|action| filters.is_empty() || filters.iter().any(|its| its == **action || its == name))
        {
            let [small, large] = [base, base * 10].map(describe);
            let round = |_| Ok([measure(action, &small)?, measure(action, &large)?]);
            let rounds = (0..ROUNDS).map(round).collect::<io::Result<Vec<_>>>()?;
            let total = |size: usize, at: usize| rounds.iter().map(|round| round[size][at]).sum::<f64>();
            let [time, memory, output] = [0, 1, 2].map(|at| total(1, at) / total(0, at));
            println!(
                "{:31} {action:21} {time:7.1}x {memory:7.1}x {output:7.1}x",
                format!("{name} ({base} to {})", base * 10)
            );
        }
    }
    Ok(())
}
