// An OpenID provider on loopback. `POST /rotate` makes it sign with a new key, and keep publishing only the one before.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import Provider, { type JWK } from "oidc-provider";

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
let keys: JWK[] = [];

function withNewKey(): ReturnType<Provider["callback"]> {
  const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
  keys = [{ ...key, kid: randomUUID() }, ...keys.slice(0, 1)];
  const client = { client_id: "pipeline", client_secret: "secret", grant_types: ["client_credentials"] };
  return new Provider(issuer, {
    jwks: { keys },
    clients: [{ ...client, redirect_uris: [], response_types: [] }],
    ttl: { ClientCredentials: 600 },
    extraTokenClaims: () => ({ groups: ["pipelines"] }),
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: (_, audience) => ({ audience, scope: "", accessTokenFormat: "jwt" }),
      },
    },
  }).callback();
}

let provider = withNewKey();
server.on("request", (request, response) => {
  if (request.url !== "/rotate") return provider(request, response);
  provider = withNewKey();
  return response.end();
});
console.log(`The provider is ready at ${issuer}`);
