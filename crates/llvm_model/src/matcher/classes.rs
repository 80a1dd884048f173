//! Match classes: the kinds of parsed operand, ordered so that a narrower one is tried first.

use std::cmp::Reverse;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use td_records::{Record, Value};
use td_source::{Result, bail, collect_all};

use super::forms::{Forms, intern};
use super::register_sets::RegisterSets;
use super::shape::Want;
use crate::Models;

/// In the order of the generated enumeration.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    #[default]
    Token,
    Registers,
    RegistersByMode,
    /// A def of `AsmOperandClass`.
    User,
}

#[derive(Default)]
#[doc(alias = "ClassInfo")]
pub struct Class<'r> {
    pub kind: Kind,
    /// A user class's `Name`, or that of the first record with exactly these registers. Empty for the others.
    pub name: String,
    /// For a set of registers: its place among them in dictionary order.
    pub set: usize,
    /// The token's text, or the names of the records behind the class.
    pub origin: String,
    pub def: Option<Record<'r>>,
    size: usize,
    /// The direct ones.
    supers: Vec<usize>,
    /// These four name hooks of the target's parser. Only a user class has any.
    pub predicate_method: String,
    pub render_method: String,
    pub parser_method: &'r str,
    /// The method that supplies an operand which is left out, if the class is optional.
    pub default_method: Option<String>,
    pub diagnostic_type: &'r str,
    pub diagnostic_text: &'r str,
}

impl<'r> Class<'r> {
    fn read_diagnostic(&mut self, def: Record<'r>, name: &'r str) -> Result<()> {
        self.diagnostic_type = def.optional_string("DiagnosticType")?.unwrap_or(self.diagnostic_type);
        self.diagnostic_text = def.optional_string("DiagnosticString")?.unwrap_or(self.diagnostic_text);
        if self.diagnostic_type.is_empty() && !self.diagnostic_text.is_empty() {
            self.diagnostic_type = name;
        }
        Ok(())
    }

    /// The first record that has exactly these registers names the class.
    fn add_origin(&mut self, name: &str) {
        if self.origin.is_empty() {
            self.name = name.into();
        } else {
            self.origin.push(',');
        }
        self.origin.push_str(name);
    }
}

/// A class's id is its index in `all`.
#[derive(Default)]
pub struct Classes<'r> {
    pub all: Vec<Class<'r>>,
    /// By register: its smallest class.
    pub of_register: Vec<Option<usize>>,
    of_token: Vec<usize>,
    /// For register classes and defs of `AsmOperandClass`.
    of_def: FxHashMap<Record<'r>, usize>,
}

impl<'r> Classes<'r> {
    pub(super) fn build(models: &Models<'r>, forms: &Forms) -> Result<Self> {
        let mut classes = Classes::default();
        classes.add_tokens(models, forms)?;
        classes.add_registers(models, forms)?;
        classes.add_user_classes(models)?;
        classes.sort()?;
        Ok(classes)
    }

    fn add_tokens(&mut self, models: &Models<'r>, forms: &Forms) -> Result<()> {
        let mut tokens = forms.tokens.clone();
        let aliases = collect_all(models.records().defs_of_optional("TokenAlias").into_iter().map(|def| {
            let (from, to) = (def.string("FromToken")?, def.string("ToToken")?);
            if from == to {
                bail!(def, "the token alias leads from \"{from}\" to itself");
            }
            Ok((def, intern(&mut tokens, from), intern(&mut tokens, to)))
        }))?;
        self.of_token = (0..tokens.len()).collect();
        self.all.extend(tokens.into_iter().map(|text| Class { origin: text, ..Class::default() }));
        for (def, from, to) in aliases {
            self.all[from].def.get_or_insert(def);
            self.all[from].supers.push(to);
        }
        Ok(())
    }

    fn add_registers(&mut self, models: &Models<'r>, forms: &Forms) -> Result<()> {
        let (registers, classes) = (models.registers()?, models.register_classes()?.all());
        let single = forms.fixed_registers.iter().map(std::slice::from_ref);
        let sets = RegisterSets::new(registers, classes.iter().map(|class| &class.members[..]).chain(single));
        let first = self.all.len();
        self.all.extend(sets.sizes().enumerate().map(|(index, size)| Class {
            kind: Kind::Registers,
            set: index,
            size,
            supers: sets.supersets[index].iter().map(|other| first + other).collect(),
            ..Class::default()
        }));
        self.of_register = sets.smallest.iter().map(|index| index.map(|index| first + index)).collect();
        for (class, def) in classes.iter().filter_map(|class| Some((class, class.def?))) {
            let id = first + sets.index(&class.members);
            self.all[id].add_origin(def.name());
            self.all[id].read_diagnostic(def, def.name())?;
            self.of_def.insert(def, id);
        }
        for &register in &forms.fixed_registers {
            self.all[first + sets.index(&[register])].add_origin(&registers[register].name);
        }
        for def in models.records().defs_of_optional("RegClassByHwMode") {
            self.of_def.insert(def, self.all.len());
            self.all.push(Class {
                kind: Kind::RegistersByMode,
                origin: def.name().into(),
                ..Class::default()
            });
        }
        Ok(())
    }

    fn add_user_classes(&mut self, models: &Models<'r>) -> Result<()> {
        let defs = models.records().defs_of("AsmOperandClass")?;
        self.of_def.extend(defs.iter().copied().zip(self.all.len()..));
        let classes = collect_all(defs.iter().map(|&def| {
            let name = def.string("Name")?;
            let method = |field, usual: String| {
                Result::<_>::Ok(def.optional_string(field)?.map_or(usual, str::to_owned))
            };
            let default_method = method("DefaultMethod", format!("default{name}Operands"))?;
            let supers =
                def.defs("SuperClasses")?.into_iter().filter_map(|other| self.of_def.get(&other).copied());
            let mut class = Class {
                kind: Kind::User,
                name: name.into(),
                origin: def.name().into(),
                def: Some(def),
                supers: supers.collect(),
                predicate_method: method("PredicateMethod", format!("is{name}"))?,
                render_method: method("RenderMethod", format!("add{name}Operands"))?,
                parser_method: def.optional_string("ParserMethod")?.unwrap_or(""),
                default_method: (def.optional_bit("IsOptional")? == Some(true)).then_some(default_method),
                ..Class::default()
            };
            class.read_diagnostic(def, name)?;
            Ok(class)
        }))?;
        self.all.extend(classes);
        Ok(())
    }

    /// The class that following each first superclass leads to, and how many steps that takes.
    fn root(&self, id: usize) -> Result<(&Class<'r>, usize)> {
        let (mut class, mut depth) = (&self.all[id], 0);
        while let Some(&parent) = class.supers.first() {
            (class, depth) = (&self.all[parent], depth + 1);
            if let Some(def) = class.def.filter(|_| depth > self.all.len()) {
                let through = if class.kind == Kind::Token { "token aliases" } else { "`SuperClasses`" };
                bail!(def, "the {through} of `{}` lead back to it", class.origin);
            }
        }
        Ok((class, depth))
    }

    fn sort(&mut self) -> Result<()> {
        let key = |(id, class): (usize, &Class)| {
            let bytes = |class: &Class| td_source::text::to_bytes(&class.origin).into_owned();
            let (family, depth, rank) = match class.kind {
                Kind::Token => (Vec::new(), self.root(id)?.1, 0),
                Kind::Registers => (Vec::new(), 0, class.size),
                Kind::RegistersByMode => (Vec::new(), 0, id),
                Kind::User => self.root(id).map(|(root, depth)| (bytes(root), depth, 0))?,
            };
            Ok((class.kind, family, Reverse(depth), rank, bytes(class), Reverse(id)))
        };
        let keys: Vec<_> = self.all.iter().enumerate().map(key).collect::<Result<_>>()?;
        let mut new_ids = vec![0; keys.len()];
        keys.into_iter()
            .sorted_unstable()
            .enumerate()
            .for_each(|(new, (.., Reverse(old)))| new_ids[old] = new);

        let sorted =
            std::mem::take(&mut self.all).into_iter().zip(&new_ids).sorted_unstable_by_key(|its| its.1);
        self.all = sorted.map(|(class, _)| class).collect();
        let supers = self.all.iter_mut().flat_map(|class| &mut class.supers);
        let ids = supers
            .chain(self.of_register.iter_mut().flatten())
            .chain(&mut self.of_token)
            .chain(self.of_def.values_mut());
        ids.for_each(|id| *id = new_ids[*id]);
        Ok(())
    }

    /// All of a class's superclasses, ascending.
    pub fn ancestors(&self, id: usize) -> Vec<usize> {
        let mut found: IndexSet<usize, rustc_hash::FxBuildHasher> =
            self.all[id].supers.iter().copied().collect();
        // Register sets list all theirs already.
        let mut next = if self.all[id].kind == Kind::Registers { found.len() } else { 0 };
        while let Some(&class) = found.get_index(next) {
            found.extend(&self.all[class].supers);
            next += 1;
        }
        found.into_iter().filter(|&other| other != id).sorted_unstable().collect()
    }

    /// By its index in [`Forms::tokens`].
    pub fn of_token(&self, token: usize) -> usize {
        self.of_token[token]
    }

    pub fn of_def(&self, def: Record<'r>) -> Option<usize> {
        self.of_def.get(&def).copied()
    }

    fn of_type(&self, def: Record<'r>) -> Result<usize> {
        let named_by = |field| self.of_def(def.get(field).and_then(Value::as_def)?);
        self.of_def(def).or_else(|| named_by("ParserMatchClass")).or_else(|| named_by("RegClass")).ok_or_else(
            || {
                let message = format!(
                    "the assembler cannot parse an operand of type `{def}`: it has no `ParserMatchClass`"
                );
                def.error(message).into()
            },
        )
    }

    /// By shape: the class of each parsed operand.
    pub(super) fn resolve(&self, forms: &Forms<'r>) -> Result<Vec<Vec<usize>>> {
        let mut of_types: FxHashMap<Record, usize> = FxHashMap::default();
        let mut class_of = |want: &Want<'r>| match *want {
            Want::Token(token) => Ok(self.of_token[token]),
            Want::Register(register) => {
                Ok(self.of_register[register.index()].expect("it has a set of its own"))
            }
            Want::Type(def) => match of_types.get(&def) {
                Some(&known) => Ok(known),
                None => self.of_type(def).inspect(|&class| _ = of_types.insert(def, class)),
            },
        };
        let resolved = forms.shapes.iter().enumerate().map(|(index, shape)| {
            shape.wants.iter().map(&mut class_of).collect::<Result<_>>().map_err(|error| {
                let user = forms.list.iter().find(|form| form.shape == index).map(|form| form.instruction);
                user.into_iter().fold(error, |error, user| {
                    error.note(user.span(), format!("`{user}` has such an operand"))
                })
            })
        });
        resolved.collect()
    }

    pub fn has_optional(&self) -> bool {
        self.all.iter().any(|class| class.default_method.is_some())
    }
}
