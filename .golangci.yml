version: "2"
run:
  allow-parallel-runners: true
  build-tags: [full, release]
linters:
  default: standard
  enable: [errorlint, misspell, modernize, nilnesserr, unconvert]
  settings:
    errcheck:
      exclude-functions: ["(*github.com/coder/websocket.Conn).CloseNow"]
    modernize:
      disable: [stringsbuilder] # for a few lines of output, += reads better
    misspell:
      locale: ""
    staticcheck:
      # Errors are sentences that people read, so they may start with a capital and end with a full stop.
      checks: [all, -ST1000, -ST1003, -ST1005, -ST1020, -ST1021, -ST1022]
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
