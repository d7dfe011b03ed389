//! Whatever ends a credential waits for the writes that the credential has under way, so that none
//! can commit after the answer. SQLite runs one write at a time, so only PostgreSQL has this race.

use std::pin::pin;

use super::{browser::Browser, client::*};
use crate::harness::*;

/// Stops a claim, which must lock its todo.
const HOLD_TODOS: &str = "SELECT 1 FROM todos FOR UPDATE";
/// Stops whatever makes a credential, which must refer to its owner.
const HOLD_OWNERS: &str = "SELECT 1 FROM owners FOR UPDATE";

/// Waits until a connection waits for this kind of lock.
async fn blocked_on(server: &Server, wait_event: &str) {
    let waiting = format!(
        "pg_stat_activity WHERE datname = current_database() AND wait_event = '{wait_event}'"
    );
    let look = async || (server.db.count(&waiting).await > 0).then_some(());
    eventually(wait_event, look).await;
}

/// Stops `first` in the middle of its transaction by holding the rows that `hold` locks. Asserts
/// that `second` then waits for one of its locks. Lets both finish, and returns their outcomes.
async fn race<First, Second>(
    server: &Server,
    hold: &str,
    first: impl Future<Output = First>,
    second: impl Future<Output = Second>,
) -> (First, Second) {
    let connecting = tokio_postgres::connect(&server.db.url(), tokio_postgres::NoTls).await;
    let (holder, connection) = connecting.unwrap();
    tokio::spawn(connection);
    let begin = format!("BEGIN; {hold}");
    holder.batch_execute(&begin).await.unwrap();

    let mut first = pin!(first);
    let mut second = pin!(second);
    tokio::select! {
        _ = &mut first => panic!("the first request did not wait for the held rows"),
        () = blocked_on(server, "transactionid") => {}
    }
    tokio::select! {
        _ = &mut second => panic!("the second request answered while the first could still commit"),
        () = blocked_on(server, "advisory") => {}
    }
    holder.batch_execute("COMMIT").await.unwrap();
    tokio::join!(first, second)
}

/// Has `end` race a claim, which must commit first and be the credential's last.
async fn race_a_claim<T>(server: &Server, agent: &Endpoint, end: impl Future<Output = T>) -> T {
    let id = agent.deliver(json!({})).await;
    let claim = agent.ok("claim", json!({"id": id}));
    let (_, ended) = race(server, HOLD_TODOS, claim, end).await;
    assert_eq!(agent.rpc("tools/list", json!({})).await.status, 401);
    ended
}

/// Has `end` race an operator's write, which must commit first and be the credential's last.
async fn race_a_write<T>(server: &Server, operator: &Operator, end: impl Future<Output = T>) -> T {
    let write = || operator.api("POST /tokens", json!({"name": "made in the race"}));
    let (written, ended) = race(server, HOLD_OWNERS, write(), end).await;
    written.ok();
    assert_eq!(write().await.status, 401);
    ended
}

#[derive(Clone, Copy)]
enum Ending {
    RevokeAccessToken,
    RevokeRefreshToken,
    ReplayCode,
    ReplayRefreshToken,
}

const ENDINGS: [Ending; 4] = [
    Ending::RevokeAccessToken,
    Ending::RevokeRefreshToken,
    Ending::ReplayCode,
    Ending::ReplayRefreshToken,
];

/// A consent whose code and first refresh token are both spent.
struct UsedConsent {
    code: String,
    spent: Value,
    tokens: Value,
}

impl UsedConsent {
    async fn new(stage: &Stage, resource: &str) -> Self {
        let client = &stage.client;
        let code = client.code(&stage.browser, resource, &["claim"]).await;
        let spent = client.redeem(&code).await.ok();
        let tokens = client.refresh(&spent).await.ok();
        stage.server.advance(31).await;
        Self {
            code,
            spent,
            tokens,
        }
    }

    async fn end(&self, client: &Client, ending: Ending) {
        let revoke = async |which: &str| {
            let token = text(&self.tokens[which]);
            client.post("revoke", &[("token", &token)]).await.ok();
        };
        match ending {
            Ending::RevokeAccessToken => revoke("access_token").await,
            Ending::RevokeRefreshToken => revoke("refresh_token").await,
            Ending::ReplayCode => client.redeem(&self.code).await.refused(400, "already used"),
            Ending::ReplayRefreshToken => {
                let replayed = client.refresh(&self.spent).await;
                replayed.refused(400, "already used");
            }
        }
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn ending_an_endpoints_consent_waits_for_its_claim_on_postgres() {
    let stage = Stage::new().await;
    let server = &stage.server;
    for ending in ENDINGS {
        let consent = UsedConsent::new(&stage, &stage.endpoint.url).await;
        let agent = holding(&stage.endpoint, &consent.tokens);
        race_a_claim(server, &agent, consent.end(&stage.client, ending)).await;
    }

    let consent = UsedConsent::new(&stage, &stage.endpoint.url).await;
    let agent = holding(&stage.endpoint, &consent.tokens);
    let clients = format!("/endpoints/{}/clients", stage.endpoint.slug);
    let id = text(&server.get(&clients).await[0]["id"]);
    let route = format!("DELETE {clients}/{id}");
    let disconnect = server.api(&route, Value::Null);
    race_a_claim(server, &agent, disconnect).await.ok();
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn ending_an_oauth_login_waits_for_its_write_on_postgres() {
    let stage = Stage::new().await;
    let server = &stage.server;
    for ending in ENDINGS {
        let consent = UsedConsent::new(&stage, &format!("{}/api", server.url)).await;
        let operator = operator_with(server, &consent.tokens["access_token"]);
        race_a_write(server, &operator, consent.end(&stage.client, ending)).await;
    }
}

/// A script's token, and the request that revokes it.
async fn revocable_token(server: &Server) -> (Operator, String) {
    let made = server.api("POST /tokens", json!({"name": "script"})).await;
    let made = made.ok();
    let route = format!("DELETE /tokens/{}", text(&made["id"]));
    (operator_with(server, &made["token"]), route)
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn revoking_a_token_or_signing_out_waits_for_its_write_on_postgres() {
    let stage = Stage::new().await;
    let server = &stage.server;
    let (script, route) = revocable_token(server).await;
    let revoke = server.api(&route, Value::Null);
    race_a_write(server, &script, revoke).await.ok();

    let screen = stage.client.authorize(&stage.endpoint.url);
    let approve = stage.browser.approve(&screen, &["claim"]);
    let sign_out = stage.browser.post("/auth/logout", &[]);
    let (approved, signed_out) = race(server, HOLD_OWNERS, approve, sign_out).await;
    assert!(approved.contains("code="));
    assert_eq!(signed_out.status, 303);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_node_that_ends_local_logins_waits_for_their_writes_on_postgres() {
    let server = Server::start().await;
    server.set("LOCAL_LOGIN", "false");
    race_a_write(&server, &server, server.another_node()).await;
}

/// An owner whom the next node to start suspends, because no setting names their issuer.
async fn owner_to_suspend(server: &Server) -> Operator {
    let owner = server.another_owner().await;
    let insert = "
        INSERT INTO people (issuer, subject, owner_id)
        SELECT 'https://gone.example', id, id FROM owners WHERE id <> 'own_local' AND suspended = 0";
    server.db.execute(insert).await;
    owner
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn suspending_an_owner_waits_for_its_claims_and_writes_on_postgres() {
    let server = Server::start().await;
    let agent = owner_to_suspend(&server).await.vend(json!({})).await;
    race_a_claim(&server, &agent, server.another_node()).await;

    let owner = owner_to_suspend(&server).await;
    race_a_write(&server, &owner, server.another_node()).await;
}

async fn login_link(operator: &Operator) -> Reply {
    operator.api("POST /login-links", Value::Null).await
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn no_link_or_session_comes_from_or_outlives_a_token_being_revoked_on_postgres() {
    const HOLD_TOKEN: &str = "SELECT 1 FROM credentials WHERE name = 'script' FOR UPDATE";
    let server = Server::start().await;
    let browser = Browser::new(&server.url);

    let (script, route) = revocable_token(&server).await;
    let revoke = server.api(&route, Value::Null);
    let (revoked, made) = race(&server, HOLD_TOKEN, revoke, login_link(&script)).await;
    revoked.ok();
    assert_eq!(made.status, 401);

    let (script, route) = revocable_token(&server).await;
    let link = text(&login_link(&script).await.ok()["url"]);
    let revoke = server.api(&route, Value::Null);
    let (revoked, followed) = race(&server, HOLD_TOKEN, revoke, browser.get(&link)).await;
    revoked.ok();
    assert_eq!(followed.status, 401);

    let (script, route) = revocable_token(&server).await;
    let link = text(&login_link(&script).await.ok()["url"]);
    let revoke = server.api(&route, Value::Null);
    let (followed, revoked) = race(&server, HOLD_OWNERS, browser.get(&link), revoke).await;
    assert_eq!(followed.status, 303);
    revoked.ok();
    assert_eq!(
        server.db.count("credentials WHERE kind = 'browser'").await,
        0
    );
}
