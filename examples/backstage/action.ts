import { type Person, type Schemas, tenantryFor } from "../portal/src/tenantry.js";

/** The parts of Backstage's `UserEntity` and `ActionContext` that the action uses. */
interface User {
  spec: { profile?: { email?: string } };
  relations?: { type: string; targetRef: string }[];
}

interface Context {
  input: { request?: unknown };
  task: { id: string };
  user?: { entity?: User };
  output(name: string, value: string): void;
}

/** The names by which your clusters know a user of the catalogue. Change this to match your tokens. */
function personOf(user?: User): Person {
  const name = user?.spec.profile?.email;
  if (!name) throw new Error("Sign in as a user who has an email address in the catalogue.");
  const groups = (user.relations ?? []).filter(({ type }) => type === "memberOf");
  return { name, groups: groups.map(({ targetRef }) => targetRef.replace(/^group:default\//, "")) };
}

/** The scaffolder action `tenantry:onboard`. It runs on the server, for the user who started the task. */
export function onboardAction(url: string, token: () => Promise<string>) {
  return {
    id: "tenantry:onboard",
    description: "Asks Tenantry for the tenant in `request`, and describes the outcome in `summary`.",
    async handler({ input, task, user, output }: Context): Promise<void> {
      const tenantry = tenantryFor(personOf(user?.entity), url, await token());
      const { data: operation, error } = await tenantry.POST("/v1/tenants", {
        params: { query: { wait: 60 }, header: { "Idempotency-Key": task.id } },
        body: input.request as Schemas["TenantSpec"],
      });
      if (!operation) {
        const faults = (error.errors ?? []).map(({ pointer, detail }) => `${pointer}: ${detail}`);
        throw new Error([error.detail ?? "Tenantry can't be reached.", ...faults].join("\n"));
      }
      const { id, tenant, state, plan } = operation;
      if (operation.finishedAt && state !== "succeeded") throw new Error(operation.error?.detail ?? state);
      if (state !== "succeeded") {
        return output("summary", [`The operation ${id} is ${state}.`, ...plan.approvalReasons].join("\n- "));
      }
      const { data } = await tenantry.GET("/v1/tenants/{tenant}", { params: { path: { tenant } } });
      const commands = (data?.handover ?? []).flatMap(({ commands }) => commands);
      output("summary", [`${tenant} is ready.`, "```sh", ...commands, "```"].join("\n"));
    },
  };
}
