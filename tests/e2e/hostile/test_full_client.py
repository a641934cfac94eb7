"""The disk of the machine that runs waybill is full."""

import json
import subprocess

import pytest

from tests.e2e.hostile.work import LOADS, LOG, REFRESH, STREAMS, each
from tests.e2e.replicate.shop import wait_until
from tests.e2e.support.jobs import assert_says
from tests.e2e.support.waybill import TIMEOUT_SECONDS, waybill_binary

NO_SPACE = "No space left on device"


def run_into_full(stream, arguments, folder):
    with open("/dev/full", "w") as full:
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: full}
        command = [waybill_binary(), *map(str, arguments)]
        return subprocess.run(command, cwd=folder, text=True, timeout=TIMEOUT_SECONDS, check=False, **streams)


@each(LOADS[2], soak=[STREAMS[0], REFRESH])
def test_a_result_that_cannot_be_printed_is_a_failure_and_the_evidence_is_kept(work, tmp_path):
    work.begin()
    work.add("second")
    result = run_into_full("stdout", [*work.arguments(), "--output-dir", "out"], tmp_path)
    assert result.returncode == 1
    assert_says(result.stderr, "standard output", NO_SPACE, "Only the report is lost")
    assert work.published() == work.rows and json.loads((tmp_path / "out/run.json").read_text())
    for command in work.inspections():
        result = run_into_full("stdout", command, tmp_path)
        assert result.returncode == 1 and NO_SPACE in result.stderr, command

    work.add("third")
    assert run_into_full("stderr", work.arguments(), tmp_path).returncode == 0
    assert work.published() == work.rows


@each(LOADS[2])
def test_the_evidence_of_a_failure_does_not_depend_on_standard_output(work, tmp_path):
    result = run_into_full("stdout", [*work.arguments(), "--output-dir", "out", "--format", "json"], tmp_path)
    assert result.returncode == 2
    assert json.loads((tmp_path / "out/run.json").read_text())["passed"] is False


@pytest.mark.parametrize("command", ["--help", "--version", "schema", "man", "completion bash"])
def test_no_text_is_cut_short_silently(tmp_path, command):
    result = run_into_full("stdout", command.split(), tmp_path)
    assert result.returncode == 1 and NO_SPACE in result.stderr


@each(LOG, soak=[LOADS[2], REFRESH])
def test_evidence_that_does_not_fit_leaves_the_earlier_files_whole(work, disk):
    flags = ["--output-dir", disk.folder / "out", "--format", "json"]
    work.begin()
    work.run(*flags)
    earlier = {path.name: path.read_text() for path in disk.folder.glob("out/*")}
    work.add("second")
    disk.fill()
    result = work.run(*flags, expect=1)
    assert_says(result.stderr, "run.json", NO_SPACE)
    assert result.json
    assert {path.name: path.read_text() for path in disk.folder.glob("out/*")} == earlier

    disk.make_room()
    assert work.run(*flags).json.keys() == json.loads((disk.folder / "out/run.json").read_text()).keys()
    assert (disk.folder / "out/run.json").read_text() != earlier["run.json"]
    assert work.published() == work.rows


@each(soak=[STREAMS[0]])
def test_a_stream_goes_on_when_its_metrics_do_not_fit(work, waybill, disk):
    metrics = disk.folder / "metrics"
    work.begin()
    running = waybill.start(*work.arguments(), "--follow", "--metrics-file", metrics)
    wait_until(metrics.exists, running)
    wait_until(lambda: disk.fill() or NO_SPACE in running.stderr_so_far, running)
    work.add("second")
    wait_until(lambda: work.published() == work.rows, running)
    assert metrics.read_text().endswith("\n")
    disk.make_room()
    wait_until(lambda: 'operation="insert"} 1' in metrics.read_text(), running)
