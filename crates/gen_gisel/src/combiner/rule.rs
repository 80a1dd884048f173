//! A `GICombineRule`, read and checked.

use cpp_writer::CppWriter;
use td_records::Record;
use td_source::{Diagnostic, Result, bail};

use super::mir::{Body, Operation, Operator, Pattern, Patterns, operator_name};
use super::parse::Parser;
use super::types;

/// Whatever `MaxPermutations` says.
const MAX_FORMS: u64 = 1 << 16;

/// Of one rule's patterns. Matching recurses through them.
const MAX_PATTERNS: usize = 250;

/// A C++ variable that the rule's own code shares between matching and applying.
pub struct MatchData<'r> {
    pub name: &'r str,
    pub ty: &'r str,
}

#[doc(alias = "CombineRuleBuilder")]
pub struct CombineRule<'a, 'r> {
    pub def: Record<'r>,
    pub data: Vec<MatchData<'r>>,
    pub matched: Patterns<'a, 'r>,
    pub applied: Patterns<'a, 'r>,
    pub root_name: &'r str,
    /// A position in `matched`.
    pub root: usize,
    /// The positions in `applied` of the patterns that take the root's place.
    pub replacements: Vec<usize>,
    /// Each way to choose an alternative of every fragment: a number for each of `matched`.
    pub forms: Vec<Vec<usize>>,
}

impl<'a, 'r> CombineRule<'a, 'r> {
    pub fn read(
        def: Record<'r>,
        parser: &mut Parser<'a, 'r>,
        trace: Option<&mut CppWriter>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Self> {
        let (root_name, data) = declarations(def)?;
        let (matched, applied) = actions(def, parser)?;
        let (mut matched, mut applied) = (side(matched, def, "match")?, side(applied, def, "apply")?);
        types::infer(&mut matched, &mut applied, def, trace)?;
        let root = match (matched.position(root_name), matched.operands.get(root_name)) {
            (Some(position), _) | (None, Some(&Some(position))) => position,
            (None, Some(None)) => bail!(
                def,
                "the root `${root_name}` is only read by the patterns of `{def}`; one must define it"
            ),
            (None, None) => {
                bail!(def, "the root `${root_name}` names no pattern or operand that `{def}` matches")
            }
        };
        let mut rule = CombineRule {
            def,
            data,
            matched,
            applied,
            root_name,
            root,
            replacements: Vec::new(),
            forms: Vec::new(),
        };
        rule.replacements = rule.find_replacements()?;
        rule.check_matched(warnings)?;
        rule.check_applied()?;
        rule.forms = rule.list_forms()?;
        Ok(rule)
    }

    /// Whether it is applied by C++ alone.
    pub fn is_custom(&self) -> bool {
        self.applied.list.iter().all(|pattern| pattern.code().is_some())
    }

    fn find_replacements(&self) -> Result<Vec<usize>> {
        let CombineRule { def, root_name, applied, .. } = self;
        let erases_root =
            applied.operations().any(|operation| matches!(operation.operator, Operator::EraseRoot));
        let Some(root) =
            self.matched.list[self.root].operation().filter(|_| !self.is_custom() && !erases_root)
        else {
            return Ok(Vec::new());
        };
        let namesake = applied.position(root_name);
        let outputs = match &root.operator {
            Operator::Fragment(fragment) => {
                fragment.root().map_or(&[][..], |position| &root.operands[position..=position])
            }
            _ => root.outputs(),
        };
        if outputs.is_empty() {
            let Some(position) = namesake.filter(|&position| applied.list[position].operation().is_some())
            else {
                bail!(
                    def,
                    "the root of `{def}` has no outputs, so the instruction that replaces it \
                     must be named `${root_name}` too"
                );
            };
            return Ok(vec![position]);
        }
        let mut replacements = Vec::new();
        for name in outputs.iter().filter_map(|output| output.name) {
            let Some(position) = applied.defining(name) else {
                bail!(
                    def,
                    "`{def}` erases the instruction that defines `${name}`, so an `apply` pattern must define it anew"
                );
            };
            replacements.extend((!replacements.contains(&position)).then_some(position));
        }
        if namesake.is_some_and(|position| !replacements.contains(&position)) {
            bail!(
                def,
                "the `apply` pattern `${root_name}` has the root's name, but defines none of the root's outputs"
            );
        }
        Ok(replacements)
    }

    fn check_packs(&self, operation: &Operation, is_matched: bool) -> Result<()> {
        for (position, operand) in
            operation.operands.iter().enumerate().filter(|(_, operand)| operand.is_pack())
        {
            let problem = match operation.plain_instruction() {
                _ if is_matched && position + 1 < operation.operands.len() => "it is not the last operand",
                _ if operand.is_def => "it is an output",
                Some(instruction) if instruction.operands.is_variadic => continue,
                _ => "the number of operands is fixed",
            };
            bail!(
                self.def,
                "`{operand}` cannot stand for several operands of `{}`: {problem}",
                operation.def
            );
        }
        Ok(())
    }

    fn any_opcode_count(&self) -> usize {
        self.matched.list.iter().filter(|pattern| matches!(pattern.body, Body::AnyOpcode(_))).count()
    }

    fn check_matched(&self, warnings: &mut Vec<Diagnostic>) -> Result<()> {
        let def = self.def;
        if self.matched.list.iter().filter_map(Pattern::code).any(|code| !code.contains("return ")) {
            warnings.push(def.warning(format!(
                "the `match` code of `{def}` has no `return`, but it must say whether the rule applies"
            )));
        }
        for operation in self.matched.operations() {
            self.check_packs(operation, true)?;
            if let Some(name) = operation.flags.as_ref().and_then(|flags| flags.copied.first()) {
                bail!(
                    def,
                    "only an `apply` pattern can copy flags, but the matched `{}` has `(MIFlags ${name})`",
                    operation.def
                );
            }
        }
        if self.any_opcode_count() > 1 {
            bail!(def, "`{def}` has more than one `wip_match_opcode`; list all opcodes in one");
        }
        Ok(())
    }

    fn check_applied(&self) -> Result<()> {
        let def = self.def;
        if self.is_custom() {
            return Ok(());
        } else if self.applied.list.iter().any(|pattern| pattern.code().is_some()) {
            bail!(def, "the `apply` list of `{def}` must be all C++ or have none");
        } else if self.any_opcode_count() > 0 {
            bail!(
                def,
                "`{def}` uses `wip_match_opcode`, which names no operands, so it must be applied by C++"
            );
        } else if let Some(MatchData { name, .. }) = self.data.first() {
            bail!(def, "`{def}` declares the match data `${name}`, so it must be applied by C++");
        }
        for operation in self.applied.operations() {
            self.check_packs(operation, false)?;
            self.check_built_in(operation)?;
            for name in operation.flags.iter().flat_map(|flags| &flags.copied) {
                let source =
                    self.matched.position(name).and_then(|position| self.matched.list[position].operation());
                if !source.is_some_and(Operation::is_instruction) {
                    bail!(
                        def,
                        "`{}` copies the flags of `${name}`, which is not a matched instruction",
                        operation.def
                    );
                }
            }
        }
        Ok(())
    }

    fn check_built_in(&self, operation: &Operation) -> Result<()> {
        let root = self.matched.list[self.root].operation().filter(|root| root.is_instruction());
        let old = operation.operands.first().and_then(|operand| operand.name).unwrap_or_default();
        match operation.operator {
            Operator::EraseRoot if self.applied.list.len() > 1 => {
                bail!(self.def, "`GIEraseRoot` must be the only `apply` pattern")
            }
            Operator::EraseRoot if !root.is_some_and(|root| root.outputs().is_empty()) => {
                bail!(self.def, "`GIEraseRoot` needs a root that is an instruction without outputs")
            }
            Operator::ReplaceRegister if self.matched.defining(old) != Some(self.root) => {
                bail!(
                    self.def,
                    "`GIReplaceReg` can replace only an output of the root, and `${old}` is not one"
                )
            }
            _ => Ok(()),
        }
    }

    fn list_forms(&self) -> Result<Vec<Vec<usize>>> {
        let def = self.def;
        let counts = self.matched.list.iter().map(|pattern| {
            match pattern.operation().map(|operation| &operation.operator) {
                Some(Operator::Fragment(fragment)) => fragment.alternatives.len().max(1),
                _ => 1,
            }
        });
        let total = counts.clone().fold(1_u64, |total, count| total.saturating_mul(count as u64));
        let limit = u64::try_from(def.int("MaxPermutations")?)
            .ok()
            .filter(|&limit| limit > 0)
            .map_or(MAX_FORMS, |it| it.min(MAX_FORMS));
        if total > limit {
            let message = format!(
                "the alternatives of its fragments give `{def}` {total} forms, but it may have only {limit}"
            );
            return Err(def.field_error("MaxPermutations", message).into());
        }
        Ok(itertools::Itertools::multi_cartesian_product(counts.map(|count| 0..count)).collect())
    }
}

/// The name of the root, and the match data.
fn declarations(def: Record<'_>) -> Result<(&str, Vec<MatchData<'_>>)> {
    let list = def.dag("Defs")?;
    let (mut roots, mut data) = (Vec::new(), Vec::new());
    for (value, name) in list.named_args() {
        match value.as_def().zip(name) {
            Some((kind, name)) if kind.name() == "root" => roots.push(name),
            Some((kind, name)) if kind.is_a("GIDefMatchData") => {
                data.push(MatchData { name, ty: kind.string("Type")? })
            }
            _ => bail!(
                def,
                "`defs` takes `root:$name` and `GIDefMatchData` with a `$name`, not `{}`",
                value.brief()
            ),
        }
    }
    match (operator_name(list), &roots[..]) {
        ("defs", &[root]) => Ok((root, data)),
        _ => bail!(def, "`{def}` must start with `(defs root:$name, ...)`, with exactly one root"),
    }
}

/// The patterns to match, and those to apply.
fn actions<'a, 'r>(
    def: Record<'r>,
    parser: &mut Parser<'a, 'r>,
) -> Result<(Vec<Pattern<'a, 'r>>, Vec<Pattern<'a, 'r>>)> {
    let (first, second) = (def.dag("Action0")?, def.dag("Action1")?);
    match (operator_name(first), operator_name(second)) {
        ("match", "apply") => Ok((parser.patterns(first, def)?, parser.patterns(second, def)?)),
        ("combine", "empty_action") => {
            let (matched, applied): (Vec<_>, Vec<_>) =
                parser.patterns(first, def)?.into_iter().partition(|it| it.code().is_none());
            if matched.is_empty() || applied.is_empty() {
                bail!(def, "the `combine` of `{def}` needs a pattern to match and C++ to run");
            }
            Ok((matched, applied))
        }
        _ => bail!(def, "`{def}` must have a `match` and then an `apply`, or else a single `combine`"),
    }
}

fn side<'a, 'r>(list: Vec<Pattern<'a, 'r>>, def: Record<'r>, kind: &str) -> Result<Patterns<'a, 'r>> {
    if list.len() > MAX_PATTERNS {
        bail!(def, "the `{kind}` list of `{def}` has more than {MAX_PATTERNS} patterns");
    }
    for (position, Pattern { name, body }) in list.iter().enumerate() {
        if list[..position].iter().any(|earlier| earlier.name == *name) {
            bail!(def, "two `{kind}` patterns of `{def}` are named `${name}`");
        }
        let (what, belongs_in) = match body {
            Body::AnyOpcode(_) => ("wip_match_opcode", "match"),
            Body::Operation(Operation { def, operator: Operator::Fragment(_), .. }) => (def.name(), "match"),
            Body::Operation(operation) if !operation.is_instruction() => (operation.def.name(), "apply"),
            _ => continue,
        };
        if belongs_in != kind {
            bail!(def, "`{what}` can stand only in the `{belongs_in}` list, but `{def}` has it in `{kind}`");
        }
    }
    Patterns::new(list, def, &format!("the `{kind}` list"))
}
