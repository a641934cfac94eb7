"""Tables that cannot be followed rightly, and the T-SQL that waybill prints and never runs."""

import pytest

from tests.e2e.capture.follower import LOG, only_cdc, only_tracking


def printed_sql(output):
    return [line.strip() for line in output.splitlines() if line.startswith("      ")]


def test_the_printed_statements_enable_capture(stream, own_source):
    stream.sql("CREATE TABLE {t} (id int PRIMARY KEY)")
    output = stream.failure()
    assert "is not enabled" in output
    assert own_source.rows("SELECT is_cdc_enabled FROM sys.databases WHERE name = DB_NAME()") == [(False,)]
    assert own_source.scalar("SELECT CHANGE_TRACKING_CURRENT_VERSION()") is None
    assert not stream.has_mirror()

    own_source.execute(*filter(None, printed_sql(output)[0].split(";")))
    assert (
        stream.waybill.json(
            "plan", own_source.url, stream.table, stream.target.url, "--backend", stream.backend
        )["tables"][0]["problems"]
        == []
    )


@only_cdc
def test_an_instance_that_does_not_exist_is_named(stream):
    stream.create()
    output = stream.failure("--capture-instance", "misspelt")
    assert f"has no capture instance misspelt; it has {stream.instance}" in output


@only_cdc
@pytest.mark.parametrize(
    ("column", "reason"),
    [("odd AS id * 2", "computed"), ("odd varchar(9) COLLATE Cyrillic_General_CI_AS", "another code page")],
)
def test_a_column_that_cdc_does_not_capture_truly_must_be_excluded(stream, column, reason):
    stream.create(f"id int PRIMARY KEY, {column}", "")
    output = stream.failure()
    assert "column odd" in output
    assert reason in output

    stream.run("--exclude", "odd")
    stream.sql("INSERT INTO {t} (id) VALUES (4)")
    stream.run("--exclude", "odd")
    assert stream.mirror() == [(4,)]


@only_cdc
def test_a_table_without_a_key_can_only_be_logged(stream):
    stream.create("id int, v int")
    assert "unique key" in stream.failure()
    stream.run(*LOG, "--key", "id")
    assert len(stream.events(snapshot=True)) == 2


@only_tracking
def test_a_key_that_ignores_accents_cannot_be_mirrored(stream):
    stream.create("k nvarchar(9) COLLATE Latin1_General_CI_AI PRIMARY KEY", "")
    assert "use --backend cdc" in stream.failure()


@only_tracking
def test_a_log_cannot_have_a_key_that_deletes_lack(stream):
    stream.create()
    assert "only by its primary key" in stream.failure(*LOG, "--key", "v")


@only_tracking
def test_tracking_without_snapshot_isolation_needs_a_lock(stream, own_source):
    stream.create()
    own_source.execute(f"ALTER DATABASE {own_source.database} SET ALLOW_SNAPSHOT_ISOLATION OFF")
    assert "SET ALLOW_SNAPSHOT_ISOLATION ON" in stream.failure()
    stream.run("--lock-source")
    stream.sql("UPDATE {t} SET id = 3 WHERE id = 1")
    stream.run("--lock-source")
    assert stream.mirror() == [(2, 20), (3, 10)]


def hide_rows(stream):
    stream.sql(
        "CREATE FUNCTION dbo.{t}_shows(@id int) RETURNS TABLE WITH SCHEMABINDING "
        "AS RETURN SELECT 1 AS ok WHERE @id = 1",
        "CREATE SECURITY POLICY {t}_policy ADD FILTER PREDICATE dbo.{t}_shows(id) ON dbo.{t}",
    )


def test_row_level_security_stops_a_snapshot(stream):
    stream.create()
    hide_rows(stream)
    assert "security policy" in stream.failure()
    assert not stream.has_mirror()


@only_tracking
def test_rows_that_a_later_policy_hides_are_not_taken_for_deleted(stream):
    stream.create()
    stream.run()
    stream.sql("UPDATE {t} SET v = 0")
    hide_rows(stream)
    assert "security policy" in stream.failure()
    assert stream.mirror() == [(1, 10), (2, 20)]


def test_a_plain_login_needs_only_the_printed_grants_and_never_gets_masked_values(stream, own_source):
    stream.create("id int PRIMARY KEY, v int MASKED WITH (FUNCTION = 'default()')")
    with own_source.new_login() as (user, session):
        stream.sql(f"GRANT UNMASK TO {user}")
        stream.address = session.address
        stream.sql(f"GRANT SELECT ON {{t}} TO {user}", f"GRANT VIEW DATABASE STATE TO {user}")
        own_source.execute(*printed_sql(stream.failure()))
        stream.run()
        stream.sql("UPDATE {t} SET v = 11 WHERE id = 1")
        stream.run()
        stream.sql(
            f"REVOKE UNMASK FROM {user}",
            "UPDATE {t} SET v = 12 WHERE id = 1",
        )
        assert "GRANT UNMASK" in stream.failure()
    assert stream.mirror() == [(1, 11), (2, 20)]
