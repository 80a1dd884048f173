//! The directives and clauses of a language, read and checked.

use gen_api::Job;
use gen_api::defs::only_def;
use rustc_hash::FxHashMap;
use td_records::Record;
use td_source::{Error, Result, bail, collect_all};

/// The first and the last version.
pub type Versions = (i64, i64);

pub fn versions(def: Record) -> Result<Versions> {
    Ok((def.int("minVersion")?, def.int("maxVersion")?))
}

/// The fields of a directive that list clauses.
pub const CLAUSE_LISTS: [&str; 4] =
    ["allowedClauses", "allowedOnceClauses", "allowedExclusiveClauses", "requiredClauses"];

/// A directive or a clause.
pub struct Item<'r> {
    pub def: Record<'r>,
    pub spellings: Vec<(&'r str, Versions)>,
    /// The oldest spelling.
    pub spelling: &'r str,
    /// The enumerator without its prefix.
    pub stem: String,
    pub enumerator: String,
}

fn spellings<'r>(def: Record<'r>) -> Result<Vec<(&'r str, Versions)>> {
    def.defs("spellings")?.into_iter().map(|it| Ok((it.string("spelling")?, versions(it)?))).collect()
}

fn oldest<'r>(def: Record, spellings: &[(&'r str, Versions)]) -> Result<&'r str> {
    match spellings.iter().min_by_key(|(_, (first, _))| *first) {
        Some((text, _)) => Ok(text),
        None => bail!(def, "`{def}` needs at least one spelling"),
    }
}

/// The identifier for a def: its `name`, or else its oldest spelling.
pub fn stem(def: Record) -> Result<String> {
    let name = match def.optional_string("name")? {
        Some(name) => name,
        None => oldest(def, &spellings(def)?)?,
    };
    Ok(name.replace(' ', "_"))
}

impl<'r> Item<'r> {
    fn read(def: Record<'r>, prefix: &str) -> Result<Self> {
        let (spellings, stem) = (spellings(def)?, stem(def)?);
        Ok(Item {
            def,
            spelling: oldest(def, &spellings)?,
            spellings,
            enumerator: format!("{prefix}{stem}"),
            stem,
        })
    }

    /// The oldest spelling, with a capital in place of each separator.
    pub fn camel_case(&self, separators: &[char]) -> String {
        let capitalised = |word: &'r str| {
            word.char_indices().map(|(at, c)| if at == 0 { c.to_ascii_uppercase() } else { c })
        };
        self.spelling.split(separators).flat_map(capitalised).collect()
    }
}

/// A clause on a directive.
pub struct Use<'r> {
    pub def: Record<'r>,
    /// A position in [`Language::clauses`].
    pub clause: usize,
}

/// The words that a clause takes.
pub struct Choice<'r> {
    pub clause: Record<'r>,
    pub enum_name: &'r str,
    pub values: Vec<Record<'r>>,
}

pub struct Language<'r> {
    pub def: Record<'r>,
    pub name: &'r str,
    pub namespace: &'r str,
    /// `llvm::NAMESPACE::`.
    pub scope: String,
    pub directives: Vec<Item<'r>>,
    pub clauses: Vec<Item<'r>>,
    /// `None` in a release that has none.
    pub loop_modifiers: Option<Vec<Item<'r>>>,
    /// Whether the functions of [`super::properties`] go in the header.
    pub inlines_properties: bool,
    pub choices: Vec<Choice<'r>>,
    /// For each directive, its [`CLAUSE_LISTS`].
    pub uses: Vec<Vec<Vec<Use<'r>>>>,
    /// For each directive, the positions of those that it is made of.
    pub leaves: Vec<Vec<usize>>,
}

impl<'r> Language<'r> {
    pub fn read(job: &Job<'_, 'r>) -> Result<Self> {
        let records = job.records;
        let def = only_def(records, "DirectiveLanguage")?;
        let items = |class: &str, prefix: &str| {
            let prefix = def.string(prefix)?;
            collect_all(records.defs_of(class)?.into_iter().map(|item| Item::read(item, prefix)))
        };
        let (directives, clauses) =
            (items("Directive", "directivePrefix")?, items("Clause", "clausePrefix")?);
        let (directive_index, clause_index) =
            (Index::new("Directive", &directives), Index::new("Clause", &clauses));
        let uses = collect_all(directives.iter().map(|directive| read_uses(directive.def, &clause_index)))?;
        let leaves = collect_all(directives.iter().map(|Item { def, .. }| {
            def.defs("leafConstructs")?.into_iter().map(|leaf| directive_index.find(leaf, *def)).collect()
        }))?;
        let choices = collect_all(clauses.iter().filter_map(|clause| read_choice(clause.def).transpose()))?;
        let (name, namespace) = (def.string("name")?, def.string("cppNamespace")?);
        let scope = format!("llvm::{namespace}::");
        let loop_modifiers = job
            .release
            .has_loop_modifiers()
            .then(|| items("LoopModifier", "loopModifierPrefix"))
            .transpose()?;
        let inlines_properties = job.release.inlines_directive_properties();
        Ok(Language {
            def,
            name,
            namespace,
            scope,
            directives,
            clauses,
            loop_modifiers,
            inlines_properties,
            choices,
            uses,
            leaves,
        })
    }

    /// The enums of its words.
    pub fn enums(&self) -> impl Iterator<Item = (&'static str, &Vec<Item<'r>>)> {
        let modifiers = self.loop_modifiers.as_ref().map(|items| ("LoopModifier", items));
        [("Directive", &self.directives), ("Clause", &self.clauses)].into_iter().chain(modifiers)
    }

    pub fn most_leaves(&self) -> usize {
        self.leaves.iter().map(Vec::len).max().unwrap_or(0)
    }
}

struct Index<'r> {
    class: &'static str,
    positions: FxHashMap<Record<'r>, usize>,
}

impl<'r> Index<'r> {
    fn new(class: &'static str, items: &[Item<'r>]) -> Self {
        Index { class, positions: items.iter().map(|item| item.def).zip(0..).collect() }
    }

    fn find(&self, def: Record<'r>, user: Record) -> Result<usize> {
        let error = || user.error(format!("`{user}` lists `{def}`, which is not a `{}`", self.class)).into();
        self.positions.get(&def).copied().ok_or_else(error)
    }
}

fn read_uses<'r>(directive: Record<'r>, clauses: &Index<'r>) -> Result<Vec<Vec<Use<'r>>>> {
    const REQUIRED: usize = 3;
    let mut lists = Vec::new();
    let mut last_listed = FxHashMap::default();
    let mut errors = Vec::new();
    for (number, field) in CLAUSE_LISTS.into_iter().enumerate() {
        let mut list = Vec::new();
        for def in directive.defs(field)? {
            let clause = def.def("clause")?;
            // A required clause may also be limited to one use, or exclude others.
            let clashes = |&earlier: &usize| number != REQUIRED || earlier == 0 || earlier == REQUIRED;
            if let Some(earlier) = last_listed.insert(clause, number).filter(clashes) {
                let message = format!(
                    "`{directive}` lists `{clause}` in `{}` and again in `{field}`",
                    CLAUSE_LISTS[earlier]
                );
                errors.push(directive.field_error(field, message));
            }
            list.push(Use { def, clause: clauses.find(clause, directive)? });
        }
        lists.push(list);
    }
    Error::if_any(errors).map(|()| lists)
}

fn read_choice(clause: Record) -> Result<Option<Choice>> {
    let values = clause.defs("allowedClauseValues")?;
    if values.is_empty() {
        return Ok(None);
    }
    match clause.string("enumClauseValue")? {
        "" => bail!(
            clause,
            "`{clause}` has `allowedClauseValues`, so it needs an `enumClauseValue` to name their type"
        ),
        enum_name => Ok(Some(Choice { clause, enum_name, values })),
    }
}
