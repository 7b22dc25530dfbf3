version: "2"
run:
  timeout: 15m
  allow-serial-runners: true
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, forbidigo, misspell, nolintlint, unconvert, usestdlibvars]
  settings:
    misspell:
      ignore-rules: [cancelled, cancelling]
    forbidigo:
      forbid:
        - {pattern: '^time\.(Now|Since|Until|Sleep|After|AfterFunc|NewTimer|NewTicker)$', msg: the core has no clock}
    depguard:
      rules:
        store:
          files: ["**/store/*.go", "!$test"]
          deny: [{pkg: errand/, desc: store imports nothing of ours}]
        web:
          files: ["${base-path}/web/*.go", "!$test"]
          deny: [{pkg: errand/, desc: the page is only a client of the API}]
        tools-root:
          files: ["${base-path}/tools/*.go", "!$test"]
          deny: [{pkg: errand/, desc: the tool type imports nothing of ours}]
        tools:
          files: ["${base-path}/tools/**", "!$test"]
          deny:
            - {pkg: errand/agent, desc: tools that need the agent are registered from there}
            - {pkg: errand/permissions, desc: tools declare their needs and the gate decides}
            - {pkg: errand/server}
            - {pkg: errand/web}
            - {pkg: errand/cli}
        permissions:
          files: ["${base-path}/permissions/**", "!$test"]
          deny: [{pkg: errand/agent}, {pkg: errand/tools}, {pkg: errand/server}, {pkg: errand/web}, {pkg: errand/cli}]
        agent:
          files: ["${base-path}/agent/**", "!$test"]
          deny: [{pkg: errand/server}, {pkg: errand/web}, {pkg: errand/cli}]
        server:
          files: ["${base-path}/server/**", "!$test"]
          deny: [{pkg: errand/cli}]
        core:
          files: ["**/agent/plan/*.go", "**/agent/machine/*.go", "!$test"]
          deny:
            - {pkg: errand/store, desc: the core has no database}
            - {pkg: errand/permissions, desc: verdicts reach the core as inputs}
            - {pkg: database/}
            - {pkg: net/http}
            - {pkg: net$}
            - {pkg: os}
            - {pkg: math/rand, desc: jitter reaches the core as an input}
            - {pkg: crypto/rand}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path-except: "^agent/(plan|machine)/", linters: [forbidigo]}
      - {path: "_test\\.go$", linters: [forbidigo]}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [errand]
