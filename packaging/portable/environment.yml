# What the portable build is made with. All of it is built for glibc 2.28 or older.
channels: [conda-forge]
dependencies:
  - sysroot_linux-64=2.28
  - gcc_impl_linux-64=14
  - gxx_impl_linux-64=14
  - cmake
  - ninja
  - pkg-config
  # Linked in.
  - llvmdev=22
  - zlib
  - zstd-static
  - libpng
  - yaml
  - libmd
  - hdf5-static=*=nompi*
  - libaec
  # The oldest Python that the wheel serves.
  - python=3.10
  - pip
  - scikit-build-core
  - numpy
  - auditwheel
  - patchelf
