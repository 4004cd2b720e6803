# The packages of examples/finetune, as a user installs them, and the smallest model of its family.
make venv PYTHON=/usr/bin/python3 VENV="$CI_CACHE/finetune" REQUIREMENTS=examples/finetune/requirements.txt
export AGENTSMITH_TEST_FINETUNE_PYTHON=$CI_CACHE/finetune/bin/python
export AGENTSMITH_TEST_FINETUNE_MODEL=$CI_CACHE/SmolLM2-135M-Instruct
if [[ ! -d $AGENTSMITH_TEST_FINETUNE_MODEL ]]; then
  "$CI_CACHE/finetune/bin/hf" download --quiet HuggingFaceTB/SmolLM2-135M-Instruct --local-dir "$AGENTSMITH_TEST_FINETUNE_MODEL.part" \
    config.json generation_config.json model.safetensors special_tokens_map.json tokenizer.json tokenizer_config.json >/dev/null
  mv "$AGENTSMITH_TEST_FINETUNE_MODEL.part" "$AGENTSMITH_TEST_FINETUNE_MODEL"
fi
