//! The parts that Flang and Clang include.

use cpp_writer::{CppWriter, LiteralBody, default_macro, w, wln};
use itertools::Itertools;
use td_source::{Result, collect_all};

use super::model::{CLAUSE_LISTS, Item, Language};

pub(super) fn write(out: &mut CppWriter, language: &Language) -> Result<()> {
    let flang = Names {
        front_end: "FLANG",
        namespace: "llvm",
        directives: language
            .directives
            .iter()
            .map(|it| format!("{}Directive::{}", language.scope, it.enumerator))
            .collect(),
        clauses: language.clauses.iter().map(|it| format!("Clause::{}", it.enumerator)).collect(),
    };
    write_clause_sets(out, language, &flang)?;
    write_flang_clauses(out, language)?;
    if language.name == "OpenACC" {
        write_clause_sets(out, language, &clang_openacc_names(language)?)?;
    }
    out.section("GEN_CLANG_CLAUSE_CLASS", |out| write_clang_classes(out, language))
}

/// What a front end calls each directive and clause.
struct Names {
    front_end: &'static str,
    namespace: &'static str,
    directives: Vec<String>,
    clauses: Vec<String>,
}

fn clang_openacc_names(language: &Language) -> Result<Names> {
    let directive = |it: &Item| match it.spelling {
        "unknown" => "clang::OpenACCDirectiveKind::Invalid".into(),
        _ => format!("clang::OpenACCDirectiveKind::{}", it.camel_case(&[' ', '_'])),
    };
    let clause = |it: &Item| match it.def.string("clangAccSpelling")? {
        "" => Ok(format!("OpenACCClauseKind::{}", it.camel_case(&['_']))),
        name => Ok(format!("OpenACCClauseKind::{name}")),
    };
    Ok(Names {
        front_end: "CLANG",
        namespace: "clang",
        directives: language.directives.iter().map(directive).collect(),
        clauses: collect_all(language.clauses.iter().map(clause))?,
    })
}

fn write_clause_sets(out: &mut CppWriter, language: &Language, names: &Names) -> Result<()> {
    let set_class = language.def.string("clauseEnumSetClass")?;
    let namespace = format!("{}::{}", names.namespace, language.namespace);
    let namespace = namespace.trim_end_matches("::");
    out.section(&format!("GEN_{}_DIRECTIVE_CLAUSE_SETS", names.front_end), |out| {
        out.namespace(namespace, |out| {
            for (directive, lists) in language.directives.iter().zip(&language.uses) {
                for (field, list) in CLAUSE_LISTS.iter().zip(lists) {
                    wln!(out, "static {set_class} {field}_{} {{", directive.enumerator);
                    list.iter().for_each(|it| wln!(out, "  {},", names.clauses[it.clause]));
                    wln!(out, "}};");
                }
            }
        });
    });
    out.section(&format!("GEN_{}_DIRECTIVE_CLAUSE_MAP", names.front_end), |out| {
        wln!(out, "{{");
        for (directive, name) in language.directives.iter().zip(&names.directives) {
            wln!(out, "  {{{name}, {{");
            CLAUSE_LISTS
                .iter()
                .for_each(|field| wln!(out, "    {namespace}::{field}_{},", directive.enumerator));
            wln!(out, "  }}}},");
        }
        wln!(out, "}}");
    });
    Ok(())
}

/// A clause as a node of Flang's parse tree.
struct Node<'a> {
    clause: &'a Item<'a>,
    class: String,
    /// The class of its argument; empty if it takes none.
    argument: &'a str,
    optional: bool,
    list: bool,
}

impl<'a> Node<'a> {
    fn read(clause: &'a Item<'a>) -> Result<Self> {
        let (def, class) = (clause.def, clause.camel_case(&['_']));
        let (optional, list) = (def.bit("isValueOptional")?, def.bit("isValueList")?);
        Ok(Node { clause, class, argument: def.string("flangClass")?, optional, list })
    }

    fn write_class(&self, out: &mut CppWriter) {
        let wrap = |wanted: bool, template: &str, ty: String| {
            if wanted { format!("std::{template}<{ty}>") } else { ty }
        };
        match self.argument {
            "" => wln!(out, "EMPTY_CLASS({});", self.class),
            ty => {
                let ty = wrap(self.optional, "optional", wrap(self.list, "list", ty.into()));
                wln!(out, "WRAPPER_CLASS({}, {ty});", self.class);
            }
        }
    }

    fn write_unparser(&self, out: &mut CppWriter, base: &str) -> Result<()> {
        let (def, class) = (self.clause.def, &self.class);
        if def.bit("skipFlangUnparser")? {
            return Ok(());
        }
        let word = format!("Word(\"{}\");", LiteralBody(&self.clause.spelling.to_ascii_uppercase()));
        if self.argument.is_empty() {
            wln!(out, "void Before(const {base}::{class} &) {{ {word} }}");
            return Ok(());
        }
        wln!(out, "void Unparse(const {base}::{class} &x) {{\n  {word}");
        let walk = if self.list { "Walk(x.v, \",\");" } else { "Walk(x.v);" };
        match (self.optional, LiteralBody(def.string("defaultValue")?)) {
            (true, LiteralBody("")) => wln!(out, "  Walk(\"(\", x.v, \")\");"),
            (true, default) => {
                wln!(out, "  Put(\"(\");\n  if (x.v.has_value())\n    {walk}");
                wln!(out, "  else\n    Put(\"{default}\");\n  Put(\")\");");
            }
            (false, _) => wln!(out, "  Put(\"(\");\n  {walk}\n  Put(\")\");"),
        }
        wln!(out, "}}");
        Ok(())
    }

    fn argument_parser(&self) -> Result<String> {
        let value = match self.argument {
            "" => return Ok(String::new()),
            "Name" => "name".into(),
            ty @ ("ScalarIntConstantExpr" | "ScalarIntExpr" | "ScalarExpr" | "ScalarLogicalExpr") => {
                format!("s{}", &ty[1..])
            }
            ty => format!("Parser<{ty}>{{}}"),
        };
        let def = self.clause.def;
        let item = match LiteralBody(def.string("prefix")?) {
            LiteralBody("") => value,
            prefix if def.bit("isPrefixOptional")? => format!("\"{prefix}:\" >> {value} || {value}"),
            prefix => format!("\"{prefix}:\" >> {value}"),
        };
        let wrap = |inner: String, (wanted, name): (bool, &str)| {
            if wanted { format!("{name}({inner})") } else { inner }
        };
        Ok([(self.list, "nonemptyList"), (true, "parenthesized"), (self.optional, "maybe")]
            .into_iter()
            .fold(item, wrap))
    }
}

fn write_flang_clauses(out: &mut CppWriter, language: &Language) -> Result<()> {
    let base = language.def.string("flangClauseBaseClass")?;
    let nodes = collect_all(language.clauses.iter().map(Node::read))?;
    let classes = || nodes.iter().map(|node| &node.class);
    out.section("GEN_FLANG_CLAUSE_PARSER_CLASSES", |out| nodes.iter().for_each(|node| node.write_class(out)));
    out.section("GEN_FLANG_CLAUSE_PARSER_CLASSES_LIST", |out| wln!(out, "{}", classes().join(",\n")));
    out.section("GEN_FLANG_DUMP_PARSE_TREE_CLAUSES", |out| {
        classes().for_each(|it| wln!(out, "NODE({base}, {it})"))
    });
    out.section("GEN_FLANG_CLAUSE_UNPARSE", |out| {
        nodes.iter().try_for_each(|node| node.write_unparser(out, base))
    })?;
    out.section("GEN_FLANG_CLAUSE_CHECK_ENTER", |out| {
        classes().for_each(|class| wln!(out, "void Enter(const parser::{base}::{class} &);"));
    });
    out.section("GEN_FLANG_CLAUSE_PARSER_KIND_MAP", |out| {
        for Node { class, clause, .. } in &nodes {
            wln!(out, "if constexpr (std::is_same_v<A, parser::{base}::{class}>)");
            wln!(out, "  return {}Clause::{};", language.scope, clause.enumerator);
        }
        wln!(out, "llvm_unreachable(\"not the class of a clause\");");
    });

    // In descending order, a word is tried before any word that it starts with.
    let words =
        nodes.iter().flat_map(|node| node.clause.spellings.iter().map(move |(word, _)| (*word, node)));
    let mut words: Vec<(&str, &Node)> = words.collect();
    cpp_writer::std_sort(&mut words, |a, b| a.0 > b.0);
    out.section("GEN_FLANG_CLAUSES_PARSER", |out| {
        out.push_str("TYPE_PARSER(");
        for (index, (word, node)) in words.into_iter().enumerate() {
            w!(out, "{}\n  \"{}\" >> ", if index == 0 { "" } else { " ||" }, LiteralBody(word));
            w!(out, "construct<{base}>(construct<{base}::{}>({}))", node.class, node.argument_parser()?);
        }
        wln!(out, "\n)");
        Ok(())
    })
}

fn write_clang_classes(out: &mut CppWriter, language: &Language) -> Result<()> {
    let prefix = language.def.string("clausePrefix")?;
    default_macro(out, "CLAUSE", "(Enum, Str, Implicit)");
    default_macro(out, "CLAUSE_CLASS", "(Enum, Str, Class)");
    default_macro(out, "CLAUSE_NO_CLASS", "(Enum, Str)");
    for (head, text, implicit, class) in [
        ("__CLAUSE(Name, Class)", "#Name", false, true),
        ("__CLAUSE_NO_CLASS(Name)", "#Name", false, false),
        ("__IMPLICIT_CLAUSE_CLASS(Name, Str, Class)", "Str", true, true),
        ("__IMPLICIT_CLAUSE_NO_CLASS(Name, Str)", "Str", true, false),
    ] {
        let (second, rest) = if class { ("CLAUSE_CLASS", ", Class") } else { ("CLAUSE_NO_CLASS", "") };
        wln!(out, "#define {head} \\\n  CLAUSE({prefix}##Name, {text}, {implicit}) \\");
        wln!(out, "  {second}({prefix}##Name, {text}{rest})");
    }
    for Item { def, stem, .. } in &language.clauses {
        match (def.bit("isImplicit")?, def.string("clangClass")?) {
            (false, "") => wln!(out, "__CLAUSE_NO_CLASS({stem})"),
            (false, class) => wln!(out, "__CLAUSE({stem}, {class})"),
            (true, "") => wln!(out, "__IMPLICIT_CLAUSE_NO_CLASS({stem}, \"{stem}\")"),
            (true, class) => wln!(out, "__IMPLICIT_CLAUSE_CLASS({stem}, \"{stem}\", {class})"),
        }
    }
    let helpers = ["__IMPLICIT_CLAUSE_NO_CLASS", "__IMPLICIT_CLAUSE_CLASS", "__CLAUSE_NO_CLASS", "__CLAUSE"];
    for name in helpers.into_iter().chain(["CLAUSE_NO_CLASS", "CLAUSE_CLASS", "CLAUSE"]) {
        wln!(out, "#undef {name}");
    }
    Ok(())
}
