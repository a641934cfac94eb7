"""dpone's offset table."""

import pytest

from tests.e2e.capture.follower import LOG, only_cdc

BACKEND_NAMES = {"cdc": "mssql_cdc", "change-tracking": "mssql_change_tracking"}


@pytest.fixture
def offsets(stream):
    """Gives the stream's rows of the offset table, which a run of another pipeline has made.

    The log has that run's snapshot and no checkpoint, as one of dpone's would.
    """
    stream.create()
    stream.run(*LOG, "--pipeline", "first")
    stream.target.execute(f"CREATE TABLE copy AS {stream.table}")
    stream.target.execute(f"INSERT INTO copy SELECT * FROM {stream.table}")
    stream.target.execute(f"EXCHANGE TABLES copy AND {stream.table}")
    return lambda: stream.source.rows(
        "SELECT pipeline_name, source_schema, backend, token, "
        "snapshot_complete FROM etl_state.etl_cdc_offset "
        "WHERE source_table = %s ORDER BY pipeline_name",
        stream.table,
    )


def store(stream, token):
    stream.source.rows(
        "INSERT INTO etl_state.etl_cdc_offset (pipeline_name, source_schema, source_table, backend, token, "
        "snapshot_complete) VALUES ('older', 'dbo', %s, %s, %s, 1)",
        *(stream.table, BACKEND_NAMES[stream.backend], token),
    )


def present_token(stream):
    if stream.backend == "change-tracking":
        return str(stream.source.tracking_version())
    stream.source.catch_up()
    return "0x" + stream.source.max_lsn().hex()


def test_a_pipeline_carries_on_from_the_offset_that_dpone_stored(stream, offsets):
    stream.sql("INSERT INTO {t} VALUES (3, 30)")
    store(stream, present_token(stream))
    stream.sql("INSERT INTO {t} VALUES (4, 40)")
    report = stream.run(*LOG, "--pipeline", "older")
    assert report["snapshots"] == 0
    assert [event.row for event in stream.events()] == [{"id": 4, "v": 40}]
    assert offsets()[1] == ("older", "dbo", BACKEND_NAMES[stream.backend], report["offset"], True)
    assert report["offset"] >= stream.events()[0].position


@pytest.mark.parametrize("log", ["missing", "empty"])
def test_a_new_log_starts_with_a_snapshot_whatever_offset_is_stored(stream, offsets, log):
    stream.target.execute(f"{'DROP' if log == 'missing' else 'TRUNCATE'} TABLE {stream.table}")
    report = stream.run(*LOG, "--pipeline", "first")
    assert [event.row for event in stream.events(snapshot=True)] == [{"id": 1, "v": 10}, {"id": 2, "v": 20}]
    assert stream.events() == []
    assert offsets()[0][3] == report["offset"]


def test_an_offset_that_another_log_has_moved_is_not_taken_up(stream):
    stream.create()
    stream.run(*LOG, "--pipeline", "shared")
    stream.sql("INSERT INTO {t} VALUES (3, 30)")
    stream.run("other", *LOG, "--pipeline", "shared")
    stream.run(*LOG, "--pipeline", "shared")
    assert [event.row for event in stream.events()] == [{"id": 3, "v": 30}]


@only_cdc
def test_an_offset_of_zeros_is_the_start_of_the_instance(stream, offsets):
    stream.sql("INSERT INTO {t} VALUES (3, 30)")
    store(stream, "0x" + "0" * 20)
    stream.run(*LOG, "--pipeline", "older")
    assert [event.row for event in stream.events()] == [{"id": 3, "v": 30}]


@pytest.mark.parametrize(
    ("backend", "token", "reason"),
    [
        ("cdc", "0x" + "0" * 19 + "1", "behind retention"),
        ("cdc", "0x7F" + "0" * 18, "restored"),
        ("cdc", "17", "is not an LSN"),
        ("change-tracking", "9000000000", "restored"),
        ("change-tracking", "-1", "is not a version"),
    ],
)
def test_an_offset_outside_the_log_is_never_moved(stream, offsets, token, reason):
    store(stream, token)
    assert reason in stream.failure(*LOG, "--pipeline", "older")
    assert offsets()[1][3] == token
