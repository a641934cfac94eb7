"""A stream stops wherever a change could be missed, and --resnapshot puts it right."""

import re

import pytest

from tests.e2e.capture.follower import only_cdc, only_tracking, reads_changes, wait_until

FIRST_ROWS = [(1, 10), (2, 20)]


def stops_and_recovers(stream, reason, rows=FIRST_ROWS):
    output = stream.failure()
    assert reason in output
    assert "--resnapshot" in output
    assert reason in stream.status(expect=1)["problems"][0]
    assert stream.mirror() == rows
    stream.run("--resnapshot")
    assert stream.mirror() == stream.source_rows()


def clean_up(stream):
    """Removes all changes but one that is made now."""
    stream.source.catch_up()
    stream.sql("WAITFOR DELAY '00:00:00.02'", "UPDATE {t} SET v = v + 1 WHERE id = 2")
    stream.source.clean_up(stream.instance)


@only_cdc
def test_an_offset_behind_retention(stream):
    stream.create()
    stream.run()
    stream.sql("UPDATE {t} SET v = 11 WHERE id = 1")
    clean_up(stream)
    stops_and_recovers(stream, "behind retention")


@pytest.mark.soak
@only_tracking
def test_a_version_behind_retention(stream, own_source):
    stream.create()
    own_source.execute(
        f"ALTER DATABASE {own_source.database} SET CHANGE_TRACKING (CHANGE_RETENTION = 1 MINUTES)"
    )
    stream.run()
    stream.sql(
        "UPDATE {t} SET v = 11 WHERE id = 1", "UPDATE {t} SET v = 21 WHERE id = 2", "WAITFOR DELAY '00:01:01'"
    )

    def is_cleaned_up():
        stream.sql("EXEC sys.sp_flush_CT_internal_table_on_demand '{t}'")
        return own_source.scalar("SELECT CHANGE_TRACKING_MIN_VALID_VERSION(OBJECT_ID(%s))", stream.table) > 0

    wait_until(is_cleaned_up, seconds=2400)  # Microsoft's server notes what has expired every half hour.
    stops_and_recovers(stream, "behind retention")


@only_cdc
def test_an_idle_table_moves_on_with_the_log_and_so_outlasts_retention(stream):
    stream.create()
    stream.sql("CREATE TABLE {t}_busy (id int PRIMARY KEY)")
    stream.source.enable_cdc(f"{stream.table}_busy")
    first = stream.run()["offset"]
    stream.sql("INSERT INTO {t}_busy VALUES (1)")
    moved = stream.run()["offset"]
    assert moved > first
    stream.source.clean_up(stream.instance, bytes.fromhex(moved[2:]))
    stream.sql("DELETE FROM {t} WHERE id = 1")
    assert stream.run()["snapshots"] == 0
    assert stream.mirror() == [(2, 20)]


@only_cdc
def test_cleanup_between_the_check_and_the_read(stream):
    stream.create()
    stream.run()
    stream.sql("UPDATE {t} SET v = 11 WHERE id = 1")
    pause = stream.through_proxy().pause_before(reads_changes)
    running = stream.start()
    pause.wait_until_reached()
    clean_up(stream)
    pause.release()
    assert "behind retention" in running.wait(expect=1).output
    assert stream.mirror() == FIRST_ROWS


def test_changes_that_are_lost_during_the_snapshot(stream):
    stream.create()
    pause = stream.through_proxy().pause_after(
        lambda request: bool(re.search(r"SELECT \[id\], \[v\] FROM", request.sql))
    )
    running = stream.start()
    pause.wait_until_reached()
    stream.sql("UPDATE {t} SET v = 11 WHERE id = 1")
    clean_up(stream) if stream.backend == "cdc" else stream.source.expire_tracking(stream.table)
    pause.release()
    assert "--resnapshot" in running.wait(expect=1).output
    assert not stream.has_mirror()


@only_tracking
@pytest.mark.parametrize("loss", ["truncate", "expire"])
def test_tracked_changes_that_go_between_the_check_and_the_read(stream, loss):
    stream.create()
    stream.run()
    stream.sql("UPDATE {t} SET v = 11 WHERE id = 1")
    # Once the transaction has read the table, its lock may keep these out.
    pause = stream.through_proxy().pause_before(lambda request: "BEGIN TRANSACTION" in request.sql)
    running = stream.start()
    pause.wait_until_reached()
    stream.sql("TRUNCATE TABLE {t}") if loss == "truncate" else stream.source.expire_tracking(stream.table)
    pause.release()
    assert "--resnapshot" in running.wait(expect=1).output
    assert stream.mirror() == FIRST_ROWS


@only_tracking
@pytest.mark.parametrize("afterwards", [[], ["INSERT INTO {t} VALUES (3, 30)"]], ids=["empty", "refilled"])
def test_truncate(stream, afterwards):
    stream.create()
    stream.run()
    stream.sql("TRUNCATE TABLE {t}", *afterwards)
    stops_and_recovers(stream, "truncated")


@only_tracking
def test_version_0_is_an_offset_and_deleting_every_row_is_no_truncate(stream, own_source):
    stream.create()
    assert stream.run()["offset"] == str(own_source.tracking_version()) == "0"
    stream.sql("DELETE FROM {t}", "INSERT INTO {t} VALUES (3, 30)")
    report = stream.run()
    assert (report["start_offset"], report["snapshots"]) == ("0", 0)
    assert stream.mirror() == [(3, 30)]


def test_capture_that_was_disabled_for_a_while(stream):
    stream.create()
    stream.run()
    stream.disable()
    stream.sql("UPDATE {t} SET v = 11 WHERE id = 1")
    assert "is not enabled" in stream.failure()
    stream.enable()
    stops_and_recovers(stream, "disabled and enabled again")


@pytest.mark.parametrize("later_commits", [0, 12], ids=["behind", "ahead"])
def test_a_restored_database(stream, own_source, later_commits):
    stream.create()
    own_source.back_up()
    stream.run()
    stream.sql("UPDATE {t} SET v = 11 WHERE id = 1", "UPDATE {t} SET v = 12 WHERE id = 1")
    stream.run()
    own_source.restore()
    stream.sql(*["UPDATE {t} SET v = v + 1 WHERE id = 2"] * later_commits)
    stops_and_recovers(stream, "restored", [(1, 12), (2, 20)])
