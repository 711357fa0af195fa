#!/usr/bin/env bash
# The tests of a crawl on many machines start a real Redis.
command -v redis-server > /dev/null && exit 0
if [ "$(id -u)" = 0 ] && command -v apt-get > /dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive exec apt-get install -y -qq --no-install-recommends redis-server
fi
echo 'The tests need redis-server on the PATH: install it with apt, Homebrew or conda.' >&2
exit 1
