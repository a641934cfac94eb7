-- What change data capture and change tracking share: a log that triggers write, and the order of commits.
-- A row's image is an hstore, by physical column name, so the log needs no change when a table has one.
CREATE EXTENSION hstore SCHEMA pg_catalog;
DELETE FROM pg_description WHERE objoid >= 16384 AND description NOT LIKE '{%';  -- sys.notes reads the rest.
CREATE DOMAIN sys."binary(10)" AS bytea;
CREATE DOMAIN sys.datetime AS int8;
CREATE DOMAIN sys."nvarchar(max)" AS bpchar COLLATE sys.ci_as;

CREATE FUNCTION sys.getdate() RETURNS int8 RETURN sys.datetime_ticks(sys.ticks(clock_timestamp()::timestamp));

CREATE FUNCTION sys.demand(met bool, number int, message text) RETURNS bool STABLE LANGUAGE plpgsql AS $$
BEGIN
  IF met THEN RETURN true; END IF;
  RETURN sys.fail(number, message, met);
END $$;

-- An LSN is a number from this sequence in six bytes, then four that count the rows of a statement.
CREATE SEQUENCE sys.lsns START 700000;
CREATE SEQUENCE sys.versions;
CREATE FUNCTION sys.next_lsn() RETURNS bytea RETURN substr(int8send(nextval('sys.lsns')), 3) || int4send(1);

CREATE FUNCTION sys.lsn_plus(lsn bytea, step int) RETURNS bytea IMMUTABLE STRICT BEGIN ATOMIC
  SELECT substr(int8send(high + (low >> 32)), 3) || substr(int8send(low), 5)
  FROM (SELECT ('x' || encode(substr(lsn, 1, 6), 'hex'))::bit(48)::int8,
               ('x' || encode(substr(lsn, 7), 'hex'))::bit(32)::int8 + step) t (high, low);
END;

CREATE TABLE sys.commits (
  xid int8 PRIMARY KEY, commands int, unscanned bool, tracked bool, lsn bytea, version int8, began int8, ended int8);
CREATE INDEX ON sys.commits (lsn) WHERE unscanned;
CREATE INDEX ON sys.commits (version);

-- Enters the transaction in the log, and gives the number of its commands so far.
CREATE FUNCTION sys.log_commands(added int8, captured bool, versioned bool) RETURNS int BEGIN ATOMIC
  INSERT INTO sys.commits AS c (xid, commands, unscanned, tracked, began)
  VALUES (txid_current(), added, captured, versioned, sys.getdate())
  ON CONFLICT (xid) DO UPDATE
    SET commands = c.commands + added, unscanned = c.unscanned OR captured, tracked = c.tracked OR versioned
  RETURNING commands - added;
END;

CREATE TABLE sys.captured_rows (xid int8, source int, command int, seqval bytea, before hstore, after hstore);
CREATE INDEX ON sys.captured_rows (xid);
CREATE TABLE sys.tracked_rows (xid int8, source int, command int, operation text, key hstore, mask bytea);
CREATE INDEX ON sys.tracked_rows (xid);
CREATE TABLE sys.tracked_tables (
  source int PRIMARY KEY, with_columns bool, begin_version int8, min_valid_version int8, truncated_by int8,
  internal_id int GENERATED ALWAYS AS IDENTITY (START 2000000000));

-- The lock lasts until the commit is visible, so no reader sees a later LSN or version before an earlier one.
CREATE FUNCTION sys.stamp_commit() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0 AS $$
DECLARE
  stamped int8;
BEGIN
  PERFORM pg_advisory_xact_lock(0, 1);
  UPDATE sys.commits
  SET lsn = sys.next_lsn(), ended = sys.getdate(), version = CASE WHEN tracked THEN nextval('sys.versions') END
  WHERE xid = NEW.xid RETURNING version INTO stamped;
  UPDATE sys.tracked_tables SET begin_version = stamped, min_valid_version = stamped WHERE truncated_by = NEW.xid;
  RETURN NULL;
END $$;
CREATE CONSTRAINT TRIGGER stamp AFTER INSERT ON sys.commits INITIALLY DEFERRED
FOR EACH ROW EXECUTE FUNCTION sys.stamp_commit();
ALTER TABLE sys.commits ENABLE ALWAYS TRIGGER stamp;

-- The first name has the lowest bit of the last byte.
CREATE FUNCTION sys.mask(changed hstore, names text[]) RETURNS bytea IMMUTABLE LANGUAGE plpgsql AS $$
DECLARE
  mask bytea := decode(repeat('00', (cardinality(names) + 7) / 8), 'hex');
BEGIN
  FOR at IN 0 .. cardinality(names) - 1 LOOP
    IF changed IS NULL OR changed ? names[at + 1] THEN
      mask := set_bit(mask, (length(mask) - 1 - at / 8) * 8 + at % 8, 1);
    END IF;
  END LOOP;
  RETURN mask;
END $$;

CREATE FUNCTION sys.in_mask(ordinal int, mask bytea) RETURNS int IMMUTABLE STRICT
RETURN CASE WHEN ordinal BETWEEN 1 AND length(mask) * 8
  THEN get_bit(mask, (length(mask) - 1 - (ordinal - 1) / 8) * 8 + (ordinal - 1) % 8) ELSE 0 END;

CREATE FUNCTION sys.either_mask(a bytea, b bytea) RETURNS bytea IMMUTABLE STRICT BEGIN ATOMIC
  SELECT string_agg(set_byte('\x00', 0, CASE WHEN at > length(a) THEN 0 ELSE get_byte(a, length(a) - at) END
    | CASE WHEN at > length(b) THEN 0 ELSE get_byte(b, length(b) - at) END), '' ORDER BY at DESC)
  FROM generate_series(1, greatest(length(a), length(b))) at;
END;
CREATE AGGREGATE sys.any_mask(bytea) (SFUNC = sys.either_mask, STYPE = bytea);

-- An update of a unique or clustered key is deferred: the statement's deletes come first, then its inserts,
-- and the two halves of a row share their sequence value.
CREATE FUNCTION sys.log_statement() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  captured bool := sys.is_captured(TG_RELID::int);
  with_columns bool := (SELECT t.with_columns FROM sys.tracked_tables t WHERE source = TG_RELID::int);
  images text := '(SELECT row_number() OVER () AS n, hstore(r) AS %s FROM %s r) %2$s';
  counted int8;
  keys text[];
  primary_key text[];
BEGIN
  EXECUTE 'SELECT count(*) FROM ' || CASE TG_OP WHEN 'DELETE' THEN 'deleted' ELSE 'inserted' END INTO counted;
  IF counted = 0 OR NOT captured AND with_columns IS NULL THEN RETURN NULL; END IF;
  SELECT coalesce(array_agg(attname), '{}'), array_agg(attname) FILTER (WHERE indisprimary) INTO keys, primary_key
  FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey)
  WHERE indrelid = TG_RELID AND (indisunique OR obj_description(indexrelid, 'pg_class')::jsonb->'index_id' = '1');
  EXECUTE format($sql$
    WITH pairs AS (SELECT n::int, before, after, slice(before, $1) <> slice(after, $1) AS deferred FROM %s),
    commands AS (
      SELECT n, n + $2 AS command, before, CASE WHEN deferred THEN NULL ELSE after END AS after FROM pairs
      UNION ALL SELECT n, n + $2 + $3, NULL, after FROM pairs WHERE deferred),
    capturing AS (
      INSERT INTO sys.captured_rows
      SELECT txid_current(), $4, command, substr($5, 1, 6) || int4send(n), before, after FROM commands WHERE $6)
    INSERT INTO sys.tracked_rows
    SELECT txid_current(), $4, command, CASE WHEN before IS NULL THEN 'I' WHEN after IS NULL THEN 'D' ELSE 'U' END,
      slice(coalesce(after, before), $7), CASE WHEN $8 THEN sys.mask(after - before, $9) END
    FROM commands WHERE $8 IS NOT NULL $sql$,
    CASE TG_OP
      WHEN 'INSERT' THEN format(images, 'after', 'inserted') || ', CAST(NULL AS hstore) before'
      WHEN 'DELETE' THEN format(images, 'before', 'deleted') || ', CAST(NULL AS hstore) after'
      ELSE format(images, 'before', 'deleted') || ' FULL JOIN ' || format(images, 'after', 'inserted') || ' USING (n)'
    END)
  USING keys, sys.log_commands(counted * CASE TG_OP WHEN 'UPDATE' THEN 2 ELSE 1 END, captured, with_columns IS NOT NULL),
    counted, TG_RELID::int, sys.next_lsn(), captured, primary_key, with_columns,
    ARRAY(SELECT CASE attgenerated WHEN '' THEN attname::text END FROM pg_attribute
          WHERE attrelid = TG_RELID AND attnum > 0 ORDER BY attnum);
  RETURN NULL;
END $$;

-- The triggers' names sort before those of users' triggers, so they fire first. Bulk loads fire them too.
CREATE PROCEDURE sys.start_logging(source regclass) LANGUAGE plpgsql AS $$
DECLARE
  event text;
BEGIN
  FOREACH event IN ARRAY '{insert,update,delete}'::text[] LOOP
    EXECUTE format(
      'CREATE OR REPLACE TRIGGER %1$I AFTER %2$s ON %3$s REFERENCING %4$s %5$s EXECUTE FUNCTION sys.log_statement();'
      'ALTER TABLE %3$s ENABLE ALWAYS TRIGGER %1$I', 'LOG ' || event, event, source,
      CASE WHEN event <> 'insert' THEN 'OLD TABLE deleted' END, CASE WHEN event <> 'delete' THEN 'NEW TABLE inserted' END);
  END LOOP;
END $$;

CREATE FUNCTION sys.current_version() RETURNS int8 STABLE
RETURN (SELECT coalesce(max(version), 0) FROM sys.commits HAVING sys.database_note() ? 'change_tracking');

CREATE VIEW sys.change_tracking_tables AS SELECT
  source AS object_id, sys.flag(with_columns) AS is_track_columns_updated_on, min_valid_version, begin_version,
  nullif(min_valid_version, begin_version) AS cleanup_version
FROM sys.tracked_tables WHERE sys.permitted(source, NULL);

CREATE VIEW sys.change_tracking_databases AS SELECT
  oid::int AS database_id, sys.flag(note->'change_tracking'->>'auto_cleanup' = 'on') AS is_auto_cleanup_on,
  (note->'change_tracking'->>'period')::int AS retention_period,
  array_position('{minutes,hours,days}', note->'change_tracking'->>'unit')::sys.tinyint AS retention_period_units,
  upper(note->'change_tracking'->>'unit')::sys."nvarchar(60)" AS retention_period_units_desc
FROM sys.all_databases WHERE note ? 'change_tracking';

CREATE VIEW sys.internal_tables AS SELECT
  ('change_tracking_' || source)::sys.sysname AS name, internal_id AS object_id, source AS parent_object_id,
  source AS parent_id, 209::sys.tinyint AS internal_type
FROM sys.tracked_tables WHERE sys.permitted(source, NULL);

CREATE PROCEDURE sys.stop_tracking(id int) LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM sys.tracked_tables WHERE source = id;
  IF FOUND THEN DELETE FROM sys.tracked_rows WHERE source = id; END IF;
END $$;

-- TRUNCATE takes a version of its own, so that every earlier one fails validation.
CREATE PROCEDURE sys.reset_tracking(id int) LANGUAGE plpgsql AS $$
BEGIN
  UPDATE sys.tracked_tables SET truncated_by = txid_current() WHERE source = id;
  IF NOT FOUND THEN RETURN; END IF;
  PERFORM sys.log_commands(0, false, true);
  DELETE FROM sys.tracked_rows WHERE source = id;
END $$;
