//! What the site knows of LLVM's classes: the lists of the first page, and what belongs to an instruction.

use itertools::Itertools;
use llvm_model::Models;
use llvm_model::instructions::select_variant;
use rustc_hash::{FxHashMap, FxHashSet};
use td_index::one_line;
use td_records::{Kind, Record, RecordId, Records, Value};

const LISTINGS: [(&str, &str); 9] = [
    ("Instructions", "Instruction"),
    ("Registers", "Register"),
    ("Register classes", "RegisterClass"),
    ("Features", "SubtargetFeature"),
    ("Processors", "Processor"),
    ("Scheduling models", "SchedMachineModel"),
    ("Patterns", "Pattern"),
    ("Aliases", "InstAlias"),
    ("Intrinsics", "Intrinsic"),
];

pub fn name(records: &Records) -> Option<&str> {
    records.defs_of_optional("Target").first().map(|def| def.name())
}

pub fn listings(records: &Records) -> impl Iterator<Item = (&'static str, Vec<Record<'_>>)> {
    LISTINGS.into_iter().map(|(title, class)| (title, records.defs_of_optional(class)))
}

/// One for each variant of its syntax.
fn mnemonics_of(def: Record) -> Vec<String> {
    let text = def.string("AsmString").unwrap_or_default();
    let first_word =
        |variant| Some(one_line(select_variant(def, text, variant).ok()?.split_whitespace().next()?));
    (0..2).filter_map(first_word).dedup().collect()
}

pub fn mnemonics(records: &Records) -> impl Iterator<Item = (String, Record<'_>)> {
    let defs = ["Instruction", "InstAlias"].into_iter().flat_map(|class| records.defs_of_optional(class));
    defs.flat_map(|def| mnemonics_of(def).into_iter().map(move |text| (text, def)))
}

/// What to call a def in a list, where its name would say nothing.
pub fn label(def: Record) -> Option<String> {
    const LONGEST: usize = 400;
    let name = |field| def.get(field)?.as_def();
    def.is_anonymous().then(|| match (name("SchedModel"), def.get("OperandReadWrites")) {
        (Some(model), Some(kinds)) => one_line(&format!("in {model}: {}", kinds.brief())),
        _ => tool_diff::describe(def).chars().take(LONGEST).collect(),
    })
}

/// The defs that a value names.
fn mentioned(value: Option<Value<'_>>) -> Vec<Record<'_>> {
    let (mut found, mut seen, mut waiting) = (Vec::new(), FxHashSet::default(), Vec::from_iter(value));
    while let Some(value) = waiting.pop() {
        match value.kind() {
            _ if !seen.insert(value) => {}
            Kind::Def(def) => found.push(def),
            Kind::List(list) => waiting.extend(list.iter().rev()),
            Kind::Dag(dag) => waiting.extend(dag.args().rev().chain([dag.operator()])),
            _ => {}
        }
    }
    found
}

pub struct Related<'r> {
    pub title: &'static str,
    pub note: Option<String>,
    pub defs: Vec<Record<'r>>,
}

pub struct Relations<'r> {
    /// Each is by instruction.
    patterns: FxHashMap<Record<'r>, Vec<Record<'r>>>,
    aliases: FxHashMap<Record<'r>, Vec<Record<'r>>>,
    /// The name of its class, and the `InstRW`s that apply.
    scheduling: FxHashMap<RecordId, (String, Vec<RecordId>)>,
    by_mnemonic: FxHashMap<&'r str, Vec<Record<'r>>>,
}

/// Empty if the description's scheduling has errors.
fn scheduling(models: &Models) -> FxHashMap<RecordId, (String, Vec<RecordId>)> {
    let (Ok(instructions), Ok(classes)) = (models.instructions(), models.sched_classes()) else {
        return FxHashMap::default();
    };
    let entries = instructions.all().iter().map(|instruction| {
        let class = classes.of(instruction.opcode);
        let overrides = classes.overrides_of(class).map(|it| it.def.id()).collect();
        (instruction.def.id(), (classes.all()[class.index()].name.clone(), overrides))
    });
    entries.collect()
}

impl<'r> Relations<'r> {
    pub fn new(records: &'r Records, models: &Models) -> Self {
        let class = records.class("Instruction");
        let by_instruction = |users: &[(&str, &str)]| {
            let mut found = FxHashMap::<Record, Vec<Record>>::default();
            for &(user_class, field) in users {
                for user in records.defs_of_optional(user_class) {
                    let named = mentioned(user.get(field)).into_iter().filter(|def| def.is(class));
                    named.for_each(|def| found.entry(def).or_default().push(user));
                }
            }
            found
        };
        let renamings = records.defs_of_optional("MnemonicAlias").into_iter();
        let renamings = renamings.filter_map(|def| Some((def.string("ToMnemonic").ok()?, def)));
        Relations {
            patterns: by_instruction(&[("Pattern", "ResultInstrs")]),
            aliases: by_instruction(&[("InstAlias", "ResultInst")]),
            scheduling: scheduling(models),
            by_mnemonic: renamings.into_group_map().into_iter().collect(),
        }
    }

    pub fn of(&self, def: Record<'r>) -> Vec<Related<'r>> {
        if !def.is_a("Instruction") {
            return Vec::new();
        }
        let own = def.get("Pattern").and_then(Value::as_list).filter(|list| !list.is_empty());
        let patterns = self.patterns.get(&def).cloned().unwrap_or_default();
        let renamings = mnemonics_of(def).into_iter().filter_map(|text| self.by_mnemonic.get(&*text));
        let aliases = self.aliases.get(&def).into_iter().chain(renamings).flatten().copied().collect();
        let predicates = mentioned(def.get("Predicates"));
        let features = predicates.iter().flat_map(|predicate| mentioned(predicate.get("AssemblerCondDag")));
        let features = features.filter(|it| it.is_a("SubtargetFeature")).unique().collect_vec();
        let (class, overrides) = self.scheduling.get(&def.id()).cloned().unzip();
        let kinds = ["SchedRW", "Itinerary"].into_iter().flat_map(|field| mentioned(def.get(field)));
        let overrides = overrides.into_iter().flatten().map(|id| def.records().record(id));
        let kinds = kinds.filter(|it| it.name() != "NoItinerary").chain(overrides).collect();
        let all = [
            (
                "Patterns",
                own.map(|list| format!("Its own: {}", one_line(&list.to_value().brief()))),
                patterns,
            ),
            ("Aliases", None, aliases),
            ("Features", None, [predicates, features].concat()),
            ("Scheduling class", class.map(|name| one_line(&name)), kinds),
        ];
        all.into_iter().map(|(title, note, defs)| Related { title, note, defs }).collect()
    }
}
