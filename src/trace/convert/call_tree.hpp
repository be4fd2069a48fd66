#pragma once

#include <map>
#include <tuple>

#include "trace/convert/registry.hpp"
#include "trace/convert/symbols.hpp"
#include "trace/journal/ledger.hpp"

namespace mpitrace::trace {

/// Defines the job's regions and calling contexts. Each address of each module is resolved once.
class CallTree {
public:
    explicit CallTree(Definitions& definitions) : definitions_(definitions) {}

    struct GlobalSite {
        OTF2_RegionRef region;
        OTF2_CallingContextRef context;
        std::string_view place;  ///< Of the innermost frame, for people.
    };
    /// The global ids of a rank's sites.
    std::vector<GlobalSite> add(const Ledger& receipt);
    /// Of a native module.
    Symbols& symbols_of(const Module& module);

private:
    using ModuleKey = std::tuple<Language, std::string, std::string>;
    using Address = std::pair<std::uint32_t, std::uint64_t>;  ///< A global module and an offset.
    struct Resolved {
        std::vector<SourceFrame> frames;
        std::string place;
    };

    const Resolved& resolve(Address address);
    OTF2_CallingContextRef add_frames(OTF2_CallingContextRef parent, Address address);
    OTF2_CallingContextRef add_context(OTF2_RegionRef region, OTF2_SourceCodeLocationRef place,
                                       OTF2_CallingContextRef parent);
    OTF2_RegionRef region(std::string_view name, Family family, Role role, std::string_view file);
    OTF2_SourceCodeLocationRef source_location(const SourceFrame& frame);

    Definitions& definitions_;
    Registry<ModuleKey> modules_;
    std::map<std::uint32_t, Symbols> symbols_;
    std::map<Address, Resolved> resolved_;
    Registry<std::tuple<OTF2_StringRef, Family, OTF2_StringRef>> regions_;
    Registry<std::pair<OTF2_StringRef, std::uint32_t>> source_locations_;
    std::map<std::pair<OTF2_CallingContextRef, Address>, OTF2_CallingContextRef> frames_;
    std::map<std::pair<OTF2_CallingContextRef, OTF2_RegionRef>, OTF2_CallingContextRef> leaves_;
    OTF2_CallingContextRef contexts_ = 0;
};

}  // namespace mpitrace::trace
