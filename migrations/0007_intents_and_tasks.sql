-- An operation stores its intent, and all background work shares one table. Between this migration and the next,
-- `tenantry migrate` works out the intents and the state of each tenant that has no phase yet.

-- The phase and the API's shapes are derived in Rust.
DROP VIEW tenant_documents, tenant_states;
DROP FUNCTION record_json, operation_json, event_json, webhook_json, operation_version;

ALTER TABLE tenants
    -- `target_id` is the version that is shown as `spec`. These are the last that was delivered whole, and that one with
    -- what has been written since.
    ADD delivered_id      uuid REFERENCES targets,
    ADD base_id           uuid REFERENCES targets,
    ADD last_revision     integer NOT NULL DEFAULT 0,
    ADD condition         jsonb   NOT NULL DEFAULT '{}',
    ADD rights            jsonb   NOT NULL DEFAULT '{}',
    -- Those in the queue in the order of their turns, then those that await approval.
    ADD open_operations   uuid[]  NOT NULL DEFAULT '{}',
    -- It counts only while the tenant's task is leased.
    ADD active_operation  uuid,
    ADD pending_operation uuid,
    ADD phase             text;

UPDATE tenants t SET
    last_revision = revision,
    delivered_id = (SELECT target_id FROM revisions WHERE (tenant_id, number) = (t.id, t.applied_revision)),
    open_operations = ARRAY(
        SELECT id FROM operations WHERE tenant_id = t.id AND finished_at IS NULL
        ORDER BY state = 'awaiting-approval', revokes DESC, turn
    );
CREATE INDEX ON revisions (target_id);

ALTER TABLE operations
    -- Both are absent from the operations of release 0.2.0 that can no longer run or be retried.
    ADD intent      jsonb,
    ADD caller      jsonb,
    ADD revocations jsonb   NOT NULL DEFAULT '{}',
    ADD review      boolean NOT NULL DEFAULT false,
    ADD overbook    text,
    ADD has_written boolean NOT NULL DEFAULT false,
    ALTER revokes DROP NOT NULL,
    ALTER privileged DROP NOT NULL,
    DROP lease,
    DROP lease_until;
CREATE INDEX ON operations (tenant_id, id);

UPDATE operations o SET
    intent = CASE kind
        WHEN 'create' THEN jsonb_build_object('create', (SELECT spec FROM targets WHERE id = o.target_id))
        WHEN 'rollout' THEN '"rollOut"'
        WHEN 'delete' THEN '"delete"'
        WHEN 'release' THEN '"release"'
        WHEN 'repair' THEN jsonb_build_object('repair', jsonb_build_object('only', CASE WHEN automatic THEN plan -> 'changes' END))
    END,
    -- The caller's groups weren't kept.
    caller = jsonb_build_object(
        'subject', requested_by, 'via', via, 'groups', '[]'::jsonb,
        'roles', jsonb_build_array(CASE WHEN privileged THEN 'platform-admin' ELSE 'requester' END)
    ),
    review = plan -> 'approvalReasons' ? 'a review was asked for',
    overbook = (
        SELECT data ->> 'overbook' FROM events e
        WHERE o.finished_at IS NULL AND (e.tenant, operation_id, type) = (o.tenant, o.id, 'operation.requested')
    ),
    has_written = stage IS NOT NULL
WHERE state <> 'succeeded';

UPDATE operations SET plan = jsonb_set(plan, '{approvalCodes}', (
    SELECT jsonb_agg(CASE
        WHEN reason = 'deletes the tenant' THEN 'deletes-tenant'
        WHEN reason = 'releases the tenant from management' THEN 'releases-tenant'
        WHEN reason = 'a review was asked for' THEN 'review-requested'
        WHEN reason ~ '^(delete|replace)s .+ in Addon \S+$' THEN 'destroys-addon-resource'
        WHEN reason ~ '^deletes (Namespace|StorageClass|Addon) \S+$' THEN 'deletes-object'
        WHEN reason ~ '^replaces StorageClass \S+$' THEN 'replaces-object'
        WHEN reason ~ '^adopts \w+ \S+$' THEN 'adopts'
        WHEN reason ~ '^overwrites a change that was made by hand to ' THEN 'overwrites-drift'
        WHEN reason ~ '^shrinks \S+ of ResourceQuota ' THEN 'shrinks-quota'
        WHEN reason ~ '^caps \S+ of ResourceQuota ' THEN 'caps-quota'
        WHEN reason ~ '^adds load balancers or node ports: ' THEN 'exposes-services'
        WHEN reason ~ '^opens egress from \S+ to ' THEN 'opens-egress'
        WHEN reason ~ '^moves Namespace \S+ from the pool ' THEN 'moves-pool'
        WHEN reason ~ '^loosens the fences of ' THEN 'loosens-fences'
        WHEN reason ~ '^loosens Pod Security of ' THEN 'loosens-pod-security'
        WHEN reason ~ '^takes the tenants of .+ past \d+% of the pool ' THEN 'pool-share'
        WHEN reason ~ ' isn''t as it was when the plan was cleared$' THEN 'plan-changed'
        ELSE 'policy'
    END ORDER BY position)
    FROM jsonb_array_elements_text(plan -> 'approvalReasons') WITH ORDINALITY AS reasons (reason, position)
))
WHERE plan -> 'approvalReasons' <> '[]';

-- What is to be done in the background, and who is doing it. Taking the lease sets `due_at` to infinity, so a task that
-- is asked for again while it runs is due again when it ends.
CREATE TABLE tasks (
    kind         text        NOT NULL,
    key          text        NOT NULL,
    due_at       timestamptz NOT NULL,
    -- Whose turn its job takes in the queue. Without one, each kind takes turns with the others.
    owner        text,
    -- The runs in a row that failed.
    failures     integer     NOT NULL DEFAULT 0,
    lease        uuid,
    lease_until  timestamptz,
    available_at timestamptz NOT NULL GENERATED ALWAYS AS (coalesce(lease_until, due_at)) STORED,
    PRIMARY KEY (kind, key)
);
CREATE INDEX ON tasks (kind, available_at);
CREATE INDEX ON tasks (kind) WHERE lease IS NOT NULL;

INSERT INTO tasks (kind, key, due_at)
SELECT 'drift-check', tenant, due_at FROM reviews
UNION ALL
SELECT 'addon-check', name, due_at FROM inspections JOIN tenants ON id = tenant_id WHERE due_at < 'infinity'
UNION ALL
SELECT 'ticket-sync', integration || '/' || id, now() FROM tickets WHERE due OR following OR lease IS NOT NULL;

DROP TABLE reviews, inspections;
ALTER TABLE observers DROP lease, DROP lease_until;
ALTER TABLE webhooks DROP lease, DROP lease_until;
ALTER TABLE ticket_systems DROP polled_at;
ALTER TABLE tickets DROP seen, DROP following, DROP due, DROP lease, DROP not_before, DROP failures;
CREATE INDEX ON tickets (operation_id);

-- A job now names a task. Workers make one for each task that is due.
DELETE FROM apalis.jobs;
DROP FUNCTION take_turn CASCADE;

-- Fair queuing. apalis takes the highest priority first. A job goes one step behind its owner's last, or level with the
-- front if they have none waiting, so owners take turns. One whose worker died goes to the front.
CREATE FUNCTION take_turn() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    task json := convert_from(NEW.job, 'UTF8')::json;
    requester text;
    is_resumed boolean;
BEGIN
    SELECT md5(coalesce('owner ' || owner, kind)), lease IS NOT NULL INTO requester, is_resumed
    FROM tasks WHERE (kind, key) = (task ->> 'kind', task ->> 'key');
    NEW.metadata := hstore(ARRAY['requester', requester, 'task', (task ->> 'kind') || '/' || (task ->> 'key')]);
    NEW.priority := coalesce(
        (
            SELECT min(priority) - 1 FROM apalis.jobs
            WHERE status = 'Pending' AND metadata -> 'requester' = requester AND NOT is_resumed
        ),
        (SELECT max(priority) + is_resumed::int FROM apalis.jobs WHERE status = 'Pending' AND job_type = NEW.job_type),
        0
    );
    RETURN NEW;
END $$;

CREATE TRIGGER take_turn BEFORE INSERT ON apalis.jobs FOR EACH ROW EXECUTE FUNCTION take_turn();
