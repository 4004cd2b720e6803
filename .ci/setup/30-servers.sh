# PostgreSQL and Temporal's development server, both on loopback, for the tests
# of the store and of experiments on many machines.
apt_install postgresql
conda_install temporalio-cli

free_port() { python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'; }

pg_bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
pg_dir=$CI_TMP/postgres
pg_port=$(free_port)
as_postgres() { (cd / && runuser -u postgres -- "$@"); }
install -d -o postgres -m 700 "$pg_dir"
as_postgres "$pg_bin/initdb" -D "$pg_dir/data" --auth=trust --encoding=UTF8 --locale=C --no-sync >/dev/null
as_postgres "$pg_bin/pg_ctl" -D "$pg_dir/data" -l "$pg_dir/log" -s -w start \
  -o "-c listen_addresses=127.0.0.1 -c port=$pg_port -c unix_socket_directories=$pg_dir -c fsync=off"
on_exit "as_postgres '$pg_bin/pg_ctl' -D '$pg_dir/data' -s -m immediate stop"
export AGENTSMITH_TEST_POSTGRES=postgres://postgres@127.0.0.1:$pg_port/postgres

temporal_port=$(free_port)
temporal server start-dev --headless --ip 127.0.0.1 --port "$temporal_port" --log-level error >"$CI_TMP/temporal.log" 2>&1 &
on_exit "kill $!"
export AGENTSMITH_TEST_TEMPORAL=127.0.0.1:$temporal_port
for _ in $(seq 120); do
  temporal operator namespace describe --namespace default --address "$AGENTSMITH_TEST_TEMPORAL" >/dev/null 2>&1 && break
  sleep 0.5
done
temporal operator cluster health --address "$AGENTSMITH_TEST_TEMPORAL" || { cat "$CI_TMP/temporal.log"; exit 1; }
