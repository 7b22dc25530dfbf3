# Biome, tsc and axe-core, at the versions in web/package.json. None needs an install script.
(cd web && npm install --no-package-lock --ignore-scripts --no-audit --no-fund)
