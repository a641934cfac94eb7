"""A foreign key that stops a publication is reported with the way out."""

from tests.e2e.support.jobs import assert_says


def test_the_error_says_what_to_do(waybill, mariadb, mssql):
    mariadb.execute("CREATE TABLE parent AS SELECT 1 AS id", "CREATE TABLE child AS SELECT 1 AS id")
    mssql.execute(
        "CREATE TABLE parent (id int PRIMARY KEY)",
        "CREATE TABLE child (id int, CONSTRAINT to_parent FOREIGN KEY (id) REFERENCES parent (id))",
    )

    def copy(table, expect=0):
        return waybill.run("copy", mariadb.url, table, mssql.url, "--replace", expect=expect).stderr

    assert_says(copy("child", expect=1), "to_parent", "load the rows that they refer to first")
    copy("child,parent")
    assert_says(copy("parent", expect=1), "to_parent", "NOCHECK CONSTRAINT")
    assert mssql.rows("SELECT id FROM parent") == mssql.rows("SELECT id FROM child") == [(1,)]
