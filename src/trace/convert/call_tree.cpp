#include "trace/convert/call_tree.hpp"

#include <charconv>

namespace mpitrace::trace {
namespace {

constexpr std::array<OTF2_RegionRole, index_of(Role::file_io) + 1> region_roles = {
    OTF2_REGION_ROLE_FUNCTION,     OTF2_REGION_ROLE_POINT2POINT,  OTF2_REGION_ROLE_BARRIER,
    OTF2_REGION_ROLE_COLL_ONE2ALL, OTF2_REGION_ROLE_COLL_ALL2ONE, OTF2_REGION_ROLE_COLL_ALL2ALL,
    OTF2_REGION_ROLE_COLL_OTHER,   OTF2_REGION_ROLE_RMA,          OTF2_REGION_ROLE_FILE_IO};

OTF2_Paradigm paradigm_of(Family family) {
    if (family == Family::frame) return OTF2_PARADIGM_SAMPLING;
    return family < Family::callback ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_USER;
}

std::string describe(const SourceFrame& frame, const std::string& module, std::uint64_t offset) {
    if (frame.line != 0) return frame.file + ":" + std::to_string(frame.line);
    std::array<char, 16> digits{};
    return module + "+0x" +
           std::string(digits.begin(), std::to_chars(digits.begin(), digits.end(), offset, 16).ptr);
}

}  // namespace

std::vector<CallTree::GlobalSite> CallTree::add(const Ledger& receipt) {
    std::vector<std::uint32_t> modules;
    for (const auto& module : receipt.modules) {
        modules.push_back(
            modules_.id({module.language, std::string(module.path), std::string(module.detail)}));
    }
    const auto no_module = modules_.id({});

    std::vector<GlobalSite> sites;
    for (const auto& site : receipt.sites) {
        auto parent = OTF2_UNDEFINED_CALLING_CONTEXT;
        Address address;
        for (auto frame = site.stack.rbegin(); frame != site.stack.rend(); ++frame) {
            address = {frame->module == ModuleId::none ? no_module : modules[index_of(frame->module)],
                       frame->offset};
            parent = add_frames(parent, address);
        }
        const auto called =
            region(site.name, site.family, site.role, site.family < Family::callback ? "MPI" : "");
        const auto [leaf, added] = leaves_.try_emplace({parent, called});
        if (added) leaf->second = add_context(called, OTF2_UNDEFINED_SOURCE_CODE_LOCATION, parent);
        sites.push_back(
            {called, leaf->second, site.stack.empty() ? std::string_view() : resolve(address).place});
    }
    return sites;
}

Symbols& CallTree::symbols_of(const Module& module) {
    const std::string path(module.path);
    const auto id = modules_.id({module.language, path, std::string(module.detail)});
    return symbols_.try_emplace(id, path, module.detail).first->second;
}

const CallTree::Resolved& CallTree::resolve(Address address) {
    const auto [entry, added] = resolved_.try_emplace(address);
    auto& resolved = entry->second;
    if (!added) return resolved;
    const auto& [language, path, detail] = modules_[address.first];
    if (language == Language::native) {
        resolved.frames = symbols_of({language, path, detail}).resolve(address.second);
    } else {
        resolved.frames = {{detail, path, static_cast<std::uint32_t>(address.second)}};
    }
    resolved.place = describe(resolved.frames.front(), path, address.second);
    return resolved;
}

OTF2_CallingContextRef CallTree::add_frames(OTF2_CallingContextRef parent, Address address) {
    const auto [entry, added] = frames_.try_emplace({parent, address});
    if (!added) return entry->second;
    const auto& [language, path, detail] = modules_[address.first];
    const auto& frames = resolve(address).frames;
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
        const auto function = region(frame->function, Family::frame, Role::function, frame->file);
        parent = add_context(function, source_location(*frame), parent);
        const auto describe = [&](const char* name, const auto& value) {
            definitions_.property(OTF2_GlobalDefWriter_WriteCallingContextProperty, parent, name, value);
        };
        if (language == Language::python) {
            describe(property::language, "python");
            continue;
        }
        describe(property::module, path);
        describe(property::offset, address.second);
        if (frame != frames.rbegin()) describe(property::inlined, 1U);
    }
    return entry->second = parent;
}

OTF2_CallingContextRef CallTree::add_context(OTF2_RegionRef region, OTF2_SourceCodeLocationRef place,
                                             OTF2_CallingContextRef parent) {
    definitions_.write(OTF2_GlobalDefWriter_WriteCallingContext, contexts_, region, place, parent);
    return contexts_++;
}

OTF2_RegionRef CallTree::region(std::string_view name, Family family, Role role, std::string_view file) {
    const auto known = regions_.size();
    const auto name_id = definitions_.string(name);
    const auto file_id = definitions_.string(file);
    const auto id = regions_.id({name_id, family, file_id});
    if (id == known) {
        definitions_.write(OTF2_GlobalDefWriter_WriteRegion, id, name_id, name_id,
                           definitions_.string(family_names.at(index_of(family))),
                           region_roles.at(index_of(role)), paradigm_of(family), OTF2_REGION_FLAG_NONE,
                           file_id, 0, 0);
    }
    return id;
}

OTF2_SourceCodeLocationRef CallTree::source_location(const SourceFrame& frame) {
    if (frame.line == 0) return OTF2_UNDEFINED_SOURCE_CODE_LOCATION;
    const auto known = source_locations_.size();
    const auto file = definitions_.string(frame.file);
    const auto id = source_locations_.id({file, frame.line});
    if (id == known) definitions_.write(OTF2_GlobalDefWriter_WriteSourceCodeLocation, id, file, frame.line);
    return id;
}

}  // namespace mpitrace::trace
