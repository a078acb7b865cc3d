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
      ignore-rules: [cancelled, stichting] # a status in many shops; a Dutch legal form
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        # Within the core, each package imports only those above it in this list.
        vocabulary:
          files: ["${config-path}/reconcile/*.go", "${config-path}/reconcile/internal/**", "!$test"]
          list-mode: lax
          allow: [payrecon/reconcile$, payrecon/reconcile/internal]
          deny:
            - {pkg: payrecon/, desc: the vocabulary imports nothing else of ours}
        match:
          files: ["${config-path}/reconcile/match/**", "${config-path}/reconcile/health/**", "!$test"]
          list-mode: lax
          allow: [payrecon/reconcile$, payrecon/reconcile/internal]
          deny:
            - {pkg: payrecon/, desc: match and health know only the vocabulary}
        compare:
          files: ["${config-path}/reconcile/compare/**", "!$test"]
          list-mode: lax
          allow: [payrecon/reconcile$, payrecon/reconcile/internal, payrecon/reconcile/match]
          deny:
            - {pkg: payrecon/, desc: compare is pure}
        titles:
          files: ["${config-path}/reconcile/titles/**", "!$test"]
          list-mode: lax
          allow: [payrecon/reconcile$]
          deny:
            - {pkg: payrecon/, desc: titles is pure}
        bank:
          files: ["${config-path}/reconcile/bank/**", "!$test"]
          list-mode: lax
          allow: [payrecon/reconcile$, payrecon/reconcile/internal, payrecon/reconcile/compare, payrecon/reconcile/titles]
          deny:
            - {pkg: payrecon/, desc: bank sorts lines and judges nothing}
        check:
          files: ["${config-path}/reconcile/check/**", "!$test"]
          list-mode: lax
          allow: [payrecon/reconcile$, payrecon/reconcile/internal, payrecon/reconcile/match, payrecon/reconcile/compare, payrecon/reconcile/bank, payrecon/reconcile/check$]
          deny:
            - {pkg: payrecon/, desc: a checker changes no case and knows no other checker}
        cases:
          files: ["${config-path}/reconcile/cases/**", "!$test"]
          list-mode: lax
          allow: [payrecon/reconcile$, payrecon/reconcile/internal, payrecon/reconcile/check$]
          deny:
            - {pkg: payrecon/, desc: cases knows only results}
        repair:
          files: ["${config-path}/reconcile/repair/**", "!$test"]
          list-mode: lax
          allow: [payrecon/reconcile$, payrecon/reconcile/internal, payrecon/reconcile/check$, payrecon/reconcile/cases]
          deny:
            - {pkg: payrecon/, desc: repair knows checkers only by their interface}
        engine:
          files: ["${config-path}/reconcile/engine/**", "!$test"]
          list-mode: lax
          allow: [payrecon/reconcile]
          deny:
            - {pkg: payrecon/, desc: the core imports nothing of ours outside it}
        pure:
          files: ["${config-path}/reconcile/**", "${config-path}/rules/**", "!$test"]
          deny:
            - {pkg: database/sql, desc: SQL belongs to sources and the store}
            - {pkg: github.com/jmoiron/sqlx, desc: SQL belongs to sources and the store}
            - {pkg: github.com/lib/pq, desc: SQL belongs to sources and the store}
            - {pkg: modernc.org/sqlite, desc: SQL belongs to sources and the store}
            - {pkg: net/http, desc: HTTP belongs to sources and alerts}
            - {pkg: github.com/slack-go/slack, desc: Slack belongs to alerts}
        rules:
          files: ["${config-path}/rules/**", "!$test"]
          list-mode: lax
          allow: [payrecon/reconcile$, payrecon/internal/duration, payrecon/internal/strictyaml]
          deny:
            - {pkg: payrecon/, desc: rules imports only reconcile and what reads its file}
        sources:
          files: ["${config-path}/sources/**", "!$test"]
          deny:
            - {pkg: payrecon/alerts, desc: data flows from sources to alerts}
            - {pkg: payrecon/rules, desc: a source does not classify}
            - {pkg: payrecon/reconcile/, desc: a source knows only the vocabulary}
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
