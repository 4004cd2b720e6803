version: "2"
run:
  allow-serial-runners: true
linters:
  default: standard
  enable: [errorlint, forbidigo, misspell, revive, unconvert]
  settings:
    forbidigo:
      forbid:
        - pattern: ^testing\.Short$
          msg: use testenv.Long or testenv.Omit, so that CI runs the rest
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,*testing.B,testing.TB"}]
        - name: error-return
        - name: indent-error-flow
        - name: receiver-naming
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: internal/test/testenv/, linters: [forbidigo]}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
