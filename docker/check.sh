#!/bin/sh
# Builds and tries the image with buildah and podman, so it needs no Docker engine. Run it as root,
# with elmwatch's Python first on PATH.
#
#   check.sh build                           BASE_IMAGE, if set, replaces the default base
#   check.sh run NAMESPACE INTERFACE [FLAG]  the sensor of compose.yaml, in a network namespace
#   check.sh verify                          runs it in a new namespace and checks what it does
#
# `run` leaves a container named elmwatch-NAMESPACE, on 127.0.0.1:8000 in that namespace.
set -eu
cd "$(dirname "$0")/.."
IMAGE=localhost/elmwatch

build() {
    buildah build --isolation chroot --layers --format docker --file docker/Dockerfile \
        ${BASE_IMAGE:+--build-arg BASE_IMAGE="$BASE_IMAGE"} --tag $IMAGE .
}

confinement() {
    python3 - <<'PYTHON'
import yaml

sensor = yaml.safe_load(open("compose.yaml"))["services"]["sensor"]
for key in ("cap_drop", "cap_add", "security_opt", "tmpfs"):
    print(*(f"--{key.replace('_', '-')}={value}" for value in sensor[key]))
print(f"--read-only={sensor['read_only']}")
PYTHON
}

run() {
    namespace=$1 interface=$2
    shift 2
    flags=$(confinement)
    # podman gives a user the added capabilities and Docker does not, so they are first taken away.
    podman --runtime runc run --detach --name "elmwatch-$namespace" $flags \
        --network "ns:/run/netns/$namespace" --ulimit nofile=1024:1024 --ulimit nproc=1024:1024 \
        --env ELMWATCH_HOST=127.0.0.1 --env ELMWATCH_INTERFACE="$interface" \
        --entrypoint setpriv $IMAGE --inh-caps -all --ambient-caps -all elmwatch serve "$@"
}

expect() {
    [ "$2" = "$3" ] || { echo "FAILED: $1 is '$3', not '$2'"; podman logs "$container"; exit 1; }
    echo "ok: $1 is $2"
}

eventually() {
    for _ in $(seq 120); do
        [ "$($3 2>/dev/null)" = "$2" ] && break
        sleep 1
    done
    expect "$1" "$2" "$($3)"
}

inside() { ip netns exec "$namespace" "$@"; }
health() { podman healthcheck run "$container" > /dev/null && echo ready; }
process() { podman exec "$container" awk "/^$1:/ { print \$2 }" /proc/1/status; }
processed() {
    inside python3 -c 'import httpx
print(httpx.get("http://127.0.0.1:8000/v1/status", trust_env=False).json()["sensor"]["counts"]["processed"])'
}

verify() {
    namespace=check-$$ container=elmwatch-check-$$
    ip netns add $namespace
    trap 'podman rm --force --volumes --ignore $container > /dev/null; ip netns delete $namespace' EXIT
    inside ip link set lo up
    run $namespace lo --filter "udp port 9999" > /dev/null

    eventually "its health" ready health
    expect "its user" 10001 "$(process Uid)"
    expect "its set of capabilities (CAP_NET_RAW alone)" 0000000000002000 "$(process CapEff)"
    expect "no-new-privileges" 1 "$(process NoNewPrivs)"
    inside python3 -c 'import socket
own = socket.socket(type=socket.SOCK_DGRAM)
own.bind(("127.0.0.1", 9999))
for _ in range(25):
    own.sendto(b"elmwatch", own.getsockname())'
    eventually "the count of datagrams captured" 25 processed
    podman stop --time 30 $container > /dev/null
    expect "its exit status on SIGTERM" 0 "$(podman inspect --format '{{.State.ExitCode}}' $container)"
    expect "the count of compilations" 0 "$(podman logs $container 2>&1 | grep -c Compiling)"
}

case ${1:-} in
    build | run | verify) "$@" ;;
    *) sed -n '2,9s/^# \?//p' docker/check.sh >&2; exit 2 ;;
esac
