import com.fasterxml.jackson.databind.node.NullNode;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.openapitools.client.ApiClient;
import org.openapitools.client.ApiException;
import org.openapitools.client.api.EventsApi;
import org.openapitools.client.api.EventsApi.APIListEventsRequest;
import org.openapitools.client.api.OperationsApi;
import org.openapitools.client.api.OperationsApi.APIApproveOperationRequest;
import org.openapitools.client.api.TenantsApi;
import org.openapitools.client.api.TenantsApi.APICreateTenantRequest;
import org.openapitools.client.api.TenantsApi.APIDeleteTenantRequest;
import org.openapitools.client.api.TenantsApi.APIGetTenantRequest;
import org.openapitools.client.api.TenantsApi.APIPatchTenantRequest;
import org.openapitools.client.api.TenantsApi.APIPutTenantRequest;
import org.openapitools.client.model.Approval;
import org.openapitools.client.model.Cpu;
import org.openapitools.client.model.Member;
import org.openapitools.client.model.NamespaceSpec;
import org.openapitools.client.model.Operation;
import org.openapitools.client.model.Problem;
import org.openapitools.client.model.Quota;
import org.openapitools.client.model.Size;
import org.openapitools.client.model.Tenant;
import org.openapitools.client.model.TenantSpec;

/** A tenant's life, through the client that openapi-generator-cli generates. */
public final class Story {
    private Story() { }

    public static void main(String[] args) throws Exception {
        ApiClient lead = client(args[0], args[2]);
        TenantsApi tenants = new TenantsApi(lead);
        String name = args[4];
        var read = APIGetTenantRequest.newBuilder().tenant(name).build();
        var put = APIPutTenantRequest.newBuilder().tenant(name).waitSeconds(60L);
        var create = APICreateTenantRequest.newBuilder().waitSeconds(60L);

        Problem refused = refusal(() -> tenants.createTenant(create.tenantSpec(request(name, new Cpu("500"))).build()));
        expect("capacity-exceeded", refused.getCode());
        expect("500", refused.getShortfalls().get(0).getRequested());

        create.tenantSpec(request(name, new Cpu(new BigDecimal("1.5"))));
        expect("succeeded", tenants.createTenant(create.build()).getState());
        Tenant tenant = tenants.getTenant(read);
        expect(List.of(name + "-ssd"), tenant.getHandover().get(0).getStorageClasses());
        expect(1, tenants.putTenant(put.tenantSpec(tenant.getSpec()).build()).getRevision());
        new EventsApi(lead).listEvents(APIListEventsRequest.newBuilder().build());

        Map<String, Object> patch = Map.of("deletionProtection", false, "ticket", NullNode.getInstance());
        var amend = APIPatchTenantRequest.newBuilder().tenant(name).waitSeconds(60L).requestBody(patch);
        expect("succeeded", tenants.patchTenant(amend.build()).getState());
        expect(null, tenants.getTenant(read).getSpec().getTicket());
        var delete = APIDeleteTenantRequest.newBuilder().tenant(name).waitSeconds(60L);
        Operation asked = tenants.deleteTenant(delete.build());
        expect("awaiting-approval", asked.getState());
        var approve = APIApproveOperationRequest.newBuilder().id(asked.getId()).waitSeconds(60L);
        approve.approval(new Approval().digest(asked.getPlan().getDigest()));
        expect("succeeded", new OperationsApi(client(args[0], args[3])).approveOperation(approve.build()).getState());
        expect("not-found", refusal(() -> tenants.getTenant(read)).getCode());

        TenantsApi later = new TenantsApi(client(args[1], args[2]));
        Tenant novel = later.getTenant(read);
        expect("novel", novel.getPhase());
        expect("novel", later.putTenant(put.tenantSpec(novel.getSpec()).build()).getState());
    }

    private static ApiClient client(String url, String token) {
        ApiClient client = new ApiClient();
        client.updateBaseUri(url);
        return client.setRequestInterceptor(request -> request.header("Authorization", "Bearer " + token));
    }

    private static TenantSpec request(String name, Cpu cpu) {
        Quota quota = new Quota().cpu(cpu).memory(new Size("1Gi"));
        return new TenantSpec().name(name).costCenter("cc-1").blueprint("stocked").ticket("PLAT-1")
            .addMembersItem(new Member().kind("User").name("lead").role("admin"))
            .addNamespacesItem(new NamespaceSpec().name(name).env("dev").quota(quota));
    }

    private static Problem refusal(Callable<?> call) throws Exception {
        try {
            throw new AssertionError("not refused: " + call.call());
        } catch (ApiException refusal) {
            return new ApiClient().getObjectMapper().readValue(refusal.getResponseBody(), Problem.class);
        }
    }

    private static void expect(Object expected, Object actual) {
        if (!Objects.equals(expected, actual)) {
            throw new AssertionError("expected " + expected + ", and got " + actual);
        }
    }
}
