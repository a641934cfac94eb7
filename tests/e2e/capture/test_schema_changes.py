"""ALTER TABLE on a table that is followed."""

import signal

import pytest

from tests.e2e.capture.follower import LOG, only_cdc, only_tracking, wait_until


def test_wider_types_are_followed(stream):
    stream.create("id int PRIMARY KEY, v int NOT NULL, s varchar(2)", "(1, 10, 'a')")
    stream.run()
    stream.sql(
        "INSERT INTO {t} VALUES (2, 20, 'b')",
        "ALTER TABLE {t} ALTER COLUMN v bigint NULL",
        "ALTER TABLE {t} ALTER COLUMN s nvarchar(3)",
        "ALTER TABLE {t} ALTER COLUMN s nvarchar(9)",
        "INSERT INTO {t} VALUES (3, 5000000000, N'жжжжж'), (4, NULL, NULL)",
    )
    stream.run("--batch-rows", 1)
    assert stream.mirror() == [(1, 10, "a"), (2, 20, "b"), (3, 5000000000, "жжжжж"), (4, None, None)]


@only_cdc
def test_changes_may_have_null_in_a_column_that_no_longer_takes_it(stream):
    stream.create()
    stream.run()
    stream.sql(
        "INSERT INTO {t} VALUES (3, NULL)",
        "UPDATE {t} SET v = 30 WHERE id = 3",
        "ALTER TABLE {t} ALTER COLUMN v int NOT NULL",
    )
    stream.run()
    assert stream.mirror() == [(1, 10), (2, 20), (3, 30)]


ROUNDING = "ALTER TABLE {t} ALTER COLUMN v decimal(9, 1)"
LOSSES = {
    "rounded": [ROUNDING],
    "dropped": ["ALTER TABLE {t} DROP COLUMN v"],
    "added again": ["ALTER TABLE {t} DROP COLUMN v", "ALTER TABLE {t} ADD v decimal(9, 2)"],
    "undone": [ROUNDING, "ALTER TABLE {t} /* back */ ALTER COLUMN [v] decimal(9,2) NULL"],
}


@pytest.mark.parametrize(
    ("backend", "loss"),
    [("cdc", loss) for loss in LOSSES] + [("change-tracking", loss) for loss in LOSSES if loss != "undone"],
)
def test_a_lossy_change_stops_the_stream_before_anything_after_it(stream, loss):
    stream.create("id int PRIMARY KEY, n int, v decimal(9, 2)", "(1, 0, 1.25)")
    stream.run()
    stream.sql(*LOSSES[loss], "UPDATE {t} SET n = 1")
    output = stream.failure()
    assert "column v" in output
    assert "--resnapshot" in output
    assert stream.mirror("n, toString(v)") == [(0, "1.25")]
    stream.run("--resnapshot")
    assert stream.mirror("id, n") == [(1, 1)]


@only_cdc
def test_a_log_gets_every_change_before_a_column_was_dropped(stream):
    stream.create()
    stream.run(*LOG)
    stream.sql(
        "INSERT INTO {t} VALUES (3, 30)", "ALTER TABLE {t} DROP COLUMN v", "INSERT INTO {t} VALUES (4)"
    )
    assert "column v was dropped" in stream.failure(*LOG)
    assert [event.row for event in stream.events()] == [{"id": 3, "v": 30}]


@only_tracking
def test_a_tracked_table_gets_its_new_column_filled_in(stream):
    stream.create()
    stream.run()
    stream.sql("ALTER TABLE {t} ADD w int NOT NULL DEFAULT 7")
    stream.run()
    assert stream.mirror() == [(1, 10, 7), (2, 20, 7)]


@only_cdc
def test_a_running_mirror_asks_for_a_second_instance_and_switches_to_it(stream):
    stream.create()
    stream.run()
    running = stream.start("--follow", "--poll-interval", "50ms")
    stream.sql("ALTER TABLE {t} ADD w int NOT NULL DEFAULT 7", "INSERT INTO {t} VALUES (3, 30, 8)")
    running.wait_for_stderr(f"@capture_instance = N'{stream.instance}_2'")
    wait_until(lambda: stream.mirror() == [(1, 10), (2, 20), (3, 30)])
    stream.source.enable_cdc(stream.table, instance=f"{stream.instance}_2")
    wait_until(lambda: stream.mirror() == [(1, 10, 7), (2, 20, 7), (3, 30, 8)])
    stream.source.disable_cdc(stream.table, instance=stream.instance)
    stream.sql("UPDATE {t} SET w = 9 WHERE id = 1")
    wait_until(lambda: (1, 10, 9) in stream.mirror())
    running.send(signal.SIGTERM)
    running.wait()


@only_cdc
def test_a_log_drains_the_old_instance_up_to_the_start_of_the_new(stream):
    stream.create(rows="")
    stream.run(*LOG)
    stream.sql("ALTER TABLE {t} ADD w int", "INSERT INTO {t} VALUES (1, 10, 100)")
    stream.source.enable_cdc(stream.table, instance=f"{stream.instance}_2")
    stream.sql("INSERT INTO {t} VALUES (2, 20, 200)")
    stream.run(*LOG)
    assert [event.row for event in stream.events()] == [{"id": 1, "v": 10}, {"id": 2, "v": 20, "w": 200}]
    assert {"id": 1, "v": 10, "w": 100} in [event.row for event in stream.events(snapshot=True)]
