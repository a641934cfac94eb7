"""The three clients agree on what tests of every route rely on."""

NAME = "a `b"


def test_source_and_target_are_empty_and_apart(source, target):
    engine = " ENGINE = Memory" if source.kind == "clickhouse" else ""
    source.execute(f"CREATE TABLE {source.quote(NAME)} (n int){engine}")
    source.insert(source.quote(NAME), [(1,), (2,)])
    assert source.column(f"SELECT n FROM {source.schema}.{source.quote(NAME)} ORDER BY n") == [1, 2]
    assert (source.tables(), target.tables(), target.leftovers()) == ([NAME], [], [])
