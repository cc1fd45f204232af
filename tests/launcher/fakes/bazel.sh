#!/usr/bin/env bash
# "Builds" the tool or the kit by copying calib/main.sh. FAKE_BUILD makes it
# `fail`, or `edit` the source once it has been read.
set -eu
bin=$TARE_CACHE/out$PWD defines=""
while [[ $1 == --* ]]; do
  case $1 in
    --output_base=*) bin=${1#*=}/out ;;
    --bazelrc=*) defines+=$(sed -n 's/^build --define=//p' "${1#*=}") ;;
  esac
  shift
done
# Whatever reads standard input takes it from the tool.
cat >/dev/null
case $1 in
  info) echo "$bin" ;;
  build)
    echo "$*" >>"$CALLS/build"
    echo "$TARE_LIBTORCH [$defines]" >"$CALLS/libtorch"
    echo "Bazel's chatter"
    [[ ${FAKE_BUILD:-} != fail ]]
    case ${!#} in
      //calib/cli:tare) install -D calib/main.sh "$bin/calib/cli/tare" ;;
      //tools/cross:kit) install -D calib/main.sh "$bin/tools/cross/kit/runner-armv7" ;;
    esac
    [[ ${FAKE_BUILD:-} != edit ]] || echo "echo edited" >>calib/main.sh
    ;;
  *) printf '%s\n' "folder=$PWD" "$@" ;;
esac
