"""Solves a one-dimensional Laplace problem with PETSc, and prints the largest value of the solution."""

from petsc4py import PETSc

size = 19
matrix = PETSc.Mat().createAIJ(size, nnz=3)
for row in range(*matrix.getOwnershipRange()):
    for column in range(max(row - 1, 0), min(row + 2, size)):
        matrix[row, column] = 2 if row == column else -1
matrix.assemble()
solution, load = matrix.createVecs()
load.set(1)
solver = PETSc.KSP().create()
solver.setOperators(matrix)
solver.setTolerances(rtol=1e-12)
solver.solve(load, solution)
PETSc.Sys.Print(f"{solution.max()[1]:.6f}")
for thing in solver, load, solution, matrix:
    thing.destroy()
