# Jest and Vitest, whose real output the tests of bench/mine read.
js_packages=(jest@30 vitest@4)
js_dir=$CI_CACHE/javascript-$(cksum <<<"${js_packages[*]}" | cut -d' ' -f1)
if [[ ! -e $js_dir/.complete ]]; then
  rm -rf "$js_dir"
  npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$js_dir" "${js_packages[@]}"
  touch "$js_dir/.complete"
fi
export AGENTSMITH_TEST_NODE_MODULES=$js_dir/node_modules
