use crate::harness::*;

#[tokio::test]
async fn the_map_leads_where_a_delivery_goes() {
    let server = Server::start().await;
    let own = server.vend(json!({})).await;
    let webhook = format!("/webhooks/{}", own.webhook_id);
    let mut reviewers = Vec::new();
    for _ in 0..2 {
        let reviewer = json!({"queue": "reviews", "webhook": false});
        let reviewer = server.vend(reviewer).await;
        let route = json!({"target_endpoint_id": reviewer.id});
        let line = format!("POST {webhook}/routes");
        server.api(&line, route).await.ok();
        reviewers.push(reviewer);
    }
    let rule = json!({"expr": "true", "action": {"queue": "reviews", "exclusive": true}});
    let line = format!("PUT {webhook}/rules");
    server.api(&line, json!({"rules": [rule]})).await.ok();

    // The first target that has the queue takes the rule's todos, until it is revoked.
    for (earlier, reviewer) in reviewers.iter().enumerate() {
        let todo = own.deliver(json!({})).await;
        reviewer.ok("claim", json!({"id": todo})).await;

        let map = server.get("/fleet/map").await;
        let mapped = &map["webhooks"][0];
        let rule = &mapped["rules"][0];
        assert_eq!(rule["then"]["recipients"], json!([reviewer.slug]));
        assert_eq!(rule["matches"], earlier + 1);
        assert_eq!(mapped["delivered"], earlier + 1);
        assert_eq!(mapped["otherwise"]["recipients"], json!([own.slug]));

        let line = format!("POST /endpoints/{}/revoke", reviewer.slug);
        server.api(&line, Value::Null).await.ok();
    }
    let map = server.get("/fleet/map").await;
    let rule = &map["webhooks"][0]["rules"][0];
    assert_eq!(rule["then"]["recipients"], json!([]));
}
