"""Whatever fails when, each change is applied once, and the checkpoint describes what readers see."""

from itertools import count

import pytest

from tests.e2e.mirror.streams import KINDS, attaches_stage, shows_rows
from tests.e2e.support.proxy import Cut

# A change that is applied twice shows in these. The others run with --soak.
QUICK_KINDS = ["keyless mirror", "partitioned log"]
ALL_KINDS = [kind if kind in QUICK_KINDS else pytest.param(kind, marks=pytest.mark.soak) for kind in KINDS]


def change(stream, number):
    stream.source.execute(
        "BEGIN",
        f"UPDATE t SET part = (part + 1) % 3, note = 'change {number}' WHERE id < 4",
        f"INSERT INTO t VALUES ({100 + number}, 1, 'new')",
        "COMMIT",
    )


def stores_checkpoint(request):
    return request.sql.startswith("INSERT INTO waybill.checkpoints")


def kill_at(stream, pause, *options):
    """Whatever the proxy holds is lost."""
    running = stream.start(*options, url=stream.proxy.url)
    pause.wait_until_reached()
    running.kill()
    stream.proxy.reset()


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_a_kill_around_the_step_that_shows_a_batch(stream, kind):
    stream.create(kind)
    stream.run()
    numbers = count()
    for pause_at, lands in [(stream.proxy.pause_before, False), (stream.proxy.pause_after, True)]:
        rows, offset = stream.rows(), stream.offset()
        change(stream, next(numbers))
        kill_at(stream, pause_at(shows_rows))
        assert stream.rows() == (stream.source_rows() if lands else rows)
        assert (stream.offset() != offset) == lands

        change(stream, next(numbers))
        stream.run()
        assert stream.rows() == stream.source_rows()
    assert stream.hidden("retired") == []


@pytest.mark.parametrize("kind", ["keyless mirror", "log"])
def test_an_insert_that_is_cut_short_adds_nothing(stream, kind):
    stream.create(kind)
    stream.run()
    change(stream, 0)
    pause = stream.proxy.pause_before(shows_rows)
    running = stream.start(url=stream.proxy.url)
    pause.wait_until_reached()
    pause.release(Cut(after_bytes=len(stream.proxy.requests[-1].message.raw) - 20))
    running.wait()
    assert stream.rows() == stream.source_rows()


@pytest.mark.parametrize("kind", ["mirror", "log"])
def test_a_refused_insert_leaves_the_checkpoint(stream, kind):
    stream.create(kind)
    stream.run()
    (table,) = stream.hidden("rows") or ["t"]
    rows, offset = stream.rows(), stream.offset()
    change(stream, 0)
    stream.target.execute(f"ALTER TABLE {table} ADD CONSTRAINT closed CHECK 0")
    assert "closed" in stream.run(expect=1).output
    assert (stream.rows(), stream.offset()) == (rows, offset)

    stream.target.execute(f"ALTER TABLE {table} DROP CONSTRAINT closed")
    stream.run()
    assert stream.rows() == stream.source_rows()


@pytest.mark.parametrize("kind", ALL_KINDS)
@pytest.mark.parametrize("step", [shows_rows, stores_checkpoint])
def test_what_a_dead_run_had_sent_does_nothing_when_it_arrives_late(stream, kind, step):
    stream.create(kind)
    stream.run()
    change(stream, 0)
    pause = stream.proxy.pause_before(step)
    running = stream.start(url=stream.proxy.url)
    pause.wait_until_reached()
    late = next(request for request in stream.proxy.requests if step(request))
    running.kill()
    stream.proxy.reset()

    change(stream, 1)
    stream.run()
    offset = stream.offset()
    assert "UNKNOWN_TABLE" in stream.deliver(late)
    assert (stream.rows(), stream.offset()) == (stream.source_rows(), offset)


@pytest.mark.parametrize("kind", ["partitioned mirror", "partitioned log"])
def test_an_attach_that_a_crash_of_the_server_cut_short_is_completed(stream, kind):
    stream.create(kind)
    stream.run()
    change(stream, 0)
    kill_at(stream, stream.proxy.pause_before(attaches_stage))
    (stage,), (table,) = stream.hidden("stage"), stream.hidden("rows") or ["t"]
    stream.target.execute(f"ALTER TABLE {table} ATTACH PARTITION 1 FROM {stage}")
    assert stream.rows() != stream.source_rows()

    stream.run()
    assert stream.rows() == stream.source_rows()


@pytest.mark.parametrize("kind", ["mirror", "log"])
@pytest.mark.parametrize("step", ["load", "before switch", "after switch"])
def test_a_killed_snapshot_lands_once_and_leaves_nothing_behind(stream, kind, step):
    def switches(request):
        return attaches_stage(request) if kind == "log" else request.sql.endswith("`.`t`")

    stream.create(kind)
    pause_at = stream.proxy.pause_before if step == "before switch" else stream.proxy.pause_after
    kill_at(stream, pause_at((lambda request: request.kind == "bulk") if step == "load" else switches))
    assert (stream.offset() is not None) == (step == "after switch")

    assert stream.run().json["tables"][0]["snapshots"] == (step != "after switch")
    assert stream.rows() == stream.source_rows()
    assert len(stream.target.rows("SHOW TABLES")) == (3 if kind == "mirror" else 2)
    assert stream.target.leftovers() == []


def test_a_late_switch_does_not_bring_an_old_snapshot_back(stream):
    def exchanges(request):
        return request.sql.startswith("EXCHANGE") and request.sql.endswith("`.`t`")

    stream.create()
    stream.run()
    pause = stream.proxy.pause_before(exchanges)
    running = stream.start("--resnapshot", url=stream.proxy.url)
    pause.wait_until_reached()
    late = next(filter(exchanges, stream.proxy.requests))
    running.kill()
    stream.proxy.reset()

    change(stream, 0)
    assert stream.run().json["tables"][0]["snapshots"] == 0
    assert "UNKNOWN_TABLE" in stream.deliver(late)
    assert stream.rows() == stream.source_rows()


def test_a_new_run_waits_for_a_statement_that_has_begun(stream):
    stream.create("keyless mirror")
    stream.run()
    (generation,) = stream.hidden("rows")
    stream.target.execute(f"ALTER TABLE {generation} ADD CONSTRAINT slow CHECK sleepEachRow(0.2) + id >= 0")
    change(stream, 0)
    running = stream.start()
    inserting = f"SELECT 1 FROM system.processes WHERE query LIKE 'INSERT INTO `{stream.target.schema}`%'"
    while running.is_running and not stream.target.rows(inserting):
        pass
    running.kill()

    stream.run()
    assert stream.target.rows(inserting) == []
    assert stream.rows() == stream.source_rows()
