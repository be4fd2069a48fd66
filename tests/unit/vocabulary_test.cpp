#include <mpitrace/vocabulary.hpp>

#include "catch.hpp"

using namespace mpitrace;

TEST_CASE("every stored enumerator has its name") {
    CHECK(handle_kind_names.at(index_of(HandleKind::keyval)) == "keyval");
    CHECK(family_names.at(index_of(Family::frame)) == "frame");
    CHECK(operation_names.at(index_of(Operation::probe)) == "probe");
    CHECK(step_names.at(index_of(Step::missed)) == "missed");
    CHECK(misuse_names.at(index_of(Misuse::active_request_freed)) == "active-request-freed");
    CHECK(ending_names.at(index_of(Ending::damaged)) == "damaged");
}

TEST_CASE("a location holds its thread above its rank") {
    CHECK(location_of(7, 0) == 7);
    CHECK(location_of(7, 2) == 0x2'0000'0007);
}
