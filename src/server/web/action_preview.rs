//! What an action sends, as the forge will show it.

use askama::{Template, filters::HtmlSafe};

use super::{diff::Diff, format, markdown::Markdown, visit::Visit};
use crate::{
    actions::{
        GetDiff,
        content::{Content, ProposalPull},
    },
    api::routes,
    base::{Result, text},
};

#[derive(Template)]
#[template(path = "action_preview.html")]
pub struct Preview {
    content: Content,
    diff: Option<Diff>,
}

impl HtmlSafe for Preview {}

impl Preview {
    /// `content` is that of the action in the visit's path.
    pub async fn load(visit: &Visit, content: Content) -> Result<Self> {
        let mut diff = None;
        if matches!(content, Content::Proposal(_)) {
            let only_file = visit.fields.given("file").map(String::from);
            let is_one_file = only_file.is_some();
            let request = GetDiff {
                id: visit.path_parameter.clone().into(),
                path: only_file,
            };
            let found = visit.call(routes::GET_ACTION_DIFF, request).await?;
            diff = Some(Diff::new(&visit.path_parameter, found.files, is_one_file));
        }
        Ok(Self { content, diff })
    }

    /// A further commit opens no pull request, so only its message says what it is for.
    fn has_only_a_message(&self) -> bool {
        let Content::Proposal(proposal) = &self.content else {
            return false;
        };
        matches!(proposal.pull, ProposalPull::Existing { .. })
    }
}
