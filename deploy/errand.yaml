# Settings for errand.service. docs/configuration.md lists them all.
data: /var/lib/errand/data
workspace: /var/lib/errand/workspace
# public-url: https://errand.example.org
# model: anthropic/claude-sonnet-4-6
# model-key: …
