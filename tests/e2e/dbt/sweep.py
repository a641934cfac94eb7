"""Injects one fault into a correction of a two-model workflow, runs it again, and checks every promise."""

from tests.e2e.dbt.shop import DAILY, DAY_1, DAY_2, ORDERS, SALES, Row, Shop
from tests.e2e.recovery.sweep import STALL_TIMEOUTS, Position, positions_of, run_with_fault
from tests.e2e.support.waybill import Result, Running

TABLES = ("orders", "daily")
OTHER_DAY: dict[str, list[Row]] = {"orders": SALES[2:], "daily": [(DAY_2, 70)]}


class RefreshSweep:
    """Each trial is the next revision of DAY_1: it updates every row, and inserts one."""

    def __init__(self, shop: Shop) -> None:
        self._shop = shop
        self._proxies = {"source": shop.source, "target": shop.target}
        self._revision = 1
        self._amount = 100
        self._write_project(None)
        shop.run("adopt")
        shop.run("refresh", "--from", str(DAY_1), "--to", str(DAY_2))
        self._reset()
        result = self._start().wait()
        self.seconds = result.seconds
        self.positions = positions_of(self._proxies)
        self._check(result)

    def inject(self, kind: str, position: Position) -> bool:
        """False if the refresh did not make the request this time."""
        for timeout in STALL_TIMEOUTS if kind == "stall" else (None,):
            self._reset()
            self._write_project(timeout)
            result, reached = run_with_fault(self._proxies[position.server], kind, position, self._start)
            self._write_project(None)
            self._check(result)
            if reached:
                return True
        return False

    def assert_nothing_is_left(self) -> None:
        """A fault may leave a stage to the next refresh, but no longer."""
        self._reset()
        self._check(self._start().wait())
        assert self._shop.stages() == []
        assert self._stored("state", "runs", "is_closed = 0") == []

    def _write_project(self, timeout: str | None) -> None:
        self._shop.write(
            [ORDERS, DAILY],
            timeout,
            lock_timeout=timeout or "60s",
            retention={"generations": "0s", "images": "0s"},
        )

    def _start(self) -> Running:
        return self._shop.start("refresh", "--day", str(DAY_1), "--run-id", f"night {self._revision}")

    def _change_source(self) -> dict[str, list[Row]]:
        """Gives what a run of the models would now make of the two tables."""
        self._amount += 1
        self._shop.mssql.execute(f"UPDATE sales SET amount = {self._amount} WHERE day = '{DAY_1}'")
        day = [row for row in self._shop.merged("sales") if row[0] == DAY_1]
        return {
            "orders": day + OTHER_DAY["orders"],
            "daily": [(DAY_1, self._amount * len(day)), *OTHER_DAY["daily"]],
        }

    def _reset(self) -> None:
        shop = self._shop
        shop.heal()
        self._revision += 1
        self._old = {table: shop.published(table) for table in TABLES}
        self._generations = [shop.generation(table) for table in TABLES]
        shop.mssql.insert("sales", [(DAY_1, 100 + self._revision, "new", 0)])
        self._new = self._change_source()

    def _check(self, result: Result) -> None:
        shop = self._shop
        shop.heal()
        assert result.code in (0, 1, 3, -9), result
        for table in TABLES:
            whole = (self._new[table],) if result.code == 0 else (self._old[table], self._new[table])
            assert shop.published(table) in whole, result
            assert shop.merged(table) in whole, result
        if self._stored("state", "dbt_summaries", f"run_id = 'night {self._revision}'") == [("COMPLETE",)]:
            assert [shop.published(table) for table in TABLES] == list(self._new.values()), result

        expected = self._new if result.code == 0 else self._rerun()
        for table in TABLES:
            shop.assert_holds(expected[table], table)
        complete = f"state = 'COMPLETE' AND revision >= {self._revision}"
        assert self._stored("revision", "dbt_attempts", complete) == [(self._revision,)] * 2
        assert (
            self._stored("revision", "dbt_checkpoints", f"event_day = '{DAY_1}'") == [(self._revision,)] * 2
        )
        assert self._stored("state", "dbt_summaries", "state <> 'COMPLETE'") == []
        assert self._stored("state", "dbt_attempts", "is_open = 1 OR outcome = 'COMMIT_UNKNOWN'") == []
        self._check_garbage()

    def _rerun(self) -> dict[str, list[Row]]:
        """The source changes first, so that a model which is run again shows."""
        later = self._change_source()
        run = f"relation_table = 'orders' AND revision = {self._revision} AND state <> 'FAILED_PRE_COMMIT'"
        earlier = self._stored("attempt_key", "dbt_attempts", run)
        was_merged = self._shop.merged() == self._new["orders"]
        self._start().wait()
        # A COMMIT that was on its way may still have arrived.
        is_resumed = earlier == self._stored("attempt_key", "dbt_attempts", run)
        assert is_resumed or not was_merged
        return self._new if is_resumed else later

    def _check_garbage(self) -> None:
        shop = self._shop
        receipts = "is_done = 1 AND id IN ('{}', '{}')".format(*self._generations)
        if shop.images() or len(self._stored("id", "dbt_deletions", receipts)) < len(TABLES):
            shop.run("gc")
        assert len(self._stored("id", "dbt_deletions", receipts)) == len(TABLES)
        assert [shop.table_of(generation) for generation in self._generations] == [None, None]
        assert shop.images() == []

    def _stored(self, column: str, table: str, condition: str) -> list[Row]:
        return self._shop.mssql.rows(f"SELECT {column} FROM waybill.{table} WHERE {condition}")
