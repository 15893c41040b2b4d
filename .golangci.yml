version: "2"

run:
  build-tags: [live, browser, install]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - modernize
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - unparam
    - usetesting
  settings:
    # Imports point one way: each layer is closed to all but itself and those above it. A package that
    # is named nowhere is in the lowest. docs/architecture.md has the same layers.
    depguard:
      rules:
        wiring:
          files: [&all "**/internal/**", "!$test", &wiring "!**/internal/{cli,bench,doctor,server,service,settings}/*.go"]
          deny:
            - pkg: hamr/internal/cli$
            - pkg: hamr/internal/bench$
            - pkg: hamr/internal/doctor$
            - pkg: hamr/internal/server$
            - pkg: hamr/internal/service$
            - pkg: hamr/internal/settings$
        doors:
          files: [*all, "!$test", *wiring, &doors "!**/internal/{proxy,api,inspector,mcp,command,tools}/*.go"]
          deny:
            - pkg: hamr/internal/proxy$
            - pkg: hamr/internal/api$
            - pkg: hamr/internal/inspector$
            - pkg: hamr/internal/mcp$
            - pkg: hamr/internal/command$
            - pkg: hamr/internal/tools$
        callers:
          files: [*all, "!$test", *wiring, *doors, &callers "!**/internal/{access,archive,importer,refine,eval,fit}/*.go"]
          deny:
            - pkg: hamr/internal/access$
            - pkg: hamr/internal/archive$
            - pkg: hamr/internal/importer$
            - pkg: hamr/internal/refine$
            - pkg: hamr/internal/eval$
            - pkg: hamr/internal/fit$
        engine:
          files: [*all, "!$test", *wiring, *doors, *callers, &engine "!**/internal/engine/*.go"]
          deny:
            - pkg: hamr/internal/engine$
        reasoning:
          files: [*all, "!$test", *wiring, *doors, *callers, *engine, &reasoning "!**/internal/{govern,consolidate,merge,recall,facts,index}/*.go"]
          deny:
            - pkg: hamr/internal/govern$
            - pkg: hamr/internal/consolidate$
            - pkg: hamr/internal/merge$
            - pkg: hamr/internal/recall$
            - pkg: hamr/internal/facts$
            - pkg: hamr/internal/index$
        edges:
          files: [*all, "!$test", *wiring, *doors, *callers, *engine, *reasoning, &edges "!**/internal/{dialect,embed,upstream,document,ban,clients,secrets,bert,hub,hub/hubtest}/*.go"]
          deny:
            - pkg: hamr/internal/dialect$
            - pkg: hamr/internal/embed$
            - pkg: hamr/internal/upstream$
            - pkg: hamr/internal/document$
            - pkg: hamr/internal/ban$
            - pkg: hamr/internal/clients$
            - pkg: hamr/internal/secrets$
            - pkg: hamr/internal/bert$
            - pkg: hamr/internal/hub$
        # Everything else knows a store only as a memory.Store.
        stores:
          files: [*all, "!$test", *wiring, &stores "!**/internal/{backup,sqlite,postgres,store}/*.go"]
          deny:
            - pkg: hamr/internal/backup$
            - pkg: hamr/internal/sqlite$
            - pkg: hamr/internal/postgres$
            - pkg: hamr/internal/store$
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling # Close, Flush, Fprint and os.Remove may go unchecked
    rules:
      # The harness is the language that these tests are written in.
      - path: ^test/
        text: ^dot-imports
        linters: [revive]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
