#include "bench/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>

#include "base/error.h"
#include "base/statistics.h"

#ifdef __APPLE__
extern char** environ;
constexpr double kBytesPerRssUnit = 1;
#else
constexpr double kBytesPerRssUnit = 1024;
#endif

namespace etinspect::bench {
namespace {

std::pair<int, Cost> run_once(CommandLine command) {
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int output : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&actions, output, "/dev/null", O_WRONLY, 0);
  const auto start = std::chrono::steady_clock::now();
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments.front(), &actions, nullptr, arguments.data(), environ);
  int status = 0;
  rusage usage{};
  if (error == 0) ::wait4(child, &status, 0, &usage);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0 || !WIFEXITED(status)) fail("`{} {} ...` did not run to its end", command[0], command[1]);
  return {WEXITSTATUS(status),
          {elapsed.count(), static_cast<double>(usage.ru_maxrss) * kBytesPerRssUnit / 1e6}};
}

}  // namespace

std::vector<Cost> side_by_side(const std::vector<CommandLine>& commands, int rounds) {
  std::vector<std::vector<double>> seconds(commands.size());
  std::vector<Cost> costs(commands.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < commands.size(); ++i) {
      const auto [status, cost] = run_once(commands[i]);
      if (status != 0) fail("`{} {} ...` failed", commands[i][0], commands[i][1]);
      seconds[i].push_back(cost.seconds);
      costs[i] = {median(seconds[i]), std::max(costs[i].megabytes, cost.megabytes)};
    }
  }
  return costs;
}

int status_of(const CommandLine& command) { return run_once(command).first; }

}  // namespace etinspect::bench
