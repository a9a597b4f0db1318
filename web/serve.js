// Serves the page to this machine alone: `node serve.js`.
import { fileURLToPath } from "node:url";
import { createServer } from "node:http";
import sirv from "sirv";

/** @param {number} port 0 for any @returns {Promise<{ url: string, close: () => void }>} */
export function serve(port) {
  const server = createServer(sirv(import.meta.dirname, { dev: true }));
  return new Promise((resolve) => {
    server.listen(port, "127.0.0.1", () => {
      const address = /** @type {import("node:net").AddressInfo} */ (server.address());
      resolve({ url: `http://127.0.0.1:${address.port}/`, close: () => server.close() });
    });
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.log(`Open ${(await serve(8080)).url}`);
