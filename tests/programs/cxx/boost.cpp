#include <boost/mpi.hpp>
#include <iostream>

namespace mpi = boost::mpi;

// Boost makes and frees an MPI op for it.
struct Sum {
    int operator()(int a, int b) const { return a + b; }
};

int main() {
    const mpi::environment environment;
    const mpi::communicator world;
    const mpi::communicator copy(world, mpi::comm_duplicate);
    const int other = 1 - world.rank();
    int value = 0;
    world.isend(other, 0, other);  // expect: request-leak x2
    world.recv(other, 0, value);
    auto request = copy.isend(other, 1, std::string("text"));
    std::string text;
    copy.recv(other, 1, text);
    request.wait();
    std::cout << text + std::to_string(mpi::all_reduce(world, value, Sum())) + "\n";
}
