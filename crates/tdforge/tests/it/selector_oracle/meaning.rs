//! What a pattern says, in the interpreter's terms. It speaks of places in the DAG, and knows nothing of slots.

use std::collections::{BTreeSet, HashMap};

use llvm_model::patterns::{LeafKind, ModalTypes, NodeRef, Op, Pattern, Patterns, Scope};
use llvm_model::{Models, NodeProperties};
use td_records::Record;

use super::interpreter::{Entry, Fact, Type};

pub struct Meaning<'a, 'r> {
    models: &'a Models<'r>,
    patterns: &'a Patterns<'r>,
    types: &'a ModalTypes,
    pattern: &'a Pattern<'r>,
    entry: &'a Entry,
    nodes: HashMap<String, NodeRef<'a, 'r>>,
    /// The first place of each name.
    names: HashMap<String, String>,
    arguments: HashMap<(Scope, td_source::Symbol), String>,
    /// What complex patterns compute for each name.
    computed: HashMap<&'r str, Vec<String>>,
    facts: BTreeSet<Fact>,
    same: Vec<(String, String)>,
}

/// The first place that is known to hold the value at `place`.
fn first_place(same: &[(String, String)], place: &str) -> String {
    let moved = same.iter().filter(|(later, first)| later != first).find_map(|(later, first)| {
        let below = place.strip_prefix(later).filter(|rest| rest.is_empty() || rest.starts_with('.'))?;
        Some(format!("{first}{below}"))
    });
    moved.map_or(place.into(), |place| first_place(same, &place))
}

fn has_chain(node: NodeRef) -> bool {
    node.complex().map_or(node.properties(), |complex| complex.properties).has(NodeProperties::HAS_CHAIN)
}

impl<'a, 'r> Meaning<'a, 'r> {
    /// How an entry departs from a pattern, if it does.
    pub fn compare(
        models: &'a Models<'r>,
        patterns: &'a Patterns<'r>,
        types: &'a ModalTypes,
        pattern: &'a Pattern<'r>,
        entry: &'a Entry,
    ) -> Result<(), String> {
        let (nodes, names, arguments, computed, facts, same) = Default::default();
        let mut meaning = Meaning {
            models,
            patterns,
            types,
            pattern,
            entry,
            nodes,
            names,
            arguments,
            computed,
            facts,
            same,
        };
        meaning.read(patterns.source(pattern), "n");
        let condition = &patterns.condition(pattern).code;
        meaning.facts.extend((!condition.is_empty()).then(|| ("n".into(), format!("requires {condition}"))));
        meaning.compare_tests()?;
        meaning.compare_results()
    }

    fn type_of(&self, node: NodeRef, result: usize) -> Type {
        let by_mode = self.types.by_mode(self.types.of(node, result));
        by_mode.entries().iter().map(|&(mode, ty)| (mode.0, ty.0.into())).collect()
    }

    fn note(&mut self, place: &str, fact: String) {
        self.facts.insert((first_place(&self.same, place), fact));
    }

    /// Returns the name's first place.
    fn bind(&mut self, name: String, place: &str) -> String {
        let here = first_place(&self.same, place);
        let first = self.names.entry(name).or_insert(here.clone()).clone();
        self.same.extend((first != here).then(|| (here, first.clone())));
        first
    }

    fn read(&mut self, node: NodeRef<'a, 'r>, place: &str) {
        self.nodes.insert(place.into(), node);
        if node.is_named() {
            self.bind(node.name().into(), place);
        }
        for argument in node.predicate_arguments() {
            let first = self.bind(format!("{argument:?}"), place);
            self.arguments.insert(argument, first);
        }
        if let Some(complex) = node.complex() {
            let names: Vec<&str> = node.children().map(NodeRef::name).collect();
            let input = match node.is_leaf() || names.is_empty() && complex.operand_count > 0 {
                true => first_place(&self.same, place),
                false => self.bind(format!("{}{names:?}", complex.def), place),
            };
            let mut parts = (0..).map(|at| format!("{}({input})#{at}", complex.def));
            let is_whole = names.is_empty() && (node.is_leaf() || complex.operand_count > 0);
            for named in is_whole.then_some(node).into_iter().chain(node.children()) {
                self.computed.insert(named.name(), parts.by_ref().take(named.operand_count()).collect());
            }
            self.note(&input, format!("matches {}", complex.def));
            if has_chain(node) {
                self.note(
                    &format!("{}({input})#{}", complex.def, complex.operand_count),
                    "gives its chain".into(),
                );
            }
        } else if let Some(operator) = node.sd_node() {
            self.note(place, format!("is {}", operator.opcode));
            if has_chain(node) {
                self.note(place, "gives its chain".into());
            }
            for (at, child) in (usize::from(has_chain(node))..).zip(node.children()) {
                self.read(child, &format!("{place}.{at}"));
            }
        } else if let Some(value) = node.int().filter(|_| self.entry.masks.iter().any(|it| it == place)) {
            self.note(place, format!("equals {value}"));
        } else if let Some(value) = node.int() {
            // The selector compares with the constant's signed value. Narrow literals are a stated limit.
            // It has to be right in every mode that the entry serves.
            for &(_, ty) in self.types.by_mode(self.types.of(node, 0)).entries() {
                let width = self.patterns.vocabulary().value_type(ty).size;
                let is_high = (9..64).contains(&width) && value >> (width - 1) == 1;
                let value = i128::from(value) - if is_high { 1 << width } else { 0 };
                self.note(place, format!("equals {value}"));
            }
        } else if let Some(leaf) = node.leaf() {
            let builds = self.patterns.result(self.pattern).instruction().is_some();
            match leaf.kind {
                LeafKind::ValueType(ty) if !node.is_named() => {
                    self.note(place, format!("equals type {}", ty.0))
                }
                LeafKind::Register if builds => self.note(place, format!("goes to {}", leaf.def)),
                LeafKind::ConditionCode | LeafKind::AllOnes | LeafKind::AllZeros => {
                    self.note(place, format!("equals {}", leaf.def));
                }
                _ => {}
            }
        }
        for call in node.predicates() {
            let operand = |name| Some(&*self.arguments[&(call.scope?, name)]);
            let operands: Vec<&str> =
                call.fragment.parameters.iter().filter_map(|&name| operand(name)).collect();
            let (def, operands) = (call.fragment.def.name(), operands.join(", "));
            // Fragments with the same code share a case.
            let shared = self.entry.facts.iter().find_map(|(_, fact)| {
                let names = fact.strip_prefix("passes ")?.split_once('(')?.0;
                names.split(", ").any(|name| name == def).then_some(names)
            });
            self.note(place, format!("passes {}({operands})", shared.unwrap_or(def)));
        }
    }

    fn compare_tests(&self) -> Result<(), String> {
        let entry = self.entry;
        for (one, other) in [(&self.same, &entry.same), (&entry.same, &self.same)] {
            if let Some(pair) = one.iter().find(|(a, b)| first_place(other, a) != first_place(other, b)) {
                return Err(format!("only one of the entry and the pattern compares {pair:?}"));
            }
        }
        let mut facts: BTreeSet<Fact> =
            entry.facts.iter().map(|(place, fact)| (first_place(&entry.same, place), fact.clone())).collect();
        // The table switches on an opcode even where the pattern names none.
        facts.retain(|(place, fact)| {
            place != "n" || !fact.starts_with("is ") || self.nodes["n"].sd_node().is_some()
        });
        if facts != self.facts {
            let (lacks, adds): (Vec<_>, Vec<_>) =
                (self.facts.difference(&facts).collect(), facts.difference(&self.facts).collect());
            return Err(format!("the entry lacks {lacks:?} and adds {adds:?}"));
        }
        for (place, result, ty) in &entry.types {
            if self.nodes.get(place).is_none_or(|&node| self.type_of(node, *result) != *ty) {
                return Err(format!("the entry wants another type for result {result} of {place}"));
            }
        }
        Ok(())
    }

    fn compare_results(&self) -> Result<(), String> {
        let (source, result) = (self.patterns.source(self.pattern), self.patterns.result(self.pattern));
        let entry = self.entry;
        let mut wanted = self.values(result);
        if result.instruction().is_some() && !result.is_named() {
            let node = self.instruction(result);
            if node != entry.built.0 {
                return Err(format!("the entry builds {}, not {node}", entry.built.0));
            } else if (0..result.type_count())
                .any(|at| entry.built_types.get(at) != Some(&self.type_of(result, at)))
            {
                return Err(format!("the entry gives {node} other types"));
            } else if !entry.built.1
                && self.nodes.values().any(|&node| has_chain(node) && node.complex().is_some())
            {
                return Err("the entry drops the chain of a complex pattern".into());
            }
            let order = result_order(self.pattern.record);
            wanted = (0..source.type_count())
                .map(|at| format!("{node}#{}", order.get(at).unwrap_or(&at)))
                .collect();
        }
        let has_no_use =
            source.predicates().any(|call| call.fragment.tests(llvm_model::patterns::Test::NoUse));
        let (count, unused) = (source.type_count(), usize::from(has_no_use));
        let is_complete = entry.results.len() == count || entry.is_morphed && entry.results.len() > count;
        if !is_complete
            || entry.results[unused.min(count)..count].iter().ne(wanted.iter().take(count).skip(unused))
        {
            return Err(format!("the entry gives {:?}, not {wanted:?}", entry.results));
        }
        Ok(())
    }

    /// The operands that a node of the result gives an instruction.
    fn values(&self, node: NodeRef<'a, 'r>) -> Vec<String> {
        let class = |def| self.models.register_classes().unwrap().id(def).unwrap().index().to_string();
        if node.is_named() {
            return match (self.computed.get(node.name()), self.names.get(node.name())) {
                (Some(parts), _) => parts.iter().take(node.operand_count()).cloned().collect(),
                (_, Some(place)) if matches!(node.operator_name(), "imm" | "fpimm") => {
                    vec![format!("target({place})")]
                }
                (_, place) => place.into_iter().cloned().collect(),
            };
        }
        vec![match (node.op(), node.leaf().map(|leaf| (leaf.kind, leaf.def))) {
            (Op::Instruction(_), _) => format!("{}#0", self.instruction(node)),
            (Op::Transform(_), _) => {
                format!("{}({})", node.operator_name(), self.values(node.child(0).unwrap())[0])
            }
            (Op::Int(value), _) if self.models.release().selector_extends_new_constants() => {
                value.to_string()
            }
            (Op::Int(value), _) => match self.patterns.vocabulary().value_type(node.ty()).size {
                width @ 1..64 => (value << (64 - width) >> (64 - width)).to_string(),
                _ => value.to_string(),
            },
            (_, Some((LeafKind::Register, def))) => format!("%{def}"),
            (_, Some((LeafKind::ZeroRegister, _))) => "%0".into(),
            (_, Some((LeafKind::UndefinedTiedInput, _))) => "IMPLICIT_DEF()#0".into(),
            (_, Some((LeafKind::RegisterClass, def))) => class(def),
            (_, Some((LeafKind::RegisterOperand, def))) => class(def.def("RegClass").unwrap()),
            (_, Some((LeafKind::SubRegisterIndex, def))) => {
                self.models.registers().unwrap().index_id(def).unwrap().number().to_string()
            }
            _ => panic!("`{node}` cannot stand in a result"),
        }]
    }

    fn instruction(&self, node: NodeRef<'a, 'r>) -> String {
        let (shape, vocabulary) = (node.instruction().unwrap(), self.patterns.vocabulary());
        let inputs = &shape.operands[vocabulary.result_count(shape)..];
        let (mut given, mut operands) = (node.children().map(|child| self.values(child)), Vec::new());
        for (at, input) in inputs.iter().enumerate() {
            // A pattern can override only the defaults at the end.
            if input.has_default && (given.len() == 0 || inputs[at..].iter().any(|later| !later.has_default))
            {
                operands.extend(vocabulary.defaults(input.def).flat_map(|value| self.values(value)));
                continue;
            }
            let end = operands.len() + input.width();
            while let Some(values) = (operands.len() < end).then(|| given.next()).flatten() {
                operands.extend(values);
            }
        }
        operands.extend(given.flatten());
        let source = self.patterns.source(self.pattern);
        if node.is(self.patterns.result(self.pattern)) && source.properties().has(NodeProperties::VARIADIC) {
            operands.push(format!("n.{}..", source.child_count() + usize::from(has_chain(source))));
        }
        format!("{}({})", shape.def, operands.join(", "))
    }
}

/// For each destination of an instruction's own `set`, its position among the outputs and then the `Defs`.
fn result_order(def: Record) -> Vec<usize> {
    let first = def.get("Pattern").and_then(|trees| trees.as_list()?.get(0)?.as_dag());
    let Some(set) = first.filter(|tree| tree.operator_def().is_some_and(|it| it.name() == "set")) else {
        return Vec::new();
    };
    let (outputs, defs) = (def.dag("OutOperandList").unwrap(), def.defs("Defs").unwrap());
    let has_value =
        |output: td_records::Value| !output.as_def().is_some_and(|it| it.is_a("OperandWithDefaultOps"));
    let explicit = outputs.args().filter(|&output| has_value(output)).count();
    let position = |at: usize| {
        // A destination may be cast.
        let (value, name) = match set.arg(at)?.as_dag() {
            Some(cast) => (cast.arg(0)?, cast.arg_name(0)),
            None => (set.arg(at)?, set.arg_name(at)),
        };
        let implicit =
            defs.iter().position(|&register| value.as_def() == Some(register)).map(|it| explicit + it);
        implicit.or((0..outputs.len()).find(|&output| name.is_some() && outputs.arg_name(output) == name))
    };
    (0..set.len() - 1).map(|at| position(at).unwrap_or(at)).collect()
}
