"""After any one fault the target is wholly old or wholly new, and one rerun makes it new, once."""

import random
from collections.abc import Callable

import pytest

from tests.e2e.recovery.fault_tally import PROPERTY
from tests.e2e.recovery.scene import RING, Scene, into
from tests.e2e.recovery.sweep import FIRST_LOAD, KINDS, VARIANTS, Position, Sweep
from tests.e2e.recovery.targets import may_write
from tests.e2e.support.database import ROUTES

Record = Callable[[str, object], None]

SHARDS = 4
# Every route is cut and killed everywhere. The other faults take each database once on either side.
SOAK = [
    pytest.param(route, variant, kind, id=f"{route}-{variant}-{kind}")
    for route in ROUTES
    for variant in VARIANTS
    for kind in (KINDS if route in RING.values() and variant == "window" else ("cut", "kill"))
]
# One variant a route, so that each source and each target has all three.
QUICK = [(route, list(VARIANTS)[(index + index // 3) % 3]) for index, route in enumerate(ROUTES)]


def inject_all(sweep: Sweep, faults: list[tuple[str, Position]], record: Record) -> None:
    missed = []
    for kind, position in faults:
        print(kind, position)
        if sweep.inject(kind, position):
            record(PROPERTY, f"{kind} {position.side} a request to the {position.server}")
        else:
            missed.append(position)
    assert len(missed) <= max(1, len(faults) // 4), f"the load never made these requests: {missed}"


def kill_at_random(sweep: Sweep, kills: int, seed: str, record: Record) -> None:
    moments = random.Random(seed)
    while kills:
        seconds = moments.uniform(0, sweep.seconds)
        print(f"kill after {seconds:.3f} s")
        if sweep.kill_after(seconds):
            record(PROPERTY, "kill at a random moment")
            kills -= 1


def writes(sweep: Sweep) -> list[Position]:
    return [
        each for each in sweep.positions if may_write(each.request) and not each.request.startswith("prepare")
    ]


@into("mariadb")
def test_the_sweep_notices_a_load_that_is_not_atomic(scene: Scene, new_proxy) -> None:
    def without_transactions(request) -> None:
        if request.sql == "START TRANSACTION":
            request.message.payload = request.message.payload.replace(b"START TRANSACTION", b"DO 0")

    scene.target.before = without_transactions
    scene.target = new_proxy(scene.target.address)
    with pytest.raises(AssertionError, match="a reader saw"):
        Sweep(scene, VARIANTS["full"])


@pytest.mark.parametrize(("route", "variant"), QUICK, ids=str)
def test_a_share_of_the_faults(scene: Scene, record_property: Record, request, variant: str) -> None:
    sweep = Sweep(scene, VARIANTS[variant])
    pick = random.Random(request.node.name).choice
    faults = [(kind, pick(writes(sweep))) for kind in ("cut", "kill", "kill")]
    faults.append((pick(KINDS), pick(sweep.positions)))
    inject_all(sweep, faults, record_property)


@pytest.mark.parametrize(
    ("variant", "kills"),
    [("window", 2), *(pytest.param(name, 30, marks=pytest.mark.soak) for name in VARIANTS)],
)
def test_kills_at_random_moments(scene: Scene, record_property: Record, variant: str, kills: int) -> None:
    kill_at_random(Sweep(scene, VARIANTS[variant]), kills, f"{variant} {kills}", record_property)


def test_faults_while_the_journal_is_created(
    new_scene, untouched_target, record_property: Record, soak: bool
):
    sweep = Sweep(new_scene(untouched_target), FIRST_LOAD)
    positions = [each for each in writes(sweep) if "CREATE" in each.request and "stage_" not in each.request]
    faults = [(kind, position) for kind in ("cut", "kill") for position in positions]
    inject_all(sweep, faults if soak else random.Random(0).sample(faults, 3), record_property)


@pytest.mark.soak
@pytest.mark.parametrize("share", ["source", *(f"target{shard}" for shard in range(SHARDS))])
@pytest.mark.parametrize(("route", "variant", "kind"), SOAK)
def test_every_request(scene: Scene, record_property: Record, variant: str, kind: str, share: str) -> None:
    def share_of(position: Position) -> str:
        """By hash and not by index, so that the shards agree even if one load made a request more."""
        shard = random.Random(repr(position)).randrange(SHARDS)
        return "source" if position.server == "source" else f"target{shard}"

    sweep = Sweep(scene, VARIANTS[variant])
    inject_all(sweep, [(kind, each) for each in sweep.positions if share_of(each) == share], record_property)
