// What `mpitrace profile` and `mpitrace diff` print.
#pragma once

#include "diff/diff.hpp"
#include "report/table.hpp"

namespace mpitrace::analyzer {

struct ProfileView {
    std::string table;       ///< Empty for all; CSV then has the call sites.
    std::uint64_t top = 10;  ///< Rows of each table in text; 0 for all.
    bool colour = false;
};

std::vector<Table> tables_of(const Profile& profile);
std::vector<std::string> profile_table_names();

void write_profiles_text(std::vector<Profile> profiles, const ProfileView& view, std::ostream& out);
void write_profiles_json(const std::vector<Profile>& profiles, const ProfileView& view, std::ostream& out);
void write_profiles_csv(const std::vector<Profile>& profiles, const ProfileView& view, std::ostream& out);

void write_diff_text(const Diff& diff, const ProfileView& view, std::ostream& out);
void write_diff_json(const Diff& diff, std::ostream& out);

}  // namespace mpitrace::analyzer
