// The same kinds of fault in C++, beside what is right there. One rank.
#include <array>
#include <complex>
#include <string>
#include <vector>

#include "scenario.h"

// clang-format off
namespace mesh {
struct Empty {};
struct Base : Empty { double weight = 0; };
struct Node : Base { std::array<int, 4> edges{}; static inline float scale = 0; };
}  // namespace mesh

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    mesh::Node node;
    std::vector<double> values(4);
    std::array<std::complex<double>, 2> waves{};
    std::string name = "short";
    MPI_Bcast(&node.weight, 1, MPI_INT, 0, SELF);  // expect: buffer-type
    MPI_Bcast(node.edges.data(), 5, MPI_INT, 0, SELF);  // expect: buffer-too-small
    MPI_Bcast(&values, 3, MPI_DOUBLE, 0, SELF);  // expect: buffer-type
    MPI_Bcast(&mesh::Node::scale, 1, MPI_INT, 0, SELF);  // expect: buffer-type
    MPI_Bcast(values.data(), 4, MPI_DOUBLE, 0, SELF);
    MPI_Bcast(waves.data(), 4, MPI_DOUBLE, 0, SELF);
    MPI_Bcast(name.data(), 5, MPI_CHAR, 0, SELF);
    return MPI_Finalize();
}
