version: "2"

run:
  build-tags: [integration, chaos, packages]

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nolintlint, revive, unconvert]
  settings:
    misspell:
      mode: restricted
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports point one way: cmd -> plugins -> core -> sdk.
    depguard:
      rules:
        sdk:
          files: ["**/sdk/**", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/millrace/millrace/sdk]
        core:
          files: ["**/core/**"]
          list-mode: lax
          deny:
            - pkg: github.com/millrace/millrace/plugins
              desc: core knows no particular component; cmd hands it what it needs
        guests:
          files:
            - "**/plugins/interceptors/**"
            - "**/plugins/morphline/**"
            - "!**/plugins/morphline/loader/**"
            - "!**/plugins/morphline/engine/enginetest/**"
            - "**/plugins/formats/csvscan/**"
            - "**/plugins/formats/javatime/**"
            - "**/plugins/formats/replace/**"
            - "**/plugins/formats/xmltree/**"
            - "**/plugins/formats/xquery/**"
            - "**/plugins/formats/xslt/**"
            - "**/wasm-examples/**"
            - "!$test"
          list-mode: lax
          deny:
            - pkg: github.com/millrace/millrace/core
              desc: guest code is written against sdk, like anyone's
        components:
          files: ["**/plugins/**", "!**/plugins/builtin/**"]
          list-mode: lax
          deny:
            - pkg: github.com/millrace/millrace/plugins/sources
              desc: no component imports another; share through plugins/formats or plugins/clients
            - pkg: github.com/millrace/millrace/plugins/channels
              desc: no component imports another; share through plugins/formats or plugins/clients
            - pkg: github.com/millrace/millrace/plugins/sinks
              desc: no component imports another; share through plugins/formats or plugins/clients
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/millrace/millrace]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
