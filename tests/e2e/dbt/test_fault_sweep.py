"""After any one fault each table is wholly old or wholly new, and one rerun completes the workflow, once."""

import random

import pytest

from tests.e2e.dbt.shop import Shop
from tests.e2e.dbt.sweep import RefreshSweep
from tests.e2e.recovery.sweep import KINDS
from tests.e2e.recovery.test_fault_sweep import Record, inject_all, writes

SHARDS = 12


def test_a_share_of_the_faults(shop: Shop, record_property: Record) -> None:
    sweep = RefreshSweep(shop)
    pick = random.Random(0).choice
    inject_all(sweep, [(kind, pick(writes(sweep))) for kind in ("cut", "kill", "kill")], record_property)
    sweep.assert_nothing_is_left()


@pytest.mark.soak
@pytest.mark.parametrize("shard", range(SHARDS))
def test_every_request(shop: Shop, record_property: Record, shard: int) -> None:
    """Kills the refresh after each request, and has another kind of fault before or after it."""
    sweep = RefreshSweep(shop)
    faults = []
    for position in sweep.positions:
        # By hash and not by index, so that the shards agree even if one run made a request more.
        lot = random.Random(f"{position.server} {position.request} {position.occurrence}")
        if lot.randrange(SHARDS) != shard:
            continue
        if position.side == "after":
            faults.append(("kill", position))
        if position.side == lot.choice(("before", "after")):
            faults.append((lot.choice([kind for kind in KINDS if kind != "kill"]), position))
    inject_all(sweep, faults, record_property)
    sweep.assert_nothing_is_left()
