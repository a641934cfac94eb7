"""`waybill dbt explain`."""

from tests.e2e.dbt.offline import ORDERS, codes, complaints, variant, write_offline
from tests.e2e.support.dbt import write_profile


def test_an_admitted_model_shows_its_route_and_limits(waybill, tmp_path):
    write_offline(tmp_path, [ORDERS, variant("broken", key=[])])
    write_profile(
        tmp_path,
        "${MSSQL}",
        "${CLICKHOUSE}",
        sink={"table": {"schema": "marts"}},
        budgets={"rows": 5, "shadow_bytes": "1KiB", "time": "2m"},
        retention={"images": "1d"},
    )

    (model,) = waybill.json("dbt", "explain", "orders")["models"]

    expected = {
        "admitted": True,
        "relation": "erp.dbo.orders",
        "target": "marts.orders",
        "event_time": "day",
        "partition_by": "toYYYYMM(`day`)",
        "order_by": ["day", "id"],
        "budgets": {"rows": 5, "shadow_bytes": 1024, "seconds": 120},
        "retention": {"generation_seconds": 3600, "image_seconds": 86400},
        "sql": ORDERS.sql,
    }
    assert {key: model[key] for key in expected} == expected
    assert [(column["name"], column["not_null"]) for column in model["columns"]] == [
        ("id", True),
        ("day", True),
        ("note", False),
    ]
    text = waybill.run("dbt", "explain", ORDERS.id, tmp_path).stdout
    assert "model.shop.orders is admitted" in text and "upsert only" in text


def test_a_model_may_choose_its_design(waybill, tmp_path):
    design = {"order_by": "id, day", "partition_by": "day"}
    write_offline(tmp_path, [variant("own", publish={"physical_design": design})])
    (model,) = waybill.json("dbt", "explain", "own")["models"]
    assert (model["order_by"], model["partition_by"]) == (["id", "day"], "day")


def test_a_model_that_does_not_opt_in_is_told_all_that_it_needs(waybill, tmp_path):
    write_offline(tmp_path, [variant("plain", publish=None, key=["note"])])
    (tmp_path / "waybill-profiles.yml").unlink()
    report = waybill.json("dbt", "explain", "plain", expect=1)
    assert codes(report) == ["profile_file"]
    assert codes(report["models"][0]) == ["event_time", "key_type", "publish"]


def test_a_name_must_mean_one_model(waybill, tmp_path):
    versions = [
        variant(f"sales.v{n}", fields={"name": "sales", "version": n, "alias": f"sales_v{n}"}) for n in (1, 2)
    ]
    write_offline(tmp_path, versions, disabled={ORDERS.id: [ORDERS.entry("erp")]})

    assert waybill.json("dbt", "explain", "sales.v2")["models"][0]["target"] == "sales_v2"
    for name, advice in [
        ("sales", "model.shop.sales.v1 or model.shop.sales.v2"),
        ("sale", "did you mean 'sales'"),
        ("orders", "disabled"),
    ]:
        assert advice in complaints(waybill.json("dbt", "explain", name, expect=1))
