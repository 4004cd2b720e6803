# Applies the patch on standard input as the official harness does.
# Exit status: 0 applied, 10 applied inexactly, 11 does not apply, else broken.
set -eu
file=$TMPDIR/model.patch
cat >"$file"
git apply "$file" && exit 0

# An image's tree can differ from its HEAD, so it is what each try starts from.
[ -e .git ] || git init -q
git add -A --ignore-errors || true # git refuses an inner repository that has no commit
tree=$(git write-tree)
for command in 'git apply --3way' 'git apply --reject' 'patch --batch --forward --fuzz=5 -p1 -i'; do
	git read-tree --reset -u "$tree"
	git clean -fdq
	$command "$file" && exit 10
done
git apply --check --reverse "$file" 2>/dev/null && exit 10
exit 11
