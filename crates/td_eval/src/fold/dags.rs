//! Operators on dags.

use smallvec::{SmallVec, smallvec};
use td_records::store::{Op, TypeId, ValueId};

use crate::Evaluator;

type Words = SmallVec<[ValueId; 16]>;

/// A dag taken apart. A missing name is `?`.
struct DagParts {
    operator: ValueId,
    operator_name: ValueId,
    arguments: Words,
    names: Words,
}

fn name_or_unset(value: ValueId) -> Option<ValueId> {
    (value == ValueId::UNSET || value.as_symbol().is_some()).then_some(value)
}

impl Evaluator {
    fn dag_parts(&self, dag: ValueId) -> Option<DagParts> {
        let words = self.store.nodes.words_if(dag, Op::Dag)?;
        let (values, names) = words.split_at(words.len() / 2);
        let ((&operator, arguments), (&operator_name, names)) = (values.split_last()?, names.split_last()?);
        Some(DagParts {
            operator,
            operator_name,
            arguments: Words::from_slice(arguments),
            names: Words::from_slice(names),
        })
    }

    fn dag(&mut self, parts: &DagParts) -> ValueId {
        let mut words = SmallVec::<[ValueId; 32]>::from_slice(&parts.arguments);
        words.push(parts.operator);
        words.extend_from_slice(&parts.names);
        words.push(parts.operator_name);
        self.node(Op::Dag, TypeId::DAG, &words)
    }

    /// Replaces the operator and the leaves of `dag`, at every level.
    pub(super) fn map_dag(
        &mut self,
        dag: ValueId,
        replace: &impl Fn(&mut Self, ValueId) -> ValueId,
    ) -> ValueId {
        let Some(mut parts) = self.dag_parts(dag) else { return replace(self, dag) };
        if !self.spend(parts.arguments.len() + 1) {
            return dag;
        }
        parts.operator = replace(self, parts.operator);
        parts.arguments.iter_mut().for_each(|argument| *argument = self.map_dag(*argument, replace));
        self.dag(&parts)
    }

    #[inline(never)]
    pub(super) fn fold_dag(&mut self, op: Op, ty: TypeId, words: &[ValueId]) -> Option<ValueId> {
        let mut dag = if op == Op::MakeDag { self.dag_from_lists(words)? } else { self.dag_parts(words[0])? };
        match op {
            Op::MakeDag => {}
            Op::GetDagOpName => return Some(dag.operator_name),
            Op::GetDagOp => {
                if self.store.is_a(self.store.type_of(dag.operator)?, ty) {
                    return Some(dag.operator);
                }
                let (operator, wanted) = (self.store.brief(dag.operator), self.store.type_name(ty));
                return Some(
                    self.fault(ty, format!("`!getdagop` found `{operator}`, which is not a `{wanted}`")),
                );
            }
            Op::SetDagOp => {
                (dag.operator, dag.operator_name) = (words[1].as_def().map(ValueId::def)?, ValueId::UNSET)
            }
            Op::SetDagOpName => dag.operator_name = words[1].as_symbol().map(|_| words[1])?,
            Op::Con => {
                let other = self.dag_parts(words[1])?;
                let is_known = |operator: ValueId| operator == ValueId::UNSET || operator.as_def().is_some();
                let either = |first: ValueId, second| if first == ValueId::UNSET { second } else { first };
                if !is_known(dag.operator) || !is_known(other.operator) {
                    return None;
                }
                if either(dag.operator, other.operator) != either(other.operator, dag.operator) {
                    let [first, second] = [words[0], words[1]].map(|dag| self.store.brief(dag));
                    return Some(self.fault(
                        ty,
                        format!("`!con` needs dags with one operator, not `{first}` and `{second}`"),
                    ));
                }
                dag.operator = either(dag.operator, other.operator);
                dag.operator_name = either(dag.operator_name, other.operator_name);
                dag.arguments.extend_from_slice(&other.arguments);
                dag.names.extend_from_slice(&other.names);
            }
            _ => {
                let Some(index) = self.argument_index(&dag, words[1])? else {
                    let (name, [dag, key]) =
                        (op.spelling(), [words[0], words[1]].map(|word| self.store.brief(word)));
                    return Some(self.fault(ty, format!("`!{name}` finds no argument {key} in `{dag}`")));
                };
                let argument = dag.arguments[index];
                match op {
                    Op::GetDagName => return Some(dag.names[index]),
                    Op::GetDagArg => return self.argument_as(argument, ty),
                    Op::SetDagArg => dag.arguments[index] = words[2],
                    _ => dag.names[index] = name_or_unset(words[2])?,
                }
            }
        }
        self.refuse_length(op, ty, dag.arguments.len() as i128).or_else(|| Some(self.dag(&dag)))
    }

    /// `?` if the argument is not a `wanted`.
    fn argument_as(&mut self, argument: ValueId, wanted: TypeId) -> Option<ValueId> {
        let Some(ty) = self.store.type_of(argument).filter(|ty| !self.store.converts_to(*ty, wanted)) else {
            return Some(argument);
        };
        // A record that is not known yet may turn out to have more classes than its type says.
        if !argument.is_concrete() && [ty, wanted].iter().all(|ty| self.store.types.classes(*ty).is_some()) {
            self.note_correction("getdagarg-of-unknown-record");
            return None;
        }
        Some(ValueId::UNSET)
    }

    fn dag_from_lists(&self, words: &[ValueId]) -> Option<DagParts> {
        let count = self.elements(words[1]).or(self.elements(words[2]))?.len();
        let column = |list: ValueId| match list {
            ValueId::UNSET => Some(smallvec![list; count]),
            _ => self.elements(list).filter(|items| items.len() == count).map(Words::from_slice),
        };
        let names = column(words[2])?.into_iter().map(name_or_unset).collect::<Option<_>>()?;
        Some(DagParts {
            operator: words[0],
            operator_name: ValueId::UNSET,
            arguments: column(words[1])?,
            names,
        })
    }

    /// `None` while the key is unknown; `Some(None)` if the dag has no such argument.
    fn argument_index(&self, dag: &DagParts, key: ValueId) -> Option<Option<usize>> {
        Some(match key.as_symbol() {
            Some(name) => dag.names.iter().position(|its| its.as_symbol() == Some(name)),
            None => usize::try_from(self.store.nodes.as_int(key)?)
                .ok()
                .filter(|index| *index < dag.arguments.len()),
        })
    }
}
