"""The same command redoes only what failed, and never skips a load that is due."""

import signal
import time
from collections.abc import Callable
from typing import Any

import pytest

from tests.e2e.sets.tables import EACH_TARGET, LARGE, QUICKEST, add, contents, create, ids, statuses
from tests.e2e.support.database import Database
from tests.e2e.support.proxy import FaultProxy, is_bulk
from tests.e2e.support.waybill import Waybill

one_route = pytest.mark.parametrize("route", QUICKEST, ids=str)
each_target = pytest.mark.parametrize("route", EACH_TARGET, ids=str)
Copy = Callable[..., Any]


@pytest.fixture
def copy(waybill: Waybill, source: Database, target: Database) -> Copy:
    """Copies a, b and c, of which b has a value that its target cannot hold."""
    for name, value in {"a": 1, "b": LARGE, "c": 3}.items():
        create(source, name, [(value,)])
    create(target, "b", id="small")
    return lambda *flags, expect=0: waybill.json("copy", source.url, "*", target.url, *flags, expect=expect)


def mend(target: Database) -> None:
    target.execute("DROP TABLE b")


@each_target
def test_only_what_failed_is_redone_and_then_all_is_afresh(
    copy: Copy, source: Database, target: Database
) -> None:
    first = copy("--replace", expect=1)
    assert statuses(first) == {"a": "published", "b": "failed", "c": "published"}
    add(source, "a", (2,))
    mend(target)
    second = copy("--replace")
    assert statuses(second) == {"a": "skipped", "b": "published", "c": "skipped"}
    assert contents(target) == {"a": [1], "b": [LARGE], "c": [3]}
    receipts = [report["waybill"]["tables"][0]["loads"][0]["receipt"] for report in (first, second)]
    assert receipts[0] == receipts[1]

    assert set(statuses(copy("--replace")).values()) == {"published"}
    assert ids(target, "a") == [1, 2]
    assert target.leftovers() == []


@one_route
def test_a_plain_copy_resumes_at_any_age_and_with_new_flags(copy: Copy, target: Database) -> None:
    copy(expect=1)
    mend(target)
    report = copy("--resume-max-age", "0s", "--rounding", "nearest")
    assert statuses(report) == {"a": "skipped", "b": "published", "c": "skipped"}
    assert all("has rows" in error for error in copy(expect=2)["result"]["errors"])


@one_route
def test_a_plain_copy_does_not_skip_rows_that_other_flags_gave(
    copy: Copy, source: Database, target: Database
) -> None:
    source.execute(*(f"ALTER TABLE {name} ADD secret int DEFAULT 7" for name in "ab"))
    copy(expect=1)
    mend(target)
    report = copy("--exclude", "secret", expect=1)
    assert statuses(report) == {"a": "failed", "b": "published", "c": "skipped"}
    assert "other excluded columns" in report["result"]["errors"][0]
    assert statuses(copy(expect=1)) == {"a": "skipped", "b": "failed", "c": "skipped"}
    target.execute("DROP TABLE a")
    assert statuses(copy("--exclude", "secret")) == {"a": "published", "b": "skipped", "c": "skipped"}
    assert target.rows("SELECT * FROM a") == [(1,)]


@pytest.mark.parametrize("route", EACH_TARGET[2:], ids=str)
def test_final_mends_one_table_and_leaves_the_others(
    copy: Copy, waybill: Waybill, source: Database, target: Database
) -> None:
    mend(target)
    source.execute("CREATE TABLE d (id Int32, tags Array(Int8)) ENGINE = ReplacingMergeTree ORDER BY id")
    summary = waybill.run("copy", source.url, "*", target.url, expect=1).stdout
    assert "2 problems:\n    - " in summary
    report = copy("--final", "--as-json", "tags")
    assert statuses(report) == {"a": "skipped", "b": "skipped", "c": "skipped", "d": "published"}


@one_route
def test_reruns_do_not_extend_the_age_of_a_replacing_set(
    copy: Copy, source: Database, target: Database
) -> None:
    copy("--replace", expect=1)
    add(source, "a", (2,))
    time.sleep(1.1)
    assert statuses(copy("--replace", expect=1))["a"] == "skipped"
    assert statuses(copy("--replace", "--resume-max-age", "1s", expect=1))["a"] == "published"
    assert ids(target, "a") == [1, 2]


@one_route
def test_a_table_is_reloaded_once_its_rows_would_differ(copy: Copy) -> None:
    copy("--replace", expect=1)
    assert statuses(copy("--replace", "--rounding", "nearest", expect=1))["a"] == "skipped"
    assert statuses(copy("--replace", "--rounding", "truncate", expect=1))["a"] == "published"


@each_target
def test_a_table_that_is_gone_is_loaded_again(copy: Copy, target: Database) -> None:
    copy(expect=1)
    target.execute("DROP TABLE a", "TRUNCATE TABLE c")
    a, _, c = copy(expect=1)["waybill"]["tables"]
    assert "since been dropped" in a["warnings"][0] and "since been emptied" in c["warnings"][0]
    assert contents(target) == {"a": [1], "b": [], "c": [3]}


@one_route
def test_a_run_id_publishes_each_table_once(copy: Copy, source: Database, target: Database) -> None:
    flags = ("--replace", "--run-id", "night", "--resume-max-age", "0s")
    copy(*flags, expect=1)
    add(source, "a", (2,))
    mend(target)
    assert statuses(copy(*flags)) == {"a": "skipped", "b": "published", "c": "skipped"}
    assert set(statuses(copy(*flags)).values()) == {"skipped"}
    target.execute("DROP TABLE c")
    assert "since been dropped" in copy(*flags, expect=1)["result"]["errors"][0]
    assert contents(target) == {"a": [1], "b": [LARGE]}


@each_target
def test_status_shows_an_unfinished_set_and_abort_forgets_it(
    copy: Copy, waybill: Waybill, target: Database
) -> None:
    copy("--replace", expect=1)
    status = waybill.json("status", target.url, "*")
    assert [table["runs"][0]["state"] for table in status["tables"]] == ["succeeded", "failed", "succeeded"]
    assert [len(unfinished["tables"]) for unfinished in status["sets"]] == [3]
    assert "sets" not in waybill.json("abort", target.url, "b")
    assert "Unfinished commands" in waybill.run("status", target.url, "b").stdout
    assert waybill.json("abort", target.url, "*")["sets"][0]["closed"]
    assert statuses(copy("--replace", expect=1))["a"] == "published"


@pytest.mark.parametrize(
    ("route", "stop"),
    [*((route, signal.SIGKILL) for route in EACH_TARGET), (QUICKEST[0], signal.SIGINT)],
    ids=str,
)
def test_a_set_that_is_stopped_is_finished_by_the_same_command(
    waybill: Waybill,
    source: Database,
    target: Database,
    new_proxy: Callable[..., FaultProxy],
    stop: signal.Signals,
) -> None:
    for name, value in {"a": 1, "b": 2, "c": 3}.items():
        create(source, name, [(value,)])
    proxy = new_proxy(target.address)
    command = ("copy", source.url, "*", proxy.url, "--parallelism", 1)
    pause = proxy.pause_before(lambda request: is_bulk(request) and "a" in target.tables())
    running = waybill.start(*command)
    pause.wait_until_reached()
    assert "the same command is running" in waybill.run(*command, expect=1).stderr
    running.send(stop)
    running.wait(expect=130 if stop == signal.SIGINT else -stop)
    proxy.cut_all()
    pause.release()

    report = waybill.json("copy", source.url, "*", target.url)
    assert statuses(report) == {"a": "skipped", "b": "published", "c": "published"}
    assert contents(target) == {"a": [1], "b": [2], "c": [3]}
