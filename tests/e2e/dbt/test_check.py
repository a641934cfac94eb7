"""What `waybill dbt check` admits, and what it tells the author of each model that it refuses."""

from tests.e2e.dbt.offline import COLUMNS, ORDERS, by_name, codes, complaints, variant, write_offline


def typed(**types):
    return {"columns": COLUMNS | types}


def raw(code, *macros):
    used = {"macros": [f"macro.shop.{name}" for name in macros], "nodes": []}
    return {"fields": {"raw_code": code, "depends_on": used}}


def macro(name, body, *calls):
    return f"macro.shop.{name}", {
        "name": name,
        "macro_sql": f"{{% macro {name}() %}}{body}{{% endmacro %}}",
        "depends_on": {"macros": [f"macro.shop.{call}" for call in calls]},
    }


MACROS = dict(
    [
        macro("latest", "(select max(day) from {{ this }})"),
        macro("wrapper", "{{ return(adapter.dispatch('wrapper')()) }}", "sqlserver__wrapper"),
        macro("sqlserver__wrapper", "{% if is_incremental() %}1{% endif %}{{ wrapper() }}", "wrapper"),
        macro("harmless", "{# this #} this -- {{ this }}\n"),
    ]
)
PUBLISH = {"enabled": True, "profile": "mart", "workflow": "daily"}

# Changes to a good model; the code of its one problem; a part of the message.
REFUSED = {
    "text_key": (typed(id="nvarchar(10)"), "key_type", "id is nvarchar(10)"),
    "float_key": (typed(id="float"), "key_type", "id is float"),
    "money_key": (typed(id="money"), "key_type", "id is money"),
    "scale_7": (typed(day="datetime2"), "key_type", "datetime2(6)"),
    "offset": (typed(day="datetimeoffset(6)"), "key_type", "day is datetimeoffset(6)"),
    "no_time": ({"config": {"unique_key": "id"}}, "event_time", "no event time"),
    "two_times": (typed(id="date"), "event_time", "id or day"),
    "mutable": (typed(UpdatedAt="date") | {"key": ["id", "UpdatedAt"]}, "mutable_event_time", "UpdatedAt"),
    "no_key": ({"config": {"unique_key": None}}, "unique_key", "no unique_key"),
    "odd_key": ({"key": ["id || note", "day"]}, "unique_key", "id || note"),
    "key_twice": ({"key": ["id", "day", "DAY"]}, "unique_key", "DAY twice"),
    "no_contract": ({"config": {"contract": {"enforced": False}}}, "contract", "enforced: true"),
    "no_type": (typed(note=""), "column_type", "no data_type for note"),
    "no_length": (typed(note="nvarchar"), "column_type", "nvarchar(100)"),
    "this": (raw("select * from {{this}}"), "this", "parents"),
    "this_quoted": (raw('select * from dbo."{{ this.name }}"'), "this", "`this`"),
    "this_set": (raw("{%- set own = this -%} select 1"), "this", "`this`"),
    "this_macro": (raw("select {{ shop.latest() }}", "latest"), "this", "macro.shop.latest"),
    "this_unlisted": (raw("select {{ latest() }}"), "this", "macro.shop.latest"),
    "incremental": (raw("-- {% if is_incremental() %}\r\n1{% endif %}"), "is_incremental", "all days"),
    "dispatched": (raw("{{ wrapper() }}", "wrapper"), "is_incremental", "sqlserver__wrapper"),
    "pre_hook": ({"config": {"pre-hook": [{"sql": "select 1"}]}}, "hook", "pre-hook"),
    "post_hook": ({"config": {"post-hook": [{"sql": "select 1"}]}}, "hook", "post-hook"),
    "header": ({"config": {"sql_header": "set datefirst 1"}}, "hook", "sql_header"),
    "some_columns": ({"config": {"merge_update_columns": ["note"]}}, "merge_setting", "all columns"),
    "microbatch": ({"config": {"incremental_strategy": "microbatch"}}, "merge_setting", "microbatch"),
    "ephemeral": ({"config": {"materialized": "ephemeral"}}, "ephemeral", "no table"),
    "child": ({"parents": ["inlined"]}, "ephemeral", "inlined is ephemeral"),
    "python": ({"fields": {"language": "python"}}, "not_sql", "python"),
    "seed": ({"fields": {"resource_type": "seed"}}, "not_sql", "seed"),
    "parsed": ({"fields": {"compiled_code": None}}, "not_compiled", "dbt compile"),
    "empty": (
        {"fields": {"compiled_code": 'select * from (select * from "raw" where 1=0) r'}},
        "not_compiled",
        "--empty",
    ),
    "writes": ({"sql": "select 1 as id; delete from dbo.raw"}, "query", "read-only"),
    "itself": ({"sql": 'select * from "erp"."dbo"."ITSELF"'}, "query", "its own table dbo.itself"),
    "misspelt": ({"publish": {"workflw": "x"}}, "publish", "did you mean 'workflow'"),
    "unsure": ({"publish": {"enabled": "maybe"}}, "publish", "true or false"),
    "named_time": ({"publish": {"event_time": "day"}}, "publish", "in unique_key"),
    "near_miss": ({"config": {"meta": {"dpone": {"publsh": PUBLISH}}}}, "publish", "publsh"),
    "bad_order": ({"publish": {"physical_design": {"order_by": ["nope"]}}}, "publish", "nope"),
    "renames": ({"publish": {"columns": {"note": {"rename": "n"}}}}, "publish", "rename it in the model"),
    "lost": ({"publish": {"profile": "other"}}, "profile", "use mart"),
    "ours": ({"schema": "waybill"}, "target", "another schema"),
    "rival": ({}, "target", "collides with that of model.shop.thief"),
    "thief": ({"publish": {"target": {"table": "rival"}}}, "target", "model.shop.rival"),
    "stranger": ({"fields": {"database": "crm"}}, "workflow", "another database"),
}

ADMITTED = {
    "bit_key": typed(id="bit"),
    "decimal_key": typed(id="NUMERIC(38, 0)"),
    "uuid_key": typed(id="uniqueidentifier"),
    "time_key": typed(day="datetime2(6)"),
    "dbt_types": typed(day="timestamp", note="string", flag="boolean"),
    "quoted": typed(**{"[order]": "int"}) | {"key": ["[order]", "Day"]},
    "changes": typed(updated_at="datetime"),
    "config_meta": {"fields": {"meta": {}}},
    "top_meta": {"config": {"meta": {}}},
    "windows": {"sql": "\ufeff-- note\r\nselect id, day, note\r\nfrom dbo.raw;\r\n"},
    "mentions": raw(
        "{# {{ this }} is_incremental() #} {{ config(x='this }} is_incremental()', this=a.this) }}\n"
        "select this, '{{ this }}' -- {{ this }} is_incremental()\n /* {{ is_incremental() }} */ "
        "{% raw %}{{ this }}{% endraw %} {{ harmless() }}",
        "harmless",
    ),
    # `dbt run` lists the macros of the materialization too.
    "was_run": raw("select 1", "latest"),
    "elsewhere": {"publish": {"target": {"schema": "other", "table": "changes"}}},
    "namesake": {"sql": "with namesake as (select * from old.namesake) select * from namesake"},
}


def test_every_problem_is_reported_at_once_with_its_fix(waybill, tmp_path):
    models = [variant(name, **changes) for name, (changes, *_) in REFUSED.items()]
    inlined = variant("inlined", publish=None, config={"materialized": "ephemeral"})
    write_offline(tmp_path, [*models, inlined, ORDERS], macros=MACROS)

    report = waybill.json("dbt", "check", ".", expect=1)

    found = by_name(report)
    assert (report["ok"], report["problems"], found.pop("orders")["admitted"]) == (False, [], True)
    assert {name: codes(model) for name, model in found.items()} == {
        name: [code] for name, (_, code, _) in REFUSED.items()
    }
    for name, (*_, words) in REFUSED.items():
        assert words in complaints(found[name]) and not found[name]["admitted"], name
    assert f"failed: {len(REFUSED)} problems" in waybill.run("dbt", "check", expect=1).stdout


def test_good_models_are_admitted_without_any_secret(waybill, tmp_path):
    off = variant("off", publish={"enabled": False}, key=[])
    write_offline(
        tmp_path, [off, *(variant(name, **changes) for name, changes in ADMITTED.items())], macros=MACROS
    )

    found = by_name(waybill.json("dbt", "check", expect=None))

    assert {name: complaints(model) for name, model in found.items()} == dict.fromkeys(ADMITTED, "")
    assert found["quoted"]["key"] == ["order", "day"]
    assert waybill.run("dbt", "check", "--format", "md").stdout.startswith("# dbt check passed")


def test_parents_come_first_even_through_models_that_are_not_published(waybill, tmp_path):
    between = variant("between", parents=["z"], publish=None)
    other = variant("early", publish={"workflow": "another"}, key=[])
    write_offline(tmp_path, [variant("a", parents=["between"]), between, variant("z"), variant("m"), other])

    assert list(by_name(waybill.json("dbt", "check", expect=1))) == ["early", "m", "z", "a"]
    assert list(by_name(waybill.json("dbt", "check", "--workflow", "daily"))) == ["m", "z", "a"]
    assert "another or daily" in waybill.run("dbt", "check", "--workflow", "weekly", expect=1).stdout


def test_a_project_without_published_models_passes_only_if_that_is_allowed(waybill, tmp_path):
    write_offline(tmp_path, [variant("plain", publish=None)], disabled={ORDERS.id: [ORDERS.entry("erp")]})

    report = waybill.json("dbt", "check", expect=1)
    assert codes(report) == ["no_models"]
    assert "model.shop.orders opts in, but is disabled" in report["notes"][0]
    (tmp_path / "waybill-profiles.yml").unlink()
    waybill.run("dbt", "check", "--allow-empty")
