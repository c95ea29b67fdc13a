# Sourced both when the image is built and when it runs.
#
# numba keys its cache by the exact CPU, so kernels compiled for the builder's would be of no use
# elsewhere. Every CPU of the x86-64-v3 level, which has AVX2 and FMA, is given that one name.
# On any other, numba compiles for the CPU that it finds.

is_x86_64_v3() {
    for flag in avx2 bmi1 bmi2 f16c fma movbe abm; do
        grep -qw "$flag" /proc/cpuinfo || return 1
    done
}

if [ -z "${NUMBA_CPU_NAME:-}" ] && is_x86_64_v3; then
    export NUMBA_CPU_NAME=x86-64-v3 NUMBA_CPU_FEATURES=
fi
