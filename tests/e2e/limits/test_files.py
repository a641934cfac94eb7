"""Files and arguments that stand for far more than they hold. None gets as far as a server."""

import socket
from itertools import pairwise

import pytest

from tests.e2e.dbt.offline import ORDERS, write_offline
from tests.e2e.support.caps import run_capped
from tests.e2e.support.jobs import assert_says

WINDOW = "{mode: partition_replace, window: {column: at}}"
ALIAS_BOMB = "x-0: &a0 [a, a, a, a]\n" + "".join(
    f"x-{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 20)
)
YAML = {
    "size": ("#" * (512 * 1024 + 1), "at most 512 KiB"),
    "aliases": (ALIAS_BOMB, "aliases expanded"),
    "merge keys": (
        "x-0: &a0 {k: v}\n"
        + "".join(
            f"x-{n}: &a{n} {{l: {{<<: *a{n - 1}}}, r: *a{n - 1}, s: *a{n - 1}}}\n" for n in range(1, 30)
        ),
        "aliases expanded",
    ),
    "lists": ("a: " + "[" * 250_000 + "]" * 250_000, "nested more than 32 deep"),
    "maps": ("a: " + "{a: " * 100_000, "nested more than 32 deep"),
    "blocks": ("a:\n" + "- " * 250_000, "nested more than 32 deep"),
}


def batch(source: str, sink: str, variables: str = "{}", tables: int = 1, strategy: str = "{}") -> str:
    return f"""\
kind: dpone.batch.v1
vars: {variables}
defaults:
  description: '{{{{ a | default("") }}}}'
  source: {{url: '{source}'}}
  sink: {{url: '{sink}', strategy: {strategy}}}
schemas: {{s: {{tables: [{",".join(f"t{n}" for n in range(tables))}]}}}}
"""


def chain(link: str, last: str = "x", names: str = "abcdefg") -> str:
    """Each variable is `link`, with `@` for the next one."""
    links = [f"{name}: {link.replace('@', '{{ ' + after + ' }}')}" for name, after in pairwise(names)]
    return "{" + ", ".join([*links, f"{names[-1]}: {last}"]) + "}"


MANY_VARIABLES = "{" + ",".join(f"v{n}: 1" for n in range(20_000)) + "}"
TEMPLATES = {
    "text": (chain("'" + "@" * 100 + "'"), 1, "exceeds 8 MiB"),
    "lists": (chain("[" + "'@'," * 100 + "]"), 1, "exceeds 8 MiB"),
    "filters": ("{b: x, a: '{{ b" + f' | replace("x", "{"x" * 100}")' * 9 + " }}'}", 1, "exceeds 8 MiB"),
    "depth": (chain("[" * 25 + "'@'" + "]" * 25), 1, "nested more than 64 deep"),
    "circle": ("{a: '{{ b }}', b: '{{ a }}'}", 1, "defined by itself"),
    "keys": (
        chain("[" + "'@'," * 100 + "]", "\n  {? " + "k" * 400_000 + " : v}", "abcd"),
        1,
        "exceeds 8 MiB",
    ),
    "text in many tables": (
        "{b: " + "x" * 100_000 + ", a: '" + "{{ b }}" * 10 + "'}",
        30_000,
        "exceed 512 MiB",
    ),
    "variables in many tables": (MANY_VARIABLES, 30_000, "exceed 512 MiB"),
}


@pytest.fixture
def urls():
    """Of a port that this test holds, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield [f"{kind}://u@127.0.0.1:{held.getsockname()[1]}/db" for kind in ("clickhouse", "mssql")]


@pytest.mark.parametrize("case", YAML)
def test_a_manifest(waybill, manifest, case):
    text, phrase = YAML[case]
    assert_says(run_capped(waybill, "run", manifest(text), expect=2).stderr, "job.yaml", phrase)


@pytest.mark.parametrize("case", YAML)
def test_a_profile_file(waybill, tmp_path, case):
    text, phrase = YAML[case]
    write_offline(tmp_path, [ORDERS])
    (tmp_path / "waybill-profiles.yml").write_text(text)
    assert_says(
        run_capped(waybill, "dbt", "check", tmp_path, expect=1).output, "waybill-profiles.yml", phrase
    )


@pytest.mark.parametrize(
    ("piece", "count", "size", "phrase"),
    [
        (b"[", 1_000_000, 0, "nested more than 200"),
        (b"1,", 5_000_000, 0, "more than 64"),
        (b"", 0, 2**31 + 1, "limit is 2"),
    ],
    ids=["depth", "entry", "size"],
)
def test_a_dbt_manifest(waybill, tmp_path, piece, count, size, phrase):
    with write_offline(tmp_path, [ORDERS]).open("wb") as file:
        file.write(b'{"nodes": {"model.a.b": {"meta": [' + piece * count)
        file.truncate(size or None)
    assert_says(run_capped(waybill, "dbt", "check", tmp_path, expect=1).output, "manifest.json", phrase)


def test_a_file_without_an_end(waybill):
    assert_says(run_capped(waybill, "run", "/dev/zero", expect=2).stderr, "at most 512 KiB")


@pytest.mark.parametrize("case", TEMPLATES)
def test_templates(waybill, manifest, urls, case):
    variables, tables, phrase = TEMPLATES[case]
    path = manifest(batch(*urls, variables, tables))
    assert_says(run_capped(waybill, "run", path, expect=2).stderr, phrase)


@pytest.mark.parametrize(
    ("tables", "end", "step", "phrase"),
    [
        (1, "9999-01-01", "PT0.001S", "more than 100,000 windows"),
        (1000, "2030-01-01", "PT1H", "more than 1,000,000 windows in all tables"),
    ],
)
def test_a_backfill(waybill, manifest, urls, tables, end, step, phrase):
    path = manifest(batch(*urls, tables=tables, strategy=WINDOW))
    interval = ["--interval-start", "2020-01-01", "--interval-end", end, "--step", step]
    assert_says(run_capped(waybill, "run", path, *interval, expect=2).stderr, phrase)


def test_a_url(waybill, urls):
    assert_says(run_capped(waybill, "ping", urls[0] + "&" * 65_536, expect=2).stderr, "longer than 64 KiB")


def test_a_large_batch_is_within_the_limits(waybill, manifest, urls):
    path = manifest(batch(*urls, "{" + ",".join(f"v{n}: 1" for n in range(50)) + "}", tables=5000))
    assert_says(run_capped(waybill, "run", path, "--selector", "none", expect=2).stderr, "matches no table")
