"""Points most of Schemathesis's calls at things that exist, so that they get past 404 and reach the planner."""

import itertools
import json
import os
from typing import Any

import schemathesis
from schemathesis.generation.meta import CoverageScenario

EXISTING: dict[str, str] = json.loads(os.environ["EXISTING"])
calls = itertools.count()


@schemathesis.hook
def before_call(_context: schemathesis.HookContext, case: schemathesis.Case[Any], **_: object) -> None:
    path = case.operation.path
    if path.endswith("/export"):
        # Schemathesis fails on a stream of several YAML documents.
        case.query["folder"] = "true"
    # A call that is meant to lack its token would get it back if it were changed.
    scenario = getattr(case.meta and case.meta.phase.data, "scenario", None)
    if next(calls) % 4 == 0 or scenario == CoverageScenario.MISSING_PARAMETER:
        return
    for name in case.path_parameters:
        key = path.split("/")[2] if name == "id" else name
        case.path_parameters[name] = EXISTING.get(key, case.path_parameters[name])
    for header in ("If-Match", "If-None-Match", "Idempotency-Key"):
        case.headers.pop(header, None)
    case.query.pop("cluster", None)
    if isinstance(case.body, dict):
        ground(case.body, case.path_parameters.get("tenant"))


def ground(body: dict[str, Any], tenant: object) -> None:
    if "digest" in body:
        body["digest"] = EXISTING["digest"]
    if "env" in body:
        body.pop("cluster", None)
        body["pool"] = EXISTING["pool"]
    if isinstance(namespaces := body.get("namespaces"), list):
        body.pop("cluster", None)
        body.update(blueprint="tiny", name=tenant or body.get("name"))
        for namespace in namespaces:
            if isinstance(namespace, dict):
                ground(namespace, None)
