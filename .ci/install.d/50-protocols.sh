# shellcheck shell=bash
# The clients that the protocols and the metrics are tested with.
(cd e2e/protocols/testdata && npm install --ignore-scripts --no-audit --no-fund)

python3 -m venv "$TOOLS/protocols/venv"
"$TOOLS/protocols/venv/bin/pip" install -q schemathesis==4.32.5
ln -sf "$TOOLS/protocols/venv/bin/schemathesis" "$TOOLS/bin/"

[ -d "$TOOLS/prometheus" ] || micromamba create -y -q -p "$TOOLS/prometheus" -c conda-forge prometheus=2.34.0
ln -sf "$TOOLS/prometheus/bin/promtool" "$TOOLS/bin/"

DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends nginx-light >/dev/null
ln -sf /usr/sbin/nginx "$TOOLS/bin/"
