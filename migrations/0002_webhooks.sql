CREATE TABLE webhooks (
    id               uuid        PRIMARY KEY,
    url              text        NOT NULL,
    events           text[]      NOT NULL,
    enabled          boolean     NOT NULL DEFAULT true,
    -- Both are encrypted. After a rotation, the old one signs too for a while.
    secret           bytea       NOT NULL,
    old_secret       bytea,
    old_secret_until timestamptz,
    created_by       text        NOT NULL,
    created_at       timestamptz NOT NULL DEFAULT now(),
    -- One job at a time serves a subscription.
    lease            uuid,
    lease_until      timestamptz NOT NULL DEFAULT '-infinity'
);

-- It has no foreign key, so that removing a subscription can neither fail nor hold up a transaction that has an event.
CREATE TABLE deliveries (
    id         uuid        PRIMARY KEY DEFAULT gen_random_uuid(),
    webhook_id uuid        NOT NULL,
    txid       bigint      NOT NULL,
    number     bigint      NOT NULL,
    state      text        NOT NULL DEFAULT 'pending',
    -- Since it was written or last replayed.
    failures   integer     NOT NULL DEFAULT 0,
    attempts   jsonb       NOT NULL DEFAULT '[]',
    -- When it is to be tried; once it has ended, when it did.
    due_at     timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON deliveries (webhook_id, txid, number);
CREATE INDEX ON deliveries (webhook_id, due_at) WHERE state = 'pending';
CREATE INDEX ON deliveries (due_at);

CREATE FUNCTION event_json(e events) RETURNS json LANGUAGE sql STABLE RETURN
    json_build_object(
        'id', e.txid || '-' || e.number, 'type', e.type, 'time', e.time, 'actor', e.actor, 'tenant', e.tenant,
        'operation', e.operation_id, 'data', e.data
    );

CREATE FUNCTION webhook_json(w webhooks) RETURNS json LANGUAGE sql STABLE RETURN
    json_build_object(
        'id', w.id, 'url', w.url, 'events', w.events, 'enabled', w.enabled, 'createdBy', w.created_by,
        'createdAt', w.created_at, 'oldSecretExpiresAt', CASE WHEN w.old_secret_until > now() THEN w.old_secret_until END
    );
