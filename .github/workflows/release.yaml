# A tag such as v1.2.0 publishes the archives and the image's archive as a release. To push the image too, set the
# repository's variable IMAGE, as in registry.example/payrecon, and its secrets REGISTRY_USER and REGISTRY_PASSWORD.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yaml

  publish:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write
    env:
      VERSION: ${{ github.ref_name }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          # The newest patch release, since go.mod names the oldest that will do.
          go-version: "1.26"
          check-latest: true
      - run: make dist image
      - name: Add the image to the checksums
        run: sha256sum payrecon-image.tar >>SHA256SUMS
        working-directory: dist
      - name: Push the image
        if: vars.IMAGE != ''
        env:
          IMAGE: ${{ vars.IMAGE }}
          REGISTRY_USER: ${{ secrets.REGISTRY_USER }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: |
          printf %s "$REGISTRY_PASSWORD" | docker login "${IMAGE%%/*}" --username "$REGISTRY_USER" --password-stdin
          make image PUSH="$IMAGE"
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$VERSION" dist/* --verify-tag --notes "See CHANGELOG.md for the changes and the upgrade steps."
