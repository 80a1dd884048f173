//! Values, types and records as text, in the format of `-print-records`.

use td_source::Symbol;

use super::{
    AncestryId, ClassId, LayoutId, Node, Op, RecordId, Run, Store, Tag, TypeId, TypeKind, ValueId, VarId,
    runs_of,
};

pub struct Printer<'a> {
    store: &'a Store,
    out: &'a mut String,
    /// Shared nodes can make a small value's text enormous, so printing stops at this length.
    limit: usize,
}

impl<'a> Printer<'a> {
    pub const DEFAULT_LIMIT: usize = 1 << 28;

    pub fn new(store: &'a Store, out: &'a mut String) -> Self {
        let limit = out.len() + Self::DEFAULT_LIMIT;
        Printer { store, out, limit }
    }

    pub fn with_limit(mut self, bytes: usize) -> Self {
        self.limit = self.out.len() + bytes;
        self
    }

    /// Whether the limit was passed, so that the text may be incomplete.
    pub fn overflowed(&self) -> bool {
        self.out.len() > self.limit
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.out.push_str(text);
        self
    }

    fn symbol(&mut self, symbol: Symbol) -> &mut Self {
        self.text(self.store.symbols.get(symbol))
    }

    fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.text(itoa::Buffer::new().format(number))
    }

    fn unquoted(&mut self, value: ValueId) -> &mut Self {
        match value.as_symbol() {
            Some(symbol) => self.symbol(symbol),
            None => self.value(value),
        }
    }

    fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T),
    ) -> &mut Self {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.text(", ");
            }
            print(self, item);
            if self.overflowed() {
                break;
            }
        }
        self
    }

    fn values(&mut self, values: &[ValueId]) -> &mut Self {
        self.separated(values, |printer, &value| _ = printer.value(value))
    }

    pub fn ty(&mut self, ty: TypeId) -> &mut Self {
        match self.store.types.kind(ty) {
            TypeKind::Bit => self.text("bit"),
            TypeKind::Int => self.text("int"),
            TypeKind::String => self.text("string"),
            TypeKind::Dag => self.text("dag"),
            TypeKind::Bits(width) => self.text("bits<").number(*width).text(">"),
            TypeKind::List(element) => self.text("list<").ty(*element).text(">"),
            TypeKind::Record(classes) if classes.len() == 1 => self.class_name(classes[0]),
            TypeKind::Record(classes) => {
                self.text("{").separated(classes, |printer, &class| _ = printer.class_name(class)).text("}")
            }
        }
    }

    fn class_name(&mut self, class: ClassId) -> &mut Self {
        self.symbol(self.store.class(class).name)
    }

    pub fn value(&mut self, value: ValueId) -> &mut Self {
        let store = self.store;
        if self.overflowed() {
            return self;
        }
        match value.tag() {
            Tag::Constant => self.text(["?", "0", "1"][value.payload() as usize]),
            Tag::String => self.text("\"").unquoted(value).text("\""),
            Tag::Code => self.text("[{").unquoted(value).text("}]"),
            Tag::Def => self.symbol(store.record(RecordId(value.payload())).name),
            Tag::Var => self.symbol(store.nodes.var(VarId(value.payload())).name),
            Tag::Int | Tag::Closed | Tag::Open => match store.nodes.as_int(value) {
                Some(number) => self.number(number),
                None => self.node(store.nodes.node(value)),
            },
        }
    }

    /// One bit of a run.
    pub fn bit(&mut self, run: Run, index: u32) -> &mut Self {
        match run.source {
            Run::KNOWN => self.text(if run.data >> index & 1 == 1 { "1" } else { "0" }),
            source if source == ValueId::UNSET || run.data == Run::WHOLE => self.value(source),
            source => self.value(source).text("{").number(run.data + index).text("}"),
        }
    }

    fn node(&mut self, Node { op, ty, words }: Node) -> &mut Self {
        let type_operand = |at: usize| TypeId(words[at].payload());
        match op {
            Op::Bits => {
                let bits =
                    runs_of(words).iter().rev().flat_map(|run| (0..run.len).rev().map(|index| (*run, index)));
                self.text("{ ")
                    .separated(bits, |printer, (run, index)| _ = printer.bit(run, index))
                    .text(" }")
            }
            Op::List => self.text("[").values(words).text("]"),
            Op::Dag => self.dag(words),
            Op::BitOf => self.value(words[0]).text("{").value(words[1]).text("}"),
            Op::Field => self.value(words[0]).text(".").unquoted(words[1]),
            Op::Instance => self.instance(ClassId(words[0].payload()), &words[1..]),
            Op::AnonymousName => self.text("anonymous_").value(words[0]),
            Op::Fault => self.text("<error>"),
            Op::Element | Op::Slice => self.value(words[0]).text("[").value(words[1]).text("]"),
            Op::Between => self.value(words[0]).text("...").value(words[1]),
            Op::Cond => {
                let arm =
                    |printer: &mut Self, arm: &[ValueId]| _ = printer.value(arm[0]).text(": ").value(arm[1]);
                self.text("!cond(").separated(words.chunks(2), arm).text(")")
            }
            Op::Foreach | Op::Filter | Op::Sort => self
                .text("!")
                .text(op.spelling())
                .text("(")
                .unquoted(words[0])
                .text(", ")
                .values(&words[1..])
                .text(")"),
            Op::Foldl => {
                self.text("!foldl(").values(&words[..2]).text(", ").unquoted(words[2]).text(", ");
                self.unquoted(words[3]).text(", ").value(words[4]).text(")")
            }
            Op::Cast => self.typed_operator(op, ty, &words[..1]),
            Op::GetDagArg => self.typed_operator(op, ty, words),
            Op::IsA | Op::Exists | Op::Instances => self.typed_operator(op, type_operand(1), &words[..1]),
            _ => self.text("!").text(op.spelling()).text("(").values(words).text(")"),
        }
    }

    fn typed_operator(&mut self, op: Op, ty: TypeId, operands: &[ValueId]) -> &mut Self {
        self.text("!").text(op.spelling()).text("<").ty(ty).text(">(").values(operands).text(")")
    }

    fn dag(&mut self, words: &[ValueId]) -> &mut Self {
        let (values, names) = words.split_at(words.len() / 2);
        let named = |printer: &mut Self, at: usize| {
            printer.value(values[at]);
            if names[at] != ValueId::UNSET {
                printer.text(":$").unquoted(names[at]);
            }
        };
        let count = values.len() - 1;
        named(self.text("("), count);
        self.text(if count > 0 { " " } else { "" }).separated(0..count, named).text(")")
    }

    fn instance(&mut self, class: ClassId, arguments: &[ValueId]) -> &mut Self {
        let store = self.store;
        let argument = |printer: &mut Self, pair: &[ValueId]| {
            let key = pair[0].payload() as usize;
            if key & 1 == 1 {
                let var = store.class(class).parameters[key / 2].var;
                printer.text("\"").value(ValueId::var(var)).text("\"");
            } else {
                printer.number(key / 2);
            }
            printer.text(": ").value(pair[1]);
        };
        self.class_name(class).text("<").separated(arguments.chunks(2), argument).text(">")
    }

    /// `TYPE NAME = VALUE`.
    pub fn declaration(&mut self, ty: TypeId, name: Symbol, value: ValueId) -> &mut Self {
        if value.tag() == Tag::Code {
            self.text("code")
        } else {
            self.ty(ty)
        };
        self.text(" ").symbol(name).text(" = ").value(value)
    }

    pub fn record(&mut self, id: RecordId) -> &mut Self {
        let (record, row) = (self.store.record(id), self.store.row(id));
        self.symbol(record.name).body(record.parents, record.layout, row)
    }

    pub fn class(&mut self, id: ClassId) -> &mut Self {
        let store = self.store;
        let class = store.class(id);
        self.symbol(class.name);
        if !class.parameters.is_empty() {
            self.text("<").separated(&class.parameters, |printer, parameter| {
                printer.declaration(parameter.ty, store.nodes.var(parameter.var).name, parameter.default);
            });
            self.text(">");
        }
        self.body(class.parents, class.layout, &class.values)
    }

    fn body(&mut self, parents: AncestryId, layout: LayoutId, values: &[ValueId]) -> &mut Self {
        let mut ancestors = Vec::new();
        self.store.ancestors(parents, &mut ancestors);
        self.text(if ancestors.is_empty() { " {" } else { " {\t//" });
        for class in ancestors {
            self.text(" ").class_name(class);
        }
        self.text("\n");
        for (may_stay_open, lead) in [(true, "  field "), (false, "  ")] {
            for (field, &value) in self.store.layouts.fields(layout).iter().zip(values) {
                if field.may_stay_open == may_stay_open {
                    self.text(lead).declaration(field.ty, field.name, value).text(";\n");
                }
            }
        }
        self.text("}\n")
    }
}
