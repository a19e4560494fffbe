# Once: on PyPI, add this repository as a trusted publisher of sklearn-projection-pursuit,
# with the workflow release.yml and the environment pypi.
# To release: set __version__, date the changelog's entry, and push the tag v<version>.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install build hatch-fancy-pypi-readme hatchling twine
      - name: Check that the tag is the version
        run: |
          version=$(hatchling version)
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "The tag is $GITHUB_REF_NAME, but the version is $version." >&2
            exit 1
          fi
      - run: .ci/package
      - uses: actions/upload-artifact@v6
        with:
          name: dist
          path: dist
          if-no-files-found: error

  tests:
    needs: build
    uses: ./.github/workflows/tests.yml

  publish:
    needs: [build, tests]
    runs-on: ubuntu-latest
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: dist
          path: dist
      - uses: pypa/gh-action-pypi-publish@release/v1
