//! Reads an operation's arguments from a request's path, query and body.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, value::RawValue};

use crate::{
    api::Method,
    base::{Error, Result, json, text::one_line},
    server::arguments::{Reading, conform},
};

/// A request whose body has arrived.
pub struct ApiRequest {
    /// The names and values of the path's parameters, in order.
    pub parameters: Vec<(String, String)>,
    pub query: String,
    pub body: Bytes,
}

/// One field of the arguments.
#[derive(Serialize)]
#[serde(untagged)]
enum Field<'a> {
    Checked(&'a Value),
    AsWritten(&'a RawValue),
}

impl ApiRequest {
    /// Empty if the path has no parameter.
    pub fn first_parameter(&self) -> &str {
        match self.parameters.first() {
            Some((_, value)) => value,
            None => "",
        }
    }

    /// A path parameter that is named like a field of `A` fills it. The other fields come from the
    /// body if the method has one, and otherwise from the query.
    pub fn arguments<A: DeserializeOwned>(&self, method: Method, schema: &Value) -> Result<A> {
        let text = if method.has_body() {
            self.arguments_from_body(schema)?
        } else {
            self.arguments_from_query(schema)?
        };
        decode(&text)
    }

    fn arguments_from_query(&self, schema: &Value) -> Result<String> {
        let mut fields = Map::new();
        for (name, text) in url::form_urlencoded::parse(self.query.as_bytes()) {
            // A repeated parameter adds to its list.
            let list = match fields.get(name.as_ref()) {
                Some(Value::String(earlier)) => format!("{earlier},{text}"),
                _ => text.into_owned(),
            };
            fields.insert(name.into_owned(), Value::String(list));
        }
        self.add_path_parameters(schema, &mut fields)?;
        let checked = conform(schema, Value::Object(fields), Reading::Lenient, "")?;
        Ok(json::text(&checked))
    }

    fn arguments_from_body(&self, schema: &Value) -> Result<String> {
        if !self.query.is_empty() {
            return Err(Error::invalid(
                "this route takes its fields in a JSON body, not in the query",
            ));
        }
        let (text, _, _) = encoding_rs::UTF_8.decode(&self.body);
        let text = if text.trim_ascii().is_empty() {
            "{}"
        } else {
            &text
        };
        let not_an_object =
            |cause| Error::invalid(format!("the body must be one JSON object: {cause}"));
        let mut fields: Map<String, Value> = json::parse(text).map_err(not_an_object)?;
        self.add_path_parameters(schema, &mut fields)?;
        let checked = conform(schema, Value::Object(fields), Reading::Strict, "")?;

        // A `Value` has room for a number of 64 bits only. A field that takes any JSON, such as a
        // payload, is passed on as it was written, so that its numbers keep all their digits.
        let written: BTreeMap<String, &RawValue> =
            serde_json::from_str(text).map_err(Error::internal)?;
        let mut arguments = BTreeMap::new();
        for (name, value) in checked.as_object().into_iter().flatten() {
            let field = match written.get(name) {
                Some(raw) if json::is_any(&schema["properties"][name]) => Field::AsWritten(raw),
                Some(raw) => {
                    json::require_exact_numbers(raw.get()).map_err(|error| error.in_field(name))?;
                    Field::Checked(value)
                }
                None => Field::Checked(value),
            };
            arguments.insert(name, field);
        }
        Ok(json::text(&arguments))
    }

    fn add_path_parameters(&self, schema: &Value, fields: &mut Map<String, Value>) -> Result<()> {
        for (name, text) in &self.parameters {
            if let Some(property) = schema["properties"].get(name) {
                let value = conform(property, text.trim().into(), Reading::Lenient, name)?;
                fields.insert(name.clone(), value);
            }
        }
        Ok(())
    }
}

fn decode<A: DeserializeOwned>(text: &str) -> Result<A> {
    let mut input = serde_json::Deserializer::from_str(text);
    serde_path_to_error::deserialize(&mut input).map_err(|error| {
        // The position is in the text that was built above, which the caller has never seen.
        let inner = error.inner();
        let position = format!(" at line {} column {}", inner.line(), inner.column());
        let message = error.to_string();
        Error::invalid(one_line(message.trim_end_matches(&position), 400))
    })
}
