//! Chat formats, against receivers that refuse what each tool's documentation says it refuses.

use super::*;

struct ChatTool {
    format: &'static str,
    /// Gives the status with which the tool answers a body.
    judge: fn(&Value) -> u16,
    success: u16,
    /// Where in the body the tool finds the text to show.
    text_path: &'static str,
}

const TOOLS: [ChatTool; 5] = [
    ChatTool {
        format: "slack",
        judge: slack,
        success: 200,
        text_path: "/blocks/0/text/text",
    },
    ChatTool {
        format: "mattermost",
        judge: mattermost,
        success: 200,
        text_path: "/text",
    },
    ChatTool {
        format: "discord",
        judge: discord,
        success: 204,
        text_path: "/content",
    },
    ChatTool {
        format: "google_chat",
        judge: google_chat,
        success: 200,
        text_path: "/text",
    },
    ChatTool {
        format: "teams",
        judge: teams,
        success: 202,
        text_path: "/attachments/0/content/body/0/inlines/0/text",
    },
];

fn is_text_of_up_to(value: &Value, limit: usize) -> bool {
    let length = value.as_str().unwrap_or_default().chars().count();
    (1..=limit).contains(&length)
}

fn slack(body: &Value) -> u16 {
    let mut blocks = body["blocks"].as_array().into_iter().flatten();
    let blocks_fit = blocks.all(|block| is_text_of_up_to(&block["text"]["text"], 3000));
    if body["text"].is_string() && blocks_fit {
        200
    } else {
        400
    }
}

fn mattermost(body: &Value) -> u16 {
    let type_is_allowed = body["type"]
        .as_str()
        .is_none_or(|kind| kind.starts_with("custom_"));
    if type_is_allowed && is_text_of_up_to(&body["text"], 16_383) {
        200
    } else {
        400
    }
}

fn discord(body: &Value) -> u16 {
    if is_text_of_up_to(&body["content"], 2000) {
        204
    } else {
        400
    }
}

fn google_chat(body: &Value) -> u16 {
    let mut fields = body.as_object().unwrap().keys();
    let all_known = fields.all(|field| ["text", "cardsV2", "thread"].contains(&field.as_str()));
    if all_known && body.to_string().len() <= 32_000 {
        200
    } else {
        400
    }
}

fn teams(body: &Value) -> u16 {
    let attachment = &body["attachments"][0];
    let has_card = body["type"] == "message"
        && attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
        && attachment["content"]["type"] == "AdaptiveCard";
    if has_card && body.to_string().len() <= 28_000 {
        202
    } else {
        400
    }
}

#[tokio::test]
async fn each_tool_takes_its_format_and_finds_no_mention_or_link_in_a_title() {
    let server = server().await;
    let triggers = [
        "@everyone",
        "@channel",
        "<!channel>",
        "<users/all>",
        "[safe](x)",
        "https://x",
        "x.example",
        "`code`",
    ];
    let title = triggers.join(" ");
    for tool in TOOLS {
        let endpoint = server.vend(json!({})).await;
        let receiver = Receiver::start();
        receiver.judge_by(tool.judge);
        let hook = json!({"url": receiver.url, "format": tool.format});
        let hook = create_hook(&server, &endpoint, hook).await;
        push(&server, &endpoint, json!({"title": title})).await;
        drained(&server).await;

        let listed = first_hook(&server, &endpoint).await;
        assert_eq!(listed["format"], tool.format);
        assert_eq!(listed["last_status"], tool.success, "{}", tool.format);
        let call = receiver.call(1).await;
        assert!(call.is_signed_by(&hook));
        let shown = text(call.json().pointer(tool.text_path).unwrap());
        assert!(
            shown.contains("is ready (created)") && shown.contains("everyone"),
            "{shown}"
        );
        // Where the tool reads no markup, backticks do no harm.
        let is_code_span = shown.starts_with('`');
        for trigger in triggers {
            let is_harmless = trigger == "`code`" && !is_code_span;
            assert!(
                is_harmless || !shown.contains(trigger),
                "{}: {shown}",
                tool.format
            );
        }
    }
}

#[tokio::test]
async fn only_slack_takes_the_standard_format() {
    let server = server().await;
    let (endpoint, receiver, _) = hooked(&server, json!({}), &[]).await;
    endpoint.deliver(json!({})).await;
    let body = receiver.call(1).await.json();
    for tool in TOOLS {
        let is_taken = (tool.judge)(&body) == tool.success;
        assert_eq!(is_taken, tool.format == "slack", "{}", tool.format);
    }
}

#[tokio::test]
async fn an_agent_and_the_cli_choose_a_format() {
    let server = server().await;
    let receiver = Receiver::down();
    let endpoint = server.vend(json!({"verbs": HOOK_VERBS})).await;
    let discord = json!({"url": receiver.url, "format": "discord"});
    assert_eq!(
        endpoint.ok("create_notify_hook", discord).await["format"],
        "discord"
    );
    let irc = json!({"url": receiver.url, "format": "irc"});
    let refusal = endpoint
        .refused("create_notify_hook", irc, "invalid_argument")
        .await;
    assert!(refusal.contains("google_chat"), "{refusal}");

    let create = format!(
        "hook create {} {} --format Google-Chat",
        endpoint.slug, receiver.url
    );
    server.cli(&create).await.ok();
    let list = server.cli("hook list").await.ok();
    assert!(
        list.contains("discord") && list.contains("google_chat"),
        "{list}"
    );
}
