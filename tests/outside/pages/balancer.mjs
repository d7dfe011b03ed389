// The worst load balancer for a node that keeps anything to itself: no form goes to the node that took the last one,
// and no page is read from it.
import { request as send } from "node:http";
import { listen } from "./listen.mjs";

export function balance(nodes) {
  let forms = 0;
  return listen((request, response) => {
    const node = nodes[forms % nodes.length];
    if (request.method === "POST") forms++;
    const onward = send(node + request.url, { method: request.method, headers: request.headers, agent: false }, (answer) => {
      response.writeHead(answer.statusCode, answer.headers);
      answer.pipe(response);
    });
    onward.on("error", () => response.destroy());
    request.pipe(onward);
  });
}
