# Usage: BASE_COMMIT
# Prints the repository's folder, and then each variable that an interactive
# shell adds or changes. Each ends with a NUL.
root=$PWD
if [ ! -e .git ]; then
	for dir in "$PWD"/*/ "$PWD"/.[!.]*/; do
		[ -e "$dir.git" ] && git -C "$dir" cat-file -e "$1^{commit}" 2>/dev/null && root=${dir%/} && break
	done
fi
printf '%s\0' "$root"

bash -ic 'env -0 >&9' 9>"$TMPDIR/env" </dev/null >/dev/null 2>&1
while IFS= read -r -d '' entry; do
	name=${entry%%=*}
	case $name in
	_ | PWD | OLDPWD | SHLVL | PS[0-4] | PROMPT_COMMAND | LS_COLORS | *[!A-Za-z0-9_]*) ;;
	*) [ "$entry" = "$name=${!name-}" ] || printf '%s\0' "$entry" ;;
	esac
done <"$TMPDIR/env"
rm -f "$TMPDIR/env"
