//! From a line of assembly to bytes, by the forms that the generated matcher tries.

mod attempt;
mod operand;
mod scan;

use std::borrow::Cow;

use itertools::Itertools;
use llvm_model::instructions::select_variant;
use llvm_model::matcher::{Form, Kind, Matcher, MatcherOptions, Syntax};
use llvm_model::predicates::{FeatureTest, assembler_tests};
use llvm_model::writer::WriterSettings;
use rustc_hash::FxHashMap;
use td_records::Record;
use td_source::Result;

use crate::doubt::{Doubt, Doubts};
use crate::machine::Machine;
use crate::operands::Slot;
use crate::plan::{Plan, place_of};
use attempt::{Attempt, Miss};

pub struct Encoded<'r> {
    pub bytes: Vec<u8>,
    pub opcode: &'r str,
    /// The assembly string of the alias that matched.
    pub alias: Option<String>,
    /// Of the alias or the instruction.
    pub place: String,
    /// What the decoder takes the bytes for, if that is another instruction; empty if it takes them for none.
    pub decoded_as: Option<&'r str>,
    /// The opcode and the bytes of the short form that the target's assembler writes instead.
    pub compressed: Option<(&'r str, Vec<u8>)>,
    pub doubts: Vec<Doubt<'r>>,
}

pub struct Assembler<'m, 'a, 'r> {
    machine: &'m Machine<'a, 'r>,
    matcher: &'a Matcher<'r>,
    /// The one that the printer writes.
    syntax: &'a Syntax<'r>,
    /// In the order of matching.
    by_mnemonic: FxHashMap<&'a str, Vec<&'a Form<'r>>>,
    /// The mnemonic aliases that are in force.
    renamed: FxHashMap<String, String>,
    /// By token class: the classes of its token aliases.
    other_spellings: FxHashMap<usize, Vec<usize>>,
}

/// The forms that did not match, and why.
#[derive(Default)]
struct Misses<'t, 'a, 'r> {
    /// The operands fit.
    lacking_features: Option<&'a Form<'r>>,
    /// Those that got furthest.
    operands: Vec<(&'a Form<'r>, Miss<'t>)>,
    pseudo: Option<Record<'r>>,
    /// One that only C++ can rule out.
    unsure: Option<Record<'r>>,
}

impl<'m, 'a, 'r> Assembler<'m, 'a, 'r> {
    pub fn new(machine: &'m Machine<'a, 'r>) -> Result<Self> {
        let (models, subtarget) = (machine.setting.models, &machine.setting.subtarget);
        let (matcher, variant) =
            (models.matcher(&MatcherOptions::default())?, WriterSettings::read(models, 0)?.variant);
        let syntaxes = &matcher.settings.syntaxes;
        let Some(syntax) = syntaxes.iter().find(|syntax| syntax.number == variant).or(syntaxes.first())
        else {
            return Err(models.target()?.def.error("the target has no `AssemblyParserVariants`").into());
        };
        let mut by_mnemonic = FxHashMap::<_, Vec<_>>::default();
        for form in matcher.forms.list.iter().filter(|form| form.variant == syntax.number) {
            by_mnemonic.entry(matcher.forms.mnemonics[form.mnemonic].as_str()).or_default().push(form);
        }
        // The first to claim a mnemonic keeps it: those of this syntax, and of these the conditional ones.
        let mut aliases = Vec::new();
        for &def in &matcher.settings.mnemonic_aliases {
            let (only_in, tests) =
                (def.string("AsmVariantName")?, assembler_tests(&def.defs("Predicates")?)?);
            if ["", syntax.name].contains(&only_in) && subtarget.passes(&tests) {
                let (from, to) = (def.string("FromMnemonic")?, def.string("ToMnemonic")?);
                aliases.push((
                    (only_in.is_empty(), tests.is_empty()),
                    from.to_ascii_lowercase(),
                    to.to_ascii_lowercase(),
                ));
            }
        }
        aliases.sort_by_key(|its| its.0);
        let renamed = aliases.into_iter().rev().map(|(_, from, to)| (from, to)).collect();
        let mut other_spellings = FxHashMap::<_, Vec<_>>::default();
        for (id, _) in matcher.classes.all.iter().enumerate().filter(|(_, class)| class.kind == Kind::Token) {
            matcher
                .classes
                .ancestors(id)
                .into_iter()
                .for_each(|meant| other_spellings.entry(meant).or_default().push(id));
        }
        Ok(Assembler { machine, matcher, syntax, by_mnemonic, renamed, other_spellings })
    }

    fn prefix(&self) -> &'r str {
        self.syntax.register_prefix
    }

    fn spellings(&self, token_class: usize) -> impl Iterator<Item = &'a str> {
        let others = self.other_spellings.get(&token_class).into_iter().flatten().copied();
        [token_class].into_iter().chain(others).map(|class| self.matcher.classes.all[class].origin.as_str())
    }

    /// The line without its comment and outer blanks.
    pub fn statement<'t>(&self, line: &'t str) -> &'t str {
        let noted = self.machine.setting.notes.get(|layer| layer.comment.as_deref());
        let starts =
            ["//", self.syntax.comment_start, noted.unwrap_or("")].into_iter().filter(|its| !its.is_empty());
        let end = starts.filter_map(|start| line.find(start)).min().unwrap_or(line.len());
        let statement = line[..end].trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        if statement.starts_with('#') { "" } else { statement }
    }

    fn written(&self, form: &Form<'r>) -> Result<Cow<'r, str>> {
        let def = form.alias.unwrap_or(form.instruction);
        select_variant(def, def.string("AsmString")?, self.syntax.number)
    }

    /// The forms whose mnemonic starts the statement, the longest first, each with the rest of the statement.
    fn candidates<'t>(&self, statement: &'t str) -> Result<Vec<(&'a Form<'r>, &'t str)>> {
        const LONGEST_MNEMONIC: usize = 127;
        let word = statement.find(char::is_whitespace).unwrap_or(statement.len()).min(LONGEST_MNEMONIC);
        let mut found = Vec::new();
        for (start, rest) in (0..=word).rev().filter_map(|end| statement.split_at_checked(end)) {
            let mnemonic = start.to_ascii_lowercase();
            let mnemonic = self.renamed.get(&mnemonic).unwrap_or(&mnemonic);
            for &form in self.by_mnemonic.get(mnemonic.as_str()).into_iter().flatten() {
                // A word goes on past the mnemonic only if the form's does.
                let written = self.written(form)?;
                let after = written.trim_start().get(mnemonic.len()..).unwrap_or("");
                let is_glued = after.starts_with(|c: char| !c.is_whitespace());
                if is_glued || !rest.starts_with(|c| scan::is_word(c) || c == '.') {
                    found.push((form, if self.matcher.settings.mnemonic_first { rest } else { statement }));
                }
            }
        }
        Ok(found)
    }

    /// The inner error says why the [`statement`](Self::statement) is no instruction.
    pub fn encode(&self, statement: &str) -> Result<Result<Encoded<'r>, String>> {
        let (candidates, mut misses) = (self.candidates(statement)?, Misses::default());
        for &(form, rest) in &candidates {
            let is_enabled = self.machine.setting.subtarget.passes(&self.tests(form)?);
            let Some(plan) = self.machine.plan_of(form.opcode)? else {
                misses.pseudo = misses.pseudo.or(is_enabled.then_some(form.instruction));
                continue;
            };
            let mut attempt = Attempt::new(self, statement, (form, &self.written(form)?), plan);
            match (attempt.run(rest), attempt.miss.take()) {
                (Some(slots), _) if is_enabled => {
                    let mut doubts = Doubts::default();
                    attempt.add_doubts(&mut doubts);
                    let rival = misses.unsure.filter(|&other| other != form.instruction);
                    doubts.extend(rival.map(|other| Doubt::Rival(other.name())));
                    return self.assemble(form, plan, &slots, doubts);
                }
                (Some(_), _) => misses.lacking_features = misses.lacking_features.or(Some(form)),
                (None, Some(miss)) => {
                    misses.unsure =
                        misses.unsure.or((miss.is_unsure && is_enabled).then_some(form.instruction));
                    misses.operands.push((form, miss));
                }
                (None, None) => {}
            }
        }
        self.explain(statement, misses).map(Err)
    }

    fn tests(&self, form: &Form<'r>) -> Result<Vec<FeatureTest<'r>>> {
        assembler_tests(&self.matcher.forms.feature_sets[form.features])
    }

    /// The inner error is an operand that does not fit.
    fn bytes(&self, plan: &Plan<'a, 'r>, slots: &[Slot]) -> Result<Result<Vec<u8>, &'r str>> {
        let (setting, mut word) = (&self.machine.setting, plan.fixed_ones.clone());
        for codec in &plan.encoders {
            match codec.encode(&slots[codec.slots.clone()], &setting.registers) {
                Some(bits) => codec.insert(&mut word, bits),
                None => return Ok(Err(codec.name)),
            }
        }
        Ok(Ok(self
            .machine
            .tables
            .order(setting, plan.def.string("DecoderNamespace")?, plan.size)
            .write(&word)))
    }

    fn assemble(
        &self,
        form: &Form<'r>,
        plan: &Plan<'a, 'r>,
        slots: &[Slot],
        mut doubts: Doubts<'r>,
    ) -> Result<Result<Encoded<'r>, String>> {
        let (machine, instruction) = (self.machine, plan.instruction);
        let alias =
            form.alias.map(|_| self.written(form)).transpose()?.map(|its| its.split_whitespace().join(" "));
        let bytes = match self.bytes(plan, slots)? {
            Ok(bytes) => bytes,
            Err(name) => {
                return Ok(Err(format!(
                    "it is `{}`, but no bits are known for the value of `${name}`",
                    instruction.name
                )));
            }
        };
        let mut compressed = None;
        if let Some((short, slots)) = machine.compress(plan, slots)? {
            compressed = self.bytes(short, &slots)?.ok().map(|bytes| (short.instruction.name, bytes));
        }
        doubts.extend(plan.encoders.iter().filter_map(|codec| codec.doubt));
        let post_encoder = instruction.def.string("PostEncoderMethod")?;
        doubts.extend((!post_encoder.is_empty()).then_some(Doubt::Function(post_encoder)));
        if machine.setting.notes.is_empty() {
            doubts.lack_notes();
        }
        let decoded = machine.decode(&bytes, true)?.map_or("", |decoded| decoded.opcode());
        Ok(Ok(Encoded {
            bytes,
            opcode: instruction.name,
            alias,
            place: form.alias.map_or_else(|| plan.place.clone(), place_of),
            decoded_as: (decoded != instruction.name).then_some(decoded),
            compressed,
            doubts: doubts.0,
        }))
    }

    fn explain(&self, statement: &str, misses: Misses<'_, 'a, 'r>) -> Result<String> {
        const MOST_SHOWN: usize = 3;
        let subtarget = &self.machine.setting.subtarget;
        if let Some(form) = misses.lacking_features {
            return Ok(format!("`{}` needs {}", form.instruction, subtarget.missing(&self.tests(form)?)));
        }
        let pseudo = misses
            .pseudo
            .map(|def| format!("`{def}` is a pseudo instruction, which the target's C++ expands"));
        let is_enabled = |form| self.tests(form).is_ok_and(|tests| subtarget.passes(&tests));
        let best = misses.operands.iter().max_set_by_key(|(form, miss)| (miss.rank(), is_enabled(form)));
        let Some((_, first)) = best.first() else {
            return Ok(pseudo.unwrap_or_else(|| self.unknown_mnemonic(statement)));
        };
        let expected = best.iter().unique_by(|(_, miss)| &miss.expected).take(MOST_SHOWN);
        let expected = expected
            .map(|(form, miss)| format!("`{}` expects {}", form.instruction, miss.expected))
            .join("; ");
        let found = scan::excerpt(first.rest);
        let mut message = match found.as_str() {
            "" if first.rest.trim().is_empty() => format!("the line ends, but {expected}"),
            "" => format!("a comma is out of place: {expected}"),
            _ => format!("`{found}` does not fit: {expected}"),
        };
        let is_register = !operand::registers(&self.machine.setting, self.prefix(), &found).is_empty();
        let is_symbolic = found.starts_with(|c: char| c.is_alphabetic() || "_.%:+-*/".contains(c));
        if is_symbolic && !is_register && best.iter().any(|(_, miss)| miss.wants_number) {
            message += "; labels, expressions and relocations are not read";
        }
        Ok(message + &pseudo.map_or(String::new(), |text| format!("; {text}")))
    }

    fn unknown_mnemonic(&self, statement: &str) -> String {
        let word = scan::excerpt(statement.split_whitespace().next().unwrap_or("")).to_ascii_lowercase();
        let known = self.by_mnemonic.keys().copied().chain(self.renamed.keys().map(String::as_str)).sorted();
        match td_source::closest(&word, known) {
            _ if word.ends_with(':') || word.starts_with('.') => {
                format!("`{word}` is a label or a directive, not an instruction")
            }
            Some(close) if close != word => {
                format!("no instruction is called `{word}`; did you mean `{close}`?")
            }
            Some(_) => format!("`{word}` stands for no instruction that these features have"),
            None => format!("no instruction is called `{word}`"),
        }
    }
}
