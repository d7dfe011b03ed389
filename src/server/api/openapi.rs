//! The OpenAPI document, from the same routes that answer.

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::{ROOT, Route};
use crate::{base::Error, server::arguments::is_required};

pub fn document(routes: &[Route]) -> Value {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    let mut schemas = settings
        .with(|settings| settings.definitions_path = "/components/schemas".into())
        .into_generator();
    let content = |description: &str, schema| json!({"description": description, "content": {"application/json": {"schema": schema}}});
    let refusal = content(
        "A refusal, with its cause and the fix",
        schemas.subschema_for::<Error>(),
    );
    let mut paths = json!({});
    for route in routes {
        let mut operation = request(route);
        let output = (route.output)(&mut schemas);
        operation["responses"] =
            json!({"200": content("Done", output.clone()), "default": refusal});
        if route.created.is_some() {
            operation["responses"]["201"] = content("Made", output);
        }
        paths[format!("{ROOT}{}", route.path)][route.method.as_str().to_lowercase()] = operation;
    }
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Switchboard operator API", "version": env!("CARGO_PKG_VERSION")},
        "security": [{"operator": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"operator": {"type": "http", "scheme": "bearer"}},
            "schemas": schemas.take_definitions(true),
        },
    })
}

fn request(route: &Route) -> Value {
    let schema = route.schema();
    let mut fields: Map<String, Value> = schema["properties"]
        .as_object()
        .cloned()
        .unwrap_or_default();
    let mut parameters = Vec::new();
    for name in route
        .path
        .split('/')
        .filter_map(|step| step.strip_prefix('{')?.strip_suffix('}'))
    {
        let schema = fields
            .shift_remove(name)
            .unwrap_or_else(|| json!({"type": "string"}));
        parameters.push(json!({"name": name, "in": "path", "required": true, "schema": schema}));
    }
    let words = route
        .path
        .split(['/', '{', '}', '-'])
        .filter(|word| !word.is_empty());
    let id = words.fold(route.method.as_str().to_lowercase(), |id, word| {
        format!("{id}_{word}")
    });
    let mut operation = json!({"operationId": id, "summary": route.summary});
    if !route.has_body() {
        let in_query = |(name, field): (&String, _)| json!({"name": name, "in": "query", "required": is_required(schema, name), "schema": field});
        parameters.extend(fields.iter().map(in_query));
    } else if !fields.is_empty() {
        let required: Vec<_> = fields
            .keys()
            .filter(|name| is_required(schema, name))
            .collect();
        let body = json!({"type": "object", "properties": fields, "required": required, "additionalProperties": false});
        operation["requestBody"] = json!({"required": !required.is_empty(), "content": {"application/json": {"schema": body}}});
    }
    operation["parameters"] = parameters.into();
    operation
}
