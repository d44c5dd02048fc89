//! The OpenAPI document, generated from the routes and the types of their handlers.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use crate::routes::{self, Problem, Route};

type Describe = fn(&mut SchemaGenerator) -> Schema;

pub struct Operation {
    summary: &'static str,
    /// The input's own fields, which are a GET's parameters.
    fields: Describe,
    input: Describe,
    output: Describe,
}

impl Operation {
    pub fn of<I: JsonSchema, O: JsonSchema>(summary: &'static str) -> Self {
        Self {
            summary,
            fields: I::json_schema,
            input: SchemaGenerator::subschema_for::<I>,
            output: SchemaGenerator::subschema_for::<O>,
        }
    }

    fn describe(&self, route: &Route, generator: &mut SchemaGenerator) -> Value {
        let content = |schema: Schema| json!({"application/json": {"schema": schema}});
        let resource = route.path.trim_start_matches("/api/v1/");
        let words = resource.replace(['/', '-', '.'], "_").replace("{id}", "one");
        let mut parameters = Vec::new();
        if route.path.contains("{id}") {
            parameters
                .push(json!({"name": "id", "in": "path", "required": true, "schema": {"type": "string"}}));
        }
        let mut operation = json!({
            "operationId": format!("{}_{words}", route.method.as_str().to_lowercase()),
            "summary": self.summary,
            "description": route.role.map(|role| format!("Needs the {role} role.")),
            "tags": [resource.split('/').next()],
            "responses": {
                "200": {"description": "Done.", "content": content((self.output)(generator))},
                "default": {"description": "Refused, with the cause.", "content": content(generator.subschema_for::<Problem>())},
            },
        });
        let fields = (self.fields)(generator).to_value();
        if route.method.is_safe() {
            for (name, schema) in fields["properties"].as_object().into_iter().flatten() {
                let required =
                    fields["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
                parameters.push(json!({"name": name, "in": "query", "required": required, "schema": schema}));
            }
        } else if fields.get("properties").is_some() {
            operation["requestBody"] = json!({"required": true, "content": content((self.input)(generator))});
        }
        operation["parameters"] = parameters.into();
        operation
    }
}

pub fn document() -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut generator = settings.into_generator();
    let mut paths = Map::new();
    for route in routes::all() {
        if let Some(operation) = &route.operation {
            paths.entry(route.path).or_insert(json!({}))[route.method.as_str().to_lowercase()] =
                operation.describe(&route, &mut generator);
        }
    }
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Pawl", "version": env!("CARGO_PKG_VERSION"), "description": "All that the review pages show and do."},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": generator.take_definitions(true),
        },
    })
}
