"""Makes MPI calls from all sorts of frames, and prints the stack that Python itself gives for each.

It needs only ctypes, so that any interpreter can run it. Each call leaks an info object.
"""

import ctypes
import json
import os
import sys
import threading
import traceback

ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL)
import asyncio  # noqa: E402  It loads OpenSSL, of which the MPI may need a newer one.

mpi = ctypes.CDLL(None)
stacks = []


def here():
    frames = traceback.extract_stack()[-2::-1]
    stacks.append([[f.filename if f.filename[0] == "<" else os.path.abspath(f.filename), f.lineno, f.name]
                   for f in frames])
    return ctypes.byref(ctypes.c_void_p())


def leak():
    mpi.MPI_Info_create(here())


def generator():
    yield leak()
    yield leak()


async def coroutine():
    await asyncio.sleep(0)
    leak()


class Solver:
    def __init__(self, leaks=True):
        if leaks:
            leak()

    @property
    def größe(self):
        return leak()


def recurse(depth):
    return recurse(depth - 1) if depth else leak()


def work():
    for _ in range(20):
        leak()


mpi.MPI_Init_thread(None, None, 3, ctypes.byref(ctypes.c_int()))
leak()
leak()
list(generator())
asyncio.run(coroutine())
for count in range(200):  # The interpreter rewrites code that runs often.
    Solver(count % 100 == 99)
Solver(False).größe
sorted([1], key=lambda _: leak())
[leak() for _ in range(2)]
recurse(40)

# Each of these is freed before the next is compiled, and leaves it its address.
for number in range(20):
    exec(compile("leak()", f"/made/up{number % 10}.py", "exec"))
    exec(compile("\n" * number + "leak()", "<generated>", "exec"))
for name in ["relative.py", "/é.py", "/数.py", "/🐍.py"]:
    exec(compile("leak()", name, "exec"))

threads = [threading.Thread(target=work) for _ in range(4)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
mpi.MPI_Finalize()
print(json.dumps(stacks))
