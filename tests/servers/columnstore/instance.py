"""The folder of one ColumnStore server: its layout, its configuration and what mariadbd runs at the start."""

import contextlib
import fcntl
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from tests.servers.columnstore.engine import Engine
from tests.servers.mariadb.__main__ import SETUP

FOLDERS = (
    *("etc/columnstore", "tmp", "data/local", "data/data1/systemFiles/dbrm"),
    *("log/cpimport", "log/install", "log/trace"),
    *(f"log/data/bulk/{name}" for name in ("data/import", "job", "rollback", "tmpjob")),
)


def clear_shared_memory(engine: Engine) -> None:
    for segment in Path("/dev/shm").glob(f"{engine.segment_prefix}*"):
        segment.unlink()


@contextlib.contextmanager
def sole_instance(engine: Engine, folder: Path) -> Iterator[None]:
    """Points the build at `folder`, and removes its shared memory before and afterwards."""

    def clear() -> None:
        engine.instance.unlink(missing_ok=True)
        clear_shared_memory(engine)

    with (engine.folder / "instance.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            sys.exit(
                f"ColumnStore runs only once at a time, and is running in {engine.instance.resolve()}. "
                "Stop that server, or name it in WAYBILL_TEST_COLUMNSTORE."
            )
        clear()
        engine.instance.symlink_to(folder)
        try:
            yield
        finally:
            clear()


def lay_out(engine: Engine, port: int, password: str) -> None:
    for name in FOLDERS:
        (engine.instance / name).mkdir(parents=True, exist_ok=True)
    (engine.instance / "data/local/module").write_text("pm1\n")
    for name in ("MessageFile.txt", "ErrorMessage.txt"):
        shutil.copy(engine.source / "utils/loggingcpp" / name, engine.instance / "etc/columnstore")

    text = (engine.source / "oam/etc/Columnstore.xml").read_text()
    for old, new in engine.relocations().items():
        text = text.replace(old, new)
    config = ElementTree.fromstring(text)
    settings = {
        "SystemConfig/SystemTempFileDir": engine.instance / "tmp",
        # By default these two take three quarters of the machine's memory.
        "DBBC/NumBlocksPct": "512m",
        "HashJoin/TotalUmMemory": "2G",
        # The temporary folder may be on a file system that has no direct I/O.
        "PrimitiveServers/DirectIO": "n",
        # The engine reads the other tables of a join through a connection of its own.
        "CrossEngineSupport/Port": port,
        "CrossEngineSupport/User": "tester",
        "CrossEngineSupport/Password": password,
    }
    for path, value in settings.items():
        (element,) = config.findall(path)
        element.text = str(value)
    ElementTree.ElementTree(config).write(engine.instance / "etc/columnstore/Columnstore.xml")


def saved_extents(engine: Engine) -> Path | None:
    """What load_brm takes to restore the engine's map of its files. None for a new folder."""
    folder = engine.instance / "data/data1/systemFiles/dbrm"
    current = folder / "BRM_saves_current"
    return folder / current.read_text().strip() if current.exists() else None


def setup_sql(engine: Engine, password: str) -> str:
    """Makes the user, and the functions and catalog tables that the vendor's installer makes."""
    scripts = engine.source / "dbcon/mysql"
    installer = (scripts / "install_mcs_mysql.sh.in").read_text()
    functions = re.findall(r"^CREATE .* SONAME 'ha_columnstore\.so';\n", installer, flags=re.M)
    # The engine answers the script's DROP TABLE IF EXISTS with an error, which would end the setup.
    catalog = re.sub(r"^drop table .*", "", (scripts / "syscatalog_mysql.sql").read_text(), flags=re.M)
    return SETUP.format(password=password) + "".join(functions) + catalog
