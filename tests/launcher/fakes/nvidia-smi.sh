#!/usr/bin/env bash
# Prints FAKE_GPUS, and fails if that is empty.
echo "$*" >>"$CALLS/nvidia-smi"
echo "${FAKE_GPUS:-NVIDIA-SMI has failed}"
[[ -n ${FAKE_GPUS:-} ]]
