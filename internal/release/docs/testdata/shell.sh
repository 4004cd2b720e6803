# What the shell of each page starts with.
git -C ~/shop remote add origin "$ORIGIN"
cd ~/work
export PIP_FIND_LINKS=~/wheels

# serve TEXT COMMAND... starts a server, waits until it says TEXT, and sets served to its URL.
# When the page ends, it is stopped and must end well.
serve() {
  local log
  log=$(mktemp ~/log.XXXX)
  "${@:2}" >"$log" 2>&1 &
  trap 'for job in $(jobs -p); do kill "$job"; wait "$job"; done' EXIT
  until grep -q "$1" "$log"; do
    kill -0 $! || { cat "$log"; return 1; }
    sleep 0.05
  done
  served=$(grep -om1 'http://[0-9.:]*' "$log" || true)
}
