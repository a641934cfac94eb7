"""A seeded random workload, while waybill is killed and its connections are cut."""

import random
import signal
import threading

import pytest

from tests.e2e.capture.follower import wait_until
from tests.e2e.support.proxy import Cut

KEYS = 12


class Workload:
    """Changes a table, and keeps in `rows` and `changes` what it must hold and what happened to it."""

    def __init__(self, stream, chance):
        self.stream, self.chance = stream, chance
        self.rows = {}
        self.changes = []
        self.stamp = 0

    def commit(self):
        self.stream.transaction(*(self.statement() for _ in range(self.chance.randint(1, 4))))

    def statement(self):
        key, other = self.chance.sample(range(KEYS), 2)
        self.stamp += 1
        if key not in self.rows:
            self.put("insert", key, self.stamp)
            return f"INSERT INTO {{t}} VALUES ({key}, {self.stamp})"
        choice = self.chance.random()
        if choice < 0.5:
            self.put("update", key, self.stamp)
            return f"UPDATE {{t}} SET v = {self.stamp} WHERE id = {key}"
        self.changes.append(("delete", key, self.rows.pop(key)))
        if choice < 0.7 or other in self.rows:
            return f"DELETE FROM {{t}} WHERE id = {key}"
        self.put("insert", other, self.stamp)
        return f"UPDATE {{t}} SET id = {other}, v = {self.stamp} WHERE id = {key}"

    def put(self, operation, key, value):
        self.rows[key] = value
        self.changes.append((operation, key, value))


def strike(chance, kill, proxy):
    """Kills waybill or cuts its connection, just before or just after one of its next requests."""
    remaining = iter(range(chance.randint(0, 30), -1, -1))
    moment = chance.choice(["before", "after"])
    # The tests' ClickHouse can abort on a request that ends within its first line.
    cut = Cut(chance.choice([0, 20]) if moment == "after" else 0)
    kills, struck = chance.random() < 0.5, threading.Event()

    def hook(_request):
        if next(remaining, None) != 0:
            return None
        if kills:
            kill()
        struck.set()
        return cut

    setattr(proxy, moment, hook)
    return struck


@pytest.mark.parametrize("mode", ["mirror", "log"])
@pytest.mark.parametrize("seed", [1, *(pytest.param(n, marks=pytest.mark.soak) for n in (2, 3))])
def test_every_change_arrives_exactly_once(stream, mode, seed, soak):
    chance = random.Random(f"{stream.backend} {mode} {seed}")
    workload = Workload(stream, chance)
    stream.create(rows="")
    flags = ("--mode", mode, "--batch-rows", 3)
    # A log must have no change in its snapshot. A mirror's snapshot is struck too, given enough faults.
    if mode == "log" or not soak:
        stream.run(*flags)
    proxies = [stream.through_proxy(), stream.new_proxy(stream.target.address)]
    stream.target_url = proxies[1].url

    follow = (*flags, "--follow", "--poll-interval", "10ms")
    running = stream.start(*follow)
    for _ in range(40 if soak else 4):
        proxy = chance.choice(proxies)
        struck = strike(chance, lambda: running.process.kill(), proxy)  # noqa: B023 - whichever runs then

        def is_struck(struck=struck):
            nonlocal running
            if not running.is_running:
                # A run that cannot reach its servers at the start gives up.
                result = running.wait(expect=None)
                assert result.code == -signal.SIGKILL or "connection" in result.stderr, result
                running = stream.start(*follow)
            workload.commit()
            return struck.is_set()

        wait_until(is_struck)
        proxy.before = proxy.after = None
    running.kill()
    stream.run(*flags)
    # Had every fault come before the end of a snapshot, no change would have been streamed.
    for _ in range(10):
        workload.commit()
    assert stream.run(*flags)["snapshots"] == 0

    assert dict(stream.source_rows()) == workload.rows
    if mode == "mirror":
        assert stream.mirror() == stream.source_rows()
        return
    events = stream.events()
    assert len({(event.position, event.row["id"], event.sequence) for event in events}) == len(events)
    logged = [(event.operation, event.row["id"], event.row["v"]) for event in events]
    if stream.backend == "cdc":
        assert logged == workload.changes
        return
    # Change Tracking gives net changes, so values may be passed over. None comes twice, and they add up.
    values = [(key, value) for operation, key, value in logged if operation != "delete"]
    assert len(set(values)) == len(values)
    assert len({(event.position, event.row["id"]) for event in events}) == len(events)
    assert set(values) <= {(key, value) for _, key, value in workload.changes}
    last = {key: (operation, value) for operation, key, value in logged}
    assert {key: value for key, (operation, value) in last.items() if operation != "delete"} == workload.rows
