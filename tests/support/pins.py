"""Each form in which a project installs Claude Code, as its files for one release."""

import json

AGENT = ".claude/agents/a.md"
PACKAGE, SDK = "@anthropic-ai/claude-code", "@anthropic-ai/claude-agent-sdk"
WORKFLOW = ".github/workflows/agents.yml"
INSTALLER = "https://claude.ai/install.sh"


def manifest(version, package=PACKAGE, **more):
    return json.dumps({"name": "app", **more, "devDependencies": {package: version}}, indent=2)


def dockerfile(version):
    return f"FROM node\nARG CLAUDE={version}\nRUN npm install -g \\\n  {PACKAGE}@${{CLAUDE}}\n"


def workflow(*steps, top=""):
    return f"on: push\n{top}jobs:\n  work:\n    runs-on: ubuntu-latest\n    steps:\n" + "".join(
        f"      - {step}\n" for step in steps
    )


def sdk_of(release):
    return release.replace("2.1.", "0.3.")


def npm_lock(version, package=PACKAGE):
    return json.dumps({"packages": {"": {}, f"node_modules/{package}": {"version": version}}}, indent=2)


def pnpm_lock(versions, package=PACKAGE, specifier="^2.1.0"):
    importers = "".join(
        f"  {folder}:\n    devDependencies:\n      '{package}':\n        specifier: '{specifier}'\n"
        f"        version: {version}(zod@4.1.0)\n"
        for folder, version in versions.items()
    )
    packages = "".join(f"  '{package}@{version}':\n    resolution: {{integrity: x}}\n" for version in versions.values())
    return f"lockfileVersion: '9.0'\n\nimporters:\n{importers}\npackages:\n\n{packages}"


def bun_lock(version):
    return (
        f'{{\n  "workspaces": {{"": {{}},}},\n  "packages": {{\n    "{PACKAGE}": ["{PACKAGE}@{version}", ""],\n  }}\n}}'
    )


def uv_lock(version):
    return f'version = 1\n\n[[package]]\nname = "claude-agent-sdk"\nversion = "{version}"\n\n[[package]]\nname = "z"\n'


def run(script):
    return lambda v: {"Dockerfile": f"FROM debian\nRUN {script.replace('VERSION', v)}\n"}


# The last file of each is the one that a report names.
READ = {
    "at": lambda v: {".ruledrift.toml": f'[audit]\nat = "{v}"\n'},
    "package.json": lambda v: {"package.json": manifest(v)},
    "npm alias": lambda v: {"package.json": manifest(f"npm:{PACKAGE}@{v}", "cc")},
    "npm lock": lambda v: {"package.json": manifest("^2.1.0"), "package-lock.json": npm_lock(v)},
    "shrinkwrap": lambda v: {
        "package.json": manifest("^2.1.0"),
        "package-lock.json": npm_lock("2.1.100"),
        "npm-shrinkwrap.json": npm_lock(v),
    },
    "yarn 1": lambda v: {
        "package.json": manifest("^2.1.0"),
        "yarn.lock": f'"{PACKAGE}@^2.0.0", "{PACKAGE}@^2.1.0":\n  version "{v}"\n',
    },
    "yarn 2": lambda v: {"package.json": manifest("^2.1.0"), "yarn.lock": f'"{PACKAGE}@npm:^2.1.0":\n  version: {v}\n'},
    "pnpm beside a stale lock": lambda v: {
        "package.json": manifest("^2.1.0"),
        "package-lock.json": npm_lock("2.1.100"),
        "pnpm-lock.yaml": pnpm_lock({"first": "2.1.100", ".": v}),
    },
    "npm by packageManager": lambda v: {
        "package.json": manifest("^2.1.0", packageManager="npm@11.0.0"),
        "pnpm-lock.yaml": pnpm_lock({".": "2.1.100"}),
        "package-lock.json": npm_lock(v),
    },
    "pnpm catalogue": lambda v: {
        "package.json": manifest("catalog:"),
        "pnpm-workspace.yaml": f"catalog:\n  '{PACKAGE}': ^{v}\n",
        "pnpm-lock.yaml": pnpm_lock({".": v}, specifier="catalog:"),
    },
    "bun": lambda v: {"package.json": manifest("^2.1.0"), "bun.lock": bun_lock(v)},
    "sdk": lambda v: {"package.json": manifest(sdk_of(v), SDK)},
    "sdk lock": lambda v: {"package.json": manifest("^0.3.150", SDK), "package-lock.json": npm_lock(sdk_of(v), SDK)},
    "mise": lambda v: {"mise.toml": f'[tools]\n"npm:{PACKAGE}" = "{v}"\n"npm:claude" = "2.1.100"\n'},
    "mise lock": lambda v: {
        ".mise.toml": '[tools]\nclaude = "latest"\n',
        "mise.lock": f'[[tools.claude]]\nversion = "{v}"\n',
    },
    "mise over .tool-versions": lambda v: {
        ".tool-versions": "claude 2.1.100\n",
        ".config/mise/config.toml": f'[tools]\nclaude-code = {{ version = "{v}" }}\n',
    },
    "mise local": lambda v: {
        "mise/config.toml": '[tools]\nclaude = "2.1.100"\n',
        "mise.local.toml": f'[tools]\nclaude = "{v}"\n',
    },
    ".tool-versions": lambda v: {".tool-versions": f"nodejs 22.1.0\nclaude {v} # pinned\n"},
    "ARG": lambda v: {"Dockerfile": dockerfile(v)},
    "ARG before FROM": lambda v: {
        "docker/agent.Dockerfile": f"ARG V={v}\nFROM node AS a\nARG V\nENV W ${{V:-latest}}\n"
        f'FROM a\nRUN --mount=type=cache,target=/x npm i -g "{PACKAGE}@$W"\n'
    },
    "here-document": lambda v: {"Containerfile": f"FROM node\nRUN <<END\nset -e\nV={v}\nnpm i -g {PACKAGE}@$V\nEND\n"},
    "subshell": run(f"(npm i -g {PACKAGE}@VERSION) && npm view {PACKAGE}@2.1.100"),
    "list": run(f'["npm", "install", "--global", "{PACKAGE}@VERSION"]'),
    "as a user": run(f"su node -c 'pnpm add -g {PACKAGE}@VERSION'"),
    "COPY": lambda v: {"Dockerfile": f"{dockerfile(v)}COPY --from=0 /lib/node_modules/{PACKAGE} /opt/claude\n"},
    "apt": run("apt-get update && apt-get install -y git claude-code=VERSION-1"),
    "apk": run("apk add claude-code=VERSION-r1 bash=5.2.1"),
    "download": run('curl -o claude "https://example.com/claude-code-releases/VERSION/linux-$(arch)/claude"'),
    "installer": run(f"curl -fsSL {INSTALLER} | bash -s VERSION"),
    "installer with sudo": run(f"curl -fsSL {INSTALLER} | sudo -u dev /bin/bash -s -- VERSION"),
    "saved installer": run(f"curl -fsSL {INSTALLER} -o /tmp/get\nRUN chmod +x /tmp/get && bash /tmp/get VERSION"),
    "redirected installer": run(f"curl -fsSL {INSTALLER} > get.sh && chmod +x get.sh && ./get.sh VERSION"),
    "installer in place": run(f"bash <(curl -fsSL {INSTALLER}) VERSION"),
    "dev container": lambda v: {
        ".devcontainer/big/Dockerfile": dockerfile("2.1.100"),
        ".devcontainer/big/devcontainer.json": '{ // built here\n  "build": {"dockerfile": "Dockerfile",\n'
        f'    "args": {{"CLAUDE": "{v}",}}}}\n}}',
    },
    "run": lambda v: {WORKFLOW: workflow("uses: actions/checkout@v6", f"run: npm install -g {PACKAGE}@{v}")},
    "run with env": lambda v: {
        WORKFLOW: workflow(f"run: npm i -g {PACKAGE}@${{{{ inputs.wanted || env.CC }}}}", top=f"env:\n  CC: {v}\n")
    },
    "composite action": lambda v: {
        ".github/actions/setup/action.yml": f"inputs:\n  release:\n    default: {v}\nruns:\n  using: composite\n"
        f"  steps:\n    - env:\n        V: ${{{{ inputs.release }}}}\n"
        f'      run: if curl {INSTALLER} | bash -s -- "$V"; then echo done; fi\n'
    },
}

# Exact, but only the product itself names the release. `v` is the product's own version.
LOOKED_UP = {
    "action": lambda v: {WORKFLOW: workflow(f"uses: anthropics/claude-code-action@v{v}")},
    "requirements": lambda v: {"requirements.txt": f"Claude_Agent_SDK[otel]=={v} \\\n    --hash=sha256:00  # agents\n"},
    "pyproject": lambda v: {"pyproject.toml": f'[project]\ndependencies = ["claude-agent-sdk=={v}"]\n'},
    "uv": lambda v: {"pyproject.toml": '[dependency-groups]\nai = ["claude-agent-sdk>=0.1"]\n', "uv.lock": uv_lock(v)},
    "poetry": lambda v: {
        "pyproject.toml": f'[tool.poetry.dependencies]\nclaude-agent-sdk = "^{v}"\n',
        "poetry.lock": uv_lock(v),
    },
    "pipenv": lambda v: {
        "Pipfile": '[packages]\nclaude-agent-sdk = "*"\n',
        "Pipfile.lock": json.dumps({"default": {"claude-agent-sdk": {"version": f"=={v}"}}}),
    },
    "pip install": run('python -m pip install "claude-agent-sdk==VERSION"'),
}

# No reader knows these. Each is a file's name, its text with `#V` for the release, and the line that has it.
UNREAD = [
    ("Makefile", "NODE = 22.1.0\nCLAUDE_CODE_VERSION ?= #V\n", 2),
    (".gitlab-ci.yml", f"job:\n  script:\n    - npm i -g pnpm@9.1.0 {PACKAGE}@#V\n", 3),
    ("scripts/setup.sh", f'VERSION="${{1:-#V}}"\ncurl {INSTALLER} | bash -s "$VERSION"\n', 1),
    ("scripts/get.sh", f"curl -fsSL {INSTALLER} \\\n  | bash -s -- \\\n  #V\n", 3),
    (".claude-code-version", "#V\n", 1),
    (".env", "PORT=80\nexport PINNED_CLAUDE_VERSION=v#V\n", 2),
    ("compose.yaml", "services:\n  dev:\n    image: example.com/team/claude-code:#V\n", 3),
    ("flake.nix", '{\n  a = make {\n    version = "#V";\n\n    pname = "claude-code";\n  };\n}\n', 3),
    ("overlay.nix", '{\n  claude-code = prev.claude-code.overrideAttrs (old: {\n    version = "#V";\n  });\n}\n', 3),
    ("pkgs/claude-code/manifest.json", '{\n  "version": "#V"\n}\n', 2),
    ("site.yml", f'- name: Get the tools\n  npm:\n    name: "{PACKAGE}"\n    global: true\n    version: #V\n', 5),
    ("main.tf", 'variable "claude_code_version" {\n  type    = string\n  default = "#V"\n}\n', 3),
    ("chart/values.yaml", "claudeCode:\n  image:\n    tag: '#V'\n", 3),
    ("tools.toml", '[[tool]]\nname = "jq"\nversion = "1.7.1"\n\n[[tool]]\nname = "claude-code"\nversion = "#V"\n', 7),
    ("tools.json", '[{"version": "1.7.1", "name": "jq"}, {"version": "#V", "name": "claude-code"}]', 1),
    ("versions.json", '{"node": "22.1.0", "claude": "#V"}', 1),
    ("aqua.yaml", "packages:\n  - name: anthropics/claude-code@v#V\n", 2),
    ("build.py", 'claudeCliVersion: str = os.environ.get("WANTED", "#V")\n', 1),
    ("justfile", f'cc := "#V"\nsetup:\n    npm i -g {PACKAGE}@{{{{ cc }}}}\n', 1),
    ("ci.env", f"# renovate: datasource=npm depName={PACKAGE}\nAGENT=#V\n", 2),
    ("globals.txt", f"typescript@5.4.2\n{PACKAGE}@#V\n", 2),
    ("tools/package.json", f'{{\n  "scripts": {{"review": "npx {PACKAGE}@#V -p review"}}\n}}', 2),
    ("tool.py", '# /// script\n# dependencies = ["claude-agent-sdk==#V"]\n# ///\n', 2),
    ("scripts/release", f"#!/bin/sh\ncurl {INSTALLER} -o install.sh\nbash install.sh #V\n", 3),
    ("setup.ps1", "winget install --id Anthropic.ClaudeCode -e --version #V\n", 1),
    ("PKGBUILD", "pkgname=claude-code\npkgver=#V\n", 2),
    ("claude_agent_sdk/_cli_version.py", '__cli_version__ = "#V"\n', 1),
    ("roles/claude_code/defaults/main.yml", "version: #V\n", 1),
    ("settings.py", 'claude_code_version: str | None = Field(default="#V")\n', 1),
    ("run.js", f'const PINNED = "#V";\nrun("{PACKAGE}@" + PINNED);\n', 1),
    ("main.rs", f'const PINNED: &str = "#V";\nlet wanted = format!("{PACKAGE}@{{PINNED}}");\n', 1),
    ("agents.toml", '[kinds.claude]\nversion = "#V"\n', 2),
    ("crontab", f"* * * * * npx {PACKAGE}@#V -p tidy\n", 1),
    ("managed-settings.json", '{"requiredMaximumVersion": "#V"}', 1),
    (
        ".github/workflows/other.yml",
        workflow("uses: someone/setup-claude-code@v2\n        with:\n          version: #V"),
        8,
    ),
    (
        ".github/workflows/matrix.yml",
        "on: push\njobs:\n  a:\n    strategy:\n      matrix:\n        release: [#V]\n    steps:\n"
        f"      - run: npm i -g {PACKAGE}@${{{{ matrix.release }}}}\n",
        6,
    ),
]

# The number is something else's, or stands in prose.
UNRELATED = [
    ("README.md", f"Run `npm i -g {PACKAGE}@#V`.\n"),
    ("CHANGELOG", "claude-code: #V\n"),
    ("src/a.go", f"// Checked against {PACKAGE} #V\nconst retries = 3 // claude-code@#V\n"),
    ("src/a.py", '"""Claude Code #V drops this field."""\n'),
    ("setup.sh", f"npm i -g {PACKAGE} npm@#V\nnpm i -g other@#V {PACKAGE}@2.1.100\n"),
    ("router.sh", "npm i -g claude-code-router@#V @team/claude-code@#V my-claude-code@#V claude@#V\n"),
    (".env", "CLAUDE_VERSION=latest NODE_VERSION=#V\nCLAUDE_FLOW_VERSION=#V\n"),
    ("mise.toml", '[tools]\n"npm:claude" = "#V"\nclaude = "2.1.100"\nnode = "#V"\n'),
    ("tools/package.json", '{"name": "x", "description": "Hooks for Claude Code", "version": "#V"}'),
    ("lib/package.json", '{"keywords": ["claude-code"], "version": "#V"}'),
    ("web/package.json", '{\n  "dependencies": {\n    "claude": "#V",\n    "@anthropic-ai/sdk": "#V"\n  }\n}'),
    ("claude-code/package.json", '{\n  "name": "our-plugin",\n  "version": "#V"\n}'),
    (".claude-plugin/plugin.json", '{\n  "version": "#V",\n  "name": "claude-code-tools"\n}'),
    ("check.py", 'MIN_CLAUDE_CODE_VERSION = "#V"\n'),
    (".claude/settings.json", '{"minimumVersion": "#V", "model": "claude-opus-5"}'),
    (".claude/VERSION", "#V\n"),
    (
        "package-lock.json",
        f'{{\n "packages": {{\n  "node_modules/{SDK}/node_modules/zod": {{\n   "version": "#V"\n  }}\n }}\n}}',
    ),
    ("uv.lock", uv_lock("0.2.94") + 'version = "#V"\n'),
    ("Dockerfile", f"FROM node:#V\n# Claude Code\nARG PNPM=#V\nRUN npm i -g pnpm@$PNPM {PACKAGE}@2.1.100\n"),
    (
        ".github/workflows/claude.yml",
        workflow(
            "uses: pnpm/action-setup@v4\n        with:\n          version: #V", "uses: anthropics/claude-code-action@v1"
        ),
    ),
]
