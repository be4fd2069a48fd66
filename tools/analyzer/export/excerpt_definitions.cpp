// Copies each kind of definition that mpitrace writes.
#include <fmt/core.h>

#include "archive/otf2.hpp"
#include "archive/rank_set.hpp"
#include "export/excerpt.hpp"

namespace mpitrace::analyzer::timeline {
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
    CallbackGuard guard;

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
        RankSet ranks;
        for (const auto rank : selection.ranks) ranks.add(rank);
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

template <auto action, class... Fields>
OTF2_CallbackCode take(void* data, Fields... fields) {
    auto& copier = *static_cast<DefinitionCopier*>(data);
    return copier.guard.run([&] {
        if constexpr (std::is_member_function_pointer_v<decltype(action)>) {
            (copier.*action)(fields...);
        } else {
            copier.copy<action>(fields...);
        }
    });
}

void set_callbacks(OTF2_GlobalDefReaderCallbacks* all) {
#define COPY(Record) \
    OTF2_GlobalDefReaderCallbacks_Set##Record##Callback(all, take<OTF2_GlobalDefWriter_Write##Record>)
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
    OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(all, take<&DefinitionCopier::clock>);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(all, take<&DefinitionCopier::process>);
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(all, take<&DefinitionCopier::location>);
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(all, take<&DefinitionCopier::group>);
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
    std::uint64_t read = 0;
    const auto expect = [&](OTF2_ErrorCode code) {
        copier.guard.rethrow();
        expect_success(code, anchor);
    };

    const Otf2Owner<OTF2_GlobalDefReaderCallbacks, OTF2_GlobalDefReaderCallbacks_Delete> callbacks(
        OTF2_GlobalDefReaderCallbacks_New());
    set_callbacks(callbacks.get());
    auto* definitions = OTF2_Reader_GetGlobalDefReader(otf2.get());
    expect(OTF2_Reader_RegisterGlobalDefCallbacks(otf2.get(), definitions, callbacks.get(), &copier));
    expect(OTF2_Reader_ReadAllGlobalDefinitions(otf2.get(), definitions, &read));
    copier.mark_ranks_cut_short();

    const Otf2Owner<OTF2_MarkerReaderCallbacks, OTF2_MarkerReaderCallbacks_Delete> marker_callbacks(
        OTF2_MarkerReaderCallbacks_New());
    OTF2_MarkerReaderCallbacks_SetDefMarkerCallback(marker_callbacks.get(),
                                                    take<&DefinitionCopier::marker_kind>);
    OTF2_MarkerReaderCallbacks_SetMarkerCallback(marker_callbacks.get(), take<&DefinitionCopier::marker>);
    auto* markers = OTF2_Reader_GetMarkerReader(otf2.get());
    expect(OTF2_Reader_RegisterMarkerCallbacks(otf2.get(), markers, marker_callbacks.get(), &copier));
    expect(OTF2_Reader_ReadAllMarkers(otf2.get(), markers, &read));
    out.close();
}

}  // namespace mpitrace::analyzer::timeline
