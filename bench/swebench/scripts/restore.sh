# Usage: COMMIT PATH...
# Gives each path its content at the commit, or removes it if it has none there.
set -eu
commit=$(git rev-parse --verify "$1^{commit}")
shift
for path; do
	rm -rf -- "./$path"
	if git cat-file -e "$commit:$path" 2>/dev/null; then
		git --literal-pathspecs checkout -q "$commit" -- "$path"
	fi
done
