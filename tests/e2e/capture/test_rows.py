"""Which rows and values the changes of a table leave in its mirror and its log."""

import re

import pytest

from tests.e2e.capture.follower import LOG, only_cdc, only_tracking, reads_changes, wait_until


def test_the_last_change_of_a_key_wins_and_keys_may_move(stream):
    stream.create(rows="(1, 10), (2, 20), (3, 30), (7, 70), (8, 80)")
    stream.run()
    stream.transaction(*(f"UPDATE {{t}} SET v = {v} WHERE id = 7" for v in (73, 71, 72)))
    # CDC has each as a delete and an insert with one sequence value.
    stream.sql("UPDATE {t} SET id = id + 1 WHERE id <= 3", "UPDATE {t} SET id = 15 - id WHERE id >= 7")
    stream.transaction("INSERT INTO {t} VALUES (20, 1)", "DELETE FROM {t} WHERE id = 20")
    stream.transaction("DELETE FROM {t} WHERE id = 2", "INSERT INTO {t} VALUES (2, NULL)")
    assert stream.run()["snapshots"] == 0
    assert stream.mirror() == [(2, None), (3, 20), (4, 30), (7, 80), (8, 72)]


@pytest.mark.parametrize("key", ["varchar(9)", "nvarchar(9)"])
def test_a_key_that_changes_only_its_case_or_trailing_spaces_stays_one_row(stream, key):
    stream.create(
        f"k {key} COLLATE SQL_Latin1_General_CP1_CI_AS, n int, v int, PRIMARY KEY (k, n)",
        "('abc', 1, 1), ('pad', 1, 2), ('gone', 1, 3), ('e', 1, 4), (N'é', 1, 5)",
    )
    stream.run()
    stream.sql(
        "UPDATE {t} SET k = 'ABC' WHERE v = 1",
        "UPDATE {t} SET k = 'pad  ' WHERE v = 2",
        "UPDATE {t} SET k = 'Gone' WHERE v = 3",
        "DELETE FROM {t} WHERE v = 3",
        "UPDATE {t} SET k = N'É' WHERE v = 5",
    )
    stream.run()
    assert stream.mirror() == [("ABC", 1, 1), ("e", 1, 4), ("pad  ", 1, 2), ("É", 1, 5)]


WIDE_A = "\N{FULLWIDTH LATIN SMALL LETTER A}"


@only_tracking
@pytest.mark.parametrize("then", [[], ["DELETE FROM {t} WHERE v = 1"]], ids=["kept", "deleted"])
def test_a_key_that_gets_another_spelling_of_the_same_leaves_no_old_row(stream, then):
    stream.create("k nvarchar(9) COLLATE Latin1_General_CI_AS PRIMARY KEY, v int", f"(N'{WIDE_A}', 1)")
    stream.run()
    stream.sql("INSERT INTO {t} VALUES ('b', 2)")
    assert stream.run()["snapshots"] == 0
    stream.sql("UPDATE {t} SET k = 'a' WHERE v = 1", *then)
    stream.run()
    assert stream.mirror() == ([("b", 2)] if then else [("a", 1), ("b", 2)])


@only_tracking
def test_a_running_mirror_notices_such_a_spelling(stream):
    stream.create("k nvarchar(9) COLLATE Latin1_General_CI_AS PRIMARY KEY, v int", "('a', 1)")
    stream.run()
    stream.start("--follow", "--poll-interval", "20ms")
    for key, value in ((WIDE_A, 2), ("a", 3)):
        stream.sql(f"UPDATE {{t}} SET k = N'{key}', v = {value}")
        wait_until(lambda row=(key, value): stream.mirror() == [row], seconds=40)


@only_tracking
def test_keys_that_a_case_sensitive_collation_tells_apart_stay_apart(stream):
    stream.create("k nvarchar(9) COLLATE Latin1_General_100_BIN2 PRIMARY KEY, v int", "('a', 1), ('A', 2)")
    stream.run()
    stream.sql("UPDATE {t} SET k = 'a ', v = 3 WHERE v = 1", "INSERT INTO {t} VALUES ('b', 4), ('B', 5)")
    stream.run()
    assert stream.mirror() == [("A", 2), ("B", 5), ("a ", 3), ("b", 4)]


@only_tracking
def test_a_binary_key_is_followed_as_the_server_compares_it(stream):
    stream.create("k varbinary(4) PRIMARY KEY, v int", "(0x01, 1), (0x02, 2)")
    stream.run()
    stream.sql("UPDATE {t} SET k = 0x0100 WHERE v = 1", "DELETE FROM {t} WHERE v = 2")
    stream.run()
    assert stream.mirror("hex(k), v") == [("0100", 1)]


# The large columns have their bits in the second byte of the update mask.
LARGE = (
    "id int PRIMARY KEY, v int, a int, b int, c int, d int, e int, f int, "
    "note nvarchar(max), body text, n ntext, picture image"
)


def test_an_update_keeps_the_large_values_that_it_does_not_touch(stream):
    stream.create(
        LARGE,
        "(1, 0, 0, 0, 0, 0, 0, 0, N'ж', 'body', N'né', 0x00ff), (2, 0, 0, 0, 0, 0, 0, 0, 'x', 'y', "
        "'z', 0x01)",
    )
    stream.run()
    stream.sql("UPDATE {t} SET v = 1", "DELETE FROM {t} WHERE id = 2")
    stream.run()
    assert stream.mirror("v, note, body, n, hex(picture)") == [(1, "ж", "body", "né", "00FF")]


@only_cdc
def test_a_before_image_has_the_large_values_that_did_not_change(stream):
    stream.create(LARGE, "(1, 0, 0, 0, 0, 0, 0, 0, NULL, 'body', NULL, NULL)")
    stream.run(*LOG)
    stream.sql("UPDATE {t} SET note = 'first'", "UPDATE {t} SET v = 1", "UPDATE {t} SET note = 'second'")
    stream.run(*LOG)
    images = [(event.before["note"], event.before["body"], event.row["note"]) for event in stream.events()]
    assert images == [(None, "body", "first"), ("first", "body", "first"), ("first", "body", "second")]


@only_cdc
def test_batches_end_with_a_transaction_and_read_only_their_own_changes(stream):
    stream.create(rows="")
    stream.run(*LOG)
    for first in (0, 10, 20):
        stream.transaction(*(f"INSERT INTO {{t}} VALUES ({first + n}, 0)" for n in range(3)))
    proxy = stream.through_proxy()
    assert stream.run(*LOG, "--batch-rows", 2)["batches"] == 3
    assert sum(map(reads_changes, proxy.requests)) == 3

    events = stream.events()
    assert [event.row["id"] for event in events] == [0, 1, 2, 10, 11, 12, 20, 21, 22]
    assert [int(event.sequence, 16) for event in events] == [1, 2, 3] * 3
    commits = stream.source.column(f"SELECT [__$start_lsn] FROM cdc.{stream.instance}_CT ORDER BY id")
    assert [event.position for event in events] == ["0x" + bytes(lsn).hex() for lsn in commits]


@only_tracking
def test_no_row_limit_loses_a_tracked_change(stream):
    stream.create(rows="")
    stream.run(*LOG)
    versions = []
    for n in range(5):
        stream.sql(f"INSERT INTO {{t}} VALUES ({n}, 0)")
        versions.append(str(stream.source.tracking_version()))
    assert stream.run(*LOG, "--batch-rows", 2)["offset"] == versions[-1]
    assert [(event.row["id"], event.position) for event in stream.events()] == list(enumerate(versions))


@only_cdc
def test_updates_that_span_many_blocks_keep_their_own_before_images(stream):
    stream.create("id int PRIMARY KEY, v int, pad varchar(3001)", "")
    rows = ", ".join(f"({n}, {n}, '{'x' * (2000 + n)}')" for n in range(400))
    stream.sql(f"INSERT INTO {{t}} VALUES {rows}")
    stream.run(*LOG)
    stream.sql("UPDATE {t} SET v = -v - 1")
    assert stream.run(*LOG, "--batch-rows", 10)["batches"] == 1
    seen = sorted((e.row["id"], e.before["v"], len(e.before["pad"]), e.row["v"]) for e in stream.events())
    assert seen == [(n, n, 2000 + n, -n - 1) for n in range(400)]


def test_keys_that_move_during_the_snapshot_end_up_once(stream):
    stream.create(rows="(1, 10), (2, 20), (3, 30)")
    proxy = stream.through_proxy()

    def scans(request):
        return bool(re.search(rf"SELECT \[id\], \[v\] FROM \[dbo\].\[{stream.table}\]", request.sql))

    before, after = proxy.pause_before(scans), proxy.pause_after(scans)
    running = stream.start("--batch-rows", 1)
    before.wait_until_reached()
    # The scan sees these, and then they come again.
    stream.sql(
        "UPDATE {t} SET id = id + 1", "UPDATE {t} SET v = 0 WHERE id = 2", "UPDATE {t} SET id = id + 1"
    )
    before.release()
    after.wait_until_reached()
    stream.sql("UPDATE {t} SET id = 1 WHERE id = 5")
    after.release()
    running.wait()
    assert stream.mirror() == [(1, 30), (3, 0), (4, 20)]
    assert sum(map(reads_changes, proxy.requests)) == 1, "readers could see rows go back in time"
