"""The real zsh, fish and mandoc read what waybill prints for them. tests/e2e/test_help.py has bash."""

import re
from pathlib import Path

from tests.e2e.support.waybill import Waybill
from tests.e2e.test_help import COMPLETIONS
from tests.packages.debian_root import output_of

# zsh completes only at a terminal. This one prints each match that is offered, and then leaves.
ZSH_SETUP = """
fpath=({folder} $fpath); autoload compinit; compinit -u -D
compadd() {{
  local -a hits
  [[ ${{@[1,(i)(-|--)]}} == *-[OAD]\\ * ]] || builtin compadd -O hits "$@"
  (( $#hits )) && print -l -- ${{^hits}}-offered >>{folder}/offered
  builtin compadd "$@"
}}
comppostfuncs=(exit)
"""
ZSH_DRIVER = """
zmodload zsh/zpty; zpty shell zsh -fi
zpty -w shell "source $1"; zpty -w -n shell "$2"$'\\t'
while zpty -r shell; do :; done
"""


def test_zsh(waybill: Waybill, tmp_path: Path) -> None:
    (tmp_path / "_waybill").write_text(waybill.run("completion", "zsh").stdout)
    (tmp_path / "setup").write_text(ZSH_SETUP.format(folder=tmp_path))
    for line, expected in COMPLETIONS.items():
        (tmp_path / "offered").write_text("")
        output_of("timeout", "60", "zsh", "-fc", ZSH_DRIVER, "driver", tmp_path / "setup", line)
        assert set(re.findall(r"(\S+)-offered", (tmp_path / "offered").read_text())) == expected, line


def test_fish(waybill: Waybill, tmp_path: Path) -> None:
    script = tmp_path / "waybill.fish"
    script.write_text(waybill.run("completion", "fish").stdout)
    for line, expected in COMPLETIONS.items():
        offered = output_of("fish", "--no-config", "-c", f"source {script}; complete -C '{line}'")
        assert {entry.split("\t")[0] for entry in offered.splitlines()} == expected, line


def test_the_man_page_is_well_formed(waybill: Waybill, tmp_path: Path) -> None:
    page = tmp_path / "waybill.1"
    page.write_text(waybill.run("man").stdout)
    findings = output_of("sh", "-c", f"mandoc -T lint -W warning {page} | grep -v 'missing date' || true")
    assert findings == ""
    shown = output_of("mandoc", "-T", "ascii", page)
    assert "waybill replicate MSSQL 'sales.*' CLICKHOUSE --follow" in shown
