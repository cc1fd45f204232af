# shellcheck shell=bash
# Chooses the LibTorch to build against, for the launchers. Needs common.sh.

# Sets TARE_LIBTORCH to cpu, cuda or the real path of a folder that Tare can build against.
resolve_libtorch() {
  local folder=${TARE_LIBTORCH:-cpu} header file major minor
  export TARE_LIBTORCH=$folder
  [[ $folder != cpu && $folder != cuda ]] || return 0

  local -r remedy="set it to cpu, cuda, or a folder with include/ and lib/ of LibTorch 2.11 or later, such as site-packages/torch"
  [[ -d $folder ]] || die "TARE_LIBTORCH is '$folder', which is not a folder; $remedy"
  header=$folder/include/torch/headeronly/version.h
  [[ -r $header ]] || header=$folder/include/torch/csrc/api/include/torch/version.h
  for file in "$folder"/lib/lib{torch_cpu,c10}.so "$header"; do
    [[ -r $file ]] || die "TARE_LIBTORCH is '$folder', which has no ${file#"$folder"/}; $remedy"
  done
  major=$(sed -n 's/^#define TORCH_VERSION_MAJOR \([0-9]*\).*/\1/p' "$header")
  minor=$(sed -n 's/^#define TORCH_VERSION_MINOR \([0-9]*\).*/\1/p' "$header")
  ((major > 2 || (major == 2 && minor >= 11))) ||
    die "TARE_LIBTORCH is '$folder', which holds LibTorch ${major:-?}.${minor:-?}; $remedy"
  TARE_LIBTORCH=$(readlink -f "$folder")
}

libtorch_has_cuda() {
  [[ $TARE_LIBTORCH == cuda || ($TARE_LIBTORCH == /* && -e $TARE_LIBTORCH/lib/libtorch_cuda.so) ]]
}

# Prints "CAPABILITY, DRIVER" for each GPU. nvidia-smi can take seconds, so its answer is kept
# until the machine restarts, or the driver or the device files change.
list_gpus() {
  local smi memo key gpus
  smi=$(command -v nvidia-smi) || return 0
  memo=$TARE_CACHE/stamps/gpus-$HOSTNAME
  key=$({ cat /proc/sys/kernel/random/boot_id; find -L "$smi" /dev/nvidia[0-9]* -printf '%p %s %T@\n' || true; } 2>&1 | sha256sum)
  if [[ -r $memo && $(<"$memo") == "$key"* ]]; then
    sed 1d "$memo"
  elif gpus=$("$smi" --query-gpu=compute_cap,driver_version --format=csv,noheader 2>/dev/null </dev/null); then
    echo "$gpus"
    { mkdir -p "$TARE_CACHE/stamps" && printf '%s\n' "$key" "$gpus" >"$memo.$$" && mv "$memo.$$" "$memo"; } 2>/dev/null || true
  fi
}

has_usable_gpu() {
  local -r oldest_architecture=75 first_driver_for_cuda_13=580
  local gpu
  # These are the usual ways to hide all GPUs.
  case ${CUDA_VISIBLE_DEVICES-0} in "" | -* | NoDevFiles) return 1 ;; esac
  while read -r gpu; do
    [[ $gpu =~ ^([0-9]+)\.([0-9]),\ ([0-9]+) ]] || continue
    ((BASH_REMATCH[1] * 10 + BASH_REMATCH[2] < oldest_architecture ||
      BASH_REMATCH[3] < first_driver_for_cuda_13)) || return 0
  done < <(list_gpus)
  return 1
}

# Chooses the CUDA build where it can run, unless the user has chosen.
prefer_cuda() {
  if [[ -z ${TARE_LIBTORCH:-} ]] && has_usable_gpu; then
    export TARE_LIBTORCH=cuda
  fi
}
