//! The bang operators, for completion, hover and signature help.

/// Each signature, and what the operator gives.
pub const OPERATORS: &[(&str, &str)] = &[
    ("!add(a, b, ...)", "The sum."),
    ("!and(a, b, ...)", "The bits that are set in all."),
    ("!cast<type>(value)", "The value in another type. From a string to a class, the def with that name."),
    ("!con(dag, dag, ...)", "One dag with the arguments of all, which must have the same operator."),
    ("!cond(condition : value, ...)", "The value of the first condition that holds."),
    ("!dag(operator, arguments, names)", "A dag made from a list of values and a list of names."),
    ("!div(a, b)", "The quotient, rounded towards zero."),
    ("!empty(value)", "Whether a string, list or dag has nothing in it."),
    ("!eq(a, b)", "Whether two numbers, strings or records are the same."),
    ("!exists<class>(name)", "Whether a def of that class has the name."),
    ("!filter(variable, list, condition)", "The elements for which the condition holds."),
    ("!find(string, part, start)", "Where the part first occurs, or -1. `start` may be left out."),
    ("!foldl(start, list, total, variable, next)", "The total after each element has made the next one."),
    ("!foreach(variable, list, value)", "The value for each element of a list, or each part of a dag."),
    ("!ge(a, b)", "Whether `a` is at least `b`."),
    ("!getdagarg<type>(dag, key)", "The argument with that index or name."),
    ("!getdagname(dag, index)", "The name of an argument."),
    ("!getdagop<class>(dag)", "The operator. The class may be left out."),
    ("!getdagopname(dag)", "The name of the operator."),
    ("!gt(a, b)", "Whether `a` is greater than `b`."),
    ("!head(list)", "The first element."),
    ("!if(condition, then, else)", "One of two values."),
    ("!initialized(value)", "Whether the value is not `?`."),
    ("!instances<class>(pattern)", "The defs of a class whose names match. The pattern may be left out."),
    ("!interleave(list, separator)", "The elements as one string."),
    ("!isa<type>(value)", "Whether the value has that type."),
    ("!le(a, b)", "Whether `a` is at most `b`."),
    ("!listconcat(list, list, ...)", "The lists, one after another."),
    ("!listflatten(lists)", "The elements of the inner lists."),
    ("!listremove(list, unwanted)", "The elements that are not in the second list."),
    ("!listsplat(value, count)", "A list that has the value so many times."),
    ("!logtwo(number)", "The logarithm to base 2, rounded down."),
    ("!lt(a, b)", "Whether `a` is less than `b`."),
    ("!match(string, pattern)", "Whether a regular expression matches."),
    ("!mul(a, b, ...)", "The product."),
    ("!ne(a, b)", "Whether two numbers, strings or records differ."),
    ("!not(number)", "Whether it is zero."),
    ("!or(a, b, ...)", "The bits that are set in any."),
    (
        "!range(start, end, step)",
        "The numbers before `end`. One operand alone is the end, or a list to index.",
    ),
    ("!repr(value)", "Any value as text, for `dump`."),
    ("!setdagarg(dag, key, value)", "The dag with another argument at that index or name."),
    ("!setdagname(dag, key, name)", "The dag with another name for an argument."),
    ("!setdagop(dag, operator)", "The dag with another operator."),
    ("!setdagopname(dag, name)", "The dag with another name for its operator."),
    ("!shl(number, count)", "The number shifted to the left."),
    ("!size(value)", "The length of a string or list, or the number of a dag's arguments."),
    ("!sort(variable, list, key)", "The elements in the order of their keys. Since LLVM 23."),
    ("!sra(number, count)", "The number shifted to the right, with its sign."),
    ("!srl(number, count)", "The number shifted to the right, with zeros."),
    ("!strconcat(string, string, ...)", "The strings, one after another."),
    ("!sub(a, b)", "The difference."),
    ("!subst(old, new, value)", "The string or record with `new` in the place of `old`."),
    ("!substr(string, start, length)", "A part of the string. Without a length, all the rest."),
    ("!switch(key, case : value, ..., default)", "The value of the case that equals the key. Since LLVM 23."),
    ("!tail(list)", "All but the first element."),
    ("!tolower(string)", "The string in lower case."),
    ("!toupper(string)", "The string in upper case."),
    ("!xor(a, b, ...)", "The bits that are set in an odd number of them."),
];

/// With its `!`.
pub fn name(signature: &str) -> &str {
    signature.split(['<', '(']).next().unwrap_or(signature)
}

pub fn find(wanted: &str) -> Option<(&'static str, &'static str)> {
    OPERATORS.iter().copied().find(|(signature, _)| name(signature) == wanted)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_table_has_the_evaluators_operators() {
        let known = td_records::store::Op::ALL.iter().map(|op| op.spelling()).filter(|name| !name.is_empty());
        let listed = super::OPERATORS.iter().map(|(signature, _)| &super::name(signature)[1..]);
        assert_eq!(listed.collect::<Vec<_>>(), itertools::sorted(known).collect::<Vec<_>>());
    }
}
