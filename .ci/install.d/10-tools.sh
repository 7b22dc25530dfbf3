# shellcheck shell=bash
# The linters, and the real programs that the tools are tested against.
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
  bubblewrap chromium curl git openssh-server python3 util-linux >/dev/null

[ -d "$TOOLS/lint" ] || micromamba create -y -q -p "$TOOLS/lint" -c conda-forge golangci-lint=2.12.2
ln -sf "$TOOLS/lint/bin/golangci-lint" "$TOOLS/bin/"

python3 -m venv "$TOOLS/venv"
"$TOOLS/venv/bin/pip" install -q fastmcp==4.2.12 radicale==3.9.4 ruff==0.17.8 mypy==2.5.0
ln -sf "$TOOLS"/venv/bin/{fastmcp,radicale,ruff,mypy} "$TOOLS/bin/"

npm install --silent --prefix "$TOOLS/mcp" @modelcontextprotocol/server-everything@2026.8.31
ln -sf "$TOOLS/mcp/node_modules/.bin/mcp-server-everything" "$TOOLS/bin/"
