"""Manifests and dbt profile files as editors save them, and with what word processors put in."""

import pytest

from tests.e2e.dbt.offline import ORDERS, complaints, write_offline
from tests.e2e.support.jobs import assert_says

MANIFEST = """# Größe
kind: dpone.batch.v1
description: “Orders” of the day
vars: {layer: données}
defaults:
  source: {url: "clickhouse://u@db.invalid/shop"}
  sink:
    url: mssql://u:p@db.invalid/dwh
    strategy:
      mode: partition_replace
      window:
        column: day
        start: 2026-03-04
        end: 2026-03-05T10:30:00Z
schemas:
  shop:
    tables: [orders]
naming:
  sink_dataset: '{{ layer }}'
  sink_table: kleč
"""
PROFILE = """# Größe
profiles:
  mart:
    event_times: UTC
    source:
      url: ${MSSQL}
    sink:
      url: ${CLICKHOUSE}
      table:
        schema: kleč
"""

SAVED = {
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16 and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16BE": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "tabs after colons": lambda text: text.replace(": ", ":\t").encode(),
    "letter case": lambda text: text.replace("UTC", "utc").replace("partition_r", "Partition_R").encode(),
}
DAMAGED = {
    "code page 1250": (lambda text: text.encode("cp1250"), "save the file as UTF-8"),
    "tabs": (lambda text: text.replace("\n  ", "\n\t").encode(), "spaces, not tabs"),
    "curly quotes": (lambda text: text.replace("kleč", "“kleč”").encode(), "typographic quotes"),
    "German quotes": (lambda text: text.replace("kleč", "„kleč“").encode(), "typographic quotes"),
    "around a colon": (lambda text: text.replace("kleč", "‘a: b’").encode(), "typographic quotes"),
    "no-break space": (lambda text: text.replace("kleč", "kleč\u00a0").encode(), "no-break space"),
    "capital key": (lambda text: text.replace("url:", "URL:").encode(), "did you mean 'url'"),
    "empty": (lambda _: b"", "the file is empty"),
}


@pytest.fixture
def listed(waybill, tmp_path):
    def run(content, expect=0):
        (tmp_path / "job.yaml").write_bytes(content)
        result = waybill.run("run", "job.yaml", "--list", "--format", "json", expect=expect)
        return result.stderr if expect else result.json["loads"][0]

    return run


@pytest.fixture
def checked(waybill, tmp_path):
    def run(content, expect=0):
        write_offline(tmp_path, [ORDERS])
        (tmp_path / "waybill-profiles.yml").write_bytes(content)
        return waybill.json("dbt", "check", expect=expect)

    return run


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_the_way_of_saving_changes_nothing(listed, checked, save):
    assert listed(save(MANIFEST))["target"] == "données.kleč"
    assert checked(save(PROFILE))["models"][0]["target"] == "kleč.orders"


@pytest.mark.parametrize(("save", "cause"), DAMAGED.values(), ids=DAMAGED)
def test_a_refusal_names_the_cause(listed, checked, save, cause):
    assert_says(listed(save(MANIFEST), expect=2), "job.yaml:", cause)
    assert_says(complaints(checked(save(PROFILE), expect=1)), "waybill-profiles.yml:", cause)


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("---\nprofiles: {}", "a second YAML document"),
        ("#" * 600_000, "at most 512 KiB"),
        ("    rows: 5", "it belongs at profiles.NAME.budgets.rows"),
        ("    quality: {}", "unknown key 'quality' in profiles.mart; use "),
    ],
    ids=["two documents", "size", "misplaced key", "a manifest's key"],
)
def test_a_profile_file_is_not_taken_for_a_manifest(checked, more, cause):
    said = complaints(checked((PROFILE + more).encode(), expect=1))
    assert cause in said and "manifest" not in said


def test_typographic_quotes_inside_plain_ones_belong_to_the_name(listed):
    assert listed(MANIFEST.replace("kleč", "'“a”'").encode())["target"] == "données.“a”"


@pytest.mark.parametrize(
    ("written", "cause"), [("{{\u00a0layer\u00a0}}", "no-break space"), ("{{ слой }}", "not supported")]
)
def test_a_template_that_is_not_understood_does_not_become_a_name(listed, written, cause):
    assert cause in listed(MANIFEST.replace("{{ layer }}", written).encode(), expect=2)


def test_a_time_has_many_spellings_but_the_year_comes_first(listed):
    def spelt(time):
        return MANIFEST.replace("2026-03-05T10:30:00Z", time).encode()

    for time in ("2026-03-05 10:30", "2026-3-5 10:30:00 UTC", "20260305T103000Z", "2026-03-05T16:00:00+0530"):
        assert listed(spelt(time))["window"]["end"] == "2026-03-05T10:30:00Z"
    for time in ("05/03/2026", "5.3.2026", "5 Mar 2026", "26-03-05"):
        assert_says(listed(spelt(time), expect=2), "job.yaml:14:", "year first", time)


def test_a_day_of_a_refresh_is_never_guessed(waybill, tmp_path):
    write_offline(tmp_path, [ORDERS])
    env = {"MSSQL": "mssql://u:p@db.invalid/erp", "CLICKHOUSE": "clickhouse://u@db.invalid/dwh"}
    for day in ("05/03/2026", "5.3.2026", "2026-02-30"):
        assert_says(waybill.run("dbt", "refresh", "--day", day, env=env, expect=2).stderr, "--day", day)
