#include "tests/sshd/loopback_sshd.h"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

namespace tare {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kUser = "tester";

// In these, {0} is the server's folder.
constexpr std::string_view kDisguise = R"(
export LD_LIBRARY_PATH='{0}' LD_PRELOAD=uid_wrapper.so:nss_wrapper.so
export NSS_WRAPPER_PASSWD='{0}/passwd' NSS_WRAPPER_GROUP='{0}/group' UID_WRAPPER=1
export UID_WRAPPER_INITIAL_RUID=1000 UID_WRAPPER_INITIAL_EUID=1000 UID_WRAPPER_INITIAL_SUID=1000
export UID_WRAPPER_INITIAL_RGID=1000 UID_WRAPPER_INITIAL_EGID=1000 UID_WRAPPER_INITIAL_SGID=1000
exec '{1}' "$@")";

constexpr std::string_view kServerConfig = R"(
SshdSessionPath "{0}/sshd-session"
SshdAuthPath "{0}/sshd-auth"
HostKey "{0}/host_key"
AuthorizedKeysFile "{0}/user_key.pub"
AuthenticationMethods publickey
StrictModes no
DisableForwarding yes
SetEnv "TMPDIR={0}/tmp" "PATH={0}/device_bin:/usr/bin:/bin"
)";

constexpr std::string_view kClientConfig = R"(
IdentityFile "{0}/user_key"
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile "{0}/known_hosts"
GlobalKnownHostsFile none
StrictHostKeyChecking yes
UpdateHostKeys no
Host {1}
  HostName 127.0.0.1
  Port {2}
  User {3}
)";

void Check(bool ok, const std::string& what) {
  if (!ok) throw std::system_error(errno, std::generic_category(), "loopback sshd: " + what);
}

std::string ReadText(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

void WriteText(const fs::path& path, std::string_view text) {
  Check(static_cast<bool>(std::ofstream(path) << text), "cannot write " + path.string());
}

void WriteScript(const fs::path& path, std::string_view script) {
  WriteText(path, fmt::format("#!/bin/sh\n{}\n", script));
  fs::permissions(path, fs::perms::owner_all);
}

// `stream`, if any, becomes stdin and stdout.
pid_t Spawn(std::vector<std::string> command, int stream = -1) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (stream >= 0) {
    posix_spawn_file_actions_adddup2(&actions, stream, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, stream, STDOUT_FILENO);
  }
  pid_t pid = 0;
  char* no_variables[] = {nullptr};
  errno = posix_spawn(&pid, arguments[0], &actions, nullptr, arguments.data(), no_variables);
  posix_spawn_file_actions_destroy(&actions);
  Check(errno == 0, "cannot start " + command[0]);
  return pid;
}

void RunToEnd(const std::vector<std::string>& command) {
  int status = -1;
  waitpid(Spawn(command), &status, 0);
  if (status != 0) throw std::runtime_error("loopback sshd: " + command[0] + " failed");
}

}  // namespace

LoopbackSshd::LoopbackSshd() {
  std::string folder = fs::absolute(testing::TempDir()) / "sshd.XXXXXX";
  Check(mkdtemp(folder.data()) != nullptr, "cannot make " + folder);
  folder_ = folder;
  for (const char* name : {"client_bin", "device_bin", "tmp"}) fs::create_directory(folder_ / name);
  for (const char* key : {"host_key", "user_key"}) {
    RunToEnd({fs::path(TARE_OPENSSH) / "bin/ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f",
              folder_ / key});
  }
  Listen();
  WriteServerFiles();
  WriteClientFiles();
  // Reports a server that cannot run now, and not as a failed login later.
  RunToEnd({folder_ / "sshd", "-t", "-f", folder_ / "sshd_config"});

  const char* path = std::getenv("PATH");
  original_path_ = path != nullptr ? path : "/usr/bin:/bin";
  setenv("PATH", fmt::format("{}/client_bin:{}", folder, original_path_).c_str(), 1);
  acceptor_ = std::thread([this] { Serve(); });
}

LoopbackSshd::~LoopbackSshd() {
  RefuseConnections();
  DropConnections();
  for (const pid_t server : servers_) {
    kill(server, SIGKILL);
    waitpid(server, nullptr, 0);
  }
  for (auto left = SessionProcesses(); !left.empty(); left = SessionProcesses()) {
    for (const pid_t process : left) kill(process, SIGKILL);
  }
  setenv("PATH", original_path_.c_str(), 1);
  if (testing::Test::HasFailure()) fmt::print(stderr, "sshd's log:\n{}", ReadText(folder_ / "log"));
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::string LoopbackSshd::url() const { return fmt::format("ssh://{}@127.0.0.1:{}", kUser, port_); }

void LoopbackSshd::SetLoginScript(std::string_view script) {
  WriteScript(folder_ / "shell", fmt::format("{}\nexec /bin/sh \"$@\"", script));
}

void LoopbackSshd::ReplaceTool(std::string_view name, std::string_view script) {
  WriteScript(folder_ / "device_bin" / name, script);
}

void LoopbackSshd::DropConnections() {
  const std::scoped_lock lock(mutex_);
  connections_.clear();
}

void LoopbackSshd::FreezeConnections() {
  const std::scoped_lock lock(mutex_);
  for (Relay& connection : connections_) connection.Freeze();
}

void LoopbackSshd::RefuseConnections() {
  shutdown(listener_.get(), SHUT_RDWR);
  if (acceptor_.joinable()) acceptor_.join();
}

int LoopbackSshd::connections_accepted() const {
  const std::scoped_lock lock(mutex_);
  return static_cast<int>(servers_.size());
}

// Sessions leave sshd's process group, but nothing else has their HOME.
std::vector<pid_t> LoopbackSshd::SessionProcesses() const {
  const std::string variable = "HOME=" + folder_.string() + '\0';
  std::vector<pid_t> processes;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
    pid_t pid = 0;
    if (std::istringstream(entry.path().filename().string()) >> pid &&
        ReadText(entry.path() / "environ").find(variable) != std::string::npos) {
      processes.push_back(pid);
    }
  }
  return processes;
}

void LoopbackSshd::Listen() {
  listener_ = Descriptor(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  Check(bind(listener_.get(), generic, size) == 0 && listen(listener_.get(), SOMAXCONN) == 0 &&
            getsockname(listener_.get(), generic, &size) == 0,
        "cannot listen on 127.0.0.1");
  port_ = ntohs(address.sin_port);
}

// As root, sshd wants an account and /var/empty for privilege separation, so it is told
// that it is an ordinary user, whoever runs the test. Sessions keep the real identity.
void LoopbackSshd::WriteServerFiles() const {
  const std::string folder = folder_.string();
  WriteText(folder_ / "passwd", fmt::format("{0}:x:1000:1000::{1}:{1}/shell\n", kUser, folder));
  WriteText(folder_ / "group", fmt::format("{}:x:1000:\n", kUser));
  WriteScript(folder_ / "shell", "exec /bin/sh \"$@\"");
  fs::copy_file(TARE_NSS_WRAPPER, folder_ / "nss_wrapper.so");
  fs::copy_file(TARE_UID_WRAPPER, folder_ / "uid_wrapper.so");
  // uid_wrapper forgets its settings at each exec, so each of sshd's stages gets them anew.
  for (const fs::path stage : {"bin/sshd", "libexec/sshd-session", "libexec/sshd-auth"}) {
    WriteScript(folder_ / stage.filename(),
                fmt::format(kDisguise, folder, (TARE_OPENSSH / stage).string()));
  }
  WriteText(folder_ / "sshd_config", fmt::format(kServerConfig, folder));
}

void LoopbackSshd::WriteClientFiles() const {
  const std::string folder = folder_.string();
  WriteText(folder_ / "known_hosts",
            fmt::format("[127.0.0.1]:{} {}", port_, ReadText(folder_ / "host_key.pub")));
  WriteText(folder_ / "ssh_config", fmt::format(kClientConfig, folder, kAlias, port_, kUser));
  WriteScript(folder_ / "client_bin/ssh",
              fmt::format("exec '{}/bin/ssh' -F '{}/ssh_config' \"$@\"", TARE_OPENSSH, folder));
}

// One sshd for each connection, as under inetd. No other test can take the port, and the
// relay between them can fail as a network does.
void LoopbackSshd::Serve() {
  while (true) {
    Descriptor client(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (client.get() < 0) return;
    const int on = 1;
    setsockopt(client.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    int ends[2];
    Check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0, "cannot make a socket");
    const Descriptor server_end(ends[1]);
    const std::scoped_lock lock(mutex_);
    servers_.push_back(
        Spawn({folder_ / "sshd", "-i", "-f", folder_ / "sshd_config", "-E", folder_ / "log"},
              server_end.get()));
    connections_.emplace_back(std::move(client), Descriptor(ends[0]));
  }
}

}  // namespace tare
