# Starts an image's entry point, which follows a folder for scratch files in the arguments.
# Harbor gives it a command that sleeps, and this waits until it has come to that command.
# One that runs a server in its place never does, and gets ten seconds.
mark=$1/entrypoint.started log=$1/entrypoint.log
shift
"$@" sh -c ": >$mark; exec sleep infinity" >"$log" 2>&1 </dev/null &
pid=$!
while ((SECONDS < 10)) && [[ ! -e $mark ]]; do
	if ! kill -0 "$pid" 2>/dev/null; then
		tail -c 2000 "$log"
		echo "it has ended, which would stop Harbor's container"
		exit 1
	fi
	sleep 0.05
done
