//! The operands and result type of each bang operator.

use smallvec::{SmallVec, smallvec};
use td_records::store::{Op, TypeId, TypeKind, ValueId};
use td_source::{Result, Span, bail};
use td_syntax::tree::{self, Expr, ExprKind, Name, Operator};

use crate::Evaluator;
use crate::build::is_conditional;

type Words = SmallVec<[ValueId; 4]>;

/// What an operand must be.
#[derive(Clone, Copy, PartialEq)]
enum Wants {
    /// Any value, `?` too.
    Anything,
    Typed,
    /// An `int`, a `bit` or `bits`.
    Number,
    Int,
    String,
    StringOrUnset,
    Dag,
    Record,
    List,
    ListOrUnset,
    NamesOrUnset,
    ListOfScalars,
    Sized,
    IndexOrName,
    IntOrList,
    Ordered,
    Equatable,
}

/// The least and most operands; what each must be, with the last repeating; and the result, if it is fixed.
fn signature(op: Op) -> (usize, usize, &'static [Wants], Option<TypeId>) {
    use Op::*;
    use Wants as W;
    const MANY: usize = usize::MAX;
    let [bit, int, string, dag] = [TypeId::BIT, TypeId::INT, TypeId::STRING, TypeId::DAG].map(Some);
    match op {
        Add | Mul | And | Or | Xor => (2, MANY, &[W::Number], int),
        Sub | Div | Shl | Sra | Srl => (2, 2, &[W::Number], int),
        Not | LogTwo | Initialized | IsA => (1, 1, &[W::Anything], int),
        Eq | Ne => (2, 2, &[W::Equatable], bit),
        Lt | Le | Gt | Ge => (2, 2, &[W::Ordered], bit),
        Size | Empty => (1, 1, &[W::Sized], int),
        Repr | ToLower | ToUpper | GetDagOpName => (1, 1, &[W::Anything], string),
        Cast | GetDagOp => (1, 1, &[W::Anything], None),
        Exists => (1, 1, &[W::String], int),
        Instances => (0, 1, &[W::String], None),
        StrConcat => (2, MANY, &[W::String], string),
        Match => (2, 2, &[W::String], bit),
        Interleave => (2, 2, &[W::ListOfScalars, W::String], string),
        Substr => (2, 3, &[W::StringOrUnset, W::Int], string),
        Find => (2, 3, &[W::StringOrUnset, W::StringOrUnset, W::Int], int),
        Subst => (3, 3, &[W::Anything, W::Anything, W::Typed], None),
        Head | Tail | ListFlatten => (1, 1, &[W::List], None),
        ListConcat => (2, MANY, &[W::List], None),
        ListRemove => (2, 2, &[W::List], None),
        ListSplat => (2, 2, &[W::Typed, W::Int], None),
        Range => (1, 3, &[W::IntOrList, W::Int], None),
        Con => (2, MANY, &[W::Dag], dag),
        MakeDag => (3, 3, &[W::Anything, W::ListOrUnset, W::NamesOrUnset], dag),
        GetDagArg => (2, 2, &[W::Dag, W::Ordered], None),
        GetDagName => (2, 2, &[W::Dag, W::Number], string),
        SetDagOp => (2, 2, &[W::Dag, W::Record], dag),
        SetDagOpName => (2, 2, &[W::Dag, W::String], dag),
        SetDagArg => (3, 3, &[W::Anything, W::IndexOrName, W::Anything], dag),
        SetDagName => (3, 3, &[W::Anything, W::IndexOrName, W::StringOrUnset], dag),
        If | Foreach | Filter | Sort => (3, 3, &[W::Anything], None),
        Foldl => (5, 5, &[W::Anything], None),
        _ => (2, MANY, &[W::Anything], None),
    }
}

impl Evaluator {
    fn operator_named(&mut self, name: Name) -> Result<Op> {
        if let Some(&op) = self.operators.get(&name.symbol) {
            return Ok(op);
        }
        let text = self.name(name.symbol);
        let Some(&op) = Op::ALL.iter().find(|op| op.spelling() == text) else {
            let known: Vec<String> = Op::ALL.iter().map(|op| format!("!{}", op.spelling())).collect();
            let text = format!("!{text}");
            let error = name.span.error(format!("there is no operator `{text}`"));
            let error = error.suggest(&text, known.iter().map(String::as_str));
            return Err(error.about_unknown(&text, Vec::new()).into());
        };
        self.operators.insert(name.symbol, op);
        Ok(op)
    }

    /// `None` if a value of type `ty` will do; otherwise what would.
    fn unmet(&self, wants: Wants, ty: Option<TypeId>) -> Option<&'static str> {
        use TypeKind::{Bit, Bits, Dag, Int, List, Record, String};
        let kind = ty.map(|ty| self.store.types.kind(ty));
        let element = ty.and_then(|ty| self.store.types.element(ty)).map(|ty| self.store.types.kind(ty));
        let (is_met, description) = match wants {
            Wants::Anything => (true, ""),
            Wants::Typed => (kind.is_some(), "a value"),
            Wants::Number => (matches!(kind, Some(Int | Bit | Bits(_))), "a number"),
            Wants::Int => (matches!(kind, Some(Int)), "an `int`"),
            Wants::String => (matches!(kind, Some(String)), "a string"),
            Wants::StringOrUnset => (matches!(kind, Some(String) | None), "a string"),
            Wants::Dag => (matches!(kind, Some(Dag)), "a dag"),
            Wants::Record => (matches!(kind, Some(Record(_))), "a record"),
            Wants::List => (element.is_some(), "a list"),
            Wants::ListOrUnset => (matches!(kind, Some(List(_)) | None), "a list"),
            Wants::NamesOrUnset => (kind.is_none() || element == Some(&String), "a list of strings"),
            Wants::ListOfScalars => {
                (matches!(element, Some(String | Int | Bit | Bits(_))), "a list of strings or numbers")
            }
            Wants::Sized => (matches!(kind, Some(String | List(_) | Dag)), "a string, a list or a dag"),
            Wants::IndexOrName => (matches!(kind, Some(Int | String)), "an index or a name"),
            Wants::IntOrList => (matches!(kind, Some(Int | List(_))), "an `int` or a list"),
            Wants::Ordered => (matches!(kind, Some(Int | Bit | Bits(_) | String)), "a number or a string"),
            Wants::Equatable => {
                (!matches!(kind, Some(List(_) | Dag) | None), "a number, a string or a record")
            }
        };
        (!is_met).then_some(description)
    }

    fn require(&self, op: Op, wants: Wants, value: ValueId, span: Span) -> Result<()> {
        let ty = self.store.type_of(value);
        let Some(description) = self.unmet(wants, ty) else { return Ok(()) };
        let found = ty.map_or("`?`".into(), |ty| format!("a value of type `{}`", self.store.type_name(ty)));
        bail!(span, "`!{}` needs {description} here, not {found}", op.spelling())
    }

    /// The `<type>` of an operator that takes one.
    fn type_operand(&mut self, op: Op, operator: &Operator) -> Result<TypeId> {
        let name = op.spelling();
        let takes_type = matches!(op, Op::Cast | Op::IsA | Op::Exists | Op::Instances | Op::GetDagArg);
        match operator.ty {
            None if takes_type => {
                bail!(operator.name.span, "`!{name}` needs a type, as in `!{name}<T>(...)`")
            }
            None => Ok(TypeId::ANY_RECORD),
            Some(ty) if !takes_type && op != Op::GetDagOp => bail!(ty.span, "`!{name}` takes no type"),
            Some(tree::Type { kind: tree::TypeKind::Code, span }) => {
                bail!(span, "write `string` here, not `code`")
            }
            Some(written) => match self.lower_type(&written)? {
                ty if op == Op::GetDagOp && self.store.types.classes(ty).is_none() => {
                    bail!(written.span, "the type of `!getdagop` must be a class")
                }
                ty => Ok(ty),
            },
        }
    }

    fn operand(
        &mut self,
        op: Op,
        index: usize,
        expression: &Expr,
        expected: Option<TypeId>,
    ) -> Result<ValueId> {
        let conditional = u32::from(is_conditional(op, index));
        self.resolver.conditional_depth += conditional;
        let value = self.value(expression, expected);
        self.resolver.conditional_depth -= conditional;
        value
    }

    pub(super) fn lower_operator(
        &mut self,
        operator: &Operator,
        expected: Option<TypeId>,
        span: Span,
    ) -> Result<ValueId> {
        let op = self.operator_named(operator.name)?;
        let written_type = self.type_operand(op, operator)?;
        let (operands, (least, most, wants, fixed_type)) = (operator.operands, signature(op));
        if !(least..=most).contains(&operands.len()) {
            let count = match most {
                usize::MAX => format!("at least {least} operands"),
                1 if least == 1 => "1 operand".into(),
                _ if least == most => format!("{least} operands"),
                _ => format!("{least} to {most} operands"),
            };
            bail!(span, "`!{}` takes {count}, not {}", op.spelling(), operands.len());
        }
        match op {
            Op::Foreach | Op::Filter | Op::Sort => return self.lower_map(op, operands, expected),
            Op::Foldl => return self.lower_foldl(operands),
            Op::Switch => return self.lower_switch(operands, expected, span),
            _ => {}
        }

        // The operands that must agree in type, and their type so far.
        let agrees = |index: usize| match op {
            Op::If => index > 0,
            Op::Cond => index % 2 == 1,
            _ => matches!(
                op,
                Op::ListConcat | Op::ListRemove | Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge
            ),
        };
        let joins_lists = matches!(op, Op::ListConcat | Op::ListRemove);
        let mut shared = expected.filter(|_| joins_lists);
        let mut words = Words::new();
        for (index, operand) in operands.iter().enumerate() {
            let hint = match op {
                _ if joins_lists => shared,
                Op::If | Op::Cond if agrees(index) => expected,
                Op::Subst if index > 0 => expected,
                _ => None,
            };
            let value = self.operand(op, index, operand, hint)?;
            self.require(op, wants[index.min(wants.len() - 1)], value, operand.span)?;
            if agrees(index) {
                shared = self.widen(shared, value, operand.span, "it must go with a value of")?;
            }
            words.push(value);
        }
        let ty = match fixed_type {
            Some(ty) => ty,
            None => self.result_type(op, &words, shared, written_type, span)?,
        };
        self.complete_operands(op, &mut words, written_type, span)?;
        if op == Op::Subst && words.iter().all(|word| word.as_var().is_some()) {
            self.correction("subst-of-variables", span);
        }
        let site = self.site();
        while most == usize::MAX && op != Op::Cond && words.len() > 2 {
            let joined = self.apply(op, ty, &words[words.len() - 2..], site);
            words.truncate(words.len() - 2);
            words.push(joined);
        }
        Ok(self.apply(op, ty, &words, site))
    }

    fn result_type(
        &mut self,
        op: Op,
        words: &[ValueId],
        shared: Option<TypeId>,
        written: TypeId,
        span: Span,
    ) -> Result<TypeId> {
        match op {
            Op::Cast | Op::GetDagOp | Op::GetDagArg => Ok(written),
            Op::Instances => self.list_type(written, span),
            Op::Range => self.list_type(TypeId::INT, span),
            Op::Subst => self.type_at(words[2], span),
            Op::ListSplat => self.type_at(words[0], span).and_then(|element| self.list_type(element, span)),
            Op::Head | Op::Tail | Op::ListFlatten => {
                let element = match self.elements(words[0]) {
                    Some([]) => bail!(span, "`!{}` is applied to an empty list", op.spelling()),
                    Some([first, ..]) => self.type_at(*first, span)?,
                    None => self.store.types.element(self.type_at(words[0], span)?).unwrap_or(TypeId::INT),
                };
                let is_result =
                    op == Op::Head || op == Op::ListFlatten && self.store.types.element(element).is_some();
                if is_result { Ok(element) } else { self.list_type(element, span) }
            }
            _ => shared.ok_or_else(|| {
                span.error(format!("every value of this `!{}` is `?`, so it has no type", op.spelling()))
                    .into()
            }),
        }
    }

    /// Fills in the operands that may be left out, and those that are not written as values.
    fn complete_operands(&mut self, op: Op, words: &mut Words, written: TypeId, span: Span) -> Result<()> {
        let [zero, one] = [0, 1].map(ValueId::small);
        let starts_with_list =
            words.first().and_then(|&first| self.store.types.element(self.store.type_of(first)?)).is_some();
        match (op, &words[..]) {
            (Op::Substr, [_, _]) => words.push(self.int(i64::MAX)),
            (Op::Find, [_, _]) => words.push(zero),
            (Op::Range, &[list]) if starts_with_list => {
                *words = smallvec![zero, self.apply(Op::Size, TypeId::INT, &[list], self.site()), one];
            }
            (Op::Range, _) if starts_with_list => bail!(span, "`!range` of a list takes no other operand"),
            (Op::Range, &[end]) => *words = smallvec![zero, end, one],
            (Op::Range, [_, _]) => words.push(one),
            (Op::MakeDag, [_, ValueId::UNSET, ValueId::UNSET]) => {
                bail!(span, "`!dag` needs its arguments or their names")
            }
            (Op::Instances, []) => *words = smallvec![self.string(".*"), ValueId::small(written.index())],
            (Op::IsA | Op::Exists | Op::Instances, _) => words.push(ValueId::small(written.index())),
            (Op::Cast, _) if self.provenance.is_some() && self.store.types.classes(written).is_some() => {
                words.extend(self.span_words(span));
            }
            _ => {}
        }
        Ok(())
    }

    /// Lowers the body of an operator that binds `variables`.
    fn lower_body(
        &mut self,
        variables: &[(&Expr, TypeId)],
        body: &Expr,
        expected: Option<TypeId>,
    ) -> Result<(Words, ValueId)> {
        let outer = self.context.operator_variables.len();
        let mut names = Words::new();
        for &(&Expr { span, kind }, ty) in variables {
            let ExprKind::Name(symbol) = kind else { bail!(span, "expected the name of a new variable") };
            let name = Name { symbol, span };
            self.refuse_field_name(name)?;
            if let Some((_, earlier)) = self.context.operator_variables.iter().find(|(its, _)| *its == symbol)
            {
                return Err(self.already_defined(name, "a variable", earlier.span));
            }
            let local = self.iterator(name, ty);
            self.context.operator_variables.push((symbol, local));
            names.push(ValueId::string(symbol));
        }
        let body = self.operand(Op::Foreach, 2, body, expected)?;
        self.context.operator_variables.truncate(outer);
        Ok((names, body))
    }

    fn lower_map(&mut self, op: Op, operands: &[Expr], expected: Option<TypeId>) -> Result<ValueId> {
        let (input, input_type) = self.typed(&operands[1], None)?;
        let maps_dag = op == Op::Foreach && input_type == TypeId::DAG;
        if !maps_dag {
            self.require(op, Wants::List, input, operands[1].span)?;
        }
        let element = self.store.types.element(input_type).unwrap_or(TypeId::DAG);
        let hint =
            expected.and_then(|ty| self.store.types.element(ty)).filter(|_| op == Op::Foreach && !maps_dag);
        let (names, body) = self.lower_body(&[(&operands[0], element)], &operands[2], hint)?;
        let ty = match op {
            Op::Filter => self.require(op, Wants::Number, body, operands[2].span).map(|()| input_type)?,
            Op::Sort => self.require(op, Wants::Ordered, body, operands[2].span).map(|()| input_type)?,
            _ if maps_dag => input_type,
            _ => self
                .type_at(body, operands[2].span)
                .and_then(|element| self.list_type(element, operands[2].span))?,
        };
        Ok(self.apply(op, ty, &[names[0], input, body], self.site()))
    }

    /// A `!cond` that compares the key with each case.
    fn lower_switch(&mut self, operands: &[Expr], expected: Option<TypeId>, span: Span) -> Result<ValueId> {
        const OTHERS: &str = "it must go with a value of";
        let key = self.value(&operands[0], None)?;
        self.require(Op::Switch, Wants::Equatable, key, operands[0].span)?;
        let (mut key_type, mut shared, mut words) = (self.store.type_of(key), None, Words::new());
        for arm in operands[1..].chunks(2) {
            let mut condition = ValueId::small(1);
            if let [case, _] = arm {
                let value = self.operand(Op::Cond, words.len(), case, None)?;
                self.require(Op::Switch, Wants::Equatable, value, case.span)?;
                key_type = self.widen(key_type, value, case.span, OTHERS)?;
                condition = self.apply(Op::Eq, TypeId::BIT, &[key, value], self.site());
            }
            let result = &arm[arm.len() - 1];
            let mut value = self.operand(Op::Cond, words.len() + 1, result, expected)?;
            if let (Some(ty), [_default]) = (expected, arm) {
                value = self.convert(value, ty).unwrap_or(value);
            }
            shared = self.widen(shared, value, result.span, OTHERS)?;
            words.extend([condition, value]);
        }
        let ty = self.result_type(Op::Switch, &words, shared, TypeId::ANY_RECORD, span)?;
        Ok(self.apply(Op::Cond, ty, &words, self.site()))
    }

    fn lower_foldl(&mut self, operands: &[Expr]) -> Result<ValueId> {
        let ((start, ty), (list, list_type)) =
            (self.typed(&operands[0], None)?, self.typed(&operands[1], None)?);
        self.require(Op::Foldl, Wants::List, list, operands[1].span)?;
        let element = self.store.types.element(list_type).unwrap_or(list_type);
        let (names, body) =
            self.lower_body(&[(&operands[2], ty), (&operands[3], element)], &operands[4], None)?;
        if self.store.type_of(body) != Some(ty) {
            return Err(self.wrong_type(operands[4].span, "the start of this `!foldl`", ty, body).into());
        }
        Ok(self.apply(Op::Foldl, ty, &[start, list, names[0], names[1], body], self.site()))
    }
}
