import { readFile } from "node:fs/promises";
import { serve } from "@hono/node-server";
import { routes } from "./routes.js";
import { recognizer } from "./sign-in.js";
import { tenantryFor } from "./tenantry.js";

function setting(name: string, otherwise?: string): string {
  const value = process.env[name] || otherwise;
  if (value !== undefined) return value;
  console.error(`Set ${name}.`);
  process.exit(1);
}

const url = setting("TENANTRY_URL").replace(/\/$/, "");
const tokenFile = setting("PORTAL_TOKEN_FILE");
const recognize = recognizer({
  issuer: setting("SIGN_IN_ISSUER"),
  audience: setting("SIGN_IN_AUDIENCE"),
  keys: setting("SIGN_IN_KEYS"),
  claim: setting("SIGN_IN_CLAIM", "sub"),
});

const app = routes(async (token) => {
  const person = await recognize(token);
  // The file is read each time, so that whatever renews the token needn't restart the portal.
  return person && tenantryFor(person, url, (await readFile(tokenFile, "utf8")).trim());
}, `${url}/tenant.schema.json`);

const hostname = setting("PORTAL_HOST", "127.0.0.1");
serve({ fetch: app.fetch, hostname, port: Number(setting("PORTAL_PORT", "3000")) }, ({ port }) => {
  console.log(`The portal is ready at http://${hostname}:${port}`);
});
