// Verifies the notice on standard input, {headers, body}, with the Standard Webhooks library and prints its body.
// Reads SIGNING_SECRET; exits 1 if the signature does not hold.
import { json } from "node:stream/consumers";

import { Webhook } from "standardwebhooks";

import { required } from "./environment.mjs";

const { headers, body } = await json(process.stdin);
console.log(JSON.stringify(new Webhook(required("SIGNING_SECRET")).verify(body, headers)));
