"""Every type of every database, into each of the three and back."""

from tests.e2e.routes.type_table import SAMPLES, create, expected, fill, quiet, stored


def test_every_value_arrives_and_returns(waybill, source, target):
    samples = SAMPLES[source.kind]
    fill(source, "t", samples)
    assert stored(source, "t", samples) == expected(samples)

    there = waybill.json("copy", source.url, "t", target.url)
    assert stored(target, "t", samples) == expected(samples)
    compared = waybill.json("compare", source.url, "t", target.url)
    assert compared["source"]["digest"] == compared["target"]["digest"] == there["waybill"]["digest"]

    create(source, "back", samples)
    waybill.run("copy", target.url, "t", source.url, "back", *quiet(target))
    assert stored(source, "back", samples) == expected(samples)
    waybill.run("compare", source.url, "t", source.url, "back")
