-- An event's `txid` is its transaction's id plus `shift`. Those ids can go back in a restore, but the sum doesn't.
ALTER TABLE installation ADD shift bigint NOT NULL DEFAULT 0, ADD incarnation text;

CREATE FUNCTION shifted(id xid8) RETURNS bigint LANGUAGE sql STABLE RETURN
    id::text::bigint + (SELECT shift FROM installation);

ALTER TABLE events ALTER txid SET DEFAULT shifted(pg_current_xact_id());

-- Any restore either starts a server or makes the tables anew. After either, `txid` goes on from the time in
-- microseconds, which is past even the events that were lost, and the clusters have to be seen again.
CREATE FUNCTION notice_restore() RETURNS void LANGUAGE plpgsql AS $$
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

-- The namespace has this installation's labels, but no tenant's records have it.
ALTER TABLE charges ADD stray boolean NOT NULL DEFAULT false;
CREATE INDEX ON charges (cluster) WHERE stray;

-- Fair queuing. apalis takes the highest priority first. A job goes one step behind its requester's last, or level with
-- the front if they have none waiting, so requesters take turns. One whose worker died goes to the front too.
CREATE FUNCTION take_turn() RETURNS trigger LANGUAGE plpgsql AS $$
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

CREATE TRIGGER take_turn BEFORE INSERT ON apalis.jobs
FOR EACH ROW WHEN (NEW.job_type = 'operations') EXECUTE FUNCTION take_turn();
CREATE INDEX ON apalis.jobs ((metadata -> 'requester'), priority) WHERE status = 'Pending';
