//! Errors in patterns: where they are, and for a conflict of types, where each side comes from.

use itertools::Itertools;
use td_records::Record;
use td_source::{Diagnostic, Severity, Span, Symbol};

use super::constraints::{Misuse, operands};
use super::forest::{NodeId, Op};
use super::session::Session;
use super::solver::{CONSTANT, Conflict, Origin, Reason};
use super::types::{Rule, TypeBits, TypeSet};
use super::vocabulary::LeafKind;
use crate::causes::words::{occurrences, statement};
use crate::hw_modes::HwModeId;
use crate::sd_nodes::{ConstraintKind, SdNode};

/// More types than this are not listed in full.
const LISTED_TYPES: usize = 6;

/// Something that is said of a type, with the node that says it and a def to look at.
struct Claim<'r> {
    text: String,
    node: NodeId,
    note: Option<(Record<'r>, String)>,
}

/// Where a word first stands in the dags of a record's own text.
pub(super) fn find_word(record: Record, word: &str) -> Option<Span> {
    let text = statement(record.span(), record.records().sources());
    let in_dag = text.find("[(").into_iter().chain(text.find('(')).next()?;
    let at = occurrences(text, word).find(|&at| at > in_dag)?;
    let start = record.span().start + at as u32;
    Some(Span { start, end: start + word.len() as u32 })
}

/// A diagnostic that points at a word of a record's pattern. Its line is always that of the `def`.
pub fn diagnostic_at_word(
    severity: Severity,
    record: Record,
    word: &str,
    message: impl Into<String>,
) -> Diagnostic {
    let line = |span: Span| record.records().sources().locate(span).line;
    match find_word(record, word) {
        Some(span) if line(span) == line(record.span()) => record.diagnostic_at(severity, span, message),
        Some(span) => record.diagnostic_at(severity, record.span(), message).label(span, "here"),
        None => record.diagnostic_at(severity, record.span(), message),
    }
}

impl<'r> Session<'_, 'r> {
    #[cold]
    pub fn error_at(&self, word: &str, message: impl Into<String>) -> Diagnostic {
        diagnostic_at_word(Severity::Error, self.record, word, message)
    }

    pub fn dollar_name(&self, name: Symbol) -> String {
        format!("${}", self.vocabulary.records.store().symbols.get(name))
    }

    /// What the description calls a node.
    pub fn word(&self, id: NodeId) -> String {
        self.view(id).word()
    }

    #[cold]
    pub fn node_error(&self, id: NodeId, message: impl Into<String>) -> Diagnostic {
        self.error_at(&self.word(id), message)
    }

    /// Adds the place where a node's operator is defined.
    pub fn with_definition(&self, error: Diagnostic, id: NodeId) -> Diagnostic {
        let node = self.view(id);
        match node.intrinsic().map(|info| info.def).or(node.def()) {
            Some(def) if def != self.record && !node.is_leaf() => {
                error.note(def.span(), format!("`{def}` is defined here"))
            }
            _ => error,
        }
    }

    #[cold]
    pub fn misused(&self, misuse: Misuse) -> Diagnostic {
        let (id, position, number) = match misuse {
            Misuse::Operands(id, message) => return self.with_definition(self.node_error(id, message), id),
            Misuse::Constraint { node, position, number } => (node, position, number),
        };
        let view = self.view(id);
        let node = view.sd_node().expect("only such a node has a type profile");
        let name = node.def;
        if let Some(error) = node.stray_constraint(position, Severity::Error) {
            let used = find_word(self.record, name.name()).unwrap_or(self.record.span());
            return error.note(used, format!("`{name}` is used here"));
        }
        let (span, constraint) = node.written_constraint(position);
        let (needed, given) = (operands(number + 1 - node.result_count), self.forest().children(id).len());
        let error = self.node_error(id, format!("`{name}` takes at least {needed}, but it is given {given}"));
        self.with_definition(error, id).note(span, format!("`{constraint}` needs that many"))
    }

    #[cold]
    pub fn unbound(&self, id: NodeId, bound: &[(Symbol, NodeId)]) -> Diagnostic {
        let name = self.dollar_name(self.forest()[id].name);
        let candidates: Vec<String> = bound.iter().map(|entry| self.dollar_name(entry.0)).collect();
        self.error_at(
            &name,
            format!("the result uses `{name}`, but the DAG that it matches has no such name"),
        )
        .suggest(&name, candidates.iter().map(String::as_str))
    }

    #[cold]
    pub fn ambiguous(&self, id: NodeId) -> Diagnostic {
        let sets = self.forest().types_of(id);
        let set = sets.iter().copied().find(|set| set.is_ambiguous()).unwrap_or(TypeSet::UNKNOWN);
        // A node from inside a fragment is known to the author by the fragment's name.
        let fragments = self.view(id).predicates().map(|call| call.fragment.def.name().to_owned());
        let mut words = [self.word(id)].into_iter().chain(fragments);
        let word = words.find(|word| find_word(self.record, word).is_some()).unwrap_or_else(|| self.word(id));
        let choices = self.types(set);
        let example =
            self.vocabulary.universe.sets[set].entries.iter().find_map(|entry| entry.1.iter().next());
        let example = example.map_or("i32", |ty| self.vocabulary.value_type(ty).name);
        self.error_at(&word, format!("`{word}` needs a type: it could be {choices}"))
            .note(None, format!("choose one with a cast, as in `({example} ...)`"))
    }

    fn alternatives(&self, bits: TypeBits) -> String {
        let names: Vec<&str> = bits.iter().map(|id| self.vocabulary.value_type(id).name).collect();
        match &names[..] {
            [] => "nothing".into(),
            [only] => (*only).into(),
            [most @ .., last] if names.len() <= LISTED_TYPES => format!("{} or {last}", most.join(", ")),
            _ => format!(
                "{} or one of {} more",
                names[..LISTED_TYPES - 1].join(", "),
                names.len() + 1 - LISTED_TYPES
            ),
        }
    }

    fn types(&self, set: TypeSet) -> String {
        let entries = self.vocabulary.universe.sets[set].entries.as_slice();
        if let [(HwModeId::DEFAULT, bits)] = entries {
            return self.alternatives(*bits);
        }
        let viable = entries.iter().filter(|entry| !entry.1.is_empty() || set.is_impossible());
        viable
            .map(|&(mode, bits)| {
                format!("{} in `{}`", self.alternatives(bits), self.sources.modes.name(mode))
            })
            .join(" and ")
    }

    /// The operand that has given a node's only result its type, since the profile ties the two.
    fn operand_behind_result(&self, id: NodeId, result_count: usize) -> Option<NodeId> {
        let (slot, origins) = (self.forest()[id].slots().next()?, self.scratch.solver.origins.as_ref()?);
        let giver = origins.get(&(slot as u32))?.node;
        let is_operand = self.forest().children(id).contains(&giver);
        (result_count == 1 && is_operand && self.forest()[giver].is_named()).then_some(giver)
    }

    /// How to speak of one of a node's results and operands, numbered as in a type profile.
    fn position(&self, id: NodeId, result_count: usize, number: usize) -> String {
        let hidden = usize::from(self.view(id).intrinsic().is_some());
        match number.checked_sub(result_count) {
            None if result_count == 1 => "its result".into(),
            None => format!("its result {}", number + 1),
            Some(index) => match self.view(id).child(hidden + index).filter(|child| child.is_named()) {
                Some(child) => format!("`${}`", child.name()),
                None => format!("its operand {}", index + 1),
            },
        }
    }

    fn profile_demand(&self, id: NodeId, node: &SdNode<'r>, index: usize) -> String {
        let constraint = &node.constraints[index];
        let [mut this, other] = [constraint.operand, constraint.other]
            .map(|it| self.position(id, node.result_count, it as usize));
        let giver = self.operand_behind_result(id, node.result_count).filter(|_| constraint.operand == 0);
        if let Some(name) =
            giver.map(|giver| format!("`${}`", self.view(giver).name())).filter(|name| *name != other)
        {
            this = name;
        }
        let named = || self.types(self.vocabulary.node(node.def.id()).constants[index]);
        let demand = match constraint.kind {
            ConstraintKind::Is => format!("be {}", named()),
            ConstraintKind::Pointer => "be a pointer".into(),
            ConstraintKind::Integer => "be an integer".into(),
            ConstraintKind::Float => "be floating-point".into(),
            ConstraintKind::Vector => "be a vector".into(),
            ConstraintKind::SameAs => format!("have the same type as {other}"),
            ConstraintKind::NamesSmallerType => format!("name a smaller type than that of {other}"),
            ConstraintKind::SmallerThan => format!("be smaller than {other}"),
            ConstraintKind::ElementOf => format!("be an element of {other}"),
            ConstraintKind::SubVectorOf => format!("be a shorter vector of the elements of {other}"),
            ConstraintKind::ElementsAre => format!("be a vector of {}", named()),
            ConstraintKind::SameCountAs => format!("have as many elements as {other}"),
            ConstraintKind::SameSizeAs => format!("have the same size as {other}"),
        };
        format!("`{}` needs {this} to {demand}", node.def)
    }

    /// What `origin` says of a type, given that it leaves the types `set`.
    fn claim(&self, Origin { node: id, reason }: Origin, set: TypeSet) -> Claim<'r> {
        let (node, word, types) = (self.view(id), self.word(id), self.types(set));
        let (text, note) = match (reason, node.op()) {
            (Reason::Leaf, Op::Leaf(def) | Op::Complex(def)) => {
                let leaf = self.vocabulary.leaf(def);
                let (def, all) = (leaf.def, self.types(leaf.named));
                let note = match leaf.kind {
                    LeafKind::ValueType(_) | LeafKind::ConditionCode | LeafKind::SubRegisterIndex => None,
                    LeafKind::RegisterClass if !node.is_named() => {
                        Some(format!("without a `$name`, `{def}` stands for its number"))
                    }
                    LeafKind::Register => Some(format!("the classes of `{def}` hold only {all}")),
                    kind if kind.is_class() => Some(format!("`{def}` holds only {all}")),
                    _ => Some(format!("`{def}` has the type {all}")),
                };
                (format!("`{word}` is {types}"), note.map(|note| (def, note)))
            }
            (Reason::Literal, _) => (format!("`{word}` is an integer constant"), None),
            (Reason::Cast, _) if !set.is_viable() => (format!("`{word}` needs a type"), None),
            (Reason::Cast, _) => (format!("`{word}` is cast to {types}"), None),
            (Reason::Fragment(fragment), _) => {
                let def = self.vocabulary.fragment(fragment).def;
                let text = match set.is_impossible() {
                    true => format!("the fragment `{def}` allows no type that this target has"),
                    false => format!("the fragment `{def}` makes it {types}"),
                };
                (text, Some((def, format!("`{def}` is defined here"))))
            }
            (Reason::Profile(index), Op::Node(def)) => {
                let info = &self.vocabulary.node(def).node;
                let note = format!("this is the type profile of `{}`", info.def);
                (self.profile_demand(id, info, index.into()), Some((info.profile, note)))
            }
            (Reason::Signature(position), Op::Intrinsic { intrinsic, .. }) => {
                let info = self.vocabulary.intrinsic(intrinsic);
                let place = self.position(id, info.results.len(), position.into());
                (
                    format!("`{}` needs {place} to be {types}", info.def),
                    Some((info.def, format!("`{}` is defined here", info.def))),
                )
            }
            (Reason::Operand(position), Op::Instruction(def)) => {
                self.operand_claim(def, position.into(), &types)
            }
            (Reason::ImplicitResult, _) => {
                (format!("the register that `{word}` defines implicitly is {types}"), None)
            }
            (Reason::InsertSubregister, _) => (format!("`{word}` gives the type of its first operand"), None),
            (Reason::SameName, _) => {
                (format!("`{}` must have one type throughout", self.dollar_name(node.symbol())), None)
            }
            _ => (format!("`{word}` must give the type of the DAG that it replaces"), None),
        };
        Claim { text, node: id, note }
    }

    fn operand_claim(
        &self,
        def: td_records::RecordId,
        position: usize,
        types: &str,
    ) -> (String, Option<(Record<'r>, String)>) {
        let def = self.vocabulary.records.record(def);
        let Some(operands) = self.sources.instructions.get(def).map(|instruction| &instruction.operands)
        else {
            return (format!("`{def}` needs {types}"), None);
        };
        let (name, ty) = (operands[position].name, operands[position].def);
        let verb = if position < operands.def_count { "gives" } else { "takes" };
        (
            format!("`{def}` {verb} {types} as its `${name}`"),
            Some((def, format!("`{def}` declares `${name}` as `{ty}`"))),
        )
    }

    /// What has made a slot's types what they are.
    fn known(&self, slot: u32, set: TypeSet) -> Option<Claim<'r>> {
        let origin = *self.scratch.solver.origins.as_ref()?.get(&slot).filter(|_| !set.is_unknown())?;
        let mut claim = self.claim(origin, set);
        let states_types = |index: u16| {
            self.view(origin.node)
                .sd_node()
                .is_some_and(|node| node.constraints[usize::from(index)].kind == ConstraintKind::Is)
        };
        if matches!(origin.reason, Reason::Profile(index) if !states_types(index)) {
            claim.text += &format!(" (so {})", self.types(set));
        }
        Some(claim)
    }

    #[cold]
    pub fn explain(&self, &Conflict { step, first, second }: &Conflict) -> Diagnostic {
        let demand = self.claim(step.origin, if step.second == CONSTANT { step.constant } else { second });
        let sides = [(step.first, first), (step.second, second)];
        let known: Vec<(Claim, TypeSet)> =
            sides.iter().filter_map(|&(slot, set)| Some((self.known(slot, set)?, set))).collect();
        let mut facts: Vec<String> = known.iter().map(|(claim, _)| claim.text.clone()).dedup().collect();
        if step.first == CONSTANT {
            facts.insert(0, format!("it names {}", self.types(step.constant)));
        }
        let needs_legal_type = known.len() < sides.iter().filter(|side| side.0 != CONSTANT).count();
        if facts.is_empty() || needs_legal_type && step.rule != Rule::Within {
            facts.push("no register class holds a type that would do".into());
        }
        let mut error = self.node_error(demand.node, format!("{}, but {}", demand.text, facts.join(" and ")));
        for (claim, set) in &known {
            let place = find_word(self.record, &self.word(claim.node));
            if let Some(span) =
                place.filter(|&span| Some(span) != error.span && error.labels.iter().all(|it| it.0 != span))
            {
                error = error.label(span, self.types(*set));
            }
        }
        let notes = known.into_iter().map(|(claim, _)| claim).chain([demand]).filter_map(|claim| claim.note);
        notes.dedup().fold(error, |error, (def, note)| error.note(def.span(), note))
    }
}
