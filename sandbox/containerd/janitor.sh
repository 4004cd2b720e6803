# Waits for its input to end, and then removes what a dead client has left.
ctr=$1 address=$2 namespace=$3 prefix=$4 dir=$5
read -r _
[ -d "$dir" ] || exit 0 # the client was closed
c() { "$ctr" --address "$address" --namespace "$namespace" "$@"; }
# The daemon may still be serving the client's last call, so look more than once.
for pause in 0 1 2; do
	sleep $pause
	for id in $(c containers list --quiet | grep "^$prefix"); do
		c tasks delete --force "$id"
		c containers delete "$id"
	done
	for id in $(c leases list --quiet | grep "^$prefix"); do
		c leases delete --sync "$id"
	done
done
left=$(c containers list --quiet) || exit
case $left in *"$prefix"*) exit 1 ;; esac
rm -rf "$dir"
