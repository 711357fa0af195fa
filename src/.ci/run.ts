#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")/.."

# Some tests are skipped without these programs, so a machine that cannot have them still passes.
if ! command -v xvfb-run > /dev/null && [ "$(id -u)" = 0 ] && command -v apt-get > /dev/null; then
  { apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends xvfb xauth chromium; } ||
    echo 'Xvfb could not be installed.'
fi
if ! command -v actionlint > /dev/null && command -v micromamba > /dev/null; then
  tools=${XDG_CACHE_HOME:-$HOME/.cache}/dowser-tools
  [ -x "$tools/bin/actionlint" ] || micromamba create -y -q -p "$tools" -c conda-forge actionlint ||
    echo 'actionlint could not be installed.'
  PATH=$PATH:$tools/bin
fi

npm ci
npm run lint
npx tsc --noEmit
npm test
