name: reportgen
description: Build a report on TFLite models and TensorFlow graphs, and write the job summary.
inputs:
  paths:
    description: Folders or models, one on each line.
    default: models
  output:
    description: A folder for the site, or a file that ends in .html, .zip or .md.
    default: site
  baseline:
    description: Earlier models, or an earlier report, to show changes against.
    default: ""
  config:
    description: A settings file other than reportgen.toml.
    default: ""
  title:
    description: The report's title.
    default: ""
  targets:
    description: Further targets to ask about, such as "micro ethos-u55-128". They replace those in the settings.
    default: ""
  strict:
    description: '"true" fails the step on any warning.'
    default: "false"
  fail-on-breaking:
    description: '"true" fails the step if a change since the baseline breaks callers.'
    default: "false"
  python-version:
    description: The Python that runs reportgen.
    default: "3.12"
outputs:
  summary:
    description: The path of the Markdown summary.
    value: ${{ steps.build.outputs.summary }}
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    # hashFiles cannot see the action's own checkout. The inputs decide whether the cache holds TensorFlow and the extras.
    - id: key
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PATHS: ${{ inputs.paths }}
        TARGETS: ${{ inputs.targets }}
      run: |
        # Left alone, the job's environment lacks this, and in a container Python would not find its own library.
        libraries="$(dirname "$PYTHON")/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        echo "libraries=$libraries" >> "$GITHUB_OUTPUT"
        export LD_LIBRARY_PATH="$libraries"
        digest=$("$PYTHON" -P -c 'import hashlib, sys; print(hashlib.sha256(sys.stdin.buffer.read()).hexdigest())' <<< "$PATHS $TARGETS $(cat "$GITHUB_ACTION_PATH/pyproject.toml")")
        echo "digest=$digest" >> "$GITHUB_OUTPUT"

    - uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/reportgen-env
        key: reportgen-${{ runner.os }}-${{ runner.arch }}-${{ steps.python.outputs.python-version }}-${{ steps.key.outputs.digest }}

    # The cache holds the dependencies. reportgen itself is always installed afresh from this checkout.
    - id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        LD_LIBRARY_PATH: ${{ steps.key.outputs.libraries }}
        PATHS: ${{ inputs.paths }}
        BASELINE: ${{ inputs.baseline }}
        CONFIG: ${{ inputs.config }}
        TARGETS: ${{ inputs.targets }}
      run: |
        named="$TARGETS $(cat -- "${CONFIG:-reportgen.toml}" 2>/dev/null || true)"
        install=("$GITHUB_ACTION_PATH/tools/install_without_tensorflow.py")
        if [[ "$named" == *micro* ]]; then install+=(micro); fi
        if [[ "$named" == *ethos-u* ]]; then install+=(vela); fi
        "$PYTHON" -P -m venv "$RUNNER_TEMP/reportgen-env"
        python="$RUNNER_TEMP/reportgen-env/bin/python"
        [ -e "$python" ] || python="$RUNNER_TEMP/reportgen-env/Scripts/python.exe"
        "$python" -P "${install[@]}"
        if "$python" -P -m reportgen.cli.needs_tensorflow "$CONFIG" <<< "$PATHS"$'\n'"$BASELINE"; then
          echo "tensorflow=true" >> "$GITHUB_OUTPUT"
          "$python" -P -m pip install --quiet "$GITHUB_ACTION_PATH"
        fi
        echo "python=$python" >> "$GITHUB_OUTPUT"

    - id: build
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        LD_LIBRARY_PATH: ${{ steps.key.outputs.libraries }}
        PATHS: ${{ inputs.paths }}
        OUTPUT: ${{ inputs.output }}
        BASELINE: ${{ inputs.baseline }}
        CONFIG: ${{ inputs.config }}
        TITLE: ${{ inputs.title }}
        TARGETS: ${{ inputs.targets }}
        STRICT: ${{ inputs.strict }}
        FAIL_ON_BREAKING: ${{ inputs.fail-on-breaking }}
      run: |
        summary="$(mktemp -d "$RUNNER_TEMP/reportgen.XXXXXX")/summary.md"
        arguments=(build "--output=$OUTPUT" "--summary=$summary")
        if [ -n "$BASELINE" ]; then arguments+=("--baseline=$BASELINE"); fi
        if [ -n "$CONFIG" ]; then arguments+=("--config=$CONFIG"); fi
        if [ -n "$TITLE" ]; then arguments+=("--title=$TITLE"); fi
        read -r -d '' -a targets <<< "${TARGETS//,/ }" || true
        for target in "${targets[@]}"; do arguments+=("--target=$target"); done
        if [ "$STRICT" = true ]; then arguments+=(--strict); fi
        if [ "$FAIL_ON_BREAKING" = true ]; then arguments+=(--fail-on-breaking); fi
        arguments+=(--)
        while IFS= read -r path; do
          path="${path%$'\r'}"
          if [ -n "$path" ]; then arguments+=("$path"); fi
        done <<< "$PATHS"

        # Names from models reach the log, where the runner would take some for commands.
        token=$("$PYTHON" -P -c 'import secrets; print(secrets.token_hex())')
        echo "::stop-commands::$token"
        status=0
        "$PYTHON" -P -m reportgen "${arguments[@]}" 2>&1 || status=$?
        echo "::$token::"
        if [ -f "$summary" ]; then
          cat "$summary" >> "$GITHUB_STEP_SUMMARY"
          echo "summary=$summary" >> "$GITHUB_OUTPUT"
        fi
        exit "$status"
