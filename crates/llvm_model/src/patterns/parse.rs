//! Turns dags into trees.

use rustc_hash::FxHashSet;
use td_records::{Dag, Kind, Record, Value};
use td_source::Symbol;

use super::constraints::operands;
use super::forest::{Forest, NodeId, Op};
use super::session::{Outcome, Session, Side, Stop};
use super::solver::{CONSTANT, Narrowing, Origin, Reason};
use super::types::Rule;
use super::vocabulary::{IntrinsicInfo, LeafKind, Role};
use super::{MAX_DEPTH, MAX_NODES};

/// Whether a dag, or a list of them, mentions `null_frag`.
pub(super) fn is_disabled(value: Value) -> bool {
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        match value.kind() {
            Kind::Def(def) if def.name() == "null_frag" => return true,
            Kind::List(list) if seen.insert(value) => pending.extend(list.iter()),
            Kind::Dag(dag) if seen.insert(value) => pending.extend(dag.args().chain([dag.operator()])),
            _ => {}
        }
    }
    false
}

impl<'a, 'r> Session<'a, 'r> {
    pub fn parse(&mut self, value: Value<'r>, side: Side) -> Outcome<NodeId> {
        self.value(value, Symbol::EMPTY, side, 0)
    }

    #[inline]
    pub fn check_size(&self, depth: usize) -> Outcome {
        if depth <= MAX_DEPTH && self.forest().nodes.len() <= MAX_NODES {
            return Ok(());
        }
        let limit = if depth > MAX_DEPTH {
            format!("is more than {MAX_DEPTH} deep")
        } else {
            format!("has more than {MAX_NODES} nodes")
        };
        Err(self.record.error(format!("with its fragments expanded, this pattern {limit}")).into())
    }

    #[inline]
    fn role(&self, def: Record<'r>) -> Outcome<&'a Role<'r>> {
        let used = |error: td_source::Error| {
            error.note(self.record.span(), format!("`{def}` is used in this pattern"))
        };
        Ok(self.sources.role(self.vocabulary, def).map_err(used)?)
    }

    pub fn value(&mut self, value: Value<'r>, name: Symbol, side: Side, depth: usize) -> Outcome<NodeId> {
        let op = match value.kind() {
            Kind::Dag(dag) => return self.dag(dag, name, side, depth),
            Kind::Def(def) => match self.role(def)? {
                Role::Leaf(_) => Op::Leaf(def.id()),
                role @ (Role::Node(_) | Role::Fragment(_)) => {
                    let (op, result_count) = self.operator(def, role, side)?;
                    if self.is_intrinsic_node(op) {
                        return Err(self
                            .error_at(def.name(), format!("`{def}` needs an intrinsic's number"))
                            .into());
                    }
                    return Ok(self.scratch.forest.add(op, name, 0, result_count));
                }
                Role::Disabled => return Err(Stop::Disabled),
                Role::Instruction(_) | Role::Intrinsic(_) | Role::Transform => {
                    let message = format!("`{def}` is an operator, so it needs parentheses: `({def} ...)`");
                    return Err(self.error_at(def.name(), message).into());
                }
                Role::Set | Role::Nothing => return Err(self.meaningless(def, "an operand")),
            },
            Kind::Unset if name != Symbol::EMPTY => Op::Unset,
            Kind::Unset => return Err(self.error_at("?", "a `?` in a pattern needs a `$name`").into()),
            _ => match value.to_int() {
                Some(number) if name == Symbol::EMPTY => Op::Int(number),
                Some(number) => {
                    let name = self.dollar_name(name);
                    return Err(self
                        .error_at(&name, format!("the constant {number} cannot have the name `{name}`"))
                        .into());
                }
                None => {
                    let message = format!(
                        "`{}` cannot stand in a pattern, which holds only dags, defs and integers",
                        value.brief()
                    );
                    return Err(self.record.error(message).into());
                }
            },
        };
        Ok(self.scratch.forest.add(op, name, 0, 1))
    }

    #[cold]
    fn meaningless(&self, def: Record<'r>, place: &str) -> Stop {
        let error = self.error_at(def.name(), format!("`{def}` cannot be {place} in a pattern"));
        error.note(def.span(), format!("`{def}` is defined here")).into()
    }

    fn dag(&mut self, dag: Dag<'r>, name: Symbol, side: Side, depth: usize) -> Outcome<NodeId> {
        self.check_size(depth)?;
        let def = match dag.operator().kind() {
            Kind::Def(def) => def,
            Kind::List(types) => return self.cast(dag, types.iter(), name, side, depth),
            _ => {
                return Err(self
                    .record
                    .error(format!("`{}` cannot be an operator in a pattern", dag.operator().brief()))
                    .into());
            }
        };
        let role = self.role(def)?;
        if matches!(role, Role::Leaf(leaf) if matches!(leaf.kind, LeafKind::ValueType(_))) {
            return self.cast(dag, [dag.operator()].into_iter(), name, side, depth);
        } else if dag.len() >= Forest::MAX_COUNT {
            return Err(self.error_at(def.name(), format!("`{def}` has too many operands")).into());
        }
        let (mut op, result_count) = self.operator(def, role, side)?;
        let name = if dag.name_symbol() == Symbol::EMPTY { name } else { dag.name_symbol() };
        let number = if let Role::Intrinsic(info) = role { Some(info.id.index() as i64 + 1) } else { None };
        if self.is_intrinsic_node(op) {
            op = Op::Intrinsic { node: def.id(), intrinsic: self.numbered_intrinsic(dag)?.def.id() };
        }

        let hidden = usize::from(number.is_some());
        let id = self.scratch.forest.add(op, name, hidden + dag.len(), result_count);
        if let Some(number) = number {
            let child = self.scratch.forest.add(Op::Int(number), Symbol::EMPTY, 0, 1);
            self.scratch.forest.set_child(id, 0, child);
        }
        for (index, (value, name)) in dag.symbol_args().enumerate() {
            let child = self.value(value, name, side, depth + 1)?;
            self.scratch.forest.set_child(id, hidden + index, child);
        }
        Ok(id)
    }

    fn is_intrinsic_node(&self, op: Op) -> bool {
        matches!(op, Op::Node(def) if self.vocabulary.node(def).calls_intrinsic)
    }

    /// The intrinsic of a node that is written out, as in `(intrinsic_void 12, ...)`.
    fn numbered_intrinsic(&self, dag: Dag<'r>) -> Outcome<&'a IntrinsicInfo<'r>> {
        let number = dag.arg(0).and_then(Value::to_int).and_then(|number| usize::try_from(number).ok());
        let intrinsic = number.and_then(|number| self.sources.intrinsics.all().get(number.checked_sub(1)?));
        match intrinsic.map(|intrinsic| self.role(intrinsic.record)).transpose()? {
            Some(Role::Intrinsic(info)) => Ok(info),
            _ => {
                let node = dag.operator().to_string();
                Err(self
                    .error_at(&node, format!("the first operand of `{node}` must be an intrinsic's number"))
                    .into())
            }
        }
    }

    /// The node's kind and its number of results.
    #[inline]
    fn operator(&self, def: Record<'r>, role: &Role<'r>, side: Side) -> Outcome<(Op, usize)> {
        let id = def.id();
        let (op, result_count, only_in) = match role {
            Role::Node(info) => {
                (Op::Node(id), info.node.result_count, (!info.allowed_in_result).then_some(Side::Source))
            }
            Role::Intrinsic(info) => {
                (Op::Intrinsic { node: info.node, intrinsic: id }, info.results.len(), Some(Side::Source))
            }
            Role::Instruction(shape) => (Op::Instruction(id), shape.type_count, Some(Side::Result)),
            Role::Transform => (Op::Transform(id), 1, Some(Side::Result)),
            Role::Fragment(fragment) => {
                (Op::Fragment(*fragment), self.vocabulary.fragment(*fragment).result_count, None)
            }
            Role::Leaf(leaf) if leaf.complex.is_some() => (Op::Complex(id), 1, None),
            Role::Set => (Op::Set, 0, None),
            Role::Disabled => return Err(Stop::Disabled),
            Role::Leaf(_) | Role::Nothing => return Err(self.meaningless(def, "an operator")),
        };
        let message = match only_in.filter(|&only| only != side) {
            None => return Ok((op, result_count)),
            Some(Side::Source) => {
                format!("`{def}` is not an instruction, so a pattern can match it but cannot produce it")
            }
            Some(Side::Result) => {
                format!("`{def}` can stand in a pattern's result, but not in the DAG that it matches")
            }
        };
        Err(self.error_at(def.name(), message).into())
    }

    fn cast(
        &mut self,
        dag: Dag<'r>,
        types: impl ExactSizeIterator<Item = Value<'r>>,
        name: Symbol,
        side: Side,
        depth: usize,
    ) -> Outcome<NodeId> {
        let mistake = |this: &Self, problem: String| {
            let cast = dag.operator().brief();
            Err(this.error_at(&cast, format!("the cast to `{cast}` {problem}")).into())
        };
        let (Some((operand, operand_name)), 1) = (dag.symbol_args().next(), dag.len()) else {
            return mistake(self, format!("takes one operand, but it is given {}", operands(dag.len())));
        };
        if name != Symbol::EMPTY {
            return mistake(
                self,
                format!("cannot have the name `{}`; name its operand", self.dollar_name(name)),
            );
        }
        let id = self.value(operand, operand_name, side, depth + 1)?;
        let slots = self.forest()[id].slots();
        if slots.is_empty() || slots.len() != types.len() {
            let (operand, results) = (self.view(id).spelling(), slots.len());
            return mistake(
                self,
                format!("must list one type for each result of `{operand}`, which has {results}"),
            );
        }
        for (slot, ty) in slots.zip(types) {
            let constant = match ty.as_def().map(|def| self.role(def)).transpose()? {
                Some(Role::Leaf(leaf)) if matches!(leaf.kind, LeafKind::ValueType(_)) => leaf.named,
                _ => return mistake(self, format!("lists `{}`, which is not a value type", ty.brief())),
            };
            let origin = Origin { node: id, reason: Reason::Cast };
            self.apply(&[Narrowing {
                rule: Rule::Within,
                first: slot as u32,
                second: CONSTANT,
                constant,
                origin,
            }])?;
        }
        Ok(id)
    }
}
