//! Fixed C++ with a few holes: `@Name@` stands for a value, and the lines between
//! `@if flag` (or `@if !flag`), `@else` and `@end` are conditional.

#[derive(Default)]
pub struct Template {
    values: Vec<(&'static str, String)>,
    flags: Vec<(&'static str, bool)>,
}

impl Template {
    pub fn value(&mut self, name: &'static str, value: impl ToString) -> &mut Self {
        self.values.push((name, value.to_string()));
        self
    }

    pub fn flag(&mut self, name: &'static str, on: bool) -> &mut Self {
        self.flags.push((name, on));
        self
    }

    /// Values are never scanned for holes, so a description's text cannot open one.
    pub fn render(&self, text: &'static str) -> String {
        let mut result = String::with_capacity(text.len());
        let mut conditions: Vec<bool> = Vec::new();
        for line in text.lines() {
            if let Some(test) = line.strip_prefix("@if ") {
                let flag = test.trim_start_matches('!');
                conditions.push(*find(&self.flags, flag) == (flag == test));
            } else if line == "@else" {
                let taken = conditions.last_mut().expect("@else follows an @if");
                *taken = !*taken;
            } else if line == "@end" {
                conditions.pop();
            } else if !conditions.contains(&false) {
                for (index, piece) in line.split('@').enumerate() {
                    let is_hole = index % 2 == 1;
                    result.push_str(if is_hole {
                        find(&self.values, piece).trim_end_matches('\n')
                    } else {
                        piece
                    });
                }
                result.push('\n');
            }
        }
        result
    }
}

fn find<'a, T>(entries: &'a [(&str, T)], name: &str) -> &'a T {
    let entry = entries.iter().find(|(key, _)| *key == name);
    &entry.unwrap_or_else(|| panic!("the template needs `{name}`")).1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nests_conditions_and_leaves_values_alone() {
        let text = "@if a\n@if !b\nx @V@\n@else\ny\n@end\n@else\nz\n@end\n";
        let rendered = Template::default().flag("a", true).flag("b", false).value("V", "@V@").render(text);
        assert_eq!(rendered, "x @V@\n");
    }
}
