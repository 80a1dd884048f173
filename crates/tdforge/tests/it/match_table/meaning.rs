//! Compares one path through a match table with what its pattern says.

use std::collections::HashMap;

use serde_json::Value as Json;

use super::walk::{Built, Fact, Path, Value};

/// A pattern in the notation of the table's comments, such as `(ld:i32 GPR:$p)<load>:$value`.
#[derive(Default, PartialEq)]
pub struct Tree {
    word: String,
    is_leaf: bool,
    types: Vec<String>,
    children: Vec<Tree>,
    fragments: Vec<String>,
    name: String,
}

impl Tree {
    fn parse(text: &mut &str) -> Tree {
        let eat =
            |text: &mut &str, prefix: &str| text.strip_prefix(prefix).map(|rest| *text = rest).is_some();
        let word = |text: &mut &str| {
            let (word, rest) = text.split_at(text.find([' ', ',', ':', '<', '>', ')']).unwrap_or(text.len()));
            *text = rest;
            word.to_owned()
        };
        let mut tree = Tree { is_leaf: !eat(text, "("), word: word(text), ..Tree::default() };
        while !tree.is_leaf && !eat(text, ")") {
            if eat(text, ":") {
                tree.types.push(word(text));
            } else {
                assert!(eat(text, ", ") || eat(text, " "), "unexpected `{text}`");
                tree.children.push(Tree::parse(text));
            }
        }
        while eat(text, "<") {
            tree.fragments.push(word(text));
            eat(text, ">");
        }
        tree.name.extend(eat(text, ":$").then(|| word(text)));
        tree
    }

    /// As the table spells it.
    fn number(&self) -> Option<String> {
        self.word.parse::<i64>().ok().map(|number| (number as u64).to_string())
    }
}

/// The defs that patterns mention, as `tdforge query` gives them.
#[derive(Default)]
pub struct Description {
    fragments: HashMap<String, Json>,
    complex_patterns: HashMap<String, Json>,
    transforms: HashMap<String, Json>,
    types: HashMap<String, Json>,
    equivalents: HashMap<String, Json>,
}

impl Description {
    /// `run` gives the output of tdforge on the description.
    pub fn read(run: impl Fn(&str) -> String) -> Description {
        let query = |class: &str, fields: &[&str]| -> HashMap<String, Json> {
            let answer = run(&format!("query --class {class} --fields {} --format json", fields.join(",")));
            let answer: Json = serde_json::from_str(&answer).unwrap();
            let defs = answer["defs"].as_array().unwrap().iter();
            defs.map(|def| (def["name"].as_str().unwrap().into(), def["fields"].clone())).collect()
        };
        let orderings = ORDERINGS[2..].iter().chain(&["AcquireOrStronger", "ReleaseOrStronger"]);
        let orderings: String = orderings.map(|name| format!(",IsAtomicOrdering{name}")).collect();
        let fields = [
            "Operands,Fragments,PredicateCode,GISelPredicateCode,GISelLeafPredicateCode,ImmediateCode",
            "PredicateCodeUsesOperands,HasOneUse,HasNoUse,IsLoad,IsStore,IsAtomic,IsNonExtLoad,IsAnyExtLoad",
            &format!("IsTruncStore,MemoryVT,ScalarMemoryVT,AddressSpaces,MinAlignment{orderings}"),
        ];
        // Older releases lack the last two fields.
        let converts = run("query --class GenericInstruction --format json").contains("\"G_FPEXTLOAD\"");
        let generics =
            ["Node,I,IfFloatingPoint,IfConvergent,IfSignExtend,IfZeroExtend", "IfFPExtend,IfFPTrunc"];
        let equivalents = query("GINodeEquiv", &generics[..1 + usize::from(converts)]);
        Description {
            fragments: query("PatFrags", &fields),
            complex_patterns: query("ComplexPattern", &["NumOperands"]),
            transforms: query("SDNodeXForm", &["Opcode"]),
            types: query("ValueType", &["Size,isFP"]),
            equivalents: equivalents
                .into_values()
                .map(|it| (it["Node"]["def"].as_str().unwrap().into(), it))
                .collect(),
        }
    }

    fn size(&self, ty: &Json) -> Option<u64> {
        self.types[ty["def"].as_str()?]["Size"].as_u64()
    }
}

const ORDERINGS: [&str; 7] =
    ["NotAtomic", "Unordered", "Monotonic", "Acquire", "Release", "AcquireRelease", "SequentiallyConsistent"];

fn is_at_least(ordering: &str, limit: &str) -> bool {
    let position = |name| ORDERINGS.iter().position(|&it| it == name).unwrap();
    position(ordering) >= position(limit) && (ordering, limit) != ("Release", "Acquire")
}

fn has_code(fragment: &Json, field: &str) -> bool {
    fragment[field].as_str().is_some_and(|code| !code.is_empty())
}

struct Comparison<'a> {
    description: &'a Description,
    path: &'a Path,
    /// The paths that have each name; for a part of a complex pattern, `PATH#PART`.
    names: HashMap<&'a str, Vec<String>>,
    first_uses: HashMap<&'a str, &'a Tree>,
    faults: Vec<String>,
}

/// How a path falls short of `pattern`, which has the form `SOURCE => RESULT`.
pub fn faults(description: &Description, path: &Path, pattern: &str) -> Vec<String> {
    let (mut source, mut result) = pattern.split_once(" => ").unwrap();
    let (source, result) = (Tree::parse(&mut source), Tree::parse(&mut result));
    let (names, first_uses) = Default::default();
    let mut comparison = Comparison { description, path, names, first_uses, faults: Vec::new() };
    let own_path = if source.word == "blockaddress" { "/1" } else { "" };
    comparison.names.entry(&source.name).or_default().push(own_path.into());
    comparison.instruction(&source, "");
    comparison.result(&source, &result);
    comparison.faults
}

impl<'a> Comparison<'a> {
    fn facts(&self, kind: &'a str, at: &str) -> impl Iterator<Item = &'a Fact> + use<'a> {
        let at = at.to_owned();
        self.path.facts.iter().filter(move |fact| fact.kind.ends_with(kind) && fact.path == at)
    }

    /// There must be a check of this kind, with a first argument that ends so.
    fn require(&mut self, kind: &'a str, at: &str, ending: &str) {
        if !self
            .facts(kind, at)
            .any(|fact| fact.arguments.first().map_or("", String::as_str).ends_with(ending))
        {
            self.faults.push(format!("lacks the test {kind} {ending} on `{at}`"));
        }
    }

    fn instruction(&mut self, node: &'a Tree, at: &str) {
        if let Some(number) = node.number() {
            return self.require("LiteralInt", "/1", &number);
        }
        // A switch knows its opcodes only by number.
        let opcode =
            self.facts("Opcode", at).next().map(|fact| fact.arguments[0].rsplit("::").next().unwrap());
        let equivalent = self.description.equivalents.get(&node.word).and_then(Json::as_object);
        let is_right =
            |opcode: &str| equivalent.is_none_or(|it| it.values().any(|generic| generic["def"] == opcode));
        if !opcode.is_some_and(|opcode| opcode.parse::<u32>().is_ok() || is_right(opcode)) {
            self.faults.push(format!("lacks the opcode of `{}` on `{at}`", node.word));
        }
        self.fragments(node, at);
        let (mut children, mut first) = (node.children.iter(), node.types.len());
        if node.word.starts_with("int_") {
            self.require("IntrinsicID", &format!("{at}/{first}"), &node.word[4..]);
            first += 1;
        } else if self.facts("CmpPredicate", &format!("{at}/{first}")).next().is_some() {
            children.next_back();
            first += 1;
        }
        if self.drops_width(node, at) {
            let width = children.next_back().and_then(|it| self.description.types[&it.word]["Size"].as_u64());
            let is_result_width = |size: u64| {
                width.is_some_and(|width| width == size || node.types[0].ends_with(&format!("i{width}")))
            };
            if !self.value_size(node, at).is_some_and(is_result_width) {
                self.faults.push(format!("saturates `{at}` to another width"));
            }
        }
        children.zip(first..).for_each(|(child, index)| self.operand(child, &format!("{at}/{index}")));
    }

    /// Whether the node is a saturating conversion, and its width is no operand of the instruction.
    fn drops_width(&self, node: &Tree, at: &str) -> bool {
        node.word.ends_with("int_sat") && self.facts("LiteralInt", &format!("{at}/2")).next().is_none()
    }

    fn name(&mut self, name: &'a str, at: String) {
        let earlier = self.names.entry(name).or_default().clone();
        let is_compared = self.facts("IsSameOperand", &at).any(|fact| earlier.contains(&fact.arguments[0]));
        if !name.is_empty() && !earlier.is_empty() && !is_compared {
            self.faults.push(format!("does not compare the uses of `${name}`"));
        }
        self.names.entry(name).or_default().push(at);
    }

    fn operand(&mut self, node: &'a Tree, at: &str) {
        self.name(&node.name, at.into());
        let is_repeat = self.facts("IsSameOperand", at).next().is_some();
        let first_use = *self.first_uses.entry(&node.name).or_insert(node);
        let is_complex = self.description.complex_patterns.contains_key(&node.word);
        if is_repeat && (first_use == node || is_complex && !node.is_leaf) {
            return;
        } else if is_complex {
            self.require("ComplexPattern", at, "");
            node.children
                .iter()
                .enumerate()
                .for_each(|(part, it)| self.name(&it.name, format!("{at}#{part}")));
        } else if let Some(number) = node.number() {
            self.require("Int", at, &number);
        } else if matches!(node.word.as_str(), "timm" | "bb") {
            self.require(if node.word == "bb" { "IsMBB" } else { "IsImm" }, at, "");
        } else if let Some(bits) = node.word.strip_prefix("immAll").and_then(|rest| rest.strip_suffix('V')) {
            self.require(if bits == "Ones" { "AllOnes" } else { "AllZeros" }, at, "");
        } else if !node.is_leaf {
            return self.instruction(node, at);
        }
        self.fragments(node, at);
    }

    fn fragments(&mut self, node: &Tree, at: &str) {
        for name in &node.fragments {
            let fragment =
                self.description.fragments.get(name).unwrap_or_else(|| panic!("`{name}` is no fragment"));
            let has_gisel_code =
                has_code(fragment, "GISelPredicateCode") || has_code(fragment, "GISelLeafPredicateCode");
            if has_gisel_code || has_code(fragment, "PredicateCode") || has_code(fragment, "ImmediateCode") {
                self.require("Predicate", at, &format!("_Predicate_{name}"));
            }
            for test in ["HasOneUse", "HasNoUse"].into_iter().filter(|&test| fragment[test] == 1) {
                self.require(test, at, "");
            }
            if fragment["PredicateCodeUsesOperands"] == 1 {
                self.operand_slots(name, at);
            }
            if ["IsLoad", "IsStore", "IsAtomic"].iter().any(|&field| fragment[field] == 1) {
                self.access(name, node, at);
            }
        }
    }

    /// Each slot must hold its own operand of this node, at least as deep as the fragment has that parameter.
    fn operand_slots(&mut self, name: &str, at: &str) {
        fn depth_of(parameter: &Json, dag: &Json) -> Option<usize> {
            let depth = |it: &Json| {
                if it[1] == *parameter { Some(1) } else { Some(depth_of(parameter, &it[0])? + 1) }
            };
            dag["args"].as_array()?.iter().find_map(depth)
        }
        let fragment = &self.description.fragments[name];
        let call = self.facts("CxxInsnPredicate", at).find(|fact| fact.arguments[0].ends_with(name));
        let slots = call.map_or(&[][..], |fact| &fact.arguments[1..]);
        for (slot, (parameter, held)) in
            fragment["Operands"]["args"].as_array().unwrap().iter().zip(slots).enumerate()
        {
            let depth = held.strip_prefix(at).map(|rest| rest.matches('/').count());
            let mut alternatives = fragment["Fragments"].as_array().unwrap().iter();
            if slots[..slot].contains(held) || !alternatives.any(|dag| depth_of(&parameter[1], dag) <= depth)
            {
                self.faults.push(format!("runs `{name}` with `{held}` in slot {slot}"));
            }
        }
    }

    /// Tries each property of a memory access: no value may pass the table's checks but fail the fragment.
    fn access(&mut self, name: &str, node: &Tree, at: &str) {
        let (description, fragment) = (self.description, &self.description.fragments[name]);
        let checks = |kind| self.facts(kind, at).map(|fact| &fact.arguments);
        let number = |text: &String| text.parse::<u64>().unwrap();
        let mut wrong = Vec::new();

        let spaces = fragment["AddressSpaces"].as_array().filter(|spaces| !spaces.is_empty());
        let passes =
            |space: &u64| checks("AddressSpace").all(|it| it[2..].iter().any(|it| number(it) == *space));
        let space =
            (0..16).filter(passes).find(|&space| spaces.is_some_and(|it| !it.contains(&space.into())));
        wrong.extend(space.map(|space| format!("address space {space}")));

        let alignment = checks("MemoryAlignment").map(|it| number(&it[1])).max().unwrap_or(1);
        let is_too_low = alignment < fragment["MinAlignment"].as_u64().unwrap_or(0);
        wrong.extend(is_too_low.then(|| format!("alignment {alignment}")));

        for ordering in ORDERINGS {
            let limits = |kind| checks(kind).map(|it| it[0].rsplit("::").next().unwrap());
            let passes = limits("AtomicOrdering").all(|limit| ordering == limit)
                && limits("OrStrongerThan").all(|limit| is_at_least(ordering, limit))
                && limits("WeakerThan").all(|limit| ordering != limit && is_at_least(limit, ordering));
            let field = |name: &str| fragment[format!("IsAtomicOrdering{name}")].as_u64();
            let is_excluded = ORDERINGS.iter().any(|&it| it != ordering && field(it) == Some(1))
                || ["Acquire", "Release"].iter().any(|limit| {
                    field(&format!("{limit}OrStronger"))
                        .is_some_and(|it| (it == 1) != is_at_least(ordering, limit))
                });
            wrong.extend((passes && is_excluded).then(|| format!("ordering {ordering}")));
        }

        let value_size = self.value_size(node, at).unwrap_or(0);
        let in_memory =
            description.size(&fragment["MemoryVT"]).or(description.size(&fragment["ScalarMemoryVT"]));
        let is_narrow = fragment["IsAnyExtLoad"] == 1 || fragment["IsTruncStore"] == 1;
        let is_whole = fragment["IsNonExtLoad"] == 1 || fragment["IsTruncStore"] == 0;
        // Other atomic operations are taken to be as wide as their value, unless the table asks.
        let is_plain = ["ld", "st", "atomic_load", "atomic_store"].contains(&node.word.as_str());
        let can_vary = value_size >= 8 && (is_plain || checks("MemorySizeEqualTo").next().is_some());
        for size in [8, 16, 32, 64, value_size].into_iter().filter(|&size| can_vary && size <= value_size) {
            let passes = checks("MemorySizeEqualTo").all(|it| number(&it[1]) * 8 == size)
                && checks("MemorySizeEqualToLLT").all(|_| size == value_size)
                && checks("MemorySizeLessThanLLT").all(|_| size < value_size);
            let is_excluded = in_memory.is_some_and(|bits| bits.next_multiple_of(8) != size)
                || is_whole && size != value_size
                || is_narrow && size == value_size;
            wrong.extend((passes && is_excluded).then(|| format!("{size} of {value_size} bits")));
        }
        let is_float =
            fragment["MemoryVT"]["def"].as_str().is_some_and(|ty| description.types[ty]["isFP"] == 1);
        // A switch's opcode is only a number, so there the description must have a converting instruction.
        let opcode = self.facts("Opcode", at).next().map_or("", |fact| &fact.arguments[0]);
        let has_converting = |it: &Json| !it["IfFPExtend"].is_null() || !it["IfFPTrunc"].is_null();
        let converts = opcode.contains("G_FP")
            || opcode.parse::<u32>().is_ok()
                && description.equivalents.get(&node.word).is_some_and(has_converting);
        wrong.extend(
            (is_float && is_plain && !converts && in_memory < Some(value_size))
                .then(|| "a float's raw bits".into()),
        );
        self.faults.extend(wrong.iter().map(|what| format!("takes {what} for `{name}`")));
    }

    /// In bits, of what is loaded or stored.
    fn value_size(&self, node: &Tree, at: &str) -> Option<u64> {
        if let Some(ty) = node.types.first() {
            return self.description.types[ty]["Size"].as_u64();
        }
        let ty = self.facts("Type", &format!("{at}/0")).next()?.arguments[0].strip_prefix("GILLT_")?;
        let (shape, size) = ty.split_at(ty.rfind(char::is_alphabetic)? + 1);
        let shape = shape.trim_end_matches(char::is_alphabetic);
        Some(
            size.parse::<u64>().ok()?
                * shape.strip_prefix('v').map_or(Some(1), |count| count.parse().ok())?,
        )
    }

    /// The result's instructions, names and numbers must be built in order, with only default operands among them.
    fn result(&mut self, source: &Tree, result: &Tree) {
        let Some((_, root)) = self.path.built.iter().find(|built| built.0 == "0") else {
            return self.faults.push("builds nothing".into());
        };
        let mut root = root.clone();
        if root.keeps_operands {
            let has_extra = source.word.starts_with("int_") || source.word == "blockaddress";
            let count = source.types.len() + source.children.len() + usize::from(has_extra)
                - usize::from(self.drops_width(source, ""));
            root.operands = (0..count).map(|index| Value::Matched(format!("/{index}"))).collect();
        }
        let outputs: Vec<String> =
            (0..source.types.len().max(source.is_leaf.into())).map(|index| format!("/{index}")).collect();
        root.operands.retain(|value| !matches!(value, Value::Matched(path) if outputs.contains(path)));
        let (mut wanted, mut built) = (Vec::new(), Vec::new());
        wanted_words(self.description, result, &mut wanted);
        self.built_words(&root, &mut built);
        let mut missing = wanted.iter().peekable();
        for word in &built {
            let is_next = |next: &&String| match next.strip_prefix('$') {
                Some(name) => {
                    self.names.get(name).is_some_and(|paths| paths.iter().any(|it| *word == format!("${it}")))
                }
                None => *next == word,
            };
            if missing.next_if(is_next).is_none() && word.starts_with('$') {
                return self.faults.push(format!("builds {built:?} for {wanted:?}"));
            }
        }
        self.faults.extend(missing.next().map(|_| format!("builds {built:?} for {wanted:?}")));
    }

    fn built_words(&self, built: &Built, words: &mut Vec<String>) {
        words.push(built.opcode.clone());
        for operand in &built.operands {
            match operand {
                Value::Matched(path) => words.push(format!("${path}")),
                Value::Part(path, part) => words.push(format!("${path}#{part}")),
                Value::Fixed(word) => words.push(word.clone()),
                Value::Temporary(register) => {
                    let defining =
                        self.path.built.iter().filter(|it| it.1.defined_temporaries.contains(register));
                    defining.for_each(|it| self.built_words(&it.1, words));
                }
            }
        }
        words.push(")".into());
    }
}

fn wanted_words(description: &Description, node: &Tree, words: &mut Vec<String>) {
    let is_instruction = !node.is_leaf && !description.transforms.contains_key(&node.word);
    if !node.name.is_empty() {
        words.push(format!("${}", node.name));
    } else if is_instruction {
        let is_copy = matches!(node.word.as_str(), "COPY_TO_REGCLASS" | "EXTRACT_SUBREG");
        words.push(if is_copy { "COPY".into() } else { node.word.clone() });
        node.children.iter().for_each(|child| wanted_words(description, child, words));
        words.push(")".into());
    } else {
        words.extend(node.number());
        node.children.iter().for_each(|child| wanted_words(description, child, words));
    }
}
