name: ruledrift
description: Audits a project's Claude Code delegation, and gates an upgrade of Claude Code.
branding:
  icon: git-branch
  color: blue

inputs:
  path:
    description: The project's folder. Leave it empty to install `ruledrift` and do nothing else.
    default: .
  at:
    description: The Claude Code version or the date to audit against. By default, the project's pin.
    default: ""
  fail-on:
    description: The level of finding that fails the audit. One of error, warning, note and never.
    default: error
  baseline:
    description: A file from `ruledrift audit --write-baseline`. Its findings are left out.
    default: ""
  upgrade-from:
    description: The Claude Code version in use. By default the project's pin, or with none the release of a week ago.
    default: ""
  upgrade-to:
    description: An npm dist-tag to look ahead to, outside pull requests; or a version, on every event.
    default: ""
  accept:
    description: The keys of changes that you have reviewed, separated by spaces or lines.
    default: ""
  upgrade-fail-on:
    description: What fails the upgrade, as `--fail-on` of `ruledrift diff`. One of breaking, notice and info.
    default: breaking

runs:
  using: composite
  steps:
    - name: Install ruledrift
      shell: bash
      # The path that it adds is fixed, and has nothing of the pull request's.
      run: | # zizmor: ignore[github-env]
        # With -I, no module of the checkout can stand in for Python's own.
        python3 -I -m venv "$RUNNER_TEMP/ruledrift"
        "$RUNNER_TEMP/ruledrift/bin/pip" install --quiet --require-hashes -r "$GITHUB_ACTION_PATH/requirements.lock"
        "$RUNNER_TEMP/ruledrift/bin/pip" install --quiet --no-deps "$GITHUB_ACTION_PATH"
        # Only the one command, so that later steps keep their own Python.
        mkdir -p "$RUNNER_TEMP/ruledrift/only"
        ln -sf ../bin/ruledrift "$RUNNER_TEMP/ruledrift/only/ruledrift"
        echo "$RUNNER_TEMP/ruledrift/only" >>"$GITHUB_PATH"

    - name: Audit
      if: inputs.path != ''
      shell: bash
      env:
        PROJECT: ${{ inputs.path }}
        AT: ${{ inputs.at }}
        FAIL_ON: ${{ inputs.fail-on }}
        BASELINE: ${{ inputs.baseline }}
      run: |
        ruledrift audit --format github --fail-on="$FAIL_ON" ${AT:+"--at=$AT"} ${BASELINE:+"--baseline=$BASELINE"} \
          -- "$PROJECT"

    - name: Gate the upgrade
      if: ${{ !cancelled() }}
      shell: bash
      env:
        PROJECT: ${{ inputs.path }}
        FROM: ${{ inputs.upgrade-from }}
        TO: ${{ inputs.upgrade-to }}
        ACCEPT: ${{ inputs.accept }}
        FAIL_ON: ${{ inputs.upgrade-fail-on }}
      run: |
        refuse() {
          echo "::error title=ruledrift::$*" >&2
          exit 2
        }

        find_base() {
          local base=refs/heads/${GITHUB_BASE_REF:-} parents depth=()
          # A pull request is checked out as a merge, whose first parent is the base that it was tested with.
          read -r -d '' -a parents < <(git cat-file -p HEAD | sed -n '/^$/q; s/^parent //p') || true
          if [[ ${GITHUB_EVENT_NAME:-} == merge_group ]]; then
            base=$(python3 -I -c 'import json, sys; print(json.load(sys.stdin)["merge_group"]["base_sha"])' \
              <"$GITHUB_EVENT_PATH") || return
          elif [[ ${#parents[@]} == 2 && $(git rev-parse HEAD) == "${GITHUB_SHA:-}" ]]; then
            base=${parents[0]}
          fi
          if [[ $base != refs/* ]] && git rev-parse --quiet --verify "$base^{commit}"; then return; fi
          if [[ $(git rev-parse --is-shallow-repository) == true ]]; then depth=(--depth=1); fi
          GIT_TERMINAL_PROMPT=0 git fetch --quiet --no-tags "${depth[@]}" origin "$base" && git rev-parse FETCH_HEAD
        }

        # A submodule is checked out at the pull request's commit alone. One that can't be fetched is reported later.
        fetch_submodules_at() {
          BASE=$1 GIT_TERMINAL_PROMPT=0 git submodule --quiet foreach '
            old=$(git -C "$toplevel" rev-parse --quiet --verify "$BASE:$sm_path") &&
              { git cat-file -e "$old" || git fetch --quiet --no-tags origin "$old"; } || true'
        }

        if [[ ${GITHUB_EVENT_NAME:-} == pull_request_target && -n $PROJECT ]]; then
          refuse "On pull_request_target the checkout is the base, so the pull request was not judged." \
            "Run this workflow on pull_request: it needs no secret."
        fi

        base=""
        if [[ (-n ${GITHUB_BASE_REF:-} || ${GITHUB_EVENT_NAME:-} == merge_group) && -n $PROJECT ]]; then
          base=$(cd "$PROJECT" && find_base 2>/dev/null) ||
            refuse "The pull request's base is not in the checkout and could not be fetched, so nothing was judged." \
              "Run actions/checkout before this step, with fetch-depth: 2, or 0 for a merge queue."
          (cd "$PROJECT" && fetch_submodules_at "$base") 2>/dev/null || true
        fi
        question=()
        if [[ -n $FROM || $TO =~ ^v?[0-9] ]]; then
          question=(-- ${FROM:+"$FROM"} "${TO:-latest}")
        elif [[ -n $TO && -z $base ]]; then
          question=(--or-last-week -- "$TO")
        elif [[ -z $base ]]; then
          exit 0
        fi

        # For the release notes. It has a database of its own and no destination, so it takes no watcher's alerts.
        export RULEDRIFT_DATABASE_URL="sqlite:///$RUNNER_TEMP/ruledrift-gate.db"
        RULEDRIFT_WEBHOOK_URLS="" RULEDRIFT_MEASURE="" ruledrift check >/dev/null 2>&1 ||
          echo "::warning::The page could not be read, so the verdict rests on the bundled history."
        set -f
        flags=(--format github --summary "$GITHUB_STEP_SUMMARY" --fail-on="$FAIL_ON" ${PROJECT:+"--agents=$PROJECT"})
        for key in $ACCEPT; do flags+=("--accept=$key"); done
        if [[ $(uname) == Linux ]]; then flags+=(--measure); fi
        code=0
        if [[ -n $base ]]; then ruledrift diff "${flags[@]}" --base "$base" || code=$?; fi
        if [[ ${#question[@]} != 0 ]]; then ruledrift diff "${flags[@]}" "${question[@]}" || code=$?; fi
        exit "$code"
