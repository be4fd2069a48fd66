# Copy to .github/workflows/mpi-leaks.yml, and set the repository variable TRACER_GIT_URL to mpitrace's git URL.
name: MPI leaks
on: [push, pull_request]

permissions:
  contents: read
  security-events: write # For code scanning.

jobs:
  leaks:
    runs-on: ubuntu-24.04
    env:
      OMPI_MCA_rmaps_base_oversubscribe: "1"
    steps:
      - uses: actions/checkout@v4
      - name: Install mpitrace
        env:
          TRACER_GIT_URL: ${{ vars.TRACER_GIT_URL }}
        run: |
          git clone --depth 1 "$TRACER_GIT_URL" "$RUNNER_TEMP/mpitrace"
          cd "$RUNNER_TEMP/mpitrace"
          scripts/packages.sh build openmpi
          cmake -S . -B build -DMPI_C_COMPILER=mpicc.openmpi
          cmake --build build --parallel "$(nproc)"
          sudo cmake --install build
      - name: Build
        run: |
          cmake -S . -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo
          cmake --build build --parallel "$(nproc)"
      - name: Test
        run: >
          mpitrace run --timeout 1800 --keep failed
          --format github --format sarif=mpitrace.sarif
          -- ctest --test-dir build -j2 --output-on-failure
      - uses: github/codeql-action/upload-sarif@v3
        if: ${{ !cancelled() && hashFiles('mpitrace.sarif') != '' }}
        with:
          sarif_file: mpitrace.sarif
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: traces
          path: mpitrace-out/*-run
