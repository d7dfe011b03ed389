//! Connections to forges: adding, checking and removing them, and replacing their secrets.

use askama::Template;

use super::{
    confirm::Question,
    done::Done,
    form,
    visit::{Page, Visit},
    webhook_forms,
};
use crate::{
    api::routes,
    base::{
        Error, Result,
        json::Nothing,
        text::{count, quoted},
    },
    forge::Kind,
    links::{
        AddConnection, CheckedConnection, ConnectionRef, ConnectionRemoval, ConnectionRow,
        ConnectionSecret, SetConnectionSecret,
    },
    webhooks::WebhookRow,
};

const PATH: &str = "/connections";

#[derive(Template)]
#[template(path = "connections.html")]
struct ConnectionList<'a> {
    visit: &'a Visit,
    connections: Vec<ConnectionRow>,
}

impl ConnectionList<'_> {
    /// An address that was refused for holding a password is not shown back.
    fn typed_url(&self) -> &str {
        match self.visit.fields.one("url") {
            url if url.contains(['@', '?']) => "",
            url => url,
        }
    }
}

pub async fn list(visit: Visit) -> Page {
    let listed = visit.call(routes::LIST_CONNECTIONS, Nothing {}).await?;
    visit.render(&ConnectionList {
        visit: &visit,
        connections: listed.connections,
    })
}

pub async fn add(visit: Visit) -> Page {
    visit.require(routes::ADD_CONNECTION)?;
    match add_as_typed(&visit).await {
        Ok(added) => {
            let done = Done::new(format!("Connected to {}{}.", added.url, as_login(&added)));
            visit.redirect(done, &path_of(&added))
        }
        Err(error) => list(visit.with_error(error)).await,
    }
}

async fn add_as_typed(visit: &Visit) -> Result<ConnectionRow> {
    let request = AddConnection {
        name: visit.fields.one("name").into(),
        kind: visit.word("kind")?.unwrap_or(Kind::Github),
        url: visit.field("url"),
        secret: typed_secret(visit)?,
    };
    visit.call(routes::ADD_CONNECTION, request).await
}

fn typed_secret(visit: &Visit) -> Result<ConnectionSecret> {
    Ok(ConnectionSecret {
        token: visit.secret("secret_token"),
        app_id: form::number("The App’s id", visit.fields.one("app_id").trim())?,
        private_key: visit.secret("secret_key"),
    })
}

fn as_login(connection: &ConnectionRow) -> String {
    match &connection.login {
        Some(login) => format!(" as {login}"),
        None => String::new(),
    }
}

#[derive(Template)]
#[template(path = "connection.html")]
struct OneConnection<'a> {
    visit: &'a Visit,
    connection: ConnectionRow,
    webhooks: Vec<WebhookRow>,
    /// What the forge said, if this request asked it.
    checked: Option<CheckedConnection>,
}

pub async fn show(visit: Visit) -> Page {
    render(visit, None).await
}

async fn render(visit: Visit, checked: Option<CheckedConnection>) -> Page {
    let connection = load(&visit).await?;
    let webhooks = linked_webhooks(&visit, &connection).await?;
    visit.render(&OneConnection {
        visit: &visit,
        connection,
        webhooks,
        checked,
    })
}

/// A check only asks, so its answer is shown in place and a reload asks again.
pub async fn check(visit: Visit) -> Page {
    visit.require(routes::CHECK_CONNECTION)?;
    let name = visit.path_parameter.clone();
    let outcome = visit
        .call(routes::CHECK_CONNECTION, ConnectionRef { name })
        .await;
    match outcome {
        Ok(checked) => render(visit, Some(checked)).await,
        Err(error) => show(visit.with_error(error)).await,
    }
}

pub async fn set_secret(visit: Visit) -> Page {
    visit.require(routes::SET_CONNECTION_SECRET)?;
    let path = path_of(&load(&visit).await?);
    let outcome = set_secret_as_typed(&visit).await.map(|saved| {
        Done::new(format!(
            "Saved. The forge accepts the new secret{}.",
            as_login(&saved)
        ))
    });
    visit.conclude(outcome, &path, show).await
}

async fn set_secret_as_typed(visit: &Visit) -> Result<ConnectionRow> {
    let request = SetConnectionSecret {
        name: visit.path_parameter.clone(),
        if_id: visit.field("connection_id").map(Into::into),
        secret: typed_secret(visit)?,
    };
    visit.call(routes::SET_CONNECTION_SECRET, request).await
}

pub async fn remove(visit: Visit) -> Page {
    visit.require(routes::REMOVE_CONNECTION)?;
    let connection = load(&visit).await?;
    if !visit.is_confirmed() {
        let account = format!("{}{}", connection.url, as_login(&connection));
        let mut facts = vec![("Forge".to_owned(), account)];
        for webhook in linked_webhooks(&visit, &connection).await? {
            facts.push(("Unlinks".into(), webhook_forms::describe(&webhook)));
        }
        return visit.ask(Question {
            heading: format!("Remove the connection {}?", connection.name),
            lead: "Its secret and its links are deleted, and its unsent actions fail. The secret \
                   stays valid on the forge until you revoke it there.",
            facts,
            button: "Remove the connection",
            destructive: true,
            cancel: Some(path_of(&connection)),
            ..Question::default()
        });
    }

    let request = ConnectionRemoval {
        name: connection.name,
        if_id: visit.field("connection_id").map(Into::into),
    };
    let outcome = visit.call(routes::REMOVE_CONNECTION, request).await;
    let outcome = outcome.map(|removed| {
        let unlinked = count(removed.unlinked.len(), "webhook");
        Done::new(format!(
            "Removed {}, and unlinked {unlinked}.",
            removed.name
        ))
    });
    visit.conclude(outcome, PATH, show).await
}

async fn load(visit: &Visit) -> Result<ConnectionRow> {
    let listed = visit.call(routes::LIST_CONNECTIONS, Nothing {}).await?;
    let name = &visit.path_parameter;
    let found = listed.connections.into_iter().find(|row| row.name == *name);
    found.ok_or_else(|| Error::not_found(format!("no connection {}", quoted(name))))
}

async fn linked_webhooks(visit: &Visit, connection: &ConnectionRow) -> Result<Vec<WebhookRow>> {
    let mut webhooks = visit
        .call(routes::LIST_WEBHOOKS, Nothing {})
        .await?
        .webhooks;
    webhooks.retain(|webhook| connection.webhooks.contains(&webhook.webhook_id));
    Ok(webhooks)
}

fn path_of(connection: &ConnectionRow) -> String {
    format!("{PATH}/{}", connection.name)
}
