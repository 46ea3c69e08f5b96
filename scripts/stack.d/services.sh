# The stack's services. To add one, name it in services and ports, and write
#   install_NAME  installs its programs
#   start_NAME    ends in `detach COMMAND`; runs in an empty folder, with the environment below
#   ready_NAME    succeeds once it answers; is tried again until it does

services=(trino metastore seaweedfs moto postgres)
declare -A ports=([trino]=8080 [metastore]=9083 [seaweedfs]="8333 8181 8888 9333 9340" [moto]=5000 [postgres]=5433)

environment=(
  AWS_ACCESS_KEY_ID=test
  AWS_SECRET_ACCESS_KEY=testsecret
  AWS_SESSION_TOKEN=
  AWS_REGION=us-east-1
  AWS_DEFAULT_REGION=us-east-1
  AWS_ENDPOINT_URL_S3=http://127.0.0.1:8333
  AWS_ENDPOINT_URL_GLUE=http://127.0.0.1:5000
  AWS_ENDPOINT_URL_STS=http://127.0.0.1:5000
  AWS_EC2_METADATA_DISABLED=true
  LAKEPROF_TEST_TRINO=http://127.0.0.1:8080
  LAKEPROF_TEST_HMS=thrift://127.0.0.1:9083
  LAKEPROF_TEST_REST=http://127.0.0.1:8181
  LAKEPROF_TEST_PSQL="$envs/postgres/bin/psql"
  LAKEPROF_TEST_WAREHOUSE="$stack_dir/run/metastore/warehouse"
)

http() { curl --silent --fail --noproxy '*' --max-time 20 "$@"; }

# Tests run many short queries, for which the optimising compiler only costs time.
# A benchmark wants it back: LAKEPROF_STACK_JIT_LEVEL=4.
java=("$envs/trino/lib/jvm/bin/java" "-XX:TieredStopAtLevel=${LAKEPROF_STACK_JIT_LEVEL:-1}" -Duser.timezone=UTC -Dfile.encoding=UTF-8)

install_trino() { install_env trino trino-server=434; }

start_trino() {
  local home=$envs/trino/opt/trino-server plugin
  # Loading only the plug-ins in use saves most of the start-up time.
  mkdir plugin
  for plugin in tpch memory hive iceberg delta-lake hudi postgresql; do ln -s "$home/plugin/$plugin" plugin/; done
  mkdir -p etc/catalog
  write_catalog tpch tpch
  write_catalog memory memory
  write_catalog pg pg
  write_catalog hms_hive hive hms s3
  write_catalog hms_iceberg iceberg hms s3
  write_catalog hms_delta delta hms s3
  write_catalog hms_hudi hudi hms s3
  write_catalog glue_hive hive glue s3 glue-hive
  write_catalog glue_iceberg iceberg glue s3 glue-iceberg
  write_catalog glue_delta delta glue s3 glue-hive
  write_catalog rest_iceberg iceberg rest s3
  detach "${java[@]}" "@$config/trino/jvm.config" -cp "$home/lib/*" \
    "-Dconfig=$config/trino/config.properties" io.trino.server.TrinoServer
}

# write_catalog NAME SECTION... joins sections of catalogs.ini into one Trino catalog.
write_catalog() {
  local section
  for section in "${@:2}"; do
    sed -n "/^\[$section\]$/,/^$/{/=/p}" "$config/trino/catalogs.ini"
  done >"etc/catalog/$1.properties"
}

# Trino calls itself started a little before it can schedule work, so run a query.
ready_trino() {
  local reply next='"nextUri":"([^"]+)"'
  reply=$(http -H 'X-Trino-User: stack' -d 'SELECT max(name) FROM tpch.tiny.region' http://127.0.0.1:8080/v1/statement) || return
  while [[ $reply =~ $next ]]; do reply=$(http "${BASH_REMATCH[1]}") || return; done
  [[ $reply == *'"state":"FINISHED"'* && $reply != *'"errorCode"'* ]]
}

# Spark's jars hold the Hive Metastore server and Derby. Java comes with Trino.
install_metastore() {
  install_trino
  install_env spark --no-deps pyspark=3.5
}

start_metastore() {
  mkdir warehouse
  detach "${java[@]}" -Xmx1G -XX:+UseSerialGC -cp "$config/metastore:$envs/spark/pyspark/jars/*" \
    "-Dhive.metastore.warehouse.dir=file://$PWD/warehouse" "$config/metastore/Metastore.java" -p 9083
}

ready_metastore() { listening 9083; }

install_seaweedfs() { install_env seaweedfs seaweedfs=4.18; }

start_seaweedfs() {
  detach "$envs/seaweedfs/bin/weed" server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 \
    -volume.port=9340 -volume.max=100 -volume.preStopSeconds=0 -master.volumeSizeLimitMB=256 \
    -s3 -s3.port.iceberg=8181
}

# The Iceberg REST catalog serves the table bucket named warehouse without a prefix.
ready_seaweedfs() {
  listening 8333 && listening 8181 &&
    ensure_bucket lake 's3.bucket.create -name lake' &&
    ensure_bucket warehouse 's3tables.bucket -create -name warehouse -account 000000000000' &&
    http http://127.0.0.1:8181/v1/namespaces
}

ensure_bucket() {
  local folder=http://127.0.0.1:8888/buckets/$1/
  http "$folder" || {
    timeout 20 "$envs/seaweedfs/bin/weed" shell -master=127.0.0.1:9333 <<<"$2"
    http "$folder"
  }
}

install_moto() { install_env moto python=3.11 moto flask-cors; }

start_moto() { detach "$envs/moto/bin/python" "$config/run_moto.py" -H 127.0.0.1 -p 5000; }

ready_moto() { http http://127.0.0.1:5000/moto-api/; }

install_postgres() { install_env postgres postgresql=18; }

# PostgreSQL refuses to run as root. In a user namespace, root passes for another user.
start_postgres() {
  local bin=$envs/postgres/bin unprivileged=()
  ((EUID != 0)) || unprivileged=(unshare --user --map-user=1000 --map-group=1000)
  "${unprivileged[@]}" "$bin/initdb" -D data -U test --auth=trust --encoding=UTF8 --no-locale --no-sync
  detach "${unprivileged[@]}" "$bin/postgres" -D data -h 127.0.0.1 -p 5433 -k '' -c fsync=off -c synchronous_commit=off
}

ready_postgres() { "$envs/postgres/bin/pg_isready" -h 127.0.0.1 -p 5433 -U test; }
