"""Every page's links, command lines, manifests and Python, and the pages that the code names."""

import ast
import re
import shlex
from collections.abc import Iterator

import pytest
import yaml

from tests.e2e.docs.pages import Page, all_pages
from tests.e2e.support.dbt import Model, write_project
from tests.e2e.test_help import PARSE_ERROR, helps
from tests.servers.local import CHECKOUT

PAGES = all_pages()
BLOCKS = [(page, block) for page in PAGES for block in page.blocks]
DOCUMENTS = [(page, yaml.safe_load(block.code)) for page, block in BLOCKS if block.language == "yaml"]


def command_lines() -> Iterator[str]:
    for _, block in BLOCKS:
        if block.language == "sh":
            for line in re.findall(r"^waybill .*", block.code.replace("\\\n", ""), re.MULTILINE):
                yield re.split(r" [>|] ", line)[0]


def test_every_link_resolves():
    broken = [
        f"{page}: {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in page.links
        if not file.exists() or (anchor and anchor not in Page(str(file.relative_to(CHECKOUT))).anchors)
    ]
    assert broken == []


def test_the_index_leads_to_every_page():
    listed = {file for file, _ in Page("docs/README.md").links}
    assert set(CHECKOUT.glob("docs/**/*.md")) - listed == {CHECKOUT / "docs/README.md"}


def test_every_page_that_the_code_names_exists():
    files = [CHECKOUT / "dev", CHECKOUT / "Dockerfile"] + [
        file
        for folder in ("src", "python", "tests", "examples")
        for file in (CHECKOUT / folder).rglob("*")
        if file.suffix in (".h", ".cpp", ".py", ".xml", ".yaml", ".yml", ".sql")
    ]
    named = {name for file in files for name in re.findall(r"\bdocs/[\w/-]+\.md", file.read_text())}
    assert "docs/types.md" in named
    assert [name for name in named if not (CHECKOUT / name).exists()] == []


def test_every_command_line_parses(waybill):
    lines = set(command_lines())
    assert "waybill dbt check" in lines
    for line in lines:
        # No server is named, so a command that parses stops at its first connection or file.
        words = shlex.split(re.sub(r"\S+://\S+", "UNSET_URL", line), comments=True)
        assert PARSE_ERROR not in waybill.run(*words[1:], expect=None).stderr, line


def test_every_flag_is_documented(waybill):
    documented = {flag for page in PAGES for flag in re.findall(r"--[\w-]+", page.text)}
    offered = {
        flag for _, text in helps(waybill) for flag in re.findall(r"^  (--[\w-]+)", text, re.MULTILINE)
    }
    assert "--replace" in offered
    assert offered - documented == set()


MANIFESTS = [
    pytest.param(document, id=page.name)
    for page, document in DOCUMENTS
    if document and not {"models", "profiles", "url"} & set(document)
]


@pytest.mark.parametrize("document", MANIFESTS)
def test_a_manifest_is_accepted(waybill, manifest, clickhouse, mssql, mariadb, document):
    """A part of one is completed first. Its tables are missing, which ends the plan."""
    if "kind" not in document:
        sink = {"url": "${MSSQL}"} if "source" not in document else {}
        least = {"name": "part", "source": {"url": "${CLICKHOUSE}", "table": "t"}}
        document = least | document | {"sink": sink | document.get("sink", {})}
    waybill.env |= {"CLICKHOUSE": clickhouse.url, "MSSQL": mssql.url, "MARIADB": mariadb.url}
    waybill.env |= {"AIRFLOW_CONN_SHOP": mssql.url, "AIRFLOW_CONN_ANALYTICS": clickhouse.url}
    # A manifest that is refused gives no JSON.
    assert waybill.json("plan", manifest(document), expect=None)["admitted"] is False


def test_the_profile_file_is_accepted(waybill, tmp_path, mssql, clickhouse):
    (document,) = [document for _, document in DOCUMENTS if document and "profiles" in document]
    model = Model("orders", "select id, day from dbo.raw", {"id": "int", "day": "date"}, ["id", "day"])
    project = write_project(tmp_path / "shop", [model], mssql.url, clickhouse.url)
    (project / "waybill-profiles.yml").write_text(yaml.safe_dump(document))
    assert waybill.json("dbt", "check", project)["ok"]


def test_every_python_example_is_python():
    examples = [ast.parse(block.code, page.name) for page, block in BLOCKS if block.language == "python"]
    assert examples
