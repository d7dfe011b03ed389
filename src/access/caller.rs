//! The holder of an endpoint's credential, and the one function that says what it may call.

use std::sync::Arc;

use super::{
    Endpoint, Grant, Permit, Verb,
    credential::{EXPIRIES, Expiries, Kind, LINEAGE, earliest},
};
use crate::{
    base::{Code, CredentialId, Error, Result, Secret, Time, TodoId},
    db::{Reader, record, sql},
    node::{Node, Refusal, Stat},
};

record! {
    struct Held in "credentials" {
        id: CredentialId,
        kind: Kind,
        verb_limit: Option<Grant>,
        todo_id: Option<TodoId>,
        root_id: CredentialId = "COALESCE(grandparent.id, parent.id, credentials.id)",
        lease_end: Option<Time> = "(SELECT ready_at FROM todos
            WHERE todos.id = credentials.todo_id AND state = 'claimed' AND attempts_total = credentials.attempt_seq)",
    }
}

type Found = (Held, Expiries, Endpoint);

fn lookup(key: &str) -> String {
    format!(
        "SELECT {}, {EXPIRIES}, {} FROM {LINEAGE} JOIN endpoints ON endpoints.id = credentials.endpoint_id
         WHERE credentials.{key} = $1",
        Held::COLUMNS,
        Endpoint::COLUMNS
    )
}

/// A credential's authority at one instant.
#[derive(Debug, Clone)]
pub struct Caller {
    pub(super) endpoint: Arc<Endpoint>,
    pub credential_id: CredentialId,
    pub kind: Kind,
    /// The first of its line. Rate limits count by this, so minting tokens gains nothing.
    pub root_id: CredentialId,
    /// The one todo of a todo token.
    pub todo_id: Option<TodoId>,
    pub expires_at: Option<Time>,
    /// The MCP session that the request came in, if it named one.
    pub session: Option<String>,
    pub(super) verbs: Grant,
}

impl Caller {
    pub async fn authenticate(node: Node, token: &Secret) -> Result<Self> {
        Self::from_row(
            node.db
                .lookup(sql!("{}", lookup("hash")), &[&token.hash()])
                .await?,
            None,
        )
    }

    /// The same credential's authority now.
    pub async fn refresh(&self, node: Node) -> Result<Self> {
        Self::from_row(
            node.db
                .lookup(sql!("{}", lookup("id")), &[&self.credential_id])
                .await?,
            self.session.clone(),
        )
    }

    pub(super) async fn reload(&self, reader: &Reader) -> Result<Self> {
        Self::from_row(
            reader
                .optional(sql!("{}", lookup("id")), &[&self.credential_id])
                .await?,
            self.session.clone(),
        )
    }

    fn from_row(found: Option<Found>, session: Option<String>) -> Result<Self> {
        let refused = || {
            Code::Unauthorized
                .because("this credential is unknown, expired, rotated or revoked; ask the operator for a new one")
        };
        let (held, expiries, endpoint) = found.ok_or_else(refused)?;
        let expires_at = [
            earliest(expiries),
            endpoint.terms.expires_at,
            held.lease_end,
        ]
        .into_iter()
        .flatten()
        .min();
        let works = match held.kind {
            Kind::Key | Kind::Oauth => true,
            Kind::TodoToken => held.lease_end.is_some(),
            Kind::Operator | Kind::Local | Kind::Browser | Kind::Consent | Kind::Form => false,
        };
        if !works || !endpoint.is_active() || expires_at.is_some_and(|end| end <= endpoint.now) {
            return Err(refused());
        }
        let verbs = held
            .verb_limit
            .map_or(endpoint.terms.verbs, |limit| limit & endpoint.terms.verbs);
        let Held {
            id: credential_id,
            kind,
            root_id,
            todo_id,
            ..
        } = held;
        let endpoint = Arc::new(endpoint);
        Ok(Self {
            endpoint,
            credential_id,
            kind,
            root_id,
            todo_id,
            expires_at,
            session,
            verbs,
        })
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// The endpoint's grant, cut down by the credential's own limit.
    pub fn verbs(&self) -> Grant {
        self.verbs
    }

    /// How history names this caller.
    pub fn actor(&self) -> String {
        format!("{}:{}", self.kind, self.credential_id)
    }

    pub fn note_request(&self, node: Node) {
        node.counters
            .add(Stat::Seen, &self.endpoint.id, "", self.endpoint.now);
    }

    /// Decides a call and counts it.
    pub fn authorize(&self, node: Node, verb: Verb) -> Result<Permit> {
        let permit = self.allow(verb);
        let stat = if permit.is_ok() {
            Stat::Called
        } else {
            Stat::Refused
        };
        node.counters
            .add(stat, &self.endpoint.id, verb.name(), self.endpoint.now);
        permit.inspect_err(|_| self.note_refusal(node, verb))
    }

    pub(super) fn allow(&self, verb: Verb) -> Result<Permit> {
        if self.verbs.has(verb) {
            return Ok(Permit::for_caller(self.clone(), verb));
        }
        let add = format!(
            "`switchboard endpoint edit {} --add-verbs {verb}`",
            self.endpoint.slug
        );
        Err(Error::forbidden(match self.kind {
            Kind::TodoToken if !Grant::for_one_todo().has(verb) => {
                format!("{verb} is not open to a todo token, which only works on its own todo")
            }
            _ if self.endpoint.terms.verbs.has(verb) => {
                format!(
                    "{verb} was not approved for this credential; the operator can approve a new one that has it"
                )
            }
            _ => format!(
                "{verb} is not in this endpoint's grant; the operator can add it with {add}"
            ),
        }))
    }

    pub(super) fn note_refusal(&self, node: Node, verb: Verb) {
        let refusal = Refusal {
            owner_id: self.endpoint.owner_id.clone(),
            endpoint_id: self.endpoint.id.clone(),
            actor: self.actor(),
            verb: verb.name(),
            todo_id: self.todo_id.clone(),
        };
        node.counters.refuse(refusal, self.endpoint.now);
    }
}
