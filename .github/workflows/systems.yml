name: Systems

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, windows-latest, macos-latest, macos-15-intel]
        python: ["3.11", "3.x"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install as a user does, and fail if that compiled anything
        shell: bash
        run: |
          python -m pip install --no-cache-dir '.[s3]' | tee install.log
          if grep 'Building wheel for' install.log | grep -v 'idkmesh.ledger'; then exit 1; fi
      - run: python -m pip install hypothesis pytest
      - run: python -m pytest "@tests/systems.txt"
