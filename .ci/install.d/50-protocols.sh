# shellcheck shell=bash
# The clients that the protocols and the metrics are tested with.
(cd e2e/protocols/testdata && npm install --ignore-scripts --no-audit --no-fund)

python3 -m venv "$TOOLS/protocols/venv"
"$TOOLS/protocols/venv/bin/pip" install -q schemathesis==4.32.5
ln -sf "$TOOLS/protocols/venv/bin/schemathesis" "$TOOLS/bin/"

# Unpacked and not installed, as the package would start a Prometheus server.
if [ ! -x "$TOOLS/prometheus/usr/bin/promtool" ]; then
  mkdir -p "$TOOLS/prometheus"
  (cd "$TOOLS/prometheus" && apt-get download -qq prometheus && dpkg-deb -x prometheus_*.deb . && rm prometheus_*.deb)
fi
ln -sf "$TOOLS/prometheus/usr/bin/promtool" "$TOOLS/bin/"

DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends nginx-light >/dev/null
ln -sf /usr/sbin/nginx "$TOOLS/bin/"
