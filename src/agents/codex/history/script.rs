//! Finds the literal arguments of tool calls in code mode's JavaScript, without running it.

use serde_json::{Map, Value};

const DEPTH_LIMIT: usize = 16;
/// How many names a script may have looked up, since each lookup searches it.
const LOOKUP_LIMIT: usize = 32;
const CALL_LIMIT: usize = 256;

/// Returns the first argument of each `tools.<tool>(…)` in which it is written out.
pub fn arguments(source: &str, tool: &str) -> Vec<Value> {
    let call = format!("tools.{tool}(");
    let mut parser = Parser {
        source,
        rest: source,
        lookups: 0,
    };
    let calls = source.match_indices(&call).take(CALL_LIMIT);
    let argument = |(at, _)| {
        parser.rest = &source[at + call.len()..];
        parser.value(0)
    };
    calls.filter_map(argument).collect()
}

struct Parser<'a> {
    source: &'a str,
    rest: &'a str,
    lookups: usize,
}

impl<'a> Parser<'a> {
    fn value(&mut self, depth: usize) -> Option<Value> {
        if depth > DEPTH_LIMIT {
            return None;
        }
        if self.eat('[') {
            let mut items = Vec::new();
            while !self.eat(']') {
                items.push(self.value(depth + 1)?);
                self.eat(',');
            }
            return Some(items.into());
        }
        if self.eat('{') {
            let mut fields = Map::new();
            while !self.eat('}') {
                let name = self.string().or_else(|| self.word().map(str::to_owned))?;
                let value = if self.eat(':') {
                    self.value(depth + 1)?
                } else {
                    self.variable(&name, depth)
                };
                fields.insert(name, value);
                self.eat(',');
            }
            return Some(fields.into());
        }
        if let Some(mut text) = self.string() {
            while self.eat('+') {
                text += self.value(depth + 1)?.as_str()?;
            }
            return Some(text.into());
        }
        let word = self.word()?;
        Some(serde_json::from_str(word).unwrap_or_else(|_| self.variable(word, depth)))
    }

    /// Returns the literal that a name was declared with, or null.
    fn variable(&mut self, name: &str, depth: usize) -> Value {
        self.lookups += 1;
        if self.lookups > LOOKUP_LIMIT {
            return Value::Null;
        }
        let declared = ["const", "let", "var"].iter().find_map(|keyword| {
            let declaration = format!("{keyword} {name}");
            let mut places = self.source.split(&declaration).skip(1);
            places.find_map(|after| after.trim_start().strip_prefix('='))
        });
        let rest = std::mem::replace(&mut self.rest, declared.unwrap_or_default());
        let value = self.value(depth + 1);
        self.rest = rest;
        value.unwrap_or_default()
    }

    fn skip_space(&mut self) {
        loop {
            self.rest = self.rest.trim_start();
            let end = match self.rest.get(..2) {
                Some("//") => "\n",
                Some("/*") => "*/",
                _ => return,
            };
            self.rest = self.rest.split_once(end).unwrap_or_default().1;
        }
    }

    fn eat(&mut self, mark: char) -> bool {
        self.skip_space();
        let rest = self.rest.strip_prefix(mark);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn word(&mut self) -> Option<&'a str> {
        let is_end = |c: char| !c.is_alphanumeric() && !"_$.-".contains(c);
        let (word, rest) = self.rest.split_at(self.rest.find(is_end)?);
        self.rest = rest;
        (!word.is_empty()).then_some(word)
    }

    fn string(&mut self) -> Option<String> {
        let quote = ['"', '\'', '`']
            .into_iter()
            .find(|quote| self.eat(*quote))?;
        let (mut text, mut characters) = (String::new(), self.rest.chars());
        loop {
            match characters.next()? {
                end if end == quote => break,
                '\\' => match characters.next()? {
                    'n' => text.push('\n'),
                    'r' => text.push('\r'),
                    't' => text.push('\t'),
                    'u' => {
                        // One escape, or the two of a surrogate pair, is also valid JSON.
                        let rest = characters.as_str();
                        let decode = |length| {
                            let escape = format!("\"\\u{}\"", rest.get(..length)?);
                            Some((serde_json::from_str::<String>(&escape).ok()?, length))
                        };
                        let (decoded, length) =
                            (decode(4).or_else(|| decode(10))).unwrap_or(("\\u".to_owned(), 0));
                        text += &decoded;
                        characters = rest[length..].chars();
                    }
                    literal => text.push(literal),
                },
                literal => text.push(literal),
            }
        }
        self.rest = characters.as_str();
        Some(text)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn literals_are_read_as_models_write_them() {
        let source = r#"
            const plan = [{step: 'it\'s ' + "two", status: `pending`}, // next
                          {"step": "caf\u00e9 \ud83d\ude00", /* done */ status: "completed",},];
            await tools.update_plan({ explanation: why, plan, count: 2 });"#;
        let plan = json!([
            {"step": "it's two", "status": "pending"},
            {"step": "café 😀", "status": "completed"},
        ]);
        assert_eq!(
            arguments(source, "update_plan"),
            [json!({"explanation": null, "plan": plan, "count": 2})]
        );
    }

    #[test]
    fn computed_endless_and_cut_off_arguments_give_no_text() {
        let nested = format!("tools.x({}", "[".repeat(100_000));
        for source in ["tools.x({a: f(1)})", "tools.x({a: 'b", &nested] {
            assert_eq!(arguments(source, "x"), [] as [Value; 0]);
        }
        let endless = arguments("const a = [a, a, a]; tools.x(a)", "x");
        assert!(endless[0].to_string().len() < 1000);
    }
}
