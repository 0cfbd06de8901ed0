-- The tickets that a delivery or a poll has named. Each row is its own job, and is never pruned: it is what keeps a
-- ticket from asking twice.
CREATE TABLE tickets (
    integration  text        NOT NULL,
    id           text        NOT NULL,
    -- Set in the transaction that makes the operation.
    operation_id uuid        REFERENCES operations DEFERRABLE INITIALLY DEFERRED,
    progress     jsonb       NOT NULL DEFAULT '{}',
    -- The ticket's version at the last poll, and the operation's at the last visit.
    version      text,
    seen         text,
    -- Its operation hadn't ended at the last visit.
    following    boolean     NOT NULL DEFAULT false,
    due          boolean     NOT NULL DEFAULT true,
    lease        uuid,
    -- The end of the lease, or of the pause after a failure.
    not_before   timestamptz NOT NULL DEFAULT now(),
    failures     integer     NOT NULL DEFAULT 0,
    traceparent  text,
    PRIMARY KEY (integration, id)
);
CREATE INDEX ON tickets (integration, not_before) WHERE due OR following OR lease IS NOT NULL;

CREATE TABLE ticket_systems (
    integration  text        PRIMARY KEY,
    polled_at    timestamptz NOT NULL DEFAULT '-infinity',
    -- As its last Retry-After asked.
    paused_until timestamptz NOT NULL DEFAULT '-infinity'
);

-- Differs whenever there may be something new to tell a ticket.
CREATE FUNCTION operation_version(o operations) RETURNS text LANGUAGE sql STABLE RETURN
    concat_ws(' ', o.id, o.state, extract(epoch FROM o.expires_at), o.plan ->> 'digest', o.plan ->> 'complete');
