"""Builds ColumnStore, which Debian leaves out of its MariaDB packages but keeps in their source.

Only the engine is built. Its plugin loads into the installed mariadbd, so it is built for that very version.
"""

import fcntl
import hashlib
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

IN_TREE = "storage/columnstore/columnstore"

TARGETS = (
    *("columnstore", "workernode", "controllernode", "PrimProc", "WriteEngineServer", "ExeMgr", "DMLProc"),
    *(
        "DDLProc",
        "dbbuilder",
        "save_brm",
        "load_brm",
        "cpimport",
        "cpimport.bin",
        "viewtablelock",
        "cleartablelock",
    ),
)
UNUSED_ENGINES = ("ROCKSDB", "MROONGA", "SPIDER", "CONNECT", "OQGRAPH", "SPHINX", "S3", "INNOBASE")
CMAKE_OPTIONS = (
    # The plugin uses the server's classes, whose layout depends on these two. They are Debian's settings.
    "-DCMAKE_BUILD_TYPE=RelWithDebInfo",
    "-DWITH_WSREP=ON",
    "-DCMAKE_C_FLAGS_RELWITHDEBINFO=-O0 -w -DNDEBUG",
    "-DCMAKE_CXX_FLAGS_RELWITHDEBINFO=-O1 -w -DNDEBUG",
    "-DPLUGIN_COLUMNSTORE=YES",
    "-DMYSQL_MAINTAINER_MODE=OFF",
    "-DSECURITY_HARDENED=OFF",
    "-DUPDATE_SUBMODULES=OFF",
    "-DWITH_UNIT_TESTS=OFF",
    *(f"-DWITH_{library}=system" for library in ("SSL", "PCRE", "LIBFMT", "ZLIB")),
    *(f"-DPLUGIN_{engine}=NO" for engine in UNUSED_ENGINES),
)
# Most of the compiler's time would go into parsing these again and again.
PRECOMPILED_HEADERS = """\
foreach(target funcexp execplan joblist windowfunction regr PrimProc)
  target_precompile_headers(${target} PRIVATE utils/rowgroup/rowgroup.h)
endforeach()
foreach(target brm writeengine we_bulk WriteEngineServer cpimport ddlpackageproc dmlpackageproc dmlpackage)
  target_precompile_headers(${target} PRIVATE dbcon/execplan/calpontsystemcatalog.h)
endforeach()
set_source_files_properties(tools/passwd/secrets.cpp primitives/primproc/logger.cpp
  TARGET_DIRECTORY joblist PrimProc PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
"""


@dataclass(frozen=True)
class Engine:
    """A build, which runs where it was made."""

    folder: Path

    @property
    def source(self) -> Path:
        return self.folder / "source" / IN_TREE

    @property
    def programs(self) -> Path:
        return self.folder / "build" / IN_TREE / "bin"

    @property
    def plugin(self) -> Path:
        return self.folder / "build/storage/columnstore/ha_columnstore.so"

    @property
    def instance(self) -> Path:
        """A link to the running server's folder. The engine's paths are compiled in, and lead through it."""
        return self.folder / "instance"

    @property
    def segment_prefix(self) -> str:
        """Starts the names of its shared memory, which no other ColumnStore on the machine has."""
        return f"waybill-columnstore-{hashlib.sha256(bytes(self.folder)).hexdigest()[:8]}-"

    def relocations(self) -> dict[str, str]:
        return {
            "/var/lib/columnstore": f"{self.instance}/data",
            "/var/log/mariadb/columnstore": f"{self.instance}/log",
        }


def run(*command: str | Path, cwd: Path, check: bool = True) -> None:
    """Keeps stdout free for the export lines of `./dev up`."""
    subprocess.run(command, cwd=cwd, check=check, stdout=sys.stderr)


def download_source(version: str, folder: Path) -> Path:
    """Asks the system's own package sources, through a private copy of their list."""
    for name in ("sources", "lists/partial", "cache"):
        (folder / name).mkdir(parents=True)
    for listing in (*Path("/etc/apt").glob("sources.list"), *Path("/etc/apt/sources.list.d").glob("*")):
        text = re.sub(r"^(Types:\s*)?deb(?=\s)(\s+deb-src)?", r"\1deb-src", listing.read_text(), flags=re.M)
        (folder / "sources" / listing.name).write_text(text)
    apt = [
        *("apt-get", "-qq", "-oDir::Etc::SourceList=/dev/null", f"-oDir::Etc::SourceParts={folder}/sources"),
        *(f"-oDir::State::Lists={folder}/lists", f"-oDir::Cache={folder}/cache"),
    ]
    # One source without source packages fails the update, though another has ours.
    run(*apt, "update", cwd=folder, check=False)
    run(*apt, "source", "--download-only", f"mariadb={version}", cwd=folder, check=False)
    for description in folder.glob("*.dsc"):
        run("dpkg-source", "--no-copy", "--extract", description, "source", cwd=folder)
        return folder / "source"
    sys.exit(f"apt has no source of the installed MariaDB, {version}. Upgrade mariadb-server, and try again.")


def patch(source: Path, engine: Engine) -> None:
    def replace(old: str, new: str, *names: str) -> None:
        for name in names:
            text = (source / name).read_bytes()
            if old.encode() not in text:
                sys.exit(f"This version of ColumnStore has no {old} in {name}. Adapt {__file__} to it.")
            (source / name).write_bytes(text.replace(old.encode(), new.encode()))

    # The daemons take orders without a login, and would do so on every interface.
    replace("= INADDR_ANY", "= htonl(INADDR_LOOPBACK)", "utils/messageqcpp/messagequeue.cpp")

    # They would exit where the hard limit on open files is lower.
    daemons = ("exemgr/main.cpp", "primitives/primproc/primproc.cpp", "writeengine/server/we_server.cpp")
    replace("rlim.rlim_max = 65536", "rlim.rlim_max", *daemons)
    replace("rlim.rlim_cur != 65536", "rlim.rlim_cur != rlim.rlim_max", *daemons)

    # Nothing is kept in the system's folders, or shared with a ColumnStore that is installed there.
    replace('"/etc")', f'"{engine.instance}/etc")', "CMakeLists.txt")
    for old, new in engine.relocations().items():
        replace(old, new, "CMakeLists.txt")
    replace(
        "/var/lib/columnstore",
        f"{engine.instance}/data",
        "dbcon/execplan/clientrotator.cpp",
        "oam/oamcpp/liboamcpp.cpp",
        "oam/oamcpp/oamcache.cpp",
        "utils/common/statistics.h",
        "writeengine/redistribute/we_redistributecontrol.cpp",
    )
    replace("MCS-shm-", engine.segment_prefix, "versioning/BRM/shmkeys.cpp")
    replace('string(MCSBINDIR) + "/" + "cpimport', '"cpimport', "writeengine/splitter/we_cmdargs.cpp")
    replace("LOG_PID | LOG_CONS", "LOG_PID | LOG_PERROR", "utils/loggingcpp/messagelog.cpp")

    # PrimProc crashes if it does not find the index of character sets.
    replace("= SHAREDIR;", f'= "{engine.folder}/source/sql/share";', "../../../mysys/charset.c")

    with (source / "CMakeLists.txt").open("a") as lists:
        lists.write(PRECOMPILED_HEADERS)


def build_engine() -> Engine:
    """Returns the build in the user's cache, and makes it first if need be. An interrupted one resumes."""
    query = ["dpkg-query", "--show", "--showformat=${source:Version}", "mariadb-server-core"]
    version = subprocess.check_output(query, text=True)
    release = version.rpartition(":")[2].partition("-")[0]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "waybill"
    engine = Engine(cache / f"columnstore-{release}")
    folder = engine.folder
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "build.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (folder / "complete").exists() and (engine.programs / "load_brm").exists():
            return engine
        print(f"Building ColumnStore for MariaDB {release} in {folder}", file=sys.stderr)
        if not (folder / "source").exists():
            with tempfile.TemporaryDirectory(dir=folder) as download:
                source = download_source(version, Path(download))
                patch(source / IN_TREE, engine)
                source.rename(folder / "source")
        cmake = ["cmake", "-Ssource", "-Bbuild", "-GNinja", "-Wno-dev", "--log-level=WARNING"]
        run(*cmake, *CMAKE_OPTIONS, cwd=folder)
        run("nice", "ninja", "-Cbuild", f"-j{len(os.sched_getaffinity(0))}", *TARGETS, cwd=folder)
        (folder / "complete").touch()
    return engine
