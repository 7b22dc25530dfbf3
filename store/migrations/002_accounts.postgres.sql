-- One row. revision counts the changes to what nodes keep in memory.
CREATE TABLE installation (
    id       TEXT NOT NULL,
    revision BIGINT NOT NULL
);
INSERT INTO installation VALUES (left(gen_random_uuid()::text, 8), 1);

-- A trigger, so that no change can commit without the other nodes hearing of it.
CREATE FUNCTION revise() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE installation SET revision = revision + 1;
    PERFORM pg_notify('errand', 'revised');
    RETURN NULL;
END $$;

DO $$
DECLARE kept text;
BEGIN
    FOREACH kept IN ARRAY ARRAY['users', 'tokens', 'workspaces', 'user_groups', 'members', 'rules', 'grants', 'settings'] LOOP
        EXECUTE format('CREATE TRIGGER revise AFTER INSERT OR UPDATE OR DELETE ON %I EXECUTE FUNCTION revise()', kept);
    END LOOP;
END $$;

-- When each user last got a place, so that all nodes share the places out alike.
CREATE TABLE turns (
    owner TEXT PRIMARY KEY REFERENCES users (name) ON DELETE CASCADE,
    turn  BIGINT NOT NULL
);
