version: "2"

linters:
  default: none
  enable:
    - bidichk # no text that reads differently from how it runs
    - bodyclose
    - copyloopvar
    - depguard # holds the direction of imports, below
    - durationcheck
    - errcheck
    - errorlint # wrapped errors must still match
    - gocritic
    - govet
    - ineffassign
    - lll
    - misspell
    - noctx # every call can be cancelled
    - nolintlint
    - revive
    - staticcheck
    - unconvert
    - unparam
    - unused
    - usestdlibvars
  settings:
    depguard:
      rules:
        binary-size:
          files: ["${base-path}/**", "!${base-path}/internal/sandbox/**", "!${base-path}/cmd/sandbox/**", "!$test"]
          deny:
            - {pkg: text/template, desc: "it makes the linker keep every exported method, which costs the bot 20 MiB"}
            - {pkg: html/template, desc: "it makes the linker keep every exported method, which costs the bot 20 MiB"}
        actions:
          files: ["${base-path}/actions/**", "!$test"]
          deny:
            - pkg: github.com/slack-go/slack
              desc: actions knows Kubernetes and nothing of Slack
            - pkg: github.com/deckhand-bot/deckhand/bot
              desc: imports point one way, cmd → bot → actions
        # Within actions: operate → families → {follow, ownership} → kube → actions, and why → inspect → follow.
        actions-operate:
          files: ["${base-path}/actions/**", "!${base-path}/actions/internal/actionstest/**", "!$test"]
          deny:
            - {pkg: github.com/deckhand-bot/deckhand/actions/operate, desc: nothing in actions imports operate}
            - {pkg: github.com/deckhand-bot/deckhand/actions/why, desc: nothing in actions imports why}
            - {pkg: github.com/deckhand-bot/deckhand/actions/logs, desc: nothing in actions imports logs}
            - {pkg: github.com/deckhand-bot/deckhand/actions/catalog, desc: nothing in actions imports catalog}
        actions-families:
          files: ["${base-path}/actions/**", "!${base-path}/actions/operate/**", "!$test"]
          deny:
            - {pkg: github.com/deckhand-bot/deckhand/actions/internal/rollouts, desc: only operate imports a family of handlers}
            - {pkg: github.com/deckhand-bot/deckhand/actions/internal/scaling, desc: only operate imports a family of handlers}
            - {pkg: github.com/deckhand-bot/deckhand/actions/internal/resize, desc: only operate imports a family of handlers}
            - {pkg: github.com/deckhand-bot/deckhand/actions/internal/removal, desc: only operate imports a family of handlers}
            - {pkg: github.com/deckhand-bot/deckhand/actions/internal/cronjobs, desc: only operate imports a family of handlers}
            - {pkg: github.com/deckhand-bot/deckhand/actions/internal/hold, desc: only operate imports a family of handlers}
            - {pkg: github.com/deckhand-bot/deckhand/actions/internal/silencing, desc: only operate imports a family of handlers}
            - {pkg: github.com/deckhand-bot/deckhand/actions/internal/volumes, desc: only operate imports a family of handlers}
        actions-inspect:
          files:
            - ${base-path}/actions/**
            - "!${base-path}/actions/why/**"
            - "!${base-path}/actions/internal/actionstest/**"
            - "!$test"
          deny:
            - {pkg: github.com/deckhand-bot/deckhand/actions/inspect, desc: only why builds on inspect}
        actions-follow:
          files:
            - ${base-path}/actions/**
            - "!${base-path}/actions/{operate,why,inspect}/**"
            - "!${base-path}/actions/internal/{rollouts,scaling,resize,removal,cronjobs,hold,volumes}/**"
            - "!$test"
          deny:
            - {pkg: github.com/deckhand-bot/deckhand/actions/internal/follow, desc: follow is for handlers and diagnoses}
        actions-ownership:
          files:
            - ${base-path}/actions/**
            - "!${base-path}/actions/{operate,inspect,why}/**"
            - "!${base-path}/actions/internal/{rollouts,scaling,resize,removal,cronjobs,hold,volumes}/**"
            - "!$test"
          deny:
            - {pkg: github.com/deckhand-bot/deckhand/actions/internal/ownership, desc: ownership is for handlers and reads}
        actions-kube:
          files:
            - ${base-path}/actions/**
            - "!${base-path}/actions/{operate,why,inspect,logs,catalog}/**"
            - "!${base-path}/actions/internal/{follow,ownership,silencing,actionstest}/**"
            - "!${base-path}/actions/internal/{rollouts,scaling,resize,removal,cronjobs,hold,volumes}/**"
            - "!$test"
          deny:
            - {pkg: github.com/deckhand-bot/deckhand/actions/kube, desc: values and arithmetic do no I/O}
        actions-values:
          files: ["${base-path}/actions/*.go", "!$test"]
          deny:
            - {pkg: k8s.io/client-go, desc: package actions is plain data}
        cmd:
          files: ["${base-path}/cmd/deckhand/**", "!$test"]
          deny:
            - pkg: github.com/slack-go/slack
              desc: cmd reads settings and leaves Slack to bot
        pure:
          files:
            - ${base-path}/bot/internal/change/**
            - ${base-path}/bot/internal/command/**
            - ${base-path}/bot/internal/policy/**
            - ${base-path}/bot/internal/view/**
            - ${base-path}/bot/internal/words/**
          deny:
            - pkg: k8s.io/client-go
              desc: these packages take plain data and do no I/O
            - {pkg: github.com/deckhand-bot/deckhand/bot/internal/chat, desc: these packages take plain data and do no I/O}
            - {pkg: github.com/deckhand-bot/deckhand/bot/internal/journal, desc: these packages take plain data and do no I/O}
        engine:
          files: ["${base-path}/bot/internal/engine/**"]
          deny:
            - {pkg: github.com/slack-go/slack, desc: the engine knows no Slack}
            - {pkg: github.com/deckhand-bot/deckhand/bot/internal/chat, desc: the engine knows no Slack}
            - {pkg: github.com/deckhand-bot/deckhand/bot/internal/view, desc: the engine knows no Slack}
        intake:
          files: ["${base-path}/bot/internal/intake/**", "!$test"]
          deny:
            - {pkg: github.com/slack-go/slack, desc: intake knows no Slack event}
            - {pkg: github.com/deckhand-bot/deckhand/bot/internal/chat, desc: intake knows no Slack event}
            - {pkg: github.com/deckhand-bot/deckhand/bot/internal/ticket, desc: intake knows no Slack event}
            - {pkg: github.com/deckhand-bot/deckhand/bot/internal/view, desc: intake knows no Slack event}
            - {pkg: github.com/deckhand-bot/deckhand/bot/internal/router, desc: intake knows no Slack event}
        shipped:
          files:
            - ${base-path}/actions/**
            - ${base-path}/bot/**
            - ${base-path}/cmd/deckhand/**
            - "!${base-path}/actions/internal/actionstest/**"
            - "!$test"
          deny:
            - {pkg: github.com/deckhand-bot/deckhand/actions/internal/actionstest, desc: for tests only}
            - {pkg: github.com/deckhand-bot/deckhand/internal/sandbox, desc: the sandbox is never linked into the bot}
            - {pkg: github.com/deckhand-bot/deckhand/internal/generated, desc: for tests only}
            - {pkg: github.com/deckhand-bot/deckhand/internal/jsonkeys, desc: for tests only}
            - {pkg: golang.org/x/exp, desc: for tests only}
            - {pkg: github.com/deckhand-bot/deckhand/internal/image, desc: for make dist and the sandbox only}
            - {pkg: github.com/google/go-containerregistry, desc: for make dist and the sandbox only}
            - {pkg: github.com/chromedp, desc: for tests and the sandbox only}
            - {pkg: github.com/google/go-cmp, desc: for tests only}
            - {pkg: github.com/rogpeppe/go-internal, desc: for tests only}
            - {pkg: go.uber.org/goleak, desc: for tests only}
            - {pkg: k8s.io/client-go/kubernetes/fake, desc: for tests only}
            - {pkg: net/http/httptest, desc: for tests only}
            - {pkg: sigs.k8s.io/controller-runtime, desc: for the sandbox only}
            - {pkg: testing, desc: for tests only}
    lll:
      line-length: 140
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling # Close, Flush and printing
    rules:
      # These helpers have checked the refusal that they return.
      - {path: _test\.go, linters: [errcheck], source: '(?i)refus\w*\('}
      # An interface sets this signature.
      - {path: bot/internal/access/, linters: [unparam], text: '\)\.authorize '}
      # A struct tag cannot be wrapped.
      - {linters: [lll], source: '`envconfig:"'}
    paths:
      - node_modules

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  relative-path-mode: gomod
