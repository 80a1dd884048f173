//! Operators on strings. Lengths and positions count bytes.

use memchr::memmem;
use td_records::Pattern;
use td_records::store::{Op, Printer, Store, Tag, TypeId, ValueId};
use td_source::Symbol;
use td_source::text::{from_bytes, to_bytes};

use crate::Evaluator;
use crate::limits::MAX_STRING;

impl Evaluator {
    /// The string that `write` appends to an empty buffer.
    #[inline]
    pub(crate) fn compose(
        &mut self,
        op: Op,
        is_code: bool,
        write: impl FnOnce(&Store, &mut String),
    ) -> ValueId {
        let mut text = std::mem::take(&mut self.text);
        text.clear();
        write(&self.store, &mut text);
        if text.len() > MAX_STRING {
            return self.too_long(op);
        }
        // Two stray bytes that are now neighbours may form a character.
        let symbol =
            if text.is_ascii() { self.intern(&text) } else { self.intern(&from_bytes(&to_bytes(&text))) };
        self.text = text;
        if is_code { ValueId::code(symbol) } else { ValueId::string(symbol) }
    }

    #[cold]
    fn too_long(&mut self, op: Op) -> ValueId {
        self.spend(MAX_STRING / 4);
        self.fault(
            TypeId::STRING,
            format!("`!{}` would pass the limit of {MAX_STRING} bytes in a string", op.spelling()),
        )
    }

    pub(crate) fn concatenate(&mut self, parts: &[ValueId]) -> Option<ValueId> {
        let (mut is_code, mut filled, mut last) = (false, 0, Symbol::EMPTY);
        for part in parts {
            is_code |= part.tag() == Tag::Code;
            if part.as_symbol()? != Symbol::EMPTY {
                (filled, last) = (filled + 1, part.as_symbol()?);
            }
        }
        if filled <= 1 && !is_code {
            return Some(ValueId::string(last));
        }
        Some(self.compose(Op::StrConcat, is_code, |store, text| {
            text.extend(parts.iter().filter_map(|&part| store.text(part)))
        }))
    }

    pub(super) fn pattern(&mut self, source: Symbol) -> Result<&Pattern, String> {
        if !self.patterns.contains_key(&source) {
            self.spend(5000);
            let text = self.name(source);
            let pattern =
                Pattern::new(text).map_err(|why| format!("\"{text}\" is not a regular expression: {why}"))?;
            self.patterns.insert(source, pattern);
        }
        Ok(&self.patterns[&source])
    }

    #[inline(never)]
    pub(super) fn fold_string(&mut self, op: Op, ty: TypeId, words: &[ValueId]) -> Option<ValueId> {
        if let Some(text) = self.store.text(words[0]) {
            self.spend(text.len() / 16);
        }
        Some(match op {
            Op::Interleave => self.interleave(words[0], words[1].as_symbol()?)?,
            Op::Subst => self.fold_subst(words)?,
            Op::Repr if !words[0].is_concrete() => return None,
            Op::Repr => self.compose(op, false, |store, text| {
                let mut printer = Printer::new(store, text).with_limit(MAX_STRING);
                match words[0].as_def() {
                    Some(def) => printer.record(def),
                    None => printer.value(words[0]),
                };
            }),
            Op::ToLower | Op::ToUpper => {
                let symbol = words[0].as_symbol()?;
                self.compose(op, false, |store, text| {
                    text.push_str(store.symbols.get(symbol));
                    if op == Op::ToLower { text.make_ascii_lowercase() } else { text.make_ascii_uppercase() }
                })
            }
            Op::Match => {
                let (subject, source) = (words[0].as_symbol()?, words[1].as_symbol()?);
                match self.pattern(source).map(|_| ()) {
                    Ok(()) => ValueId::bit(self.patterns[&source].is_match(self.name(subject))),
                    Err(message) => self.fault(ty, message),
                }
            }
            _ => self.substr_or_find(op, ty, words)?,
        })
    }

    fn substr_or_find(&mut self, op: Op, ty: TypeId, words: &[ValueId]) -> Option<ValueId> {
        let (store, last) = (&self.store, self.store.nodes.as_int(words[2])?);
        let bytes = to_bytes(store.text(words[0])?);
        let (start, needle) = match op {
            Op::Find => (last, to_bytes(store.text(words[1])?)),
            _ => (store.nodes.as_int(words[1])?, Default::default()),
        };
        let Some(rest) = usize::try_from(start).ok().and_then(|start| bytes.get(start..)) else {
            let (name, text, size) = (op.spelling(), store.brief(words[0]), bytes.len());
            return Some(
                self.fault(ty, format!("`!{name}` cannot start at {start} in {text}, whose size is {size}")),
            );
        };
        if op == Op::Find {
            let found = memmem::find(rest, &needle).map_or(-1, |at| start + at as i64);
            return Some(self.int(found));
        }
        let Ok(length) = usize::try_from(last) else {
            return Some(self.fault(ty, format!("`!substr` cannot take the negative length {last}")));
        };
        let part = from_bytes(&rest[..length.min(rest.len())]).into_owned();
        Some(self.compose(op, words[0].tag() == Tag::Code, |_, text| text.push_str(&part)))
    }

    fn interleave(&mut self, list: ValueId, separator: Symbol) -> Option<ValueId> {
        let (items, nodes) = (self.elements(list)?, &self.store.nodes);
        if !items.iter().all(|&item| item.as_symbol().is_some() || nodes.to_int(item).is_some()) {
            return None;
        }
        // As in llvm-tblgen, the first item has no say in whether the result is code.
        let is_code = items.iter().skip(1).any(|item| item.tag() == Tag::Code);
        self.spend(items.len());
        Some(self.compose(Op::Interleave, is_code, |store, text| {
            for (index, &item) in store.nodes.node(list).words.iter().enumerate() {
                text.push_str(if index == 0 { "" } else { store.symbols.get(separator) });
                match store.nodes.to_int(item) {
                    Some(number) => text.push_str(itoa::Buffer::new().format(number)),
                    None => text.push_str(store.text(item).unwrap_or_default()),
                }
                if text.len() > MAX_STRING {
                    break;
                }
            }
        }))
    }

    fn fold_subst(&mut self, words: &[ValueId]) -> Option<ValueId> {
        let &[target, replacement, subject] = words else { return None };
        if words.iter().all(|word| word.tag() == Tag::Def) {
            return Some(if subject == target { replacement } else { subject });
        }
        // The leaves of a dag are of all kinds, and one that is no def is not the target.
        if target.tag() == Tag::Def && subject.is_concrete() && subject.tag() != Tag::Def {
            return Some(subject);
        }
        let [target, replacement, subject] =
            [target.as_symbol()?, replacement.as_symbol()?, subject.as_symbol()?];
        let (needle, text) = (self.name(target), self.name(subject));
        let is_absent = !text.contains(needle) && needle.is_ascii();
        self.spend(text.len() / 16);
        if is_absent || target == Symbol::EMPTY {
            return Some(ValueId::string(subject));
        }
        Some(self.compose(Op::Subst, false, |store, text| {
            let [target, subject] = [target, subject].map(|symbol| to_bytes(store.symbols.get(symbol)));
            let mut done = 0;
            for at in memmem::find_iter(&subject, &target) {
                text.push_str(&from_bytes(&subject[done..at]));
                text.push_str(store.symbols.get(replacement));
                done = at + target.len();
                if text.len() > MAX_STRING {
                    break;
                }
            }
            text.push_str(&from_bytes(&subject[done..]));
        }))
    }
}
