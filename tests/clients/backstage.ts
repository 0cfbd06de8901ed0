// Runs the template's step as Backstage's scaffolder would, for the form's values in the argument.
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { onboardAction } from "../../examples/backstage/action.js";

const values: Record<string, string> = JSON.parse(process.argv[2]);
const fill = (_key: unknown, value: unknown) =>
  typeof value === "string" ? value.replace(/\$\{\{ parameters\.(\w+) \}\}/g, (_, name) => values[name]) : value;
const [step] = parse(readFileSync("examples/backstage/template.yaml", "utf8"), fill).spec.steps;

const action = onboardAction(process.env.TENANTRY_URL ?? "", async () => process.env.INTEGRATION_TOKEN ?? "");
if (step.action !== action.id) throw new Error(`There is no action ${step.action}.`);
const relations = [{ type: "memberOf", targetRef: "group:default/crew" }];
await action
  .handler({
    input: step.input,
    task: { id: process.argv[2] },
    user: { entity: { spec: { profile: { email: "lead@example.com" } }, relations } },
    output: (name, value) => console.log(`${name}: ${value}`),
  })
  .catch((error: Error) => console.log(`failed: ${error.message}`));
