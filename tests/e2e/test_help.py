"""Help, completion and the man page, for every command that the help lists."""

import re
import shlex
import subprocess
from collections.abc import Iterator

from tests.e2e.support.waybill import Waybill

PARSE_ERROR = "see `waybill --help`"
COMPLETIONS = {
    "waybill co": {"copy", "compare", "completion"},
    "waybill ops ": {"cdc-runtime-run"},
    "waybill ops cdc-runtime-run --pipel": {"--pipeline-name"},
    "waybill copy CH status MSSQL --repl": {"--replace"},
    "waybill copy CH t MSSQL --replace --verify ": {"content", "count"},
    "waybill plan job.yaml --format j": {"json"},
    "waybill completion ": {"bash", "zsh", "fish"},
}


def helps(waybill: Waybill, *command: str) -> Iterator[tuple[list[str], str]]:
    """The command and all below it, each with its help."""
    text = waybill.run(*command, "--help").stdout
    yield ["waybill", *command], text
    for name in re.findall(r"^  (\S+)", text.partition("Subcommands:")[2].partition("Example:")[0], re.M):
        yield from helps(waybill, *command, name)


def test_every_command_has_examples_that_parse(waybill: Waybill) -> None:
    commands = list(helps(waybill))
    assert ["waybill", "ops", "cdc-runtime-run"] in [command for command, _ in commands]
    waybill.env["HOME"] = str(waybill.folder)
    for command, text in commands:
        examples = text.partition("Example:\n")[2].replace("\\\n", "").strip().splitlines()
        assert examples, command
        for example in examples:
            # No server is named, so a command that parses stops at its first connection or file.
            words = shlex.split(re.sub(r"\S+://\S+", "UNSET_URL", re.split(r" [>|] ", example)[0]))
            assert words[: len(command)] == command
            assert PARSE_ERROR not in waybill.run(*words[1:], expect=None).stderr, example
            assert PARSE_ERROR in waybill.run(*words[1:], "--no-such-option", expect=2).stderr


def test_the_man_page_has_every_command_and_option(waybill: Waybill) -> None:
    sections = waybill.run("man").stdout.replace("\\-", "-").replace("\\&", "").split(".SS ")
    for command, text in helps(waybill):
        if "Subcommands:" not in text:
            (section,) = [one for one in sections if one.split()[: len(command)] == command]
            assert set(re.findall(r"^\.B (--\S+)", section, re.M)) == set(
                re.findall(r"^  (--[\w-]+)", text, re.M)
            )


def test_bash_completes_commands_options_and_choices(waybill: Waybill) -> None:
    script = waybill.run("completion", "bash").stdout
    call = """
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _waybill waybill "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}"
    """
    for line, expected in COMPLETIONS.items():
        offered = subprocess.check_output(["bash", "-c", script + call, "bash", *line.split(" ")], text=True)
        assert set(offered.split()) == expected, line
