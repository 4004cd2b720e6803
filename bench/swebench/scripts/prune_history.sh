# Usage: BASE_COMMIT
# Leaves in the repository only HEAD and its ancestors. Many images were cloned
# long after their task, and hold the real fix.
set -euo pipefail
[ "$1" = HEAD ] && ! git rev-parse -q --verify HEAD >/dev/null 2>&1 && exit 0 # no history

# An image may add one commit of its own set-up to the base.
if ! git merge-base --is-ancestor "$1" HEAD || [ "$(git rev-list --count "$1..HEAD")" -gt 1 ]; then
	echo "the repository is not at the task's base commit $1"
	exit 1
fi
only_ancestors() {
	all=$(git cat-file --batch-all-objects --batch-check='%(objecttype)' | grep -c '^commit')
	[ "$all" -eq "$(git rev-list --count HEAD)" ]
}
only_ancestors && exit 0

cd "$(git rev-parse --git-dir)"
git for-each-ref --no-merged=HEAD --format='delete %(refname)' | git update-ref --no-deref --stdin
rm -rf logs worktrees refs/remotes ORIG_HEAD FETCH_HEAD
# A new store, since git gc spares kept packs, alternates and partial clones.
mkdir -p objects.new/pack objects.new/info
git rev-list --objects --all --indexed-objects --missing=allow-any |
	git pack-objects -q --window=0 --delta-base-offset objects.new/pack/pack >/dev/null
rm -rf objects
mv objects.new objects
only_ancestors || { echo "commits after the base could not be removed"; exit 1; }
