#ifndef TARE_TESTS_SSHD_LOOPBACK_SSHD_H_
#define TARE_TESTS_SSHD_LOOPBACK_SSHD_H_

#include <sys/types.h>

#include <filesystem>
#include <list>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "calib/base/descriptor.h"
#include "tests/sshd/relay.h"

namespace tare {

// A real OpenSSH server on a free port of 127.0.0.1, with throw-away keys and one
// made-up user. While it lives, the first `ssh` on PATH trusts it and can log in to it,
// for this process and its children. Make one at a time. Throws if it cannot start.
class LoopbackSshd {
 public:
  // A name for this server in the client's configuration, with its user and port.
  static constexpr std::string_view kAlias = "test-board";

  LoopbackSshd();
  // Also kills whatever its sessions left running.
  ~LoopbackSshd();

  std::string url() const;
  // The TMPDIR of sessions. It starts empty.
  std::filesystem::path temporary_folder() const { return folder_ / "tmp"; }

  // Shell code that later sessions run first, as they would a .bashrc.
  void SetLoginScript(std::string_view script);
  // Makes later sessions run this shell code in place of the named tool.
  void ReplaceTool(std::string_view name, std::string_view script);

  // Both act on the connections that are open now, and any thread may call them.
  void DropConnections();
  void FreezeConnections();
  // Stops listening, for good.
  void RefuseConnections();

  int connections_accepted() const;
  // What runs on the "device" now, apart from sshd.
  std::vector<pid_t> SessionProcesses() const;

 private:
  void Listen();
  void WriteServerFiles() const;
  void WriteClientFiles() const;
  void Serve();

  std::filesystem::path folder_;
  std::string original_path_;
  Descriptor listener_;
  int port_ = 0;
  std::thread acceptor_;

  mutable std::mutex mutex_;
  std::list<Relay> connections_;
  std::vector<pid_t> servers_;
};

}  // namespace tare

#endif  // TARE_TESTS_SSHD_LOOPBACK_SSHD_H_
