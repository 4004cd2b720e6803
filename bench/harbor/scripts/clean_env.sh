# Runs a program with no variables but the NAME=value arguments before it, the user's
# home, and those that lead to the sandbox's proxy if it has one.
if [ -n "${https_proxy-}" ]; then
	set -- http_proxy="${http_proxy-}" https_proxy="$https_proxy" no_proxy="${no_proxy-}" \
		HTTP_PROXY="${HTTP_PROXY-}" HTTPS_PROXY="${HTTPS_PROXY-}" NO_PROXY="${NO_PROXY-}" NODE_USE_ENV_PROXY=1 "$@"
fi
exec env -i HOME="$HOME" ${HOSTNAME:+HOSTNAME="$HOSTNAME"} "$@"
