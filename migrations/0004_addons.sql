-- What was last found changed outside Tenantry, for the entries that are add-ons.
ALTER TABLE inventory ADD drift jsonb;

-- Why the worker that looked last can't run `tofu`.
ALTER TABLE installation ADD opentofu_fault text;

-- The tenants whose add-ons or states are to be looked at. An urgent one has a plan that an approver waits for.
CREATE TABLE inspections (
    tenant_id   uuid        PRIMARY KEY REFERENCES tenants ON DELETE CASCADE,
    due_at      timestamptz NOT NULL,
    urgent      boolean     NOT NULL,
    asked       bigint      NOT NULL DEFAULT 0,
    taken_until timestamptz NOT NULL DEFAULT '-infinity'
);
CREATE INDEX ON inspections (urgent, due_at);

CREATE TABLE tofu_runs (
    id           bigint      GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    operation_id uuid        NOT NULL REFERENCES operations ON DELETE CASCADE,
    tenant_id    uuid        NOT NULL,
    subject      text        NOT NULL,
    applies      boolean     NOT NULL,
    ending       text,
    log          text        NOT NULL DEFAULT '',
    started_at   timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON tofu_runs (operation_id);
CREATE INDEX ON tofu_runs (tenant_id, subject, id);
