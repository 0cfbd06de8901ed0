import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import type { Schemas, Tenantry } from "./tenantry.js";

type Portal = { Variables: { tenantry: Tenantry } };
type Result<T> = { data?: T; error?: unknown; response: Response };

/** What a portal's pages call. `clientFor` turns a user's token into a client that acts for them. */
export function routes(clientFor: (token: string) => Promise<Tenantry | undefined>, schemaUrl: string): Hono<Portal> {
  const app = new Hono<Portal>();
  app.use(bodyLimit({ maxSize: 1024 * 1024 }));

  // The person comes from their token alone. No header of the browser's says who they are to Tenantry.
  app.use(async (c, next) => {
    const tenantry = await clientFor(c.req.header("Authorization")?.replace(/^Bearer /i, "") ?? "");
    if (!tenantry) throw refusal(401, "unauthenticated", "Sign in first.");
    c.set("tenantry", tenantry);
    await next();
  });

  // All that is needed to draw the form.
  app.get("/form", async (c) => {
    const { GET } = c.var.tenantry;
    const query = { limit: 500 };
    const [me, blueprints, storageProfiles, clusters, schema] = await Promise.all([
      GET("/v1/me").then(granted),
      GET("/v1/blueprints", { params: { query } }).then(granted),
      GET("/v1/storage-profiles", { params: { query } }).then(granted),
      GET("/v1/clusters", { params: { query } }).then(granted),
      fetch(schemaUrl, { signal: AbortSignal.timeout(10_000) }).then((response) => response.json()),
    ]);
    const withPools = clusters.items.map(async ({ name }) => {
      const pools = granted(await GET("/v1/clusters/{cluster}/pools", { params: { path: { cluster: name }, query } }));
      return { name, pools: pools.items.map(({ name, available }) => ({ name, available })) };
    });
    return c.json({
      me,
      schema,
      blueprints: blueprints.items,
      storageProfiles: storageProfiles.items,
      clusters: await Promise.all(withPools),
    });
  });

  // The plan or the faults of what has been typed so far.
  app.post("/check", async (c) => {
    const params = { query: { dryRun: true } };
    return c.json(granted(await c.var.tenantry.POST("/v1/tenants", { params, body: await request(c) })).plan);
  });

  // With one key for each form that is shown, a double click makes one tenant.
  app.post("/tenants", async (c) => {
    const params = { query: { wait: 30 }, header: { "Idempotency-Key": c.req.header("Idempotency-Key") } };
    return c.json(granted(await c.var.tenantry.POST("/v1/tenants", { params, body: await request(c) })), 202);
  });

  app.get("/tenants", async (c) => {
    const params = { query: { cursor: c.req.query("cursor"), limit: 20 } };
    return c.json(granted(await c.var.tenantry.GET("/v1/tenants", { params })));
  });

  app.get("/tenants/:tenant{[a-z0-9-]+}", async (c) => {
    return c.json(granted(await c.var.tenantry.GET("/v1/tenants/{tenant}", { params: { path: c.req.param() } })));
  });

  app.get("/operations/:id{[0-9a-f-]+}", async (c) => {
    const params = { path: c.req.param(), query: { wait: 30 } };
    return c.json(granted(await c.var.tenantry.GET("/v1/operations/{id}", { params })));
  });

  return app;
}

/** Tenantry checks the request, and names each fault. */
function request(c: Context): Promise<Schemas["TenantSpec"]> {
  return c.req
    .json<Schemas["TenantSpec"]>()
    .catch(() => Promise.reject(refusal(400, "malformed", "The body isn't JSON.")));
}

/** Passes a refusal on to the page, which can show each of its `errors` beside its field. */
function granted<T>({ data, error, response }: Result<T>): T {
  if (data !== undefined) return data;
  if (response.status === 401) throw refusal(502, "unavailable", "Tenantry doesn't accept the portal's own token.");
  throw problem(response.status, error, response.headers.get("Retry-After"));
}

function refusal(status: number, code: string, detail: string): HTTPException {
  return problem(status, { status, code, detail }, null);
}

function problem(status: number, body: unknown, retryAfter: string | null): HTTPException {
  const headers = { "Content-Type": "application/problem+json", ...(retryAfter && { "Retry-After": retryAfter }) };
  return new HTTPException(status as HTTPException["status"], { res: Response.json(body, { status, headers }) });
}
