"""The tools that waybill is measured beside."""

from bench.peers import dlt, dpone, freebcp, ingestr, scripts, sling
from bench.peers.job import EVERY_ROUTE, EXTRACTS, LOAD, Peer

PEERS = {
    "mssql-python": Peer("mssql-python", [LOAD], scripts.mssql_python),
    "connectorx": Peer("connectorx", EXTRACTS, scripts.connectorx),
    "freebcp": Peer("spool and freebcp", [LOAD], freebcp.run),
    "ingestr": Peer("ingestr", EVERY_ROUTE, ingestr.run),
    "sling": Peer("Sling", EVERY_ROUTE, sling.run, loads_in_bulk=False),
    "dlt": Peer("dlt", [LOAD, *EXTRACTS], dlt.run, loads_in_bulk=False),
    "dpone": Peer("dpone", [LOAD, *EXTRACTS], dpone.run),
}
