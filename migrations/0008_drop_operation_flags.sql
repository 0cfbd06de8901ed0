-- `tenantry migrate` has turned these into intents.
ALTER TABLE operations DROP revokes, DROP privileged, DROP leaver, DROP turn;
DROP SEQUENCE turns;
ALTER TABLE tenants ALTER phase SET NOT NULL;
