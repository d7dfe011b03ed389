//! Which part of a todo's payload a call asks to see.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::todo::{About, Todo};
use crate::{
    access::{Endpoint, View},
    base::Result,
    events::{self, Body, Fields, PayloadRequest, Shown},
    node::Node,
    sources::Source,
};

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct PayloadOptions {
    /// Only these payload paths, e.g. issue.title, commits[].id
    pub payload_fields: Option<Vec<String>>,
    /// brief drops a forge's boilerplate
    pub payload_view: Option<View>,
}

/// [`PayloadOptions`] that have been checked.
pub(super) struct PayloadFilter {
    fields: Option<Fields>,
    view: Option<View>,
}

impl PayloadFilter {
    pub fn parse(options: &PayloadOptions) -> Result<Self> {
        let paths = options.payload_fields.as_deref().unwrap_or_default();
        Ok(Self {
            fields: Fields::parse(paths)?,
            view: options.payload_view,
        })
    }

    pub fn has_fields(&self) -> bool {
        self.fields.is_some()
    }

    /// Shows the todo's payload. Its body is read unless the caller has it already.
    pub async fn show(
        &self,
        node: Node,
        endpoint: &Endpoint,
        todo: &Todo,
        body: Option<Body>,
    ) -> Result<Shown> {
        let about = &todo.head.about;
        let view = self.view.or(endpoint.terms.payload_view);
        let request = PayloadRequest {
            allowed: fields_allowed_by_rule(about)?,
            fields: self.fields.clone(),
            view: view.unwrap_or_default(),
            any_size: self.view == Some(View::Full),
            from_forge: is_from_forge(about),
        };
        let event = todo.head.event_id;
        events::show(node, &endpoint.id, event, about.payload_size, body, request).await
    }
}

/// A rule's empty list allows nothing, whereas a caller's empty list asks for everything.
fn fields_allowed_by_rule(about: &About) -> Result<Option<Fields>> {
    match &about.payload_fields {
        Some(paths) => Ok(Some(Fields::parse(paths)?.unwrap_or_default())),
        None => Ok(None),
    }
}

fn is_from_forge(about: &About) -> bool {
    let Ok(source) = about.source.parse::<Source>() else {
        return false;
    };
    // A generic delivery has an event kind only when it came with a forge's header.
    about.event_kind.is_some() && (source.is_forge() || source == Source::Generic)
}
