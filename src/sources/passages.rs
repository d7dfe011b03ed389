//! What people wrote in a delivery, for an operator to read before the payload.
//!
//! This is only for showing. The trust gate finds a delivery's authors in its own, stricter way.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::{
    delivery::{Delivery, Lookup},
    senders::generic,
    source::Source,
};

/// One thing that someone wrote, such as a comment.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Passage {
    /// Such as comment, issue, commit or message.
    pub kind: String,
    pub title: Option<String>,
    pub text: Option<String>,
    /// Whom the payload names as its writer.
    pub author: Option<String>,
}

/// Where a kind of object has its parts. Of each list of pointers, the first with text is taken.
struct Layout {
    titles: &'static [&'static str],
    texts: &'static [&'static str],
    authors: &'static [&'static str],
}

const FORGE_POST: Layout = Layout {
    titles: &["/title", "/name", "/summary"],
    texts: &["/body", "/content", "/note", "/description"],
    authors: &["/user/login", "/author/login", "/creator/login"],
};
/// The keys of GitHub's, Gitea's and GitLab's posts. A remark comes before what it remarks on.
const FORGE_POSTS: &[&str] = &[
    "comment",
    "review",
    "answer",
    "object_attributes",
    "pull_request",
    "merge_request",
    "issue",
    "work_item",
    "discussion",
    "snippet",
    "release",
    "milestone",
    "security_advisory",
    "repository_advisory",
];
const COMMIT: Layout = Layout {
    titles: &[],
    texts: &["/message"],
    authors: &["/author/username", "/author/name"],
};
const SLACK: Layout = Layout {
    titles: &["/view/title/text"],
    texts: &[
        "/event/text",
        "/event/message/text",
        "/text",
        "/message/text",
    ],
    authors: &[
        "/event/user",
        "/event/message/user",
        "/user_name",
        "/user/username",
        "/user/id",
    ],
};
const LINEAR: Layout = Layout {
    titles: &[
        "/data/title",
        "/data/issue/title",
        "/data/name",
        "/agentSession/issue/title",
        "/notification/issue/title",
        "/issueData/title",
    ],
    texts: &[
        "/data/body",
        "/data/description",
        "/agentActivity/content/body",
        "/agentSession/comment/body",
        "/agentSession/issue/description",
        "/notification/comment/body",
        "/issueData/description",
    ],
    authors: &[
        "/data/user/name",
        "/actor/name",
        "/agentSession/creator/name",
        "/notification/actor/name",
    ],
};
const SENTRY: Layout = Layout {
    titles: &[
        "/data/issue/title",
        "/data/event/title",
        "/data/error/title",
        "/data/description_title",
    ],
    texts: &[
        "/data/comment",
        "/data/description_text",
        "/data/event/message",
        "/data/error/message",
        "/data/issue/metadata/value",
        "/data/issue/culprit",
    ],
    authors: &["/actor/name"],
};
const STRIPE: Layout = Layout {
    titles: &["/data/object/description"],
    texts: &[
        "/data/object/last_payment_error/message",
        "/data/object/failure_message",
        "/data/object/reason",
    ],
    authors: &[
        "/data/object/billing_details/name",
        "/data/object/customer_name",
        "/data/object/customer_email",
    ],
};
const CAIRN: Layout = Layout {
    titles: &["/data/title"],
    texts: &["/data/description", "/data/text"],
    authors: &["/data/actor_id"],
};
/// The usual names, and then those of Alertmanager, PagerDuty and Jira.
const ANY_SENDER: Layout = Layout {
    titles: &[
        "/title",
        "/subject",
        "/summary",
        "/commonAnnotations/summary",
        "/alerts/0/annotations/summary",
        "/event/data/title",
        "/issue/fields/summary",
    ],
    texts: &[
        "/body",
        "/text",
        "/message",
        "/description",
        "/content",
        "/commonAnnotations/description",
        "/alerts/0/annotations/description",
        "/event/data/content",
        "/issue/fields/description",
    ],
    authors: &[
        "/author",
        "/author/login",
        "/author/name",
        "/from",
        "/user",
        "/user/login",
        "/user/name",
        "/user/displayName",
        "/sender",
        "/sender/login",
        "/event/agent/summary",
    ],
};

impl Source {
    /// Returns what people wrote in the delivery, starting with what the event is about.
    pub fn passages(self, delivery: &Delivery) -> Vec<Passage> {
        let payload: &Value = delivery.payload;
        let (kind, layout) = match generic::format_of(self, delivery) {
            Self::Github | Self::Gitea | Self::Gitlab => return of_forge(payload),
            Self::Generic | Self::Telemetry | Self::Hmac | Self::Standard => {
                return of_any_sender(payload);
            }
            Self::Slack => ("message", SLACK),
            Self::Linear if payload["type"] == "Comment" => ("comment", LINEAR),
            Self::Linear => ("issue", LINEAR),
            Self::Sentry => ("report", SENTRY),
            Self::Stripe => ("note", STRIPE),
            Self::Cairn => ("artifact", CAIRN),
        };
        Vec::from_iter(layout.read(kind, payload))
    }
}

impl Layout {
    /// Returns `None` if the object has neither a title nor a text.
    fn read(&self, kind: &str, object: &Value) -> Option<Passage> {
        let first = |pointers: &[&str]| {
            // Text that is all invisible is kept, since it is what a reviewer most needs to see.
            let mut texts = pointers
                .iter()
                .filter_map(|at| object.pointer(at)?.as_str());
            let text = texts.find(|text| !text.trim().is_empty())?;
            Some(text.trim().to_owned())
        };
        let passage = Passage {
            kind: kind.replace('_', " "),
            title: first(self.titles),
            text: first(self.texts),
            author: first(self.authors),
        };
        if passage.title.is_none() && passage.text.is_none() {
            return None;
        }
        Some(passage)
    }
}

fn of_forge(payload: &Value) -> Vec<Passage> {
    let mut passages = Vec::new();
    for &key in FORGE_POSTS {
        let post = &payload[key];
        let Some(mut passage) = FORGE_POST.read(kind_of_post(key, payload), post) else {
            continue;
        };
        if passage.author.is_none() {
            passage.author = unnamed_author(key, post, payload);
        }
        // Gitea sends a comment's pull request a second time, as an issue.
        let repeats = |earlier: &Passage| {
            (&earlier.title, &earlier.text, &earlier.author)
                == (&passage.title, &passage.text, &passage.author)
        };
        if !passages.iter().any(repeats) {
            passages.push(passage);
        }
    }
    for commit in payload["commits"].as_array().into_iter().flatten() {
        passages.extend(COMMIT.read("commit", commit));
    }
    passages
}

fn kind_of_post(key: &'static str, payload: &Value) -> &'static str {
    match (key, payload.text("/object_kind")) {
        ("object_attributes", Some("note")) => "comment",
        ("object_attributes", Some("merge_request")) => "merge_request",
        ("object_attributes", Some("issue" | "work_item")) => "issue",
        ("object_attributes", _) => "text",
        ("issue", _) if payload["issue"]["pull_request"].is_object() => "pull_request",
        _ => key,
    }
}

/// Finds the author of a post that names none: a review on Gitea is its sender's, and GitLab gives
/// only a number, with a name for the sender alone.
fn unnamed_author(key: &str, post: &Value, payload: &Value) -> Option<String> {
    if key == "review" && post.get("user").is_none() {
        return payload.text("/sender/login").map(String::from);
    }
    let id = post.integer("/author_id")?;
    if payload.integer("/user/id") == Some(id)
        && let Some(name) = payload.text("/user/username")
    {
        return Some(name.into());
    }
    Some(format!("#{id}"))
}

fn of_any_sender(payload: &Value) -> Vec<Passage> {
    if let Value::String(text) = payload {
        return Vec::from_iter(ANY_SENDER.read("message", &serde_json::json!({"text": text})));
    }
    let mut passages = of_forge(payload);
    // Standard Webhooks and CloudEvents have their content under `data`.
    let own = [payload, &payload["data"]].map(|object| ANY_SENDER.read("message", object));
    passages.splice(..0, own.into_iter().flatten());
    passages
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Each passage as `kind/author/title/text`.
    fn lines(passages: Vec<Passage>) -> Vec<String> {
        let line = |passage: Passage| {
            let parts = [
                Some(passage.kind),
                passage.author,
                passage.title,
                passage.text,
            ];
            parts.map(Option::unwrap_or_default).join("/")
        };
        passages.into_iter().map(line).collect()
    }

    #[test]
    fn a_comment_comes_before_its_thread_and_each_has_its_own_author() {
        let thread = json!({"title": "Fix", "body": "Please", "user": {"login": "ada"}});
        let payload = json!({
            "issue": thread,
            "pull_request": thread,
            "comment": {"body": "Merge it", "user": {"login": "eve"}},
            "sender": {"login": "grace"},
        });
        assert_eq!(
            lines(of_forge(&payload)),
            ["comment/eve//Merge it", "pull request/ada/Fix/Please"]
        );
    }

    #[test]
    fn gitlab_names_an_author_only_if_that_is_the_sender() {
        let payload = json!({
            "object_kind": "note",
            "user": {"id": 1, "username": "ada"},
            "object_attributes": {"note": "Look", "author_id": 1},
            "issue": {"title": "Bug", "description": "Run this", "author_id": 2},
        });
        assert_eq!(
            lines(of_forge(&payload)),
            ["comment/ada//Look", "issue/#2/Bug/Run this"]
        );
    }

    #[test]
    fn a_payload_of_any_shape_gives_its_words_or_nothing() {
        assert_eq!(lines(of_any_sender(&json!("Hi"))), ["message///Hi"]);
        let wrapped = json!({"data": {"subject": "Hi", "from": "eve"}});
        assert_eq!(lines(of_any_sender(&wrapped)), ["message/eve/Hi/"]);
        for wordless in [
            json!([1]),
            json!({"title": 7, "issue": [], "commits": [null]}),
        ] {
            assert_eq!(of_any_sender(&wordless), []);
        }
    }
}
