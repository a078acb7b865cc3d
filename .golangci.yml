version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - unparam
    - wastedassign
  settings:
    misspell:
      ignore-rules: [cancelled] # a status in many shops
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        core:
          files: ["${config-path}/reconcile/**", "!$test"]
          deny:
            - {pkg: payrecon/, desc: reconcile imports nothing of ours}
        pure:
          files: ["${config-path}/reconcile/**", "${config-path}/rules/**", "!$test"]
          deny:
            - {pkg: database/sql, desc: SQL belongs to sources and the store}
            - {pkg: github.com/jmoiron/sqlx, desc: SQL belongs to sources and the store}
            - {pkg: github.com/lib/pq, desc: SQL belongs to sources and the store}
            - {pkg: modernc.org/sqlite, desc: SQL belongs to sources and the store}
            - {pkg: net/http, desc: HTTP belongs to sources and alerts}
            - {pkg: github.com/hashicorp/go-retryablehttp, desc: HTTP belongs to sources and alerts}
            - {pkg: github.com/slack-go/slack, desc: Slack belongs to alerts}
        rules:
          files: ["${config-path}/rules/**", "!$test"]
          list-mode: lax
          allow: [payrecon/reconcile, payrecon/internal/duration, payrecon/internal/strictyaml]
          deny:
            - {pkg: payrecon/, desc: rules imports only reconcile and what reads its file}
        sources:
          files: ["${config-path}/sources/**", "!$test"]
          deny:
            - {pkg: payrecon/alerts, desc: data flows from sources to alerts}
            - {pkg: payrecon/rules, desc: a source does not classify}
            - {pkg: payrecon/internal/store, desc: a source remembers through reconcile.Memory}
        fakes:
          files: ["${config-path}/internal/sandbox/**", "!$test"]
          deny:
            - {pkg: payrecon/reconcile, desc: a fake is built from the provider's spec and not from our types}
            - {pkg: payrecon/sources, desc: a fake is built from the provider's spec and not from our types}
        judge:
          files: ["${config-path}/internal/dev/simulator/judge/**"]
          deny:
            - {pkg: payrecon/, desc: the judge shares no code with what it judges}
        commands:
          files: [$all]
          deny:
            - {pkg: payrecon/cmd, desc: only cmd knows all the parts}
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
