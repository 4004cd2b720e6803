# Runs the first Python of version 3.8 or later in the image, with this script's arguments.
suits() {
	[ -f "$1" ] && [ -x "$1" ] &&
		"$1" -S -E -c 'import sys; sys.exit(sys.version_info < (3, 8))' </dev/null >/dev/null 2>&1
}
for python in "$(command -v python3)" "$(command -v python)" \
	/opt/miniconda3/bin/python /opt/conda/bin/python /usr/local/bin/python3 /usr/bin/python3 /opt/*/bin/python3; do
	suits "$python" && exec "$python" "$@"
done
IFS='
'
for python in $(find / -xdev \( -name python3 -o -name 'python3.[0-9]' -o -name 'python3.[0-9][0-9]' \) 2>/dev/null); do
	suits "$python" && exec "$python" "$@"
done
echo "found no Python 3.8 or later in the image; install one in it, or choose another image" >&2
exit 127
