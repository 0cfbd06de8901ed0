-- A requester's lists are found from their own rows, however many the others have.
CREATE INDEX ON operations (requested_by, id);
CREATE INDEX ON history (tenant_id);
-- Every search would read through the entries that wait to be merged.
ALTER INDEX tenants_tags_idx SET (fastupdate = off);

-- Of the body, so that a list can be compared with the mirror without reading it.
ALTER TABLE mirror_objects ADD digest uuid;

CREATE VIEW tenant_documents AS
SELECT name, tags, phase, json_build_object(
    'id', t.id, 'name', name, 'spec', spec, 'phase', phase, 'revision', revision,
    'appliedRevision', applied_revision, 'pendingOperation', pending_operation, 'drifted', drift <> '[]',
    'requestedBy', requested_by, 'namespaces', grants, 'wouldRefuse', would_refuse, 'createdAt', created_at
) AS document
FROM tenant_states t JOIN targets ON targets.id = t.target_id;
