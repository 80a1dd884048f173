//! GlobalISel's match tables, judged by what the description says.

mod combiner_corrections;
mod llvm23;
mod meaning;
mod selector_corrections;
mod walk;

use std::collections::HashSet;

use crate::run::Folder;
use crate::wren::with;
use meaning::Description;

/// Gives Wren's fragments the fields that LLVM's have.
const FRAGMENT_FIELDS: &str = "class Asks { \
    list<int> AddressSpaces = ?; int MinAlignment = ?; ValueType MemoryVT = ?; ValueType ScalarMemoryVT = ?; \
    bit IsAnyExtLoad = ?; bit IsSignExtLoad = ?; bit IsAtomic = ?; bit HasNoUse = ?; bit IsAPInt = ?; \
    bit PredicateCodeUsesOperands = ?; code GISelLeafPredicateCode = ?; \
    bit IsAtomicOrderingMonotonic = ?; bit IsAtomicOrderingAcquire = ?; bit IsAtomicOrderingRelease = ?; \
    bit IsAtomicOrderingAcquireRelease = ?; bit IsAtomicOrderingSequentiallyConsistent = ?; \
    bit IsAtomicOrderingAcquireOrStronger = ?; bit IsAtomicOrderingReleaseOrStronger = ?; } \
    class Frag<dag operands, dag tree, code condition = \"\"> : PatFrag<operands, tree, condition>, Asks; \
    def asks_nothing : Frag<(ops node:$p), (ld node:$p)>; \
    def atomic_load : SDNode<\"ISD::ATOMIC_LOAD\", SDTypeProfile<1, 1, [SDTCisPtrTy<1>]>, \
                             [SDNPHasChain, SDNPMayLoad, SDNPMemOperand]>; \
    def : GINodeEquiv<G_LOAD, atomic_load> { let CheckMMOIsAtomic = 1; \
      Instruction IfFloatingPoint = ?; Instruction IfConvergent = ?; \
      Instruction IfSignExtend = ?; Instruction IfZeroExtend = ?; }";

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }
}

/// The number of rules in a selector's or a combiner's file, and their faults.
/// `pattern` gives a rule's meaning from its comment, if that is known.
fn judge(
    file: &str,
    description: &Description,
    pattern: impl Fn(&str) -> Option<String>,
) -> (usize, Vec<String>) {
    let (mut count, mut faults) = (0, Vec::new());
    walk::walk(file, &mut |path| {
        let against_meaning = pattern(&path.description).map(|it| meaning::faults(description, &path, &it));
        let found = path.faults.iter().chain(against_meaning.iter().flatten());
        faults.extend(found.map(|fault| format!("{fault}: {}", path.description)));
        count += 1;
    });
    (count, faults)
}

fn own_pattern(comment: &str) -> Option<String> {
    comment.contains(" => ").then(|| comment.into())
}

/// Fragments named `access0` and so on, each of which asks several things of a load.
fn random_accesses(random: &mut Random, count: usize) -> String {
    let fragment = |number| {
        let (node, own) = match random.below(3) {
            0 => ("atomic_load", ["IsAtomicOrderingAcquire = 1", "IsAtomicOrderingReleaseOrStronger = 0"]),
            _ => ("ld", ["IsUnindexed = 1", "IsUnindexed = 1, HasOneUse = 1"]),
        };
        let fields = [
            if node == "ld" { "IsLoad = 1" } else { "IsAtomic = 1" },
            random.pick(&own),
            random.pick(&["", "AddressSpaces = [1]", "AddressSpaces = [1, 3]"]),
            random.pick(&["", "MinAlignment = 4", "MinAlignment = 16"]),
            random.pick(&["", "IsNonExtLoad = 1", "IsAnyExtLoad = 1", "IsAnyExtLoad = 1, MemoryVT = i16"]),
        ];
        let fields: Vec<&str> = fields.into_iter().filter(|field| !field.is_empty()).collect();
        format!("let {} in def access{number} : Frag<(ops node:$p), ({node} node:$p)>;\n", fields.join(", "))
    };
    (0..count).map(fragment).collect()
}

/// Adds the names that the tree binds to `names`.
fn random_source(random: &mut Random, depth: usize, names: &mut Vec<&'static str>) -> String {
    if depth == 0 || depth < 2 && random.below(3) == 0 {
        let name = random.pick(&["a", "b", "c", "d"]);
        names.push(name);
        return match random.below(8) {
            0 => format!("(i32 (access{} GPR:${name}))", random.below(12)),
            1 => format!("(shl GPR:${name}, {})", random.pick(&["1", "-200"])),
            _ => format!("GPR:${name}"),
        };
    }
    let operator = random.pick(&["sub", "shl", "xor", "checked", "checked_pair"]);
    let count = 2 + usize::from(operator == "checked_pair");
    let operands: Vec<String> = (0..count).map(|_| random_source(random, depth - 1, names)).collect();
    format!("({operator} {})", operands.join(", "))
}

fn random_patterns(random: &mut Random) -> String {
    let mut text = format!(
        "{FRAGMENT_FIELDS}
         let PredicateCodeUsesOperands = 1, GISelPredicateCode = \"return fits(Operands);\" in {{
           def checked : Frag<(ops node:$x, node:$y), (shl node:$x, node:$y), \"return true;\">;
           def checked_pair : Frag<(ops node:$x, node:$y, node:$z), (sub (shl node:$x, node:$y), node:$z),
                                   \"return true;\">;
         }}
         def NEW : RegisterForm<0x70, \"new\"> {{ let mayLoad = 1; let hasSideEffects = 0; }}
         {}",
        random_accesses(random, 12)
    );
    for _ in 0..60 {
        let mut names = Vec::new();
        let source = random_source(random, 2, &mut names);
        let mut result = format!("${}", random.pick(&names));
        for name in names {
            result = if random.below(2) == 0 {
                format!("(NEW {result}, ${name})")
            } else {
                format!("(NEW ${name}, {result})")
            };
        }
        text += &format!("def : Pat<(i32 {source}), {result}>;\n");
    }
    text
}

#[test]
fn selector_rules_keep_every_test_and_build_from_the_named_operands() {
    for seed in 0..6 {
        let additions = random_patterns(&mut Random(seed));
        let description = Description::read(|call| with(call, &additions).output());
        for flags in ["", "-optimize-match-table=false", "--llvm=23", "--llvm=23 -gisel-extended-llt"] {
            let file = with(&format!("-gen-global-isel {flags}"), &additions).output();
            let (count, faults) = judge(&file, &description, own_pattern);
            assert!(count >= 80, "only {count} rules for seed {seed}");
            assert_eq!(faults, [""; 0], "seed {seed}");
        }
    }
}

/// Adds the instructions that define `$name` to `list`. Returns the tree in the notation of a selector's comments.
fn random_match(
    random: &mut Random,
    name: &str,
    list: &mut Vec<String>,
    names: &mut Vec<&'static str>,
) -> String {
    let (mut operands, mut trees) = (Vec::new(), Vec::new());
    for side in ["l", "r"] {
        let (operand, tree) = match random.below(6) {
            0..=2 if name.len() < 3 => {
                let inner = format!("{name}{side}");
                (format!("${inner}"), random_match(random, &inner, list, names))
            }
            3 if !names.is_empty() => ("7".into(), "7".into()),
            _ => {
                let name = random.pick(&["a", "b"]);
                names.push(name);
                (format!("${name}"), format!("?:${name}"))
            }
        };
        operands.push(operand);
        trees.push(tree);
    }
    let opcode = if name.len() == 1 { "G_AND" } else { random.pick(&["G_OR", "G_XOR"]) };
    list.push(format!("({opcode} ${name}, {})", operands.join(", ")));
    format!("({opcode}:i32 {})", trees.join(", "))
}

#[test]
fn combine_rules_keep_every_test_and_read_only_what_is_recorded() {
    for seed in 0..40 {
        let (random, mut text, mut patterns) = (&mut Random(seed), String::new(), Vec::new());
        for number in 0..8 {
            let (mut list, mut names) = (Vec::new(), Vec::new());
            let source = random_match(random, "d", &mut list, &mut names);
            let (a, b) = (random.pick(&names), random.pick(&names));
            list.extend((seed % 2 == 0).then(|| format!("[{{ return isOdd(${{{}}}); }}]", names[0])));
            let (list, result) = (list.join(", "), format!("(G_SUB $d, ${a}, ${b})"));
            text += &format!(
                "def rule{number} : GICombineRule<(defs root:$d), (match {list}), (apply {result})>;\n"
            );
            patterns.push(format!("{source} => (G_SUB ?:${a}, ?:${b})"));
        }
        text +=
            "def Test : GICombiner<\"TestImpl\", !foreach(at, !range(8), !cast<GICombine>(\"rule\" # at))>;";
        let pattern = |comment: &str| Some(patterns[comment[4..].parse::<usize>().unwrap()].clone());
        for release in [22, 23] {
            let file =
                with(&format!("-gen-global-isel-combiner -combiners=Test --llvm={release}"), &text).output();
            assert_eq!(judge(&file, &Description::default(), pattern), (8, Vec::new()), "seed {seed}");
        }
    }
}

#[test]
fn a_damaged_table_is_found_out() {
    let description = Description::read(|call| with(call, FRAGMENT_FIELDS).output());
    let file = with("-gen-global-isel", "").output();
    let faults = |old: &str, new: &str| {
        let found = judge(&file.replace(old, new), &description, own_pattern).1;
        found.iter().map(|fault| fault.split(' ').next().unwrap().to_owned()).collect::<HashSet<_>>()
    };
    assert!(faults("", "").is_empty());
    assert!(faults("GIM_RecordInsn, /*As*/1", "GIM_RecordInsn, /*As*/3").contains("reads"));
    assert!(faults("GIR_RootToRootCopy, /*Op*/1", "GIR_RootToRootCopy, /*Op*/2").contains("builds"));
    assert!(faults("I64_Predicate_signed16),", "I64_Predicate_unsigned16),").contains("lacks"));
    assert!(faults("SizeEqualToLLT", "SizeLessThanLLT").contains("takes"));
}

/// `TDFORGE_DESCRIPTION` holds a description's `-I` flags and file, and `TDFORGE_TABLES` the files generated from it.
#[test]
#[ignore = "needs a target of LLVM"]
fn tables_of_a_real_target() {
    let variable = |name| std::env::var(name).unwrap_or_else(|_| panic!("set {name}"));
    let arguments = variable("TDFORGE_DESCRIPTION");
    let description = Description::read(|call| Folder::new().run(&format!("{call} {arguments}")).output());
    let mut faults = Vec::new();
    for path in shlex::split(&variable("TDFORGE_TABLES")).unwrap() {
        let (count, found) = judge(&std::fs::read_to_string(&path).unwrap(), &description, own_pattern);
        println!("{path}: {count} rules, {} faults", found.len());
        faults.extend(found);
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
