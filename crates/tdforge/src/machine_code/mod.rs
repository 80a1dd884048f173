//! The subcommands that work with machine code: `decode`, `encode` and `opcodes`.

mod lines;

use std::io::Read;

use driver::files;
use llvm_model::Models;
use td_source::{Diagnostic, Error, Result, Severity};
use tool_mc::answers::{self, Source};
use tool_mc::opcodes::Question;
use tool_mc::{Assembler, Choices, Endian, Machine, Notes, hex, notes};

use crate::input::Input;
use crate::report::{self, Reporter, Status};
use lines::Answers;

#[derive(Clone, Copy, clap::ValueEnum)]
enum ByteOrder {
    Little,
    Big,
}

#[derive(Default, clap::Args)]
#[command(next_help_heading = "Options")]
struct Target {
    /// The processor, as for llvm-mc -mcpu [default: generic]
    #[arg(long, value_name = "NAME")]
    cpu: Option<String>,
    /// Turn features on and off, as for llvm-mc -mattr
    #[arg(long, value_name = "+A,-B", value_delimiter = ',', allow_hyphen_values = true)]
    features: Vec<String>,
    /// The order of bytes in memory [default: that of the notes, or little]
    #[arg(long)]
    endian: Option<ByteOrder>,
    /// Print each instruction's own text, never an alias
    #[arg(long)]
    no_aliases: bool,
    /// More notes on what the target's C++ does
    #[arg(long, value_name = "FILE")]
    notes: Vec<String>,
    /// Print JSON, one line for each answer
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Decode {
    #[command(flatten)]
    input: Input,
    /// Hexadecimal bytes in memory order [default: one instruction a line from standard input]
    #[arg(help_heading = "Arguments")]
    bytes: Vec<String>,
    #[command(flatten)]
    target: Target,
    /// Decode this file of raw bytes; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with = "bytes")]
    binary: Option<String>,
}

#[derive(clap::Args)]
pub struct Encode {
    #[command(flatten)]
    input: Input,
    /// Instructions, each in quotes [default: one a line from standard input]
    #[arg(help_heading = "Arguments")]
    lines: Vec<String>,
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args)]
pub struct Opcodes {
    #[command(flatten)]
    input: Input,
    /// The fixed bits: HIGH...LOW=VALUE, or bits from the top such as 0010..1
    #[arg(help_heading = "Arguments")]
    prefix: Vec<String>,
    #[command(flatten)]
    target: Target,
    /// The bits to list the values of [default: the next that most instructions fix]
    #[arg(long, value_name = "HIGH...LOW")]
    field: Option<String>,
    /// Map the instructions of this size [default: the commonest]
    #[arg(long, value_name = "BYTES")]
    size: Option<usize>,
    /// Count only the instructions with this DecoderNamespace
    #[arg(long, value_name = "NAME")]
    namespace: Vec<String>,
}

impl Target {
    /// The built-in notes, then those beside the target's def, then those that flags name.
    /// `None` if they have errors, which are then printed.
    fn notes(&self, models: &Models) -> Result<Option<Notes>> {
        let target = models.target()?;
        let name = notes::file_name(target.name);
        let beside = files::to_path(models.records().sources().file_of(target.def.span()).path())
            .with_file_name(&name);
        let beside = beside.is_file().then(|| files::from_os(beside.as_os_str()));
        let mut notes = Notes::default();
        let built_in = notes::built_in(target.name).map_or(Ok(()), |text| notes.add(&name, text));
        let mut diagnostics = built_in.err().map_or(Vec::new(), Error::into_diagnostics);
        let is_new =
            |path: &String| !self.notes.iter().any(|named| files::real_path(named) == files::real_path(path));
        for path in beside.filter(is_new).iter().chain(&self.notes) {
            let unreadable = |error| Error::unplaced(format!("cannot read the notes `{path}`: {error}"));
            match notes.add(path, &files::read_listing(path).map_err(unreadable)?) {
                // Notes that are found may serve several descriptions of a target.
                Ok(()) if !self.notes.contains(path) => {}
                Ok(()) => diagnostics.extend(notes.unmatched(models)),
                Err(error) => diagnostics.extend(error.into_diagnostics()),
            }
        }
        Reporter::default().print(&diagnostics, notes.sources());
        Ok(diagnostics.iter().all(|its| its.severity != Severity::Error).then_some(notes))
    }

    fn run(&self, input: &Input, work: impl FnOnce(&Machine) -> Result<Status>) -> Result<Status> {
        let Some(evaluation) = input.load()? else { return Ok(Status::Failed) };
        let print = |diagnostics: &[Diagnostic]| {
            Reporter::default().print(diagnostics, evaluation.records().sources())
        };
        let status = evaluation.with_models(|models| {
            let Some(notes) = self.notes(models)? else { return Ok(Status::Failed) };
            let endian = self.endian.map(|order| match order {
                ByteOrder::Little => Endian::Little,
                ByteOrder::Big => Endian::Big,
            });
            let (cpu, features, no_aliases) = (self.cpu.as_deref(), &self.features[..], self.no_aliases);
            let mut warnings = Vec::new();
            let machine =
                Machine::new(models, &notes, &Choices { cpu, features, endian, no_aliases }, &mut warnings)?;
            if endian.or(notes.endian()).is_none() {
                let name = models.target()?.name;
                let message =
                    format!("no notes give the byte order of `{name}`, so it is taken as `--endian little`");
                warnings.push(Diagnostic::new(Severity::Note, None, message));
            }
            print(&warnings);
            work(&machine)
        });
        Ok(status.unwrap_or_else(|error: Error| {
            print(error.diagnostics());
            Status::Failed
        }))
    }
}

struct Disassembler<'m, 'a, 'r> {
    machine: &'m Machine<'a, 'r>,
    json: bool,
    /// Whether a line gets one answer, however many bytes it has.
    only_first: bool,
    /// These two only save allocating.
    text: String,
    bytes: Vec<u8>,
}

impl Disassembler<'_, '_, '_> {
    /// Answers for the instruction that the bytes start with, and returns its size.
    fn next(&mut self, source: Source, is_alone: bool, out: &mut Answers) -> Result<Option<usize>> {
        let Some(mut decoded) = self.machine.decode(source.bytes, is_alone)? else {
            let undecoded = self.machine.explain(source.bytes, is_alone)?;
            let shown =
                if is_alone { source.bytes.len() } else { source.bytes.len().min(self.machine.unit()) };
            let source = Source { bytes: &source.bytes[..shown], ..source };
            if self.json {
                undecoded.write_json(out.failure(), source)
            } else {
                undecoded.write(out.failure(), source)
            }
            return Ok(None);
        };
        self.text.clear();
        self.machine.write_text(&mut decoded, &mut self.text)?;
        let source =
            if self.only_first { source } else { Source { bytes: &source.bytes[..decoded.size], ..source } };
        if self.json {
            decoded.write_json(out.success(), source, &self.text);
        } else {
            decoded.write(out.success(), source, &self.text);
        }
        Ok(Some(decoded.size))
    }

    /// It stops at the first error.
    fn line(&mut self, line: &str, out: &mut Answers) -> Result<()> {
        let mut bytes = std::mem::take(&mut self.bytes);
        bytes.clear();
        match hex::read(line, &mut bytes) {
            Err(message) => answers::write_error(out.failure(), line, &message, self.json),
            Ok(()) if bytes.is_empty() && self.json => {
                answers::write_error(out.success(), line, "the line has no bytes", true)
            }
            Ok(()) => {
                let mut rest = &bytes[..];
                while !rest.is_empty() {
                    let window =
                        if self.only_first { rest } else { &rest[..rest.len().min(self.machine.longest())] };
                    let is_alone = window.len() == rest.len();
                    let size = self.next(Source { bytes: window, offset: None }, is_alone, out)?;
                    rest = size.filter(|_| !self.only_first).map_or(&[], |size| &rest[size..]);
                }
            }
        }
        self.bytes = bytes;
        Ok(())
    }

    /// After an error it goes on by the size of the shortest instruction.
    fn binary(&mut self, path: &str, out: &mut Answers) -> Result<()> {
        const BLOCK: u64 = 1 << 16;
        let unreadable = |error| Error::unplaced(format!("cannot read `{path}`: {error}"));
        let mut file: Box<dyn Read> = match path {
            "-" => Box::new(std::io::stdin()),
            _ => Box::new(std::fs::File::open(files::to_path(path)).map_err(unreadable)?),
        };
        let (mut block, mut offset) = (Vec::new(), 0);
        loop {
            let is_last = file.by_ref().take(BLOCK).read_to_end(&mut block).map_err(unreadable)? == 0;
            let mut rest = &block[..];
            while rest.len() >= if is_last { 1 } else { self.machine.longest() } {
                let size = self.next(Source { bytes: rest, offset: Some(offset) }, false, out)?;
                let size = size.unwrap_or(self.machine.unit()).min(rest.len());
                (rest, offset) = (&rest[size..], offset + size as u64);
            }
            block = rest.to_vec();
            if !out.flush()? || is_last {
                return Ok(());
            }
        }
    }
}

pub fn decode(arguments: &Decode) -> Result<Status> {
    let json = arguments.target.json;
    arguments.target.run(&arguments.input, |machine| {
        machine.require_no_conflict()?;
        let only_first = json && arguments.binary.is_none() && arguments.bytes.is_empty();
        let (mut disassembler, mut out) = (
            Disassembler { machine, json, only_first, text: String::new(), bytes: Vec::new() },
            Answers::default(),
        );
        let is_one_byte = |word: &String| {
            let mut bytes = Vec::new();
            hex::read(word, &mut bytes).is_ok() && bytes.len() <= 1
        };
        match (&arguments.binary, &arguments.bytes[..]) {
            (Some(path), _) => disassembler.binary(path, &mut out)?,
            (_, []) => out.for_each_new_line(|line, out| disassembler.line(line, out))?,
            (_, words) if words.iter().all(is_one_byte) => disassembler.line(&words.join(" "), &mut out)?,
            (_, lines) => lines.iter().try_for_each(|line| disassembler.line(line, &mut out))?,
        }
        out.finish()
    })
}

pub fn encode(arguments: &Encode) -> Result<Status> {
    let json = arguments.target.json;
    arguments.target.run(&arguments.input, |machine| {
        machine.require_no_conflict()?;
        let (assembler, mut out) = (Assembler::new(machine)?, Answers::default());
        let answer = |line: &str, out: &mut Answers| {
            match assembler.statement(line) {
                "" if json => answers::write_error(out.success(), line, "the line has no instruction", true),
                "" => {}
                statement => match assembler.encode(statement)? {
                    Ok(encoded) if json => encoded.write_json(out.success()),
                    Ok(encoded) => encoded.write(out.success(), statement),
                    Err(message) => answers::write_error(out.failure(), statement, &message, json),
                },
            }
            Ok(())
        };
        match &arguments.lines[..] {
            [] => out.for_each_new_line(answer)?,
            lines => {
                lines.iter().flat_map(|its| its.split('\n')).try_for_each(|line| answer(line, &mut out))?
            }
        }
        out.finish()
    })
}

pub fn opcodes(arguments: &Opcodes) -> Result<Status> {
    let Opcodes { input, prefix, target, field, size, namespace } = arguments;
    let only_enabled = target.cpu.is_some() || !target.features.is_empty();
    let question =
        Question { size: *size, prefix, field: field.as_deref(), namespaces: namespace, only_enabled };
    target.run(input, |machine| {
        let map = machine.opcodes(&question).map_err(Error::unplaced)?;
        let json = || serde_json::to_string(&map).unwrap_or_default() + "\n";
        Ok(report::print(&if target.json { json() } else { map.to_string() }))
    })
}

/// For `browse`. `None` for a description without encodings, or one whose models have errors.
pub fn opcode_maps(models: &Models) -> Option<serde_json::Value> {
    let notes = Target::default().notes(models).ok()??;
    let machine = Machine::new(models, &notes, &Choices::default(), &mut Vec::new()).ok()?;
    Some(tool_mc::opcodes::site::maps(&machine))
}
