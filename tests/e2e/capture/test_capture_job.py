"""CDC lags behind the log, so a run must know how far its job has got."""

from tests.e2e.capture.follower import only_cdc, wait_until


def polls(proxy):
    return sum("GETDATE()" in sql for sql in proxy.statements())


@only_cdc
def test_a_run_waits_for_every_commit_before_it(stream, own_source):
    stream.create()
    stream.run()
    own_source.stop_job()
    stream.sql("UPDATE {t} SET v = 11 WHERE id = 1", "UPDATE {t} SET v = 21 WHERE id = 2")
    proxy = stream.through_proxy()
    running = stream.start()
    wait_until(lambda: polls(proxy) >= 2)
    own_source.scan(transactions=1)
    seen = polls(proxy)
    wait_until(lambda: polls(proxy) >= seen + 2 or not running.is_running)
    assert running.is_running
    own_source.start_job()
    running.wait()
    assert stream.mirror() == [(1, 11), (2, 21)]


@only_cdc
def test_without_a_view_of_the_scans_a_later_commit_ends_the_wait(stream, own_source):
    stream.create()
    stream.run()
    with own_source.new_login() as (user, session):
        stream.sql(f"GRANT SELECT ON {{t}} TO {user}", f"GRANT SELECT ON SCHEMA::cdc TO {user}")
        stream.address = session.address
        proxy = stream.through_proxy()
        own_source.stop_job()
        stream.sql("UPDATE {t} SET v = 11 WHERE id = 1")
        running = stream.start()
        wait_until(lambda: polls(proxy) >= 3)
        stream.sql("WAITFOR DELAY '00:00:00.02'", "UPDATE {t} SET v = 21 WHERE id = 2")
        own_source.start_job()
        assert "GRANT VIEW DATABASE STATE" in running.wait().stderr
    assert stream.mirror() == [(1, 11), (2, 21)]


@only_cdc
def test_a_job_that_does_not_run_is_reported_and_not_started(stream, own_source):
    stream.create()
    stream.run()
    own_source.stop_job()
    stream.sql("UPDATE {t} SET v = 11 WHERE id = 1")
    stream.address = stream.address.with_options(timeout="5")
    for output in (stream.failure(), stream.failure("--follow"), stream.status(expect=1)["problems"][0]):
        assert "is not running" in output
        assert "EXEC sys.sp_cdc_start_job" in output
    assert own_source.scalar(f"SELECT COUNT(*) FROM cdc.{stream.instance}_CT") == 0


def test_status_gives_the_lag_and_the_time_left(stream):
    retention = {"cdc": 3, "change-tracking": 2}[stream.backend] * 86400  # The server's defaults.
    stream.create()
    stream.run()
    assert stream.status()["lag_seconds"] == 0
    stream.sql("UPDATE {t} SET v = 11 WHERE id = 1", "WAITFOR DELAY '00:00:00.3'")
    if stream.backend == "cdc":
        stream.source.catch_up()
    status = stream.status()
    assert 0.29 <= status["lag_seconds"] < 600
    assert retention - 600 < status["retention_left_seconds"] <= retention - 0.29
