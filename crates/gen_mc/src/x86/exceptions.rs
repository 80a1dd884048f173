//! The instructions that the rules of the fold and mapping tables get wrong. `data/exceptions.txt` gives the format.

use gen_api::Job;
use itertools::Itertools;
use llvm_model::instructions::{Instruction, Instructions, OpcodeId};
use llvm_tree::data::x86::{Exception, Rule};
use rustc_hash::{FxHashMap, FxHashSet};
use td_source::{Error, Result};

use super::fold_flags::FoldFlags;

#[derive(Default)]
pub struct Exceptions {
    pub no_fold: FxHashSet<OpcodeId>,
    pub fold: Vec<(OpcodeId, OpcodeId, FoldFlags)>,
    /// See [`Exceptions::moves_lanes`].
    lane_movers: FxHashSet<String>,
    lane_moving_families: FxHashSet<String>,
    pub no_compress: FxHashSet<OpcodeId>,
    pub compress: FxHashMap<OpcodeId, OpcodeId>,
    pub keep_new_destination: FxHashSet<OpcodeId>,
    pub drop_new_destination: FxHashMap<OpcodeId, OpcodeId>,
    pub sse_to_avx: FxHashMap<OpcodeId, OpcodeId>,
}

impl Exceptions {
    /// The list that `-x86-exceptions` names, or else the tree's, or else the built-in one.
    pub fn load(job: &Job) -> Result<Self> {
        match &job.compiled_in.x86_exceptions {
            Some(listed) if job.options.x86_exceptions.is_empty() => {
                Self::of_tree(listed, job.models.instructions()?)
            }
            _ => Self::of_text(job),
        }
    }

    fn of_tree(listed: &[Exception], instructions: &Instructions) -> Result<Self> {
        let mut all = Exceptions::default();
        for Exception { instruction, rule, path, line } in listed {
            let needed = |name: &str| {
                let absent =
                    || format!("line {line} of `{path}` names `{name}`, which is not an instruction");
                instructions.named(name).map(|its| its.opcode).ok_or_else(|| Error::unplaced(absent()))
            };
            let own = instructions.named(instruction).map(|its| its.opcode);
            let pair = |to: &str| own.map(|own| needed(to).map(|to| (own, to))).transpose();
            match rule {
                Rule::NoFold => all.no_fold.extend(own),
                Rule::NoMaskedFold => _ = all.lane_movers.insert(instruction.clone()),
                Rule::NoMaskedFoldInFamily => _ = all.lane_moving_families.insert(instruction.clone()),
                Rule::Fold(to, flags) => all.fold.push((needed(instruction)?, needed(to)?, (*flags).into())),
                Rule::NoCompress => all.no_compress.extend(own),
                Rule::Compress(to) => all.compress.extend(pair(to)?),
                Rule::KeepNewDestination => all.keep_new_destination.extend(own),
                Rule::DropNewDestination(to) => all.drop_new_destination.extend(pair(to)?),
                Rule::SseToAvx(to) => all.sse_to_avx.extend(pair(to)?),
            }
        }
        Ok(all)
    }

    fn of_text(job: &Job) -> Result<Self> {
        let (name, text) = match job.options.x86_exceptions.as_str() {
            "" => ("the built-in list", include_str!("data/exceptions.txt").into()),
            path => {
                let unreadable =
                    |why: String| job.records.error(format!("cannot read `-x86-exceptions={path}`: {why}"));
                let found = job.files.find(path).map_err(|error| unreadable(error.to_string()))?;
                let file =
                    found.ok_or_else(|| unreadable("it is neither here nor on the include path".into()))?;
                (path, td_source::text::of_listing(file.bytes).map_err(|why| unreadable(why.to_string()))?)
            }
        };
        let (mut exceptions, instructions) = (Exceptions::default(), job.models.instructions()?);
        for (line, number) in text.lines().zip(1..) {
            let words = line.split('#').next().unwrap_or("").split_whitespace().collect_vec();
            exceptions.add(&words, instructions).map_err(|problem| {
                job.records.error(format!("line {number} of the X86 exceptions ({name}) {problem}"))
            })?;
        }
        Ok(exceptions)
    }

    /// Whether a lane of the result may come from another lane, so that a masked load cannot be folded into it.
    /// A family's name stands for its masked register forms of each vector length.
    pub fn moves_lanes(&self, name: &str) -> bool {
        fn without<'a>(name: &'a str, endings: &[&str]) -> Option<&'a str> {
            endings.iter().find_map(|ending| name.strip_suffix(ending))
        }
        let family = without(name, &["kz", "k"])
            .map(|rest| without(rest, &["rri", "rr", "ri"]).unwrap_or(rest))
            .and_then(|rest| without(rest, &["Z128", "Z256", "Z"]));
        self.lane_movers.contains(name)
            || family.is_some_and(|family| self.lane_moving_families.contains(family))
    }

    /// A line about an instruction that the description lacks has no effect.
    fn add(&mut self, words: &[&str], instructions: &Instructions) -> Result<(), String> {
        let opcode = |name: &str| instructions.named(name).map(|its: &Instruction| its.opcode);
        let pair = |from: &str, to: &str| match (opcode(from), opcode(to)) {
            (Some(_), None) => Err(format!("pairs `{from}` with `{to}`, which is not an instruction")),
            (from, to) => Ok(from.zip(to)),
        };
        match *words {
            [] => {}
            ["no-fold", name] => self.no_fold.extend(opcode(name)),
            ["no-masked-fold", name] => {
                self.lane_movers.insert(name.into());
                self.lane_moving_families.insert(name.into());
            }
            ["no-compress", name] => self.no_compress.extend(opcode(name)),
            ["keep-nd", name] => self.keep_new_destination.extend(opcode(name)),
            ["compress", from, to] => self.compress.extend(pair(from, to)?),
            ["drop-nd", from, to] => self.drop_new_destination.extend(pair(from, to)?),
            ["sse-to-avx", from, to] => self.sse_to_avx.extend(pair(from, to)?),
            ["fold", from, to, ref names @ ..] => {
                let flags =
                    FoldFlags::parse(names).map_err(|name| format!("has the unknown flag `{name}`"))?;
                self.fold.extend(pair(from, to)?.map(|(from, to)| (from, to, flags)));
            }
            _ => {
                return Err("must be `no-fold`, `no-masked-fold`, `no-compress` or `keep-nd` and one name, \
                            or `fold`, `compress`, `drop-nd` or `sse-to-avx` and two"
                    .into());
            }
        }
        Ok(())
    }
}
