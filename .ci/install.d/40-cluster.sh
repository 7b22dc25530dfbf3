# shellcheck shell=bash
# PostgreSQL and Temporal. The tests start their own servers from these programs.
if [ ! -x "$TOOLS/cluster/bin/temporal" ]; then
  micromamba create -y -q -p "$TOOLS/cluster" -c conda-forge postgresql=18.6 temporalio-cli=1.7.0
fi
for program in initdb postgres temporal; do
  ln -sf "$TOOLS/cluster/bin/$program" "$TOOLS/bin/$program"
done
