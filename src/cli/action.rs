//! `action list`, `show`, `diff`, `approve`, `reject` and `retry`.

use super::{
    api::Api,
    failure::Outcome,
    global::Global,
    out::{self, or_blank, say},
};
use crate::{
    actions::{
        ActionDetail, ActionRef, DecideAction, FileDiff, GetDiff, ListActions, ListedAction,
        content::{Content, FileChange, Proposal, ProposalPull, Review},
    },
    api::routes,
    base::text::spell_out_hidden,
    todos::actions::ActionState,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List actions, newest first
    List(ListFlags),
    /// Show an action, with exactly what it sends
    Show(Which),
    /// Show a proposal as a diff
    Diff(Which),
    /// Send an action that awaits approval
    Approve(Which),
    /// Give up an action that awaits approval, is queued or has failed
    Reject(Which),
    /// Send an action again that has failed
    Retry(Which),
}

#[derive(clap::Args)]
pub struct ListFlags {
    /// Only those in this state
    #[arg(long, ignore_case = true)]
    state: Option<ActionState>,
    /// Only this endpoint's
    #[arg(long, value_name = "REF")]
    endpoint: Option<String>,
    /// How many, at most 200 [default: 50]
    #[arg(long, value_name = "N")]
    limit: Option<i64>,
    /// Go on from an earlier page
    #[arg(long)]
    cursor: Option<String>,
}

#[derive(clap::Args)]
pub struct Which {
    /// From `action list`
    id: String,
}

impl From<Which> for ActionRef {
    fn from(which: Which) -> Self {
        Self {
            id: which.id.into(),
        }
    }
}

impl Command {
    pub async fn run(self, global: Global) -> Outcome {
        let api = Api::connect(global).await?;
        let (route, which) = match self {
            Self::List(flags) => return list(&api, flags).await,
            Self::Show(which) => {
                return api
                    .send(routes::GET_ACTION, &which.into())
                    .await?
                    .show(show);
            }
            Self::Diff(which) => return diff(&api, which).await,
            Self::Approve(which) => (routes::APPROVE_ACTION, which),
            Self::Reject(which) => (routes::REJECT_ACTION, which),
            Self::Retry(which) => (routes::RETRY_ACTION, which),
        };
        let decision = DecideAction {
            id: which.id.into(),
            changed_at: None,
        };
        let answer = api.send(route, &decision).await?;
        answer.show(|action| say!("{} is {}.", action.row.id, action.row.state))
    }
}

async fn list(api: &Api, flags: ListFlags) -> Outcome {
    let args = ListActions {
        state: flags.state,
        endpoint: flags.endpoint,
        limit: flags.limit,
        cursor: flags.cursor,
    };
    api.send(routes::LIST_ACTIONS, &args).await?.show(|page| {
        let header = [
            "ID", "ENDPOINT", "VERB", "WHERE", "STATE", "SINCE", "RESULT",
        ];
        out::table(header, page.actions.iter().map(cells), "No actions.");
        if let Some(cursor) = &page.next_cursor {
            say!("\nThere are more: add --cursor {cursor}");
        }
    })
}

fn cells(action: &ListedAction) -> [String; 7] {
    let row = &action.row;
    [
        row.id.to_string(),
        action.endpoint.clone(),
        row.verb.to_string(),
        action.origin.to_string(),
        row.state.to_string(),
        out::when(action.changed_at),
        or_blank(row.error.as_ref().or(row.url.as_ref())),
    ]
}

fn show(detail: &ActionDetail) {
    let action = &detail.action;
    let row = &action.row;
    let reason = action.approval_reason.map(|reason| reason.wording());
    let mut facts = vec![
        ("Id", row.id.to_string()),
        ("Verb", row.verb.to_string()),
        (
            "State",
            format!("{}, since {}", row.state, out::when(action.changed_at)),
        ),
        ("Waits because", or_blank(reason)),
        ("Decided by", or_blank(action.actor_name.as_ref())),
        ("Error", or_blank(row.error.as_ref())),
        ("URL", or_blank(row.url.as_ref())),
        ("Endpoint", action.endpoint.clone()),
        (
            "Todo",
            format!("{}, attempt {}", action.todo_id, row.attempt_seq),
        ),
        ("Where", action.origin.to_string()),
    ];
    facts.extend(content_facts(&detail.content));
    out::facts(facts);
    match &detail.content {
        Content::Comment(comment) => show_text("Comment", &comment.body),
        Content::Review(review) => show_review(review),
        Content::Proposal(proposal) => show_proposal(proposal),
        Content::Labels(_) | Content::Status(_) => {}
    }
}

fn content_facts(content: &Content) -> Vec<(&'static str, String)> {
    match content {
        Content::Comment(_) => Vec::new(),
        Content::Labels(labels) => vec![
            ("Adds", labels.add.join(", ")),
            ("Removes", labels.remove.join(", ")),
        ],
        Content::Review(review) => vec![
            ("Commit", review.sha.clone()),
            ("Verdict", review.verdict.to_string()),
        ],
        Content::Status(status) => vec![
            ("Commit", status.sha.clone()),
            ("Context", status.context.clone()),
            ("Status", status.state.to_string()),
            ("Description", status.description.clone()),
        ],
        Content::Proposal(proposal) => vec![
            ("Branch", proposal.branch.clone()),
            ("On commit", proposal.parent.clone()),
        ],
    }
}

fn show_review(review: &Review) {
    show_text("Review", &review.body);
    for comment in &review.comments {
        show_text(
            &format!("On {}, line {}", comment.path, comment.line),
            &comment.body,
        );
    }
}

fn show_proposal(proposal: &Proposal) {
    if let ProposalPull::New { base, title, body } = &proposal.pull {
        show_text(
            &format!("Draft pull request into {base}"),
            &format!("{title}\n\n{body}"),
        );
    }
    show_text("Commit message", &proposal.message);
    proposal.files.iter().for_each(show_file);
}

async fn diff(api: &Api, which: Which) -> Outcome {
    let request = GetDiff {
        id: which.id.into(),
        path: None,
    };
    let answer = api.send(routes::GET_ACTION_DIFF, &request).await?;
    answer.show(|diff| diff.files.iter().for_each(show_file_diff))
}

fn show_file_diff(file: &FileDiff) {
    let mut heading = format!(
        "File {}, {}{}",
        file.path,
        file.change,
        mode_change(file.executable)
    );
    if let Some(reason) = &file.not_compared {
        heading = format!("{heading} (not compared: {reason})");
    }
    match file.binary_bytes {
        Some(bytes) => show_text(&heading, &format!("{bytes} bytes that are not text")),
        None => show_text(&heading, &spell_out_hidden(&file.patch)),
    }
}

fn mode_change(executable: Option<bool>) -> &'static str {
    match executable {
        Some(true) => ", made executable",
        Some(false) => ", no longer executable",
        None => "",
    }
}

fn show_file(file: &FileChange) {
    let heading = format!("File {}{}", file.path, mode_change(file.executable));
    if let Some(text) = &file.content {
        show_text(&heading, &spell_out_hidden(text));
    } else if let Ok(Some(bytes)) = file.bytes() {
        say!(
            "\n{}: {} bytes that are not text; --json has them",
            out::line(&heading),
            bytes.len()
        );
    } else {
        say!("\n{}: deleted", out::line(&heading));
    }
}

fn show_text(heading: &str, text: &str) {
    say!("\n{}:", out::line(heading));
    say!("{}", out::block(text));
}
