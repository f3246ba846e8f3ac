# Publishes the image, the chart, the binaries and their checksums when a tag such as v1.2.3 is pushed.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    container: golang:1.26-bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # Some tests build an earlier release.
          persist-credentials: false
      - name: Check that the chart has the tag's version
        run: |
          for key in version appVersion; do
            grep -qxF "$key: ${GITHUB_REF_NAME#v}" deploy/chart/Chart.yaml ||
              { echo "Set $key to ${GITHUB_REF_NAME#v} in deploy/chart/Chart.yaml, and tag that commit."; exit 1; }
          done
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          generate-run-shell: false
      - run: |
          git config --global --add safe.directory "$PWD"
          .ci/run

  publish:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
          cache: false
      - uses: azure/setup-helm@v4
        with:
          version: v4.2.0
      - name: Build, with a chart that pulls the published image
        run: |
          cp -R deploy/chart "$RUNNER_TEMP/chart"
          IMAGE="ghcr.io/${GITHUB_REPOSITORY,,}" yq -i '.image.repository = strenv(IMAGE)' "$RUNNER_TEMP/chart/values.yaml"
          make dist VERSION="$GITHUB_REF_NAME" CHART="$RUNNER_TEMP/chart"
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          skopeo login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          version=${GITHUB_REF_NAME#v}
          skopeo copy --all \
            "oci-archive:dist/deckhand_${GITHUB_REF_NAME}_image.tar" "docker://ghcr.io/${GITHUB_REPOSITORY,,}:$version"
          helm push "dist/deckhand-$version.tgz" "oci://ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/charts"
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
