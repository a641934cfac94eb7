<clickhouse>
  <listen_host>127.0.0.1</listen_host>
  <http_port from_env="CLICKHOUSE_HTTP_PORT"/>
  <users_config>users.xml</users_config>
  <timezone>UTC</timezone>

  <!-- An in-memory Keeper. With it ReplicatedMergeTree tables can be created and read, but not written. -->
  <zookeeper><implementation>testkeeper</implementation></zookeeper>
  <macros><shard>1</shard><replica>only</replica></macros>

  <!-- For Distributed tables. The engine sees that the replica is itself, and opens no connection.
       Only the benchmarks have it listen there, for tools that need the native protocol. -->
  <tcp_port from_env="CLICKHOUSE_TCP_PORT"/>
  <remote_servers>
    <this_server>
      <shard><replica><host>127.0.0.1</host><port from_env="CLICKHOUSE_TCP_PORT"/></replica></shard>
    </this_server>
  </remote_servers>
</clickhouse>
