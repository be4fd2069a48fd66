#include "trace/convert/mappings.hpp"

#include <numeric>

#include "trace/convert/attributes.hpp"

namespace mpitrace::trace {
namespace {

using IdMap = std::unique_ptr<OTF2_IdMap, decltype(&OTF2_IdMap_Free)>;

std::map<OTF2_MappingType, std::vector<std::uint32_t>> tables_of(const Ledger& receipt,
                                                                 const GlobalIds& ids) {
    std::map<OTF2_MappingType, std::vector<std::uint32_t>> tables;
    auto& strings = tables[OTF2_MAPPING_STRING];
    strings.resize(program_string);
    std::iota(strings.begin(), strings.end(), 0);
    strings.insert(strings.end(), ids.strings.begin(), ids.strings.end());
    for (const auto& site : ids.sites) {
        tables[OTF2_MAPPING_REGION].push_back(site.region);
        tables[OTF2_MAPPING_CALLING_CONTEXT].push_back(site.context);
    }
    for (std::size_t index = 0; index < ids.contexts.size(); ++index) {
        const auto kind = receipt.contexts[index]->kind;
        auto& table = tables[kind == HandleKind::comm  ? OTF2_MAPPING_COMM
                             : kind == HandleKind::win ? OTF2_MAPPING_RMA_WIN
                                                       : OTF2_MAPPING_IO_HANDLE];
        table.resize(index);
        table.push_back(ids.contexts[index]);
    }
    return tables;
}

}  // namespace

// An archive of its own for each rank, because OTF2 searches a list of all the locations that it has opened.
void write_mappings(const JobFolder& job, const Ledger& receipt, const GlobalIds& ids, const ClockFit& clocks,
                    std::uint64_t longest_list) {
    Otf2Archive archive(job.root(), Otf2Archive::Part::locations, longest_list);
    archive.check(OTF2_Archive_OpenDefFiles(archive.get()));
    const auto tables = tables_of(receipt, ids);
    for (std::uint32_t thread = 0; thread < receipt.locations.size(); ++thread) {
        auto* writer =
            archive.check(OTF2_Archive_GetDefWriter(archive.get(), location_of(receipt.header.rank, thread)));
        for (const auto& [type, table] : tables) {
            const IdMap map(
                archive.check(OTF2_IdMap_CreateFromUint32Array(table.size(), table.data(), false)),
                OTF2_IdMap_Free);
            archive.check(OTF2_DefWriter_WriteMappingTable(writer, type, map.get()));
        }
        if (const auto* extent = receipt.conversion; extent != nullptr && extent->begin < extent->end) {
            const auto first = clocks.offset(receipt.header.clock, extent->begin);
            const auto last = clocks.offset(receipt.header.clock, extent->end);
            if (first != 0 || last != 0) {
                archive.check(OTF2_DefWriter_WriteClockOffset(writer, extent->begin, first, 0));
                archive.check(OTF2_DefWriter_WriteClockOffset(writer, extent->end, last, 0));
            }
        }
        archive.check(OTF2_Archive_CloseDefWriter(archive.get(), writer));
    }
    archive.check(OTF2_Archive_CloseDefFiles(archive.get()));
    archive.close();
}

}  // namespace mpitrace::trace
