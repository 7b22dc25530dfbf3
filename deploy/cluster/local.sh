#!/usr/bin/env bash
# local.sh FOLDER [SETTINGS...]: run PostgreSQL, Temporal, one API node and two workers until Ctrl-C.
# It needs errand, initdb, postgres and temporal on PATH, and starts jaeger too if that is there.
# SETTINGS go to every node, and a worker takes no --addr: ERRAND_ADDR, TEMPORAL_PORT and TEMPORAL_UI_PORT change the ports.
# All state stays in FOLDER. Temporal takes no credentials here, so use it on a machine of your own.
set -euo pipefail

[ $# -gt 0 ] || { echo "usage: $0 FOLDER [SETTINGS...]" >&2; exit 2; }
[ "$(id -u)" -ne 0 ] || { echo "PostgreSQL does not run as root: run this as another user" >&2; exit 2; }
for program in errand initdb postgres temporal; do
  command -v "$program" >/dev/null || { echo "$program is not on PATH; see docs/cluster.md" >&2; exit 2; }
done
umask 077
mkdir -p "$1"
dir=$(cd "$1" && pwd)
shift
port=${TEMPORAL_PORT:-7233}

started=()
stop() { # in reverse, so that the nodes can see their calls out
  for ((i = ${#started[@]} - 1; i >= 0; i--)); do
    kill "${started[i]}" 2>/dev/null || true
    wait "${started[i]}" || true
  done
}
trap stop EXIT
trap exit INT TERM
set -m # keeps Ctrl-C from reaching them all at once

start() { # NAME COMMAND...
  "${@:2}" >"$dir/$1.log" 2>&1 </dev/null &
  started+=($!)
}
await() { # NAME CHECK...
  until "${@:2}" >/dev/null 2>&1; do
    kill -0 $! 2>/dev/null || { cat "$dir/$1.log" >&2; exit 1; }
    sleep 0.2
  done
}

# PostgreSQL listens only on a socket in the folder, which no other user can enter.
[ -d "$dir/postgres" ] || initdb --pgdata="$dir/postgres" --username=errand --auth=trust --encoding=UTF8 --no-locale >"$dir/initdb.log"
start postgres postgres -D "$dir/postgres" -h '' -k "$dir/postgres"
await postgres grep -q '^ready' "$dir/postgres/postmaster.pid"

start temporal temporal server start-dev --ip 127.0.0.1 --port "$port" --ui-port "${TEMPORAL_UI_PORT:-8233}" --db-filename "$dir/temporal.db" \
  --sqlite-pragma journal_mode=WAL --dynamic-config-value frontend.enableServerVersionCheck=false
await temporal temporal workflow count --address "127.0.0.1:$port"

if command -v jaeger >/dev/null; then
  start jaeger jaeger
  export OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318
fi

export ERRAND_DATABASE="postgres://errand@/postgres" PGHOST="$dir/postgres" ERRAND_TEMPORAL="127.0.0.1:$port"
export ERRAND_DATA="$dir/data" ERRAND_WORKSPACE="$dir/workspace"
start api errand serve "$@"
await api grep -q 'listening on' "$dir/api.log"
for worker in worker-1 worker-2; do
  start $worker errand worker "$@"
  await $worker grep -q 'taking tasks' "$dir/$worker.log"
done

cat "$dir/api.log"
echo "Temporal's page is at http://127.0.0.1:${TEMPORAL_UI_PORT:-8233}, and the logs are in $dir. Ctrl-C stops everything."
wait
