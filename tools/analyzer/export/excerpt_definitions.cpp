// Copies each kind of definition that mpitrace writes.
#include <fmt/core.h>

#include "archive/otf2.hpp"
#include "archive/rank_set.hpp"
#include "export/excerpt.hpp"

namespace mpitrace::analyzer {
namespace {

using Ref = std::uint32_t;
constexpr Ref left_out = OTF2_UNDEFINED_UINT32;

class DefinitionCopier {
public:
    DefinitionCopier(const Excerpt& excerpt, const trace::Otf2Archive& out)
        : excerpt_(excerpt),
          out_(out),
          writer_(out.check(OTF2_Archive_GetGlobalDefWriter(out.get()))),
          markers_(out.check(OTF2_Archive_GetMarkerWriter(out.get()))) {}

    template <auto write, class... Fields>
    void copy(Fields... fields) {
        out_.check(write(writer_, fields...));
    }

    // The start stays, so that a moment has the same time as in the whole job.
    void clock(Ticks resolution, Ticks start, Ticks length, std::uint64_t real_time) {
        copy<OTF2_GlobalDefWriter_WriteClockProperties>(
            resolution, start, std::min(length, excerpt_.selection.to - start + 1), real_time);
    }
    void process(Ref id, Ref name, OTF2_LocationGroupType type, Ref node, Ref creator) {
        if (const auto rank = excerpt_.new_rank(id); rank != left_out)
            copy<OTF2_GlobalDefWriter_WriteLocationGroup>(rank, name, type, node, creator);
    }
    void location(std::uint64_t id, Ref name, OTF2_LocationType type, std::uint64_t /*events*/, Ref process) {
        if (const auto kept = excerpt_.events.find(id); kept != excerpt_.events.end())
            copy<OTF2_GlobalDefWriter_WriteLocation>(id, name, type, kept->second,
                                                     excerpt_.new_rank(process));
    }
    void group(Ref id, Ref name, OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
               std::uint32_t size, const std::uint64_t* members) {
        std::vector<std::uint64_t> kept;
        for (std::uint32_t index = 0; index < size; ++index) {
            const auto member = members[index];
            if (type != OTF2_GROUP_TYPE_COMM_GROUP) {
                if (excerpt_.events.contains(member)) kept.push_back(member);
            } else if (const auto rank = excerpt_.new_rank(member); rank != left_out) {
                kept.push_back(rank);
            }
        }
        copy<OTF2_GlobalDefWriter_WriteGroup>(id, name, type, paradigm, flags,
                                              static_cast<std::uint32_t>(kept.size()), kept.data());
    }
    void marker_kind(Ref id, const char* tool, const char* category, OTF2_MarkerSeverity severity) {
        out_.check(OTF2_MarkerWriter_WriteDefMarker(markers_, id, tool, category, severity));
    }
    void marker(Ticks time, Ticks duration, Ref kind, OTF2_MarkerScope scope, std::uint64_t location,
                const char* text) {
        if (excerpt_.selection.covers(time) && excerpt_.events.contains(location))
            out_.check(OTF2_MarkerWriter_WriteMarker(markers_, time, duration, kind, scope, location, text));
    }

    /// In place of the ranks' own properties: no rank of an excerpt may pass for one that was seen whole.
    void mark_ranks_cut_short() {
        const auto& definitions = excerpt_.source.definitions();
        const auto& selection = excerpt_.selection;
        const RankSet ranks(selection.ranks);
        const auto seconds = [&](Ticks time) {
            return definitions.clock.seconds(time - definitions.clock.start);
        };
        const auto reason = fmt::format(
            "an excerpt that mpitrace export made of {}, {}, from {:.6f} s to {:.6f} s",
            excerpt_.source.description().name, ranks.text(), seconds(selection.from), seconds(selection.to));
        auto strings = static_cast<Ref>(definitions.strings->size());
        const auto describe = [&](const char* name, const std::string& text) {
            copy<OTF2_GlobalDefWriter_WriteString>(strings, name);
            copy<OTF2_GlobalDefWriter_WriteString>(strings + 1, text.c_str());
            OTF2_AttributeValue value{};
            value.stringRef = strings + 1;
            for (Ref rank = 0; rank < selection.ranks.size(); ++rank)
                copy<OTF2_GlobalDefWriter_WriteLocationGroupProperty>(rank, strings, OTF2_TYPE_STRING, value);
            strings += 2;
        };
        describe(property::ending, std::string(ending_names[index_of(Ending::cut_short)]));
        describe(property::problem, reason);
        describe(property::timeline_gaps, reason);
    }

private:
    const Excerpt& excerpt_;
    const trace::Otf2Archive& out_;
    OTF2_GlobalDefWriter* writer_;
    OTF2_MarkerWriter* markers_;
};

template <auto write, class... Fields>
OTF2_CallbackCode copy_as_it_is(void* data, Fields... fields) {
    return to_method<&DefinitionCopier::copy<write, Fields...>>(data, fields...);
}

void set_callbacks(OTF2_GlobalDefReaderCallbacks* all) {
#define COPY(Record)                                         \
    OTF2_GlobalDefReaderCallbacks_Set##Record##Callback(all, \
                                                        copy_as_it_is<OTF2_GlobalDefWriter_Write##Record>)
    COPY(Attribute);
    COPY(CallingContext);
    COPY(CallingContextProperty);
    COPY(Comm);
    COPY(InterComm);
    COPY(IoHandle);
    COPY(IoParadigm);
    COPY(IoRegularFile);
    COPY(MetricClass);
    COPY(MetricMember);
    COPY(Paradigm);
    COPY(Parameter);
    COPY(Region);
    COPY(RmaWin);
    COPY(SourceCodeLocation);
    COPY(String);
    COPY(SystemTreeNode);
    COPY(SystemTreeNodeDomain);
#undef COPY
    OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(all, to_method<&DefinitionCopier::clock>);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(all, to_method<&DefinitionCopier::process>);
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(all, to_method<&DefinitionCopier::location>);
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(all, to_method<&DefinitionCopier::group>);
}

void describe_job(const JobDescription& job, const trace::Otf2Archive& out) {
    const auto describe = [&](const char* name, const std::string& value) {
        if (!value.empty()) out.check(OTF2_Archive_SetProperty(out.get(), name, value.c_str(), true));
    };
    out.check(OTF2_Archive_SetCreator(out.get(), "mpitrace " MPITRACE_VERSION " export"));
    describe(property::format_version, std::to_string(archive_format_version));
    describe(property::mpi, job.mpi);
    describe(property::command, job.command);
    describe(property::label, job.label);
    describe(property::working_directory, job.working_directory);
}

}  // namespace

void copy_definitions(const Excerpt& excerpt, const std::filesystem::path& folder) {
    const auto& anchor = excerpt.source.anchor();
    const auto otf2 = open_otf2(anchor);
    trace::Otf2Archive out(folder, trace::Otf2Archive::Part::global);
    describe_job(excerpt.source.description(), out);
    DefinitionCopier copier(excerpt, out);
    const auto file = std::filesystem::path(anchor).replace_extension(".def");
    read_global_definitions(otf2.get(), file, set_callbacks, &copier);
    copier.mark_ranks_cut_short();
    read_markers(otf2.get(), anchor, copier);
    out.close();
}

}  // namespace mpitrace::analyzer
