"""Which tables of a ClickHouse database a wildcard stands for."""

from tests.e2e.clickhouse.copies import UNSORTED, Copies


def test_only_tables_with_rows_of_their_own(copies: Copies) -> None:
    copies.select("SELECT toUInt64(7) AS id")
    copies.source.execute(
        f"CREATE TABLE `odd name` {UNSORTED} AS SELECT * FROM t",
        "CREATE VIEW plain_view AS SELECT * FROM t",
        f"CREATE MATERIALIZED VIEW stored_view {UNSORTED} AS SELECT * FROM t",
        "CREATE TABLE merged AS t ENGINE = Merge(currentDatabase(), '^t$')",
        "CREATE TABLE nothing AS t ENGINE = Null",
    )
    copies.jobs.waybill.run("copy", copies.source.url, f"{copies.source.database}.*", copies.target.url)
    assert copies.target.tables() == ["odd name", "t"]
    assert copies.target.rows("SELECT * FROM `odd name`, t") == [(7, 7)]
