import { once } from "node:events";
import { createServer } from "node:http";

/** Serves HTTP on a free loopback port. */
export async function listen(handler) {
  const server = createServer({ keepAliveTimeout: 120_000 }, handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
