"""`waybill replicate`, `plan` and `status` without a manifest."""

import json
from pathlib import Path

import pytest

from tests.e2e.replicate.shop import create, rows
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.waybill import Waybill


def test_a_first_run_copies_and_the_next_goes_on(
    waybill: Waybill, mariadb: MariaDb, clickhouse: ClickHouse, tmp_path: Path
) -> None:
    create(mariadb, "orders")
    stream = (mariadb.url, "orders", clickhouse.url, "copy")
    (plan,) = waybill.json("plan", *stream)["tables"]
    assert (plan["offset"], plan["problems"]) == (None, [])
    assert [column["target_type"] for column in plan["columns"]] == ["Int32", "Nullable(String)"]
    assert "starts with a snapshot" in waybill.run("plan", *stream).stdout
    assert clickhouse.column("SHOW TABLES") == []

    (first,) = waybill.json("replicate", *stream)["tables"]
    assert first.items() >= {
        "source": f"{mariadb.database}.orders", "target": f"{clickhouse.database}.copy", "key": ["id"],
        "state": "caught_up", "start_offset": None, "snapshots": 1, "snapshot_rows": 2, "failure": None,
    }.items()  # fmt: skip
    mariadb.execute(
        "INSERT INTO orders VALUES (3, 'three'), (4, 'four'), (5, 'five')",
        "UPDATE orders SET note = NULL WHERE id < 3",
        "DELETE FROM orders WHERE id = 4",
    )
    result = waybill.run("replicate", *stream, "--output-dir", tmp_path / "out")
    (second,) = json.loads((tmp_path / "out/run.json").read_text())["tables"]
    assert [second[name] for name in ("snapshots", "inserts", "updates", "deletes")] == [0, 3, 2, 1]
    assert second["start_offset"] == first["offset"]
    assert "caught up" in result.stdout
    assert result.stderr == ""
    assert rows(clickhouse, "copy") == [(1, None), (2, None), (3, "three"), (5, "five")]

    (status,) = waybill.json("status", *stream)["tables"]
    assert (status["offset"], status["owner"], status["problems"]) == (second["offset"], None, [])
    assert status["lag_seconds"] >= 0
    assert second["offset"] in waybill.run("status", *stream).stdout
    assert waybill.json("replicate", *stream, "--resnapshot")["tables"][0]["snapshot_rows"] == 4


def test_a_wildcard_takes_later_tables_and_columns_with_the_same_flags(
    waybill: Waybill, mariadb: MariaDb, clickhouse: ClickHouse
) -> None:
    create(mariadb, "t_a", "other")
    mariadb.execute("CREATE TABLE t_b (id int PRIMARY KEY)")
    command = ("replicate", mariadb.url, "t_*", clickhouse.url, "--exclude", "note")
    waybill.run(*command)
    create(mariadb, "t_c", "another")
    mariadb.execute("ALTER TABLE t_b ADD note text", "INSERT INTO t_b VALUES (7, 'private')")
    waybill.run(*command)
    shown = [name for name in clickhouse.column("SHOW TABLES") if not name.startswith("_waybill_")]
    assert {name: rows(clickhouse, name) for name in shown} == {
        "t_a": [(1,), (2,)], "t_b": [(7,)], "t_c": [(1,), (2,)],
    }  # fmt: skip


def test_a_refused_table_does_not_hold_up_the_others(
    waybill: Waybill, mariadb: MariaDb, clickhouse: ClickHouse
) -> None:
    create(mariadb, "good", "taken")
    clickhouse.execute("CREATE TABLE taken ENGINE = MergeTree ORDER BY id AS SELECT 9 AS id")
    stream = (mariadb.url, "good,taken,missing", clickhouse.url)
    assert not waybill.json("plan", *stream, expect=2)["admitted"]
    good, missing, taken = waybill.json("replicate", *stream, expect=2)["tables"]
    assert (good["state"], missing["state"], taken["state"]) == ("caught_up", "failed", "failed")
    assert "has no table" in missing["failure"]
    assert rows(clickhouse, "good") == rows(mariadb, "good")
    assert rows(clickhouse, "taken") == [(9,)]


def test_a_value_that_does_not_fit_fails_the_run(
    waybill: Waybill, mariadb: MariaDb, clickhouse: ClickHouse
) -> None:
    mariadb.execute("SET sql_mode = ''", "CREATE TABLE days (id int PRIMARY KEY, day date)")
    command = ("replicate", mariadb.url, "days", clickhouse.url)
    waybill.run(*command)
    mariadb.execute("INSERT INTO days VALUES (1, '0000-00-00')")
    assert "--zero-dates" in waybill.run(*command, expect=1).stderr
    waybill.run(*command, "--zero-dates", "null")
    assert rows(clickhouse, "days") == [(1, None)]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("MARIA a HOUSE --key id", "--key goes with --mode log only"),
        ("MARIA a HOUSE --backend cdc", "binary log"),
        ("MARIA a HOUSE --capture-instance x", "backend cdc only"),
        ("MARIA a HOUSE --batch-rows 0", "--batch-rows"),
        ("MARIA a HOUSE --poll-interval soon", "--poll-interval must be a duration"),
        ("MARIA a HOUSE --exclude notte", "notte"),
        ("MARIA a HOUSE --mode log --order-by id", "fixed design"),
        ("MARIA a HOUSE --mode log --key nothing", "nothing"),
        ("MARIA a,b HOUSE one", "'schema.*' or left out"),
        ("MARIA a,OTHER.a HOUSE", "would both go into"),
        ("MARIA a-b,a_b HOUSE log --mode log", "under one stream id"),
        ("MARIA z* HOUSE", "matches no table"),
        ("MARIA a MARIA", "onto itself"),
        ("MARIA a MARIA b --mode log", "in ClickHouse only"),
        ("HOUSE a MARIA", "not from ClickHouse"),
        ("MARIA a HOUSE --metrics-address 9464", "must be HOST:PORT"),
        ("MARIA a HOUSE --metrics-file missing/folder.prom", "--metrics-file"),
    ],
)
def test_refusals(
    waybill: Waybill, mariadb: MariaDb, clickhouse: ClickHouse, arguments: str, complaint: str
) -> None:
    create(mariadb, "a")
    env = {"MARIA": mariadb.url, "HOUSE": clickhouse.url}
    assert complaint in waybill.run("replicate", *arguments.split(), env=env, expect=2).stderr
    assert clickhouse.column("SHOW TABLES") == []
    assert mariadb.tables() == ["a"]
