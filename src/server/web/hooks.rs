//! Notify hooks: how each is faring, and making, testing, rotating and deleting them.
//!
//! A chat tool's URL is a credential, so these pages show only its origin.

use askama::Template;
use strum::VariantArray;

use super::{
    choices,
    confirm::Question,
    done::Done,
    form,
    format::{self, Label},
    revelation::{LabelledSecret, Revelation},
    visit::{Page, Visit},
};
use crate::{
    api::routes,
    base::{
        Error, Result,
        json::Nothing,
        text::{count, quoted},
    },
    endpoints::EndpointRow,
    hooks::{
        CreateHook, CreateNamedHook, CreatedHook, Format, HookRef, HookRow, TestedHook, Topic,
    },
};

const PATH: &str = "/hooks";

fn title(hook: &HookRow) -> &str {
    hook.name.as_deref().unwrap_or(&hook.origin)
}

fn health(hook: &HookRow) -> Label {
    if !hook.enabled {
        Label::new("disabled", "bad")
    } else if hook.last_error.is_some() {
        Label::new("failing", "warn")
    } else if hook.last_attempt_at.is_some() {
        Label::new("working", "ok")
    } else {
        Label::new("no notice yet", "calm")
    }
}

fn occasion(topic: &Topic) -> &'static str {
    match topic {
        Topic::TodoReady => "A todo is ready",
        Topic::TodoDeadLettered => "A todo has used up its attempts",
        Topic::QueueStalled => "A queue has stalled",
        Topic::VerbRefused => "A call was refused",
        Topic::DeliveryHeld => "A delivery is held",
        Topic::DeliveryRefused => "A delivery was refused",
        Topic::ActionFailed => "An action on a forge has failed",
        Topic::ActionAwaitingApproval => "An action awaits approval",
    }
}

fn receiver(format: &Format) -> &'static str {
    match format {
        Format::Standard => "A program",
        Format::Slack => "Slack",
        Format::Mattermost => "Mattermost",
        Format::Discord => "Discord",
        Format::GoogleChat => "Google Chat",
        Format::Teams => "Microsoft Teams",
    }
}

#[derive(Template)]
#[template(path = "hooks.html")]
struct HookList<'a> {
    visit: &'a Visit,
    hooks: Vec<HookRow>,
    next_cursor: Option<String>,
}

pub async fn list(visit: Visit) -> Page {
    let mut hooks = visit.call(routes::LIST_HOOKS, Nothing {}).await?.hooks;
    hooks.retain(|hook| visit.matches_search(&[title(hook), &hook.origin, &hook.endpoint]));
    // Those in trouble come first.
    hooks.sort_by_key(|hook| (hook.enabled, hook.last_error.is_none()));
    let next_cursor = visit.keep_one_page(&mut hooks);
    visit.render(&HookList {
        visit: &visit,
        hooks,
        next_cursor,
    })
}

#[derive(Template)]
#[template(path = "hook.html")]
struct OneHook<'a> {
    visit: &'a Visit,
    hook: HookRow,
}

pub async fn show(visit: Visit) -> Page {
    let hook = load(&visit).await?;
    visit.render(&OneHook {
        visit: &visit,
        hook,
    })
}

#[derive(Template)]
#[template(path = "hook_new.html")]
struct NewHook<'a> {
    visit: &'a Visit,
    endpoints: Vec<EndpointRow>,
    formats: &'static [Format],
    topics: &'static [Topic],
}

impl NewHook<'_> {
    fn is_ticked(&self, topic: &Topic) -> bool {
        if self.visit.is_form {
            return self.visit.fields.all("type").contains(&topic.to_string());
        }
        Topic::DEFAULTS.contains(topic)
    }
}

pub async fn show_form(visit: Visit) -> Page {
    visit.require(routes::CREATE_HOOK)?;
    let endpoints = choices::active_endpoints(&visit).await?;
    visit.render(&NewHook {
        visit: &visit,
        endpoints,
        formats: Format::VARIANTS,
        topics: Topic::VARIANTS,
    })
}

pub async fn create(visit: Visit) -> Page {
    visit.require(routes::CREATE_HOOK)?;
    let made = match create_as_typed(&visit).await {
        Ok(made) => made,
        Err(error) => return show_form(visit.with_error(error)).await,
    };
    let path = format!("{PATH}/{}", made.hook_id);
    match made.signing_secret {
        Some(secret) if made.format == Format::Standard => visit.reveal(Revelation {
            heading: "Made the hook".into(),
            lead: "Its receiver checks each notice with this secret, which is shown only now."
                .into(),
            secrets: vec![LabelledSecret::new("Signing secret", secret)],
            warnings: Vec::new(),
            next_path: path,
            next_label: "Go to the hook",
        }),
        // A chat tool checks no signature, so it has no use for the secret.
        _ => visit.redirect(
            Done::new("Made the hook. Send a test to see that it works."),
            &path,
        ),
    }
}

async fn create_as_typed(visit: &Visit) -> Result<CreatedHook> {
    let endpoint = choices::chosen_endpoint(visit)?;
    let types = visit.fields.all("type");
    // The operation would read an empty list as the default topics, which the person has unticked.
    if types.is_empty() {
        return Err(Error::invalid("tick at least one thing to be told of"));
    }
    let hook = CreateHook {
        url: visit.fields.one("secret_url").trim().to_owned().into(),
        queues: Some(form::list(visit.fields.one("queues"))),
        types: Some(types),
        format: visit.word("format")?,
        if_absent: None,
    };
    let name = visit.field("name");
    let request = CreateNamedHook { hook, name };
    visit.call_on(routes::CREATE_HOOK, &endpoint, request).await
}

pub async fn test(visit: Visit) -> Page {
    visit.require(routes::TEST_HOOK)?;
    let outcome = visit.call(routes::TEST_HOOK, hook_in_path(&visit)).await;
    let path = path_in(&visit);
    visit
        .conclude(outcome.map(describe_test), &path, show)
        .await
}

fn describe_test(tested: TestedHook) -> Done {
    let origin = tested.origin;
    match tested.error {
        Some(error) => Done::warning(format!("The test did not get through to {origin}: {error}")),
        None => Done::new(format!(
            "{origin} took the test, in {} ms.",
            tested.response_ms
        )),
    }
}

pub async fn rotate(visit: Visit) -> Page {
    visit.require(routes::ROTATE_HOOK)?;
    let hook = load(&visit).await?;
    if !visit.is_confirmed() {
        return visit.ask(Question {
            heading: format!("Rotate the hook {}?", title(&hook)),
            lead: "It gets a new signing secret, and is enabled if it was disabled.",
            button: "Rotate the hook",
            ..about(&hook)
        });
    }
    let outcome = visit.call(routes::ROTATE_HOOK, hook_in_path(&visit)).await;
    match outcome {
        Ok(rotated) => visit.reveal(Revelation {
            heading: format!("Rotated the hook {}", title(&hook)),
            lead: format!(
                "It is enabled, and its new secret is shown only now. Notices are signed with the \
                 old one too until {}.",
                format::exact(&rotated.previous_secret_valid_until)
            ),
            secrets: vec![LabelledSecret::new(
                "Signing secret",
                rotated.signing_secret,
            )],
            warnings: Vec::new(),
            next_path: path_in(&visit),
            next_label: "Go to the hook",
        }),
        Err(error) => show(visit.with_error(error)).await,
    }
}

pub async fn delete(visit: Visit) -> Page {
    visit.require(routes::DELETE_HOOK)?;
    let hook = load(&visit).await?;
    if !visit.is_confirmed() {
        let mut question = Question {
            heading: format!("Delete the hook {}?", title(&hook)),
            lead: "It is told of nothing more, and the notices that wait for it are dropped.",
            button: "Delete the hook",
            destructive: true,
            ..about(&hook)
        };
        question
            .facts
            .push(("Waiting".into(), count(hook.waiting, "notice")));
        return visit.ask(question);
    }
    let outcome = visit.call(routes::DELETE_HOOK, hook_in_path(&visit)).await;
    let outcome = outcome.map(|_| Done::new(format!("Deleted the hook {}.", title(&hook))));
    visit.conclude(outcome, PATH, show).await
}

fn about(hook: &HookRow) -> Question {
    Question {
        facts: vec![
            ("Endpoint".into(), hook.endpoint.clone()),
            ("Calls".into(), hook.origin.clone()),
        ],
        cancel: Some(format!("{PATH}/{}", hook.hook_id)),
        ..Question::default()
    }
}

async fn load(visit: &Visit) -> Result<HookRow> {
    let hooks = visit.call(routes::LIST_HOOKS, Nothing {}).await?.hooks;
    let id = hook_in_path(visit).hook_id;
    let found = hooks.into_iter().find(|hook| hook.hook_id == id);
    found.ok_or_else(|| Error::not_found(format!("no hook {}", quoted(&id))))
}

fn hook_in_path(visit: &Visit) -> HookRef {
    HookRef {
        hook_id: visit.path_parameter.clone().into(),
    }
}

fn path_in(visit: &Visit) -> String {
    format!("{PATH}/{}", visit.path_parameter)
}
