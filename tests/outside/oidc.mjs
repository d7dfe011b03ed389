// An OpenID Connect provider on loopback. It prints its issuer, reads the client's redirect URI, and serves until the next line.
//
// Any password will do. An account's name is its email, which is verified unless it starts with "unverified".
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";

import Provider from "oidc-provider";

// It warns of each development setting, and a test wants them all.
console.warn = () => {};

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;
console.log(JSON.stringify({ issuer }));

const input = createInterface({ input: process.stdin });
const [redirectUri] = await once(input, "line");
input.on("line", () => process.exit());
const provider = new Provider(issuer, {
  clients: [{ client_id: "switchboard", client_secret: "a test secret", redirect_uris: [redirectUri] }],
  claims: { email: ["email", "email_verified"] },
  pkce: { required: () => true },
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: () => ({ sub, email: sub, email_verified: !sub.startsWith("unverified") }),
  }),
});
server.on("request", provider.callback());
console.log("ready");
