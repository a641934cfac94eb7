-- SQL Server's catalog views, over PostgreSQL's catalog and the notes that names.py describes.
-- A column's T-SQL type follows from its PostgreSQL type or from the name of its domain.
CREATE DOMAIN sys.bit AS int2;
CREATE DOMAIN sys.tinyint AS int2;
CREATE DOMAIN sys.sysname AS bpchar COLLATE sys.ci_as;
CREATE DOMAIN sys."char(2)" AS bpchar COLLATE sys.ci_as;
CREATE DOMAIN sys."nvarchar(60)" AS bpchar COLLATE sys.ci_as;

DO $$ BEGIN
  EXECUTE format('CREATE SCHEMA %1$s; COMMENT ON SCHEMA %1$s IS ''{"name": "dbo"}''', sys.physical('dbo'));
END $$;
COMMENT ON SCHEMA sys IS '{"name": "sys"}';

CREATE FUNCTION sys.flag(x bool) RETURNS sys.bit IMMUTABLE RETURN coalesce(x, false)::int;

CREATE VIEW sys.notes AS
SELECT objoid AS id, objsubid AS part, description::jsonb AS note FROM pg_description WHERE objoid >= 16384;

CREATE VIEW sys.relations AS
SELECT c.oid AS id, c.relnamespace, c.relkind, c.relname, note
FROM pg_class c JOIN sys.notes ON id = c.oid AND part = 0
WHERE c.oid >= 16384 AND relkind IN ('r', 'v') AND relpersistence = 'p' AND sys.permitted(c.oid, NULL);

-- Everything that the translator needs to know about a table or a view.
CREATE FUNCTION sys.describe(qualified text)
RETURNS TABLE (id oid, is_view bool, facts jsonb, columns jsonb) STABLE LANGUAGE plpgsql AS $$
BEGIN
  RETURN QUERY SELECT c.oid, relkind = 'v', (SELECT note FROM sys.notes n WHERE n.id = c.oid AND part = 0), (
    SELECT jsonb_agg(jsonb_build_array(attname, NOT attnotnull, typname, note) ORDER BY attnum)
    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid LEFT JOIN sys.notes n ON n.id = c.oid AND part = attnum
    WHERE attrelid = c.oid AND attnum > 0)
  FROM pg_class c WHERE c.oid = to_regclass(qualified);
END $$;

CREATE VIEW sys.all_databases AS
SELECT d.oid, datname, CASE WHEN description LIKE '{%' THEN description::jsonb END AS note
FROM pg_database d JOIN pg_shdescription ON objoid = d.oid WHERE description LIKE '{%';

CREATE FUNCTION sys.database_note() RETURNS jsonb STABLE
RETURN (SELECT note FROM sys.all_databases WHERE datname = current_database());

CREATE VIEW sys.databases AS SELECT
  (note->>'name')::sys.sysname AS name,
  CASE note->>'name' WHEN 'master' THEN 1 ELSE oid::int END AS database_id,
  (note->>'collation')::sys.sysname AS collation_name,
  160::sys.tinyint AS compatibility_level,
  sys.flag(note->>'allow_snapshot_isolation' = 'on')::sys.tinyint AS snapshot_isolation_state,
  sys.flag(note->>'read_committed_snapshot' = 'on') AS is_read_committed_snapshot_on,
  CASE note->>'delayed_durability' WHEN 'allowed' THEN 1 WHEN 'forced' THEN 2 ELSE 0 END AS delayed_durability,
  upper(coalesce(note->>'delayed_durability', 'disabled'))::sys."nvarchar(60)" AS delayed_durability_desc,
  CASE note->>'recovery' WHEN 'simple' THEN 3 WHEN 'bulk_logged' THEN 2 ELSE 1 END::sys.tinyint AS recovery_model,
  upper(coalesce(note->>'recovery', 'full'))::sys."nvarchar(60)" AS recovery_model_desc,
  sys.flag(note->>'updates' = 'read_only') AS is_read_only, sys.flag(note->'cdc' = 'true') AS is_cdc_enabled
FROM sys.all_databases;

CREATE DOMAIN sys.uniqueidentifier AS uuid;
CREATE VIEW sys.database_recovery_status AS SELECT
  CASE note->>'name' WHEN 'master' THEN 1 ELSE oid::int END AS database_id,
  coalesce(note->>'fork', md5(oid::text))::sys.uniqueidentifier AS recovery_fork_guid
FROM sys.all_databases;

-- The data file is as large as the PostgreSQL database. There is no log to measure, so its size is fixed.
CREATE VIEW sys.database_files AS SELECT
  (type + 1) AS file_id, name::sys.sysname, type::sys.tinyint, type_desc::sys."nvarchar(60)", size::int,
  coalesce((note->>('maxsize ' || lower(name)))::int, max_size) AS max_size,
  coalesce((note->>('filegrowth ' || lower(name)))::int, 8192) AS growth,
  0::sys.bit AS is_percent_growth, 0::sys.tinyint AS state, (1 - type) AS data_space_id
FROM sys.all_databases, LATERAL (VALUES
  (0, 'ROWS', note->>'name', pg_database_size(datname) / 8192, -1),
  (1, 'LOG', note->>'name' || '_log', 1024, 268435456)) f (type, type_desc, name, size, max_size)
WHERE datname = current_database();

CREATE VIEW sys.schemas AS
SELECT (note->>'name')::sys.sysname AS name, oid::int AS schema_id FROM pg_namespace JOIN sys.notes ON id = oid;

CREATE VIEW sys.objects AS SELECT
  name::sys.sysname, object_id::int, relnamespace::int AS schema_id, parent::int AS parent_object_id,
  type::sys."char(2)",
  sys.flag(relnamespace = (SELECT to_regnamespace(sys.physical('cdc')) WHERE sys.database_note()->'cdc' = 'true'))
    AS is_ms_shipped
FROM (
  SELECT note->>'name', id, 0::oid, CASE relkind WHEN 'r' THEN 'U ' ELSE 'V ' END, relnamespace, note
  FROM sys.relations
  UNION ALL
  SELECT name, child, parent, type, relnamespace, r.note FROM sys.relations r JOIN (
    SELECT note->>'name', oid, conrelid,
      CASE contype WHEN 'p' THEN 'PK' WHEN 'u' THEN 'UQ' WHEN 'f' THEN 'F ' ELSE 'C ' END
    FROM pg_constraint JOIN sys.notes ON id = oid
    UNION ALL
    SELECT note->>'name', oid, tgrelid, 'TR' FROM pg_trigger JOIN sys.notes ON id = oid
    UNION ALL
    SELECT note->>'default', oid, adrelid, 'D ' FROM pg_attrdef JOIN sys.notes ON id = adrelid AND part = adnum
    WHERE note->>'default' <> '') c (name, child, parent, type) ON parent = r.id
) o (name, object_id, parent, type, relnamespace, note);

CREATE VIEW sys.views AS SELECT * FROM sys.objects WHERE type = 'V ';

CREATE FUNCTION sys.is_captured(id int) RETURNS bool STABLE LANGUAGE plpgsql AS $$
BEGIN
  RETURN EXISTS (SELECT FROM sys.cdc_change_tables WHERE source_object_id = id);
END $$;

CREATE VIEW sys.tables AS SELECT *,
  0::sys.bit AS is_replicated, 0::sys.bit AS is_published, 0::sys.bit AS is_merge_published,
  sys.flag(sys.is_captured(object_id)) AS is_tracked_by_cdc, 0::sys.tinyint AS temporal_type,
  0::sys.bit AS is_memory_optimized, 0::sys.bit AS is_external
FROM sys.objects WHERE type = 'U ';

-- cluster.py fills these two from collations.py and sqltypes.py.
CREATE TABLE sys.code_pages (collation_key text COLLATE "C" PRIMARY KEY, code_page int);
CREATE TABLE sys.types (
  name sys.sysname NOT NULL, system_type_id sys.tinyint NOT NULL, user_type_id int NOT NULL,
  max_length int2 NOT NULL, precision sys.tinyint NOT NULL, scale sys.tinyint NOT NULL,
  is_user_defined sys.bit NOT NULL DEFAULT 0);
INSERT INTO sys.types VALUES ('sysname', 231, 256, 256, 0, 0);

CREATE VIEW sys.columns AS SELECT
  attrelid::int AS object_id, (n.note->>'name')::sys.sysname AS name, attnum::int AS column_id,
  (n.note->>'type_id')::sys.tinyint AS system_type_id, (n.note->>'type_id')::int AS user_type_id,
  (n.note->>'size')::int2 AS max_length,
  (n.note->'type'->>'precision')::sys.tinyint AS precision, (n.note->'type'->>'scale')::sys.tinyint AS scale,
  nullif(n.note->'type'->>'collation', '')::sys.sysname AS collation_name,
  sys.flag(NOT attnotnull) AS is_nullable, sys.flag(n.note->'identity' = 'true') AS is_identity,
  sys.flag(attgenerated <> '') AS is_computed, sys.flag(n.note->'type'->'length' <> '0') AS is_ansi_padded,
  coalesce((SELECT oid::int FROM pg_attrdef
            WHERE adrelid = attrelid AND adnum = attnum AND n.note->>'default' <> ''), 0) AS default_object_id,
  0::sys.tinyint AS generated_always_type, NULL::int AS encryption_type, sys.flag(n.note->'masked' = 'true') AS is_masked,
  0::sys.bit AS is_hidden, 0::sys.bit AS is_sparse, 0::sys.bit AS is_column_set
FROM sys.relations r JOIN pg_attribute ON attrelid = r.id JOIN sys.notes n ON n.id = attrelid AND part = attnum
WHERE attnum > 0;

CREATE VIEW sys.all_columns AS TABLE sys.columns;
CREATE VIEW sys.masked_columns AS SELECT * FROM sys.columns WHERE is_masked = 1;

CREATE VIEW sys.triggers AS SELECT
  name, object_id, parent_object_id AS parent_id, 1::sys.tinyint AS parent_class, type, is_ms_shipped,
  sys.flag(tgenabled = 'D') AS is_disabled, sys.flag(tgtype & 2 <> 0) AS is_instead_of_trigger
FROM sys.objects JOIN pg_trigger t ON t.oid = object_id;

CREATE VIEW sys.foreign_keys AS SELECT o.*, confrelid::int AS referenced_object_id, 0::sys.bit AS is_disabled,
  strpos('cnd', confdeltype::text)::sys.tinyint AS delete_referential_action,
  strpos('cnd', confupdtype::text)::sys.tinyint AS update_referential_action
FROM sys.objects o JOIN pg_constraint c ON c.oid = object_id WHERE contype = 'f';

-- Each index, and each table that is a heap. A clustered index is stored as the table plus an index.
CREATE VIEW sys.structures AS
SELECT r.id AS owner, indexrelid AS id, n.note, (n.note->>'type')::int AS type,
  (n.note->>'index_id')::int AS index_id, indisunique, indisprimary, indpred IS NOT NULL AS filtered
FROM sys.relations r JOIN pg_index ON indrelid = r.id JOIN sys.notes n ON n.id = indexrelid
UNION ALL
SELECT id, id, note - 'name', 0, 0, false, false, false FROM sys.relations r
WHERE relkind = 'r' AND NOT EXISTS (
  SELECT FROM pg_index JOIN sys.notes n ON n.id = indexrelid WHERE indrelid = r.id AND n.note->'index_id' = '1');

CREATE VIEW sys.indexes AS SELECT
  owner::int AS object_id, (note->>'name')::sys.sysname AS name, index_id, type::sys.tinyint,
  ('{HEAP,CLUSTERED,NONCLUSTERED}'::text[])[type + 1]
    ::sys."nvarchar(60)" AS type_desc,
  sys.flag(indisunique) AS is_unique, sys.flag(indisprimary) AS is_primary_key,
  sys.flag(note->>'constraint' = 'unique') AS is_unique_constraint, sys.flag(filtered) AS has_filter,
  0::sys.bit AS is_disabled, 0::sys.bit AS is_hypothetical, 0::sys.bit AS ignore_dup_key, 1 AS data_space_id
FROM sys.structures;

CREATE VIEW sys.index_columns AS SELECT
  owner::int AS object_id, index_id, attribute::int AS column_id, ordinal::sys.tinyint AS key_ordinal,
  0::sys.bit AS is_included_column
FROM sys.structures JOIN pg_index ON indexrelid = id, unnest(indkey) WITH ORDINALITY k (attribute, ordinal);

CREATE FUNCTION sys.row_count(relation oid) RETURNS int8 STABLE LANGUAGE plpgsql AS $$
DECLARE
  counted int8;
BEGIN
  EXECUTE format('SELECT count(*) FROM %s', relation::regclass) INTO counted;
  RETURN counted;
EXCEPTION WHEN undefined_table OR syntax_error THEN  -- Dropped since the query began.
  RETURN 0;
END $$;

CREATE VIEW sys.partitions AS SELECT
  id::int8 AS partition_id, id::int8 AS hobt_id, owner::int AS object_id, index_id, 1 AS partition_number,
  sys.row_count(owner) AS rows,
  CASE WHEN note->>'compression' = 'page' THEN 2 WHEN note->>'compression' = 'row' THEN 1
    ELSE 0 END::sys.tinyint AS data_compression
FROM sys.structures;

CREATE VIEW sys.allocation_units AS
SELECT id::int8 AS allocation_unit_id, 1::sys.tinyint AS type, id::int8 AS container_id,
  pages AS total_pages, pages AS used_pages, pages AS data_pages
FROM (SELECT id, coalesce(pg_table_size(CASE WHEN index_id < 2 THEN owner ELSE id END) / 8192, 0) AS pages
      FROM sys.structures) s;

CREATE VIEW sys.sql_expression_dependencies AS SELECT
  id::int AS referencing_id, referenced::int AS referenced_id,
  sys.flag(note->'bound' = 'true') AS is_schema_bound_reference
FROM sys.relations, jsonb_array_elements_text(note->'references') referenced;

-- A table has at most one policy, which is seen only with VIEW DEFINITION on its schema.
CREATE TABLE sys.predicate_functions (name text, definition text);
CREATE VIEW sys.security_policies AS
SELECT -id::int AS object_id, (note->'policy'->>'name')::sys.sysname AS name, 1::sys.bit AS is_enabled
FROM sys.relations WHERE note ? 'policy' AND sys.permitted(relnamespace, 'VIEW DEFINITION');
CREATE VIEW sys.security_predicates AS
SELECT object_id, -object_id AS target_object_id, 0 AS predicate_type FROM sys.security_policies;

-- The physical names in `name`, `schema.name` or `database.schema.name`, last part first.
CREATE FUNCTION sys.name_parts(path text) RETURNS name[] IMMUTABLE BEGIN ATOMIC
  SELECT array_agg(sys.physical(coalesce(replace(m[1], ']]', ']'), replace(m[2], '""', '"'), nullif(m[3], ''), 'dbo'))
                   ORDER BY n DESC)
  FROM regexp_matches(path || '.', '(?:\[((?:[^]]|\]\])+)\]|"((?:[^"]|"")+)"|([^.["]*))\.', 'g')
    WITH ORDINALITY t (m, n);
END;

CREATE FUNCTION sys.object_id(path text, wanted bpchar DEFAULT NULL) RETURNS int STABLE LANGUAGE plpgsql AS $$
DECLARE
  part name[] := sys.name_parts(path);
  owner oid := to_regnamespace(coalesce(part[2], sys.physical('dbo')));
  found_id int;
  found_type bpchar;
BEGIN
  IF part[3] <> current_database() THEN RETURN NULL; END IF;
  IF part[2] = sys.physical('sys') THEN
    RETURN (SELECT oid FROM pg_class WHERE relnamespace = 'sys'::regnamespace AND sys.physical(relname) = part[1]);
  END IF;
  SELECT id, CASE relkind WHEN 'r' THEN 'U' ELSE 'V' END INTO found_id, found_type
  FROM sys.relations WHERE relname = part[1] AND relnamespace = owner;
  IF NOT FOUND THEN
    SELECT object_id, type INTO found_id, found_type FROM sys.objects
    WHERE parent_object_id <> 0 AND schema_id = owner AND sys.physical(name::text COLLATE "C") = part[1];
  END IF;
  RETURN CASE WHEN wanted IS NULL OR found_type = upper(wanted)::bpchar THEN found_id END;
END $$;

CREATE FUNCTION sys.object_property(id int, property text) RETURNS bool STABLE
RETURN (
  SELECT CASE
    WHEN property IN ('istable', 'isusertable') THEN type = 'U'
    WHEN property = 'isview' THEN type = 'V'
    WHEN property = 'tablehasforeignref' AND type = 'U' THEN EXISTS (SELECT FROM pg_constraint WHERE confrelid = id)
    WHEN property ~ '^execis(insert|update|delete)trigger$' AND type = 'TR' THEN EXISTS (
      SELECT FROM pg_trigger WHERE tgname = sys.physical(name::text COLLATE "C") || '_' || substr(property, 7, 6))
    END
  FROM sys.objects WHERE object_id = id);

CREATE FUNCTION sys.has_perms_by_name(path text, class text, permission text) RETURNS int STABLE
RETURN CASE
  WHEN class IS NULL THEN current_setting('standin.login') = sys.physical('sa')
  WHEN upper(class) = 'DATABASE' THEN sys.permitted(0, upper(permission))
    AND coalesce(sys.name_parts(path) = ARRAY[current_database()], true)
  WHEN upper(class) = 'SCHEMA' THEN to_regnamespace((sys.name_parts(path))[1]) IS NOT NULL
    AND sys.permitted(to_regnamespace((sys.name_parts(path))[1]), upper(permission))
  WHEN upper(class) = 'OBJECT' THEN sys.object_id(path) IS NOT NULL
    AND sys.permitted(sys.object_id(path), upper(permission)) END::int;

-- Application locks are advisory locks. Their names are case-sensitive and cut at 255 characters.
CREATE FUNCTION sys.applock_key(resource text) RETURNS int8 IMMUTABLE
RETURN hashtextextended(left(resource, 255) COLLATE "C", 0);

CREATE VIEW sys.applocks AS
SELECT classid::int8 << 32 | objid::int8 AS key, pid = pg_backend_pid() AS mine,
  CASE mode WHEN 'ShareLock' THEN 'Shared' ELSE 'Exclusive' END AS mode
FROM pg_locks JOIN pg_database d ON d.oid = database
WHERE locktype = 'advisory' AND granted AND datname = current_database();
