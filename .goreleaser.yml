# Run by "make release", which sets the variables.
version: 2
project_name: warpstep

snapshot:
  version_template: "{{ .Env.VERSION }}"

before:
  hooks: [.ci/prepare-release]

builds:
  - &build
    id: gpu
    main: ./cmd/warpstep
    targets: [linux_amd64_v1]
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s, -w]
    mod_timestamp: "{{ .Env.SOURCE_DATE_EPOCH }}"
    env:
      - CGO_ENABLED=1
      - CC={{ .Env.OLD_CC }} -specs={{ .Env.PWD }}/.build/release/gcc.specs
  - <<: *build
    id: simulator
    targets: [linux_arm64, darwin_amd64_v1, darwin_arm64, windows_amd64_v1, windows_arm64]
    env: [CGO_ENABLED=0]

archives:
  - wrap_in_directory: true
    format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - README.md
      - CHANGELOG.md
      - docs
      - {src: .build/release/completions, dst: completions}
      - {src: .build/release/man1, dst: man/man1}
      - {src: .build/release/third-party, dst: third-party}

nfpms:
  - formats: [deb]
    maintainer: warpstep
    section: education
    description: |-
      GPU programming course for the terminal
      It steps through the generations of a CUDA matrix multiply, shows what each
      warp does to memory, and runs, checks and grades kernels with or without a GPU.
    dependencies: [libc6 (>= 2.28)]
    recommends: [clang-19 | clang-20 | clang-18 | clang-17 | clang-16, g++]
    suggests: [libomp-19-dev, openmpi-bin, libopenmpi-dev]
    contents:
      - {src: README.md, dst: /usr/share/doc/warpstep/README.md}
      - {src: CHANGELOG.md, dst: /usr/share/doc/warpstep/CHANGELOG.md}
      - {src: docs, dst: /usr/share/doc/warpstep/docs}
      - {src: .build/release/third-party, dst: /usr/share/doc/warpstep/third-party}
      - {src: .build/release/man1, dst: /usr/share/man/man1}
      - {src: .build/release/completions/warpstep.bash, dst: /usr/share/bash-completion/completions/warpstep}
      - {src: .build/release/completions/warpstep.zsh, dst: /usr/share/zsh/vendor-completions/_warpstep}
      - {src: .build/release/completions/warpstep.fish, dst: /usr/share/fish/vendor_completions.d/warpstep.fish}

checksum:
  name_template: SHA256SUMS
