-- Version 1. The scope leads every key and no transaction spans scopes, so every table but
-- `version` can be partitioned or sharded by scope.

CREATE TABLE memgrpc.version (version integer PRIMARY KEY);
INSERT INTO memgrpc.version VALUES (1);

CREATE TABLE memgrpc.heads (
  scope bigint PRIMARY KEY,
  epoch bigint NOT NULL,  -- -1 once dropped
  revision bigint NOT NULL,
  trimmed_through bigint NOT NULL
) WITH (fillfactor = 50);

CREATE TABLE memgrpc.data (scope bigint, key bytea, value bytea NOT NULL, PRIMARY KEY (scope, key));

CREATE TABLE memgrpc.counters (
  scope bigint, name bytea, value bigint NOT NULL, PRIMARY KEY (scope, name)
) WITH (fillfactor = 50);

CREATE TABLE memgrpc.log (
  scope bigint,
  revision bigint,
  entry bytea NOT NULL,
  keys bytea[] NOT NULL,  -- that it changed, for the nodes' copies to follow
  PRIMARY KEY (scope, revision)
);

-- Returns the new revision, or NULL if a precondition fails. Revisions come from the locked head
-- row, so they become visible in order, as those of a sequence would not.
CREATE FUNCTION memgrpc.commit(
  own_scope bigint, new_epoch bigint, expected_revision bigint,
  expected_keys bytea[], expected_values bytea[], written_keys bytea[], written_values bytea[],
  counted bytea[], steps bigint[], log_entry bytea
) RETURNS bigint LANGUAGE plpgsql
-- Every lookup is by key. A plan made while the tables were small must not scan them.
SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
  head memgrpc.heads;
  gone bytea;
BEGIN
  SELECT * INTO head FROM memgrpc.heads WHERE scope = own_scope FOR UPDATE;
  IF NOT FOUND THEN
    INSERT INTO memgrpc.heads VALUES (own_scope, 0, 0, 0) ON CONFLICT DO NOTHING;
    SELECT * INTO head FROM memgrpc.heads WHERE scope = own_scope FOR UPDATE;
  END IF;
  IF head.epoch = -1 OR head.revision <> expected_revision OR EXISTS (
    SELECT FROM unnest(expected_keys, expected_values) AS e (key, value)
    WHERE e.value IS DISTINCT FROM
      (SELECT d.value FROM memgrpc.data d WHERE d.scope = own_scope AND d.key = e.key)
  ) THEN
    RETURN NULL;
  END IF;

  FOR gone IN
    SELECT w.key FROM unnest(written_keys, written_values) AS w (key, value) WHERE w.value IS NULL
  LOOP
    DELETE FROM memgrpc.data WHERE scope = own_scope AND key = gone;
  END LOOP;
  INSERT INTO memgrpc.data
    SELECT own_scope, w.key, w.value FROM unnest(written_keys, written_values) AS w (key, value)
    WHERE w.value IS NOT NULL
    ON CONFLICT (scope, key) DO UPDATE SET value = excluded.value;
  INSERT INTO memgrpc.counters AS c SELECT own_scope, * FROM unnest(counted, steps)
    ON CONFLICT (scope, name) DO UPDATE SET value = c.value + excluded.value;
  INSERT INTO memgrpc.log VALUES (own_scope, head.revision + 1, log_entry, written_keys);
  UPDATE memgrpc.heads
    SET revision = head.revision + 1, epoch = CASE epoch WHEN 0 THEN new_epoch ELSE epoch END
    WHERE scope = own_scope;
  RETURN head.revision + 1;
END $$;
