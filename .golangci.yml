version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    misspell:
      ignore-rules:
        - preceeded # kyua's own spelling, which its users' scripts match
  exclusions:
    presets:
      - std-error-handling
    rules:
      # What is deprecated because it exists only for the command is still the command's to use.
      - path: ^cmd/
        linters: [staticcheck]
        text: 'SA1019: .* exists only for the \S+ command'
      # It does nothing on any system but Linux.
      - linters: [staticcheck]
        text: 'SA4017: QuickWait '

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-serial-runners: true
