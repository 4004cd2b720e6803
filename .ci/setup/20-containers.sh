# shellcheck shell=bash
# Starts a private containerd and a private Docker engine, and loads the test image into both.

apt_install containerd runc runsc docker.io debootstrap python3 rootlesskit uidmap

build_test_image() {
	local dir=$1 mirror digest
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
	mkdir -p "$dir"
	if [ ! -f "$dir/layer.tar" ]; then
		debootstrap --variant=minbase --include=python3,git,patch bookworm "$CI_TMP/rootfs" ${mirror:+"$mirror"} >/dev/null
		rm -rf "$CI_TMP"/rootfs/{var/cache/apt,var/lib/apt/lists,usr/share/{doc,locale,man},dev}/*
		tar -C "$CI_TMP/rootfs" -cf "$dir/layer.part" .
		mv "$dir/layer.part" "$dir/layer.tar"
		rm -rf "$CI_TMP/rootfs"
	fi
	digest=$(sha256sum <"$dir/layer.tar" | cut -d' ' -f1)
	printf '{"architecture":"%s","os":"linux","config":{},"rootfs":{"type":"layers","diff_ids":["sha256:%s"]}}' \
		"$(dpkg --print-architecture)" "$digest" >"$dir/config.json"
	printf '[{"Config":"config.json","RepoTags":["%s"],"Layers":["layer.tar"]}]' \
		"$AGENTSMITH_TEST_IMAGE" >"$dir/manifest.json"
}

# await_daemon LOG COMMAND... waits until the command succeeds, or shows the daemon's log.
await_daemon() {
	local log=$1
	shift
	for _ in $(seq 300); do
		"$@" >/dev/null 2>&1 && return
		sleep 0.2
	done
	tail -n 30 "$log" >&2
	return 1
}

start_container_daemons() {
	local dir=$1
	mkdir -p "$dir"
	cat >"$dir/containerd.toml" <<-TOML
		version = 2
		disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]
	TOML
	containerd --config "$dir/containerd.toml" --root "$dir/root" --state "$dir/state" \
		--address "$CONTAINERD_ADDRESS" >"$dir/containerd.log" 2>&1 &
	local containerd=$!
	await_daemon "$dir/containerd.log" test -S "$CONTAINERD_ADDRESS"

	# The engine leaves the host's network as it is: no bridge and no firewall rules.
	echo '{}' >"$dir/docker.json"
	dockerd --config-file "$dir/docker.json" --host "$DOCKER_HOST" --containerd "$CONTAINERD_ADDRESS" \
		--data-root "$dir/docker" --exec-root "$dir/exec" --pidfile "$dir/docker.pid" \
		--bridge none --iptables=false --ip-forward=false --ip-masq=false >"$dir/docker.log" 2>&1 &
	local dockerd=$!
	on_exit "kill $dockerd; wait $dockerd; kill $containerd; wait $containerd; umount -q '$dir/exec/netns/default' || true"
	await_daemon "$dir/docker.log" docker info
}

export CONTAINERD_ADDRESS=$CI_TMP/c/containerd.sock DOCKER_HOST=unix://$CI_TMP/c/docker.sock
export AGENTSMITH_TEST_CONTAINERD=$CONTAINERD_ADDRESS AGENTSMITH_TEST_DOCKER=$DOCKER_HOST
export AGENTSMITH_TEST_IMAGE=localhost/agentsmith-test:latest AGENTSMITH_TEST_IMAGE_DIR=$CI_CACHE/test-image-1

# gVisor, set up as docs/sandbox.md says. The daemon finds it on PATH.
export AGENTSMITH_TEST_GVISOR=gvisor
directfs=--directfs=false
[[ $(runsc flags 2>&1) == *directfs* ]] || directfs=
printf '#!/bin/sh\nexec runsc --network=none --allow-flag-override %s "$@"\n' "$directfs" >"$CI_TMP/bin/gvisor"
chmod +x "$CI_TMP/bin/gvisor"

build_test_image "$AGENTSMITH_TEST_IMAGE_DIR"
start_container_daemons "$CI_TMP/c"
tar -C "$AGENTSMITH_TEST_IMAGE_DIR" -cf - manifest.json config.json layer.tar | ctr --namespace agentsmith images import -
tar -C "$AGENTSMITH_TEST_IMAGE_DIR" -cf - manifest.json config.json layer.tar | docker load --quiet
