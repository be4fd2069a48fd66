# Add to .gitlab-ci.yml, and set the CI/CD variable TRACER_GIT_URL to mpitrace's git URL.
mpi-leaks:
  image: debian:12
  variables:
    OMPI_ALLOW_RUN_AS_ROOT: "1"
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: "1"
    OMPI_MCA_rmaps_base_oversubscribe: "1"
  before_script:
    - apt-get update && apt-get install -y git
    - git clone --depth 1 "$TRACER_GIT_URL" /tmp/mpitrace
    - /tmp/mpitrace/scripts/packages.sh build openmpi
    - cmake -S /tmp/mpitrace -B /tmp/mpitrace/build -DMPI_C_COMPILER=mpicc.openmpi
    - cmake --build /tmp/mpitrace/build --parallel "$(nproc)"
    - cmake --install /tmp/mpitrace/build
  script:
    - cmake -S . -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo
    - cmake --build build --parallel "$(nproc)"
    - >
      mpitrace run --timeout 1800 --keep failed
      --format text --format gitlab=code-quality.json --format junit=mpitrace.xml
      -- ctest --test-dir build -j2 --output-on-failure
  artifacts:
    when: always
    paths: [mpitrace-out]
    reports:
      codequality: code-quality.json
      junit: mpitrace.xml
