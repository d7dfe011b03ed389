//! An account on a forge. Its secret leaves this file only inside a client.

use super::store;
use crate::{
    base::{Code, ConnectionId, Error, Fix, OwnerId, Result, Secret, Time, text::quoted},
    db::{Reader, Tx, record, word_columns},
    forge::{self, Account, Credentials, Forge, Kind},
    node::Node,
};

word_columns!(Kind);

record! {
    #[derive(Debug, Clone)]
    pub struct Connection in "connections" {
        pub id: ConnectionId,
        pub owner_id: OwnerId,
        pub name: String,
        pub kind: Kind,
        /// The forge's web address, with no slash at its end.
        pub url: String,
        /// Set for a GitHub App, whose secret is its private key.
        pub app_id: Option<i64>,
        pub sealed_secret: Vec<u8>,
        /// `None` until the forge has said. A fleet file makes connections without asking it.
        pub login: Option<String>,
        pub created_at: Time,
    }
}

impl Connection {
    /// The connection with this name, as a person typed it.
    pub async fn named(reader: &Reader, owner: &OwnerId, typed: &str) -> Result<Self> {
        let found = store::find(reader, owner, typed).await?;
        found.ok_or_else(|| no_such_connection(typed))
    }

    /// Like [`Self::named`], for an argument of a request that is about something else.
    pub async fn chosen(reader: &Reader, owner: &OwnerId, typed: &str) -> Result<Self> {
        let found = store::find(reader, owner, typed).await?;
        found.ok_or_else(|| {
            let error = no_such_connection(typed).with_code(Code::InvalidArgument);
            error.in_field("connection")
        })
    }

    /// Refuses a change that was meant for an earlier connection of the same name.
    pub fn require_id(&self, seen: Option<&ConnectionId>) -> Result<()> {
        match seen {
            Some(seen) if *seen != self.id => Err(Error::conflict(format!(
                "{} has been removed and added again since you looked; look again, then repeat \
                 your change",
                self.name
            ))),
            _ => Ok(()),
        }
    }

    /// Makes no call, and is cheap.
    pub fn client(&self, node: Node) -> Result<Box<dyn Forge>> {
        let account = Account {
            kind: self.kind,
            url: self.url.clone(),
            credentials: self.credentials(node.vault.open(&self.sealed_secret)?),
        };
        forge::connect(node, account)
    }

    fn credentials(&self, secret: Secret) -> Credentials {
        match self.app_id {
            Some(app_id) => Credentials::App {
                app_id,
                private_key: secret,
            },
            None => Credentials::Token(secret),
        }
    }

    /// The name under which the forge shows what this connection does. If that is not known yet,
    /// this asks the forge and stores the answer, so do not call it in a transaction.
    pub async fn login(&self, node: Node) -> Result<String> {
        if let Some(login) = &self.login {
            return Ok(login.clone());
        }
        let login = self.client(node)?.login().await?;
        self.remember_login(node, &login).await?;
        Ok(login)
    }

    /// Stores what the forge has just said, unless the secret has been replaced meanwhile.
    pub async fn remember_login(&self, node: Node, login: &str) -> Result<()> {
        let connection = self.clone();
        let login = login.to_owned();
        let save = async move |tx: &Tx| store::set_login(tx, &connection, &login).await;
        node.db.write_without_authority(save).await
    }
}

fn no_such_connection(typed: &str) -> Error {
    let fix = Fix::new("see which there are")
        .command("connection list")
        .page("/connections");
    Error::not_found(format!("no connection {}", quoted(typed))).with_fix(fix)
}
