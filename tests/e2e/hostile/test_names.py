"""Names with quotes, brackets, backticks, dots and semicolons, in every command, report and metric."""

import re

from tests.e2e.hostile.work import LOADS, LOG, REFRESH, STREAMS, each, name_in

TABLE = "a.b 'c' \"d\" `e`; [f] <i>*g*|\\"
COLUMNS = ("d.'a'[y]", 'i`d`; "--', "<b>n\\o|t_e_ {p} ? %s é")


def markup_in(page):
    prose = re.sub(r"(?ms)^(```+)sql\n.*?^\1$", "", page)
    return set(re.sub(r"\\.|(?m:^- \*\*[\w ]+:\*\*|^# )", "", prose)) & set("<>*_[]`#")


@each(*LOADS, REFRESH, soak=[*STREAMS, LOG])
def test_names_stay_names_and_are_text_in_markdown(work, waybill, tmp_path):
    work.table, work.columns = TABLE, COLUMNS
    work.begin()
    work.add("second")
    pages = [work.run("--format", "md", "--output-dir", "out").stdout, (tmp_path / "out/run.md").read_text()]
    assert work.published() == work.rows
    pages += [waybill.run(*command, "--format", "md").stdout for command in work.inspections()]
    if work.job == REFRESH:
        for command in (work.dbt("check"), work.dbt("adopt"), ["dbt", "explain", "orders", "project"]):
            pages.append(waybill.run(*command, "--format", "md").stdout)
    for page in pages:
        assert not markup_in(page), page
        for table in re.findall(r"(?m)(?:^\|.*\n)+", re.sub(r"\\.", "", page)):
            assert len({row.count("|") for row in table.splitlines()}) == 1, page


@each(LOADS[1], soak=[LOADS[0], LOADS[2]])
def test_a_difference_is_found_by_an_awkward_key(work, waybill):
    work.table, work.columns = TABLE, COLUMNS
    work.begin()
    work.add("<script>")
    key = '"' + COLUMNS[1].replace('"', '""') + '"'
    page = waybill.run("compare", *work.pair(), "--key", key, "--format", "md", expect=1).stdout
    assert "\\<script\\>" in page and not markup_in(page), page


@each(*STREAMS)
def test_a_mirror_follows_updates_and_deletes_and_its_metrics_quote_the_name(work, tmp_path):
    work.table, work.columns = TABLE, COLUMNS
    work.begin()
    work.add("second")
    table, number, note = (name_in(work.source, name) for name in (TABLE, *COLUMNS[1:]))
    work.source.execute(f"DELETE FROM {table} WHERE {number} = 0", f"UPDATE {table} SET {note} = 'changed'")
    work.run("--metrics-file", "metrics")
    assert [row[1:] for row in work.published()] == [(1, "changed")]

    text = r'"((?:[^"\\\n]|\\["\\n])*)"'
    sample = re.compile(rf"waybill_\w+\{{source={text},target={text}(?:,\w+={text})?\}} \S+")
    lines = [line for line in (tmp_path / "metrics").read_text().splitlines() if not line.startswith("#")]
    assert lines
    for line in lines:
        assert TABLE in re.sub(r"\\(.)", r"\1", sample.fullmatch(line)[1])
