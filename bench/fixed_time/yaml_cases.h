// Four benchmarks of yaml-cpp, which each harness runs in its own way.
#ifndef YAML_CASES_H
#define YAML_CASES_H

#include <string>
#include <vector>

#include <yaml-cpp/yaml.h>

inline std::string make_document() {
  std::string text;
  for (int i = 0; i < 10; i++) {
    text.append("- name: \"host number ").append(std::to_string(i)).append("\"\n  port: 80\n");
    text.append("  tags: [web, cache]\n  note: serves the shop and some of its images\n");
  }
  return text;
}

struct yaml_cases {
  std::string text = make_document();
  YAML::Node hosts = YAML::Load(text);
  std::vector<unsigned char> bytes = std::vector<unsigned char>(30000, 7);

  YAML::Node parse() const {
    return YAML::Load(text);
  }
  std::string emit() const {
    return YAML::Dump(hosts);
  }
  YAML::Node clone() const {
    return YAML::Clone(hosts);
  }
  std::string encode() const {
    return YAML::EncodeBase64(bytes.data(), bytes.size());
  }
};

#endif
