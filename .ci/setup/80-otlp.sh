# The OpenTelemetry Collector's OTLP receiver, which the tests of telemetry start
# themselves. Neither Debian nor conda-forge has the Collector, so it is built here.
otlp_dir=$CI_CACHE/otlpreceiver-$(cat .ci/otlpreceiver/{main.go,go.mod,go.sum} | cksum | cut -d' ' -f1)
[[ -x $otlp_dir/otlpreceiver ]] || go build -C .ci/otlpreceiver -o "$otlp_dir/otlpreceiver" .
export PATH=$PATH:$otlp_dir
