#!/usr/bin/env bash
# Prints APT_SOURCES, or APT_DEBIAN when asked for sources that Debian signed.
if [[ $* == *"Origin: Debian"* ]]; then
  printf '%s' "${APT_DEBIAN-}"
else
  printf '%s' "${APT_SOURCES-}"
fi
