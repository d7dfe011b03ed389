//! Adding a connection, and replacing its secret.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    account::{ConnectionSecret, connection_name, forge_url},
    link_removal::{lock_all_endpoints, unlink_all},
    list::ConnectionRow,
};
use crate::{
    access::{OwnerAuthority, OwnerMutation, OwnerPermit},
    audit::Entry,
    base::{Code, ConnectionId, Error, Fix, Result, Secret},
    connections::{Connection, store},
    db::{Lock, Reader, Tx},
    encryption,
    forge::{self, Account, Credentials, Kind},
    node::Node,
    todos,
};

const MOST_CONNECTIONS: usize = 100;

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct AddConnection {
    /// Up to 64 letters, digits, -, _ and .
    pub name: String,
    pub kind: Kind,
    /// The forge's web address; default for github: `https://github.com`
    pub url: Option<String>,
    #[serde(flatten)]
    pub secret: ConnectionSecret,
}

pub async fn add_connection(
    node: Node,
    operator: OwnerPermit,
    args: AddConnection,
) -> Result<ConnectionRow> {
    let mut save = ConnectionSave::prepare(args)?;
    save.ask_login(node).await?;
    operator.run(node, save).await
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SetConnectionSecret {
    /// The connection's name
    pub name: String,
    /// Refuse unless the connection of that name has this id
    pub if_id: Option<ConnectionId>,
    #[serde(flatten)]
    pub secret: ConnectionSecret,
}

pub async fn set_connection_secret(
    node: Node,
    operator: OwnerPermit,
    args: SetConnectionSecret,
) -> Result<ConnectionRow> {
    let find =
        async |reader: &Reader| Connection::named(reader, operator.owner(), &args.name).await;
    let connection = node.db.read_by_key(find).await?;
    connection.require_id(args.if_id.as_ref())?;
    let mut save = ConnectionSave::prepare(AddConnection {
        name: connection.name,
        kind: connection.kind,
        url: Some(connection.url),
        secret: args.secret,
    })?;
    save.expected = Expected::This(connection.id);
    save.ask_login(node).await?;
    operator.run(node, save).await
}

pub struct ConnectionSave {
    name: String,
    account: Account,
    login: Option<String>,
    expected: Expected,
}

/// Which connection may have the name already.
enum Expected {
    None,
    This(ConnectionId),
    Any,
}

impl ConnectionSave {
    /// Checks the arguments, and calls no forge.
    pub fn prepare(args: AddConnection) -> Result<Self> {
        Ok(Self {
            name: connection_name(&args.name)?,
            account: Account {
                kind: args.kind,
                url: forge_url(args.kind, args.url.as_deref())?,
                credentials: args.secret.checked(args.kind)?,
            },
            login: None,
            expected: Expected::None,
        })
    }

    /// Takes the place of any connection of this name. Its links stay, unless the kind changes.
    pub fn replacing(mut self) -> Self {
        self.expected = Expected::Any;
        self
    }

    /// Asks the forge who the secret belongs to, which also shows that it works.
    async fn ask_login(&mut self, node: Node) -> Result<()> {
        let client = forge::connect(node, self.account.clone())?;
        self.login = Some(client.login().await?);
        Ok(())
    }

    fn app_id(&self) -> Option<i64> {
        match self.account.credentials {
            Credentials::App { app_id, .. } => Some(app_id),
            Credentials::Token(_) => None,
        }
    }

    fn secret(&self) -> &Secret {
        match &self.account.credentials {
            Credentials::App { private_key, .. } => private_key,
            Credentials::Token(token) => token,
        }
    }

    fn require_expected(&self, existing: Option<&Connection>) -> Result<()> {
        let name = &self.name;
        match (&self.expected, existing) {
            (Expected::None, Some(_)) => {
                let fix = Fix::new("choose another name, or give that one a new secret")
                    .command(format!("connection secret {name} --token-file FILE"))
                    .page(format!("/connections/{name}"));
                Err(Error::conflict(format!("there is a connection {name} already")).with_fix(fix))
            }
            (Expected::This(id), found) if found.map(|found| &found.id) != Some(id) => Err(
                Error::conflict(format!("the connection {name} has just been removed")),
            ),
            _ => Ok(()),
        }
    }

    async fn add(self, node: Node, tx: &Tx, authority: &OwnerAuthority) -> Result<ConnectionRow> {
        if store::of_owner(tx, authority.owner()).await?.len() >= MOST_CONNECTIONS {
            return Err(Code::CeilingExceeded.because(format!(
                "there are {MOST_CONNECTIONS} connections, which is the most; remove one"
            )));
        }
        let connection = Connection {
            id: ConnectionId::mint(),
            owner_id: authority.owner().clone(),
            app_id: self.app_id(),
            sealed_secret: encryption::seal(&node.vault, tx, self.secret()).await?,
            created_at: tx.now().await?,
            name: self.name,
            kind: self.account.kind,
            url: self.account.url,
            login: self.login,
        };
        store::save(tx, &connection).await?;
        let row = ConnectionRow::of(tx, connection).await?;
        let entry = Entry::by(authority, "add_connection");
        entry.after(&row).record(tx).await?;
        Ok(row)
    }

    async fn set_secret(
        self,
        node: Node,
        tx: &Tx,
        authority: &OwnerAuthority,
        mut connection: Connection,
    ) -> Result<ConnectionRow> {
        let before = ConnectionRow::of(tx, connection.clone()).await?;
        let stored = node.vault.open(&connection.sealed_secret)?;
        let is_same = stored.hash() == self.secret().hash() && connection.app_id == self.app_id();
        if is_same && self.login.is_none() {
            return Ok(before);
        }
        connection.app_id = self.app_id();
        connection.sealed_secret = encryption::seal(&node.vault, tx, self.secret()).await?;
        connection.login = self.login;
        store::save(tx, &connection).await?;

        let after = ConnectionRow::of(tx, connection).await?;
        let entry = Entry::by(authority, "set_connection_secret");
        entry.before(&before).after(&after).record(tx).await?;
        Ok(after)
    }

    /// Gives the name to another forge. Nothing that was meant for the old one may go there.
    async fn replace(
        self,
        node: Node,
        tx: &Tx,
        authority: &OwnerAuthority,
        old: Connection,
    ) -> Result<ConnectionRow> {
        let before = ConnectionRow::of(tx, old.clone()).await?;
        lock_all_endpoints(tx, authority).await?;
        if old.kind != self.account.kind {
            unlink_all(tx, authority, &old).await?;
        }
        store::delete(tx, &old.id).await?;
        let entry = Entry::by(authority, "remove_connection");
        entry.before(&before).record(tx).await?;
        todos::fail_severed(node, tx, authority.owner()).await?;
        self.add(node, tx, authority).await
    }
}

impl OwnerMutation for ConnectionSave {
    type Output = ConnectionRow;
    const LOCK: Lock = Lock::Exclusive;

    async fn apply(self, node: Node, tx: &Tx, authority: &OwnerAuthority) -> Result<ConnectionRow> {
        let existing = store::find(tx, authority.owner(), &self.name).await?;
        self.require_expected(existing.as_ref())?;
        match existing {
            None => self.add(node, tx, authority).await,
            Some(old) if old.kind == self.account.kind && old.url == self.account.url => {
                self.set_secret(node, tx, authority, old).await
            }
            Some(old) => self.replace(node, tx, authority, old).await,
        }
    }
}
