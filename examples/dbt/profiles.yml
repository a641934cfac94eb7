# dbt's own profile. `dbt compile --no-populate-cache` opens no connection, so only the names matter.
shop:
  target: compile
  outputs:
    compile:
      type: sqlserver
      driver: ODBC Driver 18 for SQL Server
      server: 127.0.0.1
      user: unused
      password: unused
      database: "{{ env_var('SHOP_DATABASE', 'shop') }}"
      schema: dbo
