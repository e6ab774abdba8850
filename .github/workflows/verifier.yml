# Attaches the reviewer's page and its digest to each release.
name: verifier

on:
  release:
    types: [published]

permissions:
  contents: write

jobs:
  publish:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Build it twice, to the same bytes
        run: |
          make verifier
          (cd dist && sha256sum verifier.html >verifier.html.sha256)
          make verifier
          (cd dist && sha256sum --check verifier.html.sha256)
      - name: Check it against the conformance vectors
        run: make test-web
      - name: Publish it
        env:
          GH_TOKEN: ${{ github.token }}
          TAG: ${{ github.event.release.tag_name }}
        run: gh release upload "$TAG" dist/verifier.html dist/verifier.html.sha256
