#include "trace/file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "mpitrace/vocabulary.hpp"
#include "trace/error.hpp"

namespace mpitrace::trace {

// Moving the descriptor afterwards would leave a moment in which another thread prints into the file. So the
// low numbers are filled first, with descriptors that refuse reads and writes just as closed ones do.
int open_descriptor(const char* path, int flags) {
    std::array<pollfd, 3> standard = {{{STDIN_FILENO, 0, 0}, {STDOUT_FILENO, 0, 0}, {STDERR_FILENO, 0, 0}}};
    const auto is_closed = [](const pollfd& stream) { return (stream.revents & POLLNVAL) != 0; };
    if (poll(standard.data(), standard.size(), 0) >= 0 &&
        std::none_of(standard.begin(), standard.end(), is_closed))
        return open(path, flags | O_CLOEXEC, 0666);

    // Another thread's fillers count as closed too, and must not go away under this one.
    static std::recursive_mutex mutex;
    const std::lock_guard lock(mutex);
    std::array<int, standard.size()> fillers{};
    for (int& filler : fillers) filler = open("/", O_PATH | O_CLOEXEC);
    for (int& filler : fillers) {
        if (filler > STDERR_FILENO) close(std::exchange(filler, -1));
    }
    const int descriptor = open(path, flags | O_CLOEXEC, 0666);
    const int code = errno;
    for (const int filler : fillers) {
        if (filler >= 0) close(filler);
    }
    errno = code;
    return descriptor;
}

// O_NONBLOCK: a named pipe in a file's place must not hang the reader.
File::File(std::filesystem::path path, int flags)
    : path_(std::move(path)), descriptor_(open_descriptor(path_.c_str(), flags | O_NONBLOCK)) {
    if (descriptor_ < 0) throw_system_error(path_);
    struct stat status {};
    if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
        ::close(descriptor_);
        throw Error(path_, "not a regular file");
    }
}

File::~File() {
    if (descriptor_ >= 0) ::close(descriptor_);
}

void File::close() {
    if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) throw_system_error(path_);
}

std::uint64_t File::size(std::uint64_t most) const {
    struct stat status {};
    if (fstat(descriptor_, &status) != 0) throw_system_error(path_);
    const auto size = static_cast<std::uint64_t>(status.st_size);
    if (size > most) throw Error(path_, "larger than the limit of " + std::to_string(most) + " bytes");
    return size;
}

std::size_t File::read_at(std::uint64_t offset, void* into, std::size_t bytes) const {
    std::size_t done = 0;
    while (done < bytes) {
        const auto got = pread(descriptor_, static_cast<char*>(into) + done, bytes - done,
                               static_cast<off_t>(offset + done));
        if (got == 0) break;
        if (got < 0 && errno != EINTR) throw_system_error(path_);
        if (got > 0) done += static_cast<std::size_t>(got);
    }
    return done;
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
    const FileSizeSignalBlock block;
    for (std::size_t done = 0; done < bytes.size();) {
        const auto put =
            pwrite(descriptor_, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
        if (put < 0 && errno != EINTR) throw_system_error(path_);
        if (put > 0) done += static_cast<std::size_t>(put);
    }
}

std::string read_file(const std::filesystem::path& path, std::uint64_t most) {
    const File file(path, O_RDONLY);
    std::string content(file.size(most), '\0');
    content.resize(file.read_at(0, content.data(), content.size()));
    return content;
}

void replace_file(const std::filesystem::path& path, std::string_view content) {
    auto draft = path;
    draft += ".draft";
    File file(draft, O_WRONLY | O_CREAT | O_TRUNC);
    file.write_at(0, content);
    file.close();
    if (rename(draft.c_str(), path.c_str()) != 0) throw_system_error(path);
}

void make_folders(const std::filesystem::path& folder) {
    std::error_code code;
    std::filesystem::create_directories(folder, code);
    if (code) throw_system_error(folder, code.value());
}

std::string read_system_file(const char* path) {
    try {
        std::string text(limit::string_length, '\0');
        text.resize(File(path, O_RDONLY).read_at(0, text.data(), text.size()));
        if (text.ends_with('\n')) text.pop_back();
        return text;
    } catch (const Error&) {
        return {};
    }
}

std::uint64_t process_statistic(const std::string& process, int field) {
    const auto fields = read_system_file(("/proc/" + process + "/stat").c_str());
    auto at = fields.rfind(')');  // Ends the second, a name that may have spaces.
    for (int passed = 2; passed < field && at != fields.npos; ++passed) at = fields.find(' ', at + 1);
    return at != fields.npos ? std::strtoull(&fields[at], nullptr, 10) : 0;
}

FileSizeSignalBlock::FileSizeSignalBlock() {
    sigemptyset(&signal_);
    sigaddset(&signal_, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signal_, &before_);
}

FileSizeSignalBlock::~FileSizeSignalBlock() {
    const timespec now{};
    if (sigismember(&before_, SIGXFSZ) == 0) sigtimedwait(&signal_, nullptr, &now);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
}

}  // namespace mpitrace::trace
