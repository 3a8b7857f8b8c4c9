// Usage: yaml ROUNDS
// Parses a made-up inventory, reads its values and writes it out again.
#include <cstdlib>
#include <string>

#if __has_include(<yaml-cpp/yaml.h>)
#include <yaml-cpp/yaml.h>

static std::string make_document() {
  std::string text;
  for (int i = 0; i < 400; i++) {
    const std::string number = std::to_string(i);
    text.append("- name: \"host number ").append(number).append("\"\n  port: ").append(number);
    text.append(
        "\n  tags: [web, cache, eu-west]\n  note: serves the shop and some of its images\n");
    text.append("  limits: {cpu: 2, memory: 512} # reviewed\n");
  }
  return text;
}

int main(int argc, char **argv) {
  const std::string text = make_document();
  long sum = 0;
  for (long rounds = argc == 2 ? std::strtol(argv[1], nullptr, 10) : 0; rounds > 0; rounds--) {
    const YAML::Node hosts = YAML::Load(text);
    for (const YAML::Node &host : hosts)
      sum += host["port"].as<int>() + host["limits"]["cpu"].as<int>();
    sum += static_cast<long>(YAML::Dump(hosts[0]).size());
  }
  return sum <= 0;
}
#endif
