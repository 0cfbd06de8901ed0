// A tenant's life, through openapi-typescript's types and openapi-fetch.
import assert from "node:assert/strict";
import createClient from "openapi-fetch";
import type { components, paths } from "../../examples/portal/src/schema.js";

const [url, laterUrl, token, approverToken, name] = process.argv.slice(2);
const client = (baseUrl: string, token: string) =>
  createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${token}` } });
const [lead, approver, later] = [client(url, token), client(url, approverToken), client(laterUrl, token)];
const params = { path: { tenant: name }, query: { wait: 60 } };
const read = { params: { path: params.path } };

const request = (cpu: string | number): components["schemas"]["TenantSpec"] => ({
  name,
  costCenter: "cc-1",
  blueprint: "stocked",
  members: [{ kind: "User", name: "lead", role: "admin" }],
  namespaces: [{ name, env: "dev", quota: { cpu, memory: "1Gi" } }],
});

// @ts-expect-error A misspelled field doesn't compile.
({ memroy: "1Gi" }) satisfies components["schemas"]["Quota"];

const refused = await lead.POST("/v1/tenants", { body: request("500") });
assert.equal(refused.error?.code, "capacity-exceeded");
assert.equal(refused.error.shortfalls?.[0].requested, "500");

const created = await lead.POST("/v1/tenants", { params: { query: params.query }, body: request(1.5) });
assert.equal(created.data?.state, "succeeded");
const { data: tenant } = await lead.GET("/v1/tenants/{tenant}", read);
assert.deepEqual(tenant?.handover?.[0].storageClasses, [`${name}-ssd`]);
const same = await lead.PUT("/v1/tenants/{tenant}", { params, body: tenant.spec });
assert.equal(same.data?.revision, 1);
assert.equal((await lead.GET("/v1/events")).response.status, 200);

await lead.PATCH("/v1/tenants/{tenant}", { params, body: { deletionProtection: false } });
const { data: asked } = await lead.DELETE("/v1/tenants/{tenant}", { params });
assert.equal(asked?.state, "awaiting-approval");
const approved = await approver.POST("/v1/operations/{id}/approve", {
  params: { path: { id: asked.id }, query: params.query },
  body: { digest: asked.plan.digest },
});
assert.equal(approved.data?.state, "succeeded");
assert.equal((await lead.GET("/v1/tenants/{tenant}", read)).error?.code, "not-found");

const { data: novel } = await later.GET("/v1/tenants/{tenant}", read);
assert.equal(novel?.phase, "novel");
assert.equal((await later.PUT("/v1/tenants/{tenant}", { params, body: novel.spec })).data?.state, "novel");
