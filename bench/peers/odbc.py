"""Microsoft's ODBC driver, as its package mssql-python-odbc carries it."""

from importlib.metadata import distribution
from pathlib import Path

from tests.e2e.support.address import Address

DRIVER = "ODBC Driver 18 for SQL Server"


def connection_string(server: Address) -> str:
    password = server.password.replace("}", "}}")
    login = f"Database={server.database};UID={server.user};PWD={{{password}}}"
    # Without a packet size, mssql-python's bulk copy panics on Babelfish.
    wire = "PacketSize=16384;Encrypt=no;TrustServerCertificate=yes"
    return f"Server={server.host},{server.port};{login};{wire}"


def register_driver(folder: Path) -> dict[str, str]:
    """Returns the variables under which pyodbc finds the driver."""
    libraries = distribution("mssql-python-odbc").locate_file(
        "mssql_python_odbc/libs/linux/debian_ubuntu/x86_64/lib"
    )
    (library,) = Path(str(libraries)).glob("libmsodbcsql-*")
    (folder / "odbcinst.ini").write_text(f"[{DRIVER}]\nDriver={library}\n")
    return {"ODBCSYSINI": str(folder)}
