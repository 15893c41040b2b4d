version: "2"

run:
  build-tags: [live, browser]

linters:
  default: standard
  enable:
    - bodyclose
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
