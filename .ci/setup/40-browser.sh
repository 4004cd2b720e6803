# shellcheck shell=bash
# The report's tests open its page in headless Chromium.
command -v chromium >/dev/null || apt_install chromium fonts-dejavu-core
