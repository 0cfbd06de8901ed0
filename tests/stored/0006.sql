SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA apalis;
CREATE EXTENSION IF NOT EXISTS hstore WITH SCHEMA public;
COMMENT ON EXTENSION hstore IS 'data type for storing sets of (key, value) pairs';
CREATE EXTENSION IF NOT EXISTS pgcrypto WITH SCHEMA public;
COMMENT ON EXTENSION pgcrypto IS 'cryptographic functions';
CREATE FUNCTION apalis.generate_ulid() RETURNS text
    LANGUAGE plpgsql
    AS $$
DECLARE
  -- Crockford's Base32
  encoding   BYTEA = '0123456789ABCDEFGHJKMNPQRSTVWXYZ';
  timestamp  BYTEA = E'\\000\\000\\000\\000\\000\\000';
  output     TEXT = '';
  unix_time  BIGINT;
  ulid       BYTEA;
  rand       BYTEA;
BEGIN
  -- 6 timestamp bytes
  unix_time = (EXTRACT(EPOCH FROM CLOCK_TIMESTAMP()) * 1000)::BIGINT;
  timestamp = SET_BYTE(timestamp, 0, (unix_time >> 40)::BIT(8)::INTEGER);
  timestamp = SET_BYTE(timestamp, 1, (unix_time >> 32)::BIT(8)::INTEGER);
  timestamp = SET_BYTE(timestamp, 2, (unix_time >> 24)::BIT(8)::INTEGER);
  timestamp = SET_BYTE(timestamp, 3, (unix_time >> 16)::BIT(8)::INTEGER);
  timestamp = SET_BYTE(timestamp, 4, (unix_time >> 8)::BIT(8)::INTEGER);
  timestamp = SET_BYTE(timestamp, 5, unix_time::BIT(8)::INTEGER);
  -- 10 entropy bytes, taken from a core gen_random_uuid(). Bytes 1-6 and 11-14
  -- of the UUID are fully random (we skip the version/variant bytes at offsets
  -- 7 and 9), preserving the full 80 bits of ULID entropy.
  rand = uuid_send(gen_random_uuid());
  ulid = timestamp || substr(rand, 1, 6) || substr(rand, 11, 4);
  -- Encode the timestamp
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 0) & 224) >> 5));
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 0) & 31)));
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 1) & 248) >> 3));
  output = output || CHR(GET_BYTE(encoding, ((GET_BYTE(ulid, 1) & 7) << 2) | ((GET_BYTE(ulid, 2) & 192) >> 6)));
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 2) & 62) >> 1));
  output = output || CHR(GET_BYTE(encoding, ((GET_BYTE(ulid, 2) & 1) << 4) | ((GET_BYTE(ulid, 3) & 240) >> 4)));
  output = output || CHR(GET_BYTE(encoding, ((GET_BYTE(ulid, 3) & 15) << 1) | ((GET_BYTE(ulid, 4) & 128) >> 7)));
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 4) & 124) >> 2));
  output = output || CHR(GET_BYTE(encoding, ((GET_BYTE(ulid, 4) & 3) << 3) | ((GET_BYTE(ulid, 5) & 224) >> 5)));
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 5) & 31)));
  -- Encode the entropy
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 6) & 248) >> 3));
  output = output || CHR(GET_BYTE(encoding, ((GET_BYTE(ulid, 6) & 7) << 2) | ((GET_BYTE(ulid, 7) & 192) >> 6)));
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 7) & 62) >> 1));
  output = output || CHR(GET_BYTE(encoding, ((GET_BYTE(ulid, 7) & 1) << 4) | ((GET_BYTE(ulid, 8) & 240) >> 4)));
  output = output || CHR(GET_BYTE(encoding, ((GET_BYTE(ulid, 8) & 15) << 1) | ((GET_BYTE(ulid, 9) & 128) >> 7)));
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 9) & 124) >> 2));
  output = output || CHR(GET_BYTE(encoding, ((GET_BYTE(ulid, 9) & 3) << 3) | ((GET_BYTE(ulid, 10) & 224) >> 5)));
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 10) & 31)));
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 11) & 248) >> 3));
  output = output || CHR(GET_BYTE(encoding, ((GET_BYTE(ulid, 11) & 7) << 2) | ((GET_BYTE(ulid, 12) & 192) >> 6)));
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 12) & 62) >> 1));
  output = output || CHR(GET_BYTE(encoding, ((GET_BYTE(ulid, 12) & 1) << 4) | ((GET_BYTE(ulid, 13) & 240) >> 4)));
  output = output || CHR(GET_BYTE(encoding, ((GET_BYTE(ulid, 13) & 15) << 1) | ((GET_BYTE(ulid, 14) & 128) >> 7)));
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 14) & 124) >> 2));
  output = output || CHR(GET_BYTE(encoding, ((GET_BYTE(ulid, 14) & 3) << 3) | ((GET_BYTE(ulid, 15) & 224) >> 5)));
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 15) & 31)));
  RETURN output;
END
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE apalis.jobs (
    job bytea NOT NULL,
    id text NOT NULL,
    job_type text NOT NULL,
    status text DEFAULT 'Pending'::text NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    max_attempts integer DEFAULT 25 NOT NULL,
    run_at timestamp with time zone DEFAULT now() NOT NULL,
    last_result jsonb,
    lock_at timestamp with time zone,
    lock_by text,
    done_at timestamp with time zone,
    priority integer DEFAULT 0,
    idempotency_key text,
    metadata public.hstore
);
CREATE FUNCTION apalis.get_jobs(worker_id text, v_job_type text, v_job_count integer DEFAULT 5) RETURNS SETOF apalis.jobs
    LANGUAGE sql
    AS $$
    WITH jobs AS (
        SELECT id
        FROM apalis.jobs
        WHERE
            (
                status = 'Pending'
                OR (
                    status = 'Failed'
                    AND attempts < max_attempts
                )
            )
            AND run_at < now()
            AND job_type = v_job_type
        ORDER BY priority DESC, run_at ASC
        LIMIT v_job_count
        FOR UPDATE SKIP LOCKED
    )
    UPDATE apalis.jobs j
    SET
        status = 'Queued',
        lock_by = worker_id,
        lock_at = now()
    FROM jobs
    WHERE j.id = jobs.id
    RETURNING j.*;
$$;
CREATE FUNCTION apalis.notify_new_jobs() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF NEW.run_at <= now() THEN
        PERFORM pg_notify(
            'apalis::job::insert',
            json_build_object(
                'job_type', NEW.job_type,
                'id', NEW.id,
                'run_at', NEW.run_at
            )::text
        );
    END IF;
    RETURN NEW;
END;
$$;
CREATE FUNCTION apalis.push_job(job_type text, job json DEFAULT NULL::json, status text DEFAULT 'Pending'::text, run_at timestamp with time zone DEFAULT now(), max_attempts integer DEFAULT 25, priority integer DEFAULT 0) RETURNS apalis.jobs
    LANGUAGE plpgsql
    AS $$
        DECLARE
            v_job_row apalis.jobs;
            v_job_id text;
        BEGIN
        IF job_type is not NULL and length(job_type) > 512 THEN raise exception 'Job_type is too long (max length: 512).' USING errcode = 'APAJT';
        END IF;
        IF max_attempts < 1 THEN raise exception 'Job maximum attempts must be at least 1.' USING errcode = 'APAMA';
        end IF;
        SELECT
            apalis.generate_ulid() INTO v_job_id;
        INSERT INTO
            apalis.jobs
        VALUES
            (
                job,
                v_job_id,
                job_type,
                status,
                0,
                max_attempts,
                run_at,
                NULL,
                NULL,
                NULL,
                NULL,
                priority
            )
            returning * INTO v_job_row;
            RETURN v_job_row;
END;
$$;
CREATE TABLE public.installation (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    singleton boolean DEFAULT true NOT NULL,
    opentofu_fault text,
    shift bigint DEFAULT 0 NOT NULL,
    incarnation text,
    CONSTRAINT installation_singleton_check CHECK (singleton)
);
CREATE FUNCTION public.shifted(id xid8) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN (((id)::text)::bigint + (SELECT installation.shift FROM public.installation));
CREATE TABLE public.events (
    txid bigint DEFAULT public.shifted(pg_current_xact_id()) NOT NULL,
    number bigint NOT NULL,
    "time" timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    type text NOT NULL,
    actor text NOT NULL,
    tenant_id uuid,
    tenant text,
    operation_id uuid,
    data jsonb NOT NULL
);
CREATE FUNCTION public.event_json(e public.events) RETURNS json
    LANGUAGE sql STABLE
    RETURN json_build_object('id', (((e).txid || '-'::text) || (e).number), 'type', (e).type, 'time', (e)."time", 'actor', (e).actor, 'tenant', (e).tenant, 'operation', (e).operation_id, 'data', (e).data);
CREATE FUNCTION public.is_ahead(written text, written_at timestamp with time zone, seen numeric, listed_at timestamp with time zone) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN ((written IS NOT NULL) AND COALESCE((((written)::numeric > seen) AND (written_at > listed_at)), true));
CREATE FUNCTION public.notice_restore() RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    present text := extract(epoch FROM pg_postmaster_start_time()) || '/' || 'events'::regclass::oid;
BEGIN
    UPDATE installation SET incarnation = present WHERE incarnation IS DISTINCT FROM present;
    IF FOUND THEN
        UPDATE observers SET observation = NULL;
        LOCK events IN SHARE MODE;
        UPDATE installation
        SET shift = greatest(extract(epoch FROM clock_timestamp()) * 1000000, (SELECT max(txid) + 1 FROM events))
            - pg_snapshot_xmin(pg_current_snapshot())::text::bigint;
    END IF;
END $$;
CREATE FUNCTION public.object_key(cluster text, namespace text, kind text, name text) RETURNS json
    LANGUAGE sql STABLE
    RETURN json_build_object('cluster', cluster, 'namespace', NULLIF(namespace, ''::text), 'kind', kind, 'name', name);
CREATE TABLE public.operations (
    id uuid NOT NULL,
    tenant_id uuid NOT NULL,
    tenant text NOT NULL,
    kind text NOT NULL,
    state text NOT NULL,
    target_id uuid,
    revision integer,
    plan jsonb NOT NULL,
    requested_by text NOT NULL,
    via text,
    ticket text,
    revokes boolean NOT NULL,
    privileged boolean NOT NULL,
    automatic boolean NOT NULL,
    leaver jsonb,
    traceparent text,
    approved_by text,
    comment text,
    turn bigint,
    lease uuid,
    lease_until timestamp with time zone,
    not_before timestamp with time zone,
    attempts integer DEFAULT 0 NOT NULL,
    stage text,
    waiting_for text,
    checks jsonb NOT NULL,
    retained_volumes jsonb NOT NULL,
    error jsonb,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone,
    finished_at timestamp with time zone
);
CREATE FUNCTION public.operation_json(o public.operations) RETURNS json
    LANGUAGE sql STABLE
    RETURN json_build_object('id', (o).id, 'tenant', (o).tenant, 'kind', (o).kind, 'state', (o).state, 'requestedBy', (o).requested_by, 'via', (o).via, 'approvedBy', (o).approved_by, 'comment', (o).comment, 'ticket', (o).ticket, 'revision', (o).revision, 'plan', (o).plan, 'stage', (o).stage, 'waitingFor', (o).waiting_for, 'checks', (o).checks, 'retainedVolumes', (o).retained_volumes, 'error', (o).error, 'createdAt', (o).created_at, 'expiresAt', (o).expires_at, 'finishedAt', (o).finished_at);
CREATE FUNCTION public.operation_version(o public.operations) RETURNS text
    LANGUAGE sql STABLE
    RETURN concat_ws(' '::text, (o).id, (o).state, EXTRACT(epoch FROM (o).expires_at), ((o).plan ->> 'digest'::text), ((o).plan ->> 'complete'::text));
CREATE FUNCTION public.record_json(o public.operations) RETURNS json
    LANGUAGE sql STABLE
    RETURN json_build_object('operation', public.operation_json(o), 'tenant_id', (o).tenant_id, 'target_id', (o).target_id, 'revokes', (o).revokes, 'privileged', (o).privileged, 'automatic', (o).automatic, 'traceparent', (o).traceparent, 'attempts', (o).attempts, 'leaver', (o).leaver, 'lease', (o).lease, 'leased', COALESCE(((o).lease_until > now()), false), 'due', COALESCE(((o).not_before <= now()), true));
CREATE FUNCTION public.take_turn() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    requester text;
    is_resumed boolean;
BEGIN
    SELECT md5(requested_by), lease IS NOT NULL INTO requester, is_resumed
    FROM operations WHERE id = (convert_from(NEW.job, 'UTF8')::json #>> '{}')::uuid;
    NEW.metadata := hstore('requester', requester);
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
CREATE TABLE public.webhooks (
    id uuid NOT NULL,
    url text NOT NULL,
    events text[] NOT NULL,
    enabled boolean DEFAULT true NOT NULL,
    secret bytea NOT NULL,
    old_secret bytea,
    old_secret_until timestamp with time zone,
    created_by text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    lease uuid,
    lease_until timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL
);
CREATE FUNCTION public.webhook_json(w public.webhooks) RETURNS json
    LANGUAGE sql STABLE
    RETURN json_build_object('id', (w).id, 'url', (w).url, 'events', (w).events, 'enabled', (w).enabled, 'createdBy', (w).created_by, 'createdAt', (w).created_at, 'oldSecretExpiresAt', CASE WHEN ((w).old_secret_until > now()) THEN (w).old_secret_until ELSE NULL::timestamp with time zone END);
CREATE TABLE apalis._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE apalis.workers (
    id text NOT NULL,
    worker_type text NOT NULL,
    storage_name text NOT NULL,
    layers text DEFAULT ''::text NOT NULL,
    last_seen timestamp with time zone DEFAULT now() NOT NULL,
    started_at timestamp with time zone
);
CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE public.charges (
    cluster text NOT NULL,
    namespace text NOT NULL,
    pool text NOT NULL,
    hold jsonb,
    quota jsonb NOT NULL,
    usage jsonb NOT NULL,
    tenant_id uuid GENERATED ALWAYS AS (((hold ->> 'tenant'::text))::uuid) STORED,
    stray boolean DEFAULT false NOT NULL
);
CREATE TABLE public.claims (
    cluster text NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    tenant_id uuid NOT NULL
);
CREATE TABLE public.deliveries (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    webhook_id uuid NOT NULL,
    txid bigint NOT NULL,
    number bigint NOT NULL,
    state text DEFAULT 'pending'::text NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    attempts jsonb DEFAULT '[]'::jsonb NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.events ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.events_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE SEQUENCE public.global_states_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE public.history (
    cluster text NOT NULL,
    namespace text NOT NULL,
    pool text NOT NULL,
    tenant_id uuid NOT NULL,
    tenant text NOT NULL,
    cost_center text NOT NULL,
    granted jsonb NOT NULL,
    used jsonb NOT NULL,
    began timestamp with time zone NOT NULL,
    ended timestamp with time zone DEFAULT 'infinity'::timestamp with time zone NOT NULL
);
CREATE TABLE public.hosts (
    tenant_id uuid NOT NULL,
    cluster text NOT NULL,
    host text NOT NULL
);
CREATE TABLE public.idempotency_keys (
    caller text NOT NULL,
    key text NOT NULL,
    fingerprint bytea NOT NULL,
    operation_id uuid NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.inspections (
    tenant_id uuid NOT NULL,
    due_at timestamp with time zone NOT NULL,
    urgent boolean NOT NULL,
    asked bigint DEFAULT 0 NOT NULL,
    taken_until timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL
);
CREATE TABLE public.inventory (
    tenant_id uuid NOT NULL,
    cluster text NOT NULL,
    namespace text NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    uid text,
    version text,
    body jsonb,
    intent jsonb,
    written_at timestamp with time zone DEFAULT now() NOT NULL,
    drift jsonb
);
CREATE TABLE public.mirror_objects (
    cluster text NOT NULL,
    namespace text NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    body jsonb NOT NULL,
    digest uuid
);
CREATE TABLE public.mirror_pods (
    cluster text NOT NULL,
    namespace text NOT NULL,
    names text[] NOT NULL
);
CREATE TABLE public.mirror_versions (
    cluster text NOT NULL,
    kind text NOT NULL,
    version numeric NOT NULL,
    listed_at timestamp with time zone NOT NULL
);
CREATE TABLE public.observers (
    cluster text NOT NULL,
    lease uuid NOT NULL,
    lease_until timestamp with time zone NOT NULL,
    observation jsonb
);
CREATE TABLE public.pools (
    cluster text NOT NULL,
    pool text NOT NULL,
    supply jsonb NOT NULL,
    unmanaged jsonb NOT NULL,
    reserved jsonb NOT NULL
);
CREATE TABLE public.reviews (
    tenant text NOT NULL,
    due_at timestamp with time zone NOT NULL
);
CREATE TABLE public.revisions (
    tenant_id uuid NOT NULL,
    number integer NOT NULL,
    target_id uuid NOT NULL,
    operation_id uuid NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.shortages (
    cluster text NOT NULL,
    pool text NOT NULL,
    since timestamp with time zone DEFAULT now() NOT NULL,
    reported boolean DEFAULT false NOT NULL
);
CREATE TABLE public.targets (
    id uuid NOT NULL,
    body jsonb NOT NULL,
    spec jsonb GENERATED ALWAYS AS ((body -> 'spec'::text)) STORED NOT NULL,
    grants jsonb GENERATED ALWAYS AS ((body -> 'grants'::text)) STORED NOT NULL
);
CREATE TABLE public.tenants (
    id uuid NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    requested_by text NOT NULL,
    target_id uuid NOT NULL,
    revision integer NOT NULL,
    applied_revision integer,
    tags text[] NOT NULL,
    drift jsonb DEFAULT '[]'::jsonb NOT NULL,
    would_refuse jsonb DEFAULT '[]'::jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE VIEW public.tenant_states AS
 SELECT t.id,
    t.name,
    t.requested_by,
    t.target_id,
    t.revision,
    t.applied_revision,
    t.tags,
    t.drift,
    t.would_refuse,
    t.created_at,
    open.pending_operation,
        CASE
            WHEN open.ending THEN 'deleting'::text
            WHEN ((t.applied_revision IS NULL) AND open.running) THEN 'provisioning'::text
            WHEN ((t.applied_revision IS NULL) AND (open.pending_operation IS NOT NULL)) THEN 'pending'::text
            WHEN open.under_way THEN 'updating'::text
            WHEN ((t.applied_revision IS DISTINCT FROM t.revision) AND (open.pending_operation IS NULL)) THEN 'failed'::text
            WHEN ( SELECT ((o.state = 'failed'::text) OR ((o.state = 'cancelled'::text) AND (o.stage IS NOT NULL)))
               FROM public.operations o
              WHERE ((o.tenant_id = t.id) AND (o.turn IS NOT NULL))
              ORDER BY o.turn DESC
             LIMIT 1) THEN 'failed'::text
            ELSE 'ready'::text
        END AS phase
   FROM public.tenants t,
    LATERAL ( SELECT (array_agg(o.id ORDER BY (o.state = 'awaiting-approval'::text) DESC, o.turn DESC))[1] AS pending_operation,
            bool_or(((o.state <> 'awaiting-approval'::text) AND (o.kind = ANY (ARRAY['delete'::text, 'release'::text])))) AS ending,
            bool_or((o.state <> 'awaiting-approval'::text)) AS under_way,
            bool_or((o.state = 'running'::text)) AS running
           FROM public.operations o
          WHERE ((o.tenant_id = t.id) AND (o.finished_at IS NULL))) open;
CREATE VIEW public.tenant_documents AS
 SELECT t.name,
    t.tags,
    t.phase,
    json_build_object('id', t.id, 'name', t.name, 'spec', targets.spec, 'phase', t.phase, 'revision', t.revision, 'appliedRevision', t.applied_revision, 'pendingOperation', t.pending_operation, 'drifted', (t.drift <> '[]'::jsonb), 'requestedBy', t.requested_by, 'namespaces', targets.grants, 'wouldRefuse', t.would_refuse, 'createdAt', t.created_at) AS document
   FROM (public.tenant_states t
     JOIN public.targets ON ((targets.id = t.target_id)));
CREATE TABLE public.ticket_systems (
    integration text NOT NULL,
    polled_at timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    paused_until timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL
);
CREATE TABLE public.tickets (
    integration text NOT NULL,
    id text NOT NULL,
    operation_id uuid,
    progress jsonb DEFAULT '{}'::jsonb NOT NULL,
    version text,
    seen text,
    following boolean DEFAULT false NOT NULL,
    due boolean DEFAULT true NOT NULL,
    lease uuid,
    not_before timestamp with time zone DEFAULT now() NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    traceparent text
);
CREATE TABLE public.tofu_runs (
    id bigint NOT NULL,
    operation_id uuid NOT NULL,
    tenant_id uuid NOT NULL,
    subject text NOT NULL,
    applies boolean NOT NULL,
    ending text,
    log text DEFAULT ''::text NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.tofu_runs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.tofu_runs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE SEQUENCE public.turns
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
INSERT INTO apalis._sqlx_migrations VALUES
	(20220530084123, 'jobs workers', '2027-01-02 06:23:24.175714+00', true, '\xd0839c6f57a379769dc27ccd581feb3d2709239c8f138e05271c9e3c760c4517a78a4d8912ab3d63b074b28d15ec74e9', 7560332),
	(20220709210445, 'add job fn', '2027-01-02 06:23:24.183908+00', true, '\x14f906e53a627f1b27996e74e8e69dbc29ee70519e7af4f0032a27c75ed706a34af8bafecc8f8572855f314cbc5a7ba9', 2371378),
	(20230330210841, 'replace add job fn', '2027-01-02 06:23:24.18671+00', true, '\xd9b6e57e6de60db1647e2447cf36bf0eafbec266f1d482bd196affc97617efbc4c07bad826706c7b3a0b3960cf9f727b', 9978959),
	(20230408110421, 'drop old push job', '2027-01-02 06:23:24.1987+00', true, '\x3656a91fe9c652ca23df775a601409a9252357f47088d6bcf2025fda2dd67e50c99ad94d1d2ca569c91c343189c58e33', 3157593),
	(20230408234928, 'add get jobs fn ', '2027-01-02 06:23:24.204895+00', true, '\x176c3acaf1097ff45da76d4c746af766640027b6721a056b3fc3fcc4ab8192344920b4415e8dae46f5136ee223ed5f6b', 6891798),
	(20240225141841, 'replace add job fn remove jid', '2027-01-02 06:23:24.212652+00', true, '\xc53560b7a312915d696ed6c7e18bda478d9bf1278c4d59e3c53b47c45d8a903f089c728a5ff2e131cd5b629cdfe7d4cb', 8232143),
	(20250210092135, 'include failed in get jobs', '2027-01-02 06:23:24.224161+00', true, '\x810786bd8f1007bf523bec8ed9de0a9ae789e634e5434a1a5cc9c1b766bd758b4d37912ef390dcf95e8de23910eeef55', 4497216),
	(20250223193249, 'fix get jobs conditional', '2027-01-02 06:23:24.230037+00', true, '\xcfda3f3d62b4122b6321af0e45ba162fd3ad5d07f95e4eefe858600551167e31454ebd57d45b62e880336fcfef3ef2a7', 3829905),
	(20250307001101, 'add job priority', '2027-01-02 06:23:24.239168+00', true, '\xb5d318f2da5e909d66db190f58b76ae52f6808733d2a88d180555430d28518fee783fb0ff1e1c37ed1dc79627abd9694', 10717334),
	(20250404160441, 'cleanup old push jobs fn', '2027-01-02 06:23:24.254755+00', true, '\x962242ef0971de54905cafbdefe26a3c1f32c1c52ef13b6937c2920445b1ce97cd2dcf7db9c293becc95dc55412e7a15', 3667751),
	(20250722071207, 'improve notify', '2027-01-02 06:23:24.260841+00', true, '\xb3a1f712f8fbdfe38004134d8f55e49857b764f3277f38dd9d13299d5e0afbc895005b62fa0355b8a0d8595a38be6db7', 5624912),
	(20251018164839, 'update result', '2027-01-02 06:23:24.267486+00', true, '\xe4e3d1efc77746e4db164b49017c90785613b35520da84f9a5a3f8981d60420d9dec3c94af9e8632ab711ffac7c1e199', 7555062),
	(20251018164912, 'add metadata', '2027-01-02 06:23:24.278172+00', true, '\x803a4510201392a36e20ef81c9b05230ffa734a292c875f87ea65bc73944642b1d260a38741c4bdb88c0096338c152c0', 3696003),
	(20251018165007, 'move to bytes', '2027-01-02 06:23:24.285167+00', true, '\xdcbb8181c56cc4b9511ddc940f81f5bb9420436d0f4edf1bc9978011324e6b8d5437c50830b8651e2168608d04977272', 4766692),
	(20251018165033, 'add started at', '2027-01-02 06:23:24.290627+00', true, '\x21b1264f3881a4cf4fb209ff2cc75c21946441691745d7cbc9ab1dd812a1e1c08648e47ea8b4de060784da581dab2246', 3203520),
	(20251018165056, 'queue jobs', '2027-01-02 06:23:24.294218+00', true, '\xdd02b7e9c23a7da0f71bff73b469c51b7305d1830e7f4bd6de083c11315e8492801e242755d9981381760a5ace6d8fe7', 932881),
	(20251018165121, 'notify run at', '2027-01-02 06:23:24.295415+00', true, '\xa99e6c60687ec15c1bf8132763db63a0d9d18e1ee814527254fc95ee733e65bdf2f0ae64ca86cae0d1f232654d189fda', 2400914),
	(20251225090252, 'include primary keys', '2027-01-02 06:23:24.301846+00', true, '\xfd9f16bd772c5682ecb3f6b0a21efed5581a85316770ab8d620b38346e9319ae239ef784e8eb46735d6be735e7b3b5be', 3601286),
	(20260508093314, 'idempotency key', '2027-01-02 06:23:24.305835+00', true, '\xf2686534e1abbba2fcde715c1ca724e7937a4e1f49d6a9a462ed4f1c2e8b83518f4f78868a111d6451afba770207c2d0', 4395074),
	(20260605000000, 'confine generate ulid to apalis', '2027-01-02 06:23:24.313814+00', true, '\xc56dbd61156387934579af19b51ba95bd0cbe203f9528f0cd619c191730788858eca89044a7aa0622d308b9a3028e2c5', 2327626),
	(20260824233636, 'streamline indices', '2027-01-02 06:23:24.316568+00', true, '\x09c57f5bd9cce210564e8b12da0520289290ad729ef4205cdd55bd2a60ac85f889df8c23b20a4a01d959f0c8b5775a6d', 5504926),
	(20260826101335, 'metadata hstore', '2027-01-02 06:23:24.325878+00', true, '\xcc38c9e6fd38157b443f6dd584e322405d49dedfd3a60867604102078a99320f97279e6c244cb87f84152ab9be7d41be', 10213639),
	(20260902075949, 'remove pl in get jobs', '2027-01-02 06:23:24.336559+00', true, '\x0dc0483d69bf530508d451bec9346f7d14be68c37308b130910462d130cab0827eb2825d20072105c83ae3a66ed82c6b', 842771);
INSERT INTO public._sqlx_migrations VALUES
	(1, 'records', '2027-01-02 06:23:24.360222+00', true, '\xf819c42ea096493c3a7599912742546899ac52ac34ef2a7e1f876d6b37ff737eb317d84a0cd73a614c4958213f612e3f', 42121724),
	(2, 'webhooks', '2027-01-02 06:23:24.404965+00', true, '\x014ec0929247016227b999f8c8adaffda4428e17edbac3e7767bf297d8dda563e1f82c2e07e0ef77a6fd43e0ecbb16f0', 4653790),
	(3, 'tickets', '2027-01-02 06:23:24.410293+00', true, '\xbac83bbd816c534012925a465dba7cc0ba387362aa1e1690a5ef84a3fe1c9c63d7d6c8e275ca5f4873bc7799019bc237', 6564414),
	(4, 'addons', '2027-01-02 06:23:24.417277+00', true, '\xfb56c59e28d57c2d84b92eeca6af44d813a3f268fe8fdf8c071eb2b14690e6581135c09c3809441d9e9a0f530647372e', 8549317),
	(5, 'restores and turns', '2027-01-02 06:23:24.430065+00', true, '\x22abce4ed7da5c92ba6cc29045a253c3cf57d5c622ea0846ae4caed5c7d1a5e79c08fef343c09ec0ef6ca53e01394c3c', 7370776),
	(6, 'scale', '2027-01-02 06:23:24.437891+00', true, '\x114f28182925044fa1247d0306cce8f8a804ebc56e9d60d866505721f742be4f97259d48c6fee5b77d5c1b1e81f98476', 2345039);
INSERT INTO public.charges VALUES
	('local', 'orders-prod', 'general', '{"home": true, "billed": {"tenant": "orders", "amounts": {"cpu": "2", "pods": "20", "memory": "4Gi"}, "cost_center": "cc-1100"}, "tenant": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "granted": {"cpu": "2", "pods": "20", "memory": "4Gi", "nvidia.com/gpu": "0"}}', '{"cpu": "2", "pods": "20", "memory": "4Gi", "nvidia.com/gpu": "0"}', '{"all": {}, "counted": {}}', DEFAULT, false),
	('local', 'search-dev', 'general', '{"home": true, "billed": {"tenant": "search", "amounts": {"cpu": "2", "pods": "20", "memory": "4Gi"}, "cost_center": "cc-2048"}, "tenant": "06e21ca0-c43e-4b8d-9303-4bf348d3d337", "granted": {"cpu": "2", "pods": "20", "memory": "4Gi", "nvidia.com/gpu": "0"}}', '{"cpu": "2", "pods": "20", "memory": "4Gi", "nvidia.com/gpu": "0"}', '{"all": {}, "counted": {}}', DEFAULT, false);
INSERT INTO public.claims VALUES
	('local', 'Namespace', 'orders-prod', '500b1c2e-0ff4-45df-9281-f4ed30bc8762'),
	('local', 'Namespace', 'search-dev', '06e21ca0-c43e-4b8d-9303-4bf348d3d337');
INSERT INTO public.deliveries VALUES
	('a8c009fb-5119-412e-8d31-ecb97b3e17bc', '01a2d512-025d-72c3-b95e-ecf082b353ac', 1798871006219237, 40, 'delivered', 0, '[{"time": "2027-01-02T06:24:17.119638566Z", "error": null, "status": 204}]', '2027-01-02 06:24:17.122628+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES
	(1798871006218960, 1, '2027-01-02 06:23:27.039013+00', 'webhook.created', 'admin', NULL, NULL, NULL, '{"host": "127.0.0.1", "events": ["operation.succeeded"], "enabled": true, "webhook": "01a2d511-3f3b-711d-9d66-f5b3e2ad0da3"}'),
	(1798871006218962, 2, '2027-01-02 06:23:27.147175+00', 'operation.requested', 'admin', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'orders', '01a2d511-3f85-7651-a3fc-8f669fa96132', '{"via": null, "kind": "create", "digest": "sha256:0c16f3a111a6c06761636bccd597fdcf7299ea8977536bf969f2f7df4028ebf6", "ticket": null, "overbook": null}'),
	(1798871006218964, 3, '2027-01-02 06:23:27.162131+00', 'operation.started', 'tenantry', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'orders', '01a2d511-3f85-7651-a3fc-8f669fa96132', '{}'),
	(1798871006218986, 4, '2027-01-02 06:23:29.630778+00', 'operation.progressed', 'tenantry', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'orders', '01a2d511-3f85-7651-a3fc-8f669fa96132', '{"subject": "Addon orders-prod/db in local", "resource": {"action": "create", "status": "started", "address": "random_id.suffix"}}'),
	(1798871006218986, 5, '2027-01-02 06:23:29.630909+00', 'operation.progressed', 'tenantry', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'orders', '01a2d511-3f85-7651-a3fc-8f669fa96132', '{"subject": "Addon orders-prod/db in local", "resource": {"action": "create", "status": "started", "address": "random_password.owner"}}'),
	(1798871006218986, 6, '2027-01-02 06:23:29.630924+00', 'operation.progressed', 'tenantry', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'orders', '01a2d511-3f85-7651-a3fc-8f669fa96132', '{"subject": "Addon orders-prod/db in local", "resource": {"action": "create", "status": "done", "address": "random_id.suffix"}}'),
	(1798871006218987, 7, '2027-01-02 06:23:29.770839+00', 'operation.progressed', 'tenantry', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'orders', '01a2d511-3f85-7651-a3fc-8f669fa96132', '{"subject": "Addon orders-prod/db in local", "resource": {"action": "create", "status": "done", "address": "random_password.owner"}}'),
	(1798871006218987, 8, '2027-01-02 06:23:29.770991+00', 'operation.progressed', 'tenantry', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'orders', '01a2d511-3f85-7651-a3fc-8f669fa96132', '{"subject": "Addon orders-prod/db in local", "resource": {"action": "create", "status": "started", "address": "postgresql_role.owner"}}'),
	(1798871006218989, 9, '2027-01-02 06:23:30.042279+00', 'operation.progressed', 'tenantry', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'orders', '01a2d511-3f85-7651-a3fc-8f669fa96132', '{"subject": "Addon orders-prod/db in local", "resource": {"action": "create", "status": "done", "address": "postgresql_role.owner"}}'),
	(1798871006218989, 10, '2027-01-02 06:23:30.042395+00', 'operation.progressed', 'tenantry', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'orders', '01a2d511-3f85-7651-a3fc-8f669fa96132', '{"subject": "Addon orders-prod/db in local", "resource": {"action": "create", "status": "started", "address": "postgresql_database.this"}}'),
	(1798871006218993, 11, '2027-01-02 06:23:30.346427+00', 'operation.progressed', 'tenantry', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'orders', '01a2d511-3f85-7651-a3fc-8f669fa96132', '{"subject": "Addon orders-prod/db in local", "resource": {"action": "create", "status": "done", "address": "postgresql_database.this"}}'),
	(1798871006218993, 12, '2027-01-02 06:23:30.346546+00', 'operation.progressed', 'tenantry', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'orders', '01a2d511-3f85-7651-a3fc-8f669fa96132', '{"subject": "Addon orders-prod/db in local", "resource": {"action": "create", "status": "started", "address": "postgresql_grant.public"}}'),
	(1798871006218997, 13, '2027-01-02 06:23:30.402429+00', 'operation.progressed', 'tenantry', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'orders', '01a2d511-3f85-7651-a3fc-8f669fa96132', '{"subject": "Addon orders-prod/db in local", "resource": {"action": "create", "status": "done", "address": "postgresql_grant.public"}}'),
	(1798871006219002, 14, '2027-01-02 06:23:30.930786+00', 'operation.succeeded', 'tenantry', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'orders', '01a2d511-3f85-7651-a3fc-8f669fa96132', '{"kind": "create", "error": null, "comment": null, "revision": 1, "approvedBy": null, "requestedBy": "admin"}'),
	(1798871006219011, 15, '2027-01-02 06:23:31.022059+00', 'operation.requested', 'admin', '06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'search', '01a2d511-4ebe-73cf-816b-b2fff86428fb', '{"via": null, "kind": "create", "digest": "sha256:7fa1b0aad14bfd4d0bd378b7a765bdbc4bff715a364cee7836a939e5ebee22e4", "ticket": null, "overbook": null}'),
	(1798871006219013, 16, '2027-01-02 06:23:31.033323+00', 'operation.started', 'tenantry', '06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'search', '01a2d511-4ebe-73cf-816b-b2fff86428fb', '{}'),
	(1798871006219034, 17, '2027-01-02 06:23:34.206258+00', 'operation.progressed', 'tenantry', '06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'search', '01a2d511-4ebe-73cf-816b-b2fff86428fb', '{"subject": "the tenant''s objects in local", "resource": {"action": "create", "status": "started", "address": "kubernetes_manifest.place[\"Namespace search-dev\"]"}}'),
	(1798871006219034, 18, '2027-01-02 06:23:34.20632+00', 'operation.progressed', 'tenantry', '06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'search', '01a2d511-4ebe-73cf-816b-b2fff86428fb', '{"subject": "the tenant''s objects in local", "resource": {"action": "create", "status": "done", "address": "kubernetes_manifest.place[\"Namespace search-dev\"]"}}'),
	(1798871006219034, 19, '2027-01-02 06:23:34.206335+00', 'operation.progressed', 'tenantry', '06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'search', '01a2d511-4ebe-73cf-816b-b2fff86428fb', '{"subject": "the tenant''s objects in local", "resource": {"action": "create", "status": "started", "address": "kubernetes_manifest.fence[\"LimitRange search-dev/tenantry\"]"}}'),
	(1798871006219034, 20, '2027-01-02 06:23:34.206346+00', 'operation.progressed', 'tenantry', '06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'search', '01a2d511-4ebe-73cf-816b-b2fff86428fb', '{"subject": "the tenant''s objects in local", "resource": {"action": "create", "status": "started", "address": "kubernetes_manifest.fence[\"ResourceQuota search-dev/tenantry\"]"}}'),
	(1798871006219034, 21, '2027-01-02 06:23:34.206356+00', 'operation.progressed', 'tenantry', '06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'search', '01a2d511-4ebe-73cf-816b-b2fff86428fb', '{"subject": "the tenant''s objects in local", "resource": {"action": "create", "status": "started", "address": "kubernetes_manifest.fence[\"ServiceAccount search-dev/deployer\"]"}}'),
	(1798871006219034, 22, '2027-01-02 06:23:34.206365+00', 'operation.progressed', 'tenantry', '06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'search', '01a2d511-4ebe-73cf-816b-b2fff86428fb', '{"subject": "the tenant''s objects in local", "resource": {"action": "create", "status": "started", "address": "kubernetes_manifest.fence[\"NetworkPolicy search-dev/tenantry-deny-all\"]"}}'),
	(1798871006219034, 23, '2027-01-02 06:23:34.206374+00', 'operation.progressed', 'tenantry', '06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'search', '01a2d511-4ebe-73cf-816b-b2fff86428fb', '{"subject": "the tenant''s objects in local", "resource": {"action": "create", "status": "started", "address": "kubernetes_manifest.fence[\"NetworkPolicy search-dev/tenantry-platform\"]"}}'),
	(1798871006219036, 24, '2027-01-02 06:23:34.307188+00', 'operation.progressed', 'tenantry', '06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'search', '01a2d511-4ebe-73cf-816b-b2fff86428fb', '{"subject": "the tenant''s objects in local", "resource": {"action": "create", "status": "done", "address": "kubernetes_manifest.fence[\"LimitRange search-dev/tenantry\"]"}}'),
	(1798871006219036, 25, '2027-01-02 06:23:34.307234+00', 'operation.progressed', 'tenantry', '06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'search', '01a2d511-4ebe-73cf-816b-b2fff86428fb', '{"subject": "the tenant''s objects in local", "resource": {"action": "create", "status": "done", "address": "kubernetes_manifest.fence[\"ServiceAccount search-dev/deployer\"]"}}'),
	(1798871006219036, 26, '2027-01-02 06:23:34.307249+00', 'operation.progressed', 'tenantry', '06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'search', '01a2d511-4ebe-73cf-816b-b2fff86428fb', '{"subject": "the tenant''s objects in local", "resource": {"action": "create", "status": "done", "address": "kubernetes_manifest.fence[\"ResourceQuota search-dev/tenantry\"]"}}'),
	(1798871006219039, 27, '2027-01-02 06:23:34.912657+00', 'operation.progressed', 'tenantry', '06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'search', '01a2d511-4ebe-73cf-816b-b2fff86428fb', '{"subject": "the tenant''s objects in local", "resource": {"action": "create", "status": "done", "address": "kubernetes_manifest.fence[\"NetworkPolicy search-dev/tenantry-deny-all\"]"}}'),
	(1798871006219041, 28, '2027-01-02 06:23:35.11562+00', 'operation.progressed', 'tenantry', '06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'search', '01a2d511-4ebe-73cf-816b-b2fff86428fb', '{"subject": "the tenant''s objects in local", "resource": {"action": "create", "status": "done", "address": "kubernetes_manifest.fence[\"NetworkPolicy search-dev/tenantry-platform\"]"}}'),
	(1798871006219043, 29, '2027-01-02 06:23:35.217208+00', 'operation.progressed', 'tenantry', '06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'search', '01a2d511-4ebe-73cf-816b-b2fff86428fb', '{"subject": "the tenant''s objects in local", "resource": {"action": "create", "status": "started", "address": "kubernetes_manifest.open[\"RoleBinding search-dev/tenantry-admin\"]"}}'),
	(1798871006219043, 30, '2027-01-02 06:23:35.217247+00', 'operation.progressed', 'tenantry', '06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'search', '01a2d511-4ebe-73cf-816b-b2fff86428fb', '{"subject": "the tenant''s objects in local", "resource": {"action": "create", "status": "started", "address": "kubernetes_manifest.open[\"RoleBinding search-dev/tenantry-deployer\"]"}}'),
	(1798871006219046, 31, '2027-01-02 06:23:35.722115+00', 'operation.progressed', 'tenantry', '06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'search', '01a2d511-4ebe-73cf-816b-b2fff86428fb', '{"subject": "the tenant''s objects in local", "resource": {"action": "create", "status": "done", "address": "kubernetes_manifest.open[\"RoleBinding search-dev/tenantry-admin\"]"}}'),
	(1798871006219049, 32, '2027-01-02 06:23:35.924463+00', 'operation.progressed', 'tenantry', '06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'search', '01a2d511-4ebe-73cf-816b-b2fff86428fb', '{"subject": "the tenant''s objects in local", "resource": {"action": "create", "status": "done", "address": "kubernetes_manifest.open[\"RoleBinding search-dev/tenantry-deployer\"]"}}'),
	(1798871006219062, 35, '2027-01-02 06:23:36.232711+00', 'operation.started', 'tenantry', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'orders', '01a2d511-6301-7796-a960-cc24f9a09405', '{}'),
	(1798871006219081, 36, '2027-01-02 06:23:39.031343+00', 'operation.succeeded', 'tenantry', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'orders', '01a2d511-6301-7796-a960-cc24f9a09405', '{"kind": "repair", "error": null, "comment": null, "revision": null, "approvedBy": null, "requestedBy": "admin"}'),
	(1798871006219052, 33, '2027-01-02 06:23:35.974826+00', 'operation.succeeded', 'tenantry', '06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'search', '01a2d511-4ebe-73cf-816b-b2fff86428fb', '{"kind": "create", "error": null, "comment": null, "revision": 1, "approvedBy": null, "requestedBy": "admin"}'),
	(1798871006219060, 34, '2027-01-02 06:23:36.218896+00', 'operation.requested', 'admin', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'orders', '01a2d511-6301-7796-a960-cc24f9a09405', '{"via": null, "kind": "repair", "digest": "sha256:16fd53277c14e662d7e064c14671176a9a4cdb61534ef660ef8be64bf4fe9047", "ticket": null, "overbook": null}'),
	(1798871006219235, 38, '2027-01-02 06:24:16.991117+00', 'webhook.created', 'admin', NULL, NULL, NULL, '{"host": "127.0.0.1", "events": ["operation.succeeded"], "enabled": true, "webhook": "01a2d512-025d-72c3-b95e-ecf082b353ac"}'),
	(1798871006219237, 39, '2027-01-02 06:24:17.039055+00', 'operation.requested', 'admin', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'orders', '01a2d512-0285-7593-946b-6b7549d18e6d', '{"via": null, "kind": "update", "digest": "sha256:ffbb20bd369dc05c7a2fff306435f4a655b26c486447e83119ef342d0927b401", "ticket": null, "overbook": null}'),
	(1798871006219237, 40, '2027-01-02 06:24:17.039086+00', 'operation.succeeded', 'tenantry', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'orders', '01a2d512-0285-7593-946b-6b7549d18e6d', '{"kind": "update", "error": null, "comment": null, "revision": 1, "approvedBy": null, "requestedBy": "admin"}'),
	(1798871006219231, 37, '2027-01-02 06:24:15.964595+00', 'webhook.deleted', 'admin', NULL, NULL, NULL, '{"host": "127.0.0.1", "events": ["operation.succeeded"], "enabled": true, "webhook": "01a2d511-3f3b-711d-9d66-f5b3e2ad0da3"}');
INSERT INTO public.history VALUES
	('local', 'orders-prod', 'general', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'orders', 'cc-1100', '{"cpu": "2000", "pods": "20000", "memory": "4294967296000"}', '{}', '2027-01-02 06:23:30.925162+00', 'infinity'),
	('local', 'search-dev', 'general', '06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'search', 'cc-2048', '{"cpu": "2000", "pods": "20000", "memory": "4294967296000"}', '{}', '2027-01-02 06:23:35.971382+00', 'infinity');
INSERT INTO public.inspections VALUES
	('500b1c2e-0ff4-45df-9281-f4ed30bc8762', '2027-01-02 07:23:30.913548+00', false, 1, '-infinity');
INSERT INTO public.installation VALUES
	('6d01db07-df32-4dd3-91a8-8cc4e2484b9e', true, NULL, 1798871006218126, '1798871001.346904/16957');
INSERT INTO public.inventory VALUES
	('500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'local', '', 'Namespace', 'orders-prod', '2ebdd1a0-4064-4a5e-82e5-0c96afb87de1', '348', '{"kind": "Namespace", "metadata": {"name": "orders-prod", "labels": {"env": "prod", "tenant": "orders", "cost-center": "cc-1100", "tenantry.dev/pool": "general", "tenantry.dev/fences": "enforce", "tenantry.dev/tenant": "orders", "tenantry.dev/protected": "true", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/node-ports": "deny", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e", "pod-security.kubernetes.io/enforce": "baseline"}, "annotations": {"tenantry.dev/storage-classes": ""}}, "apiVersion": "v1"}', NULL, '2027-01-02 06:23:28.929846+00', NULL),
	('500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'local', 'orders-prod', 'ResourceQuota', 'tenantry', '052b9ce0-fa6d-4d3c-921a-b2da4bcf0a02', '353', '{"kind": "ResourceQuota", "spec": {"hard": {"pods": "20", "requests.cpu": "2", "requests.memory": "4Gi", "requests.storage": "0", "services.nodeports": "0", "persistentvolumeclaims": "0", "services.loadbalancers": "0", "requests.nvidia.com/gpu": "0"}}, "metadata": {"name": "tenantry", "labels": {"tenantry.dev/tenant": "orders", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "orders-prod"}, "apiVersion": "v1"}', NULL, '2027-01-02 06:23:28.971726+00', NULL),
	('500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'local', 'orders-prod', 'LimitRange', 'tenantry', 'c5ee90ab-8ee7-4987-9523-220615c4c478', '352', '{"kind": "LimitRange", "spec": {"limits": [{"max": {"cpu": "2", "memory": "4Gi"}, "type": "Container", "default": {"cpu": "2", "memory": "4Gi"}, "defaultRequest": {"cpu": "100m", "memory": "128Mi"}}]}, "metadata": {"name": "tenantry", "labels": {"tenantry.dev/tenant": "orders", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "orders-prod"}, "apiVersion": "v1"}', NULL, '2027-01-02 06:23:28.971726+00', NULL),
	('500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'local', 'orders-prod', 'NetworkPolicy', 'tenantry-deny-all', 'd57bff39-6696-4a8d-9d46-fbd66e9b1823', '351', '{"kind": "NetworkPolicy", "spec": {"podSelector": {}, "policyTypes": ["Ingress", "Egress"]}, "metadata": {"name": "tenantry-deny-all", "labels": {"tenantry.dev/tenant": "orders", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "orders-prod"}, "apiVersion": "networking.k8s.io/v1"}', NULL, '2027-01-02 06:23:28.971726+00', NULL),
	('500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'local', 'orders-prod', 'NetworkPolicy', 'tenantry-platform', '8ef9cfae-e0a3-4a9d-bab8-9e873d49d338', '354', '{"kind": "NetworkPolicy", "spec": {"egress": [{"to": [{"podSelector": {}}]}, {"to": [{"podSelector": {"matchLabels": {"k8s-app": "kube-dns"}}, "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "kube-system"}}}], "ports": [{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}]}], "ingress": [{"from": [{"podSelector": {}}]}], "podSelector": {}, "policyTypes": ["Ingress", "Egress"]}, "metadata": {"name": "tenantry-platform", "labels": {"tenantry.dev/tenant": "orders", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "orders-prod"}, "apiVersion": "networking.k8s.io/v1"}', NULL, '2027-01-02 06:23:28.971726+00', NULL),
	('500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'local', 'orders-prod', 'ServiceAccount', 'deployer', 'f828eb8d-c2fe-4521-a982-1e1a1fea13ab', '356', '{"kind": "ServiceAccount", "metadata": {"name": "deployer", "labels": {"tenantry.dev/tenant": "orders", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "orders-prod"}, "apiVersion": "v1"}', NULL, '2027-01-02 06:23:28.971726+00', NULL),
	('500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'local', 'orders-prod', 'RoleBinding', 'tenantry-admin', '83b685b7-b31e-4979-bdfb-bf97f21d2667', '358', '{"kind": "RoleBinding", "roleRef": {"kind": "ClusterRole", "name": "tenantry-admin", "apiGroup": "rbac.authorization.k8s.io"}, "metadata": {"name": "tenantry-admin", "labels": {"tenantry.dev/tenant": "orders", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "orders-prod"}, "subjects": [{"kind": "Group", "name": "orders-leads", "apiGroup": "rbac.authorization.k8s.io"}], "apiVersion": "rbac.authorization.k8s.io/v1"}', NULL, '2027-01-02 06:23:28.993504+00', NULL),
	('500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'local', 'orders-prod', 'RoleBinding', 'tenantry-deployer', '8b3e0e4c-2acd-4b78-bdc5-dc2329fd8690', '357', '{"kind": "RoleBinding", "roleRef": {"kind": "ClusterRole", "name": "tenantry-admin", "apiGroup": "rbac.authorization.k8s.io"}, "metadata": {"name": "tenantry-deployer", "labels": {"tenantry.dev/tenant": "orders", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "orders-prod"}, "subjects": [{"kind": "ServiceAccount", "name": "deployer", "namespace": "orders-prod"}], "apiVersion": "rbac.authorization.k8s.io/v1"}', NULL, '2027-01-02 06:23:28.993504+00', NULL),
	('06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'local', '', 'Namespace', 'search-dev', '4c1c57cf-d5a0-4f5c-8616-8f6daa35510c', '361', '{"kind": "Namespace", "metadata": {"name": "search-dev", "labels": {"env": "dev", "tenant": "search", "cost-center": "cc-2048", "tenantry.dev/pool": "general", "tenantry.dev/fences": "enforce", "tenantry.dev/tenant": "search", "tenantry.dev/protected": "true", "tenantry.dev/tenant-id": "06e21ca0-c43e-4b8d-9303-4bf348d3d337", "tenantry.dev/node-ports": "deny", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e", "pod-security.kubernetes.io/enforce": "baseline"}, "annotations": {"tenantry.dev/storage-classes": ""}}, "apiVersion": "v1"}', NULL, '2027-01-02 06:23:35.964736+00', NULL),
	('06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'local', 'search-dev', 'ResourceQuota', 'tenantry', '99b82c0c-9283-4bda-b69d-05e3658e44b5', '367', '{"kind": "ResourceQuota", "spec": {"hard": {"pods": "20", "requests.cpu": "2", "requests.memory": "4Gi", "requests.storage": "0", "services.nodeports": "0", "persistentvolumeclaims": "0", "services.loadbalancers": "0", "requests.nvidia.com/gpu": "0"}}, "metadata": {"name": "tenantry", "labels": {"tenantry.dev/tenant": "search", "tenantry.dev/tenant-id": "06e21ca0-c43e-4b8d-9303-4bf348d3d337", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "search-dev"}, "apiVersion": "v1"}', NULL, '2027-01-02 06:23:35.964736+00', NULL),
	('06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'local', 'search-dev', 'NetworkPolicy', 'tenantry-deny-all', '3e33351d-209b-4968-a11d-a8e7f862811c', '368', '{"kind": "NetworkPolicy", "spec": {"podSelector": {}, "policyTypes": ["Ingress", "Egress"]}, "metadata": {"name": "tenantry-deny-all", "labels": {"tenantry.dev/tenant": "search", "tenantry.dev/tenant-id": "06e21ca0-c43e-4b8d-9303-4bf348d3d337", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "search-dev"}, "apiVersion": "networking.k8s.io/v1"}', NULL, '2027-01-02 06:23:35.964736+00', NULL),
	('500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'local', 'orders-prod', 'Addon', 'db', NULL, NULL, '{"kind": "Addon", "spec": {"type": "database", "module": {"source": "tenantry:database", "providers": {}, "variables": {"name": "orders-prod-db", "size": "medium"}}, "values": {"size": "medium", "engine": "postgres"}}, "metadata": {"name": "db", "labels": {"tenantry.dev/tenant": "orders", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "orders-prod"}, "apiVersion": "v1"}', NULL, '2027-01-02 06:23:39.015234+00', NULL),
	('06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'local', 'search-dev', 'ServiceAccount', 'deployer', 'a06d8764-840f-4c10-90c3-617809c0b375', '365', '{"kind": "ServiceAccount", "metadata": {"name": "deployer", "labels": {"tenantry.dev/tenant": "search", "tenantry.dev/tenant-id": "06e21ca0-c43e-4b8d-9303-4bf348d3d337", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "search-dev"}, "apiVersion": "v1"}', NULL, '2027-01-02 06:23:35.964736+00', NULL),
	('06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'local', 'search-dev', 'RoleBinding', 'tenantry-admin', 'c0370fca-427f-40b3-8e04-5c74fa7a5d7b', '370', '{"kind": "RoleBinding", "roleRef": {"kind": "ClusterRole", "name": "tenantry-admin", "apiGroup": "rbac.authorization.k8s.io"}, "metadata": {"name": "tenantry-admin", "labels": {"tenantry.dev/tenant": "search", "tenantry.dev/tenant-id": "06e21ca0-c43e-4b8d-9303-4bf348d3d337", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "search-dev"}, "subjects": [{"kind": "Group", "name": "search-team", "apiGroup": "rbac.authorization.k8s.io"}], "apiVersion": "rbac.authorization.k8s.io/v1"}', NULL, '2027-01-02 06:23:35.964736+00', NULL),
	('06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'local', 'search-dev', 'RoleBinding', 'tenantry-deployer', 'f31c5630-e990-4ff8-b1f5-9136a8652b68', '371', '{"kind": "RoleBinding", "roleRef": {"kind": "ClusterRole", "name": "tenantry-admin", "apiGroup": "rbac.authorization.k8s.io"}, "metadata": {"name": "tenantry-deployer", "labels": {"tenantry.dev/tenant": "search", "tenantry.dev/tenant-id": "06e21ca0-c43e-4b8d-9303-4bf348d3d337", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "search-dev"}, "subjects": [{"kind": "ServiceAccount", "name": "deployer", "namespace": "search-dev"}], "apiVersion": "rbac.authorization.k8s.io/v1"}', NULL, '2027-01-02 06:23:35.964736+00', NULL),
	('06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'local', 'search-dev', 'LimitRange', 'tenantry', '3605d572-65b2-47cb-bbed-625bb141bc23', '364', '{"kind": "LimitRange", "spec": {"limits": [{"max": {"cpu": "2", "memory": "4Gi"}, "type": "Container", "default": {"cpu": "2", "memory": "4Gi"}, "defaultRequest": {"cpu": "100m", "memory": "128Mi"}}]}, "metadata": {"name": "tenantry", "labels": {"tenantry.dev/tenant": "search", "tenantry.dev/tenant-id": "06e21ca0-c43e-4b8d-9303-4bf348d3d337", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "search-dev"}, "apiVersion": "v1"}', NULL, '2027-01-02 06:23:35.964736+00', NULL),
	('06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'local', 'search-dev', 'NetworkPolicy', 'tenantry-platform', 'd6901bb1-91f2-4976-a4f8-a70929e9cc33', '369', '{"kind": "NetworkPolicy", "spec": {"egress": [{"to": [{"podSelector": {}}]}, {"to": [{"podSelector": {"matchLabels": {"k8s-app": "kube-dns"}}, "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "kube-system"}}}], "ports": [{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}]}], "ingress": [{"from": [{"podSelector": {}}]}], "podSelector": {}, "policyTypes": ["Ingress", "Egress"]}, "metadata": {"name": "tenantry-platform", "labels": {"tenantry.dev/tenant": "search", "tenantry.dev/tenant-id": "06e21ca0-c43e-4b8d-9303-4bf348d3d337", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "search-dev"}, "apiVersion": "networking.k8s.io/v1"}', NULL, '2027-01-02 06:23:35.964736+00', NULL);
INSERT INTO public.mirror_objects VALUES
	('local', '', 'Namespace', 'orders-prod', '{"metadata": {"uid": "2ebdd1a0-4064-4a5e-82e5-0c96afb87de1", "name": "orders-prod", "labels": {"env": "prod", "tenant": "orders", "cost-center": "cc-1100", "tenantry.dev/pool": "general", "tenantry.dev/fences": "enforce", "tenantry.dev/tenant": "orders", "tenantry.dev/protected": "true", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/node-ports": "deny", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e", "kubernetes.io/metadata.name": "orders-prod", "pod-security.kubernetes.io/enforce": "baseline"}, "annotations": {"tenantry.dev/storage-classes": ""}, "managedFields": []}}', '56ac8813-7a77-c741-2afd-11510223bf18'),
	('local', 'orders-prod', 'ResourceQuota', 'tenantry', '{"spec": {"hard": {"pods": "20", "requests.cpu": "2", "requests.memory": "4Gi", "requests.storage": "0", "services.nodeports": "0", "persistentvolumeclaims": "0", "services.loadbalancers": "0", "requests.nvidia.com/gpu": "0"}}, "metadata": {"uid": "052b9ce0-fa6d-4d3c-921a-b2da4bcf0a02", "name": "tenantry", "labels": {"tenantry.dev/tenant": "orders", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "managedFields": []}}', '705eb4a1-0c72-1dbd-82a6-bf0fc491a2ae'),
	('local', 'orders-prod', 'LimitRange', 'tenantry', '{"spec": {"limits": [{"max": {"cpu": "2", "memory": "4Gi"}, "type": "Container", "default": {"cpu": "2", "memory": "4Gi"}, "defaultRequest": {"cpu": "100m", "memory": "128Mi"}}]}, "metadata": {"uid": "c5ee90ab-8ee7-4987-9523-220615c4c478", "name": "tenantry", "labels": {"tenantry.dev/tenant": "orders", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "managedFields": []}}', '95f70138-a4b1-87ab-faa7-710e1f097521'),
	('local', 'orders-prod', 'NetworkPolicy', 'tenantry-deny-all', '{"spec": {"podSelector": {}, "policyTypes": ["Ingress", "Egress"]}, "metadata": {"uid": "d57bff39-6696-4a8d-9d46-fbd66e9b1823", "name": "tenantry-deny-all", "labels": {"tenantry.dev/tenant": "orders", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "managedFields": []}}', '4ea8478c-4400-ce1b-1715-97a9d04ddada'),
	('local', 'orders-prod', 'NetworkPolicy', 'tenantry-platform', '{"spec": {"egress": [{"to": [{"podSelector": {}}]}, {"to": [{"podSelector": {"matchLabels": {"k8s-app": "kube-dns"}}, "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "kube-system"}}}], "ports": [{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}]}], "ingress": [{"from": [{"podSelector": {}}]}], "podSelector": {}, "policyTypes": ["Ingress", "Egress"]}, "metadata": {"uid": "8ef9cfae-e0a3-4a9d-bab8-9e873d49d338", "name": "tenantry-platform", "labels": {"tenantry.dev/tenant": "orders", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "managedFields": []}}', '9c5710c2-b54a-23fa-a05f-d6bee7e32cae'),
	('local', 'orders-prod', 'ServiceAccount', 'deployer', '{"metadata": {"uid": "f828eb8d-c2fe-4521-a982-1e1a1fea13ab", "name": "deployer", "labels": {"tenantry.dev/tenant": "orders", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "managedFields": []}}', '6dfec838-317c-dbfa-df78-8ac20b632194'),
	('local', 'orders-prod', 'RoleBinding', 'tenantry-admin', '{"roleRef": {"kind": "ClusterRole", "name": "tenantry-admin", "apiGroup": "rbac.authorization.k8s.io"}, "metadata": {"uid": "83b685b7-b31e-4979-bdfb-bf97f21d2667", "name": "tenantry-admin", "labels": {"tenantry.dev/tenant": "orders", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "managedFields": []}, "subjects": [{"kind": "Group", "name": "orders-leads", "apiGroup": "rbac.authorization.k8s.io"}]}', '13cd64cd-b1fd-ff51-2474-b4a3846fba48'),
	('local', 'orders-prod', 'RoleBinding', 'tenantry-deployer', '{"roleRef": {"kind": "ClusterRole", "name": "tenantry-admin", "apiGroup": "rbac.authorization.k8s.io"}, "metadata": {"uid": "8b3e0e4c-2acd-4b78-bdc5-dc2329fd8690", "name": "tenantry-deployer", "labels": {"tenantry.dev/tenant": "orders", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "managedFields": []}, "subjects": [{"kind": "ServiceAccount", "name": "deployer", "namespace": "orders-prod"}]}', 'a3173edc-196e-e646-c5c6-e9b80baee3fa'),
	('local', '', 'Namespace', 'search-dev', '{"metadata": {"uid": "4c1c57cf-d5a0-4f5c-8616-8f6daa35510c", "name": "search-dev", "labels": {"env": "dev", "tenant": "search", "cost-center": "cc-2048", "tenantry.dev/pool": "general", "tenantry.dev/fences": "enforce", "tenantry.dev/tenant": "search", "tenantry.dev/protected": "true", "tenantry.dev/tenant-id": "06e21ca0-c43e-4b8d-9303-4bf348d3d337", "tenantry.dev/node-ports": "deny", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e", "kubernetes.io/metadata.name": "search-dev", "pod-security.kubernetes.io/enforce": "baseline"}, "annotations": {"tenantry.dev/storage-classes": ""}, "managedFields": [{"time": "2027-01-02T06:23:34Z", "manager": "Terraform", "fieldsV1": {"f:metadata": {"f:labels": {"f:env": {}, "f:tenant": {}, "f:cost-center": {}, "f:tenantry.dev/pool": {}, "f:tenantry.dev/fences": {}, "f:tenantry.dev/tenant": {}, "f:tenantry.dev/protected": {}, "f:tenantry.dev/tenant-id": {}, "f:tenantry.dev/node-ports": {}, "f:tenantry.dev/installation": {}, "f:pod-security.kubernetes.io/enforce": {}}, "f:annotations": {"f:tenantry.dev/storage-classes": {}}}}, "operation": "Apply", "apiVersion": "v1", "fieldsType": "FieldsV1"}]}}', '22db5d3a-261c-8eba-5ef5-b789e98b435b'),
	('local', 'search-dev', 'ResourceQuota', 'tenantry', '{"spec": {"hard": {"pods": "20", "requests.cpu": "2", "requests.memory": "4Gi", "requests.storage": "0", "services.nodeports": "0", "persistentvolumeclaims": "0", "services.loadbalancers": "0", "requests.nvidia.com/gpu": "0"}}, "metadata": {"uid": "99b82c0c-9283-4bda-b69d-05e3658e44b5", "name": "tenantry", "labels": {"tenantry.dev/tenant": "search", "tenantry.dev/tenant-id": "06e21ca0-c43e-4b8d-9303-4bf348d3d337", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "managedFields": [{"time": "2027-01-02T06:23:34Z", "manager": "Terraform", "fieldsV1": {"f:spec": {"f:hard": {"f:pods": {}, "f:requests.cpu": {}, "f:requests.memory": {}, "f:requests.storage": {}, "f:services.nodeports": {}, "f:persistentvolumeclaims": {}, "f:services.loadbalancers": {}, "f:requests.nvidia.com/gpu": {}}}, "f:metadata": {"f:labels": {"f:tenantry.dev/tenant": {}, "f:tenantry.dev/tenant-id": {}, "f:tenantry.dev/installation": {}}}}, "operation": "Apply", "apiVersion": "v1", "fieldsType": "FieldsV1"}]}}', 'eb0a34cc-aada-3327-8ae2-582561e4c2e2'),
	('local', 'search-dev', 'LimitRange', 'tenantry', '{"spec": {"limits": [{"max": {"cpu": "2", "memory": "4Gi"}, "type": "Container", "default": {"cpu": "2", "memory": "4Gi"}, "defaultRequest": {"cpu": "100m", "memory": "128Mi"}}]}, "metadata": {"uid": "3605d572-65b2-47cb-bbed-625bb141bc23", "name": "tenantry", "labels": {"tenantry.dev/tenant": "search", "tenantry.dev/tenant-id": "06e21ca0-c43e-4b8d-9303-4bf348d3d337", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "managedFields": [{"time": "2027-01-02T06:23:34Z", "manager": "Terraform", "fieldsV1": {"f:spec": {"f:limits": {}}, "f:metadata": {"f:labels": {"f:tenantry.dev/tenant": {}, "f:tenantry.dev/tenant-id": {}, "f:tenantry.dev/installation": {}}}}, "operation": "Apply", "apiVersion": "v1", "fieldsType": "FieldsV1"}]}}', 'dd000694-b67c-aeb5-8342-73890416a5e5'),
	('local', 'search-dev', 'ServiceAccount', 'deployer', '{"metadata": {"uid": "a06d8764-840f-4c10-90c3-617809c0b375", "name": "deployer", "labels": {"tenantry.dev/tenant": "search", "tenantry.dev/tenant-id": "06e21ca0-c43e-4b8d-9303-4bf348d3d337", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "managedFields": [{"time": "2027-01-02T06:23:34Z", "manager": "Terraform", "fieldsV1": {"f:metadata": {"f:labels": {"f:tenantry.dev/tenant": {}, "f:tenantry.dev/tenant-id": {}, "f:tenantry.dev/installation": {}}}}, "operation": "Apply", "apiVersion": "v1", "fieldsType": "FieldsV1"}]}}', '61e977bd-1ede-af18-1014-50359fbd4445'),
	('local', 'search-dev', 'NetworkPolicy', 'tenantry-deny-all', '{"spec": {"podSelector": {}, "policyTypes": ["Ingress", "Egress"]}, "metadata": {"uid": "3e33351d-209b-4968-a11d-a8e7f862811c", "name": "tenantry-deny-all", "labels": {"tenantry.dev/tenant": "search", "tenantry.dev/tenant-id": "06e21ca0-c43e-4b8d-9303-4bf348d3d337", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "managedFields": [{"time": "2027-01-02T06:23:34Z", "manager": "Terraform", "fieldsV1": {"f:spec": {"f:podSelector": {}, "f:policyTypes": {}}, "f:metadata": {"f:labels": {"f:tenantry.dev/tenant": {}, "f:tenantry.dev/tenant-id": {}, "f:tenantry.dev/installation": {}}}}, "operation": "Apply", "apiVersion": "networking.k8s.io/v1", "fieldsType": "FieldsV1"}]}}', '30ccc9be-de87-adc5-624f-d918675b6bf8'),
	('local', 'search-dev', 'NetworkPolicy', 'tenantry-platform', '{"spec": {"egress": [{"to": [{"podSelector": {}}]}, {"to": [{"podSelector": {"matchLabels": {"k8s-app": "kube-dns"}}, "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "kube-system"}}}], "ports": [{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}]}], "ingress": [{"from": [{"podSelector": {}}]}], "podSelector": {}, "policyTypes": ["Ingress", "Egress"]}, "metadata": {"uid": "d6901bb1-91f2-4976-a4f8-a70929e9cc33", "name": "tenantry-platform", "labels": {"tenantry.dev/tenant": "search", "tenantry.dev/tenant-id": "06e21ca0-c43e-4b8d-9303-4bf348d3d337", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "managedFields": [{"time": "2027-01-02T06:23:35Z", "manager": "Terraform", "fieldsV1": {"f:spec": {"f:egress": {}, "f:ingress": {}, "f:podSelector": {}, "f:policyTypes": {}}, "f:metadata": {"f:labels": {"f:tenantry.dev/tenant": {}, "f:tenantry.dev/tenant-id": {}, "f:tenantry.dev/installation": {}}}}, "operation": "Apply", "apiVersion": "networking.k8s.io/v1", "fieldsType": "FieldsV1"}]}}', 'cd9b7dab-1b7b-f55c-ebe3-e1db06da6910'),
	('local', 'search-dev', 'RoleBinding', 'tenantry-admin', '{"roleRef": {"kind": "ClusterRole", "name": "tenantry-admin", "apiGroup": "rbac.authorization.k8s.io"}, "metadata": {"uid": "c0370fca-427f-40b3-8e04-5c74fa7a5d7b", "name": "tenantry-admin", "labels": {"tenantry.dev/tenant": "search", "tenantry.dev/tenant-id": "06e21ca0-c43e-4b8d-9303-4bf348d3d337", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "managedFields": [{"time": "2027-01-02T06:23:35Z", "manager": "Terraform", "fieldsV1": {"f:roleRef": {}, "f:metadata": {"f:labels": {"f:tenantry.dev/tenant": {}, "f:tenantry.dev/tenant-id": {}, "f:tenantry.dev/installation": {}}}, "f:subjects": {}}, "operation": "Apply", "apiVersion": "rbac.authorization.k8s.io/v1", "fieldsType": "FieldsV1"}]}, "subjects": [{"kind": "Group", "name": "search-team", "apiGroup": "rbac.authorization.k8s.io"}]}', 'bf1970b9-f54d-0e27-0e32-3045d760d192'),
	('local', 'search-dev', 'RoleBinding', 'tenantry-deployer', '{"roleRef": {"kind": "ClusterRole", "name": "tenantry-admin", "apiGroup": "rbac.authorization.k8s.io"}, "metadata": {"uid": "f31c5630-e990-4ff8-b1f5-9136a8652b68", "name": "tenantry-deployer", "labels": {"tenantry.dev/tenant": "search", "tenantry.dev/tenant-id": "06e21ca0-c43e-4b8d-9303-4bf348d3d337", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "managedFields": [{"time": "2027-01-02T06:23:35Z", "manager": "Terraform", "fieldsV1": {"f:roleRef": {}, "f:metadata": {"f:labels": {"f:tenantry.dev/tenant": {}, "f:tenantry.dev/tenant-id": {}, "f:tenantry.dev/installation": {}}}, "f:subjects": {}}, "operation": "Apply", "apiVersion": "rbac.authorization.k8s.io/v1", "fieldsType": "FieldsV1"}]}, "subjects": [{"kind": "ServiceAccount", "name": "deployer", "namespace": "search-dev"}]}', '6e7caf9e-faf9-5218-0ca9-5823995bd184');
INSERT INTO public.mirror_versions VALUES
	('local', 'Namespace', 361, '2027-01-02 06:23:26.352233+00'),
	('local', 'StorageClass', 347, '2027-01-02 06:23:26.352273+00'),
	('local', 'ResourceQuota', 367, '2027-01-02 06:23:26.352296+00'),
	('local', 'LimitRange', 364, '2027-01-02 06:23:26.352351+00'),
	('local', 'NetworkPolicy', 369, '2027-01-02 06:23:26.352376+00'),
	('local', 'ServiceAccount', 365, '2027-01-02 06:23:26.352416+00'),
	('local', 'RoleBinding', 371, '2027-01-02 06:23:26.352446+00'),
	('local', 'PersistentVolumeClaim', 347, '2027-01-02 06:23:26.35252+00'),
	('local', 'Ingress', 347, '2027-01-02 06:23:26.352563+00');
INSERT INTO public.observers VALUES
	('local', '6a07a8b3-268f-4f46-b132-8ed7f762e180', '2027-01-02 06:24:19.055173+00', '{"time": "2027-01-02T06:24:11.652684297Z", "server": "https://127.0.0.1:28571", "missing_policies": []}');
INSERT INTO public.operations VALUES
	('01a2d511-6301-7796-a960-cc24f9a09405', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'orders', 'repair', 'succeeded', NULL, NULL, '{"digest": "sha256:763fff1231850735af5d300194625597bb5fce20a51b30dbc8405166b21cb167", "changes": [{"kind": "Addon", "name": "db", "action": "update", "fields": [{"path": "/drift/Secret", "after": null, "before": "deleted"}], "cluster": "local", "namespace": "orders-prod", "resources": [], "overwrites": true}], "complete": true, "warnings": [], "approvalReasons": []}', 'admin', NULL, NULL, false, true, false, NULL, '00-1b565027e2cd46b577f0cab2043c1962-100be6a046714215-01', NULL, NULL, 5, NULL, NULL, NULL, 1, NULL, NULL, '[]', '[]', NULL, '2027-01-02 06:23:36.200417+00', NULL, '2027-01-02 06:23:39.027085+00'),
	('01a2d512-0285-7593-946b-6b7549d18e6d', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'orders', 'update', 'succeeded', '01a2d511-3f90-7738-8662-5f4db7f99084', 1, '{"digest": "sha256:ffbb20bd369dc05c7a2fff306435f4a655b26c486447e83119ef342d0927b401", "changes": [], "complete": true, "warnings": [], "approvalReasons": []}', 'admin', NULL, NULL, false, true, false, NULL, '00-eac827ca87f7bb3daa72d99b18feb523-222d315f975ed59d-01', NULL, NULL, 7, NULL, NULL, NULL, 0, NULL, NULL, '[]', '[]', NULL, '2027-01-02 06:24:17.033189+00', NULL, '2027-01-02 06:24:17.036205+00'),
	('01a2d511-3f85-7651-a3fc-8f669fa96132', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'orders', 'create', 'succeeded', '01a2d511-3f90-7738-8662-5f4db7f99084', 1, '{"digest": "sha256:9a9582b78cc69fd38266a656b90ec50220837e208c30096a20619fa25e84436c", "growth": [{"pool": "general", "amounts": {"cpu": "2", "pods": "20", "memory": "4Gi"}, "cluster": "local"}], "changes": [{"kind": "Namespace", "name": "orders-prod", "action": "create", "fields": [{"path": "/metadata/labels/cost-center", "after": "cc-1100", "before": null}, {"path": "/metadata/labels/env", "after": "prod", "before": null}, {"path": "/metadata/labels/pod-security.kubernetes.io~1enforce", "after": "baseline", "before": null}, {"path": "/metadata/labels/tenant", "after": "orders", "before": null}], "cluster": "local", "namespace": null}, {"kind": "ResourceQuota", "name": "tenantry", "action": "create", "fields": [{"path": "/spec/hard/persistentvolumeclaims", "after": "0", "before": null}, {"path": "/spec/hard/pods", "after": "20", "before": null}, {"path": "/spec/hard/requests.cpu", "after": "2", "before": null}, {"path": "/spec/hard/requests.memory", "after": "4Gi", "before": null}, {"path": "/spec/hard/requests.nvidia.com~1gpu", "after": "0", "before": null}, {"path": "/spec/hard/requests.storage", "after": "0", "before": null}, {"path": "/spec/hard/services.loadbalancers", "after": "0", "before": null}, {"path": "/spec/hard/services.nodeports", "after": "0", "before": null}], "cluster": "local", "namespace": "orders-prod"}, {"kind": "LimitRange", "name": "tenantry", "action": "create", "fields": [{"path": "/spec/limits/0/default/cpu", "after": "2", "before": null}, {"path": "/spec/limits/0/default/memory", "after": "4Gi", "before": null}, {"path": "/spec/limits/0/defaultRequest/cpu", "after": "100m", "before": null}, {"path": "/spec/limits/0/defaultRequest/memory", "after": "128Mi", "before": null}, {"path": "/spec/limits/0/max/cpu", "after": "2", "before": null}, {"path": "/spec/limits/0/max/memory", "after": "4Gi", "before": null}, {"path": "/spec/limits/0/type", "after": "Container", "before": null}], "cluster": "local", "namespace": "orders-prod"}, {"kind": "NetworkPolicy", "name": "tenantry-deny-all", "action": "create", "fields": [{"path": "/spec/policyTypes", "after": ["Egress", "Ingress"], "before": null}], "cluster": "local", "namespace": "orders-prod"}, {"kind": "NetworkPolicy", "name": "tenantry-platform", "action": "create", "fields": [{"path": "/spec/egress", "after": [{"to": [{"podSelector": {"matchLabels": {"k8s-app": "kube-dns"}}, "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "kube-system"}}}], "ports": [{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}]}, {"to": [{"podSelector": {}}]}], "before": null}, {"path": "/spec/ingress", "after": [{"from": [{"podSelector": {}}]}], "before": null}, {"path": "/spec/policyTypes", "after": ["Egress", "Ingress"], "before": null}], "cluster": "local", "namespace": "orders-prod"}, {"kind": "ServiceAccount", "name": "deployer", "action": "create", "fields": [], "cluster": "local", "namespace": "orders-prod"}, {"kind": "RoleBinding", "name": "tenantry-admin", "action": "create", "fields": [{"path": "/roleRef/apiGroup", "after": "rbac.authorization.k8s.io", "before": null}, {"path": "/roleRef/kind", "after": "ClusterRole", "before": null}, {"path": "/roleRef/name", "after": "tenantry-admin", "before": null}, {"path": "/subjects", "after": [{"kind": "Group", "name": "orders-leads", "apiGroup": "rbac.authorization.k8s.io"}], "before": null}], "cluster": "local", "namespace": "orders-prod"}, {"kind": "RoleBinding", "name": "tenantry-deployer", "action": "create", "fields": [{"path": "/roleRef/apiGroup", "after": "rbac.authorization.k8s.io", "before": null}, {"path": "/roleRef/kind", "after": "ClusterRole", "before": null}, {"path": "/roleRef/name", "after": "tenantry-admin", "before": null}, {"path": "/subjects", "after": [{"kind": "ServiceAccount", "name": "deployer", "namespace": "orders-prod"}], "before": null}], "cluster": "local", "namespace": "orders-prod"}, {"kind": "Addon", "name": "db", "action": "create", "fields": [{"path": "/spec/module/providers", "after": {}, "before": null}, {"path": "/spec/module/source", "after": "tenantry:database", "before": null}, {"path": "/spec/module/variables/name", "after": "orders-prod-db", "before": null}, {"path": "/spec/module/variables/size", "after": "medium", "before": null}, {"path": "/spec/type", "after": "database", "before": null}, {"path": "/spec/values/engine", "after": "postgres", "before": null}, {"path": "/spec/values/size", "after": "medium", "before": null}], "cluster": "local", "namespace": "orders-prod", "resources": [{"action": "create", "address": "postgresql_database.this", "tainted": false, "attributes": []}, {"action": "create", "address": "postgresql_grant.public", "tainted": false, "attributes": []}, {"action": "create", "address": "postgresql_role.owner", "tainted": false, "attributes": []}, {"action": "create", "address": "random_id.suffix", "tainted": false, "attributes": []}, {"action": "create", "address": "random_password.owner", "tainted": false, "attributes": []}]}], "complete": true, "warnings": [], "approvalReasons": []}', 'admin', NULL, NULL, false, true, false, NULL, '00-3ced0b3d04ae43830b6b629afed6e9a0-577a9220dd3abb80-01', NULL, NULL, 1, NULL, NULL, NULL, 1, NULL, NULL, '[{"name": "namespace-active", "detail": "1 of 1 active", "passed": true}, {"name": "quota-enforced", "detail": "1 of 1 enforced", "passed": true}, {"name": "limits-as-planned", "detail": "1 of 1 as planned", "passed": true}, {"name": "network-policies-as-planned", "detail": "2 of 2 as planned", "passed": true}, {"name": "service-accounts-present", "detail": "2 of 2 present", "passed": true}, {"name": "pod-admitted-and-pinned", "detail": "1 of 1 admitted and pinned", "passed": true}, {"name": "bindings-as-planned", "detail": "2 of 2 as planned", "passed": true}, {"name": "members-have-their-rights", "detail": "2 of 2 roles give their rights", "passed": true}]', '[]', NULL, '2027-01-02 06:23:27.120207+00', NULL, '2027-01-02 06:23:30.91798+00'),
	('01a2d511-4ebe-73cf-816b-b2fff86428fb', '06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'search', 'create', 'succeeded', '01a2d511-4ebf-724a-838b-c98819f7d183', 1, '{"digest": "sha256:7fa1b0aad14bfd4d0bd378b7a765bdbc4bff715a364cee7836a939e5ebee22e4", "growth": [{"pool": "general", "amounts": {"cpu": "2", "pods": "20", "memory": "4Gi"}, "cluster": "local"}], "changes": [{"kind": "Namespace", "name": "search-dev", "action": "create", "fields": [{"path": "/metadata/labels/cost-center", "after": "cc-2048", "before": null}, {"path": "/metadata/labels/env", "after": "dev", "before": null}, {"path": "/metadata/labels/pod-security.kubernetes.io~1enforce", "after": "baseline", "before": null}, {"path": "/metadata/labels/tenant", "after": "search", "before": null}], "cluster": "local", "namespace": null}, {"kind": "ResourceQuota", "name": "tenantry", "action": "create", "fields": [{"path": "/spec/hard/persistentvolumeclaims", "after": "0", "before": null}, {"path": "/spec/hard/pods", "after": "20", "before": null}, {"path": "/spec/hard/requests.cpu", "after": "2", "before": null}, {"path": "/spec/hard/requests.memory", "after": "4Gi", "before": null}, {"path": "/spec/hard/requests.nvidia.com~1gpu", "after": "0", "before": null}, {"path": "/spec/hard/requests.storage", "after": "0", "before": null}, {"path": "/spec/hard/services.loadbalancers", "after": "0", "before": null}, {"path": "/spec/hard/services.nodeports", "after": "0", "before": null}], "cluster": "local", "namespace": "search-dev"}, {"kind": "LimitRange", "name": "tenantry", "action": "create", "fields": [{"path": "/spec/limits/0/default/cpu", "after": "2", "before": null}, {"path": "/spec/limits/0/default/memory", "after": "4Gi", "before": null}, {"path": "/spec/limits/0/defaultRequest/cpu", "after": "100m", "before": null}, {"path": "/spec/limits/0/defaultRequest/memory", "after": "128Mi", "before": null}, {"path": "/spec/limits/0/max/cpu", "after": "2", "before": null}, {"path": "/spec/limits/0/max/memory", "after": "4Gi", "before": null}, {"path": "/spec/limits/0/type", "after": "Container", "before": null}], "cluster": "local", "namespace": "search-dev"}, {"kind": "NetworkPolicy", "name": "tenantry-deny-all", "action": "create", "fields": [{"path": "/spec/policyTypes", "after": ["Egress", "Ingress"], "before": null}], "cluster": "local", "namespace": "search-dev"}, {"kind": "NetworkPolicy", "name": "tenantry-platform", "action": "create", "fields": [{"path": "/spec/egress", "after": [{"to": [{"podSelector": {"matchLabels": {"k8s-app": "kube-dns"}}, "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "kube-system"}}}], "ports": [{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}]}, {"to": [{"podSelector": {}}]}], "before": null}, {"path": "/spec/ingress", "after": [{"from": [{"podSelector": {}}]}], "before": null}, {"path": "/spec/policyTypes", "after": ["Egress", "Ingress"], "before": null}], "cluster": "local", "namespace": "search-dev"}, {"kind": "ServiceAccount", "name": "deployer", "action": "create", "fields": [], "cluster": "local", "namespace": "search-dev"}, {"kind": "RoleBinding", "name": "tenantry-admin", "action": "create", "fields": [{"path": "/roleRef/apiGroup", "after": "rbac.authorization.k8s.io", "before": null}, {"path": "/roleRef/kind", "after": "ClusterRole", "before": null}, {"path": "/roleRef/name", "after": "tenantry-admin", "before": null}, {"path": "/subjects", "after": [{"kind": "Group", "name": "search-team", "apiGroup": "rbac.authorization.k8s.io"}], "before": null}], "cluster": "local", "namespace": "search-dev"}, {"kind": "RoleBinding", "name": "tenantry-deployer", "action": "create", "fields": [{"path": "/roleRef/apiGroup", "after": "rbac.authorization.k8s.io", "before": null}, {"path": "/roleRef/kind", "after": "ClusterRole", "before": null}, {"path": "/roleRef/name", "after": "tenantry-admin", "before": null}, {"path": "/subjects", "after": [{"kind": "ServiceAccount", "name": "deployer", "namespace": "search-dev"}], "before": null}], "cluster": "local", "namespace": "search-dev"}], "complete": true, "warnings": [], "approvalReasons": []}', 'admin', NULL, NULL, false, true, false, NULL, '00-97f152ebda0e8fbcb977d088fad49677-b0df0578423c50b0-01', NULL, NULL, 3, NULL, NULL, NULL, 1, NULL, NULL, '[{"name": "namespace-active", "detail": "1 of 1 active", "passed": true}, {"name": "quota-enforced", "detail": "1 of 1 enforced", "passed": true}, {"name": "limits-as-planned", "detail": "1 of 1 as planned", "passed": true}, {"name": "network-policies-as-planned", "detail": "2 of 2 as planned", "passed": true}, {"name": "service-accounts-present", "detail": "2 of 2 present", "passed": true}, {"name": "pod-admitted-and-pinned", "detail": "1 of 1 admitted and pinned", "passed": true}, {"name": "bindings-as-planned", "detail": "2 of 2 as planned", "passed": true}, {"name": "members-have-their-rights", "detail": "2 of 2 roles give their rights", "passed": true}]', '[]', NULL, '2027-01-02 06:23:31.007674+00', NULL, '2027-01-02 06:23:35.967872+00');
INSERT INTO public.pools VALUES
	('local', 'gpu', '{"shape": {"taints": [{"key": "dedicated", "value": "gpu", "effect": "NoSchedule"}], "largest": {"cpu": "15", "pods": "110", "memory": "58Gi", "nvidia.com/gpu": "4"}, "unlabelled": false}, "sizes": [[{"cpu": "15", "pods": "110", "memory": "58Gi", "nvidia.com/gpu": "4"}, 2]], "ceiling": null, "daemons": {}, "present": true, "headroom": {"cpu": "0", "pods": "0", "memory": "0", "nvidia.com/gpu": "0"}, "allocatable": {"cpu": "30", "pods": "220", "memory": "116Gi", "nvidia.com/gpu": "8"}}', '{}', '{}'),
	('local', 'memory', '{"shape": {"taints": [{"key": "dedicated", "value": "memory", "effect": "NoSchedule"}], "largest": {"cpu": "7", "pods": "110", "memory": "58Gi"}, "unlabelled": false}, "sizes": [[{"cpu": "7", "pods": "110", "memory": "58Gi"}, 2]], "ceiling": null, "daemons": {}, "present": true, "headroom": {"cpu": "0", "pods": "0", "memory": "0"}, "allocatable": {"cpu": "14", "pods": "220", "memory": "116Gi"}}', '{}', '{}'),
	('local', 'general', '{"shape": {"taints": [], "largest": {"cpu": "6500m", "pods": "110", "memory": "13Gi"}, "unlabelled": false}, "sizes": [[{"cpu": "6500m", "pods": "110", "memory": "13Gi"}, 6]], "ceiling": null, "daemons": {}, "present": true, "headroom": {"cpu": "0", "pods": "0", "memory": "0"}, "allocatable": {"cpu": "39", "pods": "660", "memory": "78Gi"}}', '{}', '{"cpu": "4", "pods": "40", "memory": "8Gi"}');
INSERT INTO public.revisions VALUES
	('500b1c2e-0ff4-45df-9281-f4ed30bc8762', 1, '01a2d511-3f90-7738-8662-5f4db7f99084', '01a2d511-3f85-7651-a3fc-8f669fa96132', '2027-01-02 06:23:27.10965+00'),
	('06e21ca0-c43e-4b8d-9303-4bf348d3d337', 1, '01a2d511-4ebf-724a-838b-c98819f7d183', '01a2d511-4ebe-73cf-816b-b2fff86428fb', '2027-01-02 06:23:31.006134+00');
INSERT INTO public.targets VALUES
	('01a2d511-3f90-7738-8662-5f4db7f99084', '{"spec": {"name": "orders", "members": [{"kind": "Group", "name": "orders-leads", "role": "admin"}], "costCenter": "cc-1100", "namespaces": [{"env": "prod", "name": "orders-prod", "pool": "general", "quota": {"cpu": 2, "memory": "4Gi"}, "addons": [{"name": "db", "type": "database", "values": {"size": "medium"}}]}]}, "addons": [[{"kind": "Addon", "name": "db", "cluster": "local", "namespace": "orders-prod"}, {"kind": "Addon", "spec": {"type": "database", "module": {"source": "tenantry:database", "providers": {}, "variables": {"name": "orders-prod-db", "size": "medium"}}, "values": {"size": "medium", "engine": "postgres"}}, "metadata": {"name": "db", "labels": {"tenantry.dev/tenant": "orders", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "orders-prod"}, "apiVersion": "v1"}]], "grants": [{"pool": "general", "amounts": {"cpu": "2", "pods": "20", "memory": "4Gi"}, "cluster": "local", "namespace": "orders-prod"}], "inputs": {"addons": {"database": {"module": {"source": "tenantry:database", "providers": {}, "variables": {"name": "{{namespace}}-{{name}}", "size": "{{values.size}}"}}, "schema": {"type": "object", "properties": {"size": {"enum": ["small", "medium", "large"], "default": "small", "description": "20, 50 or 200 connections"}, "engine": {"enum": ["postgres"], "default": "postgres"}, "storageGB": {"type": "integer", "maximum": 1000, "minimum": 1, "description": "What you expect to use. It isn''t enforced."}}}, "description": "A PostgreSQL database with a role of its own. Its Secret has the key uri."}}, "tenants": {}, "clusters": {"local": {"dns": {"to": [{"pods": {"k8s-app": "kube-dns"}, "namespace": "kube-system"}], "ports": [53]}, "pools": {"general": {"taints": [], "largest": {"cpu": "6500m", "pods": "110", "memory": "13Gi"}, "unlabelled": false}}, "rules": {}, "labels": {}, "owners": {}, "adopted": [], "extended": ["nvidia.com/gpu"], "prefixes": {"user": "", "group": ""}, "annotations": {}}}, "profiles": {}, "blueprints": {}, "defaultCluster": "local"}, "objects": [[{"kind": "Namespace", "name": "orders-prod", "cluster": "local", "namespace": null}, {"kind": "Namespace", "metadata": {"name": "orders-prod", "labels": {"env": "prod", "tenant": "orders", "cost-center": "cc-1100", "tenantry.dev/pool": "general", "tenantry.dev/fences": "enforce", "tenantry.dev/tenant": "orders", "tenantry.dev/protected": "true", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/node-ports": "deny", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e", "pod-security.kubernetes.io/enforce": "baseline"}, "annotations": {"tenantry.dev/storage-classes": ""}}, "apiVersion": "v1"}], [{"kind": "ResourceQuota", "name": "tenantry", "cluster": "local", "namespace": "orders-prod"}, {"kind": "ResourceQuota", "spec": {"hard": {"pods": "20", "requests.cpu": "2", "requests.memory": "4Gi", "requests.storage": "0", "services.nodeports": "0", "persistentvolumeclaims": "0", "services.loadbalancers": "0", "requests.nvidia.com/gpu": "0"}}, "metadata": {"name": "tenantry", "labels": {"tenantry.dev/tenant": "orders", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "orders-prod"}, "apiVersion": "v1"}], [{"kind": "LimitRange", "name": "tenantry", "cluster": "local", "namespace": "orders-prod"}, {"kind": "LimitRange", "spec": {"limits": [{"max": {"cpu": "2", "memory": "4Gi"}, "type": "Container", "default": {"cpu": "2", "memory": "4Gi"}, "defaultRequest": {"cpu": "100m", "memory": "128Mi"}}]}, "metadata": {"name": "tenantry", "labels": {"tenantry.dev/tenant": "orders", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "orders-prod"}, "apiVersion": "v1"}], [{"kind": "NetworkPolicy", "name": "tenantry-deny-all", "cluster": "local", "namespace": "orders-prod"}, {"kind": "NetworkPolicy", "spec": {"podSelector": {}, "policyTypes": ["Ingress", "Egress"]}, "metadata": {"name": "tenantry-deny-all", "labels": {"tenantry.dev/tenant": "orders", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "orders-prod"}, "apiVersion": "networking.k8s.io/v1"}], [{"kind": "NetworkPolicy", "name": "tenantry-platform", "cluster": "local", "namespace": "orders-prod"}, {"kind": "NetworkPolicy", "spec": {"egress": [{"to": [{"podSelector": {}}]}, {"to": [{"podSelector": {"matchLabels": {"k8s-app": "kube-dns"}}, "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "kube-system"}}}], "ports": [{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}]}], "ingress": [{"from": [{"podSelector": {}}]}], "podSelector": {}, "policyTypes": ["Ingress", "Egress"]}, "metadata": {"name": "tenantry-platform", "labels": {"tenantry.dev/tenant": "orders", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "orders-prod"}, "apiVersion": "networking.k8s.io/v1"}], [{"kind": "ServiceAccount", "name": "deployer", "cluster": "local", "namespace": "orders-prod"}, {"kind": "ServiceAccount", "metadata": {"name": "deployer", "labels": {"tenantry.dev/tenant": "orders", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "orders-prod"}, "apiVersion": "v1"}], [{"kind": "RoleBinding", "name": "tenantry-admin", "cluster": "local", "namespace": "orders-prod"}, {"kind": "RoleBinding", "roleRef": {"kind": "ClusterRole", "name": "tenantry-admin", "apiGroup": "rbac.authorization.k8s.io"}, "metadata": {"name": "tenantry-admin", "labels": {"tenantry.dev/tenant": "orders", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "orders-prod"}, "subjects": [{"kind": "Group", "name": "orders-leads", "apiGroup": "rbac.authorization.k8s.io"}], "apiVersion": "rbac.authorization.k8s.io/v1"}], [{"kind": "RoleBinding", "name": "tenantry-deployer", "cluster": "local", "namespace": "orders-prod"}, {"kind": "RoleBinding", "roleRef": {"kind": "ClusterRole", "name": "tenantry-admin", "apiGroup": "rbac.authorization.k8s.io"}, "metadata": {"name": "tenantry-deployer", "labels": {"tenantry.dev/tenant": "orders", "tenantry.dev/tenant-id": "500b1c2e-0ff4-45df-9281-f4ed30bc8762", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "orders-prod"}, "subjects": [{"kind": "ServiceAccount", "name": "deployer", "namespace": "orders-prod"}], "apiVersion": "rbac.authorization.k8s.io/v1"}]], "withheld": []}', DEFAULT, DEFAULT),
	('01a2d511-4ebf-724a-838b-c98819f7d183', '{"spec": {"name": "search", "engine": "opentofu", "members": [{"kind": "Group", "name": "search-team", "role": "admin"}], "costCenter": "cc-2048", "namespaces": [{"env": "dev", "name": "search-dev", "pool": "general", "quota": {"cpu": 2, "memory": "4Gi"}}]}, "grants": [{"pool": "general", "amounts": {"cpu": "2", "pods": "20", "memory": "4Gi"}, "cluster": "local", "namespace": "search-dev"}], "inputs": {"tenants": {}, "clusters": {"local": {"dns": {"to": [{"pods": {"k8s-app": "kube-dns"}, "namespace": "kube-system"}], "ports": [53]}, "pools": {"general": {"taints": [], "largest": {"cpu": "6500m", "pods": "110", "memory": "13Gi"}, "unlabelled": false}}, "rules": {}, "labels": {}, "owners": {}, "adopted": [], "extended": ["nvidia.com/gpu"], "prefixes": {"user": "", "group": ""}, "annotations": {}}}, "profiles": {}, "blueprints": {}, "defaultCluster": "local"}, "objects": [[{"kind": "Namespace", "name": "search-dev", "cluster": "local", "namespace": null}, {"kind": "Namespace", "metadata": {"name": "search-dev", "labels": {"env": "dev", "tenant": "search", "cost-center": "cc-2048", "tenantry.dev/pool": "general", "tenantry.dev/fences": "enforce", "tenantry.dev/tenant": "search", "tenantry.dev/protected": "true", "tenantry.dev/tenant-id": "06e21ca0-c43e-4b8d-9303-4bf348d3d337", "tenantry.dev/node-ports": "deny", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e", "pod-security.kubernetes.io/enforce": "baseline"}, "annotations": {"tenantry.dev/storage-classes": ""}}, "apiVersion": "v1"}], [{"kind": "ResourceQuota", "name": "tenantry", "cluster": "local", "namespace": "search-dev"}, {"kind": "ResourceQuota", "spec": {"hard": {"pods": "20", "requests.cpu": "2", "requests.memory": "4Gi", "requests.storage": "0", "services.nodeports": "0", "persistentvolumeclaims": "0", "services.loadbalancers": "0", "requests.nvidia.com/gpu": "0"}}, "metadata": {"name": "tenantry", "labels": {"tenantry.dev/tenant": "search", "tenantry.dev/tenant-id": "06e21ca0-c43e-4b8d-9303-4bf348d3d337", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "search-dev"}, "apiVersion": "v1"}], [{"kind": "LimitRange", "name": "tenantry", "cluster": "local", "namespace": "search-dev"}, {"kind": "LimitRange", "spec": {"limits": [{"max": {"cpu": "2", "memory": "4Gi"}, "type": "Container", "default": {"cpu": "2", "memory": "4Gi"}, "defaultRequest": {"cpu": "100m", "memory": "128Mi"}}]}, "metadata": {"name": "tenantry", "labels": {"tenantry.dev/tenant": "search", "tenantry.dev/tenant-id": "06e21ca0-c43e-4b8d-9303-4bf348d3d337", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "search-dev"}, "apiVersion": "v1"}], [{"kind": "NetworkPolicy", "name": "tenantry-deny-all", "cluster": "local", "namespace": "search-dev"}, {"kind": "NetworkPolicy", "spec": {"podSelector": {}, "policyTypes": ["Ingress", "Egress"]}, "metadata": {"name": "tenantry-deny-all", "labels": {"tenantry.dev/tenant": "search", "tenantry.dev/tenant-id": "06e21ca0-c43e-4b8d-9303-4bf348d3d337", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "search-dev"}, "apiVersion": "networking.k8s.io/v1"}], [{"kind": "NetworkPolicy", "name": "tenantry-platform", "cluster": "local", "namespace": "search-dev"}, {"kind": "NetworkPolicy", "spec": {"egress": [{"to": [{"podSelector": {}}]}, {"to": [{"podSelector": {"matchLabels": {"k8s-app": "kube-dns"}}, "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "kube-system"}}}], "ports": [{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}]}], "ingress": [{"from": [{"podSelector": {}}]}], "podSelector": {}, "policyTypes": ["Ingress", "Egress"]}, "metadata": {"name": "tenantry-platform", "labels": {"tenantry.dev/tenant": "search", "tenantry.dev/tenant-id": "06e21ca0-c43e-4b8d-9303-4bf348d3d337", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "search-dev"}, "apiVersion": "networking.k8s.io/v1"}], [{"kind": "ServiceAccount", "name": "deployer", "cluster": "local", "namespace": "search-dev"}, {"kind": "ServiceAccount", "metadata": {"name": "deployer", "labels": {"tenantry.dev/tenant": "search", "tenantry.dev/tenant-id": "06e21ca0-c43e-4b8d-9303-4bf348d3d337", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "search-dev"}, "apiVersion": "v1"}], [{"kind": "RoleBinding", "name": "tenantry-admin", "cluster": "local", "namespace": "search-dev"}, {"kind": "RoleBinding", "roleRef": {"kind": "ClusterRole", "name": "tenantry-admin", "apiGroup": "rbac.authorization.k8s.io"}, "metadata": {"name": "tenantry-admin", "labels": {"tenantry.dev/tenant": "search", "tenantry.dev/tenant-id": "06e21ca0-c43e-4b8d-9303-4bf348d3d337", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "search-dev"}, "subjects": [{"kind": "Group", "name": "search-team", "apiGroup": "rbac.authorization.k8s.io"}], "apiVersion": "rbac.authorization.k8s.io/v1"}], [{"kind": "RoleBinding", "name": "tenantry-deployer", "cluster": "local", "namespace": "search-dev"}, {"kind": "RoleBinding", "roleRef": {"kind": "ClusterRole", "name": "tenantry-admin", "apiGroup": "rbac.authorization.k8s.io"}, "metadata": {"name": "tenantry-deployer", "labels": {"tenantry.dev/tenant": "search", "tenantry.dev/tenant-id": "06e21ca0-c43e-4b8d-9303-4bf348d3d337", "tenantry.dev/installation": "6d01db07-df32-4dd3-91a8-8cc4e2484b9e"}, "namespace": "search-dev"}, "subjects": [{"kind": "ServiceAccount", "name": "deployer", "namespace": "search-dev"}], "apiVersion": "rbac.authorization.k8s.io/v1"}]], "withheld": []}', DEFAULT, DEFAULT);
INSERT INTO public.tenants VALUES
	('500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'orders', 'admin', '01a2d511-3f90-7738-8662-5f4db7f99084', 1, 1, '{Group=orders-leads,cluster=local,costCenter=cc-1100,pool=general,requester=admin}', '[]', '[]', '2027-01-02 06:23:27.10965+00'),
	('06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'search', 'admin', '01a2d511-4ebf-724a-838b-c98819f7d183', 1, 1, '{Group=search-team,cluster=local,costCenter=cc-2048,pool=general,requester=admin}', '[]', '[]', '2027-01-02 06:23:31.006134+00');
INSERT INTO public.tofu_runs OVERRIDING SYSTEM VALUE VALUES
	(1, '01a2d511-3f85-7651-a3fc-8f669fa96132', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'Addon orders-prod/db in local', false, 'succeeded', 'OpenTofu 1.11.5
module.addon.random_id.suffix: Plan to create
module.addon.random_password.owner: Plan to create
module.addon.postgresql_role.owner: Plan to create
module.addon.postgresql_database.this: Plan to create
module.addon.postgresql_grant.public: Plan to create
Plan: 5 to add, 0 to change, 0 to destroy.
Outputs: 1
There are some problems with the CLI configuration:
╷
│ Warning: Unable to open CLI configuration file
│
╵', '2027-01-02 06:23:27.454511+00'),
	(2, '01a2d511-3f85-7651-a3fc-8f669fa96132', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'Addon orders-prod/db in local', true, 'succeeded', 'OpenTofu 1.11.5
module.addon.random_id.suffix: Plan to create
module.addon.random_password.owner: Plan to create
module.addon.postgresql_role.owner: Plan to create
module.addon.postgresql_database.this: Plan to create
module.addon.postgresql_grant.public: Plan to create
module.addon.random_id.suffix: Creating...
module.addon.random_password.owner: Creating...
module.addon.random_id.suffix: Creation complete after 0s
module.addon.random_password.owner: Creation complete after 0s
module.addon.postgresql_role.owner: Creating...
module.addon.postgresql_role.owner: Creation complete after 0s
module.addon.postgresql_database.this: Creating...
module.addon.postgresql_database.this: Creation complete after 0s
module.addon.postgresql_grant.public: Creating...
module.addon.postgresql_grant.public: Creation complete after 0s
Apply complete! Resources: 5 added, 0 changed, 0 destroyed.
Outputs: 1
There are some problems with the CLI configuration:
╷
│ Warning: Unable to open CLI configuration file
│
╵', '2027-01-02 06:23:29.00254+00'),
	(4, '01a2d511-4ebe-73cf-816b-b2fff86428fb', '06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'the tenant''s objects in local', true, 'succeeded', 'OpenTofu 1.11.5
kubernetes_manifest.place["Namespace search-dev"]: Plan to create
kubernetes_manifest.fence["ServiceAccount search-dev/deployer"]: Plan to create
kubernetes_manifest.fence["ResourceQuota search-dev/tenantry"]: Plan to create
kubernetes_manifest.fence["NetworkPolicy search-dev/tenantry-platform"]: Plan to create
kubernetes_manifest.fence["NetworkPolicy search-dev/tenantry-deny-all"]: Plan to create
kubernetes_manifest.fence["LimitRange search-dev/tenantry"]: Plan to create
kubernetes_manifest.open["RoleBinding search-dev/tenantry-admin"]: Plan to create
kubernetes_manifest.open["RoleBinding search-dev/tenantry-deployer"]: Plan to create
kubernetes_manifest.place["Namespace search-dev"]: Creating...
kubernetes_manifest.place["Namespace search-dev"]: Creation complete after 0s
kubernetes_manifest.fence["LimitRange search-dev/tenantry"]: Creating...
kubernetes_manifest.fence["ResourceQuota search-dev/tenantry"]: Creating...
kubernetes_manifest.fence["ServiceAccount search-dev/deployer"]: Creating...
kubernetes_manifest.fence["NetworkPolicy search-dev/tenantry-deny-all"]: Creating...
kubernetes_manifest.fence["NetworkPolicy search-dev/tenantry-platform"]: Creating...
kubernetes_manifest.fence["LimitRange search-dev/tenantry"]: Creation complete after 0s
kubernetes_manifest.fence["ServiceAccount search-dev/deployer"]: Creation complete after 0s
kubernetes_manifest.fence["ResourceQuota search-dev/tenantry"]: Creation complete after 0s
kubernetes_manifest.fence["NetworkPolicy search-dev/tenantry-deny-all"]: Creation complete after 1s
kubernetes_manifest.fence["NetworkPolicy search-dev/tenantry-platform"]: Creation complete after 1s
kubernetes_manifest.open["RoleBinding search-dev/tenantry-admin"]: Creating...
kubernetes_manifest.open["RoleBinding search-dev/tenantry-deployer"]: Creating...
kubernetes_manifest.open["RoleBinding search-dev/tenantry-admin"]: Creation complete after 1s
kubernetes_manifest.open["RoleBinding search-dev/tenantry-deployer"]: Creation complete after 1s
Apply complete! Resources: 8 added, 0 changed, 0 destroyed.
Outputs: 0
There are some problems with the CLI configuration:
╷
│ Warning: Unable to open CLI configuration file
│
╵', '2027-01-02 06:23:33.192121+00'),
	(3, '01a2d511-4ebe-73cf-816b-b2fff86428fb', '06e21ca0-c43e-4b8d-9303-4bf348d3d337', 'the tenant''s objects in local', false, 'succeeded', 'OpenTofu 1.11.5
kubernetes_manifest.place["Namespace search-dev"]: Plan to create
kubernetes_manifest.fence["ServiceAccount search-dev/deployer"]: Plan to create
kubernetes_manifest.fence["ResourceQuota search-dev/tenantry"]: Plan to create
kubernetes_manifest.fence["NetworkPolicy search-dev/tenantry-platform"]: Plan to create
kubernetes_manifest.fence["NetworkPolicy search-dev/tenantry-deny-all"]: Plan to create
kubernetes_manifest.fence["LimitRange search-dev/tenantry"]: Plan to create
kubernetes_manifest.open["RoleBinding search-dev/tenantry-admin"]: Plan to create
kubernetes_manifest.open["RoleBinding search-dev/tenantry-deployer"]: Plan to create
Plan: 8 to add, 0 to change, 0 to destroy.
There are some problems with the CLI configuration:
╷
│ Warning: Unable to open CLI configuration file
│
╵', '2027-01-02 06:23:31.040328+00'),
	(5, '01a2d511-6301-7796-a960-cc24f9a09405', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'Addon orders-prod/db in local', false, 'succeeded', 'OpenTofu 1.11.5
module.addon.random_id.suffix: Refreshing state...
module.addon.random_password.owner: Refreshing state...
module.addon.random_id.suffix: Refresh complete
module.addon.random_password.owner: Refresh complete
module.addon.postgresql_role.owner: Refreshing state...
module.addon.postgresql_role.owner: Refresh complete
module.addon.postgresql_database.this: Refreshing state...
module.addon.postgresql_database.this: Refresh complete
module.addon.postgresql_grant.public: Refreshing state...
module.addon.postgresql_grant.public: Refresh complete
module.addon.postgresql_role.owner: Drift detected (update)
Plan: 0 to add, 0 to change, 0 to destroy.
Outputs: 1
There are some problems with the CLI configuration:
╷
│ Warning: Unable to open CLI configuration file
│
╵', '2027-01-02 06:23:36.248565+00'),
	(6, '01a2d511-6301-7796-a960-cc24f9a09405', '500b1c2e-0ff4-45df-9281-f4ed30bc8762', 'Addon orders-prod/db in local', true, 'succeeded', 'OpenTofu 1.11.5
Apply complete! Resources: 0 added, 0 changed, 0 destroyed.
Outputs: 1
There are some problems with the CLI configuration:
╷
│ Warning: Unable to open CLI configuration file
│
╵', '2027-01-02 06:23:37.870406+00');
INSERT INTO public.webhooks VALUES
	('01a2d512-025d-72c3-b95e-ecf082b353ac', 'http://127.0.0.1:44333/hook', '{operation.succeeded}', true, '\xfea4e0c0d528588563fd12198085b70d5e227db87e5fdb5a0bddde1c6e34a0804d4780305552d7179670fcb797ce810b14eedd8e7114bf97dc20f153', NULL, NULL, 'admin', '2027-01-02 06:24:16.990026+00', '5f0cc116-9892-4bda-8af2-5c21e59e3100', '2027-01-02 06:24:17.125896+00');
SELECT pg_catalog.setval('public.events_number_seq', 40, true);
SELECT pg_catalog.setval('public.global_states_id_seq', 3, true);
SELECT pg_catalog.setval('public.tofu_runs_id_seq', 6, true);
SELECT pg_catalog.setval('public.turns', 7, true);
ALTER TABLE ONLY apalis._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY apalis.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY apalis.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.charges
    ADD CONSTRAINT charges_pkey PRIMARY KEY (cluster, namespace, pool);
ALTER TABLE ONLY public.claims
    ADD CONSTRAINT claims_pkey PRIMARY KEY (cluster, kind, name);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (txid, number);
ALTER TABLE ONLY public.hosts
    ADD CONSTRAINT hosts_pkey PRIMARY KEY (tenant_id, cluster, host);
ALTER TABLE ONLY public.idempotency_keys
    ADD CONSTRAINT idempotency_keys_pkey PRIMARY KEY (caller, key);
ALTER TABLE ONLY public.inspections
    ADD CONSTRAINT inspections_pkey PRIMARY KEY (tenant_id);
ALTER TABLE ONLY public.installation
    ADD CONSTRAINT installation_pkey PRIMARY KEY (singleton);
ALTER TABLE ONLY public.inventory
    ADD CONSTRAINT inventory_pkey PRIMARY KEY (tenant_id, cluster, namespace, kind, name);
ALTER TABLE ONLY public.mirror_objects
    ADD CONSTRAINT mirror_objects_pkey PRIMARY KEY (cluster, namespace, kind, name);
ALTER TABLE ONLY public.mirror_pods
    ADD CONSTRAINT mirror_pods_pkey PRIMARY KEY (cluster, namespace);
ALTER TABLE ONLY public.mirror_versions
    ADD CONSTRAINT mirror_versions_pkey PRIMARY KEY (cluster, kind);
ALTER TABLE ONLY public.observers
    ADD CONSTRAINT observers_pkey PRIMARY KEY (cluster);
ALTER TABLE ONLY public.operations
    ADD CONSTRAINT operations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.pools
    ADD CONSTRAINT pools_pkey PRIMARY KEY (cluster, pool);
ALTER TABLE ONLY public.reviews
    ADD CONSTRAINT reviews_pkey PRIMARY KEY (tenant);
ALTER TABLE ONLY public.revisions
    ADD CONSTRAINT revisions_pkey PRIMARY KEY (tenant_id, number);
ALTER TABLE ONLY public.shortages
    ADD CONSTRAINT shortages_pkey PRIMARY KEY (cluster, pool);
ALTER TABLE ONLY public.targets
    ADD CONSTRAINT targets_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tenants
    ADD CONSTRAINT tenants_name_key UNIQUE (name);
ALTER TABLE ONLY public.tenants
    ADD CONSTRAINT tenants_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.ticket_systems
    ADD CONSTRAINT ticket_systems_pkey PRIMARY KEY (integration);
ALTER TABLE ONLY public.tickets
    ADD CONSTRAINT tickets_pkey PRIMARY KEY (integration, id);
ALTER TABLE ONLY public.tofu_runs
    ADD CONSTRAINT tofu_runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (id);
CREATE INDEX idx_apalis_jobs_fetch_partial ON apalis.jobs USING btree (job_type, priority DESC, run_at) WHERE ((status = 'Pending'::text) OR ((status = 'Failed'::text) AND (attempts < max_attempts)));
CREATE INDEX idx_apalis_jobs_lock_by ON apalis.jobs USING btree (lock_by);
CREATE INDEX idx_apalis_workers_last_seen ON apalis.workers USING btree (last_seen);
CREATE INDEX idx_apalis_workers_worker_type ON apalis.workers USING btree (worker_type);
CREATE UNIQUE INDEX idx_jobs_idempotency_key ON apalis.jobs USING btree (job_type, idempotency_key);
CREATE INDEX jobs_expr_priority_idx ON apalis.jobs USING btree (((metadata OPERATOR(public.->) 'requester'::text)), priority) WHERE (status = 'Pending'::text);
CREATE INDEX lidx ON apalis.jobs USING btree (lock_by);
CREATE INDEX lsidx ON apalis.workers USING btree (last_seen);
CREATE UNIQUE INDEX unique_job_id ON apalis.jobs USING btree (id);
CREATE UNIQUE INDEX unique_worker_id ON apalis.workers USING btree (id);
CREATE INDEX wtidx ON apalis.workers USING btree (worker_type);
CREATE INDEX charges_cluster_idx ON public.charges USING btree (cluster) WHERE stray;
CREATE INDEX charges_tenant_id_idx ON public.charges USING btree (tenant_id);
CREATE INDEX claims_tenant_id_idx ON public.claims USING btree (tenant_id);
CREATE INDEX deliveries_due_at_idx ON public.deliveries USING btree (due_at);
CREATE INDEX deliveries_webhook_id_due_at_idx ON public.deliveries USING btree (webhook_id, due_at) WHERE (state = 'pending'::text);
CREATE INDEX deliveries_webhook_id_txid_number_idx ON public.deliveries USING btree (webhook_id, txid, number);
CREATE INDEX events_tenant_txid_number_idx ON public.events USING btree (tenant, txid, number);
CREATE INDEX history_cluster_namespace_pool_ended_idx ON public.history USING btree (cluster, namespace, pool, ended);
CREATE INDEX history_ended_idx ON public.history USING btree (ended);
CREATE INDEX history_tenant_id_idx ON public.history USING btree (tenant_id);
CREATE INDEX idempotency_keys_created_at_idx ON public.idempotency_keys USING btree (created_at);
CREATE INDEX inspections_urgent_due_at_idx ON public.inspections USING btree (urgent, due_at);
CREATE INDEX mirror_objects_cluster_idx ON public.mirror_objects USING btree (cluster) WHERE (kind = 'Ingress'::text);
CREATE INDEX operations_requested_by_id_idx ON public.operations USING btree (requested_by, id);
CREATE INDEX operations_tenant_id_idx ON public.operations USING btree (tenant, id);
CREATE INDEX operations_tenant_id_idx1 ON public.operations USING btree (tenant_id) WHERE (finished_at IS NULL);
CREATE INDEX operations_tenant_id_turn_idx ON public.operations USING btree (tenant_id, turn);
CREATE INDEX reviews_due_at_idx ON public.reviews USING btree (due_at);
CREATE INDEX tenants_name_idx ON public.tenants USING btree (name) WHERE (drift <> '[]'::jsonb);
CREATE INDEX tenants_requested_by_idx ON public.tenants USING btree (requested_by);
CREATE INDEX tenants_tags_idx ON public.tenants USING gin (tags) WITH (fastupdate=off);
CREATE INDEX tickets_integration_not_before_idx ON public.tickets USING btree (integration, not_before) WHERE (due OR following OR (lease IS NOT NULL));
CREATE INDEX tofu_runs_operation_id_idx ON public.tofu_runs USING btree (operation_id);
CREATE INDEX tofu_runs_tenant_id_subject_id_idx ON public.tofu_runs USING btree (tenant_id, subject, id);
CREATE TRIGGER notify_workers AFTER INSERT ON apalis.jobs FOR EACH ROW EXECUTE FUNCTION apalis.notify_new_jobs();
CREATE TRIGGER take_turn BEFORE INSERT ON apalis.jobs FOR EACH ROW WHEN ((new.job_type = 'operations'::text)) EXECUTE FUNCTION public.take_turn();
ALTER TABLE ONLY apalis.jobs
    ADD CONSTRAINT fk_worker_lock_by FOREIGN KEY (lock_by) REFERENCES apalis.workers(id);
ALTER TABLE ONLY public.claims
    ADD CONSTRAINT claims_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.hosts
    ADD CONSTRAINT hosts_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.inspections
    ADD CONSTRAINT inspections_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.inventory
    ADD CONSTRAINT inventory_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.operations
    ADD CONSTRAINT operations_target_id_fkey FOREIGN KEY (target_id) REFERENCES public.targets(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.revisions
    ADD CONSTRAINT revisions_operation_id_fkey FOREIGN KEY (operation_id) REFERENCES public.operations(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.revisions
    ADD CONSTRAINT revisions_target_id_fkey FOREIGN KEY (target_id) REFERENCES public.targets(id);
ALTER TABLE ONLY public.revisions
    ADD CONSTRAINT revisions_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.tenants
    ADD CONSTRAINT tenants_target_id_fkey FOREIGN KEY (target_id) REFERENCES public.targets(id);
ALTER TABLE ONLY public.tickets
    ADD CONSTRAINT tickets_operation_id_fkey FOREIGN KEY (operation_id) REFERENCES public.operations(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.tofu_runs
    ADD CONSTRAINT tofu_runs_operation_id_fkey FOREIGN KEY (operation_id) REFERENCES public.operations(id) ON DELETE CASCADE;
