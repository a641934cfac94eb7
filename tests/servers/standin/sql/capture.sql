-- Change data capture: the tables behind the schema cdc, and the scan from the log into the change tables.
CREATE TABLE sys.cdc_change_tables (
  object_id int PRIMARY KEY, source_object_id int, capture_instance sys.sysname, start_lsn sys."binary(10)",
  end_lsn sys."binary(10)", supports_net_changes sys.bit, role_name sys.sysname, index_name sys.sysname,
  create_date sys.datetime);
CREATE TABLE sys.cdc_captured_columns (
  object_id int REFERENCES sys.cdc_change_tables ON DELETE CASCADE, column_name sys.sysname, column_id int,
  column_type sys.sysname, column_ordinal int, is_computed sys.bit, is_dropped sys.bit);
CREATE TABLE sys.cdc_index_columns (
  object_id int REFERENCES sys.cdc_change_tables ON DELETE CASCADE, column_name sys.sysname,
  index_ordinal sys.tinyint, column_id int);
CREATE TABLE sys.cdc_ddl_history (
  source_object_id int, object_id int REFERENCES sys.cdc_change_tables ON DELETE CASCADE,
  required_column_update sys.bit, ddl_command sys."nvarchar(max)", ddl_lsn sys."binary(10)", ddl_time sys.datetime);
CREATE TABLE sys.cdc_lsn_time_mapping (
  start_lsn sys."binary(10)" PRIMARY KEY, tran_begin_time sys.datetime, tran_end_time sys.datetime,
  tran_id sys."binary(10)");
-- An ALTER TABLE that the scan has yet to reach. `effect` is what it then runs.
CREATE TABLE sys.captured_ddl (xid int8, command int, object_id int, statement text, retypes bool, effect text);

CREATE TABLE sys.cdc_scans (
  session_id int GENERATED ALWAYS AS IDENTITY, start_time sys.datetime, end_time sys.datetime, error_count int,
  tran_count int8, command_count int8, empty_scan_count int, lsn bytea);

CREATE VIEW sys.dm_cdc_log_scan_sessions AS SELECT
  session_id, start_time::sys.datetime, end_time::sys.datetime, phase::sys."nvarchar(60)" AS scan_phase,
  error_count::int, tran_count::int8, command_count::int8, command_count::int8 AS log_record_count,
  empty_scan_count::int,
  regexp_replace(upper(coalesce(encode(lsn, 'hex'), repeat('0', 20))), '(.{8})(.{8})', '\1:\2:')
    ::sys."nvarchar(60)" AS current_lsn
FROM (
  SELECT 0 AS session_id, min(start_time) AS start_time, max(end_time) AS end_time, sum(error_count) AS error_count,
    sum(tran_count) AS tran_count, sum(command_count) AS command_count, sum(empty_scan_count) AS empty_scan_count,
    NULL AS lsn, 'Aggregate' AS phase
  FROM sys.cdc_scans HAVING count(*) > 0
  UNION ALL (SELECT *, 'Done' FROM sys.cdc_scans ORDER BY session_id DESC LIMIT 32)) s
WHERE sys.demand(sys.permitted(0, 'VIEW DATABASE STATE'), 297, 'The user does not have permission to perform this action.');

CREATE VIEW sys.cdc_jobs AS SELECT
  key::sys."nvarchar(60)" AS job_type, ('cdc.' || (sys.database_note()->>'name') || '_' || key)::sys.sysname AS job_name,
  j.maxtrans, j.maxscans, j.continuous::sys.bit, j.pollinginterval, j.retention, j.threshold
FROM jsonb_each(sys.database_note()->'jobs'), jsonb_to_record(value)
  j (maxtrans int, maxscans int, continuous int, pollinginterval int8, retention int8, threshold int8);

-- The instances whose functions the user may call.
CREATE VIEW sys.cdc_readable AS SELECT * FROM sys.cdc_change_tables
WHERE sys.permitted(0, 'CONTROL') OR sys.permitted(source_object_id, 'SELECT') AND (role_name IS NULL OR EXISTS (
  SELECT FROM sys.members
  WHERE role = sys.physical(role_name::text COLLATE "C") AND principal = current_setting('standin.user')));

CREATE FUNCTION sys.min_lsn(instance text) RETURNS bytea STABLE RETURN coalesce(
  (SELECT start_lsn::bytea FROM sys.cdc_readable WHERE capture_instance = instance::bpchar COLLATE sys.ci_as),
  '\x00000000000000000000');

CREATE FUNCTION sys.max_lsn() RETURNS bytea STABLE
RETURN (SELECT start_lsn FROM sys.cdc_lsn_time_mapping ORDER BY 1 DESC LIMIT 1);

CREATE FUNCTION sys.time_to_lsn(relation text, at int8) RETURNS bytea STABLE RETURN (
  SELECT start_lsn FROM sys.cdc_lsn_time_mapping
  WHERE CASE relation
    WHEN 'largest less than' THEN tran_end_time < at WHEN 'largest less than or equal' THEN tran_end_time <= at
    WHEN 'smallest greater than' THEN tran_end_time > at WHEN 'smallest greater than or equal' THEN tran_end_time >= at END
  ORDER BY CASE WHEN relation LIKE 'smallest%' THEN start_lsn END, start_lsn DESC LIMIT 1);

-- Moves an instance's logged rows, between two commands of two commits, into its change table.
CREATE PROCEDURE sys.fill_change_table(
  instance sys.cdc_change_tables, from_lsn bytea, from_command int, to_lsn bytea, to_command int)
LANGUAGE plpgsql AS $$
DECLARE
  names text[];
  absent text[];
  legacy text[];
  large text[];
BEGIN
  SELECT array_agg(name ORDER BY column_ordinal),
    coalesce(array_agg(name) FILTER (WHERE is_computed = 1 OR is_dropped = 1), '{}'),
    coalesce(array_agg(name) FILTER (WHERE column_type IN ('text', 'ntext', 'image')), '{}'),
    coalesce(array_agg(name) FILTER (WHERE note->'type'->'length' = '-1'), '{}')
  INTO names, absent, legacy, large
  FROM sys.cdc_captured_columns JOIN sys.notes ON id = instance.object_id AND part = column_ordinal + 5,
    CAST(sys.physical(column_name::text COLLATE "C") AS text) name
  WHERE object_id = instance.object_id;
  EXECUTE format($sql$
    WITH logged AS MATERIALIZED (
      SELECT lsn, command, seqval, before - $2 - $3 AS before, after - $2 AS after, changed, sys.mask(changed, $1) AS mask
      FROM sys.commits JOIN sys.captured_rows USING (xid), slice(after - before - $2, $1) changed
      WHERE unscanned AND source = $5 AND (lsn, command) > ($6, $7) AND (lsn, command) <= ($8, $9)
        AND changed IS DISTINCT FROM '')
    INSERT INTO %1$s SELECT filled.* FROM logged, LATERAL (VALUES
      (CASE WHEN after IS NULL THEN 1 ELSE 3 END, before - coalesce(akeys(slice(before, $4) - akeys(changed)), '{}')),
      (CASE WHEN before IS NULL THEN 2 ELSE 4 END, after)) halves (operation, image),
      populate_record(NULL::%1$s, image || hstore($10, ARRAY[lsn::text, seqval::text, operation::text, mask::text, command::text])) filled
    WHERE image IS NOT NULL $sql$, instance.object_id::regclass)
  USING names, absent, legacy, large, instance.source_object_id, from_lsn, from_command, to_lsn, to_command,
    ARRAY(SELECT sys.physical('__$' || unnest('{start_lsn,seqval,operation,update_mask,command_id}'::text[]))::text);
END $$;

CREATE PROCEDURE sys.hold_scans() BEGIN ATOMIC SELECT pg_advisory_xact_lock(0, 2); END;

-- One session of the capture process, over at most `most` transactions. A failed one changes nothing else.
CREATE PROCEDURE sys.scan_log(by_job bool, most int8) LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
  started int8;
  last_lsn bytea;
  transactions int8;
  commands_seen int8;
  failed bool := false;
  instance sys.cdc_change_tables;
  ddl record;
  from_lsn bytea;
  from_command int;
BEGIN
  CALL sys.hold_scans();
  IF by_job AND sys.database_note()->'jobs'->'capture'->'running' IS DISTINCT FROM 'true' THEN RETURN; END IF;
  started := sys.getdate();
  SELECT (array_agg(lsn ORDER BY lsn DESC))[1], count(*), coalesce(sum(commands), 0)
  INTO last_lsn, transactions, commands_seen FROM (SELECT * FROM sys.commits WHERE unscanned ORDER BY lsn LIMIT most) c;
  IF transactions > 0 THEN BEGIN
    FOR instance IN TABLE sys.cdc_change_tables LOOP
      from_lsn := instance.start_lsn;
      from_command := 0;
      FOR ddl IN SELECT * FROM sys.captured_ddl JOIN sys.commits USING (xid)
                 WHERE object_id = instance.object_id AND unscanned AND lsn <= last_lsn ORDER BY lsn, command LOOP
        CALL sys.fill_change_table(instance, from_lsn, from_command, ddl.lsn, ddl.command);
        EXECUTE ddl.effect;
        INSERT INTO sys.cdc_ddl_history
        VALUES (instance.source_object_id, instance.object_id, ddl.retypes::int, ddl.statement, ddl.lsn, ddl.ended);
        from_lsn := ddl.lsn;
        from_command := ddl.command;
      END LOOP;
      CALL sys.fill_change_table(instance, from_lsn, from_command, last_lsn, 2147483647);
    END LOOP;
    WITH scanned AS (UPDATE sys.commits SET unscanned = false WHERE unscanned AND lsn <= last_lsn RETURNING *),
      emptied AS (DELETE FROM sys.captured_rows WHERE xid IN (SELECT xid FROM scanned))
    INSERT INTO sys.cdc_lsn_time_mapping SELECT lsn, began, ended, '\x0000'::bytea || int8send(xid) FROM scanned;
  EXCEPTION WHEN OTHERS THEN
    IF NOT by_job THEN RAISE; END IF;
    failed := true;
  END; END IF;
  -- Consecutive empty scans share a row.
  UPDATE sys.cdc_scans SET start_time = started, end_time = sys.getdate(), empty_scan_count = empty_scan_count + 1
  WHERE transactions = 0 AND empty_scan_count > 0 AND session_id = (SELECT max(session_id) FROM sys.cdc_scans);
  IF NOT FOUND THEN
    INSERT INTO sys.cdc_scans VALUES (
      DEFAULT, started, sys.getdate(), failed::int, transactions, commands_seen, (transactions = 0)::int, sys.max_lsn());
  END IF;
END $$;

-- Commits of the same time as the mark are kept with it. NULL repeats the cleanup at the present mark.
CREATE PROCEDURE sys.clean_change_table(id int, mark bytea) LANGUAGE plpgsql AS $$
BEGIN
  CALL sys.hold_scans();
  UPDATE sys.cdc_change_tables SET start_lsn = greatest(start_lsn, sys.time_to_lsn('smallest greater than or equal',
    (SELECT tran_end_time FROM sys.cdc_lsn_time_mapping WHERE start_lsn = mark)))
  WHERE object_id = id RETURNING start_lsn INTO mark;
  EXECUTE format('DELETE FROM %s WHERE %s < $1', id::regclass, sys.physical('__$start_lsn')) USING mark;
END $$;

CREATE PROCEDURE sys.drop_instance(id int) LANGUAGE plpgsql AS $$
BEGIN
  CALL sys.hold_scans();
  DELETE FROM sys.cdc_change_tables WHERE object_id = id;
  EXECUTE format('DROP TABLE %s', id::regclass);
END $$;

CREATE PROCEDURE sys.forget_table(id int) LANGUAGE plpgsql AS $$
BEGIN
  CALL sys.stop_tracking(id);
  FOR id IN SELECT object_id FROM sys.cdc_change_tables WHERE source_object_id = id LOOP
    CALL sys.drop_instance(id);
  END LOOP;
END $$;
