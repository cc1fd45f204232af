#include "calib/base/workers/mpi_library.h"

#include <dlfcn.h>
#include <fmt/format.h>

namespace tare {

Result<MpiLibrary> LoadMpi() {
  void* handle = dlopen(TARE_MPI_PREFIX "/lib/libmpi.so.12", RTLD_NOW | RTLD_GLOBAL);
  MpiLibrary library{};
  const auto find = [&]<typename Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(handle, name));
    return function != nullptr;
  };
  if (handle != nullptr && find(library.get_library_version, "MPI_Get_library_version") &&
      find(library.init_thread, "MPI_Init_thread") && find(library.comm_rank, "MPI_Comm_rank") &&
      find(library.comm_size, "MPI_Comm_size") &&
      find(library.comm_set_errhandler, "MPI_Comm_set_errhandler") &&
      find(library.iallgather, "MPI_Iallgather") && find(library.iallgatherv, "MPI_Iallgatherv") &&
      find(library.iallreduce, "MPI_Iallreduce") && find(library.test, "MPI_Test") &&
      find(library.abort, "MPI_Abort") && find(library.finalize, "MPI_Finalize")) {
    return library;
  }
  return IoError(fmt::format(
      "cannot load MPICH: {}; run `./bazelw build //calib/cli:tare` on this machine to install it",
      dlerror()));
}

std::filesystem::path MpirunPath() { return TARE_MPI_PREFIX "/bin/mpirun"; }

}  // namespace tare
