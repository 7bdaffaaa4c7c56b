version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - copyloopvar
    - depguard
    - dupl
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - intrange
    - makezero
    - mirror
    - modernize
    - nilerr
    - nolintlint
    - predeclared
    - revive
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard: # imports point down: cmd, visual, lessons, kernels, sim
      rules:
        sim:
          files: ["**/sim/**"]
          deny: [{pkg: warpstep/kernels}, {pkg: warpstep/lessons}, {pkg: warpstep/visual}]
        kernels:
          files: ["**/kernels/**"]
          deny: [{pkg: warpstep/lessons}, {pkg: warpstep/visual}]
        lessons:
          files: ["**/lessons/**"]
          deny: [{pkg: warpstep/visual}]
        drawing: # these are handed data, and run no kernels
          files:
            - "**/visual/internal/canvas/**"
            - "**/visual/internal/widget/**"
            - "**/visual/internal/panel/**"
            - "**/visual/internal/ring/**"
            - "**/visual/internal/picture/**"
            - "!$test"
          list-mode: lax
          deny:
            - {pkg: warpstep/sim$, desc: drawing packages run no kernels}
            - {pkg: warpstep/kernels, desc: drawing packages run no kernels}
            - {pkg: warpstep/visual/shell, desc: drawing packages start no background work}
          allow: # for sizes, launch shapes and the types of results
            - warpstep/kernels/problem
            - warpstep/kernels/builtin$
            - warpstep/kernels/hetero$
            - warpstep/kernels/hetero/pipeline$
        terminal:
          deny:
            - pkg: charm.land/lipgloss/v2/compat
              desc: it queries the terminal at start-up
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [warpstep]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
