// Signs a body with each provider's own package.
// Reads {body, signings: [[secret, unix time]]}, and prints each source's headers for each signing.

import { json } from "node:stream/consumers";
import { sign } from "@octokit/webhooks-methods";
import { Webhook } from "standardwebhooks";
import Stripe from "stripe";

const { body, signings } = await json(process.stdin);
const each = (headers) => Promise.all(signings.map(([secret, time]) => headers(secret, time)));

console.log(
  JSON.stringify({
    github: await each(async (secret) => ({ "x-hub-signature-256": await sign(secret, body) })),
    stripe: await each((secret, timestamp) => ({
      "stripe-signature": Stripe.webhooks.generateTestHeaderString({ payload: body, secret, timestamp }),
    })),
    standard: await each((secret, time) => ({
      "webhook-id": "msg_1",
      "webhook-timestamp": String(time),
      "webhook-signature": new Webhook(secret).sign("msg_1", new Date(time * 1000), body),
    })),
  }),
);
