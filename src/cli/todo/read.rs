//! `todo list` and `todo get`, which an agent and the operator both have.

use serde::{Serialize, de::DeserializeOwned};

use super::show;
use crate::{
    access::{Verb, View},
    api::routes,
    base::{Error, json::Nothing, text::quoted},
    cli::{Failure, Global, Outcome, agent::AgentFlags, answer::Answer, api::Api, terms::given},
    todos::{Detail, GetTodo, ListTodos, PayloadOptions, Search, ShownState, manage::SearchAll},
};

/// Calls a verb with the endpoint's own credential.
pub async fn call<T: DeserializeOwned>(
    global: Global,
    agent: &AgentFlags,
    verb: Verb,
    arguments: &impl Serialize,
) -> Outcome<Answer<T>> {
    let text = agent.connect()?.call_as(verb, arguments).await?;
    Answer::parse(text, global)
}

#[derive(clap::Args)]
pub struct ListFlags {
    /// Look as the operator, at this endpoint only
    #[arg(long, value_name = "REF")]
    endpoint: Option<String>,
    /// Only this queue
    #[arg(short, long)]
    queue: Option<String>,
    /// Only this subject, such as acme/app#12
    #[arg(long)]
    subject: Option<String>,
    /// Only this state. Waiting and delayed todos are pending, and canceled ones are done
    #[arg(long, ignore_case = true)]
    state: Option<ShownState>,
    /// Only dead letters (operator)
    #[arg(long)]
    dead: bool,
    /// Only titles or ids that hold all these words, in any order and letter case (operator)
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// At most this many, up to 200 [default: 50]
    #[arg(long, value_name = "N")]
    limit: Option<i64>,
    /// Go on from an earlier page
    #[arg(long)]
    cursor: Option<String>,
    /// Also show these payload paths, such as issue.number
    #[arg(long, value_name = "PATHS")]
    fields: Vec<String>,
    #[command(flatten)]
    agent: AgentFlags,
}

impl ListFlags {
    pub async fn run(self, global: Global) -> Outcome {
        let list = ListTodos {
            queue: self.queue,
            subject: self.subject,
            state: self.state,
            limit: self.limit,
            cursor: self.cursor,
            payload_fields: given(self.fields),
        };
        if self.endpoint.is_none() && self.agent.is_given() {
            if self.dead || self.search.is_some() {
                return Err(Failure::Usage(
                    "--dead and --search are the operator's, but an endpoint's key is given; \
                     add --endpoint REF"
                        .into(),
                ));
            }
            let page = call(global, &self.agent, Verb::ListTodos, &list).await?;
            return page.show(show::page_of_endpoint);
        }

        let search = Search {
            list,
            dead: if self.dead { Some(true) } else { None },
            q: self.search,
        };
        let api = Api::connect(global).await?;
        if let Some(endpoint) = &self.endpoint {
            let page = api
                .send_for(routes::LIST_ENDPOINT_TODOS, endpoint, &search)
                .await?;
            return page.show(show::page_of_endpoint);
        }
        let everywhere = SearchAll {
            endpoint: None,
            search,
        };
        let page = api.send(routes::LIST_TODOS, &everywhere).await?;
        page.show(show::page_of_owner)
    }
}

#[derive(clap::Args)]
pub struct PayloadFlags {
    /// Only these payload paths, such as issue.title,commits[].id
    #[arg(long, value_name = "PATHS")]
    fields: Vec<String>,
    /// How much of the payload to show [default: the endpoint's setting]
    #[arg(long, ignore_case = true)]
    view: Option<View>,
}

impl PayloadFlags {
    pub fn options(&self) -> PayloadOptions {
        PayloadOptions {
            payload_fields: given(self.fields.clone()),
            payload_view: self.view,
        }
    }
}

#[derive(clap::Args)]
pub struct GetFlags {
    id: String,
    /// Look as the operator, at this endpoint only
    #[arg(long, value_name = "REF")]
    endpoint: Option<String>,
    #[command(flatten)]
    payload: PayloadFlags,
    #[command(flatten)]
    agent: AgentFlags,
}

impl GetFlags {
    pub async fn run(self, global: Global) -> Outcome {
        let get = GetTodo {
            id: self.id.into(),
            attempts_limit: None,
            payload: self.payload.options(),
        };
        let answer = if self.endpoint.is_none() && self.agent.is_given() {
            call(global, &self.agent, Verb::GetTodo, &get).await?
        } else {
            let api = Api::connect(global).await?;
            get_as_operator(&api, self.endpoint.as_deref(), &get).await?
        };
        answer.show(|detail| show::detail(detail, answer.text()))
    }
}

/// Gets a todo. If an endpoint is named, a todo of any other is not found.
pub async fn get_as_operator(
    api: &Api,
    endpoint: Option<&str>,
    get: &GetTodo,
) -> Outcome<Answer<Detail>> {
    let Some(reference) = endpoint else {
        return api.send(routes::GET_TODO, get).await;
    };
    let endpoint = api
        .send_for(routes::GET_ENDPOINT, reference, &Nothing {})
        .await?
        .value;
    let todo = api.send(routes::GET_TODO, get).await?;
    let actual = &todo.value.endpoint_id;
    if *actual != endpoint.id {
        let id = quoted(&get.id);
        let cause = format!("no todo {id} on {}; it is on {actual}", endpoint.slug);
        return Err(Error::not_found(cause).into());
    }
    Ok(todo)
}
