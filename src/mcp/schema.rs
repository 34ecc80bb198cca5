//! Input schemas that every agent accepts, in few tokens.
//!
//! Gemini cannot follow `$ref`, and Claude refuses `anyOf` at the top.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

use super::toolset::Object;

pub fn flat<Arguments: JsonSchema>() -> Object {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
        settings.transforms = vec![Box::new(RecursiveTransform(simplify))];
    });
    let mut schema = settings.into_generator().root_schema_for::<Arguments>();
    let mut root = std::mem::take(schema.ensure_object());
    root.shift_remove("description");
    root.entry("properties").or_insert_with(|| json!({}));
    root.insert("additionalProperties".into(), false.into());
    root
}

fn simplify(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else {
        return;
    };
    // An optional argument is one that is not required; it need not also be nullable.
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
        if let [Value::Object(only)] = choices.as_mut_slice() {
            let only = std::mem::take(only);
            schema.shift_remove("anyOf");
            for (key, value) in only {
                schema.entry(key).or_insert(value);
            }
        }
    }
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
        if let [only] = types.as_mut_slice() {
            schema["type"] = only.take();
        }
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(names) = schema.get("oneOf").and_then(variant_names) {
        schema.shift_remove("oneOf");
        schema.insert("type".into(), "string".into());
        schema.insert("enum".into(), names.into());
    }
    schema.retain(|key, value| match key.as_str() {
        "title" | "format" => false,
        "minimum" => *value != 0,
        "default" => ![json!(null), json!(false), json!(""), json!([])].contains(value),
        _ => true,
    });
}

/// Lists the values of an enum whose variants have comments, which schemars spells as choices.
fn variant_names(choices: &Value) -> Option<Vec<Value>> {
    let mut names = Vec::new();
    for choice in choices.as_array()? {
        match choice.get("const") {
            Some(name) => names.push(name.clone()),
            None => names.extend_from_slice(choice.get("enum")?.as_array()?),
        }
    }
    Some(names)
}

#[cfg(test)]
#[expect(dead_code, reason = "only the types' shapes matter")]
mod tests {
    use super::*;

    #[derive(JsonSchema)]
    enum Mode {
        Plain,
        /// Has a comment.
        Fancy,
    }

    #[derive(JsonSchema)]
    struct Step {
        title: String,
    }

    /// Not for the model.
    #[derive(JsonSchema)]
    struct Arguments {
        /// How many.
        limit: Option<usize>,
        format: Option<Mode>,
        steps: Vec<Step>,
    }

    #[test]
    fn nested_and_optional_types_are_spelt_out_plainly() {
        let step = json!({"type": "object", "properties": {"title": {"type": "string"}}, "required": ["title"]});
        let expected = json!({
            "type": "object",
            "properties": {
                "limit": {"description": "How many.", "type": "integer"},
                "format": {"type": "string", "enum": ["Plain", "Fancy"]},
                "steps": {"type": "array", "items": step},
            },
            "required": ["steps"],
            "additionalProperties": false,
        });
        assert_eq!(Value::Object(flat::<Arguments>()), expected);
    }
}
