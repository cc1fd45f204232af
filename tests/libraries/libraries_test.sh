#!/usr/bin/env bash
# Builds apps against the libraries and the installed headers, with the compiler alone.
set -euo pipefail
export LC_ALL=C

readonly here=tests/libraries include=sdk/runtime/include model=sdk/format/testdata/v1.tare
readonly static=sdk/runtime/libraries/libtare.a shared=sdk/runtime/libraries/libtare.so.1
readonly out=$TEST_TMPDIR

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# build PROGRAM ARGUMENT...
build() {
  "$CC" ${SYSROOT:+"--sysroot=$SYSROOT"} -no-canonical-prefixes -fno-use-linker-plugin -Wno-psabi \
    -pedantic -Wall -Wextra -Werror -I"$include" -s -o "$out/$1" "${@:2}" -lstdc++ -lm -pthread
}

# The apps print nothing unless they fail, so any output is the runtime's.
expect_silent_success() {
  local printed
  printed=$(QEMU_LD_PREFIX=$SYSROOT/usr/$TRIPLE ${EMULATE:+"$EMULATE"} "$out/$1" "$model" 2>&1) ||
    fail "$1: $printed"
  [[ -z $printed ]] || fail "$1 printed: $printed"
}

symbols() { "$NM" --format=just-symbols --without-symbol-versions "$@" | sort; }

grep -oP '^\w.* \Ktare_\w+(?=\()' "$include/tare/tare.h" | sort >"$out/api"
symbols --defined-only --extern-only "$static" | diff "$out/api" - ||
  fail "the static library's global symbols are not those of tare.h"
symbols --defined-only --dynamic "$shared" | diff "$out/api" - ||
  fail "the shared library's exports are not those of tare.h"
grep -q 'SONAME *libtare\.so\.1$' <<<"$("$OBJDUMP" -p "$shared")" || fail "the soname is not libtare.so.1"

# No path, however rare, prints if nothing to print with is linked.
symbols --undefined-only "$static" >"$out/imports"
grep -qx mmap64 "$out/imports" || fail "the imports were not listed"
! grep -Ex '(__)?v?[fd]?printf(_chk)?|f?put[sc]|putchar|f?writev?|perror|v?syslog|std(out|err)|_ZSt4c(out|err|log)' \
  "$out/imports" || fail "the runtime can print"

build static_c -std=c99 "$here/app.c" "$here/own_symbols.c" "$static"
expect_silent_success static_c
build shared_c -std=c99 "$here/app.c" "$here/own_symbols.c" -rdynamic "$shared" -Wl,-rpath,"$PWD/${shared%/*}"
expect_silent_success shared_c
build static_cc -std=c++17 -fno-exceptions -fno-rtti "$here/app.cc" "$static"
expect_silent_success static_cc

# Gold, Bazel's usual linker, has its own ways with the weak symbols of a shared library.
if [[ $ARCHITECTURE == x86_64 ]]; then
  build libapp.so -shared -fPIC -fuse-ld=gold "$here/app.c" "$here/libtare.a"
  build in_library "$out/libapp.so"
  printed=$("$out/in_library" "$model" 2>&1) || true
  [[ $printed == *'built without the kernels "'* ]] || fail "a missing kernel gave: $printed"
fi

# expect_size NAME ARCHIVE MOST_BYTES_ON_AARCH64
# An archive is one object, and nothing is collected: the program holds all of it.
expect_size() {
  local bytes
  build "$1" -std=c99 -O2 "$here/app.c" "$2"
  bytes=$(stat -c %s "$out/$1")
  echo "$ARCHITECTURE: a stripped program with the $1 runtime has $bytes bytes"
  [[ $ARCHITECTURE != aarch64 ]] || ((bytes <= $3)) || fail "that is more than $3"
}

expect_size whole "$static" 1000000
expect_size resnet8 "$here/libtare.a" 400000
echo "$ARCHITECTURE: the shared library has $(stat -Lc %s "$shared") bytes"
