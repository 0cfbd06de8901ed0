import createClient, { type Client } from "openapi-fetch";
import type { components, paths } from "./schema.js";

export type Schemas = components["schemas"];
export type Tenantry = Client<paths>;

/** Someone who has signed in, by the names that the clusters know. */
export interface Person {
  name: string;
  groups: string[];
}

/** Longer than the longest `wait`. */
const TIMEOUT_MS = 70_000;

/** A client that acts for one person. `token` is an integration's, and must never reach a browser. */
export function tenantryFor(person: Person, baseUrl: string, token: string): Tenantry {
  // Tenantry would take a name with a comma for two other groups.
  const groups = person.groups.filter((group) => !group.includes(","));
  return createClient<paths>({
    baseUrl,
    headers: {
      Authorization: `Bearer ${token}`,
      "On-Behalf-Of": asUtf8(person.name),
      "On-Behalf-Of-Groups": asUtf8(groups.join(",")),
    },
    fetch: (request) => fetch(request, { signal: AbortSignal.timeout(TIMEOUT_MS) }),
  });
}

/** `fetch` sends each character of a header as one byte, and Tenantry reads UTF-8. */
function asUtf8(text: string): string {
  return Buffer.from(text).toString("latin1");
}
