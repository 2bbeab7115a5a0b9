name: CI
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: make lint test check
  # The captures and CRDs are other people's files, kept in a repository of their own. See docs/development.md.
  conformance:
    if: ${{ vars.SHARED_REPOSITORY != '' }}
    runs-on: ubuntu-latest
    container:
      image: python:3.11-bookworm
      options: --cap-add SYS_ADMIN # for the private network of the Argo CD tests
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          path: main
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.SHARED_REPOSITORY }}
          path: shared
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
      - name: Make the machine's name lead to loopback, where slurmctld listens
        run: printf '127.0.0.1 localhost %s\n' "$(hostname)" > /etc/hosts
      - run: main/.ci/run
