#include "text/output.hpp"

#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "text/terminal.hpp"
#include "trace/error.hpp"

namespace mpitrace::analyzer {

std::string step_summary_file() {
    const char* file = std::getenv("GITHUB_STEP_SUMMARY");
    return file != nullptr ? file : "";
}

Output::Output(std::string file) : name_(file == "-" ? "" : std::move(file)) {
    if (name_.empty()) return;
    file_.open(name_, std::ios::binary | (name_ == step_summary_file() ? std::ios::app : std::ios::trunc));
    if (!file_) trace::throw_system_error(name_);
}

std::ostream& Output::stream() { return name_.empty() ? std::cout : file_; }

bool Output::colour() const { return name_.empty() && wants_colour(STDOUT_FILENO); }

void Output::finish() {
    stream().flush();
    if (file_.is_open()) file_.close();
    if (!stream())
        trace::throw_system_error(name_.empty() ? "standard output" : name_, errno != 0 ? errno : EIO);
}

}  // namespace mpitrace::analyzer
