-- The catalog views that give an object's T-SQL.

CREATE VIEW sys.sql_modules AS SELECT
  id::int AS object_id,
  (CASE WHEN sys.permitted(id, 'VIEW DEFINITION') THEN note->>'definition' END)::sys."nvarchar(max)" AS definition
FROM sys.relations WHERE relkind = 'v';

-- The text of a formula is not kept, so it reads as hidden.
CREATE VIEW sys.computed_columns AS
SELECT *, NULL::sys."nvarchar(max)" AS definition FROM sys.columns WHERE is_computed = 1;

-- Nor is that of a predicate.
CREATE OR REPLACE VIEW sys.security_predicates AS SELECT
  object_id, -object_id AS target_object_id, 0 AS predicate_type, NULL::sys."nvarchar(max)" AS predicate_definition
FROM sys.security_policies;
