version: "2"
run:
  allow-parallel-runners: true
  build-tags: [full]
linters:
  default: standard
  enable: [errorlint, misspell, modernize, nilnesserr, unconvert]
  settings:
    misspell:
      locale: ""
    staticcheck:
      # Errors are sentences that people read, so they may start with a capital and end with a full stop.
      checks: [all, -ST1000, -ST1003, -ST1005, -ST1020, -ST1021, -ST1022]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
