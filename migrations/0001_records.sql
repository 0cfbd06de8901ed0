-- Objects outside any namespace have '' as theirs, so that it can be part of a key.

CREATE TABLE installation (
    id        uuid    NOT NULL DEFAULT gen_random_uuid(),
    singleton boolean PRIMARY KEY DEFAULT true CHECK (singleton)
);
INSERT INTO installation DEFAULT VALUES;

-- A request as it was written, the inputs that it was resolved with, and the rendered objects. Never updated.
CREATE TABLE targets (
    id     uuid  PRIMARY KEY,
    body   jsonb NOT NULL,
    spec   jsonb NOT NULL GENERATED ALWAYS AS (body -> 'spec') STORED,
    grants jsonb NOT NULL GENERATED ALWAYS AS (body -> 'grants') STORED
);

CREATE TABLE tenants (
    id               uuid        PRIMARY KEY,
    name             text        COLLATE "C" NOT NULL UNIQUE,
    requested_by     text        NOT NULL,
    -- The newest target that was cleared to run. At revision 0, that of the creation that awaits approval.
    target_id        uuid        NOT NULL REFERENCES targets,
    revision         integer     NOT NULL,
    applied_revision integer,
    -- What lists filter by, as `name=value`.
    tags             text[]      NOT NULL,
    drift            jsonb       NOT NULL DEFAULT '[]',
    would_refuse     jsonb       NOT NULL DEFAULT '[]',
    created_at       timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON tenants USING gin (tags);
CREATE INDEX ON tenants (requested_by);
CREATE INDEX ON tenants (name) WHERE drift <> '[]';

CREATE SEQUENCE turns;

-- Operations outlive their tenant.
CREATE TABLE operations (
    id               uuid        PRIMARY KEY,
    tenant_id        uuid        NOT NULL,
    tenant           text        NOT NULL,
    kind             text        NOT NULL,
    state            text        NOT NULL,
    target_id        uuid        REFERENCES targets DEFERRABLE INITIALLY DEFERRED,
    revision         integer,
    plan             jsonb       NOT NULL,
    requested_by     text        NOT NULL,
    via              text,
    ticket           text,
    -- It only takes access away; a platform-admin asked; Tenantry itself asked.
    revokes          boolean     NOT NULL,
    privileged       boolean     NOT NULL,
    automatic        boolean     NOT NULL,
    -- Whom a removal is about.
    leaver           jsonb,
    traceparent      text,
    approved_by      text,
    comment          text,
    -- Its place in the tenant's line, given when it is cleared to run.
    turn             bigint,
    lease            uuid,
    lease_until      timestamptz,
    not_before       timestamptz,
    attempts         integer     NOT NULL DEFAULT 0,
    stage            text,
    waiting_for      text,
    checks           jsonb       NOT NULL,
    retained_volumes jsonb       NOT NULL,
    error            jsonb,
    created_at       timestamptz NOT NULL,
    expires_at       timestamptz,
    finished_at      timestamptz
);
CREATE INDEX ON operations (tenant, id);
CREATE INDEX ON operations (tenant_id, turn);
CREATE INDEX ON operations (tenant_id) WHERE finished_at IS NULL;

CREATE TABLE revisions (
    tenant_id    uuid        NOT NULL REFERENCES tenants ON DELETE CASCADE,
    number       integer     NOT NULL,
    target_id    uuid        NOT NULL REFERENCES targets,
    operation_id uuid        NOT NULL REFERENCES operations DEFERRABLE INITIALLY DEFERRED,
    created_at   timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, number)
);

CREATE TABLE inventory (
    tenant_id  uuid        NOT NULL REFERENCES tenants ON DELETE CASCADE,
    cluster    text        NOT NULL,
    namespace  text        NOT NULL,
    kind       text        NOT NULL,
    name       text        NOT NULL,
    uid        text,
    version    text,
    body       jsonb,
    intent     jsonb,
    written_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, cluster, namespace, kind, name)
);

CREATE TABLE claims (
    cluster   text NOT NULL,
    kind      text NOT NULL,
    name      text NOT NULL,
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    PRIMARY KEY (cluster, kind, name)
);
CREATE INDEX ON claims (tenant_id);

-- Host names can overlap without being equal, so they are claimed under a lock.
CREATE TABLE hosts (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    cluster   text NOT NULL,
    host      text NOT NULL,
    PRIMARY KEY (tenant_id, cluster, host)
);

-- `unmanaged` and `reserved` are running totals of the charges. A charge changes only under its pool's row lock.
CREATE TABLE pools (
    cluster   text  NOT NULL,
    pool      text  NOT NULL,
    supply    jsonb NOT NULL,
    unmanaged jsonb NOT NULL,
    reserved  jsonb NOT NULL,
    PRIMARY KEY (cluster, pool)
);

CREATE TABLE charges (
    cluster   text  NOT NULL,
    namespace text  NOT NULL,
    pool      text  NOT NULL,
    hold      jsonb,
    quota     jsonb NOT NULL,
    usage     jsonb NOT NULL,
    tenant_id uuid  GENERATED ALWAYS AS ((hold ->> 'tenant')::uuid) STORED,
    PRIMARY KEY (cluster, namespace, pool)
);
CREATE INDEX ON charges (tenant_id);

-- The pools that hold less than they have granted.
CREATE TABLE shortages (
    cluster  text        NOT NULL,
    pool     text        NOT NULL,
    since    timestamptz NOT NULL DEFAULT now(),
    reported boolean     NOT NULL DEFAULT false,
    PRIMARY KEY (cluster, pool)
);

-- What each tenant's namespace was granted and used, in thousandths, with a row for each stretch without a change.
CREATE TABLE history (
    cluster     text        NOT NULL,
    namespace   text        NOT NULL,
    pool        text        NOT NULL,
    tenant_id   uuid        NOT NULL,
    tenant      text        NOT NULL,
    cost_center text        NOT NULL,
    granted     jsonb       NOT NULL,
    used        jsonb       NOT NULL,
    began       timestamptz NOT NULL,
    ended       timestamptz NOT NULL DEFAULT 'infinity'
);
CREATE INDEX ON history (cluster, namespace, pool, ended);
CREATE INDEX ON history (ended);

CREATE TABLE observers (
    cluster     text        PRIMARY KEY,
    lease       uuid        NOT NULL,
    lease_until timestamptz NOT NULL,
    observation jsonb
);

CREATE TABLE mirror_objects (
    cluster   text  NOT NULL,
    namespace text  NOT NULL,
    kind      text  NOT NULL,
    name      text  NOT NULL,
    body      jsonb NOT NULL,
    PRIMARY KEY (cluster, namespace, kind, name)
);
CREATE INDEX ON mirror_objects (cluster) WHERE kind = 'Ingress';

CREATE TABLE mirror_pods (
    cluster   text   NOT NULL,
    namespace text   NOT NULL,
    names     text[] NOT NULL,
    PRIMARY KEY (cluster, namespace)
);

-- How far the mirror has followed each kind.
CREATE TABLE mirror_versions (
    cluster   text        NOT NULL,
    kind      text        NOT NULL,
    version   numeric     NOT NULL,
    listed_at timestamptz NOT NULL,
    PRIMARY KEY (cluster, kind)
);

-- The tenants that are to be looked over for drift.
CREATE TABLE reviews (
    tenant text        PRIMARY KEY,
    due_at timestamptz NOT NULL
);
CREATE INDEX ON reviews (due_at);

CREATE TABLE idempotency_keys (
    caller       text        NOT NULL,
    key          text        NOT NULL,
    fingerprint  bytea       NOT NULL,
    operation_id uuid        NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (caller, key)
);
CREATE INDEX ON idempotency_keys (created_at);

CREATE TABLE events (
    txid         bigint      NOT NULL DEFAULT pg_current_xact_id()::text::bigint,
    number       bigint      GENERATED ALWAYS AS IDENTITY,
    time         timestamptz NOT NULL DEFAULT clock_timestamp(),
    type         text        NOT NULL,
    actor        text        NOT NULL,
    tenant_id    uuid,
    tenant       text,
    operation_id uuid,
    data         jsonb       NOT NULL,
    PRIMARY KEY (txid, number)
);
CREATE INDEX ON events (tenant, txid, number);

-- Whether a write is newer than all that the mirror has seen, so that the mirror says nothing about the object.
CREATE FUNCTION is_ahead(written text, written_at timestamptz, seen numeric, listed_at timestamptz) RETURNS boolean
LANGUAGE sql IMMUTABLE RETURN
    written IS NOT NULL AND coalesce(written::numeric > seen AND written_at > listed_at, true);

CREATE FUNCTION object_key(cluster text, namespace text, kind text, name text) RETURNS json LANGUAGE sql STABLE RETURN
    json_build_object('cluster', cluster, 'namespace', nullif(namespace, ''), 'kind', kind, 'name', name);

CREATE FUNCTION operation_json(o operations) RETURNS json LANGUAGE sql STABLE RETURN
    json_build_object(
        'id', o.id, 'tenant', o.tenant, 'kind', o.kind, 'state', o.state, 'requestedBy', o.requested_by, 'via', o.via,
        'approvedBy', o.approved_by, 'comment', o.comment, 'ticket', o.ticket, 'revision', o.revision, 'plan', o.plan,
        'stage', o.stage, 'waitingFor', o.waiting_for, 'checks', o.checks, 'retainedVolumes', o.retained_volumes,
        'error', o.error, 'createdAt', o.created_at, 'expiresAt', o.expires_at, 'finishedAt', o.finished_at
    );

CREATE FUNCTION record_json(o operations) RETURNS json LANGUAGE sql STABLE RETURN
    json_build_object(
        'operation', operation_json(o), 'tenant_id', o.tenant_id, 'target_id', o.target_id, 'revokes', o.revokes,
        'privileged', o.privileged, 'automatic', o.automatic, 'traceparent', o.traceparent, 'attempts', o.attempts,
        'leaver', o.leaver,
        'lease', o.lease, 'leased', coalesce(o.lease_until > now(), false), 'due', coalesce(o.not_before <= now(), true)
    );

-- A tenant's phase follows from its operations.
CREATE VIEW tenant_states AS
SELECT t.*, open.pending_operation,
    CASE
        WHEN open.ending THEN 'deleting'
        WHEN t.applied_revision IS NULL AND open.running THEN 'provisioning'
        WHEN t.applied_revision IS NULL AND open.pending_operation IS NOT NULL THEN 'pending'
        WHEN open.under_way THEN 'updating'
        WHEN t.applied_revision IS DISTINCT FROM t.revision AND open.pending_operation IS NULL THEN 'failed'
        WHEN (
            SELECT o.state = 'failed' OR (o.state = 'cancelled' AND o.stage IS NOT NULL) FROM operations o
            WHERE o.tenant_id = t.id AND o.turn IS NOT NULL ORDER BY o.turn DESC LIMIT 1
        ) THEN 'failed'
        ELSE 'ready'
    END AS phase
FROM tenants t, LATERAL (
    SELECT (array_agg(o.id ORDER BY o.state = 'awaiting-approval' DESC, o.turn DESC))[1] AS pending_operation,
        bool_or(o.state <> 'awaiting-approval' AND o.kind IN ('delete', 'release')) AS ending,
        bool_or(o.state <> 'awaiting-approval') AS under_way,
        bool_or(o.state = 'running') AS running
    FROM operations o WHERE o.tenant_id = t.id AND o.finished_at IS NULL
) open;
