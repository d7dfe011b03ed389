name: Release

# A tag publishes. A run by hand only builds and checks the archives.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # A mistake in the tag, the manifest or the changelog shows before the long builds.
  notes:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - if: github.event_name == 'push'
        run: scripts/release-notes "$GITHUB_REF_NAME" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"

  build:
    needs: notes
    strategy:
      matrix:
        # A Linux binary needs a glibc as new as its builder's, so those are built on Debian 12.
        include:
          - target: x86_64-unknown-linux-gnu
            runner: ubuntu-24.04
            container: rust:1.95-bookworm
          - target: aarch64-unknown-linux-gnu
            runner: ubuntu-24.04-arm
            container: rust:1.95-bookworm
          - target: aarch64-apple-darwin
            runner: macos-15
          - target: x86_64-apple-darwin
            runner: macos-15-intel
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 90
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - if: runner.os == 'macOS'
        run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo build --locked --profile dist --target "$TARGET"
      - run: scripts/pack "target/$TARGET/dist/switchboard" "$TARGET" target/archives
      - run: scripts/check-install target/archives/*.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/archives
          if-no-files-found: error

  install:
    needs: notes
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          # Cargo cannot fetch from a shallow clone.
          fetch-depth: 0
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: scripts/check-install --profile dev package git

  publish:
    if: github.event_name == 'push'
    needs: [build, install]
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          path: archives
          merge-multiple: true
      - working-directory: archives
        run: cat ./*.sha256 > SHA256SUMS && sha256sum --check SHA256SUMS
      - run: scripts/release-notes "$GITHUB_REF_NAME" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" > notes.md
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --title "Switchboard ${GITHUB_REF_NAME#v}" --notes-file notes.md archives/*
        env:
          GH_TOKEN: ${{ github.token }}
