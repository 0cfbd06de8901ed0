"""A tenant's life, through the client that openapi-python-client generates."""

import sys

from tenantry_client import AuthenticatedClient
from tenantry_client.api.events import list_events
from tenantry_client.api.operations import approve_operation
from tenantry_client.api.tenants import create_tenant, delete_tenant, get_tenant, patch_tenant, put_tenant
from tenantry_client.models import (
    Approval,
    EventPage,
    Member,
    MergePatch,
    NamespaceSpec,
    Operation,
    Problem,
    Quota,
    Tenant,
    TenantSpec,
)

url, later_url, token, approver_token, name = sys.argv[1:]
lead, approver = AuthenticatedClient(url, token), AuthenticatedClient(url, approver_token)
later = AuthenticatedClient(later_url, token)


def request(cpu: str | float) -> TenantSpec:
    return TenantSpec(
        name=name,
        cost_center="cc-1",
        blueprint="stocked",
        members=[Member(kind="User", name="lead", role="admin")],
        namespaces=[NamespaceSpec(name=name, env="dev", quota=Quota(cpu=cpu, memory="1Gi"))],
    )


def operation(answer: Operation | Problem | None, state: str) -> Operation:
    assert isinstance(answer, Operation) and answer.state == state, answer
    return answer


refused = create_tenant.sync(client=lead, body=request("500"))
assert isinstance(refused, Problem) and refused.code == "capacity-exceeded", refused
assert refused.shortfalls and refused.shortfalls[0].requested == "500", refused

operation(create_tenant.sync(client=lead, body=request(1.5), wait=60), "succeeded")
tenant = get_tenant.sync(name, client=lead)
assert isinstance(tenant, Tenant) and tenant.handover, tenant
assert tenant.handover[0].storage_classes == [f"{name}-ssd"], tenant
assert operation(put_tenant.sync(name, client=lead, body=tenant.spec, wait=60), "succeeded").revision == 1
assert isinstance(list_events.sync(client=lead), EventPage)

unprotect = MergePatch.from_dict({"deletionProtection": False})
operation(patch_tenant.sync(name, client=lead, body=unprotect, wait=60), "succeeded")
asked = operation(delete_tenant.sync(name, client=lead, wait=60), "awaiting-approval")
approval = Approval(digest=asked.plan.digest)
operation(approve_operation.sync(asked.id, client=approver, body=approval, wait=60), "succeeded")
gone = get_tenant.sync(name, client=lead)
assert isinstance(gone, Problem) and gone.code == "not-found", gone

novel = get_tenant.sync(name, client=later)
assert isinstance(novel, Tenant) and novel.phase == "novel", novel
operation(put_tenant.sync(name, client=later, body=novel.spec), "novel")
