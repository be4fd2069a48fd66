// A libFuzzer target: any bytes, taken as a ledger, are converted to an archive or refused with an Error.
#include <unistd.h>

#include "trace/convert/finish.hpp"
#include "trace/convert/rank.hpp"
#include "trace/error.hpp"
#include "trace/file.hpp"

using namespace mpitrace::trace;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const JobFolder job(std::filesystem::temp_directory_path() /
                               ("mpitrace-fuzz-" + std::to_string(getpid())));
    try {
        Ledger ledger(job.ledger(0), {reinterpret_cast<const char*>(data), size});
        const bool whole_job = ledger.header.ranks == 1;
        make_folders(job.journal());
        convert_rank(std::move(ledger), job);
        if (whole_job) finish_archive(job, 1);
    } catch (const Error&) {
        // Refused.
    }
    std::filesystem::remove_all(job.root());
    return 0;
}
