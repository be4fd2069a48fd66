"""Compiles MPI programs, runs them under the real launcher, and reads what mpitrace made of them."""

from .archive import Archive, Call, Record, validate
from .build import PROGRAMS, ROOT, Build
from .findings import Report, expectations, line_of
from .jobs import Job, Mpi
from .process import WITHOUT_PRIVILEGE, Process, Result, require, wait_until

__all__ = ["Archive", "Build", "Call", "Job", "Mpi", "PROGRAMS", "Process", "ROOT", "Record", "Report",
           "Result", "WITHOUT_PRIVILEGE", "expectations", "line_of", "require", "validate", "wait_until"]
