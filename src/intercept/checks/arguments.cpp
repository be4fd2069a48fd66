#include "intercept/checks/arguments.hpp"

#include "intercept/record/invocation.hpp"
#include "intercept/record/layout.hpp"

namespace mpitrace::intercept::checks {

std::string_view noun_of(HandleKind kind) {
    constexpr std::array<std::string_view, handle_kind_count> nouns = {
        "the request", "the group", "the op",      "the communicator", "the datatype",      "the info",
        "the window",  "the file",  "the message", "the session",      "the error handler", "the keyval"};
    return nouns.at(index_of(kind));
}

std::int64_t Arguments::count_at(std::size_t index, std::size_t element) const {
    return count_size() == sizeof(int) ? field_at<int>(pointer(index), element * sizeof(int))
                                       : field_at<mpi::Count>(pointer(index), element * sizeof(mpi::Count));
}

std::span<const int> Arguments::ints(std::size_t index, std::int64_t length) const {
    if (length <= 0) return {};
    if (pointer(index) != nullptr)
        return {static_cast<const int*>(pointer(index)), static_cast<std::size_t>(length)};
    reject(index, "an array", {"is a null pointer, but needs ", length, " entries"},
           "allocate it on this rank too");
    return {};
}

Value* Arguments::value(std::size_t index) const {
    return caller.thread.rank.values.find(static_cast<HandleKind>(kind_letters.find(roles[index])),
                                          words[index]);
}

const Holder* Arguments::holder(std::size_t index) const {
    const auto* found = value(index);
    return found != nullptr ? found->latest() : nullptr;
}

std::uint64_t Arguments::bytes(std::size_t count) const {
    return number(count) > 0 ? words[count] * layout_of(caller.thread.rank, value(count + 1)).size : 0;
}

bool Arguments::is(std::initializer_list<std::string_view> meanings) const {
    return std::find(meanings.begin(), meanings.end(), function.meaning) != meanings.end();
}

void Arguments::reject(std::size_t index, std::string_view name, Phrases wrong, std::string_view fix) const {
    blame(caller.thread, {Misuse::invalid_argument, {}, &caller.site, nullptr, nullptr, index}, wrong, fix,
          {name, " (argument ", index + 1, ") "});
}

}  // namespace mpitrace::intercept::checks
